package rulefile

import (
	"strings"
	"unicode"

	"github.com/cairn/cairn/internal/domain/label"
	"github.com/cairn/cairn/internal/lib/lazy"
	"github.com/cairn/cairn/pkg/schema"
)

var (
	firm = lazy.Regexp(`(?i)\b(never|always|must|do not|don['’]t|avoid|prefer|forbidden|instead of|rather than)\b`)
	// imperative allows a label or a condition before the verb: "Tests: run…", "When X, use…".
	imperative = lazy.Regexp(`(?i)(?:^|^[^.]{0,40}[:—] |^(?:when|if|for|before|after|in|on)\b[^.]*?, |\. )(?:no|only|use|run|add|keep|write|put|` +
		`make|ensure|follow|include|call|check|update|install|create|remove|leave|pass|set|read|treat|name|format|wrap|return|` +
		`import|export|commit|place|mark|apply|regenerate|verify|mock|define|document|handle|store|throw)\s|\bshould\b`)
	refersBack = lazy.Regexp(`(?i)^(?:(?:while |all of |both of )?(?:these|those)|this (?:is|applies|means|ensures|keeps|way)|it|they|otherwise|then|also|however|for example|examples?:|e\.g\.)(?:[\s,]|$)|` +
		`^\S+ (?:enforces|checks|does|handles) this[.:]`)
	actsOnEarlier  = lazy.Regexp(`^\w+ (?:it|them)\b`)
	genericHeading = lazy.Regexp(`(?i)^(?:(?:agents|claude|gemini)(?:\.md)?|(?:(?:general|core|key|important|critical|project|repository|development|coding|agent|ai|copilot|other|additional) )*` +
		`(?:rules?|guidelines?|guide|instructions|conventions|notes?|overview|mandates|best practices|patterns|reminders|principles|details|summary|introduction)|start here|misc)(?: \(.*\))?$`)
	fileWords = lazy.Regexp(`(?i)^(?:agents|claude|gemini)\.md\s*[—–:-]\s*|\s*[—–:-]\s*(?:agent guide|copilot instructions|(?:agents|claude|gemini)\.md)$|^(?:step )?\d+[.):]\s+`)
	link      = lazy.Regexp(`!?\[([^\]]*)\]\([^)]*\)`)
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

// topicOf tidies a heading, and gives "" for one that says nothing of the subject.
func topicOf(heading string) string {
	topic := fileWords.Get().ReplaceAllString(plain(heading), "")
	topic = strings.TrimFunc(topic, func(r rune) bool {
		isDecoration := unicode.Is(unicode.So, r) && !negative.Get().MatchString(string(r))
		return unicode.IsSpace(r) || r == ':' || isDecoration || r == '\ufe0f'
	})
	if genericHeading.Get().MatchString(topic) {
		return ""
	}
	if len(topic) > 4 && topic == strings.ToUpper(topic) && topic[0] < unicode.MaxASCII && !strings.ContainsAny(topic, "_/") {
		topic = topic[:1] + strings.ToLower(topic[1:])
	}
	return topic
}

// typeOf lets a passage's shape say what its heading and words leave open.
func typeOf(p passage, context string) schema.Type {
	const pointer = 300
	first, _, _ := strings.Cut(strings.TrimPrefix(p.text, "- "), "\n")
	byShape := schema.TypePattern
	switch {
	case p.shape == procedure:
	case isDirective(first) || firm.Get().MatchString(p.leadIn):
		byShape = schema.TypeConvention
	case p.shape == listing || len(p.text) < pointer:
		byShape = schema.TypeCue
	}
	if p.shape != statement {
		return label.Type("", context, byShape) // One word of a long list decides nothing.
	}
	return label.Type(p.text, context, byShape)
}

func namesCategory(heading string) bool {
	return len(strings.Fields(heading)) == 1 && label.Category("", heading) != "general"
}
