package ingest

import (
	"context"

	"github.com/cairn/cairn/internal/lib/cloudevent"
)

// redactRefused cleans a part of a dead letter, which may be anything: an event, broken JSON or a header.
func (s *Service) redactRefused(project, text string) string {
	redactor := s.env.Redactors.For(s.env.Aliases.Resolve(context.Background(), project))
	if e, err := cloudevent.DecodeStructured([]byte(text)); err == nil && e.DataBase64 {
		// The redactor cannot read Base64, so the data is cleaned apart.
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
