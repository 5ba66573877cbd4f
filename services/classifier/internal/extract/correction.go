package extract

import (
	"slices"
	"strings"

	"github.com/cairn/cairn/internal/domain/label"
	"github.com/cairn/cairn/internal/domain/terms"
	"github.com/cairn/cairn/internal/domain/typed"
	"github.com/cairn/cairn/internal/lib/lazy"
	"github.com/cairn/cairn/services/classifier/internal/prose"
	"github.com/cairn/cairn/services/classifier/internal/score"
)

// A longer prompt sets a task, whatever it objects to on the way.
const correctionBytes = 600

// corrections returns a person's words when they put the agent right, or say that something no longer holds.
func corrections(r *reading) []Lesson {
	if len(r.own) > correctionBytes || !r.putsRight() {
		return nil
	}
	p, found := statements(r.ownSentences)
	if !found && len(r.ownSentences) > 0 && len(prose.Terms(r.ownSentences[0].Text)) >= 2 && typed.Corrects(r.own) {
		p, found = around(r.ownSentences, 0), true // "Why didn't you run the generator?"
	}
	if !found || p.phrases().Has(passing) {
		return nil
	}
	return []Lesson{r.personsLesson(p)}
}

// putsRight judges by the prompt's words, and by its place in the session where the words are not enough.
func (r *reading) putsRight() bool {
	var said class
	for _, s := range r.ownSentences {
		if !s.Asks() {
			said |= phrasesIn(s)
		}
	}
	prescribes := said.Has(order) && said.Has(objection)
	if typed.Corrects(r.own) || prescribes || said.Has(amendment) {
		return true
	}
	if r.Opening == "" {
		return false
	}
	answer := slices.IndexFunc(r.sentences, func(s score.Sentence) bool { return !s.FromPerson })
	agentConcedes := answer >= 0 && phrasesIn(r.sentences[answer]).Has(apology)
	// Most replies that open with "but" report a fault. One that corrects also says how things should be.
	saysHow := said.Has(order|norm|we) || slices.Contains(prose.Words(r.own), "should") || slices.Contains(prose.Words(r.own), prose.CodeWord)
	return saysHow && (agentConcedes || said.Has(objection))
}

var (
	// asking is how a request opens, or a question that is meant as one.
	asking = lazy.Regexp(`(?i)^(?:(?:ok(?:ay)?|yes|yeah|and|but|also|now|then|please|pls|maybe|let'?s|(?:can|could|would|will) (?:you|we)|` +
		`(?:do|does|don'?t) (?:we|you|it|this) (?:also )?(?:need|have)(?: to)?|(?:we|you) (?:also |still )?(?:need|have|forgot) to|` +
		`should(?:n'?t)? (?:we|you)|(?:we|you) should|did you|don'?t forget to|remember to|make sure (?:to|you))[,.]? +)*`)
	// afterthought is what people add to a request to be polite.
	afterthought = lazy.Regexp(`(?i)(?:,? +(?:please|too|as well|for (?:it|this|that)|what do you think|right|again|now))*[ .?!]*$`)
)

// finishingVerbs ask for something that goes with a piece of work. Looking, fixing and thinking set a new task, and
// committing, pushing or merging is a person's leave, which is given each time.
var finishingVerbs = []string{
	"add", "update", "write", "run", "rerun", "keep", "make", "do", "give", "use", "include", "document", "test", "format", "lint", "split",
	"put", "bump", "regenerate", "mention", "sort", "sign", "translate", "cover",
}

// handovers are what a person asks for when they choose to, and so are no part of finishing the work.
var handovers = []string{"pr", "request", "branch", "release", "issue", "tag", "plan", "review", "summary", "it", "that", "this", "them"}

// reminders returns what a person asks for after the agent's work, in the form of an order: "Update the changelog".
func reminders(r *reading) []Lesson {
	// A longer request is particular to its task.
	const longestWords = 8
	if r.Opening == "" || len(r.own) > correctionBytes {
		return nil
	}
	var sightings []Lesson
	for i, s := range r.ownSentences {
		request := afterthought.Get().ReplaceAllString(asking.Get().ReplaceAllString(s.Text, ""), "")
		words := prose.Words(request)
		if len(words) < 2 || len(words) > longestWords || !slices.Contains(finishingVerbs, words[0]) {
			continue
		}
		_, object, _ := strings.Cut(request, " ")
		isQuestion := words[0] == "do" && slices.Contains([]string{"we", "you", "i", "they", "not"}, words[1])
		if isQuestion || slices.Contains(handovers, words[len(words)-1]) || terms.IsSmallTalk(terms.Of(object)) {
			continue
		}
		sighting := r.personsLesson(passage{turn: r.ownSentences, chosen: []int{i}, core: i})
		request = label.Capitalise(strings.Replace(request, " me ", " ", 1))
		sighting.Title, sighting.Content, sighting.ContextBytes = label.Title(request), request+".", 0
		sighting.Corrects = false
		sightings = append(sightings, sighting)
	}
	return sightings
}
