package e2e_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cairn/cairn/internal/testkit/servertest"
	"github.com/cairn/cairn/internal/testkit/testrig"
	"github.com/cairn/cairn/pkg/schema"
)

func TestCIAFixThatIsNotCommittedIsNotTheCommitThatFailed(t *testing.T) {
	t.Parallel()
	d := newDeveloper(t, servertest.Start(t))
	d.write("rates.go", "broken\n")
	d.git("add", "--all")
	d.git("commit", "--message=Break the rates")
	checks := map[string]string{
		"edit":      `grep -q mended rates.go || { echo "Error: rates.go is broken"; exit 1; }`,
		"untracked": `test -f tariffs.go || { echo "Error: tariffs.go is missing"; exit 1; }`,
	}
	run := func(job string) error {
		_, _, err := d.try("", "run", "--job", job, "--", "sh", "-c", checks[job])
		return err
	}
	if run("edit") == nil || run("untracked") == nil {
		t.Fatal("a check passed before its fix")
	}
	d.write("tariffs.go", "new\n")
	err := run("untracked")
	d.write("rates.go", "mended\n")
	if err := errors.Join(err, run("edit")); err != nil {
		t.Fatal(err)
	}
	d.server.Settle()
	d.run("distill")

	for file, problem := range map[string]string{"rates.go": "is broken", "tariffs.go": "is missing"} {
		answer := d.run("fix", "Error: "+file+" "+problem)
		mustContain(t, answer, "has seen this failure", "Fixed by uncommitted changes on", "which changed `"+file+"`")
		mustNotContain(t, answer, "Break the rates")
	}
	failures := testrig.Must(d.server.Client.Failures(t.Context())).Failures
	for _, failure := range failures {
		if len(failure.Fix) != 1 || failure.Fix[0].Message != "" || !strings.Contains(failure.Fix[0].Commit, "+") {
			t.Errorf("got %+v", failure)
		}
	}
	if len(failures) != 2 {
		t.Errorf("got %+v", failures)
	}
}

func TestCIAnotherFailureUnderTheSameLastLineHasNotBeenSeenBefore(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	sh := shellOn(s, s.AdminToken)
	const lastLine = "Error: Terraform exited with code 1.\n"
	known := ciLogText("terraform") + lastLine
	report := func(log, commit, status string) {
		if _, stderr, err := sh.try(log, "run", "--job", "plan", "--commit", commit, "--commit-message", "Drop the retention", "--status", status, "--log", "-"); err != nil {
			t.Fatal(err, stderr)
		}
	}
	fix := func(log string) string {
		stdout, _, _ := sh.try(log, "fix")
		return stdout
	}
	report(known, "c1", "failure")
	report("", "c2", "success")
	s.Settle()
	sh.run("distill")
	mustContain(t, fix(known), "has seen this failure", "Drop the retention")
	other := ciLogText("terraform-plain") + lastLine
	mustNotContain(t, fix(other), "has seen this failure")

	// An earlier version stored the last line as the trigger. Its memory is still found, but not vouched for.
	mustCall[schema.Memory](s, http.MethodPost, "/memories", schema.NewMemory{
		Type: schema.TypeMistake, Title: "Declare the queue", Content: "Fixed by declaring the queue.",
		Triggers: schema.Triggers{Errors: []string{"Terraform exited with code 1."}},
	})
	s.Settle()
	mustContain(t, fix(other), "cannot tell whether this is the same failure", "Declare the queue")
}

// releaseArchive is laid out as scripts/dist.sh lays one out.
func releaseArchive(name, program string) []byte {
	var archive bytes.Buffer
	zipped := gzip.NewWriter(&archive)
	files := tar.NewWriter(zipped)
	err := files.WriteHeader(&tar.Header{Name: name + "/cairn", Mode: 0o755, Size: int64(len(program))})
	testrig.Must(files.Write([]byte(program)))
	testrig.Must(0, errors.Join(err, files.Close(), zipped.Close()))
	return archive.Bytes()
}

func TestCITheActionTakesAReleaseOnlyIfItsChecksumMatches(t *testing.T) {
	t.Parallel()
	assets := map[string][]byte{}
	for version, folder := range map[string]string{"v1.0.0": "download/v1.0.0", "v2.0.0": "latest/download", "v3.0.0": "download/v3.0.0"} {
		folder = "/acme/cairn/releases/" + folder + "/"
		for _, platform := range []string{"linux_amd64", "darwin_arm64"} {
			name := "cairn_" + version + "_" + platform
			archive := releaseArchive(name, "#!/bin/sh\necho "+name+"\n")
			assets[folder+"checksums.txt"] = fmt.Appendf(assets[folder+"checksums.txt"], "%x  %s.tar.gz\n", sha256.Sum256(archive), name)
			if version == "v3.0.0" {
				archive = releaseArchive(name, "#!/bin/sh\necho tampered\n")
			}
			assets[folder+name+".tar.gz"] = archive
		}
	}
	releases := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if asset, ok := assets[r.URL.Path]; ok {
			_, _ = w.Write(asset)
		} else {
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(releases.Close)

	for settings, want := range map[string][]string{
		"RUNNER_OS=macOS RUNNER_ARCH=ARM64 ACTION_REF=v1.0.0":                  {"cairn_v1.0.0_darwin_arm64"},
		"RUNNER_OS=Linux RUNNER_ARCH=X64 ACTION_REF=main":                      {"cairn_v2.0.0_linux_amd64"},
		"RUNNER_OS=Linux RUNNER_ARCH=X64 ACTION_REF=v2.0.0 STEP_VERSION=1.0.0": {"cairn_v1.0.0_linux_amd64"},
		"RUNNER_OS=macOS RUNNER_ARCH=ARM64 ACTION_REF=v3.0.0":                  {"does not match its checksum", "::warning::", "ran alone"},
		"RUNNER_OS=Windows RUNNER_ARCH=X64":                                    {"no archive for windows_amd64", "::warning::", "ran alone"},
		"RUNNER_OS=Linux RUNNER_ARCH=X64 ACTION_REF=v9.0.0":                    {"No release", "::warning::", "ran alone"},
	} {
		steps := exec.Command("bash", "-c", "bash install.sh download; bash run.sh")
		steps.Dir = filepath.Join(packageDir, "..", "action")
		steps.Env = slices.Concat(strings.Fields(settings), []string{
			"PATH=/usr/bin:/bin", "HOME=" + t.TempDir(), "RUNNER_TEMP=" + t.TempDir(), "GITHUB_SERVER_URL=" + releases.URL,
			"ACTION_REPOSITORY=acme/cairn", "CAIRN_TOKEN=some", "GITHUB_JOB=test", "STEP_SCRIPT=echo ran alone",
		})
		output := string(testrig.Must(steps.CombinedOutput()))
		mustContain(t, output, want...)
		mustNotContain(t, output, "tampered")
	}
}
