package toolsteps

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/cairn/cairn/internal/domain/label"
	"github.com/cairn/cairn/pkg/schema"
)

// KeyPrefix, before an attempt's key, gives the merge key of its memory.
const KeyPrefix = "command/"

const (
	// confidence is the top of an extracted lesson's range, because commands showed it.
	confidence = 0.65
	// A lesson names at most this many commands.
	maxCommands = 3
	// An error in a title is cut to this many characters.
	titleError = 60
)

// Lesson words what sessions have made of one failure, given one attempt from each. There is none until two sessions
// have met it and one has fixed it.
func Lesson(attempts []Attempt) (schema.Memory, bool) {
	fixes := rankFixes(attempts)
	if len(attempts) < 2 || len(fixes) == 0 {
		return schema.Memory{}, false
	}
	best := fixes[0]
	memory := schema.Memory{
		Type: schema.TypeGotcha, Basis: schema.BasisObserved, MemoryType: "procedural", Confidence: confidence,
		Tags: []string{"command"}, Triggers: schema.Triggers{Errors: best.Signatures},
	}
	switch best.Remedy {
	case Instead:
		memory.Type = schema.TypeMistake
		memory.Title = fmt.Sprintf("Use %s, not %s", code(best.Fix), code(best.Command))
		memory.Content = fmt.Sprintf("%s, which fails with: %s", memory.Title, best.Error)
		memory.Triggers.Commands = []string{best.Command}
	case Before:
		wordPreparation(&memory, best, attempts)
	case Quote:
		memory.Title = fmt.Sprintf("Quote paths such as %s in shell commands", code(strings.Trim(best.Fix, "'")))
		memory.Content = fmt.Sprintf("Put quotes around any argument with brackets or other special characters, as in %s. "+
			"Otherwise the shell reads them itself, and the command fails with: %s", code(best.Command+" "+best.Fix), best.Error)
	case Retry, Detour:
		wordPassingFault(&memory, fixes)
	case Check:
		wordChecks(&memory, fixes)
	}
	return memory, true
}

// rankFixes returns the distinct fixes that may be advised: first the one that most sessions found, and then the shortest.
func rankFixes(attempts []Attempt) []Attempt {
	var fixes []Attempt
	sessions := map[string]int{}
	for _, a := range attempts {
		if a.Fix == "" || !mayAdvise(a.Fix) {
			continue
		}
		sessions[a.Fix]++
		if sessions[a.Fix] == 1 {
			fixes = append(fixes, a)
		}
	}
	slices.SortFunc(fixes, func(a, b Attempt) int {
		return cmp.Or(sessions[b.Fix]-sessions[a.Fix], len(a.Fix)-len(b.Fix), strings.Compare(a.Fix, b.Fix))
	})
	return fixes
}

// wordPreparation names the command that needs it, or the error when several commands have met that.
func wordPreparation(memory *schema.Memory, best Attempt, attempts []Attempt) {
	if slices.ContainsFunc(attempts, func(a Attempt) bool { return a.Command != best.Command }) {
		memory.Title = fmt.Sprintf("Run %s when a command fails with: %s", code(best.Fix), label.Shorten(best.Error, titleError))
		memory.Content = fmt.Sprintf("Run %s first when a command such as %s fails with: %s", code(best.Fix), code(best.Command), best.Error)
		return
	}
	memory.Title = fmt.Sprintf("Run %s before %s", code(best.Fix), code(best.Command))
	memory.Content = fmt.Sprintf("%s, which otherwise fails with: %s", memory.Title, best.Error)
	memory.Triggers.Commands = []string{best.Command}
}

func wordPassingFault(memory *schema.Memory, fixes []Attempt) {
	var ways []string
	if slices.ContainsFunc(fixes, func(a Attempt) bool { return a.Remedy == Retry }) {
		ways = append(ways, "retry")
	}
	if at := slices.IndexFunc(fixes, func(a Attempt) bool { return a.Remedy == Detour }); at >= 0 {
		ways = append(ways, "use "+code(fixes[at].Fix))
	}
	program, _, _ := strings.Cut(fixes[0].Fix, " ")
	memory.Title = fmt.Sprintf("When %s fails on the network, %s", code(program), strings.Join(ways, " or "))
	memory.Content = fmt.Sprintf("%s. It has failed in several sessions with: %s", memory.Title, fixes[0].Error)
}

func wordChecks(memory *schema.Memory, fixes []Attempt) {
	memory.Type = schema.TypeConvention
	memory.Title = fmt.Sprintf("Run %s before you commit or call a change done", code(fixes[0].Fix))
	memory.Content = memory.Title + ". In several sessions, a person had to report a failing check to the agent."
	var others []string
	for _, other := range fixes[1:min(len(fixes), maxCommands)] {
		others = append(others, code(other.Fix))
	}
	if len(others) > 0 {
		memory.Content += " They have also had to report " + strings.Join(others, " and ") + "."
	}
	memory.Triggers.Commands = []string{"git commit", "git push"}
}

func code(text string) string {
	if strings.Contains(text, "`") {
		return "`` " + text + " ``"
	}
	return "`" + text + "`"
}
