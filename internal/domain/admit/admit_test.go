package admit

import (
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/cairn/cairn/internal/lib/cloudevent"
)

func TestBinaryModeReadsLikeStructured(t *testing.T) {
	e, err := cloudevent.Decode(map[string][]string{
		"CE-SpecVersion": {"1.0"}, "ce-id": {`"caf%C3%A9 100%25"`}, "Ce-Source": {"/agent"}, "ce-type": {"cairn.response.persisted"},
		"ce-time": {"2026-01-02T03:04:05+01:00"}, "ce-traceparent": {"not a trace"}, "content-type": {"application/json; charset=utf-8"},
	}, []byte(`{"project":"shop","text":"Done."}`))
	if err != nil {
		t.Fatal(err)
	}
	a, err := Parse(e)
	if err != nil || a.Origin.ID != "café 100%" || a.Origin.Time.UTC().Hour() != 2 || a.Origin.Traceparent != "" || a.Response.Text != "Done." {
		t.Fatalf("got %+v, %v", a, err)
	}
}

// FuzzEvent checks that whatever is admitted can be stored, and is admitted again by the next stage.
func FuzzEvent(f *testing.F) {
	const head = `{"specversion":"1.0","source":"/a","id":"1\u0000","type":`
	f.Add(head+`"cairn.response.persisted","data":{"project":"shop","text":"a\u0000\ud800"}}`, "")
	f.Add(head+`"cairn.run.completed","time":"9999-01-01T00:00:00Z","data":{"project":"shop","run_id":"1","status":"failure"}}`, "")
	f.Add(`{"project":"shop","prompt":"x"}`, "id%20one")
	f.Add(`{"project":"shop","prompt":"x","session_id":"`+strings.Repeat(`\u0000`, 200)+`"}`, "grows")
	f.Add(`[]`, "")
	f.Fuzz(func(t *testing.T, body, binaryID string) {
		var header map[string][]string
		if binaryID != "" {
			header = map[string][]string{"ce-specversion": {"1.0"}, "ce-id": {binaryID}, "ce-source": {"/a"}, "ce-type": {"cairn.response.persisted"}}
		}
		e, err := cloudevent.Decode(header, []byte(body))
		if err != nil {
			return
		}
		a, err := Parse(e)
		if err != nil {
			return
		}
		if _, err := a.Clean(a.Origin.Project, nil); err != nil {
			return
		}
		clean, err := a.Encode(e.Type(), time.Now())
		if err != nil {
			t.Fatal(err)
		}
		structured, err := clean.MarshalJSON()
		if err != nil || !utf8.Valid(structured) || strings.ContainsRune(clean.ID()+clean.Source(), 0) || a.Response != nil && strings.ContainsRune(a.Response.Text, 0) {
			t.Fatalf("%v: %q", err, structured)
		}
		if e, err = cloudevent.DecodeStructured(structured); err == nil {
			_, err = Parse(e)
		}
		if err != nil {
			t.Fatalf("%s is refused: %v", structured, err)
		}
	})
}
