package rulefile

import (
	"strings"
	"unicode"

	"github.com/cairn/cairn/internal/domain/label"
	"github.com/cairn/cairn/internal/lib/lazy"
)

var (
	firm = lazy.Regexp(`(?i)\b(never|always|must|do not|don['’]t|avoid|prefer|forbidden|instead of|rather than)\b`)
	// imperative allows a label or a condition before the verb: "Tests: run…", "When X, use…".
	imperative = lazy.Regexp(`(?i)(?:^|^[^.]{0,40}[:—] |^(?:when|if|for|before|after|in|on)\b[^.]*?, |\. )(?:no|only|use|run|add|keep|write|put|` +
		`make|ensure|follow|include|call|check|update|install|create|remove|leave|pass|set|read|treat|name|format|wrap|return|` +
		`import|export|commit|place|mark|apply|regenerate|verify|mock|define|document|handle|store|throw)\s|\bshould\b`)
	refersBack    = lazy.Regexp(`(?i)^(?:(?:while |all of |both of )?(?:these|those)|this (?:is|applies|means|ensures|keeps|way)|it|they|otherwise|then|also|however|for example|examples?:|e\.g\.)(?:[\s,]|$)`)
	actsOnEarlier = lazy.Regexp(`^\w+ (?:it|them)\b`)
	negative      = lazy.Regexp(`(?i)\b(don['’]?ts?|do not|never|avoid|bad|wrong|forbidden|anti-?patterns?|not to)\b`)
	// aboutTheFile matches what a rule file says of itself, of the reader's role, or of other rule files.
	aboutTheFile = lazy.Regexp(`(?i)^(?:this (?:file|document|guide|page|rule)\b[^.]{0,40}\b(?:provides|helps|contains|describes|outlines|explains|covers|documents|gives|is (?:for|intended))|` +
		`you are (?:an?|the) |audience:|last updated|table of contents|(?:see |read |import )?@\S+$|` +
		`(?:[^.]{0,60}\. )?(?:see|read|refer to|follow)\b[^.]{0,30}\b(?:AGENTS|CLAUDE|GEMINI)\.md\b[^.]{0,60}\.?$|` +
		`.{0,120}\b(?:load|read)\b.{0,30}\b(?:AGENTS|CLAUDE|GEMINI)\.md\b.{0,30}\binstructions\b)`)
	genericHeading = lazy.Regexp(`(?i)^(?:(?:agents|claude|gemini)(?:\.md)?|(?:(?:general|core|key|important|critical|project|repository|development|coding|agent|ai|copilot|other|additional) )*` +
		`(?:rules?|guidelines?|guide|instructions|conventions|notes?|overview|mandates|best practices|patterns|reminders|principles|details|summary|introduction)|start here|misc)(?: \(.*\))?$`)
	fileWords = lazy.Regexp(`(?i)^(?:agents|claude|gemini)\.md\s*[—–:-]\s*|\s*[—–:-]\s*(?:agent guide|copilot instructions|(?:agents|claude|gemini)\.md)$|^(?:step )?\d+[.):]\s+`)
	link      = lazy.Regexp(`!?\[([^\]]*)\]\([^)]*\)`)
	anchor    = lazy.Regexp(`^(?:\d+[.)] )?\[[^\]]*\]\(#[^)]*\)`)
	shell     = lazy.Regexp("^(?:`{3,}|~{3,}) *(?:bash|sh|shell|zsh|console|make|powershell)?\n")
)

// plain removes Markdown's emphasis and links.
func plain(text string) string {
	text = link.Get().ReplaceAllString(text, "$1")
	parts := strings.Split(text, "`")
	for i := 0; i < len(parts); i += 2 { // Odd parts are code, where ** is a glob.
		parts[i] = strings.ReplaceAll(parts[i], "**", "")
	}
	return strings.TrimSpace(strings.Join(parts, ""))
}

func isDirective(text string) bool {
	text = plain(text)
	return firm.Get().MatchString(text) || imperative.Get().MatchString(text)
}

// isSpecific tells a rule that is worth serving by itself from general advice, which stays with its neighbours.
func isSpecific(item string) bool {
	const fullSentence = 130
	first, _, _ := strings.Cut(item, "\n")
	return len(item) >= fullSentence || len(strings.Fields(first)) >= 3 && (firm.Get().MatchString(first) || strings.Contains(item, "`") && isDirective(first))
}

// isFirmRule reports whether text opens by demanding or forbidding something, in enough words to be understood alone.
func isFirmRule(text string) bool {
	const shortest, opening = 60, 100
	return len(text) >= shortest && firm.Get().MatchString(text[:min(len(text), opening)])
}

// isLeadIn reports whether a paragraph introduces what follows it.
func isLeadIn(text string) bool {
	isLabel := strings.HasPrefix(text, "**") && strings.HasSuffix(text, "**") && strings.Count(text, "**") == 2 && !strings.HasSuffix(text, ".**")
	return isLabel || strings.HasSuffix(plain(text), ":")
}

func isNoise(b block) bool {
	if b.kind == code {
		return strings.Contains(b.text, "── ") || strings.Contains(b.text, "┌─") // A drawing of folders or boxes.
	}
	bare := link.Get().ReplaceAllString(link.Get().ReplaceAllString(b.text, ""), "")
	return !strings.ContainsFunc(bare, unicode.IsLetter) || anchor.Get().MatchString(b.text) ||
		b.kind == paragraph && aboutTheFile.Get().MatchString(plain(b.text))
}

// topicOf tidies a heading, and gives "" for one that says nothing of the subject.
func topicOf(heading string) string {
	topic := fileWords.Get().ReplaceAllString(plain(heading), "")
	topic = strings.TrimFunc(topic, func(r rune) bool {
		return unicode.IsSpace(r) || r == ':' || unicode.Is(unicode.So, r) || r == '\ufe0f'
	})
	if genericHeading.Get().MatchString(topic) {
		return ""
	}
	if len(topic) > 4 && topic == strings.ToUpper(topic) && topic[0] < unicode.MaxASCII && !strings.ContainsAny(topic, "_/") {
		topic = topic[:1] + strings.ToLower(topic[1:])
	}
	return topic
}

// firstSentence gives the opening of text as a title of at most limit characters.
func firstSentence(text string, limit int) string {
	return label.Shorten(label.Title(text), limit)
}
