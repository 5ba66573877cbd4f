package ingest

import (
	"strings"

	"github.com/cairn/cairn/internal/domain/failure"
	"github.com/cairn/cairn/internal/domain/injected"
	"github.com/cairn/cairn/internal/domain/typed"
	"github.com/cairn/cairn/pkg/events"
)

// tidy removes what Cairn itself injected and what a harness added to the prompt, and cuts each step's output down to its error.
func tidy(response *events.ResponsePersisted) {
	response.Prompt = typed.Prompt(injected.Strip(response.Prompt))
	response.Text = injected.Strip(response.Text)
	for i, remark := range response.Remarks {
		response.Remarks[i] = injected.Strip(remark)
	}
	if compaction := response.Compaction; compaction != nil {
		compaction.Summary = injected.Strip(compaction.Summary)
	}
	for i := range response.Steps {
		step := &response.Steps[i]
		step.Output = failure.AroundError(strings.TrimSpace(injected.Strip(step.Output)))
	}
}
