package failure

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
)

func sample(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name+".log"))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func first(t *testing.T, log string) Failure {
	t.Helper()
	failures, err := Find(strings.NewReader(log))
	if err != nil || len(failures) == 0 {
		t.Fatalf("found %v, %v", failures, err)
	}
	return failures[0]
}

// These fixtures are real output of each tool on small programs, with the folder renamed.
func TestEachToolsOutputHasOneFailure(t *testing.T) {
	const (
		goTest = "TestCents/rounds: Cents(19.99) = 1998, want 1999"
		pytest = "test_default_currency: KeyError: 'currency'"
		tsc    = "user.ts: error TS2339: Property 'address' does not exist on type 'User'."
		cargo  = "lib.rs: error[E0308]: mismatched types: expected `u32`, found `usize`"
	)
	for name, want := range map[string]string{
		"gotest-red": goTest, "gotest-moved": goTest, "gotest-verbose": goTest,
		"pytest-red": pytest, "pytest-moved": pytest,
		"tsc-red": tsc, "tsc-moved": tsc, "tsc-pretty": tsc,
		"cargo-red": cargo, "cargo-moved": cargo,
		"cargo-test": "adds_tax: assertion `left == right` failed left: 119 right: 120",
		"gobuild":    "b.go: undefined: total",
		"eslint":     "l.js: 'total' is not defined no-undef",
		"gcc":        "m.c: ‘total’ undeclared (first use in this function)",
		"ld":         "k.c: undefined reference to `total'",
		"javac":      "Shop.java: cannot find symbol: variable total",
		"jest":       "cart › adds tax: expect(received).toBe(expected) // Object.is equality Expected: 120 Received: 119",
		"mocha":      "cart adds tax: AssertionError [ERR_ASSERTION]: Expected values to be strictly equal: 119 !== 120",
		"node":       "Cannot find module 'left-padder'",
		"python":     "ModuleNotFoundError: No module named 'stripe_client'",
	} {
		if got := InText(sample(t, name)); len(got) != 1 || got[0].Signature != want {
			t.Errorf("%s: got %+v\nwant only %q", name, got, want)
		}
	}
}

func TestPassingOutputAndProseHaveNoFailure(t *testing.T) {
	for _, text := range []string{
		"", sample(t, "gotest-green"), sample(t, "pytest-green"), sample(t, "tsc-green"), sample(t, "cargo-green"),
		"Tests run: 12, Failures: 0, Errors: 0, Skipped: 0\n12 passed, 0 failed\n",
		"How should we handle an error when the upload failed?",
	} {
		if got, err := Find(strings.NewReader(text)); len(got)+len(InText(text)) > 0 || err != nil {
			t.Errorf("%q: got %+v, %v", text, got, err)
		}
	}
}

func onGitHub(lines ...string) string {
	var log strings.Builder
	for line := range strings.Lines(strings.Join(lines, "\n")) {
		log.WriteString("2026-01-02T03:04:05.1234567Z " + line)
	}
	return bom + log.String()
}

func TestTheCauseIsInTheStepThatFailed(t *testing.T) {
	output := sample(t, "pytest-red")
	gitHub := onGitHub(
		"##[group]Run ./setup || true", "##[endgroup]", "setup.c:1:1: error: optional part cannot be built",
		"##[group]Run pytest", "\x1b[36;1mgrep 'a.c:1:1: error: echoed' notes\x1b[0m", "##[endgroup]",
		"lib.c:9:1: warning: error: in a warning", output, "##[error]Process completed with exit code 1.",
		"Post job cleanup.", "fatal: not a git repository")
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.TrimPrefix(gitHub, bom))
	for name, log := range map[string]string{
		"GitHub":  gitHub,
		"gh":      "test\tRun pytest\t" + strings.ReplaceAll(strings.ReplaceAll(gitHub, "\n", "\ntest\tRun pytest\t"), "\x1b", "^["),
		"UTF-16":  wide,
		"CRLF":    strings.ReplaceAll(gitHub, "\n", "\r\n"),
		"CR":      strings.ReplaceAll(gitHub, "\n", "\r"),
		"Docker":  "#7 0.31 " + strings.ReplaceAll(output, "\n", "\n#7 0.31 ") + "\nERROR: failed to solve: process \"pytest\" did not complete successfully: exit code: 1",
		"Travis":  "a.c:1:1: error: ignored\nThe command \"try\" exited with 0.\n" + output + "The command \"pytest\" exited with 1.\nb.c:1:1: error: later\n",
		"rewrite": "a.c:1:1: error: overwritten\rdone\n" + output,
	} {
		got := first(t, log)
		if got.Signature != "test_default_currency: KeyError: 'currency'" || !strings.Contains(got.Excerpt, `return order["currency"]`) {
			t.Errorf("%s: got %+v", name, got)
		}
		if strings.ContainsAny(got.Excerpt, "\x1b\r\ufeff") || strings.Contains(got.Excerpt, "2026-") {
			t.Errorf("%s: excerpt is not clean: %q", name, got.Excerpt)
		}
	}
}

