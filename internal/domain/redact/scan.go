package redact

import (
	"strings"
	"sync"
)

// trigger is a word of at least two bytes that may announce a secret.
type trigger struct {
	word    string
	anyCase bool
	// match returns the secret near the word, which stands at text[at:]. When it finds none it must have read only a
	// bounded stretch, or the scan would not be linear.
	match func(text string, at int) span
}

type triggerTable struct {
	bucketOf [1 << 16]uint16 // by a word's first two bytes; 0 is the empty bucket
	buckets  [][]trigger
}

var (
	tableOnce sync.Once
	table     *triggerTable
)

func triggers() *triggerTable {
	tableOnce.Do(func() {
		table = &triggerTable{buckets: make([][]trigger, 1)}
		for _, group := range [][]trigger{formatTriggers(), contextTriggers(), commandTriggers(), nameTriggers()} {
			for _, t := range group {
				table.add(t)
			}
		}
	})
	return table
}

func (tt *triggerTable) add(t trigger) {
	starts := []string{t.word[:2]}
	if t.anyCase {
		upper := strings.ToUpper(t.word[:2])
		starts = append(starts, upper, upper[:1]+t.word[1:2])
	}
	for _, start := range starts {
		bucket := &tt.bucketOf[pair(start, 0)]
		if *bucket == 0 {
			*bucket = uint16(len(tt.buckets))
			tt.buckets = append(tt.buckets, nil)
		}
		tt.buckets[*bucket] = append(tt.buckets[*bucket], t)
	}
}

func pair(text string, at int) uint16 { return uint16(text[at]) | uint16(text[at+1])<<8 }

func findSecrets(text string) []span {
	var found []span
	tt := triggers()
	for at := 0; at+2 < len(text); at++ {
		bucket := tt.bucketOf[pair(text, at)]
		if bucket == 0 {
			continue
		}
		for i := range tt.buckets[bucket] {
			t := &tt.buckets[bucket][i]
			if !t.standsAt(text, at) {
				continue
			}
			if secret := t.match(text, at); secret.start < secret.end {
				found = append(found, secret)
				at = max(at, secret.end-1) // what this skips is read by the next pass
				break
			}
		}
	}
	return found
}

func (t *trigger) standsAt(text string, at int) bool {
	if len(t.word) > 2 && text[at+2]|0x20 != t.word[2]|0x20 {
		return false
	}
	candidate := window(text, at, len(t.word))
	return candidate == t.word || t.anyCase && strings.EqualFold(candidate, t.word)
}

// window returns up to length bytes of text from start.
func window(text string, start, length int) string {
	return text[min(start, len(text)):min(start+length, len(text))]
}

// runEnd returns where the run of accepted bytes that begins at start ends.
func runEnd(text string, start int, accept func(byte) bool) int {
	for start < len(text) && accept(text[start]) {
		start++
	}
	return start
}

// runStart returns where the run of accepted bytes that ends at end begins, looking back at most limit bytes.
func runStart(text string, end, limit int, accept func(byte) bool) int {
	start := end
	for start > 0 && end-start < limit && accept(text[start-1]) {
		start--
	}
	return start
}

// startsWord also counts the ends of escapes (\n, %3D, a terminal's colour code) as gaps between words.
func startsWord(text string, at int) bool {
	if at == 0 || !isAlnum(text[at-1]) {
		return true
	}
	return at >= 2 && text[at-2] == '\\' || at >= 3 && text[at-3] == '%' || endsWithColour(text[:at])
}

func endsWithColour(text string) bool {
	opening := runStart(text, len(text)-1, 16, func(c byte) bool { return isDigit(c) || c == ';' }) - 1
	return opening >= 0 && text[opening] == '[' && text[len(text)-1] == 'm'
}

func isDigit(c byte) bool   { return '0' <= c && c <= '9' }
func isUpper(c byte) bool   { return 'A' <= c && c <= 'Z' }
func isLower(c byte) bool   { return 'a' <= c && c <= 'z' }
func isLetter(c byte) bool  { return isUpper(c) || isLower(c) }
func isAlnum(c byte) bool   { return isLetter(c) || isDigit(c) }
func isHex(c byte) bool     { return isDigit(c) || 'a' <= c|0x20 && c|0x20 <= 'f' }
func isBlank(c byte) bool   { return c == ' ' || c == '\t' }
func isQuote(c byte) bool   { return c == '"' || c == '\'' || c == '`' }
func isURLSafe(c byte) bool { return isAlnum(c) || c == '_' || c == '-' }
func isDotted(c byte) bool  { return isURLSafe(c) || c == '.' }
func isBase64(c byte) bool  { return isAlnum(c) || c == '+' || c == '/' || c == '=' }
func isOpaque(c byte) bool  { return isBase64(c) || isDotted(c) || c == '~' || c == '%' }

func all(text string, accept func(byte) bool) bool { return runEnd(text, 0, accept) == len(text) }

func has(text string, accept func(byte) bool) bool {
	return !all(text, func(c byte) bool { return !accept(c) })
}

func containsAny(text string, words ...string) bool {
	for _, word := range words {
		if strings.Contains(text, word) {
			return true
		}
	}
	return false
}

func endsWithAny(text string, suffixes ...string) bool {
	for _, suffix := range suffixes {
		if strings.HasSuffix(text, suffix) {
			return true
		}
	}
	return false
}
