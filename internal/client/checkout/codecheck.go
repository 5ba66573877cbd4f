// Package checkout compares memories with a checkout: whether the files and symbols that they name are still there,
// and how one would read as an addition to AGENTS.md.
package checkout

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cairn/cairn/internal/client/localgit"
	"github.com/cairn/cairn/internal/client/rulefile"
	"github.com/cairn/cairn/internal/domain/entity"
	"github.com/cairn/cairn/internal/domain/lesson"
	"github.com/cairn/cairn/internal/lib/lazy"
	"github.com/cairn/cairn/pkg/schema"
)

var (
	// aboutAbsence matches a lesson whose very point is that something is gone.
	aboutAbsence = lazy.Regexp(`(?i)\b(?:(?:was|were|been|is|are|we) (?:removed|deleted|renamed|dropped|replaced)|no longer|used to be|was called|formerly)\b`)
	// codeName matches camelCase, PascalCase and snake_case. A plain word proves nothing by being in the code.
	codeName = lazy.Regexp(`^(?:\w*[a-z0-9][A-Z]\w*|\w+_\w+)$`)
)

// Check judges memories against the commit that root has checked out. A memory that names nothing that this
// repository ever held gets no finding.
func Check(ctx context.Context, root string, memories []schema.Memory) (schema.CheckReport, error) {
	c := checkout{localgit.Repo{Dir: root}}
	commit, err := c.Output(ctx, "rev-parse", "--verify", "HEAD")
	if err != nil {
		return schema.CheckReport{}, err
	}
	named := make([]names, len(memories))
	symbols, notes := map[string]bool{}, map[string]bool{}
	for i, memory := range memories {
		named[i] = namesIn(memory)
		for _, symbol := range named[i].symbols {
			symbols[symbol] = true
		}
		notes[named[i].importedFrom] = true
	}
	t := &tree{}
	for _, read := range []func() error{
		func() error { return c.readFiles(ctx, t) },
		func() error { return c.readChanges(ctx, t) },
		func() error { return c.readSymbols(ctx, t, symbols) },
		func() error { return c.readRules(ctx, t, notes) },
	} {
		if err := read(); err != nil {
			return schema.CheckReport{}, err
		}
	}
	report := schema.CheckReport{Commit: commit, Findings: []schema.Finding{}}
	for i, memory := range memories {
		if finding, ok := c.judge(ctx, t, memory, named[i]); ok {
			report.Findings = append(report.Findings, finding)
		}
	}
	return report, ctx.Err()
}

// names are what a memory refers to.
type names struct {
	files, symbols []string
	// importedFrom and ruleKey are set for an imported rule.
	importedFrom, ruleKey string
}

func namesIn(m schema.Memory) names {
	var n names
	for _, file := range slices.Concat(m.AffectedFiles, m.Triggers.Paths) {
		if file = strings.TrimSuffix(strings.TrimPrefix(file, "./"), "/**"); !strings.ContainsAny(file, "*?{") {
			n.files = append(n.files, strings.TrimSuffix(file, "/"))
		}
	}
	for _, name := range entity.Extract(m.Title + "\n" + m.Content) {
		last := strings.TrimSuffix(name[strings.LastIndexAny(name, ".:#")+1:], "()")
		if entity.IsFile(name) {
			n.files = append(n.files, strings.TrimPrefix(name, "./"))
		} else if codeName.Get().MatchString(last) {
			n.symbols = append(n.symbols, last)
		}
	}
	n.files = slices.Compact(slices.Sorted(slices.Values(n.files)))
	n.symbols = slices.Compact(slices.Sorted(slices.Values(n.symbols)))
	if m.Source == schema.SourceImport && len(m.Evidence) > 0 {
		if file, ok := strings.CutPrefix(m.Evidence[0].Source, lesson.FileSourcePrefix); ok {
			n.importedFrom, n.ruleKey = file, m.Evidence[0].EventID
		}
	}
	return n
}

