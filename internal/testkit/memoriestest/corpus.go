// Package memoriestest makes large stores of memories for benchmarks, from the comments of the installed Go library.
//
// Embedding 100,000 memories would take most of an hour. So only a few thousand sentences go through the model, each
// memory is two to four of them, and its vector is their sum.
package memoriestest

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cairn/cairn/internal/model/embed"
	"github.com/cairn/cairn/internal/model/vectors"
	"github.com/cairn/cairn/internal/store/memories"
	"github.com/cairn/cairn/pkg/schema"
)

const (
	sentenceCount = 4000
	queryCount    = 1000
	// A memory's sentences come from within topicSpan of each other, so that it has a subject.
	topicSpan  = 120
	queryWords = 12
)

// Corpus is the material for memories, and for queries on the same subjects that no memory quotes.
type Corpus struct {
	Sentences []string
	Vectors   [][]float32
	Queries   []string
	Model     string
}

// Load returns the corpus, which it keeps in the user's cache folder.
func Load(t testing.TB, model embed.Embedder) *Corpus {
	t.Helper()
	c := &Corpus{Model: model.Model()}
	all := librarySentences(t)
	const wanted = sentenceCount + queryCount
	for i := range wanted {
		if sentence := all[i*len(all)/wanted]; i%(wanted/queryCount) == 0 {
			words := strings.Fields(sentence)
			c.Queries = append(c.Queries, strings.Join(words[:min(len(words), queryWords)], " "))
		} else {
			c.Sentences = append(c.Sentences, sentence)
		}
	}
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(c.Queries), func(i, j int) { c.Queries[i], c.Queries[j] = c.Queries[j], c.Queries[i] })

	folder, err := os.UserCacheDir()
	if err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(folder, "cairn", "bench-corpus.gob")
	var saved Corpus
	if encoded, err := os.ReadFile(path); err == nil && gob.NewDecoder(bytes.NewReader(encoded)).Decode(&saved) == nil &&
		saved.Model == c.Model && slices.Equal(saved.Sentences, c.Sentences) {
		c.Vectors = saved.Vectors
		return c
	}
	if c.Vectors, err = model.Embed(t.Context(), c.Sentences, 0); err != nil {
		t.Fatal(err)
	}
	if encoded := new(bytes.Buffer); gob.NewEncoder(encoded).Encode(c) == nil {
		_ = os.WriteFile(path, encoded.Bytes(), 0o644) // Without it, the next run is only slower.
	}
	return c
}

// Memory returns the n-th memory of a project, always the same, with the fields that a learnt one has.
func (c *Corpus) Memory(project string, n int) *memories.Record {
	random := rand.New(rand.NewPCG(2, uint64(n)))
	start := random.IntN(len(c.Sentences) - topicSpan)
	sentences, embedded := c.draw(random, start, 2+random.IntN(3))
	stored, _ := vectors.Encode(embedded) // They are few, and of one length.
	id, title, now := fmt.Sprintf("%016x", random.Uint64()), sentences[0][:min(len(sentences[0]), 60)], time.Now().UTC()
	record := &memories.Record{
		Memory: schema.Memory{
			ID: id, Project: project, Revision: 1, CreatedAt: now, UpdatedAt: now, Confidence: 0.6,
			Path: "knowledge/patterns/general/" + id[:2] + "/" + strings.ToLower(strings.ReplaceAll(title, " ", "-")) + ".md",
			Type: schema.TypePattern, Title: title, Content: strings.Join(sentences, " "), Source: schema.SourceAgent, Basis: schema.BasisClaimed,
			AffectedFiles: []string{fmt.Sprintf("src/part%d.go", random.IntN(n+1))},
			Evidence:      []schema.Evidence{{EventID: fmt.Sprintf("%032x", random.Uint64()), Source: "/bench", SessionID: fmt.Sprintf("%032x", random.Uint64()), Quote: sentences[0]}},
		},
		Sightings: 1, LessonTime: now, ConfirmedAt: now, Vector: stored, VectorModel: c.Model,
	}
	record.Normalize()
	return record
}

// draw returns some sentences on the subject that begins at start. Their vectors follow their sum.
func (c *Corpus) draw(random *rand.Rand, start, count int) (sentences []string, embedded [][]float32) {
	sum := make([]float32, len(c.Vectors[0]))
	embedded = [][]float32{sum}
	for _, offset := range random.Perm(topicSpan)[:count] {
		sentences = append(sentences, c.Sentences[start+offset])
		embedded = append(embedded, c.Vectors[start+offset])
		for i, x := range c.Vectors[start+offset] {
			sum[i] += x
		}
	}
	return sentences, embedded
}

// librarySentences returns the distinct, plain sentences in the comments of some packages, in order.
func librarySentences(t testing.TB) (sentences []string) {
	root, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		t.Fatalf("find the Go library: %v", err)
	}
	seen := map[string]bool{}
	for _, pattern := range strings.Fields("archive/* crypto/tls crypto/x509 database/sql encoding/* go/* log/slog net net/* os os/* sync testing text/* time") {
		files, _ := filepath.Glob(filepath.Join(strings.TrimSpace(string(root)), "src", pattern, "*.go"))
		for _, file := range slices.DeleteFunc(files, func(name string) bool { return strings.HasSuffix(name, "_test.go") }) {
			source, _ := os.ReadFile(file)
			var comments strings.Builder
			for line := range strings.Lines(string(source)) {
				if comment, found := strings.CutPrefix(strings.TrimSpace(line), "// "); found {
					comments.WriteString(comment + " ")
				}
			}
			for sentence := range strings.SplitSeq(comments.String(), ". ") {
				plain := !strings.ContainsFunc(sentence, func(r rune) bool { return r > '~' || r < ' ' || strings.ContainsRune("{}=|", r) })
				if len(sentence) >= 50 && len(sentence) <= 160 && plain && !seen[sentence[:40]] {
					seen[sentence[:40]] = true
					sentences = append(sentences, sentence+".")
				}
			}
		}
	}
	if len(sentences) < sentenceCount+queryCount {
		t.Fatalf("the Go library gave only %d sentences", len(sentences))
	}
	return sentences
}
