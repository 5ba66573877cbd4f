package extract

import (
	"slices"
	"strings"
	"testing"

	"github.com/cairn/cairn/pkg/schema"
)

func isRule(lesson Lesson) bool {
	return lesson.Basis == schema.BasisStated && lesson.Confidence == schema.ConfidenceStated
}

func TestRulesInPrompts(t *testing.T) {
	t.Parallel()
	for _, prompt := range []string{
		"Never edit the generated client by hand.",
		"never use floats for prices",
		"No, we always squash before merging.",
		"From now on, put migrations in db/changes.",
		"Going forward every endpoint needs a rate limit.",
		"We use pnpm here, not npm.",
		"We use Vitest for unit tests.",
		"Use tabs instead of spaces in this repo.",
		"Please don't ever force-push to main.",
		"Remember that staging shares its database with the demo site.",
		"Our convention is one test file for each handler.",
		"All timestamps must be UTC.",
		"I prefer table-driven tests over separate functions.",
		"We don't use default exports.",
		"Stop using moment, we switched to date-fns.",
		"Make sure to always run the formatter before committing.",
		"Customer emails should never appear in logs.",
		"Fix the failing test. And never skip tests to get CI green.",
		"We decided to keep sessions in Redis.",
		"In this project, prices are stored as integer cents.",
		"The checkout service is called till in the code.",
		"We call the nightly import job the harvester.",
		"Feature flags live in config/flags.yaml.",
		"Correction: the upload limit is 50 MB, not 20 MB.",
		"Actually, we no longer deploy on Fridays.",
		"Don't use mocks for the database, we run tests against real Postgres.",
		"Can you add the endpoint? Remember: handlers never touch the database directly.",
		"Our rules:\n- Always wrap errors with context",
		"Always use pnpm.",
		"We never deploy on Fridays, so can you schedule it for Monday?",
	} {
		if lessons := extractFrom(t, Turn{Prompt: prompt, Response: "Understood."}).Lessons; len(lessons) != 1 || !isRule(lessons[0]) {
			t.Errorf("%q gave %+v", prompt, lessons)
		}
	}
}

func TestRequestsAndReportsAreNotRules(t *testing.T) {
	t.Parallel()
	for _, prompt := range []string{
		"Never mind, leave the header as it is.",
		"Should we always retry on a 503?",
		"The spinner never stops and the page always shows zero.",
		"We never got the webhook yesterday.",
		"Don't touch the tests for now.",
		"Use the blue icon on the settings page.",
		"Add a check so that the name must not be empty.",
		"It looks like the handler is called twice.",
		"The hook is called after the commit finishes.",
		"Maybe we should always log the request id.",
		"That's the rule from now on.",
		"Always the same error when I open the page.",
		"Never seen this warning before.",
		"I don't know why we use two queues.",
		"```\n// never call this twice in one process\n```",
		"# Plan\n\nRewrite the header.\n\n- Always show the logo on the left\n- Never wrap the title text",
	} {
		if lessons := extractFrom(t, Turn{Prompt: prompt, Response: "Done."}).Lessons; slices.ContainsFunc(lessons, isRule) {
			t.Errorf("%q gave %+v", prompt, lessons)
		}
	}
}

func TestRuleKeepsItsReasonAndDropsTheErrand(t *testing.T) {
	t.Parallel()
	lesson := onlyLesson(t, Turn{Prompt: "No, never retry a charge. It isn't idempotent at the gateway. Now fix the charge test."})
	if lesson.Content != "Never retry a charge. It isn't idempotent at the gateway." || lesson.Title != "Never retry a charge" || lesson.Corrects {
		t.Errorf("lesson = %+v", lesson)
	}
}

