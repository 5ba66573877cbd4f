package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/cairn/cairn/internal/client/remote"
	"github.com/cairn/cairn/internal/protocol/api"
	"github.com/cairn/cairn/internal/protocol/httpcall"
)

func (a *app) loginCommand() *cobra.Command {
	var forget bool
	var caFile string
	cmd := &cobra.Command{
		Use: "login URL", Short: "Sign in to a team's server, with a token read from standard input", Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if forget {
				if err := os.Remove(httpcall.LoginFile()); err != nil && !errors.Is(err, fs.ErrNotExist) {
					return err
				}
				return a.print(map[string]bool{"signed_in": false}, func(w io.Writer) { fmt.Fprintln(w, "Signed out.") })
			}
			if len(args) == 0 {
				example := "https://cairn.example.com"
				// The repository's word alone is no reason to send a token there, so the person must type it.
				if named, ok := errors.AsType[remote.NotJoinedError](remote.Find().CheckJoined(".")); ok {
					example = cmp.Or(named.Server, example)
				}
				return errors.New("give the server's URL, as in: cairn login " + example)
			}
			secret, err := a.readHidden("Token", 1<<10)
			if err != nil {
				return err
			}
			endpoint := httpcall.Endpoint{URL: httpcall.NormalURL(args[0]), Token: secret}
			if caFile != "" {
				if endpoint.CAFile, err = filepath.Abs(caFile); err != nil {
					return err
				}
			}
			token, err := api.GetOwnToken.Call(cmd.Context(), httpcall.New(endpoint, ""), nil)
			if err == nil {
				err = httpcall.SaveLogin(endpoint)
			}
			if err != nil {
				return err
			}
			return a.print(token, func(w io.Writer) {
				fmt.Fprintf(w, "Signed in to %s as %s (%s).\n", endpoint.URL, token.Name, token.Role)
			})
		},
	}
	cmd.Flags().StringVar(&caFile, "ca-file", "", "a PEM file of your team's own certificate authority, to trust from now on")
	cmd.Flags().BoolVar(&forget, "forget", false, "sign out, and go back to the local server")
	return cmd
}

// readHidden keeps a token or secret out of the arguments, which other users and the shell's history can see.
func (a *app) readHidden(prompt string, limit int) (string, error) {
	if file, ok := a.stdin.(*os.File); ok && isTerminal(file) {
		fmt.Fprint(a.stderr, prompt+": ")
		typed, err := term.ReadPassword(int(file.Fd()))
		fmt.Fprintln(a.stderr)
		return strings.TrimSpace(string(typed)), err
	}
	piped, err := readLimited(a.stdin, strings.ToLower(prompt), limit)
	return strings.TrimSpace(piped), err
}
