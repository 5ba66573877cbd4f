package toolsteps

import (
	"cmp"
	"testing"

	"github.com/cairn/cairn/pkg/events"
)

func ran(command string, exit int, output string) events.Step {
	return events.Step{Tool: "Bash", Command: command, ExitCode: &exit, Output: output}
}

const (
	lostConnection = `Get "https://forge.example/api": connection reset by peer`
	unknownCommand = "error: unrecognized subcommand 'just'\n\nUsage: quiet <COMMAND>"
	failedTest     = "--- FAIL: TestTotals (0.00s)\n    totals_test.go:12: got 3, want 4\nFAIL"
)

func TestFixes(t *testing.T) {
	t.Parallel()
	edit := events.Step{Tool: "Edit", Files: []string{"totals.go"}}
	for name, c := range map[string]struct {
		steps  []events.Step
		fix    string
		remedy Remedy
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
		}, fix: "docker compose up -d db", remedy: Before},
		"a path in quotes": {steps: []events.Step{
			ran("git add app/[id]/view.tsx && git commit -F - <<'END'\nShow it\nEND", 1, "zsh:1: no matches found: app/[id]/view.tsx"),
			ran(`git add "app/[id]/view.tsx"`, 0, ""),
		}, fix: "'app/[id]/view.tsx'", remedy: Quote},
		"a second try": {steps: []events.Step{ran("forge mr view 7", 1, lostConnection), ran("forge mr view 7", 0, "open")}, fix: "forge mr view", remedy: Retry},
		"another way through": {steps: []events.Step{
			ran("forge mr view 71", 1, lostConnection), ran("forge auth status", 0, "ok"), ran("forge api requests/71", 0, "{}"),
		}, fix: "forge api", remedy: Detour},
		"a cache cleared": {steps: []events.Step{
			ran("make site", 2, "Error: Cannot find module './chunk.js'"), ran("rm -rf .next", 0, ""), ran("make site", 0, "ok"),
		}, fix: "rm -rf .next", remedy: Before},

		"work set aside":       {steps: []events.Step{ran("go test ./...", 1, failedTest), ran("git stash -u && go test ./...", 0, "ok")}},
		"another checkout":     {steps: []events.Step{ran("go test ./...", 1, failedTest), ran("cd ../main && go test ./...", 0, "ok")}},
		"files deleted":        {steps: []events.Step{ran("go test ./...", 1, failedTest), ran("rm -r data", 0, ""), ran("go test ./...", 0, "ok")}},
		"a database wiped":     {steps: []events.Step{ran("go test ./...", 1, failedTest), ran("make db-reset", 0, ""), ran("go test ./...", 0, "ok")}},
		"snapshots accepted":   {steps: []events.Step{ran("npx jest", 1, failedTest), ran("npx jest -u", 0, "ok")}},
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
		attempts := Attempts(Turn{Steps: c.steps})
		if len(attempts) == 0 || attempts[0].Fix != c.fix || c.fix != "" && attempts[0].Remedy != cmp.Or(c.remedy, Instead) {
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
		if attempts := Attempts(Turn{Steps: []events.Step{step}}); len(attempts) != 0 {
			t.Errorf("%+v gave %+v", step, attempts)
		}
	}
}

func TestKeyIgnoresPlumbingAndMachine(t *testing.T) {
	t.Parallel()
	key := func(step events.Step) string { return Attempts(Turn{Steps: []events.Step{step}})[0].Key }
	plain := key(ran("quiet just test", 2, "Exit code 2\n"+unknownCommand))
	if piped := key(ran("cd /home/writer/shop && quiet just test 2>&1 | tail -30", 0, unknownCommand)); piped != plain {
		t.Error("one failure has two keys")
	}
	if key(ran("quiet just test", 1, failedTest)) == plain {
		t.Error("two failures share a key")
	}
}

