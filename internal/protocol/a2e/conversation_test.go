package a2e

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
	"unicode"
)

// exchange runs a conversation over stdio, and returns the replies and the calls on the store.
func exchange(t *testing.T, messages ...string) (replies []string, calls string) {
	t.Helper()
	var out bytes.Buffer
	store := &recorder{}
	if err := ServeLines(t.Context(), strings.NewReader(strings.Join(messages, "\n")), &out, store.connect); err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(out.String()) {
		var reply map[string]json.RawMessage
		if err := json.Unmarshal([]byte(line), &reply); err != nil || strings.ContainsFunc(line, func(r rune) bool { return r > unicode.MaxASCII }) {
			t.Fatalf("reply %q is not a line of ASCII JSON: %v", line, err)
		}
		for name, value := range reply {
			if string(value) == "null" {
				t.Fatalf("%s is null in %s", name, line)
			}
		}
		replies = append(replies, line)
	}
	return replies, store.log()
}

func TestMessages(t *testing.T) {
	const on = `"id":"r","memory_id":"m1"`
	for name, c := range map[string]struct {
		message, call string
		reply         []string
	}{
		"string keys travel as objects": {
			`{"type":"memory/store/req",` + on + `,"entries":[{"key":{"$key":"plain"},"content":1e999,"tier":"working"},{"key":{}},7]}`,
			`store [{"content":1e999,"key":"plain","tier":"working"},{"key":{},"tier":""},7]`,
			[]string{`"stored":[{"$key":"plain"}]`, `"errors":[]`},
		},
		"entries come back exactly": {
			`{"type":"memory/retrieve/req",` + on + `,"keys":null,"tier":""}`, `retrieve {}`,
			[]string{`"key":{"n":18446744073709551617}`, `"\u00e9\u0085\u2028\ud83d\udd11"`, `"tags":[]`, `"updated_at":5.5`, `"total":1`},
		},
		"Latin-1 is understood": {
			`{"type":"memory/retrieve/req",` + on + ",\"query\":\"caf\xe9\"}", `retrieve {"query":"café"}`, nil,
		},
		"forget defaults to episodic": {
			`{"type":"memory/forget/req",` + on + `,"tags":["a"]}`, `forget {"tags":["a"],"tier":"episodic"}`, []string{`"deleted":1`},
		},
		"a tier that is not the default is cleared": {
			`{"type":"memory/forget/req",` + on + `,"keys":[],"tags":[],"tier":"working"}`, `forget {"tier":"working"}`, []string{`"deleted":1`},
		},
		"a bare forget deletes nothing": {
			`{"type":"memory/forget/req",` + on + `,"keys":[],"tags":[],"tier":"episodic"}`, "", []string{"needs keys or tags"},
		},
		"unknown memory_id": {
			`{"type":"memory/retrieve/req","id":"r","memory_id":"m2"}`, "retrieve {}", []string{`"code":"memory_not_found"`, "m2"},
		},
		"unknown type":         {`{"type":"tool/call/req","id":"r"}`, "", []string{`"code":"invalid_message"`, "tool/call/req"}},
		"field of a bad type":  {`{"type":"memory/retrieve/req",` + on + `,"limit":"ten"}`, "", []string{`"code":"schema_violation"`, "limit"}},
		"malformed, with id":   {`{"type":"memory/store/req","id":"r","entries":[NaN]}`, "", []string{`"code":"parse_error"`}},
		"byte order mark, CRs": {"\ufeff" + `{"type":"ping","id":"r"}` + "\r\n\r", "", []string{`"type":"pong"`}},
	} {
		t.Run(name, func(t *testing.T) {
			replies, calls := exchange(t, handshake, c.message)
			if len(replies) != 2 || calls != c.call {
				t.Fatalf("replies = %q, calls = %s", replies, calls)
			}
			wantParts(t, replies[1], append(c.reply, `"req_id":"r"`)...)
		})
	}
}

func TestMemoryNeedsAGoodHandshake(t *testing.T) {
	replies, calls := exchange(t, initMessage, `{"type":"handshake/req","id":"h","auth_token":"bad"}`, initMessage)
	wantParts(t, replies[0], `"code":"unauthorized"`)
	wantParts(t, replies[1], `"ok":false`, `"reason":"unknown token"`, `"accepted_caps":[]`)
	wantParts(t, replies[2], `"code":"unauthorized"`)
	if calls != "" {
		t.Errorf("calls = %s", calls)
	}
}

func TestEndOfInputClosesTheStores(t *testing.T) {
	if _, calls := exchange(t, handshake, initMessage); calls != "open {}\nclose \"m1\"" {
		t.Errorf("calls = %q", calls)
	}
}

func TestAnOversizeLineDoesNotEndTheConversation(t *testing.T) {
	replies, _ := exchange(t, `{"id":"big","pad":"`+strings.Repeat("x", maxMessageBytes)+`"}`, handshake)
	wantParts(t, replies[0], `"req_id":"big"`, "over the limit")
	wantParts(t, replies[1], `"ok":true`)
}

func FuzzMessage(f *testing.F) {
	f.Add(initMessage)
	f.Add(`{"type":"memory/store/req","id":"é","memory_id":"m1","entries":[{"key":{"$key":"a"}},null]}`)
	f.Add(`{"type":"memory/forget/req","memory_id":"m1","keys":[{"a":[1]}],"tier":null}`)
	f.Add("{\"id\":\"\xff")
	f.Fuzz(func(t *testing.T, message string) {
		if replies, _ := exchange(t, handshake, message); len(replies) > 2+strings.Count(message, "\n") {
			t.Errorf("too many replies: %q", replies)
		}
	})
}
