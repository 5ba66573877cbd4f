package rulefile

import (
	"slices"
	"strings"
	"unicode"

	"github.com/cairn/cairn/internal/lib/lazy"
)

var (
	// aboutTheFile matches what a rule file says of itself or of other rule files.
	aboutTheFile = lazy.Regexp(`(?i)^(?:this (?:file|document|guide|page|rule)\b[^.]{0,40}\b` +
		`(?:provides|helps|contains|describes|outlines|explains|covers|documents|gives|is (?:for|intended))|` +
		`audience:|last updated|table of contents|(?:see |read |import )?@\S+$|` +
		`(?:[^.]{0,60}\. )?(?:see|read|refer to|follow)\b[^.]{0,30}\b(?:AGENTS|CLAUDE|GEMINI)\.md\b[^.]{0,60}\.?$|` +
		`.{0,120}\b(?:load|read)\b.{0,30}\b(?:AGENTS|CLAUDE|GEMINI)\.md\b.{0,30}\binstructions\b|\[[^\]]+\]: \S+://)`)
	// persona matches a sentence that tells an agent who it is.
	persona = lazy.Regexp(`(?i)^(?:you(?: are|['’]re) (?:(?:also|now) )?(?:an?|the|our|my|[A-Z]\w+, an?) |` +
		`you(?: are|['’]re) (?:\w+ )?(?:expert|experienced|skilled|proficient|familiar|fluent|passionate)\b|` +
		`(?:you (?:will |should |must )?)?(?:act|behave|serve|think) (?:as|like) (?:an?|the|our) |(?:imagine|pretend|assume) (?:that )?you\b|` +
		`(?:take on|assume|adopt) the (?:role|persona)|you (?:speciali[sz]e|excel)\b|you have (?:\w+ ){0,3}(?:expertise|experience|knowledge)\b|` +
		`your (?:role|name|persona|personality|background|expertise|task|job|goal|mission) (?:is|includes)\b|(?:your )?(?:role|persona):|` +
		`i am (?:an? )?\w+(?:, an?)? (?:\w+ ){0,3}(?:engineer|assistant|developer|agent)\b)`)
	personaHeading = lazy.Regexp(`(?i)^(?:(?:your|agent|ai|assistant) (?:role|identity|expertise)|(?:(?:your|agent|ai|assistant) )?` +
		`(?:persona|personality)|role|who you are|about you)(?: (?:and|&) \w+)?$`)
	// otherHeading opens a section that holds no rules: a plan of work, or a way round the document.
	otherHeading = lazy.Regexp(`(?i)^(?:to-?dos?(?: list)?|to do|backlog|roadmap|in progress|(?:open|current|pending|completed|remaining) (?:tasks|work)|` +
		`next steps|done|completed|(?:this|current|next) sprint|what['’]s left(?: to build)?|(?:table of )?contents|toc|on this page)$`)
	// checklist introduces boxes that are to be ticked every time, unlike tasks.
	checklist = lazy.Regexp(`(?i)\b(?:check-? ?list|definition of done|before (?:you )?(?:\w+ing|open|merge|commit|push|submit|release|every|each))\b`)
	taskBox   = lazy.Regexp(`^(?:\d+[.)] )?(?:\[([ xX~/-])\]|[☐☑☒])\s`)
	struckOut = lazy.Regexp(`^(?:\d+[.)] )?~~[^~]+~~\W*$`)
	anchor    = lazy.Regexp(`^(?:\d+[.)] )?\**\[[^\]]*\]\(#[^)]*\)`)
	// linkEntry is a link with at most a label before it or a description after it.
	linkEntry = lazy.Regexp(`^(?:\d+[.)] )?(?:(?:[^.:]{0,60}(?::| [-—–])\**\s+|(?i:see) )?[^\w\[<]*(?:\[[^\]]*\]\([^)]*\)|\[\[[^\]]*\]\]|<?https?://\S+)` +
		`\**(?:\.?$|:| [-—–(]))`)
	// serviceAddress is a link that says where something of the project's runs, and so is worth knowing.
	serviceAddress = lazy.Regexp(`(?i)localhost|127\.0\.0\.1|\b(?:staging|production|endpoint|base url)\b`)
)

