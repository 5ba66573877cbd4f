package ingest

import (
	"context"
	"strings"

	"github.com/cairn/cairn/internal/domain/failure"
	"github.com/cairn/cairn/internal/domain/injected"
	"github.com/cairn/cairn/internal/domain/typed"
	"github.com/cairn/cairn/internal/lib/cloudevent"
	"github.com/cairn/cairn/pkg/events"
)

// tidy removes what Cairn itself injected and what a harness added to the prompt, and cuts each step's output down to its error.
func tidy(response *events.ResponsePersisted) {
	response.Prompt, response.Text = typed.Prompt(injected.Strip(response.Prompt)), injected.Strip(response.Text)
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

// redactRefused cleans a part of a dead letter, which may be anything: an event, broken JSON or a header.
func (s *Service) redactRefused(project, text string) string {
	redactor := s.env.Redactors.For(s.env.Aliases.Resolve(context.Background(), project))
	if e, err := cloudevent.DecodeStructured([]byte(text)); err == nil && e.DataBase64 {
		if data := s.redactRefused(project, string(e.Data())); data != string(e.Data()) {
			e.DataEncoded = []byte(data)
			structured, _ := e.MarshalJSON() // if it cannot be encoded, dropping it is the safe side
			text = string(structured)
		}
	}
	text = withoutPrivateJSON(text)
	if clean, _, err := redactor.JSON([]byte(text)); err == nil {
		return string(clean)
	}
	return redactor.Text(text)
}
