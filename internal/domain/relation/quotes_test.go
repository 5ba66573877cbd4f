//go:build eval

package relation

import (
	"cmp"
	"compress/gzip"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/cairn/cairn/internal/model/vectors"
	"github.com/cairn/cairn/internal/testkit/embedtest"
)

func labelledQuotes(t *testing.T, set string) (quotes []Lesson) {
	t.Helper()
	file, err := os.Open(filepath.Join(cmp.Or(os.Getenv("CAIRN_SHARED"), "../../../../shared"), "eval", set+".jsonl.gz"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	unzipped, err := gzip.NewReader(file)
	if err != nil {
		t.Fatal(err)
	}
	for decoder := json.NewDecoder(unzipped); decoder.More(); {
		var turn struct{ Lessons []struct{ Quote string } }
		if err := decoder.Decode(&turn); err != nil {
			t.Fatal(err)
		}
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
