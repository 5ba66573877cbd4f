package e2e_test

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/cairn/cairn/internal/platform/config"
	"github.com/cairn/cairn/internal/testkit/githubtest"
	"github.com/cairn/cairn/internal/testkit/servertest"
	"github.com/cairn/cairn/internal/testkit/testrig"
	"github.com/cairn/cairn/pkg/client"
	"github.com/cairn/cairn/pkg/events"
	"github.com/cairn/cairn/pkg/schema"
)

// ciLog is the path of a real tool's output.
func ciLog(name string) string {
	return filepath.Join(packageDir, "..", "internal", "domain", "failure", "testdata", name+".log")
}

func ciLogText(name string) string { return string(testrig.Must(os.ReadFile(ciLog(name)))) }

func ciExitStatus(err error) int {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode()
	}
	return 0
}

func TestCIAFixedFailureIsAnsweredWithItsFix(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	sh := shellOn(s, s.AdminToken)
	tools := []string{"gotest", "pytest", "tsc", "cargo"}
	for _, tool := range tools {
		sh.run("run", "--log", ciLog(tool+"-red"), "--job", tool, "--commit", "red")
		sh.run("run", "--log", ciLog(tool+"-green"), "--job", tool, "--commit", "green", "--commit-message", "Repair "+tool)
	}
	sh.run("run", "--log", ciLog("jest"), "--job", "jest", "--commit", "red")
	sh.run("run", "--log", os.DevNull, "--status", "passed", "--job", "jest", "--commit", "red")
	sh.run("run", "--log", os.DevNull, "--status", "0", "--job", "jest", "--commit", "green", "--commit-message", "Repair nothing")
	mustContain(t, sh.run("distill", "--dry-run"), "Runs read: 11. Memories created: 5,")
	mustContain(t, sh.run("distill"), "Runs read: 11. Memories created: 5,")
	mustContain(t, sh.run("distill"), "Runs read: 0. Memories created: 0, reinforced: 0, updated: 0")

	fix := func(log string) string {
		stdout, stderr, err := sh.try(log, "fix")
		if err != nil {
			t.Fatalf("%v: %s", err, stderr)
		}
		return stdout + stderr
	}
	for _, tool := range tools {
		wide := testrig.Must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(ciLogText(tool + "-moved")))
		for _, log := range []string{ciLogText(tool + "-moved"), wide} {
			answer := fix(log)
			if mustContain(t, answer, "has seen this failure", "Repair "+tool); strings.Count(answer, "Fixed by") != 1 {
				t.Errorf("want one fix:\n%s", answer)
			}
		}
	}
	if answer := fix(ciLogText("jest")); !strings.Contains(answer, "is flaky") || strings.Contains(answer, "Fixed by") {
		t.Errorf("a flaky test gives:\n%s", answer)
	}
	mustContain(t, fix(ciLogText("ld")), "No fix is known for: k.c: undefined reference")
	if o := testrig.Must(s.Client.Failures(t.Context())); len(o.Failures) != 4 || len(o.Flaky) != 1 {
		t.Errorf("got %+v", o)
	}
}

func TestCITheActionKeepsMatrixJobsApartAndWritesTheSummary(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	summary := filepath.Join(t.TempDir(), "summary.md")
	const secret = "only-this-job-knows"
	sh := shellOn(s, s.AdminToken, "PATH="+filepath.Dir(cairnBinary(t))+":"+os.Getenv("PATH"), "GITHUB_ACTIONS=true", "GITHUB_JOB=test",
		"GITHUB_REF_NAME=main", "GITHUB_STEP_SUMMARY="+summary, "DEPLOY_TOKEN="+secret, "RUNNER_TEMP="+t.TempDir())
	step := func(commit, version, log, status string) (string, int) {
		action := exec.Command("bash", filepath.Join(packageDir, "..", "action", "run.sh"))
		action.Dir, action.Env = sh.dir, append(sh.env, "GITHUB_SHA="+commit, "GITHUB_RUN_ID="+commit, "LOG="+ciLog(log), "STATUS="+status,
			"STEP_MATRIX={\n  \"python\": \""+version+"\"\n}", "STEP_SCRIPT=cat \"$LOG\"\necho $DEPLOY_TOKEN\nexit $STATUS")
		output, err := action.CombinedOutput()
		return string(output), ciExitStatus(err)
	}
	step("c1", "3.11", "pytest-red", "1")
	step("c2", "3.12", "pytest-green", "0")
	step("c3", "3.11", "pytest-green", "0")
	sh.run("distill")
	output, status := step("c4", "3.11", "pytest-moved", "3")
	if status != 3 {
		t.Errorf("the step ended with %d", status)
	}
	mustContain(t, output, ciLogText("pytest-moved"), secret, "Fixed by commit c3", "(python: 3.11)")
	page := string(testrig.Must(os.ReadFile(summary)))
	if mustContain(t, page, "knows no fix yet", "KeyError: 'currency'", "Fixed by commit c3"); strings.Contains(page, secret) {
		t.Errorf("the summary holds a secret:\n%s", page)
	}
}