// withoutNonRules drops the blocks of a section that tell an agent nothing about the project, and their lead-ins.
func withoutNonRules(blocks []block, topic string) []block {
	var kept []block
	for len(blocks) > 0 {
		run := blocks[:max(1, leadingItems(blocks))]
		blocks = blocks[len(run):]
		introduction := topic
		introduced := len(kept) > 0 && kept[len(kept)-1].kind == paragraph && isLeadIn(kept[len(kept)-1].text)
		if introduced {
			introduction += " " + kept[len(kept)-1].text
		}
		rules := rulesAmong(run, topic, introduction)
		if len(rules) == 0 && introduced && !isDirective(kept[len(kept)-1].text) {
			kept = kept[:len(kept)-1]
		}
		kept = append(kept, rules...)
	}
	return kept
}

func leadingItems(blocks []block) int {
	if end := slices.IndexFunc(blocks, func(b block) bool { return !b.isItem() }); end >= 0 {
		return end
	}
	return len(blocks)
}

// rulesAmong sifts the items of one list, or a single block of another kind.
func rulesAmong(run []block, topic, introduction string) []block {
	links, ticked := 0, false
	for _, b := range run {
		if b.isItem() && isLinkEntry(b.text) {
			links++
		}
		box := taskBox.Get().FindStringSubmatch(b.text)
		ticked = ticked || box != nil && box[1] != " "
	}
	// Links under "Never use:" are what a rule is about.
	isLinkList := 2*links > len(run) && !firm.Get().MatchString(introduction) && !negative.Get().MatchString(introduction)
	isChecklist := !ticked && checklist.Get().MatchString(introduction)
	var rules []block
	for _, b := range run {
		if b.kind != code {
			b.text = withoutPersona(b.text, personaHeading.Get().MatchString(topic))
		}
		isLink := isLinkList && isLinkEntry(b.text)
		if !isNoise(b) && !isLink && (isChecklist || !isTask(b)) {
			rules = append(rules, b)
		}
	}
	return rules
}

func isLinkEntry(item string) bool {
	first, _, _ := strings.Cut(item, "\n")
	description := link.Get().ReplaceAllString(first, "")
	return linkEntry.Get().MatchString(first) && !firm.Get().MatchString(description) && !serviceAddress.Get().MatchString(first)
}

// isTask is true of an item with a box, and of one that only groups such items.
func isTask(b block) bool {
	if b.kind == code {
		return false
	}
	first, rest, nested := strings.Cut(b.text, "\n")
	if taskBox.Get().MatchString(first) {
		return true
	}
	for line := range strings.Lines(rest) {
		item := itemLine.Get().FindStringSubmatch(strings.TrimSuffix(line, "\n"))
		if !isBlank(line) && (item == nil || !taskBox.Get().MatchString(item[2])) {
			return false
		}
	}
	return nested && !checklist.Get().MatchString(first)
}

// withoutPersona keeps, of a text that casts the agent in a role, only the sentences that are firm rules.
func withoutPersona(text string, underPersonaHeading bool) string {
	if !underPersonaHeading && !persona.Get().MatchString(plain(text)) {
		return text
	}
	rules := slices.DeleteFunc(sentences(text), func(sentence string) bool {
		isRule := firm.Get().MatchString(sentence) || strings.Contains(sentence, "`")
		return !isRule || persona.Get().MatchString(plain(sentence)) || strings.Contains(sentence, "the following") && !isLeadIn(sentence)
	})
	return strings.Join(rules, " ")
}

func isNoise(b block) bool {
	if b.kind == code {
		return strings.Contains(b.text, "── ") || strings.Contains(b.text, "┌─") // A drawing of folders or boxes.
	}
	bare := b.text
	if !b.isItem() || strings.Contains(bare, "![") { // Whether an item that is only a link is noise depends on its list.
		bare = link.Get().ReplaceAllString(link.Get().ReplaceAllString(bare, ""), "")
	}
	return !strings.ContainsFunc(bare, unicode.IsLetter) || anchor.Get().MatchString(b.text) || struckOut.Get().MatchString(b.text) ||
		b.kind == paragraph && aboutTheFile.Get().MatchString(plain(b.text))
}
