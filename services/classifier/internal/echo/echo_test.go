package echo

import (
	"strings"
	"testing"

	"github.com/cairn/cairn/internal/model/vectors"
	"github.com/cairn/cairn/internal/testkit/embedtest"
	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/services/classifier/internal/extract"
)

const told = "The search index only refreshes every 30 seconds, so tests must call `refreshIndex` before asserting."

func TestStripRepeats(t *testing.T) {
	t.Parallel()
	shown := NewShown([]Memory{{Content: told}})
	for sentence, stripped := range map[string]bool{
		told: true,
		"Tests must call `refreshIndex` first, as the search index refreshes every 30 seconds.": true,
		"The search index refreshes every 60 seconds, so tests must call `refreshIndex`.":       false,
		"Tests must never call `refreshIndex` before asserting.":                                false,
		"The mailer drops attachments over ten megabytes.":                                      false,
	} {
		got := shown.StripRepeats("I looked into the failure. " + sentence + " Nothing else changed.")
		if strings.Contains(got, sentence) == stripped || !strings.HasPrefix(got, "I looked") || !strings.HasSuffix(got, "changed.") {
			t.Errorf("%q became %q", sentence, got)
		}
	}
}

func TestPersonIsAnEchoOnlyWhenCopying(t *testing.T) {
	t.Parallel()
	shown := NewShown([]Memory{{Content: told}})
	const own = "Always call `refreshIndex` in search tests before asserting."
	if got := strings.TrimSpace(shown.StripCopies(told + " " + own)); got != own {
		t.Errorf("got %q", got)
	}
}

func TestParaphrased(t *testing.T) {
	t.Parallel()
	model := embedtest.Model(t)
	vector, err := vectors.ForMemory(t.Context(), model, "", told)
	if err != nil {
		t.Fatal(err)
	}
	shown := NewShown([]Memory{{Content: told, Vector: vector, VectorModel: model.Model()}})
	for content, want := range map[string]bool{
		"Because search results lag behind writes by up to half a minute, a test has to force an index refresh before it checks anything.": true,
		"The root cause is a stale search index: it is rebuilt periodically, and the test asserted without `refreshIndex`.":                true,
		"The search index only refreshes every 5 seconds, so tests must call `refreshIndex` before asserting.":                             false,
		"The search tests also need `SEARCH_URL` set, or `newSearchClient` silently falls back to production.":                             false,
		"The mailer silently drops attachments over ten megabytes.":                                                                        false,
	} {
		lesson := extract.Lesson{Memory: schema.Memory{Content: content, Basis: schema.BasisClaimed}}
		if got, err := shown.Paraphrased(t.Context(), model, lesson); err != nil || got != want {
			t.Errorf("%q: got %v, %v", content, got, err)
		}
	}
}