func TestOneErrorIsPooledAcrossCommands(t *testing.T) {
	t.Parallel()
	key := func(command, output string) string {
		return Attempts(Turn{Steps: []events.Step{ran(command, 1, output)}})[0].Key
	}
	const missing = "Error: Cannot find module 'sharp'\n"
	if key("npm run thumbs", missing+"npm error Lifecycle script `thumbs` failed") != key("make icons", missing+"make: *** [icons] Error 1") {
		t.Error("one missing module has two keys")
	}
	if key("git add a/[x].ts", "zsh:1: no matches found: a/[x].ts") != key("git diff b/[y].ts", "zsh:1: no matches found: b/[y].ts") {
		t.Error("one complaint of the shell has two keys")
	}
	if key("make", "error: permission denied") == key("docker ps -a", "error: permission denied") {
		t.Error("an error that names nothing was pooled across programs")
	}
}

func TestABareAssertionIdentifiesNothing(t *testing.T) {
	t.Parallel()
	if attempts := Attempts(Turn{Steps: []events.Step{ran("npm test", 1, "error: expect(received).toEqual(expected)")}}); len(attempts) != 0 {
		t.Errorf("got %+v", attempts)
	}
}

func TestAFixInTheNextTurn(t *testing.T) {
	t.Parallel()
	earlier := []events.Step{ran("make e2e", 2, "Error: open tls/dev.pem: no such file or directory"), ran("ls tls", 0, "")}
	for name, c := range map[string]struct {
		turn   Turn
		fix    string
		remedy Remedy
	}{
		"by the agent":     {Turn{Steps: []events.Step{ran("make keys", 0, ""), ran("make e2e", 0, "ok")}}, "make keys", Before},
		"told, to prepare": {Turn{Prompt: "you have to run `make keys` first"}, "make keys", Before},
		"told, in place":   {Turn{Prompt: "don't call `make e2e`, use `./scripts/e2e.sh`"}, "./scripts/e2e.sh", Instead},
		"told, but unsafe": {turn: Turn{Prompt: "run `git reset --hard` first"}},
		"only mentioned":   {turn: Turn{Prompt: "what does `make keys` do?"}},
		"mended unseen":    {turn: Turn{Prompt: "try now", Steps: []events.Step{ran("make e2e", 0, "ok")}}},
	} {
		c.turn.Earlier = earlier
		attempts := Attempts(c.turn)
		if c.fix == "" && len(attempts) != 0 || c.fix != "" && (len(attempts) != 1 || attempts[0].Fix != c.fix || attempts[0].Remedy != c.remedy) {
			t.Errorf("%s: got %+v", name, attempts)
		}
	}
}

func TestACheckThatAPersonHadToRun(t *testing.T) {
	t.Parallel()
	edit := events.Step{Tool: "Edit"}
	for name, c := range map[string]struct {
		turn Turn
		want string
	}{
		"named":                    {Turn{Earlier: []events.Step{edit}, Prompt: "pnpm run typecheck is failing"}, "pnpm run typecheck"},
		"pasted":                   {Turn{Prompt: "[lint] a.go:3:1: unused (x)\n1 issues", Steps: []events.Step{ran("just lint | tail", 0, "")}}, "just lint"},
		"already run":              {Turn{Earlier: []events.Step{edit, ran("make test", 0, "ok")}, Prompt: "make test fails for me"}, ""},
		"a bug report":             {Turn{Prompt: "make test fails on a fresh clone"}, ""},
		"a request, with no fault": {Turn{Earlier: []events.Step{edit}, Prompt: "now run make lint"}, ""},
	} {
		got := ""
		for _, attempt := range Attempts(c.turn) {
			got = attempt.Fix
		}
		if got != c.want {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestAnUnsafeFixThatWasStoredIsNotTaught(t *testing.T) {
	t.Parallel()
	stored := Attempt{Command: "make test", Error: "TestTotals", Fix: "git stash && make test", Remedy: Instead}
	if memory, found := Lesson([]Attempt{stored, stored}); found {
		t.Errorf("taught %+v", memory)
	}
}

func FuzzAttempts(f *testing.F) {
	f.Add("cd a && B=1 c", "error: x not found", "sh -c 'c'")
	f.Fuzz(func(t *testing.T, first, output, second string) {
		for _, attempt := range Attempts(Turn{Steps: []events.Step{ran(first, 1, output), ran(second, 0, "")}}) {
			if attempt.Command == "" || attempt.Fix == attempt.Command && attempt.Remedy != Retry || len(attempt.Signatures) == 0 {
				t.Fatalf("attempt = %+v", attempt)
			}
		}
	})
}
