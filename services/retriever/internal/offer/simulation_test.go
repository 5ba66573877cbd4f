package offer

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/cairn/cairn/internal/domain/lesson"
	"github.com/cairn/cairn/pkg/schema"
)

// team plays sessions in which a trigger fires, and judges each cue that is offered, as reflection would.
type team struct {
	random  *rand.Rand
	tallies []Tally
}

// odds are how likely each verdict is. What is left over is irrelevant.
type odds struct{ helped, unused float64 }

var (
	helpful = odds{helped: 0.5, unused: 0.3}
	noisy   = odds{unused: 0.1}
	useless = odds{}
)

func matchOf(id string, cause Cause) Match {
	return Match{Memory: schema.Memory{ID: id, Confidence: 0.7}, Evidence: Evidence{Cause: cause, Narrowness: 0.5}}
}

func (t *team) isOffered(person string, m Match) bool {
	return Decide([]Match{m}, Session{}, TrackRecords{UserID: person, Tallies: t.tallies}, 3)[0].Silence == ""
}

// play runs one session, and reports whether the memory was offered.
func (t *team) play(person string, m Match, o odds) bool {
	if !t.isOffered(person, m) {
		return false
	}
	verdict := lesson.Irrelevant
	switch roll := t.random.Float64(); {
	case roll < o.helped:
		verdict = lesson.Helped
	case roll < o.helped+o.unused:
		verdict = lesson.Unused
	}
	t.tallies = append(t.tallies, Tally{MemoryID: m.Memory.ID, UserID: person, Cause: m.Cause, Signal: Signal(verdict), Count: 1})
	return true
}

func TestANoisyMemoryFallsSilentAndAHelpfulOneStays(t *testing.T) {
	t.Parallel()
	const seeds, sessions, people = 50, 120, 5
	for _, cause := range []Cause{{Command, "make deploy"}, {Edit, "src/pay/**"}} {
		var late, noisyLate, helpfulLate int
		for seed := range uint64(seeds) {
			team := &team{random: rand.New(rand.NewPCG(seed, 1))}
			for session := range sessions {
				person := fmt.Sprint("person", team.random.IntN(people))
				toldNoise, toldHelp := team.play(person, matchOf("noisy", cause), noisy), team.play(person, matchOf("helpful", cause), helpful)
				if session >= sessions/2 {
					late++
					noisyLate += count(toldNoise)
					helpfulLate += count(toldHelp)
				}
			}
		}
		t.Logf("%s: of %d later sessions, %d got the noisy memory and %d the helpful one", cause.Kind, late, noisyLate, helpfulLate)
		if noisyLate > late/100 || helpfulLate < late*95/100 {
			t.Errorf("%s: want the noisy memory in under 1%% of them, and the helpful one in over 95%%", cause.Kind)
		}
	}
}

func count(yes bool) int {
	if yes {
		return 1
	}
	return 0
}

func TestOnePersonSilencesAMemoryOnlyForThemselves(t *testing.T) {
	t.Parallel()
	m := matchOf("m", Cause{Edit, "src/pay/**"})
	team := &team{random: rand.New(rand.NewPCG(2, 3))}
	for range 20 {
		team.play("critic", m, useless)
	}
	if len(team.tallies) > 4 || team.isOffered("critic", m) {
		t.Errorf("it was offered to its critic %d times, and should have stopped", len(team.tallies))
	}
	team.tallies = append(team.tallies, Tally{MemoryID: "m", UserID: "critic", Signal: Signal(lesson.Wrong), Count: 1000})
	if !team.isOffered("colleague", m) {
		t.Error("one person silenced it for the team")
	}
	for range 20 {
		team.play("second", m, useless)
		team.play("third", m, useless)
	}
	if team.isOffered("colleague", m) {
		t.Error("three people found it useless, and it is still offered to a fourth")
	}
}

func TestVerdictsOnOneTriggerLeaveTheOthers(t *testing.T) {
	t.Parallel()
	byEdit, byError := matchOf("m", Cause{Edit, "src/**"}), matchOf("m", Cause{Error, "no such table"})
	team := &team{random: rand.New(rand.NewPCG(4, 5))}
	for range 20 {
		team.play("person", byEdit, useless)
	}
	team.tallies = append(team.tallies,
		Tally{MemoryID: "m", UserID: "person", Cause: Cause{Kind: Briefing}, Signal: Signal(lesson.Irrelevant), Count: 30},
		Tally{MemoryID: "m", UserID: "person", Signal: Unheeded, Count: 30})
	if team.isOffered("person", byEdit) || !team.isOffered("person", byError) {
		t.Error("want the path silenced, and the error still to call the memory up")
	}
	candidates := []Ranked{{schema.Memory{ID: "m"}, 9}, {schema.Memory{ID: "other"}, 1}}
	if top := Brief(candidates, TrackRecords{UserID: "person", Tallies: team.tallies}, 2); len(top) != 1 || top[0].ID != "other" {
		t.Errorf("want it out of the briefing, got %+v", top)
	}
}

func TestHelpLowersTheBarWithinBounds(t *testing.T) {
	t.Parallel()
	read, quoted := matchOf("m", Cause{Read, "pay.go"}), matchOf("m", Cause{Command, "make pay"})
	quoted.Loose = true
	team := &team{}
	if team.isOffered("person", read) {
		t.Error("a read was enough for a new memory")
	}
	team.tallies = []Tally{{MemoryID: "m", UserID: "person", Signal: Signal(lesson.Helped), Count: 1000}}
	if !team.isOffered("person", read) || team.isOffered("person", quoted) {
		t.Error("want a read to be enough for a memory that has helped, and a quoted command still not")
	}
}
