package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/cairn/cairn/internal/client/projectname"
	"github.com/cairn/cairn/internal/client/remote"
	"github.com/cairn/cairn/internal/lib/textfile"
	"github.com/cairn/cairn/internal/protocol/httpcall"
	"github.com/cairn/cairn/pkg/client"
	"github.com/cairn/cairn/pkg/schema"
)

// app is what the commands share. Data goes to stdout, and everything else to stderr.
type app struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	json           bool
	projectFlag    string
}

func (a *app) project() (string, error) {
	if a.projectFlag != "" {
		return a.projectFlag, schema.ValidateProject(a.projectFlag)
	}
	return projectname.Resolve(".")
}

// checkJoined keeps this repository's project off any server but the team's, if .cairn.yaml names one.
func (a *app) checkJoined() error {
	if own, _ := projectname.OfFolder("."); a.projectFlag != "" && a.projectFlag != own {
		return nil
	}
	return remote.Find().CheckJoined(".")
}

func (a *app) client() (*client.Client, error) {
	project, err := a.project()
	if err == nil {
		err = a.checkJoined()
	}
	if err != nil {
		return nil, err
	}
	return client.New(client.Config{Project: project})
}

// withClient adapts a command that needs the server and a project.
func (a *app) withClient(run func(ctx context.Context, c *client.Client, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		c, err := a.client()
		if err != nil {
			return err
		}
		return run(cmd.Context(), c, args)
	}
}

// Do makes the app an api.Caller. It looks for a project only if the path is under one.
func (a *app) Do(ctx context.Context, method, path string, in, out any) error {
	inProject := !strings.HasPrefix(path, "/v1/")
	endpoint, err := httpcall.Discover(httpcall.Endpoint{})
	if inProject || err != nil {
		err = cmp.Or(a.checkJoined(), err)
	}
	if err != nil {
		return err
	}
	caller := httpcall.New(endpoint, "")
	if inProject {
		if caller.Project, err = a.project(); err != nil {
			return err
		}
	}
	return caller.Do(ctx, method, path, in, out)
}

// print writes value as JSON with --json, and otherwise what text writes.
func (a *app) print(value any, text func(w io.Writer)) error {
	if a.json {
		encoder := json.NewEncoder(a.stdout)
		encoder.SetEscapeHTML(false)
		encoder.SetIndent("", "  ")
		return encoder.Encode(value)
	}
	var written strings.Builder
	text(&written)
	_, err := io.WriteString(a.stdout, printable(written.String()))
	return err
}

// table is print with the tab-separated columns aligned.
func (a *app) table(value any, rows func(w io.Writer)) error {
	return a.print(value, func(w io.Writer) {
		aligned := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
		rows(aligned)
		_ = aligned.Flush()
	})
}

// note tells the person something that is not the command's data.
func (a *app) note(format string, args ...any) {
	fmt.Fprintln(a.stderr, printable(fmt.Sprintf(format, args...)))
}

// printable keeps stored text from driving the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return '\uFFFD'
		}
		return r
	}, text)
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// text returns the arguments as one text, or with none, or "-", up to limit bytes of standard input.
func (a *app) text(args []string, what string, limit int) (string, error) {
	if len(args) > 0 && (len(args) > 1 || args[0] != "-") {
		return strings.Join(args, " "), nil
	}
	if isTerminal(a.stdin) && len(args) == 0 {
		return "", fmt.Errorf("give the %s as an argument, or on standard input", what)
	}
	return readLimited(a.stdin, what, limit)
}

func readLimited(r io.Reader, what string, limit int) (string, error) {
	data, err := io.ReadAll(io.LimitReader(r, int64(limit)+1))
	if err != nil {
		return "", fmt.Errorf("read the %s: %w", what, err)
	}
	if len(data) > limit {
		return "", fmt.Errorf("the %s is over the limit of %d KiB", what, limit>>10)
	}
	return textfile.Decode(data), nil
}
