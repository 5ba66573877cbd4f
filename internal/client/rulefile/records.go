package rulefile

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/cairn/cairn/internal/domain/label"
	"github.com/cairn/cairn/internal/lib/clip"
	"github.com/cairn/cairn/internal/lib/lazy"
	"github.com/cairn/cairn/pkg/schema"
)

// How much of a record's parts its memory holds.
const (
	longestDecision = 4000
	longestReason   = 1200
)

var (
	decisionHeading = lazy.Regexp(`(?i)^(?:the )?(?:decisions?(?: outcome| made| and rationale)?|chosen (?:option|solution)|outcome|resolution)$`)
	reasonHeading   = lazy.Regexp(`(?i)^(?:rationale|reasons?|reasoning|justification|why)$`)
	contextHeading  = lazy.Regexp(`(?i)^(?:context(?: (?:and|&) problem(?: statement)?)?|problem(?: statement)?|background|motivation)$`)
	statusHeading   = lazy.Regexp(`(?i)^(?:decision |current )?(?:status|state)(?:\s*[:—–-]\s*(.+))?$`)
	// recordNumber opens a record's title or its file's name.
	recordNumber = lazy.Regexp(`(?i)^\[?(?:(?:m?adr|decision|dr)[ _-]*#?)?0*(\d{1,5})(?:\]|[.:)]|\s*[—–_-]|\s)\s*`)
	recordFolder = lazy.Regexp(`(?i)(?:^|/)(?:m?adrs?|[\w-]*decisions?(?:[_-]records?|[_-]log)?)/`)
	recordDate   = lazy.Regexp(`(?i)\bdate\W{1,6}(\d{4}-\d\d-\d\d)`)
	// supersedes names, by its number or its link, an earlier record that this one replaces in full.
	supersedes = lazy.Regexp(`(?i)(?:^|[.;,(\n—–-]\s*|\d |accepted |this (?:\w+ )?)\**(?:super[sc]edes|replaces)\W+?` +
		`(?:\[[^\]]*\]\((?:[^)]*/)?(?:adr[_-]?)?0*(\d+)[^)]*\)|(?:adr[ _-]*#?)?0*(\d+)\b)( in part| partially| partly|['’]s)?`)
)

// A record is a decision record in Nygard's or MADR's form.
type record struct {
	// heading is the title as it is written, and title is that without its number.
	heading, title   string
	number           int // 0 if it has none
	status           status
	date             string
	decision, reason string
	supersedes       []int
}

// readRecord reads a file that is one decision record, and gives nil for any other.
func readRecord(root *section, fields frontMatter, name string) *record {
	sections := root.all()
	decisions := withHeading(sections, decisionHeading)
	if len(decisions) > 1 && len(withHeading(sections, contextHeading)) > 1 || countStatuses(sections) > 1 {
		return nil // a log of several
	}
	r := &record{status: statusOf(fields.text("status")), date: fields.word("date"), heading: fields.text("title")}
	top := root
	if len(root.children) > 0 && !isPartHeading(root.children[0].heading) {
		top = root.children[0]
		r.heading = top.heading
	}
	r.heading = cmp.Or(r.heading, strings.ReplaceAll(strings.TrimSuffix(path.Base(name), path.Ext(name)), "-", " "))
	r.read(top, sections)
	r.number = cmp.Or(numberOf(path.Base(name)), r.number)
	for _, key := range []string{"superseded_by", "superseded-by", "supersededby"} {
		if by := fields.word(key); strings.Trim(by, "[]~") != "" && by != "null" && by != "none" {
			r.status = statusOf("Superseded by " + fields.text(key))
		}
	}
	r.supersedes = append(r.supersedes, supersededNumbers("Supersedes "+fields.text("supersedes"))...)

	isFiled := recordFolder.Get().MatchString(name) || numberOf(path.Base(name)) > 0
	hasParts := len(decisions) > 0 && (len(withHeading(sections, contextHeading)) > 0 || isFiled && r.number > 0 ||
		strings.EqualFold(partName(decisions[0].heading), "decision outcome"))
	if hasParts || r.status.text != "" && (len(decisions) > 0 || isFiled && r.status.standing != unknown) {
		return r
	}
	return nil
}

// readLoggedRecord reads a section that is one record among others in a file, and gives nil for any other.
func readLoggedRecord(s *section) *record {
	sections := s.all()
	if s.heading == "" || isPartHeading(s.heading) || countStatuses(sections) != 1 {
		return nil
	}
	r := &record{heading: s.heading}
	r.read(s, sections)
	isOwnStatus := countStatuses([]*section{s}) == 1 || len(withHeading(s.children, statusHeading)) == 1
	if isOwnStatus && r.status.standing != unknown && (r.number > 0 || len(withHeading(s.children, decisionHeading)) > 0) {
		return r
	}
	return nil
}

