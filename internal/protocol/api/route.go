// Package api declares each HTTP route once: its address, its input and its reply. The gateway serves these
// declarations and every Go caller calls them, so the two cannot drift apart.
//
// Who may call a route is the gateway's decision, and is stated there. Types that programs outside Cairn use are in
// pkg/schema; the types here are promised only as JSON.
package api

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"reflect"
	"strings"
)

// Route is one operation. In is its JSON body or, for a GET, a struct whose `query` tags name its parameters.
// Out is its reply.
type Route[In, Out any] struct {
	// ID is the OpenAPI operation id, in kebab case.
	ID     string
	Method string
	// Path is under /v1/projects/{project}, unless it starts with /v1/.
	Path    string
	Summary string
	// Status is the status of success. It defaults to 200, or to 204 when Out is Empty.
	Status int
}

// Empty is the Out of a route that has no reply.
type Empty struct{}

// None is the In of a route that takes no input. Call it with nil.
type None = *Empty

// Caller reaches a server, as one user and for one project.
type Caller interface {
	// Do sends in as JSON and decodes the reply into out. Either may be nil.
	Do(ctx context.Context, method, path string, in, out any) error
}

// Call calls the route, with a value for each {parameter} of its path. After an error the reply is zero.
func (r Route[In, Out]) Call(ctx context.Context, via Caller, in In, pathValues ...string) (Out, error) {
	var out, nothing Out
	path, err := fillPath(r.Path, pathValues)
	if err != nil {
		return nothing, err
	}
	var body, reply any
	switch _, isNone := any(in).(None); {
	case isNone:
	case r.Method == http.MethodGet:
		path += queryOf(in)
	default:
		body = in
	}
	if _, isEmpty := any(out).(Empty); !isEmpty {
		reply = &out
	}
	if err := via.Do(ctx, r.Method, path, body, reply); err != nil {
		return nothing, err
	}
	return out, nil
}

// AnyBody is the route for a caller whose own type encodes to the same JSON as In.
func (r Route[In, Out]) AnyBody() Route[any, Out] { return Route[any, Out](r) }

// fillPath gives each {parameter} one value, and a final {parameter...} all the rest.
func fillPath(pattern string, values []string) (string, error) {
	var filled []string
	for segment := range strings.SplitSeq(pattern, "/") {
		if !strings.HasPrefix(segment, "{") {
			filled = append(filled, segment)
			continue
		}
		if len(values) == 0 {
			return "", fmt.Errorf("call %s: no value for %s", pattern, segment)
		}
		count := 1
		if strings.HasSuffix(segment, "...}") {
			count = len(values)
		}
		for _, value := range values[:count] {
			filled = append(filled, EscapeSegment(value))
		}
		values = values[count:]
	}
	if len(values) > 0 {
		return "", fmt.Errorf("call %s: no parameter for %q", pattern, values[0])
	}
	return strings.Join(filled, "/"), nil
}

// EscapeSegment makes any text one segment of a path, even "..".
func EscapeSegment(text string) string {
	if text == "." || text == ".." {
		return strings.Repeat("%2E", len(text))
	}
	return url.PathEscape(text)
}

// queryOf encodes the fields that have a `query` tag. A zero is left out, unless a default would take its place.
func queryOf(in any) string {
	query := url.Values{}
	value := reflect.ValueOf(in)
	for _, field := range reflect.VisibleFields(value.Type()) {
		name := field.Tag.Get("query")
		given := value.FieldByIndex(field.Index)
		if name != "" && (!given.IsZero() || field.Tag.Get("default") != "") {
			query.Set(name, fmt.Sprint(given))
		}
	}
	if len(query) == 0 {
		return ""
	}
	return "?" + query.Encode()
}
