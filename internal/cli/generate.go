package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/internal/server/secrets"
)

func (a *app) generateCommand() *cobra.Command {
	var topology secrets.Topology
	cmd := &cobra.Command{
		Use: "generate DIR", Short: "Write secrets, cairn.yaml and nats.conf for outside NATS and Postgres servers", Args: cobra.ExactArgs(1),
		Long: "Write secrets, cairn.yaml and nats.conf for outside NATS and Postgres servers.\nRun again, it keeps the secrets and rewrites the rest.",
		RunE: func(_ *cobra.Command, args []string) error {
			written, err := secrets.Generate(args[0], topology)
			if err != nil {
				return err
			}
			return a.print(map[string][]string{"files": written}, func(w io.Writer) { fmt.Fprintln(w, strings.Join(written, "\n")) })
		},
	}
	cmd.Flags().StringVar(&topology.Postgres, "postgres", "127.0.0.1:5432", "HOST:PORT of Postgres, whose user and database are both named cairn")
	cmd.Flags().StringSliceVar(&topology.NATS, "nats", []string{"127.0.0.1:4222"}, "HOST:PORT of each NATS server")
	cmd.Flags().StringSliceVar(&topology.Routes, "routes", nil, "HOST:PORT of each NATS server's cluster listener, when there are several")
	return cmd
}
