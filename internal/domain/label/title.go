// Package label gives a lesson its title, type and category, so that they do not depend on how it arrived.
package label

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/cairn/cairn/internal/lib/lazy"
)

// The most characters in a derived title. That of a lesson which someone saves with `remember` is shorter.
const (
	TitleLength           = 100
	RememberedTitleLength = 80
)

var (
	link        = lazy.Regexp(`!?\[([^\]]*)\]\([^)]*\)`)
	emphasis    = lazy.Regexp("(`[^`]*`)|\\*\\*")
	sentenceEnd = lazy.Regexp("[.!?]\\s+[\\p{Lu}`]|[。！？]")
	// preface says that a lesson follows, and nothing of what it is.
	preface = lazy.Regexp(`(?i)^(?:(?:the )?(?:real |actual |underlying |likely |key |main )?` +
		`(?:root cause|cause|bug|issue|problem|fix|reason|why|note|insight|important|caveat|gotcha|solution|result)(?: \([^)]*\))?` +
		`(?::| —| (?:is|was)(?: that|:)| (?:occurred|happened|happens) because) *` +
		`|(?:this|that|it) (?:happens|happened|is|was|fails|failed) because |it turns out (?:that )?|i learn(?:ed|t) that ` +
		`|(?:lessons? learn(?:ed|t)|lesson|convention|pitfall|mistake|correction|note for [a-z ]+): ` +
		`|(?:remember|keep in mind|bear in mind|note)(?: that|[:,]) |from now on,? |going forward,? )`)
	// A title is cut where a clause ends, and failing that at a lesser pause.
	clauseEnd = lazy.Regexp(`[;:] | [—–-] |,? (?:because|which|so|but|since) `)
	pause     = lazy.Regexp(`, | \(| (?:when|and|instead of|rather than) `)
	// unfinished is a clause that only sets a condition, or stops at a word that needs more.
	unfinished = lazy.Regexp(`(?i)^(?:when|if|since|because|after|before|once|while|with|without|for|in|on|during) [^,]*$` +
		`|(?:\b(?:not|only|is|are|was|that|both|like|as|to|with|by|e\.g\.)|,)$`)
)

// Title is the first sentence of a lesson, without its Markdown or a preface such as "Gotcha:", cut to TitleLength.
func Title(content string) string { return TitleWithin(content, TitleLength) }

// TitleWithin is Title with another limit.
func TitleWithin(content string, limit int) string {
	title := firstSentence(content)
	if bare := preface.Get().ReplaceAllString(title, ""); bare != title && strings.Count(bare, " ") >= 2 {
		title = Capitalise(bare)
	}
	title = cmp.Or(strings.TrimRight(title, " .,:;!"), strings.Join(strings.Fields(content), " "))
	return Shorten(title, limit)
}

func firstSentence(content string) string {
	var line string
	for line = range strings.Lines(content) {
		line = emphasis.Get().ReplaceAllString(link.Get().ReplaceAllString(line, "$1"), "$1")
		line = strings.TrimSpace(strings.TrimLeft(line, "#> \t"))
		line = strings.TrimPrefix(strings.TrimPrefix(line, "- "), "* ")
		if strings.Trim(line, "-*") != "" && !strings.HasPrefix(line, "```") {
			break
		}
	}
	for _, end := range sentenceEnd.Get().FindAllStringIndex(line, -1) {
		sentence := line[:end[0]]
		if endsSentence(sentence) {
			line = sentence
			break
		}
	}
	return strings.Join(strings.Fields(line), " ")
}

// Shorten cuts text to limit characters at the last clause that fits, or failing that at a word, with an ellipsis.
// It leaves no code span open.
func Shorten(text string, limit int) string {
	if utf8.RuneCountInString(text) <= limit {
		return text
	}
	kept := string([]rune(text)[:limit-1])
	for _, breaks := range []*lazy.Pattern{clauseEnd, pause} {
		for _, at := range slices.Backward(breaks.Get().FindAllStringIndex(kept, -1)) {
			if clause := kept[:at[0]]; len(clause) >= len(kept)/3 && Complete(clause) {
				return clause
			}
		}
	}
	if space := strings.LastIndexByte(kept, ' '); space > len(kept)/2 {
		kept = strings.TrimRight(kept[:space], " ,;:(")
	}
	if strings.Count(kept, "`")%2 == 1 {
		runes := []rune(kept)
		kept = string(runes[:min(len(runes), limit-2)]) + "`"
	}
	return kept + "…"
}

// Complete reports whether a clause closes its code spans and brackets, and gets past any opening condition.
func Complete(clause string) bool {
	closed := strings.Count(clause, "`")%2 == 0 && strings.Count(clause, "(") == strings.Count(clause, ")")
	return closed && !unfinished.Get().MatchString(clause)
}

// Capitalise gives text a capital, unless its first word may be a name in code.
func Capitalise(text string) string {
	word, _, _ := strings.Cut(text, " ")
	first, size := utf8.DecodeRuneInString(word)
	inCode := strings.ContainsFunc(strings.TrimRight(word, ",:"), func(r rune) bool { return !unicode.IsLower(r) && r != '\'' })
	if size == 0 || inCode {
		return text
	}
	return string(unicode.ToUpper(first)) + text[size:]
}
