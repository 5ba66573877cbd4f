package layers

import (
	"testing"

	"github.com/cairn/cairn/internal/testkit/embedtest"
	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/services/session/internal/workmem"
)

func TestDrift(t *testing.T) {
	model := embedtest.Model(t)
	billing := &workmem.State{Goal: "Keep a retried payment from charging the card twice", Todos: []schema.Task{
		{Subject: "Send an idempotency key", Status: schema.TaskPending},
		{Subject: "Upgrade the logging library", Status: schema.TaskCompleted},
	}}
	speed := &workmem.State{Goal: "Make the product page load in under a second"}
	for _, c := range []struct {
		state  *workmem.State
		prompt string
		want   bool
	}{
		{billing, "Why was this customer billed two times?", false},
		{billing, "Does Stripe deduplicate transactions for us?", false},
		{billing, "Where should the idempotency key be generated?", false},
		{billing, "Yes, go ahead", false},
		{billing, "Looks good, run the tests again and commit", false},
		{billing, "", false},
		{speed, "Would caching improve our website's latency?", false},
		{billing, "Change the colour of the navigation bar", true},
		{billing, "Write a haiku about autumn", true},
		{billing, "Which logging format do we prefer in the Kubernetes cluster?", true},
		{speed, "Add two-factor sign-in for administrators", true},
		{speed, "Rename the invoices table and write its migration", true},
		{&workmem.State{}, "Write a haiku about autumn", false},
	} {
		if got := drifted(t.Context(), model, c.state, c.prompt); got != c.want {
			t.Errorf("goal %q, prompt %q: drifted = %v", c.state.Goal, c.prompt, got)
		}
	}
}
