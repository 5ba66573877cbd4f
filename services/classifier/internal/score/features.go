package score

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
	"strconv"

	"github.com/cairn/cairn/internal/lib/clip"
	"github.com/cairn/cairn/services/classifier/internal/prose"
)

// Buckets is how many weights the hashed features share. The weights file holds bucket numbers, never words.
const Buckets = 1 << 18

// The scale of each group of features sets how freely the fit may use it.
const (
	wordScale      = 1.5
	pairScale      = 1.0
	headingScale   = 0.5
	signalScale    = 0.5
	neighbourScale = 0.15
	layoutScale    = 0.3
	turnCountScale = 0.1
)

// Feature is one input of a linear model.
type Feature struct {
	Index uint32
	Value float32
}

type features []Feature

func (f *features) add(group, name string, value float64) {
	*f = append(*f, Feature{bucket(group, name), float32(value)})
}

// addSet adds each distinct name once at the given value.
func (f *features) addSet(group string, names []string, value float64) {
	*f = append(*f, distinct(group, names, func(int, int) float64 { return value })...)
}

// addBag adds each distinct name once, scaled so that a long text weighs no more than a short one.
func (f *features) addBag(group string, names []string, scale float64) {
	*f = append(*f, distinct(group, names, func(_, kinds int) float64 { return scale / math.Sqrt(float64(max(kinds, 8))) })...)
}

// addCounts adds each distinct name by the logarithm of how often it occurs.
func (f *features) addCounts(group string, names []string) {
	*f = append(*f, distinct(group, names, func(count, _ int) float64 { return turnCountScale * math.Log1p(float64(count)) })...)
}

// distinct gives one feature for each distinct name, valued by its count and the number of distinct names.
func distinct(group string, names []string, value func(count, kinds int) float64) features {
	all := make(features, len(names))
	for i, name := range names {
		all[i] = Feature{bucket(group, name), 1}
	}
	slices.SortFunc(all, func(a, b Feature) int { return cmp.Compare(a.Index, b.Index) })
	merged := all[:0]
	for _, feature := range all {
		if last := len(merged) - 1; last >= 0 && merged[last].Index == feature.Index {
			merged[last].Value++
		} else {
			merged = append(merged, feature)
		}
	}
	for i := range merged {
		merged[i].Value = float32(value(int(merged[i].Value), len(merged)))
	}
	return merged
}

// bucket is FNV-1a, written out because hash/fnv would allocate for every word.
func bucket(group, name string) uint32 {
	hash := uint32(2166136261)
	for _, part := range [...]string{group, "\x00", name} {
		for i := range len(part) {
			hash = (hash ^ uint32(part[i])) * 16777619
		}
	}
	return (hash ^ hash>>18) % Buckets
}

// SentenceFeatures describes the sentence at i: its words, its signals and those around it, and its place.
func (t Turn) SentenceFeatures(i int) []Feature {
	s := t[i]
	f := make(features, 0, 2*len(s.Words)+32)
	f.addBag("word", s.Words, wordScale)
	f.addBag("pair", pairs(s.Words), pairScale)
	f.addSet("signal", namesOf(s.Signals), signalScale)
	if s.FromPerson {
		f.addSet("person's signal", namesOf(s.Signals), 0.7*signalScale)
	}
	above := prose.Words(clip.Start(s.Heading, 300) + " " + clip.Start(s.LeadIn, 300))
	f.addBag("heading", above, headingScale)
	f.addSet("heading signal", namesOf(signals().Find(above)), 0.6*signalScale)
	if before, ok := t.Neighbour(i, i-1); ok {
		f.addSet("signal before", namesOf(before.Signals), neighbourScale)
	}
	if after, ok := t.Neighbour(i, i+1); ok {
		f.addSet("signal after", namesOf(after.Signals), neighbourScale)
	}
	f.addSet("layout", t.layout(i), layoutScale)
	f.add("length", "", layoutScale*math.Log1p(float64(len(s.Words))))
	return f
}

func (t Turn) layout(i int) []string {
	s := t[i]
	names := 0
	for _, word := range s.Words {
		if word == prose.CodeWord {
			names++
		}
	}
	return []string{
		string(s.Kind),
		string(s.Kind) + " opens " + strconv.FormatBool(s.Opens),
		"person " + strconv.FormatBool(s.FromPerson),
		"asks " + strconv.FormatBool(s.Asks()),
		"introduces " + strconv.FormatBool(s.Introduces()),
		"nested " + strconv.FormatBool(s.Indent > 0),
		"words " + strconv.Itoa(bits.Len(uint(len(s.Words)+1))),
		"sentences " + strconv.Itoa(bits.Len(uint(len(t)+1))),
		"quarter " + strconv.Itoa(4*i/len(t)),
		"names " + strconv.Itoa(min(names, 3)),
	}
}

// Features describes the whole turn: each speaker's words, signals, shape, opening and close.
func (t Turn) Features() []Feature {
	var f features
	for _, speaker := range []string{"person", "agent"} {
		var words, found, shapes, opening, closing []string
		for _, s := range t {
			if s.FromPerson != (speaker == "person") {
				continue
			}
			shapes = append(shapes, string(s.Kind)+strconv.Itoa(bits.Len(uint(len(s.Words)+1))))
			if len(s.Words) == 0 {
				continue
			}
			if len(words) == 0 {
				opening = slices.Concat(namesOf(s.Signals), s.Words[:min(len(s.Words), 2)])
			}
			closing = namesOf(s.Signals)
			words = append(words, s.Words...)
			found = append(found, closing...)
		}
		f.addBag(speaker+" word", words, 1)
		f.addCounts(speaker+" signal", found)
		f.addCounts(speaker+" shape", shapes)
		f.addSet(speaker+" opening", opening, turnCountScale)
		f.addSet(speaker+" closing", closing, turnCountScale)
		f.add(speaker+" length", "", turnCountScale*math.Log1p(float64(len(words))))
	}
	return f
}

// Dense turns a vector into features.
func Dense(values []float32) []Feature {
	f := make([]Feature, len(values))
	for i, value := range values {
		f[i] = Feature{uint32(i), value}
	}
	return f
}

func namesOf(found Signals) []string {
	var names []string
	for number := range found.Numbers() {
		names = append(names, strconv.Itoa(number))
	}
	return names
}

func pairs(words []string) []string {
	joined, previous := make([]string, len(words)), "^"
	for i, word := range words {
		joined[i], previous = previous+" "+word, word
	}
	return joined
}
