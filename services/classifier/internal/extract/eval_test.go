//go:build eval

package extract

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/cairn/cairn/internal/testkit/evaldata"
	"github.com/cairn/cairn/services/classifier/internal/prose"
	"github.com/cairn/cairn/services/classifier/internal/score"
)

// realTurns are the training set's, each alone, and those of the replayed sessions, each after the one before it.
func realTurns(t *testing.T) (turns []Turn) {
	for _, row := range evaldata.Rows[struct{ Prompt, Response string }](t, "training") {
		turns = append(turns, Turn{Prompt: row.Prompt, Response: row.Response})
	}
	type session struct{ Records []record }
	for _, repository := range evaldata.Rows[struct{ Past []session }](t, "replay") {
		for _, s := range repository.Past {
			turns = append(turns, turnsOf(s.Records)...)
		}
	}
	return turns
}

// record is a line of a Claude Code transcript.
type record struct {
	Type    string
	Message struct{ Content json.RawMessage }
}

func (r record) read() (text string, usesTool bool) {
	var blocks []struct{ Type, Text string }
	if json.Unmarshal(r.Message.Content, &text) != nil && json.Unmarshal(r.Message.Content, &blocks) == nil {
		for _, block := range blocks {
			text += block.Text
			usesTool = usesTool || block.Type == "tool_use"
		}
	}
	return text, usesTool
}

func turnsOf(records []record) (turns []Turn) {
	for _, r := range records {
		text, usesTool := r.read()
		last := len(turns) - 1
		switch {
		case r.Type == "user" && text != "" && last < 0:
			turns = append(turns, Turn{Prompt: text})
		case r.Type == "user" && text != "":
			turns = append(turns, Turn{Prompt: text, Opening: turns[0].Prompt, PreviousPrompt: turns[last].Prompt, Previous: turns[last].Response})
		case r.Type == "assistant" && last >= 0:
			turns[last].Acted = turns[last].Acted || usesTool
			if text != "" {
				turns[last].Response = text
			}
		}
	}
	return turns
}

// promised are the classes for the ways of stating or settling a rule that docs/guide/learning.md promises, and for
// reading them with care. Real turns of so few people hardly use them.
const promised = decree | practice | standing | change | naming | pronoun | verdict | restatement | assent | commitment | supposing

// TestEachRuleAndClassChangesARealTurn takes each out in turn. One that changes nothing should be deleted, unless it
// is promised, as the rule Decision is.
func TestEachRuleAndClassChangesARealTurn(t *testing.T) {
	model, err := score.Shipped()
	if err != nil {
		t.Fatal(err)
	}
	turns := realTurns(t)
	outcomes := func(e *Extractor) (all []string) {
		for _, turn := range turns {
			result, _ := e.Extract(t.Context(), turn) // only an embedder can fail
			retraction, _ := FindRetraction(turn.Response)
			all = append(all, fmt.Sprint(result.Lessons, result.Sightings, retraction))
		}
		return all
	}
	whole := outcomes(New(model, nil))
	compare := func(without string, e *Extractor) {
		changed := 0
		for i, outcome := range outcomes(e) {
			if outcome != whole[i] {
				changed++
			}
		}
		if t.Logf("without %s, %d of %d turns change", without, changed, len(turns)); changed == 0 {
			t.Fail()
		}
	}

	for _, name := range []Rule{Marked, Stated, Labelled, Plain, Explanation, Correction, Reminder} {
		e, isIt := New(model, nil), func(r rule) bool { return r.name == name }
		e.lessonRules, e.sightingRules = slices.DeleteFunc(e.lessonRules, isIt), slices.DeleteFunc(e.sightingRules, isIt)
		compare("the rule "+string(name), e)
	}
	defer func(all func() *prose.Lexicon[phrase]) { phrases = all }(phrases)
	for i, list := range phraseLists {
		if promised.Has(list.Class) {
			continue
		}
		rest := prose.NewLexicon(slices.Delete(slices.Clone(phraseLists), i, i+1))
		phrases = func() *prose.Lexicon[phrase] { return rest }
		first, _, _ := strings.Cut(list.Phrases, ",")
		compare(fmt.Sprintf("the class of %q", first), New(model, nil))
	}
}