func (c checkout) judge(ctx context.Context, t *tree, m schema.Memory, n names) (schema.Finding, bool) {
	finding := schema.Finding{ID: m.ID, Revision: m.Revision, Renames: map[string]string{}, RuleFiles: t.stating(m, n)}
	files, symbols := map[fate][]string{}, map[fate][]string{}
	for _, name := range n.files {
		state, now := t.file(name)
		if state != present && c.existsUntracked(name) {
			state = unknown
		} else if state == unknown && m.Source == schema.SourceManual && slices.Contains(m.AffectedFiles, name) && c.isNowhere(ctx, name) {
			state = gone // A person said that it was here. History may be too shallow to show it leave.
		}
		files[state] = append(files[state], name)
		if now != name {
			finding.Renames[name] = now
		}
	}
	for _, name := range n.symbols {
		if _, exists := t.symbols[name]; exists {
			symbols[present] = append(symbols[present], name)
		} else if t.formerSymbols[name] {
			symbols[gone] = append(symbols[gone], name)
		}
	}
	isStated := len(finding.RuleFiles) > 0 || len(t.rules[n.ruleKey]) > 0
	lostFiles := len(files[gone]) > 0 && len(files[present]) == 0
	switch source, _ := t.file(n.importedFrom); {
	case n.ruleKey != "" && !isStated && source != unknown && !m.HumanVerified && !c.statesUncommitted(n):
		finding.Gone = "it is no longer in " + n.importedFrom
	case len(symbols[present]) > 0:
	case (lostFiles || len(symbols[gone]) > 0) && aboutAbsence.Get().MatchString(m.Content):
		return finding, false
	case lostFiles || len(symbols[gone]) > 0:
		missing := slices.Concat(files[gone], symbols[gone])
		finding.Gone = fmt.Sprintf("the code no longer has %.1000s", strings.Join(missing, ", "))
	case len(files[present]) == 0 && !isStated:
		return finding, false
	}
	// A name outlives what was said of it: `maxUploadMB` is still there when its value has doubled.
	if finding.Gone == "" && !isStated {
		finding.Changed = len(symbols[gone]) > 0 || t.changedSince(m.CreatedAt, files[present], symbols[present])
	}
	return finding, true
}

// stating lists the rule files that hold a memory: as the rule that it was imported from, or word for word, as promoted.
func (t *tree) stating(m schema.Memory, n names) []string {
	const shortest, most = 20, 20
	files := slices.Clone(t.rules[n.ruleKey])
	if document := t.documents[n.importedFrom]; len(files) == 0 && document != nil && document.StillStates(m.Content) {
		files = append(files, n.importedFrom) // An earlier version divided the file differently.
	}
	content := words(m.Content)
	for file, prose := range t.prose {
		if len(content) >= shortest && strings.Contains(prose, content) {
			files = append(files, file)
		}
	}
	files = slices.Compact(slices.Sorted(slices.Values(files)))
	return files[:min(len(files), most)]
}

// statesUncommitted spares a rule that was imported from a change that is still on its way.
func (c checkout) statesUncommitted(n names) bool {
	if !c.existsUntracked(n.importedFrom) {
		return false
	}
	data, _ := os.ReadFile(filepath.Join(c.Dir, n.importedFrom)) // An unreadable file states nothing.
	rules, _ := rulefile.Split(n.importedFrom, data)
	return slices.ContainsFunc(rules, func(rule schema.Rule) bool { return rule.Key == n.ruleKey })
}

func (c checkout) existsUntracked(name string) bool {
	_, err := os.Lstat(filepath.Join(c.Dir, name))
	return err == nil && filepath.IsLocal(name)
}

// isNowhere reports whether a file is neither ignored, like a generated one, nor waiting on another branch.
func (c checkout) isNowhere(ctx context.Context, name string) bool {
	if !filepath.IsLocal(name) || c.Command(ctx, "check-ignore", "--quiet", "--", name).Run() == nil {
		return false
	}
	elsewhere, err := c.Output(ctx, "log", "--max-count=1", "--format=%h", "--all", "--not", "HEAD", "--", ":(literal)"+name)
	return err == nil && elsewhere == ""
}
