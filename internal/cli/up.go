package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"sync"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/internal/lib/datadir"
	"github.com/cairn/cairn/internal/platform/config"
	"github.com/cairn/cairn/internal/server"
)

// serverFlags are the settings that can be given as flags.
type serverFlags struct{ config, data, http, nats string }

func (f *serverFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.config, "config", "", "settings file (default: cairn.yaml here or in the data folder)")
	cmd.Flags().StringVar(&f.data, "data", "", "data folder (default "+datadir.Default()+")")
}

func (f *serverFlags) addListeners(cmd *cobra.Command) {
	f.add(cmd)
	cmd.Flags().StringVar(&f.http, "http", "", "HOST:PORT for HTTP (default "+config.Defaults().HTTP+")")
	cmd.Flags().StringVar(&f.nats, "nats", "", "HOST:PORT for the embedded NATS (default "+config.Defaults().NATS+")")
}

func (f *serverFlags) load() (*config.Settings, error) {
	return config.Load(config.Sources{
		File: cmp.Or(f.config, os.Getenv("CAIRN_CONFIG")), Environ: os.Environ(),
		Flags: map[string]string{"data_dir": f.data, "http": f.http, "nats": f.nats},
	})
}

func (a *app) upCommand() *cobra.Command {
	var flags serverFlags
	var detach, demo bool
	cmd := &cobra.Command{
		Use: "up", Short: "Start every service, with embedded NATS and Postgres", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			settings, err := flags.load()
			if err != nil {
				return err
			}
			greet := func(ctx context.Context, running datadir.Running) error {
				var demoErr error
				if demo && !a.json { // A person should be left looking at the dashboard's link and the next step.
					demoErr = a.runDemo(ctx, settings, running)
				}
				if err := a.printRunning(ctx, datadir.Dir(settings.DataDir), running); err != nil {
					return err
				}
				if demo && a.json {
					demoErr = a.runDemo(ctx, settings, running)
				}
				return demoErr
			}
			if detach {
				running, err := a.startDetached(cmd.Context(), settings)
				if err != nil {
					return err
				}
				a.repeatWarnings(settings)
				return greet(cmd.Context(), running)
			}
			if !demo {
				return a.runInForeground(cmd.Context(), settings, a.stderr, greet)
			}
			log, err := openLog(datadir.Dir(settings.DataDir))
			if err != nil {
				return fmt.Errorf("open the server's log: %w", err)
			}
			defer log.Close()
			a.note("Starting Cairn, with its log in %s. Ctrl-C stops it.", log.Name())
			a.repeatWarnings(settings)
			return a.runInForeground(cmd.Context(), settings, log, greet)
		},
	}
	flags.addListeners(cmd)
	cmd.Flags().BoolVarP(&detach, "detach", "d", false, "run in the background, logging to the data folder")
	cmd.Flags().BoolVar(&demo, "demo", false, "play two sample sessions in the project demo, and log to the data folder")
	return cmd
}

// repeatWarnings says what a server that logs to a file says only there.
func (a *app) repeatWarnings(settings *config.Settings) {
	if warning := settings.ClearTextWarning("HTTP", settings.HTTP); warning != "" {
		a.note("Warning: %s.", warning)
	}
	if warning := settings.ClearTextWarning("NATS", settings.NATS); warning != "" && settings.NATSURL == "" {
		a.note("Warning: %s.", warning)
	}
}

// A greeter speaks to the person once the server is ready.
type greeter func(context.Context, datadir.Running) error

// runInForeground serves until ctx ends. A greeting that fails is reported, and the server carries on.
func (a *app) runInForeground(ctx context.Context, settings *config.Settings, log io.Writer, greet greeter) error {
	var greeting sync.WaitGroup
	defer greeting.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	return server.Run(ctx, server.Config{Settings: settings, Log: log, Progress: a.stderr, Started: func(info server.Info) {
		greeting.Go(func() {
			if err := greet(ctx, datadir.Running{PID: os.Getpid(), URL: info.URL, NATSURL: info.NATSURL, CertFile: settings.TLS.CertFile}); err != nil && ctx.Err() == nil {
				a.note("cairn: %v", err)
			}
		})
	}})
}

func (a *app) printRunning(ctx context.Context, dir datadir.Dir, running datadir.Running) error {
	started := struct {
		datadir.Running
		Dashboard string `json:"dashboard,omitempty"`
	}{running, a.localDashboard(ctx, dir, running)}
	return a.table(started, func(w io.Writer) {
		fmt.Fprintf(w, "Cairn is running.\n  HTTP\t%s\n  NATS\t%s\n  Token\t%s\n", running.URL, running.NATSURL, dir.AdminTokenFile())
		if started.Dashboard != "" {
			fmt.Fprintf(w, "  Dashboard\t%s\n", started.Dashboard)
		}
		if string(dir) != datadir.Default() {
			fmt.Fprintf(w, "For other commands to find it: export CAIRN_DATA_DIR=%q\n", string(dir))
		}
		fmt.Fprintln(w, "Next: run `cairn init` in a repository to connect its agents.")
	})
}

func (a *app) serveCommand() *cobra.Command {
	var flags serverFlags
	cmd := &cobra.Command{
		Use: "serve SERVICE...", Short: "Run some services against outside NATS and Postgres servers",
		Long: "Run some services against the servers that CAIRN_DATABASE_URL and CAIRN_NATS_URL name.\n" +
			"The services are ingest, classifier, committer, distiller, retriever, session and gateway.",
		Args: cobra.MinimumNArgs(1), ValidArgs: config.Services(),
		RunE: func(cmd *cobra.Command, services []string) error {
			settings, err := flags.load()
			if err != nil {
				return err
			}
			return server.Run(cmd.Context(), server.Config{Settings: settings, Services: services, Log: a.stderr, Started: func(info server.Info) {
				info.Env.Logger.Info("serving", "services", services, "url", info.URL)
			}})
		},
	}
	flags.addListeners(cmd)
	return cmd
}
