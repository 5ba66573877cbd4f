package distiller

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cairn/cairn/internal/domain/label"
	"github.com/cairn/cairn/internal/lib/clip"
	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/services/distiller/internal/rules"
)

// The confidence that a distilled lesson starts at. A fix that a run has proved is the surest.
const (
	confidenceFix   = 0.65
	confidenceFlake = 0.6
	confidenceRule  = 0.55
)

const (
	maxFixes      = 3
	maxTriggers   = 20
	maxFilesShown = 5
)

func ruleMemory(l rules.Lesson) schema.Memory {
	memory := schema.Memory{Type: l.Type, Category: l.Category, Title: l.Title, Content: l.Content, Tags: l.Tags, Confidence: confidenceRule}
	if l.File != "" {
		memory.AffectedFiles = []string{l.File}
	}
	return memory
}

// failureMemory tells of a failure from a rule's advice, the runs in which it was fixed (latest first), or both.
// The fix comes first, because a cue is cut to a limit.
func failureMemory(rule *rules.Lesson, signatures []string, fixed []*run) schema.Memory {
	var memory schema.Memory
	if rule != nil {
		memory = ruleMemory(*rule)
	}
	memory.Triggers.Errors = triggers(signatures, fixed)
	if len(fixed) == 0 {
		return memory
	}
	latest := fixed[0]
	if rule == nil {
		memory = schema.Memory{Type: schema.TypeMistake, Category: category(latest), Title: latest.Failures[0].Title, Triggers: memory.Triggers}
	}
	fixes := distinctFixes(fixed)
	paragraphs := []string{"Fixed by " + fixes[0], inJob(latest, "failed with:") + "\n\n" + fenced(latest.Failures[0].Detail)}
	if others := len(latest.Failures) - 1; others > 0 {
		paragraphs = append(paragraphs, "The same change cleared "+list(titles(latest.Failures[1:]), 3)+".")
	}
	for _, earlier := range fixes[1:] {
		paragraphs = append(paragraphs, "Another time it was fixed by "+earlier)
	}
	memory.Content = strings.TrimSpace(strings.Join(append(paragraphs, memory.Content), "\n\n"))
	memory.Confidence = confidenceFix
	if files := latest.Fix[len(latest.Fix)-1].Files; len(files) <= maxFilesShown { // a sweeping commit says little about any one file
		memory.AffectedFiles = append(memory.AffectedFiles, files...)
	}
	return memory
}

// flakeMemory tells of a failure from the runs in which it flaked, latest first.
func flakeMemory(flakes []*run, count int) schema.Memory {
	latest := flakes[0]
	first := latest.Failures[0]
	times := "once, on"
	if count > 1 {
		times = fmt.Sprintf("%d times, last on", count)
	}
	title, subject := "Flaky: "+first.Title, "This failure"
	if first.Test != "" {
		title, subject = "Flaky test: "+clip.Bytes(first.Test, 150), code(clip.Bytes(first.Test, 150))
	}
	var signatures []string
	for _, r := range flakes {
		signatures = append(signatures, r.Failures[0].Signatures[0]) // its message alone may be a real error elsewhere
	}
	return schema.Memory{
		Type: schema.TypeGotcha, Category: category(latest), Title: title, Tags: []string{"flaky"}, Confidence: confidenceFlake,
		Content: fmt.Sprintf("%s is flaky: the same commit has both failed and passed (%s %s). Rerun the job before blaming a change.\n\n%s\n\n%s",
			subject, times, latest.Time.UTC().Format(time.DateOnly), inJob(latest, "failed with:"), fenced(first.Detail)),
		Metadata: fmt.Appendf(nil, `{"flake_count":%d}`, count),
		Triggers: schema.Triggers{Errors: triggers(signatures, nil)},
	}
}

func triggers(signatures []string, fixed []*run) []string {
	var all []string
	for _, r := range fixed {
		for i, f := range r.Failures {
			// A lesser error that names no test or symbol turns up in too many logs to call up this fix.
			if i == 0 || f.Test != "" || len(f.Signatures) > 1 {
				all = append(all, f.Signatures...)
			}
		}
	}
	all = distinct(append(slices.Clone(signatures), all...))
	return all[:min(len(all), maxTriggers)]
}

// distinctFixes describes the different changes that have fixed a failure, latest first.
func distinctFixes(fixed []*run) []string {
	var fixes, commits []string
	for _, r := range fixed {
		passing := r.Fix[len(r.Fix)-1]
		if len(fixes) == maxFixes || slices.Contains(commits, passing.Commit) {
			continue
		}
		text := describeChange(r.Fix[0])
		if len(r.Fix) > 1 {
			text += "\nThe job then failed for another reason, until " + describeChange(passing)
		}
		fixes, commits = append(fixes, text), append(commits, passing.Commit)
	}
	return fixes
}

func describeChange(c schema.Change) string {
	text := "commit " + clip.Bytes(c.Commit, 40)
	switch {
	case strings.Contains(c.Commit, uncommittedMark):
		text = "uncommitted changes on " + c.Commit[:min(7, strings.Index(c.Commit, uncommittedMark))]
	case len(c.Commit) >= 40 && strings.Trim(c.Commit, "0123456789abcdef") == "":
		text = "commit " + c.Commit[:7]
	}
	subject, body, _ := strings.Cut(c.Message, "\n")
	if subject != "" {
		text += `, "` + clip.Bytes(subject, 200) + `"`
	}
	if len(c.Files) > 0 {
		text += ", which changed " + list(c.Files, maxFilesShown)
	}
	return strings.TrimSpace(text + ". " + clip.Bytes(strings.Join(strings.Fields(body), " "), 300))
}

func inJob(r *run, happened string) string {
	if r.job() == "" {
		return "CI " + happened
	}
	return "The job " + code(clip.Bytes(r.job(), 100)) + " " + happened
}

func category(r *run) string {
	if r.Failures[0].Test != "" {
		return "testing"
	}
	// Any job of a workflow called "CI" would otherwise be about deployment.
	names := slices.DeleteFunc([]string{r.Report.Workflow, r.Report.Job}, func(name string) bool { return strings.EqualFold(name, "ci") })
	return label.Category(strings.Join(names, " "), "")
}

func titles(failures []finding) []string {
	var all []string
	for _, f := range failures {
		all = append(all, cmp.Or(f.Test, f.Title))
	}
	return all
}

func list(names []string, limit int) string {
	var shown []string
	for _, name := range names[:min(len(names), limit)] {
		shown = append(shown, code(clip.Bytes(name, 160)))
	}
	if len(names) > limit {
		return strings.Join(shown, ", ") + " and others"
	}
	return strings.Join(shown, ", ")
}

// code quotes a name in Markdown.
func code(text string) string {
	return "`" + strings.ReplaceAll(strings.Join(strings.Fields(text), " "), "`", "'") + "`"
}

// fenced quotes lines in Markdown, with a fence that they cannot close.
func fenced(text string) string {
	fence := "```"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	return fence + "\n" + text + "\n" + fence
}

func distinct(all []string) []string {
	var kept []string
	for _, text := range all {
		if !slices.Contains(kept, text) {
			kept = append(kept, text)
		}
	}
	return kept
}
