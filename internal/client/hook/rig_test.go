package hook

import (
	"bytes"
	"context"
	"encoding/json"
	"maps"
	"sync"
	"testing"
	"time"

	"github.com/cairn/cairn/internal/client/clientstate"
	"github.com/cairn/cairn/pkg/events"
	"github.com/cairn/cairn/pkg/schema"
)

type object = map[string]any

type published struct {
	Source, ID string
	Data       events.ResponsePersisted
}

// A rig runs hooks against a server that records what it is sent, and answers as it is told to.
type rig struct {
	t      *testing.T
	config Config
	// common holds the fields of every payload.
	common object

	mu       sync.Mutex
	fail     func(context.Context) error
	cue      string
	guards   bool
	working  string
	requests []schema.CueRequest
	turns    []published
	ended    int
}

func newRig(t *testing.T) *rig {
	r := &rig{t: t, common: object{"session_id": "s1", "cwd": "/nowhere/app"}, fail: func(context.Context) error { return nil }}
	r.config = Config{Server: r, ServerName: "test", State: clientstate.Dir(t.TempDir()), Project: "app", Patience: time.Minute}
	return r
}

// call runs one hook and returns what it printed.
func (r *rig) call(agent, event string, fields object) string {
	payload := maps.Clone(r.common)
	maps.Copy(payload, fields)
	payload["hook_event_name"] = event
	input, _ := json.Marshal(payload)
	var stdout bytes.Buffer
	if err := Run(r.config, agent, bytes.NewReader(input), &stdout, &bytes.Buffer{}); err != nil {
		r.t.Logf("%s %s: %v", agent, event, err)
	}
	return stdout.String()
}

func (r *rig) answer(ctx context.Context, record func()) error {
	if err := r.fail(ctx); err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	record()
	return nil
}

func (r *rig) Cues(ctx context.Context, _ string, request schema.CueRequest) (reply schema.CueReply, err error) {
	err = r.answer(ctx, func() {
		if r.requests = append(r.requests, request); r.cue != "" {
			reply = schema.CueReply{Text: r.cue, Cues: []schema.Cue{{Memory: schema.Memory{ID: "c0ffee0123456789", Title: "A cue"}}}}
			reply.Guarded = r.guards && request.BeforeCommand
		}
	})
	return reply, err
}

func (r *rig) Briefing(ctx context.Context, _ string, _ schema.BriefingRequest) (reply schema.Briefing, err error) {
	err = r.answer(ctx, func() {
		reply = schema.Briefing{Text: "The briefing", Memories: []schema.Memory{{ID: "b41ef00123456789"}}}
	})
	return reply, err
}

func (r *rig) WorkingMemory(ctx context.Context, _, _ string, _ bool) (reply schema.WorkingMemory, err error) {
	err = r.answer(ctx, func() { reply.Text = r.working })
	return reply, err
}

func (r *rig) SetGoal(ctx context.Context, _, _, goal string) error {
	return r.answer(ctx, func() { r.working = "Goal: " + goal })
}

func (r *rig) EndSession(ctx context.Context, _, _ string) error {
	return r.answer(ctx, func() { r.ended++ })
}

func (r *rig) Publish(ctx context.Context, event []byte) error {
	return r.answer(ctx, func() { r.turns = append(r.turns, decodeEvent(r.t, event)) })
}

func decodeEvent(t *testing.T, event []byte) (p published) {
	if err := json.Unmarshal(event, &p); err != nil || p.Data.Validate() != nil {
		t.Errorf("invalid event %.200s: %v, %v", event, err, p.Data.Validate())
	}
	return p
}
