package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/internal/lib/version"
	"github.com/cairn/cairn/internal/model/embed"
	"github.com/cairn/cairn/internal/protocol/api"
	"github.com/cairn/cairn/internal/server"
)

func (a *app) fetchCommand() *cobra.Command {
	var flags serverFlags
	cmd := &cobra.Command{
		Use: "fetch", Short: "Download the embedding model, and nothing else", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			settings, err := flags.load()
			if err != nil {
				return err
			}
			dir, err := embed.Fetch(cmd.Context(), server.ModelConfig(settings, nil, a.stderr))
			if err != nil {
				return err
			}
			return a.print(map[string]string{"model_dir": dir}, func(w io.Writer) { fmt.Fprintln(w, dir) })
		},
	}
	flags.add(cmd)
	return cmd
}

func (a *app) statusCommand() *cobra.Command {
	return &cobra.Command{
		Use: "status", Short: "Show the work that the server has in hand", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			status, err := api.GetStatus.Call(cmd.Context(), a, nil)
			if err != nil {
				return err
			}
			return a.table(status, func(w io.Writer) {
				fmt.Fprintf(w, "Version\t%s\nModel\t%s\nClassifier\t%s\n", status.Version, cmp.Or(status.Model, "none yet: search is by keyword"), status.Classifier)
				fmt.Fprintf(w, "Pending events\t%d\nUnwritten memories\t%d\nUndistilled runs\t%d\nDead letters\t%d\n",
					status.Pending, status.Unwritten, status.Undistilled, status.DeadLetters)
				for _, problem := range status.Problems {
					fmt.Fprintf(w, "Problem\t%s\n", problem)
				}
			})
		},
	}
}

func (a *app) configCommand() *cobra.Command {
	var flags serverFlags
	cmd := &cobra.Command{
		Use: "config", Short: "Check and print the settings that a server would start with", Args: cobra.NoArgs,
		Long: "Check and print the settings that a server would start with, secrets masked. With --project, print that project's.",
		RunE: func(*cobra.Command, []string) error {
			settings, err := flags.load()
			if err != nil {
				return err
			}
			if err := server.CheckSettings(settings); err != nil {
				return err
			}
			entries, byKey := settings.Entries(a.projectFlag), map[string]any{}
			for _, entry := range entries {
				byKey[entry.Key] = entry.Value
			}
			return a.print(byKey, func(w io.Writer) {
				fmt.Fprintf(w, "# Settings file: %s\n", cmp.Or(settings.File, "none"))
				for _, entry := range entries {
					value, _ := json.Marshal(entry.Value) // JSON is also YAML
					fmt.Fprintf(w, "%s: %s\n", entry.Key, value)
				}
			})
		},
	}
	flags.addListeners(cmd)
	cmd.AddCommand(a.generateCommand())
	return cmd
}

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Print the version", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			about := map[string]string{"version": version.String(), "go": runtime.Version(), "platform": runtime.GOOS + "/" + runtime.GOARCH}
			return a.print(about, func(w io.Writer) {
				fmt.Fprintf(w, "cairn %s (%s, %s)\n", about["version"], about["go"], about["platform"])
			})
		},
	}
}
