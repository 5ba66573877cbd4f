package recall

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/cairn/cairn/internal/lib/clip"
	"github.com/cairn/cairn/internal/model/vectors"
	"github.com/cairn/cairn/internal/store/memories"
	"github.com/cairn/cairn/pkg/schema"
)

func randomVector(random *rand.Rand) []float32 {
	v := make([]float32, 384)
	for i := range v {
		v[i] = float32(random.NormFloat64())
	}
	return v
}

func randomRecord(random *rand.Rand, id, words int) *memories.Record {
	var content strings.Builder
	for range words {
		fmt.Fprintf(&content, "%d ", 100+random.IntN(400))
	}
	stored, _ := vectors.Encode([][]float32{randomVector(random)})
	return &memories.Record{Memory: schema.Memory{ID: fmt.Sprint(id), Content: content.String(), Confidence: 0.9, HumanVerified: true}, Vector: stored}
}

func indexOf(t testing.TB, records ...*memories.Record) *ProjectIndex {
	idx := &ProjectIndex{}
	for _, record := range records {
		if err := idx.Put(record); err != nil {
			t.Fatal(err)
		}
	}
	return idx
}

func TestAChangedIndexAnswersLikeANewOne(t *testing.T) {
	t.Parallel()
	random, changed, live := rand.New(rand.NewPCG(3, 4)), &ProjectIndex{}, map[string]*memories.Record{}
	for range 2000 {
		record := randomRecord(random, random.IntN(100), []int{5, 20, 2 * maxWording}[random.IntN(3)])
		if live[record.ID] = record; random.IntN(3) == 0 {
			changed.Remove(record.ID)
			delete(live, record.ID)
		} else if err := changed.Put(record); err != nil {
			t.Fatal(err)
		}
	}
	var records []*memories.Record
	for _, record := range live {
		records = append(records, record)
	}
	fresh := indexOf(t, records...)
	for _, record := range records {
		query := NewQuery(&schema.CueRequest{Query: clip.Start(record.Content, 20)})
		embedded, _ := vectors.Decode(record.Vector)
		query.Texts[0].Vector = embedded[0]
		got, want := Cues([]*ProjectIndex{changed}, query, CueOptions{Limit: 1}), Cues([]*ProjectIndex{fresh}, query, CueOptions{Limit: 1})
		if len(want) != 1 || !reflect.DeepEqual(got, want) {
			t.Fatalf("got %+v, want %+v", got, want)
		}
	}
	if len(changed.entries) > 100 {
		t.Errorf("%d slots for 100 ids", len(changed.entries))
	}
}

func TestTheFirstPassLooksPastMemoriesThatAreNotTheCallers(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(5, 6))
	target := randomVector(random)
	near := func(noise float32) []byte {
		v := randomVector(random)
		for i := range v {
			v[i] = target[i] + noise*v[i]
		}
		stored, _ := vectors.Encode([][]float32{v})
		return stored
	}
	var records []*memories.Record
	for id := range 2 * exactUpTo {
		if records = append(records, randomRecord(random, id, 5)); id%2 == 0 {
			records[id].AgentType, records[id].Vector = "tester", near(0.3)
		}
	}
	records[2001].Vector = near(1)
	query := NewQuery(&schema.CueRequest{Query: "unknown words"})
	query.Texts[0].Vector = vectors.Quantize(target, nil)
	if got := Cues([]*ProjectIndex{indexOf(t, records...)}, query, CueOptions{Limit: 3}); len(got) != 1 || got[0].ID != "2001" {
		t.Fatalf("got %+v", got)
	}
}

func TestPackingKeepsWhatIsShown(t *testing.T) {
	t.Parallel()
	random, now := rand.New(rand.NewPCG(7, 8)), time.Now().UTC()
	record := &memories.Record{
		Memory:         schema.Memory{ID: "a", Content: "<é>", Confidence: 0.6, AppliesWhen: []string{"pay"}, Metadata: []byte(`{"n":12345678901234567890}`), ValidationCount: 2, ApplicationCount: 3},
		ValidationMean: 0.8, UseScore: 0.2, SuccessCount: 2, ConfirmedAt: now.AddDate(0, -3, 0),
	}
	record.Normalize()
	if got := (location{indexOf(t, record), 0}).memory(&Audience{Now: now}); !reflect.DeepEqual(got, record.View(now)) {
		t.Errorf("got %+v, want %+v", got, record.View(now))
	}
	a, b := vectors.Quantize(randomVector(random), nil), vectors.Quantize(randomVector(random), nil)
	if got := packPassages([]vectors.Vector{a, b}).closest(b); math.Abs(float64(got)-1) > 0.02 {
		t.Errorf("a packed passage has cosine %v with itself", got)
	}
}

func FuzzQuery(f *testing.F) {
	f.Add("why?\n\n\n\nerror: x", "a=b && make x", "src/[a", "Error: boom")
	f.Fuzz(func(t *testing.T, text, command, glob, message string) {
		triggers := schema.Triggers{Paths: []string{glob}, Commands: []string{command}, Errors: []string{message}}
		idx := indexOf(t, &memories.Record{Memory: schema.Memory{ID: "a", Content: text, Triggers: triggers}})
		query := NewQuery(&schema.CueRequest{Query: text, Command: command, Files: []string{glob}, Error: message})
		for _, cue := range Cues([]*ProjectIndex{idx}, query, CueOptions{Limit: 3}) {
			if math.IsNaN(cue.Score) || math.IsInf(cue.Score, 0) {
				t.Fatalf("score %v", cue.Score)
			}
		}
	})
}
