package fit

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"testing"

	"github.com/cairn/cairn/internal/testkit/embedtest"
	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/services/classifier/internal/extract"
	"github.com/cairn/cairn/services/classifier/internal/score"
)

func row(t *testing.T, repo, label, response, quote string) (r Row) {
	t.Helper()
	text := fmt.Sprintf(`{"repo": %q, "label": %q, "response": %q, "lessons": [{"quote": %q}]}`, repo, label, response, quote)
	if err := json.Unmarshal([]byte(text), &r); err != nil {
		t.Fatal(err)
	}
	return r
}

// The marker is a word that no signal knows, so only fitting can find it.
func TestFitLearnsAMarkerThatHoldsInAnotherRepository(t *testing.T) {
	t.Parallel()
	var rows []Row
	for _, repo := range []string{"north", "south", "east"} {
		for _, thing := range []string{"parser", "mailer", "router", "ledger", "basket", "wallet"} {
			lesson := fmt.Sprintf("The %s of %s has a zebra stripe along its side.", thing, repo)
			plain := fmt.Sprintf("The %s of %s has a plain coat along its side.", thing, repo)
			rows = append(rows, row(t, repo, Keep, lesson, lesson), row(t, repo, Skip, plain, "none"))
		}
	}
	embedder := embedtest.Model(t)
	models, err := Fit(t.Context(), rows, embedder)
	if err != nil {
		t.Fatal(err)
	}
	outcomes, err := Extract(t.Context(), rows, func(repo string) *score.Model { return models.Without[repo] }, embedder)
	if scores := Measure(outcomes); err != nil || scores.F1 != 1 {
		t.Errorf("%s, %v", scores, err)
	}

	var file bytes.Buffer
	if err := models.All.Write(&file); err != nil {
		t.Fatal(err)
	}
	if read, err := score.ReadModel(&file); err != nil || !reflect.DeepEqual(read, models.All) {
		t.Errorf("the weights did not survive their file: %v", err)
	}
	if _, err := Fit(t.Context(), rows[:4], nil); err == nil {
		t.Error("one repository cannot be validated, and should be refused")
	}
}

func TestMeasure(t *testing.T) {
	t.Parallel()
	made := func(label, content string) Outcome {
		return Outcome{row(t, "", label, "", "prices are whole cents"), extract.Result{Lessons: []extract.Lesson{{Memory: schema.Memory{Content: content}}}}}
	}
	scores := Measure([]Outcome{made(Keep, "Prices: cents."), made(Keep, "Prices vary."), made(Skip, "x"), made(Skip, "y"), made(Unsure, "z")})
	if scores.Precision != 0.5 || scores.Recall != 0.5 || math.Abs(scores.F1-0.5) > 1e-9 || scores.Memories != 4 {
		t.Error(scores)
	}
}
