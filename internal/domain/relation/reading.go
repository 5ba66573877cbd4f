package relation

import (
	"strings"
	"unicode"

	"github.com/cairn/cairn/internal/lib/lazy"
)

// longestText bounds the work of one comparison. Longer lessons are never merged unless their words are identical.
const longestText = 4000

// stance is a set of attitudes that a text takes to a term.
type stance int

const (
	asserted stance = 1 << iota
	denied
	retired   // denied as the thing that was replaced
	mentioned // the subject of a denial, as in "secrets are never logged"
)

// tone is how plainly a text says that it departs from something earlier.
type tone int

const (
	neutral  tone = iota
	changing      // "now", "we switched"
	amending      // "correction", "superseding"
)

type kind int

const (
	word     kind = iota
	name          // an identifier, path, flag or proper noun
	quantity      // a number with its unit
)

type term struct {
	key     string
	kind    kind
	stance  stance
	clause  int
	subject bool   // stands where a sentence says what it is about, or where it applies
	scope   bool   // only the latter
	link    string // the small word before it, such as "to" or "and"
}

// reading is what a lesson says, reduced to its terms in order.
type reading struct {
	terms     []term
	stances   map[string]stance
	sentences int
	tone      tone
	cutShort  bool
}

var tokenPattern = lazy.Regexp(`(?:^|[\s` + "`" + `(])--?\pL[\pL\pN-]*|\s-\d+|\d+(?:,\d{3})+|[@./$]?[\pL\pN_]+(?:(?:[./@]+|::)[\pL\pN_]+)*(?:\+\+|#)?|[!=<>]=+|[<>%,;:.!?()\n—–` + "`]")

// text joins title and content. Most titles only repeat the content's words, and may cut a sentence short.
func (l Lesson) text() string {
	body := strings.ToLower(l.Content)
	for word := range strings.FieldsFuncSeq(strings.ToLower(l.Title), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		if !strings.Contains(body, word) {
			return l.Title + "\n" + withoutQuestions(l.Content)
		}
	}
	return withoutQuestions(l.Content)
}

var question = lazy.Regexp(`(?im)(^|[.!] )why\b[^.?!\n]*\?`)

// withoutQuestions drops a reproach such as "Why did you edit it?", which would read as asserting what it objects to.
func withoutQuestions(text string) string {
	if !strings.Contains(text, "?") {
		return text
	}
	if rest := question.Get().ReplaceAllString(text, "$1"); strings.TrimSpace(rest) != "" {
		return rest
	}
	return text
}

// plain drops case, spacing, emphasis and the final stop.
func plain(text string) string {
	text = strings.ReplaceAll(strings.ReplaceAll(strings.ToLower(text), "`", ""), "**", "")
	return strings.TrimRight(strings.Join(strings.Fields(text), " "), ".!")
}

func read(text string) reading {
	r := reading{stances: map[string]stance{}, cutShort: len(text) > longestText}
	text, r.tone = rephrase(text[:min(len(text), longestText)])
	tokens := tokenPattern.Get().FindAllString(text, -1)
	for i, token := range tokens {
		if len(token) > 1 {
			tokens[i] = strings.TrimLeft(token, " \t\r\n`(")
		}
	}
	p := parser{reading: &r, stance: asserted, opening: true}
	for len(tokens) > 0 {
		tokens = tokens[p.take(tokens):]
	}
	p.endSentence()
	for _, t := range r.terms {
		r.stances[t.key] |= t.stance
	}
	return r
}

// parser walks a text's tokens, and tracks the clause that it is in.
type parser struct {
	*reading
	stance      stance
	clause      int
	clauseStart int  // index of the clause's first term
	opening     bool // no term of this sentence has been read
	inSubject   bool // no verb of this sentence has been read
	inScope     bool
	link        string
	afterVerb   bool
}

