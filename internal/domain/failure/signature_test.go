package failure

import (
	"slices"
	"strings"
	"testing"
)

func TestSignaturesIgnoreWhereAndWhen(t *testing.T) {
	for _, pair := range [][2]string{
		{"a.go:3:1: undefined: total", "a.go:41:17: undefined: total"},
		{"syntax error on line 3", "syntax error on line 40"},
		{"open /tmp/TestLoad123456/001/app.yaml: no such file", "open /var/folders/x1/T/TestLoad99/002/app.yaml: no such file"},
		{"cannot lock /tmp/tmp.aZkq", "cannot lock /tmp/tmp.Bwwo"},
		{`cannot read C:\Users\ci\app\main.py`, "cannot read /home/runner/work/app/app/main.py"},
		{"timed out after 1.5s", "timed out after 1m30s"},
		{"dial tcp 127.0.0.1:40123: refused", "dial tcp 10.1.2.3:51000: refused"},
		{"nil map at 0xc000123456", "nil map at 0x7ffe01"},
		{"no order 0b9e1f6e-3c1a-4a55-9c1e-2f6d1b7a9c10 in 9fceb02d", "no order 7d2c4a90-1111-4a55-9c1e-aaaaaaaaaaaa in 03be771a"},
		{"stale at 2026-01-02T03:04:05Z in pid 12", "stale at 2026-03-09T10:00:00.5Z in pid 977"},
	} {
		if a, b := Normalize(pair[0]), Normalize(pair[1]); a != b {
			t.Errorf("%q differs from %q", a, b)
		}
	}
}

func TestSignaturesTellErrorsApart(t *testing.T) {
	long := strings.Repeat("a very long type ", 30)
	for _, pair := range [][2]string{
		{"undefined: total", "undefined: count"},
		{"error TS2339: bad", "error TS2345: bad"},
		{"ECONNREFUSED 127.0.0.1:5432", "ECONNREFUSED 127.0.0.1:6379"},
		{"HTTP 403", "HTTP 502"},
		{"Cents(1) = 99, want 100", "Cents(1) = 0, want 100"},
		{"open /home/ci/app.yaml: denied", "open /home/ci/keys.yaml: denied"},
		{"POST /api/orders gave 500", "POST /api/users gave 500"},
		{long + "has no name", long + "has no size"},
	} {
		if a := Normalize(pair[0]); a == Normalize(pair[1]) || len(a) > maxSignature {
			t.Errorf("%q and %q give %q", pair[0], pair[1], a)
		}
	}
}

func TestOnePastedLineSharesASignatureWithTheWholeLog(t *testing.T) {
	for name, pasted := range map[string]string{
		"pytest-red": "FAILED test_billing.py::test_default_currency - KeyError: 'currency'",
		"python":     "E   ModuleNotFoundError: No module named 'stripe_client'",
		"tsc-red":    "src/other.ts(90,1): error TS2339: Property 'address' does not exist on type 'User'.",
	} {
		known := first(t, sample(t, name)).Signatures()
		if got := first(t, pasted).Signatures(); !slices.ContainsFunc(got, func(s string) bool { return slices.Contains(known, s) }) {
			t.Errorf("%s: %q has none of %q", name, got, known)
		}
	}
}

func TestAFailedComparisonIsKnownOnlyByItsTest(t *testing.T) {
	if got := first(t, "FAILED t.py::test_a - AssertionError: assert 'a' == 'b'").Signatures(); len(got) != 1 {
		t.Fatalf("got %q", got)
	}
}
