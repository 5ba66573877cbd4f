package failure

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"sync"

	"github.com/cairn/cairn/internal/lib/clip"
	"github.com/cairn/cairn/internal/lib/lazy"
)

const maxSignature = 240

type rewrite struct {
	pattern *lazy.Pattern
	with    string
}

var (
	// homes are the folders that differ between machines, up to and including a CI system's checkout.
	homes = lazy.Regexp(`(^|[\s'"(=\[]|file://)(?:/home/runner/work/[^/\s]+/[^/\s]+/|/home/travis/build/[^/\s]+/[^/\s]+/|/__w/[^/\s]+/[^/\s]+/|[A-Z]:\\a\\[^\\\s]+\\[^\\\s]+\\)`)
	// subject is a quoted or code-like name, as opposed to the words that every error of a kind has.
	subject   = lazy.Regexp("['\"`‘][^'\"`’]*[A-Za-z][^'\"`’]*['\"`’]|undefined: \\w|\\w: command not found|[a-z]_[a-z]|[a-z][./][a-z]{2}")
	assertion = lazy.Regexp(`(?i)assert|expect|\bwant\b|mismatched types`)
)

// accidents are the parts of a message that say where and when it happened, not what happened.
var accidents = sync.OnceValue(func() []rewrite {
	return []rewrite{
		{lazy.Regexp(`(^|[\s'"(=\[])(?:/private)?(?:/tmp|/var/tmp|/var/folders|[A-Za-z]:\\\S*\\Temp)[/\\](?:[^\s'":)]*[/\\])?(?:\.?te?mp[\w.-]*|[\w.-]*\d{3}[\w.-]*|[^\s'":)./\\]+)($|[\s'":),])`), "${1}<tmp>${2}"},
		{lazy.Regexp(`(^|[\s'"(=\[` + "`" + `])(?:file://)?(?:/(?:home|Users|root|tmp|var|private|opt|usr|builds?|work|workspace|src|app|go|mnt|srv|github|__w|runner)/|[A-Za-z]:[\\/])(?:[^\s'":()]*[/\\])?`), "$1"},
		{lazy.Regexp(`(\.[A-Za-z]\w*)(?::\d+(?::\d+)?|\(\d+,\d+\)|:\(\.\w+\+0x\w+\)|:\[\d+,\d+\])`), "$1"},
		{lazy.Regexp(`(?i),? (?:(?:on|at) )?\b(?:line|column|col):? \d+`), ""},
		{lazy.Regexp(`(thread '[^']*') \(\d+\)`), "$1"},
	}
})

// volatile are the values that change with every run.
var volatile = sync.OnceValue(func() []rewrite {
	return []rewrite{
		{lazy.Regexp(`(?i)\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b`), "<id>"},
		{lazy.Regexp(`\b\d{4}[-/]\d\d[-/]\d\d[T ]\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?|\b\d\d:\d\d:\d\d(?:[.,]\d+)?\b`), "<time>"},
		{lazy.Regexp(`\b0x[0-9a-fA-F]{4,}\b|(?:\b\d{1,3}(?:\.\d{1,3}){3}|\[::1?\])(?::\d{5})?|\blocalhost:\d{5}\b`), "<address>"},
		{lazy.Regexp(`\b(?:\d+h)?(?:\d+m)?\d+(?:\.\d+)? ?(?:[nuµm]?s|secs?|seconds?|milliseconds?|mins?|minutes?)\b`), "<duration>"},
		{lazy.Regexp(`(?i)\b(pid|process|goroutine|seed|worker|attempt|id)([ =:#]+)\d+\b`), "$1$2<id>"},
		{lazy.Regexp(`(?i)\b(port[ =:]+)\d{5}\b`), "$1<id>"},
	}
})

var token = lazy.Regexp(`[0-9A-Za-z]{5,}`)

// Normalize gives the signature of an error message: its words without line numbers, machine paths, times, durations,
// addresses and ids. Normalizing a signature changes nothing, so a trigger that a person typed can be compared with one.
func Normalize(message string) string {
	text := strings.Join(strings.Fields(clip.Bytes(message, 4*maxShownLine)), " ")
	// One rewrite can uncover another, as when a path hides a line number. All of them need a digit or a slash.
	for previous := ""; text != previous && strings.ContainsAny(text, `0123456789/\`); {
		previous = text
		text = apply(volatile(), withoutAccidents(text))
		text = token.Get().ReplaceAllStringFunc(text, func(word string) string {
			if isIdentifier(word) {
				return "<id>"
			}
			return word
		})
		text = strings.Join(strings.Fields(text), " ")
	}
	if len(text) <= maxSignature {
		return text
	}
	sum := sha256.Sum256([]byte(text))
	letters := strings.Map(func(r rune) rune { return 'g' + r%16 }, fmt.Sprintf("%x", sum[:4]))
	kept := clip.Bytes(text, maxSignature-len(letters))
	return kept[:max(0, strings.LastIndexByte(kept, ' '))] + "…" + letters
}

// isIdentifier recognises long numbers, hashes and random names. Error codes such as TS2339 and E0308 are not ids.
func isIdentifier(word string) bool {
	digits, switches, hex := 0, 0, true
	for i := range len(word) {
		switch b := word[i]; {
		case isDigit(b):
			digits++
		case b|0x20 > 'f':
			hex = false
		}
		if i > 0 && isDigit(word[i]) != isDigit(word[i-1]) {
			switches++
		}
	}
	return digits == len(word) && digits >= 6 || digits >= 7 || hex && digits > 0 && len(word) >= 7 || switches >= 5
}

func withoutAccidents(text string) string { return apply(accidents(), text) }

func withoutHomes(text string) string { return homes.Get().ReplaceAllString(text, "$1") }

func apply(rewrites []rewrite, text string) string {
	for _, r := range rewrites {
		text = r.pattern.Get().ReplaceAllString(text, r.with)
	}
	return text
}

// namesItsSubject reports whether a message means the same wherever it is reported. A failed comparison does not.
func namesItsSubject(message string) bool {
	return subject.Get().MatchString(message) && !assertion.Get().MatchString(message)
}
