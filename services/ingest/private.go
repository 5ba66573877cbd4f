package ingest

import (
	"strings"

	"github.com/cairn/cairn/internal/domain/typed"
	"github.com/cairn/cairn/pkg/events"
)

// dropPrivate removes the text between <private> tags from every field of a turn, and reports whether there was any.
// Cairn's own clients have done so already, but any program may publish.
func dropPrivate(response *events.ResponsePersisted) (found bool) {
	drop := func(text *string) {
		public := typed.WithoutPrivate(*text)
		found = found || public != *text
		*text = public
	}
	dropEach := func(texts []string) {
		for i := range texts {
			drop(&texts[i])
		}
	}
	drop(&response.Prompt)
	drop(&response.Text)
	drop(&response.Branch)
	dropEach(response.Remarks)
	if response.Compaction != nil {
		drop(&response.Compaction.Summary)
	}
	dropEach(response.Files)
	for i := range response.Steps {
		step := &response.Steps[i]
		drop(&step.Tool)
		drop(&step.Command)
		drop(&step.Output)
		dropEach(step.Files)
	}
	for name, value := range response.Facets {
		drop(&value)
		response.Facets[name] = value
	}
	return found
}

// withoutPrivateJSON cleans a refused event, which may not parse, and in which an encoder may have escaped the tags.
func withoutPrivateJSON(text string) string {
	unescaped := strings.NewReplacer(`\u003c`, "<", `\u003C`, "<", `\u003e`, ">", `\u003E`, ">", `\/`, "/").Replace(text)
	if public := typed.WithoutPrivate(unescaped); public != unescaped {
		return public
	}
	return text
}
