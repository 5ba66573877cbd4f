package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/internal/lib/datadir"
	"github.com/cairn/cairn/internal/protocol/api"
	"github.com/cairn/cairn/internal/protocol/httpcall"
	"github.com/cairn/cairn/pkg/schema"
)

var errNoDashboard = errors.New("this server has no dashboard: its setting ui.enabled is off")

func (a *app) dashboardCommand() *cobra.Command {
	return &cobra.Command{
		Use: "dashboard", Short: "Print a link that signs you in to the dashboard", Args: cobra.NoArgs,
		Long: "Print a link that signs you in to the dashboard, at this repository's project. It works once, within 24 hours.",
		RunE: func(cmd *cobra.Command, _ []string) error {
			project, err := a.project()
			if err != nil && a.projectFlag != "" {
				return err
			}
			endpoint, err := httpcall.Discover(httpcall.Endpoint{})
			if err != nil {
				return err
			}
			link, err := signInLink(cmd.Context(), endpoint, project)
			if err != nil {
				return err
			}
			return a.print(map[string]string{"url": link}, func(w io.Writer) { fmt.Fprintln(w, link) })
		},
	}
}

// signInLink returns an address that signs the endpoint's token in, at a project if one is given.
func signInLink(ctx context.Context, endpoint httpcall.Endpoint, project string) (string, error) {
	link, err := api.CreateSignInLink.Call(ctx, httpcall.New(endpoint, ""), nil)
	if problem, ok := errors.AsType[*schema.Problem](err); ok && problem.Status == http.StatusNotFound {
		return "", errNoDashboard
	}
	if err != nil {
		return "", err
	}
	if project != "" {
		link.Path += "&project=" + url.QueryEscape(project)
	}
	return endpoint.URL + link.Path, nil
}

// localDashboard returns the administrator's link to a local server, or nothing if it has no dashboard.
// A server in the background, whose output is its log, makes no link.
func (a *app) localDashboard(ctx context.Context, dir datadir.Dir, running datadir.Running) string {
	if a.printsTo(dir.LogFile()) {
		return ""
	}
	var link string
	token, err := dir.AdminToken()
	if err == nil {
		link, err = signInLink(ctx, httpcall.Endpoint{URL: running.URL, Token: token, CertFile: running.CertFile}, "")
	}
	if err != nil && !errors.Is(err, errNoDashboard) && ctx.Err() == nil {
		a.note("No link to the dashboard could be made: %v", err)
	}
	return link
}

func (a *app) printsTo(path string) bool {
	stdout, ok := a.stdout.(*os.File)
	if !ok {
		return false
	}
	printed, _ := stdout.Stat()
	named, _ := os.Stat(path)
	return os.SameFile(printed, named)
}
