//go:build eval

package relation

import (
	"testing"

	"github.com/cairn/cairn/internal/model/vectors"
	"github.com/cairn/cairn/internal/testkit/embedtest"
	"github.com/cairn/cairn/internal/testkit/evaldata"
)

func labelledQuotes(t *testing.T, set string) (quotes []Lesson) {
	t.Helper()
	for _, turn := range evaldata.Rows[struct{ Lessons []struct{ Quote string } }](t, set) {
		for _, lesson := range turn.Lessons {
			quotes = append(quotes, Lesson{Content: lesson.Quote})
		}
	}
	return quotes
}

// Real lessons from the same repositories are nearly all distinct, so nearly no pair may merge or retire. The few that
// do are logged for reading.
func TestRealLessonsStayApart(t *testing.T) {
	model := embedtest.Model(t)
	quotes := append(labelledQuotes(t, "lessons"), labelledQuotes(t, "training")...)
	var stored [][]byte
	counts := map[Verdict]int{}
	for _, newer := range quotes {
		vector := vectorOf(t, model, newer)
		for i, olderVector := range stored {
			cosine := vectors.Cosine(olderVector, vector)
			verdict := Compare(quotes[i], newer, cosine)
			if counts[verdict]++; verdict != Unrelated || cosine > 0.82 {
				t.Logf("%s at %.2f\n%q\n%q", verdict, cosine, quotes[i].Content, newer.Content)
			}
		}
		stored = append(stored, vector)
	}
	t.Logf("%d quotes: %v", len(quotes), counts)
	if acted := counts[Same] + counts[Supersedes] + counts[Conflicts]; acted*20 > len(quotes) {
		t.Errorf("%d pairs were merged, retired or sent to review", acted)
	}
}
