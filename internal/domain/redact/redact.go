// Package redact removes credentials from text and JSON before they are stored, logged, published or sent to a model.
//
// One pass looks up each pair of bytes in a table of triggers (a token's prefix, a word such as "password"), and a
// matcher reads a bounded stretch around each hit. Only a team's own patterns are regular expressions.
package redact

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/cairn/cairn/internal/lib/envscrub"
	"github.com/cairn/cairn/internal/lib/jsonedit"
)

// Marker stands where a secret was.
const Marker = envscrub.Marker

// maxPasses bounds the repeats that make Text idempotent: a replacement changes what its neighbours stand next to.
const maxPasses = 8

// Redactor removes known credential formats, values assigned to names such as "password", the values of this
// process's sensitive environment variables, and matches of extra patterns. It also replaces NUL and invalid UTF-8,
// which Postgres refuses, with U+FFFD; a nil Redactor does only that. It is safe for concurrent use.
type Redactor struct {
	environment *envscrub.Scrubber
	extra       []*regexp.Regexp
}

// New returns a Redactor that also removes every match of extraPatterns, which are regular expressions.
func New(extraPatterns []string) (*Redactor, error) {
	r := &Redactor{environment: envscrub.New(os.Environ())}
	for _, pattern := range extraPatterns {
		compiled, err := regexp.Compile(pattern)
		if err != nil {
			return nil, fmt.Errorf("extra_sensitive_patterns: %q is not a regular expression: %w", pattern, err)
		}
		r.extra = append(r.extra, compiled)
	}
	return r, nil
}

// Text returns text with Marker in place of each secret. Redacting the result again changes nothing.
func (r *Redactor) Text(text string) string {
	text = strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", "\uFFFD")
	if r == nil {
		return text
	}
	for range maxPasses {
		before := text
		text = r.pass(text)
		if text == before {
			break
		}
	}
	return text
}

// pass looks for secrets both in text as it is and as a terminal would show it.
func (r *Redactor) pass(text string) string {
	text = r.environment.Text(text)
	secrets := r.find(text)
	if shown, differs := asShown(text); differs {
		if scrubbed := r.environment.Text(shown.text); scrubbed != shown.text {
			return scrubbed // the scrubber gives no positions, so this text loses its colours
		}
		secrets = merge(append(secrets, shown.inOriginal(r.find(shown.text))...))
	}
	return replace(text, secrets)
}

func (r *Redactor) find(text string) []span {
	return merge(append(findSecrets(text), r.findExtra(text)...))
}

// JSON redacts every string and key of a document, and values whose key marks them as secret. All other bytes stay as
// they are; when nothing changes, clean is document itself.
func (r *Redactor) JSON(document []byte) (clean []byte, changed bool, err error) {
	var label string // in {"name": "DB_PASSWORD", "value": …} the name is itself a value
	return jsonedit.Rewrite(document, func(item jsonedit.Item) string {
		if r == nil || item.Kind == jsonedit.Key {
			return r.Text(item.Text)
		}
		name := cmp.Or(item.Member, item.List)
		if name == "value" || name == "Value" || name == "content" && !strings.Contains(item.Text, " ") {
			name = label
		}
		label = ""
		if strings.EqualFold(item.Member, "name") || strings.EqualFold(item.Member, "key") {
			label = item.Text
		}
		if item.Kind == jsonedit.Number {
			if len(item.Text) >= shortestPassword && classify(name) == password {
				return Marker
			}
			return item.Text
		}
		text := r.Text(item.Text)
		if isSecretMember(name, text) {
			return Marker
		}
		return text
	})
}

// span is a range of bytes. The zero span means no match.
type span struct{ start, end int }

func (s span) in(text string) string { return text[s.start:s.end] }

// through extends s to the end of a later span.
func (s span) through(later span) span {
	if s == (span{}) {
		return later
	}
	return span{s.start, later.end}
}

// findExtra widens a match that touches a marker to the whole marker, so that markers never nest.
func (r *Redactor) findExtra(text string) []span {
	var found []span
	for _, pattern := range r.extra {
		for _, match := range pattern.FindAllStringIndex(text, -1) {
			if match[0] < match[1] {
				found = append(found, span{markerAround(text, match[0]).start, markerAround(text, match[1]).end})
			}
		}
	}
	return found
}

// markerAround returns the marker that offset would cut in two, or else an empty span at offset.
func markerAround(text string, offset int) span {
	from := max(0, offset-len(Marker)+1)
	if i := strings.Index(window(text, from, offset+len(Marker)-1-from), Marker); i >= 0 {
		return span{from + i, from + i + len(Marker)}
	}
	return span{offset, offset}
}

// merge sorts spans, and joins those that touch.
func merge(spans []span) []span {
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	merged := spans[:0]
	for _, next := range spans {
		if last := len(merged) - 1; last >= 0 && next.start <= merged[last].end {
			merged[last].end = max(merged[last].end, next.end)
		} else {
			merged = append(merged, next)
		}
	}
	return merged
}

// replace puts Marker in place of each of the merged spans.
func replace(text string, secrets []span) string {
	if len(secrets) == 0 {
		return text
	}
	var out strings.Builder
	out.Grow(len(text))
	copied := 0
	for _, secret := range secrets {
		out.WriteString(text[copied:secret.start])
		out.WriteString(Marker)
		copied = secret.end
	}
	out.WriteString(text[copied:])
	return out.String()
}
