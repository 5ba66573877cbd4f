package render

import (
	"fmt"
	"strings"

	"github.com/cairn/cairn/internal/domain/injected"
	"github.com/cairn/cairn/internal/lib/clip"
	"github.com/cairn/cairn/pkg/schema"
)

const (
	noticesHeading = "# Recall notice\nThis session was shown the following, which no longer holds. " +
		"Work that relied on it may need a second look.\n"

	noticeTitleChars = 120
	replacementChars = 600
)

// Notices returns the text that recalls memories, or "" for none. It never gives the reason for a status,
// which anyone who can report a memory may have written.
func Notices(notices []schema.RecallNotice) string {
	if len(notices) == 0 {
		return ""
	}
	var body strings.Builder
	for _, n := range notices {
		fmt.Fprintf(&body, "\n- Memory %.8s", n.MemoryID)
		if n.Title != "" {
			fmt.Fprintf(&body, " (%s)", clip.Line(n.Title, noticeTitleChars))
		}
		switch {
		case n.Replacement != nil:
			body.WriteString(" has been replaced by:\n  " + strings.TrimPrefix(wholeCue(n.Replacement, replacementChars), "\n- "))
		case n.Status == schema.StatusWithheld:
			body.WriteString(" has been withheld as possibly wrong, until a reviewer decides.")
		case n.Status == schema.StatusSuperseded:
			body.WriteString(" has been retired.")
		default:
			body.WriteString(" has been deleted.")
		}
	}
	return injected.Wrap(noticesHeading + body.String())
}
