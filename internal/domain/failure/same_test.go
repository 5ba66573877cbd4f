package failure

import (
	"strings"
	"testing"
)

func likeness(t *testing.T, log, trigger string) Likeness {
	t.Helper()
	failures, err := FindInFailed(strings.NewReader(log))
	if err != nil {
		t.Fatal(err)
	}
	var seen Seen
	seen.AddFailures(failures)
	seen.AddLines(log)
	return seen.Match(NewTrigger(trigger))
}

func TestFailuresUnderOneSummaryAreToldApart(t *testing.T) {
	for _, c := range []struct{ fixture, ending, from, to string }{
		{"dotnet-test", "", "Reverses_Entry", "Keeps_Currency"},
		{"dotnet-build", "", "Ledger.Rates", "Ledger.Audit"},
		{"gradle", "", "rates", "audit"},
		{"gradle-configure", "", "plugin", "signing"},
		{"terraform", "Error: Terraform exited with code 1.\n", "retention", "timeout"},
		{"terraform-plain", "::error::Terraform exited with code 1.\n", "queue_name", "region"},
		{"bun", "", "reverses the entry", "never reverses the entry"},
		{"pnpm", "", "rates.json", "audit.json"},
		{"just", "", "rates.db", "audit.db"},
	} {
		log := sample(t, c.fixture) + c.ending
		other := strings.ReplaceAll(log, c.from, c.to)
		for _, trigger := range first(t, log).Signatures() {
			if got := likeness(t, log, trigger); got != Same {
				t.Errorf("%s: %q fits its own log as %d", c.fixture, trigger, got)
			}
			if got := likeness(t, other, trigger); got != Different {
				t.Errorf("%s: %q fits another failure as %d", c.fixture, trigger, got)
			}
		}
	}
}

func TestTheErrorUnderAWrappersLastLineIsTheFailure(t *testing.T) {
	const cause = "Unable to spawn `ledgerctl`"
	for _, ending := range []string{
		`error: script "seed" exited with code 127`,
		"Error: Command failed with exit code 2.",
		"npm error Lifecycle script `seed` failed with error:\nnpm error code 1\nnpm error path /app\nnpm error command failed",
		"task: Failed to run task \"seed\": exit status 1",
		"Error: 3 tests failed",
		"ERROR: found 2 errors in 1 file",
	} {
		if got := InText(cause + "\n" + ending); len(got) != 1 || got[0].Signature != cause || !got[0].Identifies() {
			t.Errorf("%q: got %+v", ending, got)
		}
	}
	// With no line that looks like an error, the wrapper still shows that the command failed.
	if got := InText("rates.json needs regenerating\nerror: script \"seed\" exited with code 1"); len(got) != 1 || got[0].Title != "rates.json needs regenerating" {
		t.Errorf("got %+v", got)
	}
}

func TestEachOfSeveralTestsKeepsItsOwnMessage(t *testing.T) {
	got := InText("error: no rates\n(fail) converts\nerror: expect(received).toBeNull()\n(fail) forgets [1.00ms]\n\n 2 fail\n")
	if len(got) != 2 || got[0].Signature != "converts: no rates" || got[1].Signature != "forgets: expect(received).toBeNull()" {
		t.Fatalf("got %+v", got)
	}
}

func TestAVagueFailureIdentifiesNothing(t *testing.T) {
	for _, output := range []string{
		"error: expect(received).toEqual(expected)", "AssertionError: expected true to be false", "E   assert 3 == 2",
		`error: script "seed" exited with code 1`, "make: *** [Makefile:4: all] Error 2", "Tests: 2 failed, 7 passed",
	} {
		got, _ := FindInFailed(strings.NewReader(output))
		if len(got) != 1 || got[0].Identifies() {
			t.Errorf("%q: got %+v", output, got)
		}
	}
}

func TestTriggersAreGradedByWhatTheyName(t *testing.T) {
	terraform := sample(t, "terraform") + "Error: Terraform exited with code 1.\n"
	for _, c := range []struct {
		log, trigger string
		want         Likeness
	}{
		// Signatures that earlier versions stored.
		{terraform, "Terraform exited with code 1.", Alike},
		{terraform, "│ Error: Unsupported argument", Alike},
		{sample(t, "bun"), "expect(received).toBe(expected)", Alike},
		{sample(t, "dotnet-test"), "Failed! - Failed: 1, Passed: 8, Skipped: 0, Total: 9, Duration: <duration> - Ledger.Tests.dll (net9.0)", Alike},
		{sample(t, "gradle"), "Execution failed for task ':ledger:compileJava'. Could not resolve all files for configuration ':ledger:compileClasspath'.", Alike},
		{sample(t, "gradle-configure"), "A problem occurred configuring root project 'ledger'.", Alike},
		// What a person might type.
		{sample(t, "npm"), "npm error code ERESOLVE", Same},
		{sample(t, "python"), "no module named 'stripe_client'", Same},
		{sample(t, "gotest-red"), "TestCents", Same},
		{sample(t, "gotest-red"), "TestCent", Different},
		{"worker exited with code 137", "exited with code 137", Same},
		{"Error: HTTP 502 error from the mirror", "HTTP 502 error", Same},
		{"anything", " ", Different},
		// Another test whose name ends in the same words.
		{"FAIL: never adds tax\nError: no rates", "adds tax: no rates", Different},
		// With no test named in either log, the values are all there is to go by.
		{"AssertionError: expected 41 to equal 42", "AssertionError: expected 41 to equal 42", Same},
		{"FAIL: adds tax\nAssertionError: expected 41 to equal 42", "AssertionError: expected 41 to equal 42", Alike},
	} {
		if got := likeness(t, c.log, c.trigger); got != c.want {
			t.Errorf("%q: got %d, want %d", c.trigger, got, c.want)
		}
	}
}
