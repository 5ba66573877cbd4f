package relation

import (
	"os"
	"strings"
	"testing"

	"github.com/cairn/cairn/internal/model/embed"
	"github.com/cairn/cairn/internal/model/vectors"
	"github.com/cairn/cairn/internal/testkit/embedtest"
)

func vectorOf(t *testing.T, model embed.Embedder, lesson Lesson) []byte {
	t.Helper()
	vector, err := vectors.ForMemory(t.Context(), model, lesson.Title, lesson.Content)
	if err != nil {
		t.Fatal(err)
	}
	return vector
}

func lessonOf(text string) Lesson {
	content, corrects := strings.CutPrefix(text, "!")
	return Lesson{Title: strings.TrimSuffix(content, "."), Content: content, Corrects: corrects}
}

// A wrong Same or Supersedes loses a lesson, so those are counted apart from the misses that keep both.
func TestLabelledPairs(t *testing.T) {
	model := embedtest.Model(t)
	for _, set := range []struct {
		file       string
		leastRight float64
		mostLosses int
	}{{"pairs.txt", 0.85, 0}, {"heldout.txt", 0.7, 0}} {
		t.Run(set.file, func(t *testing.T) {
			text, err := os.ReadFile("testdata/" + set.file)
			if err != nil {
				t.Fatal(err)
			}
			right, total, losses := map[string]int{}, map[string]int{}, 0
			for line := range strings.Lines(string(text)) {
				if strings.HasPrefix(line, "#") {
					continue
				}
				fields := strings.Split(strings.TrimSpace(line), " | ")
				label, older, newer := fields[0], lessonOf(fields[1]), lessonOf(fields[2])
				cosine := vectors.Cosine(vectorOf(t, model, older), vectorOf(t, model, newer))
				got := Compare(older, newer, cosine)
				total[label]++
				if got.String() == label {
					right[label]++
					continue
				}
				t.Logf("%s at cosine %.2f: %s", got, cosine, strings.TrimSpace(line))
				if got == Same || got == Supersedes {
					losses++
				}
			}
			for label := range total {
				t.Logf("%s: %d of %d", label, right[label], total[label])
				if float64(right[label]) < set.leastRight*float64(total[label]) {
					t.Errorf("only %d of %d pairs labelled %s were judged so", right[label], total[label], label)
				}
			}
			if losses > set.mostLosses {
				t.Errorf("%d lessons were wrongly merged or retired", losses)
			}
		})
	}
}

func TestWithoutVectorsOnlyIdenticalWordingIsSame(t *testing.T) {
	older := Lesson{Title: "Run make lint", Content: "Run `make lint` first."}
	if got := Compare(older, Lesson{Title: "Run", Content: "run make  lint first"}, 0); got != Same {
		t.Errorf("identical wording: %s", got)
	}
	if got := Compare(older, lessonOf("First, run `make lint`."), 0); got != Unrelated {
		t.Errorf("other wording: %s", got)
	}
}

func TestDifferencesThatVectorsCannotSee(t *testing.T) {
	long := strings.Repeat("Keep the handlers thin. ", longestText/20)
	for _, pair := range [][2]Lesson{
		{{Title: "TestCheckout is flaky", Content: "It passes on a retry."}, {Title: "TestRefund is flaky", Content: "It passes on a retry."}},
		{{Content: long + "Use tabs."}, {Content: long + "Never use tabs."}},
		{{Content: "Deploy with `ship`."}, {Content: "Deploy with `ship --force`."}},
		{{Content: "使用制表符缩进"}, {Content: "不要使用制表符缩进"}},
	} {
		if got := Compare(pair[0], pair[1], 1); got == Same || got == Supersedes {
			t.Errorf("%s: %.60v", got, pair)
		}
	}
}

func FuzzCompare(f *testing.F) {
	f.Add("Use X, not Y, after 30s.", "We no longer use X (was -1); `--flag` 1,000 ms")
	f.Fuzz(func(t *testing.T, a, b string) {
		Compare(Lesson{Content: a}, Lesson{Content: b}, 0.9)
		if got := Compare(Lesson{Content: a}, Lesson{Content: a, Corrects: true}, 1); got != Same {
			t.Errorf("a lesson against itself: %s", got)
		}
	})
}

func BenchmarkCompare(b *testing.B) {
	older := lessonOf("The cache key in `loadTotals` ignores the date, so the export returns stale totals until the worker restarts. Clear it at midnight.")
	newer := lessonOf("We switched from a nightly restart to a 60 s expiry: `loadTotals` no longer serves yesterday's totals to the invoice export.")
	for b.Loop() {
		Compare(older, newer, 0.8)
	}
}

func TestDistinct(t *testing.T) {
	older := lessonOf("The upload timeout is 30 s.")
	for text, want := range map[string]bool{
		"The download timeout is 30 s.": true, "An upload is given up after 60 s.": true, "An upload is given up after 30 seconds.": false,
	} {
		if got := Distinct(older, lessonOf(text)); got != want {
			t.Errorf("%q: %t", text, got)
		}
	}
}
