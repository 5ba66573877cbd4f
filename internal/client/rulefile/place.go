package rulefile

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/cairn/cairn/internal/domain/label"
	"github.com/cairn/cairn/internal/lib/clip"
	"github.com/cairn/cairn/internal/lib/lazy"
	"github.com/cairn/cairn/pkg/schema"
)

// maxCaveats bounds what is repeated with each rule. The nearest are kept.
const maxCaveats = 4

// A place is where in a repository and a file a passage stands. It is a value: a subsection gets a copy.
type place struct {
	folder string
	paths  []string
	// topics are the headings above it that say something, outermost first.
	topics []string
	// caveats are sentences above it that negate, limit or date it.
	caveats []string
}

func (at place) under(topic string) place {
	if topic != "" {
		at.topics = append(slices.Clone(at.topics), clip.Words(topic, longestCaveat))
	}
	return at
}

func (at place) qualifiedBy(caveat string) place {
	if caveat != "" && !slices.Contains(at.caveats, caveat) {
		at.caveats = append(slices.Clone(at.caveats[max(0, len(at.caveats)-maxCaveats+1):]), caveat)
	}
	return at
}

// takeCaveats finds the sentences that qualify a whole section. It gives the blocks that are left to be read as rules.
func (at place) takeCaveats(s *section) ([]block, place) {
	const shortRemark = 160
	var rest []block
	for i, b := range s.blocks {
		caveat := ""
		if b.kind == paragraph {
			caveat = sectionCaveat(b.text, i == 0)
		}
		introducesList := i+1 < len(s.blocks) && s.blocks[i+1].isItem()
		switch {
		case introducesList && pointsAhead.Get().MatchString(caveat):
			caveat = "" // It is that list's lead-in.
		case b.kind == paragraph && len(s.blocks) == 1 && len(s.children) > 0 && s.heading != "" && s.level > 1:
			// A remark that stands alone above subsections may well be about them.
			if caveat == "" && len(b.text) <= shortRemark && qualifies(b.text) {
				caveat = b.text
			}
		}
		at = at.qualifiedBy(caveat)
		isAllThereIs := len(s.blocks) == 1 && len(s.children) == 0
		if caveat != b.text || isAllThereIs || isFirmRule(b.text) && !aboutTheSection.Get().MatchString(b.text) {
			rest = append(rest, b)
		}
	}
	return rest, at
}

// namesWhatToAvoid is the name or description of a file that lists what is not to be done.
var namesWhatToAvoid = lazy.Regexp(`(?i)^(?:\w+ ){0,3}(?:don'?ts|anti ?patterns|(?:to|must) avoid|not to do|forbidden|banned|prohibited|deprecated|` +
	`obsolete|legacy)\b`)

// fileCaveats gives what a file's front matter or name says of all that is in it.
func (d *Document) fileCaveats() []string {
	var caveats []string
	if status := statusOf(d.fields.text("status")); status.standing == withdrawn || status.standing == undecided {
		caveats = append(caveats, "Status: "+status.text+".")
	}
	description := d.fields.text("description")
	base, _, _ := strings.Cut(path.Base(d.Name), ".")
	name := strings.NewReplacer("-", " ", "_", " ").Replace(base)
	hasTitle := len(d.blocks) > 0 && d.blocks[0].kind == heading && overturns(d.blocks[0].text)
	switch {
	case hasTitle:
	case namesWhatToAvoid.Get().MatchString(strings.ReplaceAll(description, "-", " ")) || onlyFor.Get().MatchString(description):
		caveats = append(caveats, strings.TrimSuffix(clip.Words(description, longestCaveat), ".")+":")
	case namesWhatToAvoid.Get().MatchString(name):
		caveats = append(caveats, label.Capitalise(name)+":")
	}
	return caveats
}

var onlyFor = lazy.Regexp(`(?i)\bonly\b`)

// rule words a passage so that it can be read away from its file: an agent is shown the content alone.
func (at place) rule(p passage) Rule {
	context := strings.Join(at.topics, " › ")
	if at.folder != "" {
		context = strings.TrimSuffix("`"+at.folder+"` › "+context, " › ")
	}
	p.leadIn = pieces(p.leadIn)[0]
	body := p.body()
	caveats := slices.DeleteFunc(slices.Concat(at.caveats, p.caveats), func(caveat string) bool { return strings.Contains(body, caveat) })
	caveats = slices.Compact(caveats)
	separator := ": "
	switch {
	case len(caveats) > 0 && p.leadIn == "" && p.alone:
		body = strings.Join(caveats, "\n") + "\n- " + body
	case len(caveats) > 0:
		body = strings.Join(caveats, "\n") + "\n" + body
	case p.shape != statement && p.leadIn == "":
		separator = ":\n"
	}
	rule := Rule{topics: at.topics, Rule: schema.Rule{Content: body, CodeExample: pieces(p.example)[0], Paths: at.paths}}
	if context != "" {
		rule.Content = context + separator + body
	}
	for _, text := range slices.Concat(at.topics, caveats, []string{p.leadIn, p.closing}) {
		if qualifies(text) {
			rule.qualifiers = append(rule.qualifiers, text)
		}
	}
	rule.Title = at.title(p, rule.qualifiers)
	rule.Type, rule.Category = typeOf(p, context), label.Category(p.body(), context)
	return rule
}

func saysSomething(p passage) bool {
	text := p.leadIn + " " + p.text
	if p.example == "" && p.shape == statement && len(text) < remarkSize && strings.HasSuffix(plain(text), ":") {
		return false // It only announces the next heading.
	}
	unspacedScript := strings.ContainsFunc(text, func(r rune) bool { return r > 0xe00 && unicode.IsLetter(r) })
	return len(strings.Fields(text)) >= 6 || strings.Contains(text, "`") || isDirective(strings.TrimSpace(text)) || unspacedScript
}
