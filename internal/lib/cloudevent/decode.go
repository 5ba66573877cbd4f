// Package cloudevent reads and writes CloudEvents as they travel on NATS and HTTP.
package cloudevent

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/cloudevents/sdk-go/v2/event"
	"github.com/cloudevents/sdk-go/v2/types"
	"github.com/nats-io/nats.go"
)

// The media types of the structured and batch modes.
const (
	Structured = event.ApplicationCloudEventsJSON
	Batch      = event.ApplicationCloudEventsBatchJSON
)

// Decode reads one event in structured or binary mode. Header names may have any case.
func Decode(header map[string][]string, body []byte) (event.Event, error) {
	if !IsBinary(header) {
		return DecodeStructured(body)
	}
	attributes, contentType := map[string]string{}, ""
	for name, values := range header {
		if name = strings.ToLower(name); len(values) > 0 && name == "content-type" {
			contentType = values[0]
		} else if attribute, ok := strings.CutPrefix(name, "ce-"); ok && len(values) > 0 {
			attributes[attribute] = values[0]
		}
	}
	return decodeBinary(attributes, contentType, body)
}

// IsBinary reports whether an event's attributes are in its headers, and so its body is the data alone.
func IsBinary(header map[string][]string) bool {
	hasAttributes := false
	for name, values := range header {
		if len(values) == 0 {
			continue
		}
		name = strings.ToLower(name)
		if name == "content-type" && strings.HasPrefix(strings.ToLower(values[0]), "application/cloudevents") {
			return false
		}
		hasAttributes = hasAttributes || strings.HasPrefix(name, "ce-")
	}
	return hasAttributes
}

// DecodeStructured reads one event in the JSON format.
func DecodeStructured(body []byte) (event.Event, error) {
	var e event.Event
	body = bytes.TrimSpace(bytes.TrimPrefix(body, []byte("\xef\xbb\xbf")))
	if !json.Valid(body) {
		return e, fmt.Errorf("malformed JSON: %w", json.Unmarshal(body, new(json.RawMessage)))
	}
	if body[0] != '{' {
		return e, errors.New("an event must be a JSON object; send a list of them as " + Batch)
	}
	if err := e.UnmarshalJSON(body); err != nil {
		return e, invalid(err)
	}
	return e, invalid(e.Validate())
}

func decodeBinary(attributes map[string]string, contentType string, body []byte) (event.Event, error) {
	e := event.New()
	if version := attributes["specversion"]; strings.Trim(version, `"`) != event.CloudEventsVersionV1 {
		return e, fmt.Errorf("invalid CloudEvent: ce-specversion must be 1.0, not %.40q", version)
	}
	if contentType != "" {
		e.SetDataContentType(contentType)
	}
	for name, raw := range attributes {
		value, err := headerValue(raw)
		if err != nil {
			return e, fmt.Errorf("invalid CloudEvent: ce-%s: %w", name, err)
		}
		switch name {
		case "specversion":
		case "id":
			e.SetID(value)
		case "source":
			e.SetSource(value)
		case "type":
			e.SetType(value)
		case "subject":
			e.SetSubject(value)
		case "dataschema":
			e.SetDataSchema(value)
		case "datacontenttype":
			e.SetDataContentType(value)
		case "time":
			when, err := types.ParseTime(value)
			if err != nil {
				return e, fmt.Errorf("invalid CloudEvent: ce-time: %w", err)
			}
			e.SetTime(when)
		default:
			e.SetExtension(name, value)
		}
	}
	e.DataEncoded = body
	return e, invalid(e.Validate())
}

// headerValue undoes quoting and percent-encoding. A stray "%" is kept, since some SDKs do not encode.
func headerValue(raw string) (string, error) {
	if unquoted, err := strconv.Unquote(raw); err == nil && raw[0] == '"' {
		raw = unquoted
	}
	if decoded, err := url.PathUnescape(raw); err == nil {
		raw = decoded
	}
	if !utf8.ValidString(raw) {
		return "", errors.New("not valid UTF-8")
	}
	return raw, nil
}

func invalid(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("invalid CloudEvent: %.300s", strings.ReplaceAll(strings.TrimSpace(err.Error()), "\n", "; "))
}

// Key identifies an event for ever: in the inbox, and as its Nats-Msg-Id.
func Key(project, source, id string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%d:%s%d:%s%s", len(project), project, len(source), source, id))
	return hex.EncodeToString(sum[:16])
}

// Message wraps a structured event for JetStream, which drops a repeat of messageID within its window.
func Message(subject, messageID string, structured []byte) *nats.Msg {
	return &nats.Msg{Subject: subject, Data: structured, Header: nats.Header{"Content-Type": {Structured}, nats.MsgIdHdr: {messageID}}}
}

// Extension returns an extension attribute as text, or "" if e has none.
func Extension(e event.Event, name string) string {
	value, ok := e.Extensions()[name]
	if !ok {
		return ""
	}
	text, _ := types.Format(value) // a validated event holds only values that format
	return text
}

// SubjectProject returns the project that a subject of the form cairn.<kind>.<project>.… names.
func SubjectProject(subject string) string {
	if tokens := strings.SplitN(subject, ".", 4); len(tokens) >= 3 {
		return tokens[2]
	}
	return ""
}