func TestUnrecognisedOutputOfAFailedCommandGivesItsLastWords(t *testing.T) {
	got, err := FindInFailed(strings.NewReader("checking\nthese files need formatting: cart.go\n"))
	if err != nil || len(got) != 1 || got[0].Title != "these files need formatting: cart.go" {
		t.Fatalf("got %+v, %v", got, err)
	}
}

func TestAFailureIsFoundAmongThousandsOfLoggedErrors(t *testing.T) {
	noise := strings.Repeat("[ERROR] could not reach the cache\nretry failed\n", 5000)
	if got := first(t, noise+sample(t, "gotest-red")+noise[:4700]); got.Test != "TestCents/rounds" {
		t.Fatalf("got %+v", got)
	}
}

func TestABinaryLogHasNoFailure(t *testing.T) {
	if got, err := FindInFailed(io.LimitReader(rand.NewChaCha8([32]byte{}), 1<<20)); len(got) > 0 || err != nil {
		t.Fatalf("got %+v, %v", got, err)
	}
}

func TestAReadErrorIsReported(t *testing.T) {
	broken := errors.New("disk failed")
	if _, err := Find(io.MultiReader(strings.NewReader("a\n"), iotest.ErrReader(broken))); !errors.Is(err, broken) {
		t.Fatalf("got %v", err)
	}
}

// heapWatcher notes the live heap as each 8 MiB is read.
type heapWatcher struct {
	io.Reader
	unchecked int
	peak      uint64
}

func (w *heapWatcher) Read(p []byte) (int, error) {
	n, err := w.Reader.Read(p)
	if w.unchecked += n; w.unchecked > 8<<20 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		w.unchecked, w.peak = 0, max(w.peak, stats.HeapAlloc)
	}
	return n, err
}

func repeated(piece string, size int) io.Reader {
	block := strings.Repeat(piece, (64<<10)/len(piece))
	parts := make([]io.Reader, size/len(block))
	for i := range parts {
		parts[i] = strings.NewReader(block)
	}
	return io.MultiReader(parts...)
}

func TestHugeLogsAreReadInBoundedMemory(t *testing.T) {
	for name, filler := range map[string]io.Reader{
		"one line":   repeated("x", 64<<20),
		"binary":     io.LimitReader(rand.NewChaCha8([32]byte{}), 24<<20),
		"all errors": repeated("[ERROR] the cache at the other end of this long line could not be reached in time\n", 24<<20),
	} {
		log := &heapWatcher{Reader: io.MultiReader(filler, strings.NewReader(" cart.c:3:1: error: no member named 'total'"))}
		got, err := Find(log)
		if err != nil || len(got) == 0 || !strings.Contains(got[0].Excerpt, "no member named 'total'") {
			t.Errorf("%s: got %.300v, %v", name, got, err)
		}
		if log.peak == 0 || log.peak > 12<<20 {
			t.Errorf("%s: the heap reached %d bytes", name, log.peak)
		}
	}
}

func FuzzFind(f *testing.F) {
	for _, name := range []string{"gotest-verbose", "pytest-red", "tsc-pretty", "cargo-red", "mocha", "python", "eslint"} {
		f.Add([]byte(sample(f, name)))
	}
	f.Add([]byte(onGitHub("##[group]Run x", "##[endgroup]", "##[error]", "1)", "##[error]Process completed with exit code 1.")))
	f.Fuzz(func(t *testing.T, log []byte) {
		failures, err := FindInFailed(bytes.NewReader(log))
		if err != nil || len(failures) > MaxFailures {
			t.Fatalf("%d failures, %v", len(failures), err)
		}
		for _, got := range failures {
			all := got.Signature + got.Title + got.Excerpt + got.Detail + got.Test + got.Message
			if got.Signature == "" || len(got.Excerpt) > MaxExcerpt || !utf8.ValidString(all) || strings.ContainsAny(all, "\x00\x1b") {
				t.Fatalf("got %+q", got)
			}
			if again := Normalize(got.Signature); again != got.Signature {
				t.Fatalf("%q normalizes to %q", got.Signature, again)
			}
		}
	})
}
