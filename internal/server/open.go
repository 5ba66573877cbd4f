package server

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"time"

	"github.com/gofrs/flock"

	"github.com/cairn/cairn/internal/domain/apierr"
	"github.com/cairn/cairn/internal/lib/certs"
	"github.com/cairn/cairn/internal/lib/datadir"
	"github.com/cairn/cairn/internal/lib/loop"
	"github.com/cairn/cairn/internal/lib/suggest"
	"github.com/cairn/cairn/internal/model/embed"
	"github.com/cairn/cairn/internal/platform/config"
	"github.com/cairn/cairn/internal/service"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/internal/store/projects"
)

// predecessorWait is how long a start waits for a dying server to let go of the data folder.
const predecessorWait = 10 * time.Second

// open makes the checks that are quick and likely to fail before it starts anything slow.
func (p *process) open(ctx context.Context) (err error) {
	p.env = service.Env{Settings: p.Settings, Logger: p.logger("server"), Model: p.Model, Now: p.Now, Ready: func() {}}
	if p.env.Now == nil {
		p.env.Now = loop.ClockOf(ctx).Now
	}
	if p.env.Model == nil {
		p.env.Model = embed.New(ModelConfig(p.Settings, p.env.Logger, p.Progress))
	}
	if p.env.Redactors, err = service.NewRedactors(p.Settings); err != nil {
		return err
	}
	for _, step := range []func(context.Context) error{
		p.checkNeeds, p.loadCertificate, p.lockDataDir, p.listen, p.openDatabase, p.writeAdminToken, p.openNATS, p.watchQueues, p.openCallout,
	} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	if p.env.Aliases, err = projects.LoadAliases(ctx, p.env.DB); err != nil {
		return err
	}
	p.env.Follower = &service.SettingsFollower{Settings: p.Settings, DB: p.env.DB, Logger: p.env.Logger}
	return p.env.Follower.CatchUp(ctx)
}

func (p *process) checkNeeds(context.Context) error {
	for _, name := range p.Services {
		if err := suggest.OneOf("service", name, config.Services()...); err != nil {
			return err
		}
	}
	if !p.whole && (p.Settings.DatabaseURL == "" || p.Settings.NATSURL == "") {
		return errors.New("cairn serve needs outside servers\n  Set CAIRN_DATABASE_URL and CAIRN_NATS_URL, or run `cairn up` to use the embedded ones")
	}
	if _, err := exec.LookPath("git"); err != nil && p.runs("committer") && p.Settings.CommitEnabled {
		return errors.New("git is not installed, and Cairn keeps its knowledge in a git repository\n" +
			"  Install it (apt-get install git, dnf install git or brew install git), or set commit_enabled: false")
	}
	return nil
}

func (p *process) lockDataDir(ctx context.Context) error {
	if !p.whole {
		return nil
	}
	if err := os.MkdirAll(string(p.dir), 0o700); err != nil {
		return fmt.Errorf("create the data folder: %w\n  Choose another with --data DIR", err)
	}
	lock := flock.New(p.dir.LockFile())
	for began := time.Now(); ctx.Err() == nil; time.Sleep(50 * time.Millisecond) {
		locked, err := lock.TryLock()
		if err != nil {
			return fmt.Errorf("lock the data folder: %w\n  Choose another with --data DIR", err)
		}
		if locked {
			p.dir.ClearRunning()
			p.closers = append(p.closers, func() { _ = lock.Close() })
			return nil
		}
		// A server withdraws its description as it begins to stop, so one that keeps it is not worth waiting for.
		if running, err := p.dir.Running(); err == nil && time.Since(began) > 2*time.Second {
			return fmt.Errorf("another cairn (process %d) is serving %s at %s\n  Use it, stop it with `cairn down`, or choose another folder with --data DIR", running.PID, p.dir, running.URL)
		}
		if time.Since(began) > predecessorWait {
			return fmt.Errorf("another cairn is still using %s\n  Wait for it, or choose another folder with --data DIR", p.dir)
		}
	}
	return ctx.Err()
}

func (p *process) listen(context.Context) (err error) {
	if !p.runs("gateway") {
		return nil
	}
	if p.listener, err = net.Listen("tcp", p.Settings.HTTP); err != nil {
		return fmt.Errorf("%w\n  If the port is taken, stop what holds it or choose another with --http HOST:PORT", err)
	}
	p.closers = append(p.closers, func() { _ = p.listener.Close() })
	p.info.URL = "http://" + dialable(p.listener.Addr().String())
	if p.tls != nil {
		secure := p.tls.Clone()
		secure.NextProtos = []string{"h2", "http/1.1"}
		p.listener, p.info.URL = tls.NewListener(p.listener, secure), "https://"+dialable(p.listener.Addr().String())
	}
	p.warnOfClearText("HTTP", p.Settings.HTTP)
	return nil
}

func (p *process) loadCertificate(context.Context) (err error) {
	if files := p.Settings.TLS; files.CertFile != "" {
		p.tls, err = certs.Server(files.CertFile, files.KeyFile)
	}
	return err
}

func (p *process) warnOfClearText(protocol, address string) {
	if warning := p.Settings.ClearTextWarning(protocol, address); warning != "" {
		p.env.Logger.Warn(warning)
	}
}

// dialable turns an address that listens everywhere into one that this machine can connect to.
func dialable(address string) string {
	if host, port, err := net.SplitHostPort(address); err == nil && net.ParseIP(host).IsUnspecified() {
		return net.JoinHostPort("127.0.0.1", port)
	}
	return address
}

// writeAdminToken keeps the token in the data folder, unless it was revoked or the database has never seen it.
func (p *process) writeAdminToken(ctx context.Context) error {
	p.env.Tokens = auth.NewVerifier(p.env.DB)
	if !p.runs("gateway") {
		return nil
	}
	grant := auth.Grant{Name: "admin", Kind: auth.Person, Role: auth.Admin}
	if p.info.AdminToken = p.Settings.AdminToken; p.info.AdminToken != "" {
		if _, err := auth.Save(ctx, p.env.DB, p.info.AdminToken, grant); err != nil {
			return fmt.Errorf("admin_token: %w", err)
		}
	} else {
		p.info.AdminToken, _ = p.dir.AdminToken()
		if _, err := p.env.Tokens.Verify(ctx, p.info.AdminToken); apierr.Status(err) != http.StatusUnauthorized {
			return err
		}
		p.info.AdminToken = auth.NewSecret()
		if _, err := auth.Save(ctx, p.env.DB, p.info.AdminToken, grant); err != nil {
			return err
		}
	}
	if err := datadir.WritePrivate(p.dir.AdminTokenFile(), []byte(p.info.AdminToken)); err != nil {
		return fmt.Errorf("write the administrator's token: %w", err)
	}
	return nil
}
