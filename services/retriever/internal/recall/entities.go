package recall

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/cairn/cairn/internal/domain/entity"
	"github.com/cairn/cairn/internal/domain/terms"
	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/services/retriever/internal/index"
)

const (
	// maxEntityReads bounds how many memories that have a name's words are read to see whether they name it.
	maxEntityReads = 2000
	maxRelated     = 50
)

// Entity returns up to limit memories that name a file, symbol or package, the most trusted first, and the entities
// that they name beside it. It needs no index of its own: a memory that names an entity has its words.
func Entity(indexes []*ProjectIndex, audience Audience, name string, limit int) schema.Entity {
	answer := schema.Entity{Name: name, Memories: []schema.Memory{}, Related: []schema.RelatedEntity{}}
	related := map[string]schema.RelatedEntity{}
	isIt := func(other string) bool { return entity.Same(name, other) }
	for _, p := range withWordsOf(indexes, &audience, name) {
		memory := p.memory(&audience)
		names := entitiesOf(&memory)
		if !slices.ContainsFunc(names, isIt) && !slices.ContainsFunc(memory.Tags, isIt) &&
			!containsWhole(strings.ToLower(memory.Title+"\n"+memory.Content), entity.Key(name)) {
			continue
		}
		for _, other := range slices.DeleteFunc(names, isIt) {
			seen := related[entity.Key(other)]
			related[entity.Key(other)] = schema.RelatedEntity{Name: cmp.Or(seen.Name, other), Count: seen.Count + 1}
		}
		answer.Memories = append(answer.Memories, memory)
		if len(answer.Memories) == limit {
			break
		}
	}
	answer.Related = slices.AppendSeq(answer.Related, maps.Values(related))
	slices.SortFunc(answer.Related, func(a, b schema.RelatedEntity) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Name, b.Name))
	})
	answer.Related = answer.Related[:min(len(answer.Related), maxRelated)]
	return answer
}

func entitiesOf(m *schema.Memory) []string {
	var text strings.Builder
	for _, file := range m.AffectedFiles {
		text.WriteString("`" + file + "`\n")
	}
	text.WriteString(m.Title + "\n" + m.Content + "\n" + m.CodeExample)
	return entity.Extract(text.String())
}

// withWordsOf returns the memories that have the last word of name, which they do however they qualify it.
func withWordsOf(indexes []*ProjectIndex, audience *Audience, name string) []location {
	key := entity.Key(name)
	if entity.IsFile(key) && strings.LastIndexByte(key, '.') > 0 {
		key = key[:strings.LastIndexByte(key, '.')]
	}
	words := terms.Of(key[strings.LastIndexAny(key, "/.:")+1:])
	if len(words) == 0 {
		if words = terms.Of(name); len(words) == 0 {
			return nil
		}
	}
	admits := audience.filter()
	best := index.NewTop[location](maxEntityReads)
	for _, idx := range indexes {
		for _, posting := range idx.keywords.Postings(words[len(words)-1]) {
			if p := (location{idx, posting.Slot()}); admits(p) {
				best.Add(p, p.entry().trust.reliability(audience.Now))
			}
		}
	}
	return best.Items
}

// containsWhole reports whether part stands in text without beginning or ending inside a word.
func containsWhole(text, part string) bool {
	for from := 0; part != ""; from++ {
		at := strings.Index(text[from:], part)
		if at < 0 {
			break
		}
		from += at
		if !joins(text[:from], part) && !joins(part, text[from+len(part):]) {
			return true
		}
	}
	return false
}
