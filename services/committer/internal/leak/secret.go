// Package leak removes one known secret from what is stored, after it got past redaction.
package leak

import (
	"bytes"
	"encoding/json"
	"net/url"
	"path"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/cairn/cairn/internal/domain/apierr"
	"github.com/cairn/cairn/internal/domain/redact"
	"github.com/cairn/cairn/internal/lib/jsonedit"
)

const (
	shortest = 8
	longest  = 16 << 10
	// shortestWordy is the least length of a secret without a digit or a symbol. A shorter one could be a word that
	// Cairn itself stores, such as a status, and replacing that would damage the data.
	shortestWordy = 20
	pathMarker    = "redacted"
)

// Secret finds one secret in any case, since tags, signatures and files' names are kept in lower case.
type Secret struct {
	spellings *regexp.Regexp
	// slug is the secret as it stands in the name of a memory's file.
	slug string
	// clue is the longest run of its letters and digits, in lower case, which every spelling holds.
	clue string
}

// New refuses a text that is too short or too ordinary to be replaced everywhere.
func New(text string) (*Secret, error) {
	if len(text) < shortest || len(text) > longest || !utf8.ValidString(text) {
		return nil, apierr.Invalid("the secret must be text of %d to %d bytes", shortest, longest)
	}
	wordy := !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !strings.ContainsRune("-_ ", r) })
	if wordy && len(text) < shortestWordy || strings.Contains(redact.Marker, strings.ToUpper(text)) {
		return nil, apierr.Invalid("that could be an ordinary word, so it is not replaced everywhere: give it with the text "+
			"before it, as in \"password=…\", or %d characters in all", shortestWordy)
	}
	quoted, _ := json.Marshal(text) // strings always encode
	var spellings []string
	for _, spelling := range []string{
		string(quoted[1 : len(quoted)-1]), strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(text), strings.ReplaceAll(text, "'", "''"),
		url.QueryEscape(text), url.PathEscape(text), text,
	} {
		spellings = append(spellings, regexp.QuoteMeta(spelling))
	}
	s := &Secret{spellings: regexp.MustCompile("(?i)" + strings.Join(spellings, "|"))}
	runs := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') })
	s.slug = strings.Join(runs, "-")
	for _, run := range runs {
		if len(run) > len(s.clue) {
			s.clue = run
		}
	}
	return s, nil
}

// In reports whether content holds the secret.
func (s *Secret) In(content []byte) bool {
	return bytes.Contains(bytes.ToLower(content), []byte(s.clue)) && s.spellings.Match(content)
}

// Remove returns text with a marker in place of the secret.
func (s *Secret) Remove(text string) string {
	if !strings.Contains(strings.ToLower(text), s.clue) {
		return text
	}
	return s.spellings.ReplaceAllLiteralString(text, redact.Marker)
}

// RemoveFromBytes keeps JSON valid, and takes anything else as text.
func (s *Secret) RemoveFromBytes(content []byte) []byte {
	if !bytes.Contains(bytes.ToLower(content), []byte(s.clue)) {
		return content
	}
	held := false
	clean, _, err := jsonedit.Rewrite(content, func(item jsonedit.Item) string {
		text := s.Remove(item.Text)
		held = held || text != item.Text
		return text
	})
	switch {
	case err != nil:
		return []byte(s.Remove(string(content)))
	case held:
		return clean
	}
	return content
}

// RemoveFromPath also finds the start of the secret at the end of a file's name, where a long title was cut.
func (s *Secret) RemoveFromPath(file string) string {
	file = s.spellings.ReplaceAllLiteralString(file, pathMarker)
	if len(s.slug) < shortest {
		return file
	}
	file = strings.ReplaceAll(file, s.slug, pathMarker)
	extension := path.Ext(file)
	stem := strings.TrimSuffix(file, extension)
	at := strings.LastIndex(stem, s.slug[:shortest])
	if at >= 0 && strings.HasPrefix(s.slug, stem[at:]) && strings.ContainsAny(stem[at:], "0123456789") {
		return stem[:at] + pathMarker + extension
	}
	return file
}
