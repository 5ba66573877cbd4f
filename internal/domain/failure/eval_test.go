//go:build eval

package failure

import (
	"hash/crc32"
	"regexp"
	"strings"
	"testing"

	"github.com/cairn/cairn/internal/testkit/evaldata"
)

type labelledLog struct {
	ID, CI, Repo, Log string
	Failure           []string
}

// half splits the logs by repository. The markers were written while reading half 0.
func (l labelledLog) half() uint32 { return crc32.ChecksumIEEE([]byte(l.Repo)) % 2 }

func labelledLogs(t testing.TB) []labelledLog {
	return evaldata.Rows[labelledLog](t, "logs")
}

var notCompared = regexp.MustCompile(`\x1b?\[[0-9;]*[mK]|\d{4}-\d\d-\d\dT[\d:.]+Z|[^A-Za-z0-9]`)

// labelledLines gives the letters of the labelled lines, leaving out short ones unless all are short.
func (l labelledLog) labelledLines() []string {
	var long, short []string
	for _, text := range strings.FieldsFunc(strings.Join(l.Failure, "\n"), func(r rune) bool { return r == '\n' || r == '\r' }) {
		if letters := notCompared.ReplaceAllString(text, ""); len(letters) >= 20 {
			long = append(long, letters)
		} else if letters != "" {
			short = append(short, letters)
		}
	}
	if len(long) == 0 {
		return short
	}
	return long
}

// locates reports whether the first excerpt holds three labelled lines, or half of them if that is fewer.
func locates(failures []Failure, labelled []string) bool {
	if len(failures) == 0 {
		return false
	}
	excerpt, held := notCompared.ReplaceAllString(failures[0].Excerpt, ""), 0
	for _, letters := range labelled {
		if strings.Contains(excerpt, letters) {
			held++
		}
	}
	return held >= min(3, (len(labelled)+1)/2)
}

func TestEvalLocatesTheFailureInRealLogs(t *testing.T) {
	hits, totals := map[string]float64{}, map[string]float64{}
	for _, log := range labelledLogs(t) {
		failures, err := Find(strings.NewReader(log.Log))
		if err != nil {
			t.Fatal(err)
		}
		hit := locates(failures, log.labelledLines())
		for _, group := range []string{"all", log.CI, []string{"half 0", "half 1"}[log.half()]} {
			if totals[group]++; hit {
				hits[group]++
			}
		}
	}
	for group, target := range map[string]float64{"all": 0.80, "half 0": 0.80, "half 1": 0.80, "travis": 0.80, "github-actions": 0.65} {
		located := hits[group] / totals[group]
		t.Logf("%s: located %.3f of %.0f logs", group, located, totals[group])
		if located < target {
			t.Errorf("%s: want at least %.2f", group, target)
		}
	}
}

func BenchmarkTargetRealLogsAgainstGrep(b *testing.B) {
	var logs [][]byte
	for _, log := range labelledLogs(b) {
		logs = append(logs, []byte(log.Log))
	}
	compareWithGrep(b, logs...)
}

var labelWord = regexp.MustCompile(`[A-Za-z]{3,}`)

// differsFrom takes two logs to show different failures if their labelled lines share under half of their words.
func (l labelledLog) differsFrom(other labelledLog) bool {
	const inThis, inOther = 1, 2
	words := map[string]int{}
	for side, log := range map[int]labelledLog{inThis: l, inOther: other} {
		for _, word := range labelWord.FindAllString(strings.Join(log.Failure, "\n"), -1) {
			words[word] |= side
		}
	}
	shared := 0
	for _, sides := range words {
		if sides == inThis|inOther {
			shared++
		}
	}
	return 2*shared < len(words)
}

func TestEvalDifferentFailuresOfARepositorySeldomShareASignature(t *testing.T) {
	logs := labelledLogs(t)
	signatures := make([]string, len(logs))
	for i, log := range logs {
		failures, err := FindInFailed(strings.NewReader(log.Log))
		if err != nil {
			t.Fatal(err)
		}
		if len(failures) > 0 {
			signatures[i] = failures[0].Signature
		}
	}
	var pairs, shared [2]int
	for i, log := range logs {
		for j, other := range logs[:i] {
			if log.Repo != other.Repo || !log.differsFrom(other) {
				continue
			}
			pairs[log.half()]++
			if signatures[i] == signatures[j] {
				shared[log.half()]++
			}
		}
	}
	t.Logf("pairs of different failures that share a signature: %d of %d in half 0, %d of %d in half 1", shared[0], pairs[0], shared[1], pairs[1])
	if share := float64(shared[0]+shared[1]) / float64(pairs[0]+pairs[1]); share > 0.1 {
		t.Errorf("got %.3f, want at most 0.1", share)
	}
}
