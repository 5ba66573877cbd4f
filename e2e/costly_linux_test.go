package e2e_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/cairn/cairn/internal/lib/cloudevent"
	"github.com/cairn/cairn/internal/protocol/httpcall"
	"github.com/cairn/cairn/internal/testkit/testrig"
)

// The bodies here are sent whole, to a process of its own, so that what they cost it can be read from the kernel.
func TestCostlyInputsStayUnderACapOnMemoryAndTime(t *testing.T) {
	t.Parallel()
	const (
		size = 9 << 20
		// Decoding one such body takes over 600 MiB, and matching the pattern takes days. The caps leave a loaded machine room.
		memoryCapMiB = 100
		timeCap      = time.Minute
	)
	user, dir := localShell(t)
	user.run("up", "--detach")
	user.run("publish", "--wait", "--project", "shop", "--prompt", "We always store timestamps in UTC.") // so that the model has loaded
	running := testrig.Must(dir.Running())
	caller := httpcall.New(httpcall.Endpoint{URL: running.URL, Token: testrig.Must(dir.AdminToken())}, "shop")

	const memory = `{"type":"cue","category":"general","title":"Ledger","content":"Amounts are integer cents.",`
	for _, costly := range []struct{ path, contentType, body, limit string }{
		{"/v1/events", cloudevent.Structured, turnEnvelope + `"data":{"project":"shop","steps":[` + strings.Repeat("{},", size/3) + "{}]}}", "200 steps"},
		{"/v1/events", cloudevent.Batch, "[" + strings.Repeat("0,", size/2) + "0]", "1000 events"},
		{"/memories", "application/json", memory + `"metadata":` + strings.Repeat(`{"a":`, 9998) + "1" + strings.Repeat("}", 9999), "200 levels"},
		{"/memories", "application/json", memory + `"triggers":{"paths":["` + strings.Repeat("{*,*}", 40) + `x"]}}`, "256 alternatives"},
	} {
		before := testrig.ResetPeakMemory(running.PID)
		ctx, cancel := context.WithTimeout(t.Context(), timeCap)
		_, err := caller.Send(ctx, http.MethodPost, costly.path, costly.contentType, strings.NewReader(costly.body))
		cancel()
		mustContain(t, fmt.Sprint(err), costly.limit)
		rise := testrig.PeakMemory(running.PID) - before
		t.Logf("refusing more than %s took %.1f MiB", costly.limit, rise)
		if rise > memoryCapMiB {
			t.Errorf("that is over the cap of %d MiB", memoryCapMiB)
		}
	}
}
