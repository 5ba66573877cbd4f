package events

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strconv"

	"github.com/cloudevents/sdk-go/v2/event"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/nats-io/nats.go/micro"

	"github.com/cairn/cairn/internal/lib/certs"
	"github.com/cairn/cairn/internal/lib/cloudevent"
	"github.com/cairn/cairn/internal/lib/envscrub"
	"github.com/cairn/cairn/pkg/schema"
)

// Conn is an outside program's connection to Cairn's NATS. It is safe for concurrent use.
// The values of this process's sensitive environment variables are scrubbed from whatever it sends.
type Conn struct {
	conn     *nats.Conn
	js       jetstream.JetStream
	scrubber *envscrub.Scrubber
}

// Connect signs in with a service's or an administrator's token, and reconnects for as long as that is good.
// Over TLS it trusts the system's authorities, and those in the file that CAIRN_TLS_CA_FILE names.
func Connect(url, token string, options ...nats.Option) (*Conn, error) {
	trusted := certs.NATSOption(func() (*tls.Config, error) { return certs.Trusting(os.Getenv(certs.CAVariable)) })
	own := []nats.Option{nats.Token(token), nats.MaxReconnects(-1), trusted}
	if id := cloudevent.TokenID(token); id != "" {
		own = append(own, nats.CustomInboxPrefix(cloudevent.InboxPrefix(id)))
	}
	conn, err := nats.Connect(url, append(own, options...)...)
	if err != nil {
		return nil, fmt.Errorf("connect to Cairn's NATS: %w", err)
	}
	js, err := jetstream.New(conn)
	if err != nil {
		conn.Close()
		return nil, err
	}
	return &Conn{conn: conn, js: js, scrubber: envscrub.New(os.Environ())}, nil
}

// Close ends the connection.
func (c *Conn) Close() { c.conn.Close() }

// Publish sends a response or a run, and returns once it is on disk. Sending the same event again is harmless.
func (c *Conn) Publish(ctx context.Context, e event.Event) error {
	var data interface{ Validate() error }
	var project *string
	switch e.Type() {
	case TypeResponsePersisted:
		response := &ResponsePersisted{}
		data, project = response, &response.Project
	case TypeRunCompleted:
		run := &RunCompleted{}
		data, project = run, &run.Project
	default:
		return fmt.Errorf("publish: Cairn accepts %s and %s, not %q", TypeResponsePersisted, TypeRunCompleted, e.Type())
	}
	if err := errors.Join(e.Validate(), e.DataAs(data)); err != nil {
		return fmt.Errorf("publish %s: %w", e.ID(), err)
	}
	if err := data.Validate(); err != nil {
		return fmt.Errorf("publish %s: %w", e.ID(), err)
	}
	e.DataBase64 = false // scrubbing must see the text
	body, err := c.encode(e)
	if err != nil {
		return err
	}
	_, err = c.js.PublishMsg(ctx, cloudevent.Message(Subject(*project, e.Type()), cloudevent.Key(*project, e.Source(), e.ID()), body))
	if errors.Is(err, nats.ErrMaxPayload) {
		return fmt.Errorf("publish %s: the event is %w: %d bytes, and a NATS message holds 8 MiB; send it over HTTP", e.ID(), schema.ErrTooLarge, len(body))
	}
	if err != nil {
		return fmt.Errorf("publish %s: %w", e.ID(), c.explain(err))
	}
	return nil
}

// Cues asks what an agent should be told now. Give ctx a deadline. A refusal is a *schema.Problem.
func (c *Conn) Cues(ctx context.Context, project string, request schema.CueRequest) (reply schema.CueReply, err error) {
	err = c.request(ctx, project, "cues", request, &reply)
	return reply, err
}

// Briefing asks what an agent should know before it starts.
func (c *Conn) Briefing(ctx context.Context, project string, request schema.BriefingRequest) (reply schema.Briefing, err error) {
	err = c.request(ctx, project, "briefing", request, &reply)
	return reply, err
}

// History searches past turns.
func (c *Conn) History(ctx context.Context, project string, request schema.HistoryRequest) (reply schema.HistoryReply, err error) {
	err = c.request(ctx, project, "history", request, &reply)
	return reply, err
}

func (c *Conn) request(ctx context.Context, project, endpoint string, in, out any) error {
	body, err := c.encode(in)
	if err = errors.Join(err, schema.ValidateProject(project)); err != nil {
		return err
	}
	reply, err := c.conn.RequestWithContext(ctx, "cairn.rpc."+project+"."+endpoint, body)
	if err != nil {
		return fmt.Errorf("ask for %s: %w", endpoint, c.explain(err))
	}
	if status, _ := strconv.Atoi(reply.Header.Get(micro.ErrorCodeHeader)); status != 0 {
		return &schema.Problem{Status: status, Detail: reply.Header.Get(micro.ErrorHeader)}
	}
	return json.Unmarshal(reply.Data, out)
}

func (c *Conn) encode(value any) ([]byte, error) {
	body, err := json.Marshal(value)
	if err == nil {
		body, _, err = c.scrubber.JSON(body)
	}
	return body, err
}

// explain adds the cause to a time-out, which is all that a request sees when NATS refuses its subject.
func (c *Conn) explain(err error) error {
	if last := c.conn.LastError(); errors.Is(last, nats.ErrPermissionViolation) {
		return fmt.Errorf("%w (%w)", err, last)
	}
	return err
}
