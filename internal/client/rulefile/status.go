package rulefile

import (
	"slices"
	"strings"

	"github.com/cairn/cairn/internal/lib/clip"
	"github.com/cairn/cairn/internal/lib/lazy"
)

// standing is what a status means for a decision. Where a record gives two, the greater counts.
type standing int

const (
	unknown standing = iota
	inForce
	undecided
	withdrawn
	// placeholder is a template's list of the statuses that a record may have.
	placeholder
)

type status struct {
	standing standing
	text     string
}

var (
	withdrawnWords = lazy.Regexp(`(?i)\b(?:super[sc]eded|rejected|deprecated|obsoleted?|withdrawn|abandoned|declined|retired|reverted|` +
		`reversed|cancell?ed|replaced by|archived|outdated|no longer|not (?:accepted|adopted|approved)|won['’]?t (?:do|fix))\b`)
	undecidedWords = lazy.Regexp(`(?i)\b(?:proposed|proposal|draft|pending|open|(?:in|under) (?:review|discussion)|deferred|postponed|on hold|rfc|wip)\b`)
	inForceWords   = lazy.Regexp(`(?i)\b(?:accepted|approved|adopted|active|implemented|decided|agreed|final|amended|done)\b`)
	// harmlessMention is a word of withdrawal that is about another record, a part of this one, or nothing.
	harmlessMention = lazy.Regexp(`(?i)\b(?:partially|partly|in part) super[sc]eded|super[sc]eded (?:in part|partially|partly)|` +
		`(?:super[sc]eded|replaced)[ -]by\W*(?:n/?a\b|none\b|nothing\b|$)|\b(?:super[sc]edes|replaces|amends)\b[^\n]*?(?:\. |\n|$)`)
	struckText   = lazy.Regexp(`~~[^~]*~~`)
	statusChoice = lazy.Regexp(`(?i)(?:proposed|accepted|rejected)\s*[|/]\s*(?:proposed|accepted|rejected|deprecated)|^[{<].*[}>]$`)
	// statusLine finds a status among other fields, which may have been wrapped into one paragraph, or be a table's row.
	statusLine = lazy.Regexp(`(?i)(?:^|[\d.)|] |\*\*|__|^(?:\w+: [^:]{0,60} )+)(?:status|state)(?:\*\*|__)?\s*(?::|—|=)(?:\*\*|__)?\s*(.+)`)
	nextField  = lazy.Regexp(`(?i)\s*[|·—]?\s*\**\b(?:date|deciders?|decision-makers|authors?|owners?|tags|context|decision|consulted|informed)\**:.*`)
	fieldLine  = lazy.Regexp(`(?i)^\W*(?:status|state|date|deciders?|decision-makers|authors?|owners?|tags|consulted|informed|technical story|` +
		`super[sc]edes|super[sc]eded[ -]by|replaces|amends)\b\W*?(?::|—| \[)`)
	// banner is a notice at the top of a record, or a mark in its title, which people add in place of changing its status.
	banner = lazy.Regexp(`(?i)^\W*(?:\w+\W+)??(?:this (?:adr|decision|record|document|proposal) (?:is|was|has been) (?:now )?)?` +
		`(?:super[sc]eded|replaced by|(?:rejected|deprecated|obsolete|withdrawn)(?:\W*$|[:.,]| by | in | on ))`)
	titleMark = lazy.Regexp(`(?i)[(\[](super[sc]eded[^)\]]*|rejected|deprecated|obsolete|withdrawn)[)\]]`)
)

func statusOf(text string) status {
	const longest = 160
	text = struckText.Get().ReplaceAllString(text, "")
	// A link's text is another record's title, which may hold any word.
	words := harmlessMention.Get().ReplaceAllString(plain(link.Get().ReplaceAllString(text, "record")), " ")
	s := status{text: strings.TrimRight(clip.Line(plain(strings.TrimPrefix(text, "- ")), longest), ". ")}
	accepted := inForceWords.Get().FindStringIndex(words)
	switch {
	case statusChoice.Get().MatchString(words):
		s.standing = placeholder
	case withdrawnWords.Get().MatchString(withoutAsides(words, accepted != nil)):
		s.standing = withdrawn
	case accepted != nil:
		s.standing = inForce
	case undecidedWords.Get().MatchString(words):
		s.standing = undecided
	}
	return s
}

// aside is a remark about something else, as in "Accepted. The old client is deprecated."
var aside = lazy.Regexp(`(?i)\b(?:the|an?|option|alternatives?|other)\b[^.;\n]*\b(?:is|are|was|were) (?:now )?(?:rejected|deprecated|retired|obsolete)\b`)

func withoutAsides(words string, isAccepted bool) string {
	if !isAccepted {
		return words
	}
	return aside.Get().ReplaceAllStringFunc(words, func(remark string) string {
		if strings.Contains(strings.ToLower(remark), "decision") {
			return remark
		}
		return ""
	})
}

// statusesIn gives each status that sections state: under a heading, in one, or on a line of their own.
func statusesIn(sections []*section) []status {
	var found []status
	for _, s := range sections {
		if inHeading := statusHeading.Get().FindStringSubmatch(partName(s.heading)); inHeading != nil {
			found = append(found, statusOf(strings.TrimSpace(inHeading[1]+"\n"+render(s.blocks))))
			continue
		}
		if isPartHeading(s.heading) {
			continue
		}
		for _, b := range s.blocks {
			if line := statusLine.Get().FindStringSubmatch(b.text); line != nil && b.kind != code {
				found = append(found, statusOf(nextField.Get().ReplaceAllString(line[1], "")))
				break
			}
			if header := splitCells(b.header); len(header) == 2 && strings.EqualFold(plain(header[0]), "status") {
				found = append(found, statusOf(header[1])) // a table of fields, whose first row is taken for its header
				break
			}
		}
	}
	return found
}

func countStatuses(sections []*section) int {
	return len(slices.DeleteFunc(statusesIn(sections), func(s status) bool { return s.standing == unknown }))
}

func bannerStatus(title string, blocks []block) status {
	if mark := titleMark.Get().FindStringSubmatch(title); mark != nil {
		return statusOf(mark[1])
	}
	for _, b := range blocks {
		if b.kind != code && banner.Get().MatchString(plain(b.text)) {
			if s := statusOf(b.text); s.standing == withdrawn {
				return s
			}
		}
	}
	return status{}
}

// isMetadata recognises a field such as "Date: …" above a record's text.
func isMetadata(b block) bool { return b.kind != code && fieldLine.Get().MatchString(b.text) }
