package distiller_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/cairn/cairn/internal/domain/failure"
	"github.com/cairn/cairn/internal/protocol/api"
	"github.com/cairn/cairn/pkg/events"
	"github.com/cairn/cairn/pkg/schema"
)

func TestRedThenGreenGivesOneMemoryForEachTool(t *testing.T) {
	r := newRig(t)
	tools := []string{"cargo", "gotest", "pytest", "tsc"}
	for _, tool := range tools {
		fix := green(tool, 2, "Repair "+tool+"\n\nThe reason.\n\nSigned-off-by: reviewer", tool+".src")
		fix.Log = output(tool + "-green")
		r.report(fix, red(tool, 1, output(tool+"-red")))
	}
	r.wantCounts(r.distill(), "read 8, created 4, reinforced 0, updated 0")
	for _, memory := range r.memories() {
		tool := strings.TrimSuffix(memory.AffectedFiles[len(memory.AffectedFiles)-1], ".src")
		wantPhrases(t, memory, "mistake: ", `Fixed by commit c2, "Repair `+tool+`", which changed `+"`"+tool+".src`. The reason.\n")
		if moved := failure.InText(output(tool + "-moved"))[0]; !slices.Contains(memory.Triggers.Errors, moved.Signature) {
			t.Errorf("%s: the triggers %q lack %q", tool, memory.Triggers.Errors, moved.Signature)
		}
	}
	overview := r.overview()
	if len(overview.Failures) != 4 || len(overview.Flaky) != 0 || overview.LastPass.Created != 4 {
		t.Fatalf("got %+v", overview)
	}
	if f := overview.Failures[0]; f.Outcome != "fixed" || f.MemoryID == "" || f.Fix[0].Commit != "c2" || f.Runs != 1 {
		t.Errorf("got %+v", f)
	}
}

func TestARulesMemoryGainsItsFixAndKeepsIt(t *testing.T) {
	r := newRig(t)
	r.distill(red("types", 1, output("tsc-red")))
	r.only("mistake: Property 'address' does not exist on type 'User'")
	r.wantCounts(r.distill(green("types", 2, "Use the email field")), "read 1, created 0, reinforced 0, updated 1")
	r.wantCounts(r.distill(red("types", 3, output("tsc-moved"))), "read 1, created 0, reinforced 1, updated 0")
	r.only("Use the email field", "has no property `address`")
}

func TestOnlyTheSameJobOnTheSameBranchFixesAFailure(t *testing.T) {
	r := newRig(t)
	elsewhere := green("test (3.11)", 3, "On another branch")
	elsewhere.Branch = "other"
	sibling := green("test (3.12)", 1, "")
	r.distill(red("test (3.11)", 1, output("pytest-red")), sibling, green("test (3.12)", 2, "A sibling"), elsewhere)
	if got := r.memories(); len(got) > 0 {
		t.Fatalf("learnt %q", got[0].Content)
	}
	r.distill(green("test (3.11)", 9, "Unrelated"))
	r.distill(green("test (3.11)", 4, "Reported late"))
	if memory := r.only("Reported late"); strings.Contains(memory.Content, "Unrelated") {
		t.Errorf("got %q", memory.Content)
	}
}

func TestOfBareVerdictsOnlyOneThatNamesItsCommandTeaches(t *testing.T) {
	r := newRig(t)
	const verdict = "##[error]Process completed with exit code 1.\n"
	for job, log := range map[string]string{
		"actions": verdict, "go": "exit status 1\n", "yarn": "error Command failed with exit code 1.\n",
		"silent": "##[group]Run git diff --quiet\n##[endgroup]\n" + verdict,
	} {
		r.report(red(job, 1, log), green(job, 2, "Regenerate"))
	}
	r.distill()
	r.only("git diff --quiet failed with no output")
}