// take reads from the front of tokens, and returns how many it used.
func (p *parser) take(tokens []string) int {
	token, lower := tokens[0], strings.ToLower(tokens[0])
	if key, taken := readQuantity(tokens); taken > 0 {
		p.add(key, quantity)
		return taken
	}
	switch token {
	case "`", "%":
	case ".", "!", "?", "\n":
		p.endSentence()
	case ",", ";", ":", "(", ")", "—", "–":
		p.endClause()
	default:
		p.takeWord(token, lower)
	}
	return 1
}

func (p *parser) takeWord(token, lower string) {
	switch vocabulary().roles[lower] {
	case negator:
		p.deny(mentioned)
		if lower == "without" {
			p.link = lower
		}
	case condemns:
		p.deny(denied)
	case retirer:
		p.stance, p.inScope = retired, false
		p.endSubject()
	case boundary:
		p.endClause()
	case scoper:
		p.inScope = !p.afterVerb || lower == "for" // "stored in X" gives a value, not a scope
		p.link = lower
		if p.stance == retired {
			p.stance = asserted
		}
	case filler:
		p.takeFiller(lower)
	default:
		if lower == "before" || lower == "after" { // what follows is a time, and is neither denied nor the subject
			p.stance, p.inSubject = asserted, false
		}
		if isName(token, p.opening) {
			p.add(nameKey(lower), name)
		} else {
			p.add(vocabulary().key(lower), word)
			p.afterVerb = p.afterVerb || strings.HasSuffix(lower, "ed")
		}
	}
}

func (p *parser) takeFiller(lower string) {
	if lower != "the" && lower != "a" && lower != "an" {
		p.link = lower
	}
	switch lower {
	case "to", "with", "by":
		p.inScope = false
		if p.stance == retired { // from X to Y
			p.endClause()
		}
	case "is", "are", "was", "were", "must", "should", "has", "have", "needs", "can", "does", "do", "will":
		p.inScope = false
		p.endSubject()
	}
}

// deny flips the rest of the clause, and gives its terms so far the stance earlier.
func (p *parser) deny(earlier stance) {
	p.endSubject()
	if p.stance == asserted {
		p.stance = denied
	} else {
		p.stance = asserted
	}
	p.inScope = false
	for i := p.clauseStart; i < len(p.terms); i++ {
		p.terms[i].stance = earlier
	}
	p.clauseStart = len(p.terms)
}

func (p *parser) add(key string, k kind) {
	if p.opening {
		p.inSubject = !isVerb(key) && !p.inScope && p.link != "is" // "It is safe to" has no subject
	} else if k == word && isVerb(key) {
		p.inScope = false
		p.endSubject()
	}
	scope := p.inScope && k != quantity
	p.terms = append(p.terms, term{key: key, kind: k, stance: p.stance, clause: p.clause, subject: scope, scope: scope, link: p.link})
	p.opening, p.link, p.afterVerb = false, "", isVerb(key)
}

// endSubject marks the clause's terms so far as the sentence's subject, now that its verb has come.
func (p *parser) endSubject() {
	for i := p.clauseStart; p.inSubject && i < len(p.terms); i++ {
		p.terms[i].subject = true
	}
	p.inSubject = false
}

func (p *parser) endClause() {
	p.clause++
	p.stance, p.clauseStart, p.inScope = asserted, len(p.terms), false
}

func (p *parser) endSentence() {
	if !p.opening {
		p.sentences++
	}
	p.endClause()
	p.opening, p.inSubject = true, false
}

// isVerb knows the keys of the verbs that most often open an instruction or follow a subject.
func isVerb(key string) bool {
	return strings.Contains(" use run store live return requir take default expir listen send start ", " "+key+" ")
}

// isName tells identifiers and proper nouns from ordinary words.
func isName(token string, opensSentence bool) bool {
	for i, r := range token {
		if !unicode.IsLetter(r) || unicode.IsUpper(r) && (i > 0 || !opensSentence) {
			return true
		}
	}
	return false
}

// nameKey lets a capitalised word meet its lower-case form, and leaves identifiers as they are.
func nameKey(lower string) string {
	if strings.IndexFunc(lower, func(r rune) bool { return !unicode.IsLetter(r) }) < 0 {
		return vocabulary().key(lower)
	}
	return strings.TrimLeft(lower, "./$")
}
