// Package client calls a Cairn server over HTTP.
//
// A refusal is a *schema.Problem. The values of this process's sensitive environment variables are scrubbed from
// whatever is sent. Calls wait as long as their context allows, so give one that serves a prompt a short deadline.
package client

import (
	"context"
	"encoding/json"
	"net/http"

	"github.com/cloudevents/sdk-go/v2/event"

	"github.com/cairn/cairn/internal/client/projectname"
	"github.com/cairn/cairn/internal/lib/cloudevent"
	"github.com/cairn/cairn/internal/protocol/api"
	"github.com/cairn/cairn/internal/protocol/httpcall"
	"github.com/cairn/cairn/pkg/schema"
)

// Config says which server and project to use. Its zero value finds both as the cairn command does.
type Config struct {
	// URL and Token default to CAIRN_URL and CAIRN_TOKEN, else what `cairn login` saved, else the local server.
	URL   string
	Token string
	// Project defaults to CAIRN_PROJECT, else the current folder's .cairn.yaml, git remote or git root.
	Project string
	// UserID is the person that a service's token acts for.
	UserID string
	// HTTPClient defaults to http.DefaultClient.
	HTTPClient *http.Client
}

// Client calls one project on one server. It is safe for concurrent use.
type Client struct{ http *httpcall.Caller }

// New returns a Client without contacting the server.
func New(config Config) (*Client, error) {
	endpoint, err := httpcall.Discover(httpcall.Endpoint{URL: config.URL, Token: config.Token})
	if err != nil {
		return nil, err
	}
	if config.Project == "" {
		if config.Project, err = projectname.Resolve("."); err != nil {
			return nil, err
		}
	}
	caller := httpcall.New(endpoint, config.Project)
	caller.UserID, caller.HTTP = config.UserID, config.HTTPClient
	return &Client{http: caller}, schema.ValidateProject(config.Project)
}

// Project returns the name of the client's project.
func (c *Client) Project() string { return c.http.Project }

// Status says how much work the server has in hand.
func (c *Client) Status(ctx context.Context) (schema.ServerStatus, error) {
	return api.GetStatus.Call(ctx, c.http, nil)
}

// Publish sends events made by events.New, and returns once all are on disk. Sending one again is harmless.
func (c *Client) Publish(ctx context.Context, batch ...event.Event) error {
	if len(batch) == 0 {
		return nil
	}
	plain := make([]event.Event, len(batch))
	for i, e := range batch {
		plain[i] = scrubbable(e)
	}
	contentType, body := cloudevent.Batch, any(plain)
	if len(plain) == 1 {
		contentType, body = cloudevent.Structured, plain[0]
	}
	encoded, err := c.http.Encode(body)
	if err != nil {
		return err
	}
	return c.http.Publish(ctx, contentType, encoded)
}

// scrubbable has JSON that was given as bytes travel as JSON: in base64 it would hide environment values from scrubbing.
func scrubbable(e event.Event) event.Event {
	e.DataBase64 = e.DataBase64 && !json.Valid(e.Data())
	return e
}

// CreateSubscription creates, or keeps, a durable subscription for this token to read with events.Conn.Subscribe.
// A new one starts with the last 30 days' events. Call it before connecting to NATS.
func (c *Client) CreateSubscription(ctx context.Context, name string) error {
	_, err := api.PutSubscription.Call(ctx, c.http, api.SubscriptionRequestBody{}, name)
	return err
}

// DeleteSubscription deletes one of this token's subscriptions.
func (c *Client) DeleteSubscription(ctx context.Context, name string) error {
	_, err := api.DeleteSubscription.Call(ctx, c.http, nil, name)
	return err
}