func TestAFlakeIsCountedAndNeverCreditedToAChange(t *testing.T) {
	r := newRig(t)
	log := func(got string) string { return strings.Replace(output("gotest-red"), "1998", got, 1) }
	r.distill(red("test", 1, log("1")), green("test", 2, "Innocent"))
	r.distill(rerun(green("test", 1, "")))
	r.distill(red("test", 3, log("2")), rerun(green("test", 3, "")), red("test", 4, log("3")), green("test", 5, "Innocent"))
	memory := r.only("gotcha: Flaky test: TestCents/rounds", "2 times")
	if strings.Contains(memory.Content, "Innocent") || !slices.Contains(memory.Tags, "flaky") {
		t.Errorf("got %q, tagged %q", memory.Content, memory.Tags)
	}
	if o := r.overview(); len(o.Failures) != 0 || len(o.Flaky) != 1 || o.Flaky[0].Flakes != 2 || o.Flaky[0].MemoryID != memory.ID || len(o.Flaky[0].Fix) != 0 {
		t.Errorf("got %+v", o)
	}
}

func TestEachIndependentRunReinforcesOnce(t *testing.T) {
	r := newRig(t)
	first := red("build", 1, output("node"))
	r.distill(first, rerun(first), red("build (arm)", 1, output("node")))
	start := r.only("Module 'left-padder' cannot be found").Confidence
	r.distill(red("build", 2, output("node")), rerun(rerun(first)))
	if got := r.only().Confidence; start != 0.55 || math.Abs(got-schema.Reinforced(start)) > 1e-9 {
		t.Errorf("confidence went from %v to %v", start, got)
	}
}

func TestRunsCountForOrAgainstWhatTheyWereServed(t *testing.T) {
	r := newRig(t)
	r.distill(red("test", 1, output("pytest-red")), green("test", 2, "Default the currency"))
	served := func(run events.RunCompleted) events.RunCompleted {
		run.Served = []string{r.only().ID, "unknown"}
		return run
	}
	r.distill(served(green("lint", 3, "")), served(rerun(green("lint", 3, ""))), // one success
		served(green("lint", 4, "")), served(red("test", 4, output("pytest-moved"))), // one failure
		served(red("build", 5, output("gcc")))) // another error says nothing
	if memory := r.only(); memory.ApplicationCount != 2 || memory.SuccessCount != 1 {
		t.Errorf("%d uses, %d successful", memory.ApplicationCount, memory.SuccessCount)
	}
}

func TestADryRunForetellsThePassAndWritesNothing(t *testing.T) {
	r := newRig(t)
	merge := green("test", 3, "Default the currency")
	merge.FilesAdded, merge.MergedPR = []string{"api/routers/cart.ts"}, &events.PullRequest{Number: 7, Title: "Default to euros"}
	r.report(red("test", 1, output("pytest-red")), red("test", 2, output("pytest-moved")), merge, red("empty", 1, ""))
	const want = "read 4, created 3, reinforced 1, updated 0"
	r.wantCounts(r.pass(api.DistillRequest{DryRun: true}), want)
	if o := r.overview(); len(r.memories()) > 0 || o.Undistilled != 4 || o.LastPass != nil || o.Failures[0].Outcome != "open" {
		t.Fatalf("the dry run wrote: %+v", o)
	}
	r.wantCounts(r.distill(), want)
}

func TestAPassThatWasCutShortChangesNothingWhenMadeAgain(t *testing.T) {
	r := newRig(t)
	r.distill(red("test", 1, output("tsc-red")), red("test", 2, output("tsc-moved")), green("test", 3, "Use the email field"))
	before := r.only()
	r.Count(`WITH undone AS (UPDATE runs SET read = false, distilled = false RETURNING 1) SELECT count(*) FROM undone`)
	r.wantCounts(r.distill(), "read 3, created 0, reinforced 0, updated 0")
	if after := r.only(); after.Revision != before.Revision || after.Confidence != before.Confidence {
		t.Errorf("before %+v\nafter %+v", before.Memory, after.Memory)
	}
}