func TestCIAStepIsItsOwnWhenCairnIsDown(t *testing.T) {
	t.Parallel()
	sh := newShell(t, "CI=true", "CAIRN_PROJECT=shop")
	for script, want := range map[string]int{"exit 0": 0, "exit 7": 7, "kill -KILL $$": 137} {
		stdout, stderr, err := sh.try("in", "run", "--", "sh", "-c", "cat; echo err >&2; "+script)
		if mustContain(t, stderr, "err\n", "not reported"); stdout != "in" || ciExitStatus(err) != want {
			t.Errorf("%s: printed %q and ended with %v", script, stdout, err)
		}
	}
	if _, _, err := sh.try("", "run", "--", "no-such-program"); ciExitStatus(err) != 127 {
		t.Errorf("a missing program gives %v", err)
	}
	sh.run("run", "--log", ciLog("gcc"))
	mustContain(t, sh.fail("run", "--log", "missing.log"), "missing.log")

	cancelled := sh.command("run", "--", "sh", "-c", `trap "exit 9" TERM; echo ready; while :; do sleep 0.1; done`)
	output := bufio.NewReader(testrig.Must(cancelled.StdoutPipe()))
	if err := cancelled.Start(); err != nil {
		t.Fatal(err)
	}
	testrig.Must(output.ReadString('\n'))
	if err := errors.Join(cancelled.Process.Signal(syscall.SIGTERM), cancelled.Wait()); ciExitStatus(err) != 9 {
		t.Errorf("after SIGTERM: %v", err)
	}

	s := servertest.Start(t)
	sh.env = append(sh.env, "CAIRN_URL="+s.URL, "CAIRN_TOKEN="+s.AdminToken)
	sh.run("run", "--", "true")
	mustContain(t, sh.run("distill"), "Runs read: 6.") // the five that waited, and this one
}

func TestCIALogOverTheLimitIsRefusedAndRunSendsItsEnd(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	log := strings.Repeat("x", events.MaxLogBytes) + "\n" + ciLogText("gcc")
	_, err := s.Client.ExplainLog(t.Context(), log)
	if problem, ok := errors.AsType[*schema.Problem](err); !ok || problem.Status != http.StatusRequestEntityTooLarge || !strings.Contains(problem.Detail, "64 MiB") {
		t.Errorf("got %v", err)
	}
	if found, err := s.Client.ExplainLog(t.Context(), ""); err != nil || found == nil || len(found) > 0 {
		t.Errorf("an empty log gives %v, %v", found, err)
	}
	_, stderr, _ := shellOn(s, s.AdminToken).try(log, "run", "--log", "-", "--timeout", "2m")
	mustContain(t, stderr, "only its end", "as a failure")
	s.Settle()
	if o := testrig.Must(s.Client.Failures(t.Context())); len(o.Failures) != 1 || !strings.Contains(o.Failures[0].Title, "undeclared") {
		t.Errorf("got %+v", o)
	}
}

func TestCITheWebhookNeedsItsSignature(t *testing.T) {
	t.Parallel()
	api := githubtest.Start(t, map[string][]githubtest.Job{"1": {{ID: 1, Name: "types", Conclusion: "failure", Log: ciLogText("tsc-red")}}})
	s := servertest.Start(t, func(settings *config.Settings) {
		own := settings.Project
		own.GitHub = config.GitHub{APIURL: api.URL, Token: githubtest.Token, WebhookSecret: "shared"}
		settings.GitHub.APIURL, settings.Projects[testrig.Project] = api.URL, own
	})
	body := githubtest.Webhook(1, "failure", "abcdef0", "Add addresses")
	for _, c := range []struct {
		project, event, signature string
		want                      int
	}{
		{testrig.Project, "workflow_run", "", http.StatusUnauthorized},
		{testrig.Project, "workflow_run", githubtest.Sign(body, "wrong"), http.StatusUnauthorized},
		{"no-secret", "workflow_run", githubtest.Sign(body, ""), http.StatusUnauthorized},
		{testrig.Project, "ping", githubtest.Sign(body, "shared"), http.StatusOK},
		{testrig.Project, "workflow_run", githubtest.Sign(body, "shared"), http.StatusAccepted},
	} {
		request := testrig.Must(http.NewRequest(http.MethodPost, s.URL+"/v1/projects/"+c.project+"/webhooks/github", bytes.NewReader(body)))
		request.Header.Set("X-GitHub-Event", c.event)
		request.Header.Set("X-Hub-Signature-256", c.signature)
		reply := testrig.Must(http.DefaultClient.Do(request))
		if said := testrig.Must(io.ReadAll(reply.Body)); reply.StatusCode != c.want {
			t.Errorf("%+v: got %d, %s", c, reply.StatusCode, said)
		}
		reply.Body.Close()
	}
	testrig.Eventually(t, "the job is fetched", func() bool { return testrig.Must(s.Client.Failures(t.Context())).Undistilled == 1 })
	if pass := testrig.Must(s.Client.Distill(t.Context(), client.DistillOptions{})); pass.Created != 1 {
		t.Errorf("got %+v", pass)
	}
}
