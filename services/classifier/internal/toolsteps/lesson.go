package toolsteps

import (
	"fmt"
	"strings"

	"github.com/cairn/cairn/pkg/schema"
)

// KeyPrefix, before an attempt's key, gives the merge key of its memory.
const KeyPrefix = "command/"

// confidence is the top of an extracted lesson's range, because commands showed it.
const confidence = 0.65

// Memory words an attempt that has a fix as a lesson, called up by the failing command and by its error.
func (a Attempt) Memory() schema.Memory {
	memory := schema.Memory{
		Type: schema.TypeMistake, Basis: schema.BasisObserved, MemoryType: "procedural", Confidence: confidence,
		Title:    fmt.Sprintf("Use %s, not %s", code(a.Fix), code(a.Command)),
		Content:  fmt.Sprintf("Use %s, not %s, which fails with: %s", code(a.Fix), code(a.Command), a.Error),
		Tags:     []string{"command"},
		Triggers: schema.Triggers{Commands: []string{a.Command}, Errors: a.Signatures},
	}
	if a.Prepares {
		memory.Type = schema.TypeGotcha
		memory.Title = fmt.Sprintf("Run %s before %s", code(a.Fix), code(a.Command))
		memory.Content = fmt.Sprintf("%s, which otherwise fails with: %s", memory.Title, a.Error)
	}
	return memory
}

func code(text string) string {
	if strings.Contains(text, "`") {
		return "`` " + text + " ``"
	}
	return "`" + text + "`"
}
