package rulefile

import (
	"strings"

	"github.com/cairn/cairn/internal/lib/lazy"
)

// Headings and lead-ins go with their rules whatever they say. These patterns decide the rest: which words a title must
// repeat, and which sentences reach beyond their own paragraph.
var (
	negative = lazy.Regexp(`(?i)\b(?:\w+n['’]ts?|donts?|not|no(?: \w+|$)|no-nos?|no-go|none|never|cannot|avoid\w*|bad|wrong|incorrect|forbid\w*|ban(?:s|ned)?|` +
		`prohibit\w*|disallow\w*|discourag\w*|unacceptable|off[- ]limits|out of bounds|anti-? ?patterns?|mistakes|smells|red flags|` +
		`reject\w*|refrain|stop(?:ped)?|(?:steer|stay|keep) (?:clear|away)|(?:block|deny|black)-? ?list\w*|` +
		`nicht|nie(?:mals)?|verboten|vermeiden|jamais|interdit\w*|nunca|prohibid\w*|proibid\w*|evit(?:ar|e|are))\b|` +
		`éviter|ne pas|não|нельзя|запрещ|禁止|不要|不得|避免|しない|금지|[❌🚫⛔🛑✗✘👎]`)
	// passingNegation is a "not" that describes something, unlike one that forbids.
	passingNegation = lazy.Regexp(`(?i)\b(?:(?:is|does|has|did|was)(?: not|n['’]t)|no|cannot|can['’]t)\b|[—,] not\b`)
	dated           = lazy.Regexp(`(?i)\b(?:deprecated|legacy|obsolete|outdated|out of date|old|former(?:ly)?|previous(?:ly)?|no longer|used to|` +
		`archived?|historical|superseded|retired|abandoned|until|as of|planned|future|proposed|draft|experimental|temporar(?:y|ily)|` +
		`(?:before|since|pre)[- ](?:v?\d+|the migration))\b`)
	limited = lazy.Regexp(`(?i)\b(?:only|except|unless|appl(?:y|ies) (?:to|when|if|in|on)|specific to)\b|^\W*(?:if|when|for|in|on|while|during)\b`)

	// pointsAhead is a sentence about what follows it.
	pointsAhead = lazy.Regexp(`(?i)\b(?:following|(?:as|that|what) follows?|below|these|listed|this list|any of|none of)\b`)
	// crossReference only says where to read more.
	crossReference = lazy.Regexp(`(?i)\b(?:see|described|shown|explained|detailed|as)\b[^.]{0,30}\b(?:below|above)\b`)
	// aboutTheSection is a sentence about everything under its heading.
	aboutTheSection = lazy.Regexp(`(?i)\b(?:this (?:whole |entire )?(?:section|chapter|file|document|guide|page)|` +
		`(?:everything|nothing|anything|all) (?:below|here|that follows)|the rest of this|the (?:sub)?sections below|` +
		`(?:these|the following) (?:rules|guidelines|conventions|instructions|notes|sections))\b`)
	// sectionLabel is a remark with no subject of its own, which is therefore about its section.
	sectionLabel = lazy.Regexp(`(?i)^\W*(?:(?:!?\w+\]|note:|warning:|status:)\s*)?(?:deprecated|obsolete|outdated|archived|superseded|` +
		`rejected|draft|no longer|applies|(?:valid|only) (?:until|for|on|in|when|applies)|[^.]{0,40} only\W*$)`)
	pointsBack = lazy.Regexp(`(?i)\b(?:the above|above (?:is|are)|(?:listed|items?|rules?|list|everything) above)\b|` +
		`^\W*(?:(?:all|none|each|both|any) of )?(?:these|those|they)\b|\b(?:any|all|none) of (?:these|those|them|this|that)\b`)
	sentenceBreak = lazy.Regexp(`[.!?]\**\s+`)
)

// qualifies reports whether text negates, dates or limits something.
func qualifies(text string) bool {
	text = withoutCode(text)
	return overturns(text) || limited.Get().MatchString(text)
}

// overturns reports whether text may say that what it introduces is not to be done, or no longer.
func overturns(text string) bool {
	text = withoutCode(text)
	return negative.Get().MatchString(text) || dated.Get().MatchString(text)
}

var codeSpan = lazy.Regexp("`[^`]*`")

func withoutCode(text string) string { return plain(codeSpan.Get().ReplaceAllString(text, "…")) }

func sentences(text string) []string {
	var out []string
	start := 0
	for _, end := range sentenceBreak.Get().FindAllStringIndex(text, -1) {
		sentence := text[start:end[1]]
		abbreviated := strings.HasSuffix(text[:end[0]], "e.g") || strings.HasSuffix(text[:end[0]], "i.e")
		if !abbreviated && strings.Count(sentence, "`")%2 == 0 {
			out, start = append(out, strings.TrimSpace(sentence)), end[1]
		}
	}
	if rest := strings.TrimSpace(text[start:]); rest != "" {
		out = append(out, rest)
	}
	return out
}

// longestCaveat is the most that is repeated with every rule of a section.
const longestCaveat = 400

// sectionCaveat gives the words of a paragraph that qualify its whole section, or "".
func sectionCaveat(text string, opensSection bool) string {
	if opensSection && len(text) <= longestCaveat && sectionLabel.Get().MatchString(plain(text)) {
		return text
	}
	return qualifyingSentence(text, aboutTheSection)
}

// caveatAhead gives the words of a paragraph that qualify what comes next, or "".
func caveatAhead(text string) string { return qualifyingSentence(text, pointsAhead) }

func qualifyingSentence(text string, about *lazy.Pattern) string {
	for _, sentence := range sentences(text) {
		words := withoutCode(sentence)
		isAbout := about.Get().MatchString(words) && !crossReference.Get().MatchString(words)
		if isAbout && len(sentence) <= longestCaveat && qualifies(sentence) {
			return sentence
		}
	}
	return ""
}

// qualifiesListAbove recognises a paragraph such as "None of the above is allowed."
func qualifiesListAbove(b block) bool {
	if b.kind != paragraph || len(b.text) > longestCaveat || isLeadIn(b.text) {
		return false
	}
	return qualifyingSentence(b.text, pointsBack) != ""
}