// read fills in what the record's text says. Its status there counts if it is the less hopeful one.
func (r *record) read(top *section, sections []*section) {
	r.number = numberOf(plain(r.heading))
	r.title = cmp.Or(recordNumber.Get().ReplaceAllString(plain(r.heading), ""), plain(r.heading))
	var preamble, body []block
	for _, b := range top.blocks {
		if isMetadata(b) {
			preamble = append(preamble, b)
		} else {
			body = append(body, b)
		}
	}
	if top != sections[0] {
		preamble = append(slices.Clone(sections[0].blocks), preamble...)
	}
	about := render(preamble)
	for _, s := range withHeading(sections, statusHeading) {
		about += "\n" + render(s.blocks)
	}
	if date := recordDate.Get().FindStringSubmatch(about); date != nil {
		r.date = date[1]
	}
	r.supersedes = supersededNumbers(about)
	for _, found := range append(statusesIn(sections), bannerStatus(r.heading, top.blocks)) {
		if found.text != "" && (r.status.text == "" || found.standing > r.status.standing) {
			r.status = found
		}
	}
	r.decision = cmp.Or(textUnder(withHeading(sections, decisionHeading)), render(body))
	r.reason = textUnder(withHeading(sections, reasonHeading))
	if r.reason == "" && !strings.Contains(r.decision, "because") {
		r.reason = textUnder(withHeading(sections, contextHeading))
	}
}

func numberOf(text string) int {
	match := recordNumber.Get().FindStringSubmatch(text)
	if match == nil {
		return 0
	}
	number, _ := strconv.Atoi(match[1]) // It is at most five digits.
	return number
}

func supersededNumbers(text string) []int {
	var numbers []int
	for _, match := range supersedes.Get().FindAllStringSubmatch(text, -1) {
		if number, err := strconv.Atoi(match[1] + match[2]); err == nil && match[3] == "" {
			numbers = append(numbers, number)
		}
	}
	return numbers
}

// partName gives a heading without its number, emphasis or colon.
func partName(heading string) string {
	return strings.TrimSpace(recordNumber.Get().ReplaceAllString(cmp.Or(topicOf(heading), plain(heading)), ""))
}

func isPartHeading(heading string) bool {
	return slices.ContainsFunc([]*lazy.Pattern{decisionHeading, reasonHeading, contextHeading, statusHeading}, func(p *lazy.Pattern) bool {
		return p.Get().MatchString(partName(heading))
	})
}

func withHeading(sections []*section, pattern *lazy.Pattern) []*section {
	return slices.DeleteFunc(slices.Clone(sections), func(s *section) bool { return !pattern.Get().MatchString(partName(s.heading)) })
}

var afterthought = lazy.Regexp(`(?i)consequences|confirmation|validation|pros and cons|alternatives|considered|more information`)

// textUnder gives the text of the first section, with those of its subsections that say more of the same.
func textUnder(sections []*section) string {
	if len(sections) == 0 {
		return ""
	}
	text := render(sections[0].blocks)
	for _, child := range sections[0].children {
		if !afterthought.Get().MatchString(child.heading) && !isPartHeading(child.heading) {
			text += "\n\n" + child.heading + ":\n" + textUnder([]*section{child})
		}
	}
	return strings.TrimSpace(text)
}

// render writes blocks as Markdown again.
func render(blocks []block) string {
	var out strings.Builder
	for i, b := range blocks {
		if i > 0 && b.isItem() {
			out.WriteString("\n")
		} else if i > 0 {
			out.WriteString("\n\n")
		}
		switch b.kind {
		case bullet, tableRow:
			out.WriteString("- " + b.text)
		case heading, openTag:
			out.WriteString("**" + plain(b.text) + "**")
		default:
			out.WriteString(b.text)
		}
	}
	return strings.TrimSpace(out.String())
}

// addRecord adds a record as one rule. Its status comes first, because a cue is cut to a limit.
func (d *Document) addRecord(r *record) {
	if r.status.standing == placeholder || strings.Contains(strings.ToLower(path.Base(d.Name)), "template") && r.number == 0 {
		return
	}
	rule := Rule{record: r, Rule: schema.Rule{Type: schema.TypeConvention, Category: label.Category(r.decision, r.title)}}
	rule.Title = label.Shorten(r.title, label.TitleLength)
	about := strings.Join(slices.DeleteFunc([]string{r.status.text, r.date}, isBlank), ", ")
	if about != "" {
		about = " (" + about + ")"
	}
	kind := "Decision"
	switch r.status.standing {
	case withdrawn:
		kind, rule.Retired = "Decision not in force", "its record's status is "+strconv.Quote(r.status.text)
		rule.Title = "Not in force: " + rule.Title
	case undecided:
		kind, rule.Type = "Proposal, not yet decided", schema.TypeCue
		rule.Title = "Proposed: " + rule.Title
	}
	rule.Content = kind + about + ": " + clip.Words(r.title, longestCaveat) + "\n\n" + clip.Words(r.decision, longestDecision)
	if r.reason != "" {
		rule.Content += "\n\nWhy: " + clip.Words(r.reason, longestReason)
	}
	rule.Content = strings.TrimSpace(rule.Content)
	d.add(rule)
}

// Supersedes gives the numbers of the records in the same folder that this one says it replaces, if it is in force.
func (r Rule) Supersedes() []int {
	if r.record == nil || r.record.status.standing > inForce {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(r.record.supersedes), func(number int) bool { return number == r.record.number })
}

// RecordNumber gives a decision record's number, or 0.
func (r Rule) RecordNumber() int {
	if r.record == nil {
		return 0
	}
	return r.record.number
}

// RecordNumberOf gives the number that a file's name opens with, or 0.
func RecordNumberOf(name string) int { return numberOf(path.Base(name)) }
