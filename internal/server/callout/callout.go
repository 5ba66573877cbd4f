// Package callout makes an outside NATS server take Cairn's tokens, by answering its auth callout.
package callout

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nkeys"

	"github.com/cairn/cairn/internal/store/auth"
)

const (
	requestSubject = "$SYS.REQ.USER.AUTH"
	// censusWait is how long the cluster's servers have to list a token's connections.
	censusWait = 2 * time.Second
)

// Config configures an Authority.
type Config struct {
	// System is a connection in NATS's system account, which must also be the callout's account.
	System *nats.Conn
	// Services is the services' own connection, on which token changes are announced.
	Services *nats.Conn
	// IssuerSeed is the seed of the account key that NATS names as the callout's issuer.
	IssuerSeed string
	// Account is the one that the services use, and that admitted connections join.
	Account  string
	Verifier *auth.Verifier
	Logger   *slog.Logger
}

// Authority admits connections, and closes those of a token that has changed. Replicas share the work.
type Authority struct {
	Config
	issuer nkeys.KeyPair
}

// Start begins answering, until the connections are closed.
func Start(config Config) error {
	issuer, err := nkeys.FromSeed([]byte(config.IssuerSeed))
	if err != nil {
		return fmt.Errorf("nats_auth.issuer_seed is not an nkey seed: %w", err)
	}
	a := &Authority{Config: config, issuer: issuer}
	_, err = a.System.QueueSubscribe(requestSubject, "cairn", a.answer)
	// Every replica acts on a change, so that one that is stopping cannot lose it.
	_, changesErr := a.Services.Subscribe(auth.ChangedSubject, a.disconnect)
	if err := errors.Join(err, changesErr, a.System.Flush()); err != nil {
		return fmt.Errorf("answer NATS's auth callout: %w", err)
	}
	return nil
}

func (a *Authority) answer(message *nats.Msg) {
	request, err := jwt.DecodeAuthorizationRequestClaims(string(message.Data))
	if err != nil {
		a.Logger.Warn("read an auth callout", "error", err)
		return
	}
	response := jwt.NewAuthorizationResponseClaims(request.UserNkey)
	response.Audience = request.Server.ID
	if response.Jwt, err = a.admit(request); err != nil {
		a.Logger.Warn("refused a NATS connection", "from", request.ClientInformation.Host, "reason", err)
		response.Error = err.Error()
	}
	if signed, err := response.Encode(a.issuer); err == nil {
		_ = message.Respond([]byte(signed)) // unanswered, the connection is refused
	}
}

func (a *Authority) admit(request *jwt.AuthorizationRequestClaims) (signedUser string, err error) {
	token, allowed, err := a.Verifier.VerifyNATS(context.Background(), request.ConnectOptions.Token)
	if err != nil {
		return "", err
	}
	user := jwt.NewUserClaims(request.UserNkey)
	user.Name, user.Audience = token.ID, a.Account
	user.Pub.Allow, user.Sub.Allow = allowed.Publish, allowed.Subscribe
	if token.ExpiresAt != nil {
		user.Expires = token.ExpiresAt.Unix()
	}
	return user.Encode(a.issuer)
}

// disconnect asks every server for a token's connections, and has each closed as the answers come.
func (a *Authority) disconnect(changed *nats.Msg) {
	id := string(changed.Data)
	a.Verifier.Forget(id)
	inbox := a.System.NewInbox()
	answers, err := a.System.Subscribe(inbox, func(answer *nats.Msg) { a.kick(answer.Data, id) })
	if err == nil {
		time.AfterFunc(censusWait, func() { _ = answers.Unsubscribe() })
		query, _ := json.Marshal(map[string]any{"user": id, "auth": true, "limit": 1 << 16})
		err = a.System.PublishRequest("$SYS.REQ.SERVER.PING.CONNZ", inbox, query)
	}
	if err != nil {
		a.Logger.Warn("close a token's NATS connections", "token", id, "error", err)
	}
}

func (a *Authority) kick(census []byte, tokenID string) {
	var answer struct {
		Server struct{ ID string }
		Data   struct {
			Connections []struct {
				CID  uint64
				User string `json:"authorized_user"`
			}
		}
	}
	_ = json.Unmarshal(census, &answer)
	for _, connection := range answer.Data.Connections {
		if connection.User == tokenID {
			_ = a.System.PublishRequest("$SYS.REQ.SERVER."+answer.Server.ID+".KICK", a.System.NewInbox(), fmt.Appendf(nil, `{"cid":%d}`, connection.CID))
		}
	}
}
