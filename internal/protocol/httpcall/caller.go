package httpcall

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/cairn/cairn/internal/lib/envscrub"
	"github.com/cairn/cairn/internal/protocol/api"
	"github.com/cairn/cairn/pkg/schema"
)

const maxProblemBytes = 64 << 10

// Caller calls one server, for one project.
type Caller struct {
	Endpoint
	Project string
	// UserID is the person that a service acts for.
	UserID string
	// HTTP, when nil, is a client that trusts what the endpoint says to.
	HTTP *http.Client

	scrubber  *envscrub.Scrubber
	ownClient func() (*http.Client, error)
}

// New returns a Caller that scrubs this process's sensitive environment values from the JSON that it sends.
func New(endpoint Endpoint, project string) *Caller {
	return &Caller{Endpoint: endpoint, Project: project, scrubber: envscrub.New(os.Environ()), ownClient: sync.OnceValues(endpoint.Client)}
}

// Path fills each %s of format with an escaped segment.
func Path(format string, segments ...string) string {
	escaped := make([]any, len(segments))
	for i, segment := range segments {
		escaped[i] = api.EscapeSegment(segment)
	}
	return fmt.Sprintf(format, escaped...)
}

// Do sends in as JSON and decodes the reply into out. Either may be nil.
// A path that does not start with /v1/ is under the project's. A refusal is a *schema.Problem.
func (c *Caller) Do(ctx context.Context, method, path string, in, out any) error {
	var body io.Reader
	if in != nil {
		encoded, err := c.Encode(in)
		if err != nil {
			return err
		}
		body = bytes.NewReader(encoded)
	}
	response, err := c.Send(ctx, method, path, "application/json", body)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if out != nil && response.StatusCode != http.StatusNoContent {
		if err := json.NewDecoder(response.Body).Decode(out); err != nil {
			return fmt.Errorf("read the reply to %s %s: %w", method, path, err)
		}
	}
	_, _ = io.Copy(io.Discard, response.Body) // lets the connection be reused
	return nil
}

// Encode gives a value as JSON, with this process's sensitive environment values scrubbed.
func (c *Caller) Encode(value any) ([]byte, error) {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return nil, fmt.Errorf("encode the request: %w", err)
	}
	scrubbed, _, err := c.scrubber.JSON(encoded.Bytes())
	if err != nil {
		return nil, fmt.Errorf("scrub the request: %w", err)
	}
	return scrubbed, nil
}

// Publish sends encoded events, and returns nil only if Cairn has them on disk.
func (c *Caller) Publish(ctx context.Context, contentType string, events []byte) error {
	response, err := c.Send(ctx, api.PublishEvents.Method, api.PublishEvents.Path, contentType, bytes.NewReader(events))
	if err != nil {
		return err
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, maxProblemBytes) // lets the connection be reused
	// A sign-in page in front of the server answers 200, and has kept nothing.
	if response.StatusCode != http.StatusAccepted {
		return fmt.Errorf("%s answered %s, which Cairn would not: check the address", c.URL, response.Status)
	}
	return nil
}

// Send sends a body as it is, unscrubbed, and returns a successful response for the caller to read and close.
func (c *Caller) Send(ctx context.Context, method, path, contentType string, body io.Reader) (*http.Response, error) {
	if !strings.HasPrefix(path, "/v1/") && path != "/healthz" && path != "/readyz" {
		path = Path("/v1/projects/%s", c.Project) + path
	}
	request, err := http.NewRequestWithContext(ctx, method, c.URL+path, body)
	if err != nil {
		return nil, fmt.Errorf("call Cairn at %s: %w", c.URL, err)
	}
	if c.UserID != "" {
		query := request.URL.Query()
		query.Set("user_id", c.UserID)
		request.URL.RawQuery = query.Encode()
	}
	request.Header.Set("Authorization", "Bearer "+c.Token)
	if body != nil {
		request.Header.Set("Content-Type", contentType)
	}
	client := c.HTTP
	if client == nil {
		if client, err = c.ownClient(); err != nil {
			return nil, err
		}
	}
	response, err := client.Do(request)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return nil, fmt.Errorf("reach Cairn at %s: %w\n  %s", c.URL, failed.Err, nextStep(failed.Err))
	}
	if err == nil && response.StatusCode >= http.StatusMultipleChoices {
		defer response.Body.Close()
		return nil, problemOf(response)
	}
	return response, err
}

func problemOf(response *http.Response) *schema.Problem {
	var document struct {
		Detail string
		Errors []struct{ Message, Location string }
	}
	_ = json.NewDecoder(io.LimitReader(response.Body, maxProblemBytes)).Decode(&document) // a proxy's page leaves just the status
	for _, field := range document.Errors {
		document.Detail += fmt.Sprintf("; %s: %s", field.Location, field.Message)
	}
	seconds, _ := strconv.Atoi(response.Header.Get("Retry-After"))
	return &schema.Problem{Status: response.StatusCode, Title: response.Status, Detail: document.Detail, RetryAfter: time.Duration(seconds) * time.Second}
}

// Call is Do for a reply that is returned.
func Call[Out any](ctx context.Context, c *Caller, method, path string, in any) (out Out, err error) {
	err = c.Do(ctx, method, path, in, &out)
	return out, err
}
