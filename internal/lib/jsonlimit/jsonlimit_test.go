package jsonlimit

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"
)

func nested(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }

func list(item string, n int) string { return "[" + strings.Repeat(item+",", n-1) + item + "]" }

func TestLimitsHoldHoweverTheDocumentIsCut(t *testing.T) {
	for document, want := range map[string]string{
		list(`{"steps":`+list("{}", 3)+`}`, 2):     "",
		`[{"a":{"steps":` + list("0", 4) + `}}]`:   "",
		`["\\", "\"` + nested(MaxDepth+1) + `,,"]`: "",
		nested(MaxDepth):                           "",
		nested(MaxDepth + 1):                       "200 levels",
		list("0", 3):                               "2 events",
		`[{"Steps" :` + list("{}", 4) + `}]`:       "3 steps",
		"[" + list("0", 11) + "]":                  "10 values",
	} {
		for _, size := range []int{1, 7, len(document)} {
			s := Scanner{Batch: 2, Values: 10, Lists: map[string]int{"steps": 3}, ListDepth: 2}
			var err error
			for piece := range slices.Chunk([]byte(document), size) {
				if _, err = s.Write(piece); err != nil {
					break
				}
			}
			if errors.Is(err, ErrOverLimit) != (want != "") || err != nil && !strings.Contains(err.Error(), want) {
				t.Errorf("%.60s in pieces of %d: got %v, want %q", document, size, err, want)
			}
		}
	}
	if err := Check([]byte(list("{}", MaxContainers))); err == nil {
		t.Error("too many objects were accepted")
	}
}

func TestFlattenKeepsTheTextOfADeepDocument(t *testing.T) {
	var flat map[string]string
	if err := json.Unmarshal(Flatten([]byte(nested(9998))), &flat); err != nil || flat["too_deep"] != nested(9998) {
		t.Errorf("the text was not kept: %v", err)
	}
	for _, document := range []string{"[1," + nested(MaxDepth-1) + "]", list("{}", MaxContainers)} {
		if string(Flatten([]byte(document))) != document {
			t.Errorf("%.40s was changed", document)
		}
	}
}
