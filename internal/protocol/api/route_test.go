package api

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/cairn/cairn/pkg/schema"
)

// echo fails each call with a description of it, after half a reply.
type echo struct{}

func (echo) Do(_ context.Context, method, path string, in, out any) error {
	if out != nil {
		_ = json.Unmarshal([]byte(`{"id":"half"}`), out)
	}
	if in != nil {
		body, _ := json.Marshal(in)
		return fmt.Errorf("%s %s %s", method, path, body)
	}
	return errors.New(method + " " + path)
}

func sent[Out any](_ Out, err error) string { return err.Error() }

func TestACallIsBuiltFromItsDeclaration(t *testing.T) {
	ctx := t.Context()
	for got, want := range map[string]string{
		sent(GetMemory.Call(ctx, echo{}, nil, "a/b?c")):                               "GET /memories/a%2Fb%3Fc",
		sent(DeleteSession.Call(ctx, echo{}, nil, "..")):                              "DELETE /sessions/%2E%2E",
		sent(RemoveMemoryFile.Call(ctx, echo{}, nil, "facts", "a b.md")):              "DELETE /memory/facts/a%20b.md",
		sent(ListMemories.Call(ctx, echo{}, schema.MemoryFilter{Q: "a&b", Limit: 5})): "GET /memories?limit=5&q=a%26b",
		sent(GetReport.Call(ctx, echo{}, ReportQuery{})):                              "GET /report?days=0",
		sent(SetGoal.Call(ctx, echo{}, NewGoal{Goal: "ship"}, "s1")):                  `POST /sessions/s1/set_goal {"goal":"ship"}`,
		sent(GetMemory.Call(ctx, echo{}, nil)):                                        "call /memories/{id}: no value for {id}",
		sent(GetStatus.Call(ctx, echo{}, nil, "x")):                                   `call /v1/status: no parameter for "x"`,
	} {
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestNothingIsKeptOfAReplyThatWasCutShort(t *testing.T) {
	memory, err := GetMemory.Call(t.Context(), echo{}, nil, "abcd")
	if memory.ID != "" || !strings.HasPrefix(err.Error(), "GET") {
		t.Errorf("got %+v, %v", memory, err)
	}
}
