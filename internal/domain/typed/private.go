package typed

import (
	"slices"
	"strings"

	"github.com/cairn/cairn/internal/lib/lazy"
)

// privateTag also matches the tag in a code span, where it is being talked about and marks nothing.
var privateTag = lazy.Regexp("(?i)`</?private>`|<(/?)private(?:\\s[^<>]*)?>")

// WithoutPrivate removes what stands between <private> tags. A tag that lacks its partner, because it was forgotten or
// cut off, hides everything on that side of it.
func WithoutPrivate(text string) string {
	if !mayHoldPrivateTag(text) {
		return text
	}
	var kept strings.Builder
	depth, from := 0, 0
	for _, at := range privateTag.Get().FindAllStringSubmatchIndex(text, -1) {
		mentioned, opens := at[2] < 0, at[2] == at[3]
		switch {
		case mentioned:
			continue
		case opens && depth == 0:
			kept.WriteString(text[from:at[0]])
			depth++
		case opens:
			depth++
		case depth > 0:
			depth--
		default:
			kept.Reset()
		}
		from = at[1]
	}
	if depth == 0 {
		kept.WriteString(text[from:])
	}
	return kept.String()
}

// mayHoldPrivateTag spares most texts, and most hooks, the regular expression.
func mayHoldPrivateTag(text string) bool {
	const name = "private"
	for {
		_, after, found := strings.Cut(text, "<")
		if !found {
			return false
		}
		text = strings.TrimPrefix(after, "/")
		if len(text) >= len(name) && strings.EqualFold(text[:len(name)], name) {
			return true
		}
	}
}

var (
	// secrecy asks for privacy wherever it stands.
	secrecy = phrases{
		"off the record", "^off record", "between you and me", "just between us", "^between us $", "this stays between us",
		"^confidentially $", "^in confidence $", "^confidential $", "^private $", "^privately $", "^this is confidential",
		"^this is private $", "keep this private $", "keep this confidential", "keep this between us", "keep this to yourself",
		"keep that to yourself", "keep it to yourself", "not for the record", "^forget this $", "^forget this after",
		"^forget this afterwards", "forget i said", "forget i told you", "forget this conversation", "^not for memory",
		"^not for the team $", "^not to be remembered", "^no memory $",
		"dont tell the team", "do not tell the team", "dont tell anyone", "do not tell anyone", "dont tell the others",
	}
	refusals = phrases{"dont", "do not", "never", "not to", "no need to", "must not", "mustnt", "shouldnt", "should not", "rather you didnt"}
	// A refusal to remember is about the conversation when its object is, or when it names the place.
	keeping      = []string{"remember", "memorise", "memorize", "learn from", "learn", "retain", "record", "store", "save", "log", "note", "make a note of", "share"}
	conversation = []string{
		"this $", "that $", "it $", "any of this", "anything from this", "anything i", "what i", "what im", "what follows", "the following",
		"this conversation", "this chat", "this message", "this turn", "this session", "this prompt", "this exchange", "this one $",
		"this please", "this anywhere", "this but", "this for later", "this with the team", "this with anyone",
	}
	memoryPlaces = phrases{
		"this in memory $", "this to memory", "this into memory $", "this in your memory", "this to your memory", "this into your memory",
		"this as a memory", "that to memory", "it to memory", "this in cairn", "this to cairn", "this into cairn", "team memory",
		"teams memory", "shared memory $", "long term memory",
	}
	keptOut = phrases{
		"this out of memory", "this out of your memory", "this out of the memory", "this out of cairn", "out of the team memory",
		"out of the teams memory", "out of team memory", "this out of shared memory",
	}
	// forgetful is the speaker's own memory failing: "I don't remember this".
	forgetful = phrases{"i dont", "i do not", "i never", "we dont", "we do not", "we never", "you dont", "i still dont", "i really dont"}
	passive   = phrases{"be remembered", "be memorised", "be memorized"}
)

// OffTheRecord reports whether the person asks that this turn not be remembered. Nothing of such a turn may be kept.
func OffTheRecord(reported string) bool {
	// The request may itself be marked private, and may stand before or after a long paste.
	const read = 8 << 10
	text := Identity(reported)
	if len(text) > 2*read {
		text = text[:read] + "\n" + text[len(text)-read:]
	}
	if mayHoldPrivateTag(text) {
		text = privateTag.Get().ReplaceAllString(text, "\n")
	}
	clauses := clausesOf(withoutBlocks(text))
	for i, clause := range clauses {
		// "The token is secret, so never log it" is a rule about the token. A request that opens the turn has no such subject.
		if secrecy.in(clause) || keptOut.in(clause) || refusesMemory(clause, i == 0) {
			return true
		}
	}
	return false
}

func refusesMemory(clause words, opensTurn bool) bool {
	if !refusals.in(clause) {
		return false
	}
	if passive.in(clause) {
		return phrases{"this"}.in(clause)
	}
	if forgetful.in(clause) && !(phrases{"want"}).in(clause) {
		return false
	}
	return memoryPlaces.in(clause) || slices.ContainsFunc(keeping, func(verb string) bool {
		onlyOfMemory := verb == "remember" || strings.HasPrefix(verb, "memori") || verb == "learn from"
		return slices.ContainsFunc(conversation, func(object string) bool {
			couldBeData := object == "it $" || object == "that $" || object == "the following"
			return phrases{verb + " " + object}.in(clause) && (onlyOfMemory || opensTurn || !couldBeData) &&
				!(phrases{"forget to"}).in(clause)
		})
	})
}
