package relation

import (
	"testing"

	"github.com/cairn/cairn/internal/model/vectors"
	"github.com/cairn/cairn/internal/testkit/embedtest"
)

func TestOrdinaryCorrections(t *testing.T) {
	model := embedtest.Model(t)
	const rule = "Always use Winston for logging in the workers."
	for _, c := range []struct {
		older, newer string
		want         Verdict
	}{
		{rule, "We moved from Winston to Pino last spring.", Supersedes},
		{rule, "We moved from Winston to Pino in Billing.", Conflicts},
		{rule, "Winston is gone, it's Pino now.", Supersedes},
		{rule, "We dropped Winston. Use Pino for logs.", Supersedes},
		{rule, "We got rid of winston a while ago", Supersedes},
		{rule, "We don't use Winston anymore.", Conflicts},
		{rule, "Don't use Winston, use Pino.", Conflicts},
		{rule, "Use Pino for logging.", Conflicts},
		{rule, "Pino, not Winston.", Conflicts},
		{rule, "Winston is deprecated here.", Conflicts},
		{"Use Winston for logging and Zod for parsing.", "We dropped Winston.", Conflicts},
		{"Use ky for requests, not got.", "Use got for requests, never ky.", Conflicts},
		{"The loader follows symlinks in the plugin folder, so no copy is needed.",
			"It failed because the loader does not follow symlinks when it runs in a container, so the plugins must be copied.", Conflicts},

		{rule, "Why did you print to the console? Use Winston.", Unrelated},
		{rule, "Don't use console.log, use Winston for logging.", Unrelated},
		{rule, "Don't use Winston for metrics.", Unrelated},
		{rule, "Use Zod for parsing.", Unrelated},
		{rule, "Why don't we use Pino for logging, not Winston?", Unrelated},
		{"Never edit the generated client by hand.", "Why did you edit the generated client by hand? Regenerate it.", Unrelated},
		{"Use Redis for sessions.", "We moved from Redis to SQS for the job queue.", Unrelated},
		{"Chrome supports the share sheet on desktops.", "Firefox does not support the share sheet on desktops.", Unrelated},
	} {
		older, newer := lessonOf(c.older), lessonOf(c.newer)
		cosine := vectors.Cosine(vectorOf(t, model, older), vectorOf(t, model, newer))
		if got := Overturns(older, newer, cosine); got != c.want {
			t.Errorf("%q after %q, at %.2f: %s, want %s", c.newer, c.older, cosine, got, c.want)
		}
	}
}
