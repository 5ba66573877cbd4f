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
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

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
}

// Server is a running NATS server.
type Server struct {
	config   Config
	server   *server.Server
	ownToken string
	control  *nats.Conn
}

// Start returns once the server accepts connections.
func Start(config Config) (*Server, error) {
	host, portText, err := net.SplitHostPort(config.Address)
	port, portErr := strconv.Atoi(portText)
	if err != nil || portErr != nil {
		return nil, fmt.Errorf("nats address %q is not HOST:PORT", config.Address)
	}
	s := &Server{config: config, ownToken: rand.Text()}
	s.server, err = server.NewServer(&server.Options{
		ServerName: "cairn", Host: host, Port: cmp.Or(port, server.RANDOM_PORT), NoSigs: true,
		JetStream: true, StoreDir: config.Dir, SyncAlways: !config.NoFsync, JetStreamMaxStore: maxStore, JetStreamMaxMemory: 1 << 20,
		MaxPayload: events.MaxMessageBytes, MaxPending: 256 << 20, AuthTimeout: 10,
		CustomClientAuthentication: s, TLSConfig: config.TLS, TLSTimeout: 10,
	})
	if err != nil {
		return nil, fmt.Errorf("configure NATS: %w", err)
	}
	log := &logger{Logger: config.Logger, fatal: make(chan string, 1)}
	s.server.SetLoggerV2(log, false, false, false)
	s.server.Start()
	select {
	case cause := <-log.fatal:
		s.Stop()
		return nil, fmt.Errorf("start NATS on %s: %s\n  If the port is taken, stop what holds it or choose another with --nats HOST:PORT", config.Address, cause)
	default:
	}
	if !s.server.ReadyForConnections(startTimeout) {
		s.Stop()
		return nil, errors.New("start NATS: it did not become ready")
	}
	if s.control, err = s.Connect(); err == nil {
		_, err = s.control.Subscribe(auth.ChangedSubject, s.disconnect)
	}
	if err != nil {
		s.Stop()
		return nil, fmt.Errorf("connect to the embedded NATS: %w", err)
	}
	return s, nil
}

// URL is where outside programs connect.
func (s *Server) URL() string { return s.server.ClientURL() }

// Connect opens an unrestricted connection that does not leave the process.
func (s *Server) Connect(options ...nats.Option) (*nats.Conn, error) {
	return nats.Connect("", append(options, nats.InProcessServer(s.server), nats.Token(s.ownToken), nats.Timeout(startTimeout))...)
}

// Stop returns once the streams are closed.
func (s *Server) Stop() {
	if s.control != nil {
		s.control.Close()
	}
	s.server.Shutdown()
	s.server.WaitForShutdown()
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
	open, err := s.server.Connz(&server.ConnzOptions{User: id, Username: true, Limit: 1 << 20})
	if err != nil || id == "" {
		return
	}
	for _, connection := range open.Conns {
		_ = s.server.DisconnectClientByID(connection.Cid) // it may have left already
	}
}
