//go:build faults

package faults

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/cairn/cairn/internal/domain/reflection"
	"github.com/cairn/cairn/internal/lib/cloudevent"
	"github.com/cairn/cairn/internal/protocol/api"
	"github.com/cairn/cairn/internal/testkit/testrig"
	"github.com/cairn/cairn/pkg/events"
)

// reflectedPrompt is worth a call, and holds nothing that the built-in classifier keeps.
const reflectedPrompt = "could you look at why the nightly report is empty"

// converse holds a short session, and then is its runner. It leaves some leases to run out, and hands each answer in twice.
func (w *workload) converse(ctx context.Context) {
	every(ctx, time.Second, func(n int) {
		session := fmt.Sprint("talk-", n)
		turn := events.ResponsePersisted{Project: project, SessionID: session, Prompt: reflectedPrompt, Text: "Done."}
		encoded := testrig.Must(testrig.Must(events.New(events.TypeResponsePersisted, "/faults", session, turn)).MarshalJSON())
		if insist(ctx, func(ctx context.Context, attempt int) error {
			return w.gateways[attempt%replicas].Publish(ctx, cloudevent.Structured, encoded)
		}) {
			w.record(func() { w.sessions = append(w.sessions, session) })
		}
		// The session before has had a moment to be classified.
		w.reflect(ctx, fmt.Sprint("talk-", n-1), n%4 == 0)
	})
}

// reflect answers a session's request, if it gets one, with a lesson that names the reflection.
func (w *workload) reflect(ctx context.Context, session string, abandon bool) {
	var claimed reflection.ReflectionRequests
	claim := reflection.ReflectionClaim{Runner: "faults", SessionID: session, LeaseSeconds: 5}
	if w.call(ctx, 0, http.MethodPost, api.ClaimReflection.Path, claim, &claimed) != nil || len(claimed.Requests) == 0 || abandon {
		return
	}
	id := claimed.Requests[0].ID
	lesson := fmt.Sprintf(`{"action": "add", "type": "gotcha", "content": "The nightly report of `+"`%s`"+` is empty until job `+"`%s`"+` has run.", "quote": %q}`,
		session, id, reflectedPrompt)
	for gateway := range replicas {
		var result reflection.Reflection
		err := w.call(ctx, gateway, http.MethodPost, "/reflections/"+id+"/answer", reflection.ReflectionAnswer{Text: `{"lessons": [` + lesson + `]}`}, &result)
		if err == nil && (result.State == reflection.Accepted || result.State == reflection.Applied) {
			w.record(func() { w.answered[session] = id })
		}
	}
}

// checkReflections finishes the sessions that the faults left over. Each must then have had one reflection's effect, and that
// of the answer which was acknowledged, if one was.
func (w *workload) checkReflections() (found violations) {
	ctx := w.t.Context()
	for _, session := range w.sessions {
		w.await("the session "+session+" is reflected on", func() error {
			if w.tally(`SELECT session_id FROM history WHERE NOT reflected AND session_id LIKE 'talk-%'`)[session] == 0 {
				return nil
			}
			_ = w.call(ctx, 0, http.MethodPost, api.PlanReflections.Path, reflection.SessionSelection{SessionIDs: []string{session}}, nil)
			w.reflect(ctx, session, false)
			return fmt.Errorf("it still has a turn to read")
		})
	}
	w.awaitSettled()
	found.exactlyOnce("reflected lesson", w.sessions, w.tally(`SELECT session_id FROM evidence`))
	quoted := w.tally(`SELECT e.session_id || ' ' || m.reflection_id FROM evidence e JOIN memories m ON m.id = e.memory_id`)
	for session, id := range w.answered {
		if quoted[session+" "+id] == 0 {
			found.add(kept, "the acknowledged reflection %s on %s has no lesson", id, session)
		}
	}
	return found
}
