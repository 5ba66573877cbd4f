package toolsteps

import (
	"testing"

	"github.com/cairn/cairn/pkg/events"
)

func ran(command string, exit int, output string) events.Step {
	return events.Step{Tool: "Bash", Command: command, ExitCode: &exit, Output: output}
}

const (
	unknownCommand = "error: unrecognized subcommand 'just'\n\nUsage: quiet <COMMAND>"
	failedTest     = "--- FAIL: TestTotals (0.00s)\n    totals_test.go:12: got 3, want 4\nFAIL"
)

func TestFixes(t *testing.T) {
	t.Parallel()
	edit := events.Step{Tool: "Edit", Files: []string{"totals.go"}}
	for name, c := range map[string]struct {
		steps    []events.Step
		fix      string
		prepares bool
	}{
		"wrapper dropped":         {steps: []events.Step{ran("quiet just test 2>&1", 2, unknownCommand), ran("just test 2>&1", 0, "ok")}, fix: "just test"},
		"status hidden by a pipe": {steps: []events.Step{ran("quiet just test | tail -5", 0, unknownCommand), ran("just test | tail -5", 0, "ok")}, fix: "just test"},
		"got as far as the tests": {steps: []events.Step{ran("quiet just test", 2, unknownCommand), ran("just test", 1, failedTest)}, fix: "just test"},
		"another program": {steps: []events.Step{
			ran(`bash -lc 'python tools/gen.py'`, 127, "bash: python: command not found"), ran("which python3", 0, "/usr/bin/python3"), ran("python3 tools/gen.py", 0, ""),
		}, fix: "python3 tools/gen.py"},
		"a launcher": {steps: []events.Step{
			ran("pytest --version && pytest -q", 127, "zsh:1: command not found: pytest"), ran("which pytest", 1, ""), ran("uv run pytest tests/unit", 0, "3 passed"),
		}, fix: "uv run pytest"},
		"another script": {steps: []events.Step{ran("npm run check", 1, `npm error Missing script: "check"`), ran("npm run typecheck", 0, "")}, fix: "npm run typecheck"},
		"variable added": {steps: []events.Step{ran("go test ./...", 1, failedTest), ran("TZ=UTC go test ./...", 0, "ok")}, fix: "TZ=UTC go test ./..."},
		"flag added": {steps: []events.Step{
			ran("npm install", 1, "npm error ERESOLVE unable to resolve dependency tree"), ran("npm install --legacy-peer-deps", 0, "added 3 packages"),
		}, fix: "npm install --legacy-peer-deps"},
		"something to run first": {steps: []events.Step{
			ran("make test", 2, "Error: connect ECONNREFUSED 127.0.0.1:5432"), ran("docker compose up -d db", 0, ""), ran("make test", 0, "ok"),
		}, fix: "docker compose up -d db", prepares: true},

		"edit and retest":      {steps: []events.Step{ran("go test ./...", 1, failedTest), edit, ran("go test ./...", 0, "ok")}},
		"edit and vary":        {steps: []events.Step{ran("go test ./...", 1, failedTest), edit, ran("go test -count=1 ./...", 0, "ok")}},
		"edit by shell":        {steps: []events.Step{ran("go test ./...", 1, failedTest), ran("sed -i s/3/4/ totals.go", 0, ""), ran("go test ./...", 0, "ok")}},
		"flaky":                {steps: []events.Step{ran("go test ./...", 1, failedTest), ran("go test ./...", 0, "ok")}},
		"flaky, and now loud":  {steps: []events.Step{ran("go test ./...", 1, failedTest), ran("go test -v ./...", 0, "ok")}},
		"fewer tests":          {steps: []events.Step{ran("go test ./...", 1, failedTest), ran("go test ./... -run TestOther", 0, "ok")}},
		"another job":          {steps: []events.Step{ran("npm run lint", 1, "error: unused variable in lint target"), ran("npm run build", 0, "")}},
		"another tool":         {steps: []events.Step{ran("mypy src", 1, "src/a.py:3: error: Name 'x' is not defined"), ran("pytest src", 0, "3 passed")}},
		"the check is skipped": {steps: []events.Step{ran("git push", 1, "error: pre-push hook failed"), ran("git push --no-verify", 0, "")}},
		"the same error":       {steps: []events.Step{ran("quiet just test", 2, unknownCommand), ran("quiet just test --all", 2, unknownCommand)}},
	} {
		attempts := Attempts(c.steps)
		if len(attempts) == 0 || attempts[0].Fix != c.fix || attempts[0].Prepares != c.prepares {
			t.Errorf("%s: got %+v, want fix %q", name, attempts, c.fix)
		}
	}
}

func TestNotFailures(t *testing.T) {
	t.Parallel()
	for _, step := range []events.Step{
		ran("cat build.log", 0, failedTest),
		ran("gh run view 12 --log-failed | tail", 0, failedTest),
		ran("grep -r totals .", 1, ""),
		ran("make deploy", 1, "The user doesn't want to proceed with this tool use."),
		{Tool: "Read", Output: unknownCommand},
	} {
		if attempts := Attempts([]events.Step{step}); len(attempts) != 0 {
			t.Errorf("%+v gave %+v", step, attempts)
		}
	}
}

func TestKeyIgnoresPlumbingAndMachine(t *testing.T) {
	t.Parallel()
	key := func(step events.Step) string { return Attempts([]events.Step{step})[0].Key }
	plain := key(ran("quiet just test", 2, "Exit code 2\n"+unknownCommand))
	if piped := key(ran("cd /home/writer/shop && quiet just test 2>&1 | tail -30", 0, unknownCommand)); piped != plain {
		t.Error("one failure has two keys")
	}
	if key(ran("quiet just test", 1, failedTest)) == plain {
		t.Error("two failures share a key")
	}
}

func FuzzAttempts(f *testing.F) {
	f.Add("cd a && B=1 c", "error: x not found", "sh -c 'c'")
	f.Fuzz(func(t *testing.T, first, output, second string) {
		for _, attempt := range Attempts([]events.Step{ran(first, 1, output), ran(second, 0, "")}) {
			if attempt.Command == "" || attempt.Fix == attempt.Command || len(attempt.Signatures) == 0 {
				t.Fatalf("attempt = %+v", attempt)
			}
		}
	})
}
