package recall

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/cairn/cairn/internal/domain/failure"
	"github.com/cairn/cairn/internal/lib/glob"
	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/services/retriever/internal/offer"
)

// What each kind of trigger adds to the score of a search that someone asked for.
const (
	errorScore   = 1.0
	commandScore = 0.9
	pathScore    = 0.7
	// narrownessBonus is the most that a long, literal glob gains over a wide one.
	narrownessBonus = 0.1
)

// maxPathWork bounds one request's comparisons of globs with files. Each costs the product of their lengths at worst.
const maxPathWork = 1 << 28

// triggers are a memory's, in the form that is compared.
type triggers struct {
	errors   []errorTrigger
	commands []commandTrigger
	paths    []pathTrigger
}

type errorTrigger struct {
	written string
	failure.Trigger
}

type pathTrigger struct {
	written string
	// glob begins with "**/": it matches at any depth, as the server does not know where a checkout is.
	glob string
	// mentioned marks a file that the built-in classifier only found named in the lesson.
	mentioned bool
}

func compileTriggers(m *schema.Memory) (compiled triggers, has bool) {
	unattended := m.Source == schema.SourceAgent && !m.HumanVerified && len(m.AppliesWhen) == 0
	for _, written := range m.Triggers.Paths {
		if glob.Check(written) != nil { // It could take exponential time. An earlier release may have stored it.
			continue
		}
		relative := strings.TrimSuffix(strings.TrimPrefix(strings.TrimPrefix(written, "./"), "/"), "/")
		mentioned := unattended && slices.Contains(m.AffectedFiles, written)
		compiled.paths = append(compiled.paths, pathTrigger{written: written, glob: "**/" + relative, mentioned: mentioned})
	}
	for _, written := range m.Triggers.Commands {
		compiled.commands = append(compiled.commands, newCommandTrigger(written))
	}
	for _, written := range m.Triggers.Errors {
		compiled.errors = append(compiled.errors, errorTrigger{written, failure.NewTrigger(written)})
	}
	return compiled, len(compiled.paths)+len(compiled.commands)+len(compiled.errors) > 0
}

// situation is what an agent is doing, in the form that triggers are compared with.
type situation struct {
	files    []string
	edited   bool
	commands commands
	errors   failure.Seen
}

// addFiles takes absolute paths too.
func (s *situation) addFiles(files []string, edited bool) {
	s.edited = edited
	for _, file := range files {
		if file != "" {
			s.files = append(s.files, strings.TrimPrefix(path.Clean(strings.ReplaceAll(file, `\`, "/")), "/"))
		}
	}
}

func (s *situation) isEmpty() bool {
	return len(s.files) == 0 && len(s.commands.pieces) == 0 && s.errors.IsEmpty()
}

// firing is a memory that the situation sets off, with the trigger that says most.
type firing struct {
	location
	offer.Evidence
	// searchScore is the best of all its triggers that fired, for a search that someone asked for.
	searchScore float32
	// commandRuns says that the shell would run the very command of one of its triggers.
	commandRuns bool
}

func (f *firing) add(evidence offer.Evidence, searchScore float32) {
	if f.searchScore == 0 || evidence.Strength() > f.Strength() {
		f.Evidence = evidence
	}
	f.searchScore = max(f.searchScore, searchScore)
}

// fire returns the admitted memories whose triggers match, in the order of their slots.
func (s *situation) fire(indexes []*ProjectIndex, admits filter) (all []firing) {
	if s.isEmpty() {
		return nil
	}
	work := maxPathWork
	for _, idx := range indexes {
		first := len(all)
		for slot, t := range idx.triggers {
			f := firing{location: location{idx, slot}}
			s.matchErrors(t.errors, &f)
			s.matchCommands(t.commands, &f)
			s.matchPaths(t.paths, &f, &work)
			if f.searchScore > 0 && admits(f.location) {
				all = append(all, f)
			}
		}
		slices.SortFunc(all[first:], func(a, b firing) int { return cmp.Compare(a.slot, b.slot) })
	}
	return all
}

func (s *situation) matchErrors(list []errorTrigger, f *firing) {
	if s.errors.IsEmpty() {
		return
	}
	for _, t := range list {
		if likeness := s.errors.Match(t.Trigger); likeness != failure.Different {
			cause := offer.Cause{Kind: offer.Error, Trigger: t.written}
			f.add(offer.Evidence{Cause: cause, Loose: likeness != failure.Same}, errorScore)
		}
	}
}

func (s *situation) matchCommands(list []commandTrigger, f *firing) {
	for i := range list {
		runs := list[i].isRunBy(&s.commands)
		if runs || list[i].appearsIn(&s.commands) {
			cause := offer.Cause{Kind: offer.Command, Trigger: list[i].written}
			f.add(offer.Evidence{Cause: cause, Loose: !runs}, commandScore)
			f.commandRuns = f.commandRuns || runs
		}
	}
}

// matchPaths takes what it spends from work, and compares no more once that is used up.
func (s *situation) matchPaths(list []pathTrigger, f *firing, work *int) {
	kind := offer.Read
	if s.edited {
		kind = offer.Edit
	}
	for _, t := range list {
		matches := func(file string) bool {
			*work -= len(t.glob) * len(file) * (1 + strings.Count(t.glob, ","))
			return *work > 0 && matchesPath(t.glob, file)
		}
		if *work > 0 && slices.ContainsFunc(s.files, matches) {
			narrowness := saturate(float32(len(t.glob)-strings.Count(t.glob, "*")), 20)
			cause := offer.Cause{Kind: kind, Trigger: t.written}
			f.add(offer.Evidence{Cause: cause, Loose: t.mentioned, Narrowness: narrowness}, pathScore+narrownessBonus*narrowness)
		}
	}
}

// matchesPath also takes a glob as a plain path, since names such as app/[id]/page.tsx are common, and as a folder.
func matchesPath(pattern, file string) bool {
	fromSlash := pattern[len("**"):]
	if strings.Contains("/"+file+"/", fromSlash+"/") {
		return true
	}
	return strings.ContainsAny(fromSlash, "*?[{") && doublestar.MatchUnvalidated(pattern, file)
}
