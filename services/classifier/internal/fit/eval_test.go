//go:build eval

package fit

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/cairn/cairn/internal/testkit/embedtest"
	"github.com/cairn/cairn/services/classifier/internal/score"
)

func TestHeldOutLessons(t *testing.T) {
	read := func(set string) []Row {
		rows, err := ReadRows(filepath.Join(os.Getenv("CAIRN_SHARED"), "eval", set+".jsonl.gz"))
		if err != nil {
			t.Fatalf("CAIRN_SHARED must name the folder that holds eval/: %v", err)
		}
		return rows
	}
	embedder := embedtest.Model(t)
	models, err := Fit(t.Context(), read("training"), embedder)
	if err != nil {
		t.Fatal(err)
	}
	outcomes, err := Extract(t.Context(), read("lessons"), func(string) *score.Model { return models.All }, embedder)
	if err != nil {
		t.Fatal(err)
	}
	scores := Measure(outcomes)
	t.Log(scores)
	if scores.Precision < 0.6 || scores.Recall < 0.35 {
		t.Error("want a precision of 0.6 and a recall of 0.35, or more")
	}
}
