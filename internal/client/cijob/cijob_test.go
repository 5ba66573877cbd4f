package cijob

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cairn/cairn/pkg/events"
)

func shell(t *testing.T, dir, script string) string {
	t.Helper()
	command := exec.Command("sh", "-ec", `commit() { git add -A; git -c user.name=t -c user.email=t@example.com commit -qm "$1"; }; `+script)
	command.Dir, command.Env = dir, append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull)
	out, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return strings.TrimSpace(string(out))
}

func repository(t *testing.T) (dir, head string) {
	dir = t.TempDir()
	return dir, shell(t, dir, `git init -qb main; echo 1 > a.go; commit Start; echo 2 > a.go; echo 1 > "é b.go"; commit "Round prices (#12)"; git rev-parse HEAD`)
}

func describe(t *testing.T, dir string, env map[string]string) events.RunCompleted {
	return Describe(t.Context(), dir, "", func(name string) string { return env[name] })
}

func onGitHub(t *testing.T, sha, event string) map[string]string {
	file := filepath.Join(t.TempDir(), "event.json")
	if err := os.WriteFile(file, []byte(event), 0o600); err != nil {
		t.Fatal(err)
	}
	return map[string]string{"GITHUB_ACTIONS": "true", "GITHUB_RUN_ID": "77", "GITHUB_RUN_ATTEMPT": "2", "GITHUB_WORKFLOW": "CI", "GITHUB_JOB": "test",
		"RUNNER_OS": "Linux", "GITHUB_REF_NAME": "main", "GITHUB_SHA": sha, "GITHUB_EVENT_PATH": file}
}

func TestAPushToTheDefaultBranch(t *testing.T) {
	dir, head := repository(t)
	run := describe(t, dir, onGitHub(t, head, `{"before":"0000000000000000000000000000000000000000","repository":{"default_branch":"main"}}`))
	got := fmt.Sprintln(run.RunID, run.Attempt, run.Workflow, run.Job, run.Branch, run.Commit == head, run.FilesAdded, run.FilesChanged, run.MergedPR)
	if want := "77 2 CI test Linux main true [é b.go] [a.go] &{12 Round prices }\n"; got != want {
		t.Fatalf("got %q", got)
	}
}

func TestAPullRequestIsKnownByItsOwnCommit(t *testing.T) {
	dir, head := repository(t)
	env := onGitHub(t, "a-trial-merge", `{"pull_request":{"head":{"sha":"`+head+`"}},"repository":{"default_branch":"main"}}`)
	env["GITHUB_HEAD_REF"] = "prices"
	if run := describe(t, dir, env); run.Commit != head || run.Branch != "prices" || run.CommitMessage != "Round prices (#12)" || run.MergedPR != nil {
		t.Fatalf("got %+v", run)
	}
}

func TestEachStateOfAWorkingTreeIsItsOwnVersion(t *testing.T) {
	dir, head := repository(t)
	clean := describe(t, dir, nil)
	shell(t, dir, "echo 3 > a.go")
	edited, again := describe(t, dir, nil), describe(t, dir, nil)
	if clean.Commit != head || edited.Commit == head || again.Commit != edited.Commit || fmt.Sprint(edited.FilesChanged) != "[a.go]" {
		t.Fatalf("clean %+v, edited %+v", clean, edited)
	}
	if outside := describe(t, t.TempDir(), nil); outside.Commit != "" || outside.Branch != "" {
		t.Fatalf("outside a repository: %+v", outside)
	}
}

func TestLongNamesOfMatrixJobsStayApart(t *testing.T) {
	script := strings.Repeat("pytest tests/é ", 20)
	a, b := Name(script+"(python: 3.11)"), Name(script+"(python: 3.12)")
	if a == b || len([]rune(a)) > 200 {
		t.Errorf("got %q and %q", a, b)
	}
	if got := Name("test:\n  go test"); got != "test: go test" {
		t.Errorf("got %q", got)
	}
}

func TestAShallowTrialMergeStillGivesFiles(t *testing.T) {
	dir, _ := repository(t)
	head := shell(t, dir, `git switch -qc prices; echo 1 > first.go; commit First; echo 3 > a.go; commit "Fix rounding"; git rev-parse HEAD
		git switch -q main; echo 1 > other.go; commit Other
		git switch -qc trial; git -c user.name=t -c user.email=t@example.com merge -q --no-edit prices`)
	for depth, want := range map[string]string{"2": "[first.go] [a.go]", "3": "[] [a.go]"} {
		clone := t.TempDir()
		shell(t, clone, "git clone -q --branch trial --depth "+depth+" 'file://"+dir+"' .")
		run := describe(t, clone, onGitHub(t, "a-trial-merge", `{"pull_request":{"head":{"sha":"`+head+`"}}}`))
		if got := fmt.Sprint(run.FilesAdded, run.FilesChanged); got != want || run.CommitMessage != "Fix rounding" {
			t.Errorf("at depth %s: got %s, %q", depth, got, run.CommitMessage)
		}
	}
}

func TestEditingAnUntrackedSourceMakesANewVersionButAReportDoesNot(t *testing.T) {
	dir, _ := repository(t)
	shell(t, dir, "echo 1 > new.go; echo 1 > report.xml")
	first := describe(t, dir, nil)
	shell(t, dir, "echo 2 > report.xml")
	rerun := describe(t, dir, nil)
	shell(t, dir, "echo 2 > new.go")
	if edited := describe(t, dir, nil); rerun.Commit != first.Commit || edited.Commit == first.Commit {
		t.Errorf("first %s, rerun %s, edited %s", first.Commit, rerun.Commit, edited.Commit)
	}
}
