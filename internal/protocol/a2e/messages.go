package a2e

import (
	"bytes"
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"time"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/cairn/cairn/pkg/tiers"
)

// The protocol's error codes that this server uses.
const (
	codeParse        = "parse_error"
	codeInvalid      = "invalid_message"
	codeSchema       = "schema_violation"
	codeUnauthorized = "unauthorized"
	codeNotFound     = "memory_not_found"
	codeTimeout      = "timeout"
	codeRuntime      = "runtime_error"
)

// fields is a message without its envelope. The protocol's client drops a message with a null list,
// object or string in it, so every value here is filled in.
type fields map[string]any

// refusal is an error with the code that it travels under.
type refusal struct{ code, message string }

func (r refusal) Error() string { return r.message }

func newID() string {
	var id [16]byte
	_, _ = rand.Read(id[:]) // never fails
	return hex.EncodeToString(id[:])
}

func seconds(t time.Time) float64 { return float64(t.UnixMicro()) / 1e6 }

// encode returns a message as one line of ASCII, without a line ending.
func encode(kind, requestID string, body fields) []byte {
	message := fields{"type": kind, "id": newID(), "version": "1.0", "ts": seconds(time.Now()), "req_id": requestID}
	maps.Copy(message, body)
	line, err := json.Marshal(message)
	if err != nil {
		return encodeError(requestID, refusal{codeRuntime, "encode the reply: " + err.Error()}, false)
	}
	return escapeNonASCII(line)
}

func encodeError(requestID string, cause refusal, retryable bool) []byte {
	return encode("error", requestID, fields{
		"code": cause.code, "message": cause.message, "detail": fields{}, "retryable": retryable, "capability_name": "memory",
	})
}

// escapeNonASCII protects JSON from readers that decode it as Latin-1 or break lines at U+0085 and U+2028.
func escapeNonASCII(line []byte) []byte {
	escaped := make([]byte, 0, len(line)+1)
	for _, r := range string(line) {
		if r < utf8.RuneSelf {
			escaped = append(escaped, byte(r))
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			escaped = fmt.Appendf(escaped, `\u%04x`, unit)
		}
	}
	return escaped
}

// salvageID finds the id in a message that is cut short or malformed further on. Without it the client
// could not match an error to its request, and would wait for its time-out.
func salvageID(message []byte) string {
	decoder := json.NewDecoder(bytes.NewReader(message))
	if open, _ := decoder.Token(); open != json.Delim('{') {
		return ""
	}
	for {
		var value json.RawMessage
		name, err := decoder.Token()
		if err != nil || decoder.Decode(&value) != nil {
			return ""
		}
		if name == "id" {
			var id string
			_ = json.Unmarshal(value, &id) // an id of another type is no id
			return id
		}
	}
}

// Keys are always objects in A2E, so the string key "k" of Cairn's other APIs travels as {"$key":"k"}.
const stringKeyMember = "$key"

func keyToWire(key json.RawMessage) any {
	if bytes.HasPrefix(key, []byte(`"`)) {
		return fields{stringKeyMember: key}
	}
	return key
}

func keyFromWire(key json.RawMessage) json.RawMessage {
	var members map[string]json.RawMessage
	if json.Unmarshal(key, &members) == nil && len(members) == 1 && bytes.HasPrefix(members[stringKeyMember], []byte(`"`)) {
		return members[stringKeyMember]
	}
	return key
}

// entryFromWire leaves judging an entry to the store, which reports each bad one and keeps the rest.
func entryFromWire(entry json.RawMessage) json.RawMessage {
	var members map[string]json.RawMessage
	if json.Unmarshal(entry, &members) != nil || members == nil {
		return entry
	}
	if key, ok := members["key"]; ok {
		members["key"] = keyFromWire(key)
	}
	if tier, ok := members["tier"]; !ok || string(tier) == "null" {
		members["tier"] = json.RawMessage(`""`) // required here, where Cairn's own API has a default
	}
	rewritten, _ := json.Marshal(members) // it was just decoded
	return rewritten
}

func entryToWire(entry tiers.Entry) fields {
	return fields{
		"key": keyToWire(entry.Key), "content": entry.Content, "tier": entry.Tier, "tags": append([]string{}, entry.Tags...),
		"source": entry.Source, "score": entry.Score, "ttl": entry.TTL,
		"created_at": seconds(entry.CreatedAt), "updated_at": seconds(entry.UpdatedAt),
	}
}

func mapped[From, To any](values []From, convert func(From) To) []To {
	converted := make([]To, len(values))
	for i, value := range values {
		converted[i] = convert(value)
	}
	return converted
}
