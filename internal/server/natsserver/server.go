// Package natsserver runs NATS inside the process, with JetStream synced to disk and Cairn's tokens as its own.
package natsserver

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/cairn/cairn/internal/platform/bus"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/pkg/events"
)

const (
	startTimeout = 2 * time.Minute
	// maxStore lifts JetStream's own bound, a share of the free disk, against which it reserves each stream's limit.
	maxStore = 1 << 50
)

// Config says where the server listens and stores.
type Config struct {
	// Address is host:port. Port 0 picks a free one.
	Address string
	Dir     string
	// TLS, when set, is required of every connection from outside the process.
	TLS *tls.Config
	// NoFsync is for tests.
	NoFsync  bool
	Verifier *auth.Verifier
	Logger   *slog.Logger
	// Lost, if set, is told of the events that a damaged file has cost, before the file is repaired.
	Lost func(bus.Loss)
}

// Server is a running NATS server. After a storage failure it starts itself again at the same address.
type Server struct {
	config   Config
	host     string
	port     int
	ownToken string
	current  atomic.Pointer[server.Server]
	control  *nats.Conn

	storageFailed chan struct{}
	// broken is set from a storage failure until the restart.
	broken         atomic.Bool
	stopRestarting func()
}

// Start returns once the server accepts connections.
func Start(config Config) (*Server, error) {
	host, portText, err := net.SplitHostPort(config.Address)
	port, portErr := strconv.Atoi(portText)
	if err != nil || portErr != nil {
		return nil, fmt.Errorf("nats address %q is not HOST:PORT", config.Address)
	}
	s := &Server{
		config: config, host: host, port: cmp.Or(port, server.RANDOM_PORT), ownToken: rand.Text(), storageFailed: make(chan struct{}, 1),
	}
	if err := s.launch(); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(context.Background())
	var restarting sync.WaitGroup
	restarting.Go(func() { s.restartAfterFailures(ctx) })
	s.stopRestarting = func() {
		cancel()
		restarting.Wait()
	}
	return s, nil
}

// launch leaves nothing running if it fails.
func (s *Server) launch() error {
	if err := s.repairQueues(); err != nil {
		return fmt.Errorf("start NATS: %w", err)
	}
	launched, err := server.NewServer(&server.Options{
		ServerName: "cairn", Host: s.host, Port: s.port, NoSigs: true,
		JetStream: true, StoreDir: s.config.Dir, SyncAlways: !s.config.NoFsync, JetStreamMaxStore: maxStore, JetStreamMaxMemory: 1 << 20,
		MaxPayload: events.MaxMessageBytes, MaxPending: 256 << 20, AuthTimeout: 10,
		CustomClientAuthentication: s, TLSConfig: s.config.TLS, TLSTimeout: 10,
	})
	if err != nil {
		return fmt.Errorf("configure NATS: %w", err)
	}
	s.current.Store(launched)
	if err := s.serve(launched); err != nil {
		s.shutDown()
		return err
	}
	return nil
}

func (s *Server) serve(launched *server.Server) (err error) {
	log := &logger{Logger: s.config.Logger, fatal: make(chan string, 1), storageFailed: s.storageFailed}
	launched.SetLoggerV2(log, false, false, false)
	launched.Start()
	select {
	case cause := <-log.fatal:
		return fmt.Errorf("start NATS on %s: %s\n  If the port is taken, stop what holds it or choose another with --nats HOST:PORT",
			s.config.Address, cause)
	default:
	}
	if !launched.ReadyForConnections(startTimeout) {
		return errors.New("start NATS: it did not become ready")
	}
	s.port = launched.Addr().(*net.TCPAddr).Port
	if s.control, err = s.Connect(); err == nil {
		_, err = s.control.Subscribe(auth.ChangedSubject, s.disconnect)
	}
	if err != nil {
		return fmt.Errorf("connect to the embedded NATS: %w", err)
	}
	return nil
}

// URL is where outside programs connect.
func (s *Server) URL() string { return s.current.Load().ClientURL() }

// Connect opens an unrestricted connection that does not leave the process.
func (s *Server) Connect(options ...nats.Option) (*nats.Conn, error) {
	return nats.Connect("", append(options, nats.InProcessServer(s), nats.Token(s.ownToken), nats.Timeout(startTimeout))...)
}

// InProcessConn is called by each connection that Connect opened, and again when it reconnects.
func (s *Server) InProcessConn() (net.Conn, error) {
	current := s.current.Load()
	if !current.ReadyForConnections(time.Millisecond) {
		return nil, errors.New("NATS is not running")
	}
	return current.InProcessConn()
}

// Stop returns once the streams are closed.
func (s *Server) Stop() {
	s.stopRestarting()
	s.shutDown()
}

func (s *Server) shutDown() {
	if s.control != nil {
		s.control.Close()
	}
	s.current.Load().Shutdown()
	s.current.Load().WaitForShutdown()
}

// Check admits a connection by its token. The NATS server calls it.
func (s *Server) Check(client server.ClientAuthentication) bool {
	secret := client.GetOpts().Token
	if subtle.ConstantTimeCompare([]byte(secret), []byte(s.ownToken)) == 1 {
		client.RegisterUser(&server.User{Username: "cairn"})
		return true
	}
	token, allowed, err := s.config.Verifier.VerifyNATS(context.Background(), secret)
	if err != nil {
		s.config.Logger.Warn("refused a NATS connection", "from", client.RemoteAddress(), "reason", err)
		return false
	}
	user := &server.User{Username: token.ID}
	if token.ExpiresAt != nil {
		user.ConnectionDeadline = *token.ExpiresAt
	}
	if !allowed.Unrestricted {
		user.Permissions = &server.Permissions{
			Publish:   &server.SubjectPermission{Allow: allowed.Publish},
			Subscribe: &server.SubjectPermission{Allow: allowed.Subscribe},
		}
	}
	// The server reports a connection under its token when it has one, and disconnect needs the name.
	client.GetOpts().Token = ""
	client.RegisterUser(user)
	return true
}

// disconnect closes a changed token's connections. Those that may reconnect do, with their new permissions.
func (s *Server) disconnect(changed *nats.Msg) {
	id := string(changed.Data)
	s.config.Verifier.Forget(id)
	current := s.current.Load()
	open, err := current.Connz(&server.ConnzOptions{User: id, Username: true, Limit: 1 << 20})
	if err != nil || id == "" {
		return
	}
	for _, connection := range open.Conns {
		_ = current.DisconnectClientByID(connection.Cid) // it may have left already
	}
}
