package relation

import (
	"regexp"
	"slices"
	"strings"
)

// retiredMark stands in a text for any phrase that introduces what was replaced.
const retiredMark = "ǂretired"

const changeVerbs = `switch|mov|migrat|chang|rais|lower|increas|reduc|renam|upgrad|bump`

// droppings come before a thing that the team has given up, and isGone after it.
const (
	droppings = `we dropped|we've dropped|we have dropped|we removed|we've removed|we ditched|we retired|got rid of|we abandoned`
	isGone    = `(?:(?:is|are) (?:gone|dead|history)|(?:was|were|has been|have been) (?:removed|dropped|retired))\b`
)

// phrase is a pattern that is tried only on a text that holds one of its hints, since most texts hold none.
type phrase struct {
	hints       []string
	pattern     *regexp.Regexp
	replacement string
}

func newPhrase(hints, pattern, replacement string) phrase {
	return phrase{strings.Split(hints, "|"), regexp.MustCompile(`(?i)` + pattern), replacement}
}

func (p phrase) hintedBy(lower string) bool {
	return slices.ContainsFunc(p.hints, func(hint string) bool { return strings.Contains(lower, hint) })
}

// wordList is a phrase that matches any of its hints as whole words.
func wordList(alternatives, replacement string) phrase {
	return newPhrase(alternatives, `\b(?:`+alternatives+`)\b`, replacement)
}

// lapsed is "files that no longer exist", which describes a state and announces nothing.
func lapsed() phrase {
	return newPhrase("no longer", `\bno longer (exists?|match(?:es)?|valid|present|reachable|referenced|in use)\b`, "not $1")
}

func announcements() map[tone][]phrase {
	return map[tone][]phrase{
		amending: {
			wordList("correction|amendment|supersedes|superseding|i was wrong|that was wrong|we were wrong|scratch that|change of plan|turns out|turned out", ""),
			newPhrase("amend|revised", `\b(?:amend(?:ed|ing) (?:the )?|revised )(?:rule|policy|decision)\b`, ""),
			newPhrase("update:|actually,", `^(?:update:|actually,)`, ""),
		},
		changing: {
			wordList("no longer|anymore|any more|going forward|as of|now|new rule|stop using|stopped using|"+droppings, ""),
			newPhrase("gone|dead|history|removed|dropped|retired", `\b`+isGone, ""),
			newPhrase(changeVerbs+"|replaced", `\b(?:we|we've|was|were|been|has|have) (?:`+changeVerbs+`|replac)ed\b`, ""),
		},
	}
}

// rewrites turn phrases of several words into single ones that the parser knows, in this order.
func rewrites() []phrase {
	toggled := func(state string) string {
		return `\b(?:turn|switch|toggl|leav|keep|is|are)\w* ((?:\S+ ){0,2}?)` + state + `\b(?: for| by| in| when|[.,;]|$)|\bturn\w* ` + state + `\b`
	}
	return []phrase{
		newPhrase(" on", toggled("on"), "enable $1"),
		newPhrase(" off", toggled("off"), "disable $1"),
		newPhrase("n't|n’t|dont|doesnt|isnt|cant|wont|shouldnt", `\b(?:(?:ca|wo|sha|do|does|did|is|are|was|were|has|have|should|must|would|could|need)n['’]?t)\b`, "not"),
		wordList("time out|times out|timed out|time-out|time-outs", "timeout"),
		wordList("not because", "not"),
		newPhrase("'|’", `['’](?:s|ll|re|ve|d|m)\b`, ""),
		newPhrase("prefer|favo|choose", `\b((?:prefer|favou?r|choose)\w* (?:\S+ ){1,4}?)(?:over|to)\b`, "$1, not"),
		newPhrase("gone|dead|history|removed|dropped|retired", `(\S+) `+isGone, ", "+retiredMark+" $1 ,"),
		newPhrase("in favo", `(\S+) (?:out )?in favou?r of\b`, ", "+retiredMark+" $1 ,"),
		// "X was replaced by Y" names the old thing first.
		newPhrase("replaced|superseded|renamed|moved",
			`(\S+) (?:was|is|were|are|has been|have been) (?:now )?(?:(?:replaced|superseded) (?:by|with)|(?:renamed|moved) to)\b`, ", "+retiredMark+" $1 ,"),
		newPhrase(changeVerbs, `\b(?:`+changeVerbs+`)(?:ed|ing) (?:away )?(?:from|off)\b`, retiredMark),
		// "raised the limit from X to Y" has words between the verb and the old value.
		newPhrase(changeVerbs, `\b((?:`+changeVerbs+`)ed (?:\S+ ){1,4}?)from\b`, "$1 "+retiredMark),
		wordList("instead of|rather than|in place of|no longer|used to be|previously|formerly|wrong about|supersedes|superseding|replaces|replacing|replaced|"+
			"up from|down from|stop using|stopped using|"+droppings, retiredMark),
	}
}

// rephrase prepares a text for the parser, and says whether it announces a change.
func rephrase(text string) (string, tone) {
	v, lower := vocabulary(), strings.ToLower(text)
	if p := v.lapsed; p.hintedBy(lower) {
		text = p.pattern.ReplaceAllString(text, p.replacement)
	}
	announced := neutral
	for _, candidate := range []tone{changing, amending} {
		if slices.ContainsFunc(v.announcements[candidate], func(p phrase) bool { return p.hintedBy(lower) && p.pattern.MatchString(text) }) {
			announced = candidate
		}
	}
	for _, p := range v.rewrites {
		if p.hintedBy(lower) {
			text = p.pattern.ReplaceAllString(text, p.replacement)
		}
	}
	return text, announced
}
