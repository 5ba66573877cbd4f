package cli

import (
	"github.com/cairn/cairn/pkg/events"
	"github.com/cairn/cairn/pkg/schema"
)

// The demo's sample sessions. Only these inputs are scripted: what is learnt and served comes from the running server.
const (
	demoProject   = "demo"
	demoSession   = "demo-discounts"
	demoAgentType = "builder"
	demoCommand   = "go test ./billing"
	demoError     = "panic: BILLING_SANDBOX is not set"
	demoFix       = "make test-billing"
	demoRule      = "No, we always keep money amounts in integer cents, never in floats."
	demoPrompt    = "Add a refund amount to invoices, and test it."
)

func demoTurns() []events.ResponsePersisted {
	return []events.ResponsePersisted{
		{
			Prompt: "Add a discount to invoices, and test it.",
			Steps: []events.Step{
				{Tool: "Edit", Files: []string{"billing/invoice.go"}},
				{Tool: "Bash", Command: demoCommand, ExitCode: new(1), Output: demoError},
				{Tool: "Bash", Command: demoFix, ExitCode: new(0), Output: "ok  shop/billing  0.4s"},
			},
			Text: "I've added `Discount float64`, and the tests pass.",
		},
		{Prompt: demoRule, Text: "It is an `int64` now."},
		{Prompt: "commit and push", Text: "Done."},
	}
}

// demoSavedLesson is what the sample agent passes to memory_save, when a hook asks whether it has learnt something.
func demoSavedLesson() schema.RememberRequest {
	return schema.RememberRequest{
		Type: schema.TypeGotcha, Category: "testing", SessionID: demoSession, AllTypes: true,
		Title:    "Run the billing tests with " + demoFix,
		Content:  "Plain `" + demoCommand + "` panics, because only `" + demoFix + "` starts the payment sandbox.",
		Triggers: schema.Triggers{Commands: []string{demoCommand}, Errors: []string{demoError}},
	}
}