func TestCorrectionsAreMarked(t *testing.T) {
	t.Parallel()
	for prompt, corrects := range map[string]bool{
		"Scratch that. Always deploy from the release branch.": true,
		"We no longer use Jest, we use Vitest.":                true,
		"Correction: the session timeout is 60 minutes.":       true,
		"Always deploy from the release branch.":               false,
	} {
		if lesson := onlyLesson(t, Turn{Prompt: prompt}); lesson.Corrects != corrects {
			t.Errorf("%q: Corrects = %v", prompt, lesson.Corrects)
		}
	}
}

func TestDecisions(t *testing.T) {
	t.Parallel()
	const opening = "Shoppers see coupons stack into negative totals."
	for name, turn := range map[string]Turn{
		"labelled": {Prompt: "Yes, and the larger one applies.", Previous: "One coupon an order?",
			Response: "Settled: an order takes one coupon, and the larger discount applies when two are entered."},
		"restated after a ruling": {Prompt: "No, the larger one.", Previous: "The first coupon entered, then?",
			Response: "Got it: an order takes one coupon, and the larger discount applies when two are entered."},
		"recapped as a list": {Prompt: "Right. Write that down.", Previous: "One coupon an order?",
			Response: "Final coupon policy:\n- an order takes one coupon\n- the larger discount applies when two are entered"},
		"accepted": {Prompt: "Exactly, go with that.",
			Previous: "I looked at the basket. An order should only take one coupon, and the larger discount wins."},
	} {
		turn.Opening = opening
		lesson := onlyLesson(t, turn)
		if lesson.Type != schema.TypeConvention || lesson.Basis != schema.BasisStated ||
			!strings.Contains(lesson.Content, "larger discount") || !strings.HasSuffix(lesson.Content, "Context: "+opening) {
			t.Errorf("%s: %+v", name, lesson)
		}
	}
}

func TestNothingIsSettledBy(t *testing.T) {
	t.Parallel()
	const proposal = "An order should only take one coupon, and the larger discount wins."
	for name, turn := range map[string]Turn{
		"a bare yes":          {Prompt: "yes", Previous: proposal},
		"a doubt":             {Prompt: "Right, but what about gift cards?", Previous: proposal},
		"approving some work": {Prompt: "Perfect, ship it.", Previous: "I renamed the basket helpers and moved them into one file."},
		"a status recap":      {Prompt: "recap please", Previous: proposal, Response: "Recap of the changes: renamed two basket helpers, moved files, reworded comments."},
	} {
		if result := extractFrom(t, turn); len(result.Lessons) != 0 {
			t.Errorf("%s gave %+v", name, result.Lessons)
		}
	}
}

func TestRetractionFindsItsClaim(t *testing.T) {
	t.Parallel()
	claims := []string{
		"The export is slow because `loadRows` runs one query for each invoice line.",
		"The login loop is caused by the proxy stripping the session cookie.",
	}
	for _, c := range []struct {
		response string
		index    int
		aim      Aim
	}{
		{"I was wrong about the proxy stripping the cookie. It arrives intact.", 1, Hits},
		{"My earlier diagnosis was wrong: `loadRows` batches its queries. The time goes into rendering.", 0, Hits},
		{"The cookie and the proxy were a red herring. The login loop comes from clock skew.", 1, Hits},
		{"I was wrong earlier, the proxy is not the cause.", 1, Hits},
		{"My diagnosis was wrong. The real cause is clock skew.", 1, Doubtful},
		{"I was wrong about the button colour.", 0, Misses},
		{"I was wrong about the port number. The proxy stripping the session cookie is still the cause of the login loop.", 0, Misses},
	} {
		retraction, found := FindRetraction(c.response)
		if index, aim := retraction.Target(claims); !found || index != c.index || aim != c.aim {
			t.Errorf("%q: found %v, claim %d, aim %d", c.response, found, index, aim)
		}
	}
	for _, response := range []string{"If I was wrong about the proxy cookie, the log will show it.", "The proxy strips the session cookie, as I said."} {
		if _, found := FindRetraction(response); found {
			t.Errorf("%q is no retraction", response)
		}
	}
}
