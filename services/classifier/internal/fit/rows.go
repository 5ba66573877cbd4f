package fit

import (
	"compress/gzip"
	"encoding/json"
	"fmt"
	"os"
	"strings"

	"github.com/cairn/cairn/services/classifier/internal/score"
)

// The labels of a turn.
const (
	Keep   = "keep"
	Skip   = "skip"
	Unsure = "unsure"
)

// Row is one labelled turn.
type Row struct {
	ID       string `json:"id"`
	Repo     string `json:"repo"`
	Prompt   string `json:"prompt"`
	Response string `json:"response"`
	Label    string `json:"label"`
	Lessons  []struct {
		Type  string `json:"type"`
		Quote string `json:"quote"`
	} `json:"lessons"`
}

// ReadRows loads a gzipped file with one JSON row on each line.
func ReadRows(path string) ([]Row, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	unzipped, err := gzip.NewReader(file)
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", path, err)
	}
	var rows []Row
	for decoder := json.NewDecoder(unzipped); decoder.More(); {
		var row Row
		if err := decoder.Decode(&row); err != nil {
			return nil, fmt.Errorf("read %s, row %d: %w", path, len(rows)+1, err)
		}
		if row.Label != Keep && row.Label != Skip && row.Label != Unsure {
			return nil, fmt.Errorf("read %s, row %d: the label %q is not keep, skip or unsure", path, len(rows)+1, row.Label)
		}
		rows = append(rows, row)
	}
	return rows, nil
}

// target is the probability that the row holds a lesson.
func (r Row) target() float64 {
	switch r.Label {
	case Keep:
		return 1
	case Unsure:
		return 0.5
	}
	return 0
}

// quotes reports whether a labelled quote covers much of the sentence, or the sentence much of a quote.
func (r Row) quotes(s score.Sentence) bool {
	source := r.Response
	if s.FromPerson {
		source = r.Prompt
	}
	for _, lesson := range r.Lessons {
		if start := strings.Index(source, lesson.Quote); start >= 0 {
			shared := min(s.End, start+len(lesson.Quote)) - max(s.Start, start)
			if 5*shared > 2*min(s.End-s.Start, len(lesson.Quote)) {
				return true
			}
		}
	}
	return false
}
