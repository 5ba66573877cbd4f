package kv

import (
	"bytes"
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/cairn/cairn/internal/domain/redact"
)

func id(t *testing.T, key string) string {
	t.Helper()
	_, id, err := identify([]byte(key))
	if err != nil {
		t.Fatal(err)
	}
	return id
}

func TestKeysAreEqualByValue(t *testing.T) {
	if id(t, `{"a": {"x":1, "y":"é<"}, "b":[]}`) != id(t, `{"b":[],"a":{"y":"\u00e9\u003c","x":1}}`) {
		t.Error("member order or escapes changed a key")
	}
	for _, pair := range [][2]string{
		{`{"n":9007199254740992}`, `{"n":9007199254740993}`}, {`{"n":1}`, `{"n":"1"}`}, {`"{}"`, `{}`}, {`{"a":[1,2]}`, `{"a":[2,1]}`},
	} {
		if id(t, pair[0]) == id(t, pair[1]) {
			t.Errorf("%s and %s are one key", pair[0], pair[1])
		}
	}
}

// IDs are stored, so a change would orphan every entry.
func TestIDsNeverChange(t *testing.T) {
	if got := id(t, `{"b":"é<\n", "a":1.50}`); got != "b28c1a4ff4160467f2ed94dcc83ee9da" {
		t.Errorf("id = %s", got)
	}
}

func decodeExactly(t *testing.T, document []byte) (value any) {
	t.Helper()
	decoder := json.NewDecoder(bytes.NewReader(document))
	decoder.UseNumber()
	if err := decoder.Decode(&value); err != nil || !json.Valid(document) {
		t.Fatalf("%q is not JSON: %v", document, err)
	}
	return value
}

func FuzzEntry(f *testing.F) {
	f.Add(`"a"`, `{"b" : [1e999, "\u00e9\ud83d\udd11\ud800\u0000\u0022\\u0041"]}`)
	f.Add(`{"\u2028":null}`, ` "\ud800\u0041" `)
	f.Add(`"\\u\"\u0000"`, `-0.0`)
	f.Fuzz(func(t *testing.T, key, content string) {
		if !json.Valid([]byte(key)) || !json.Valid([]byte(content)) {
			return
		}
		record, err := parseEntry([]byte(`{"key":` + key + `,"content":` + content + `}`))
		if err != nil {
			return
		}
		redactRecord(&record, (*redact.Redactor)(nil))
		for given, stored := range map[string][]byte{key: record.Key, content: record.Content} {
			if !reflect.DeepEqual(decodeExactly(t, []byte(given)), decodeExactly(t, stored)) {
				t.Errorf("%s was stored as %s", given, stored)
			}
		}
		if text := searchText(record.Key, record.Content, nil); !utf8.ValidString(text) || strings.ContainsRune(text, 0) || len(text) > maxTextBytes {
			t.Errorf("Postgres cannot hold the text %q", text)
		}
	})
}
