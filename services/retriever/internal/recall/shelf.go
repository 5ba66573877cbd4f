// Package recall is the in-process index of memories. It ranks cues, picks briefings and looks up entities.
package recall

import (
	"slices"
	"strings"

	"github.com/cairn/cairn/internal/domain/terms"
	"github.com/cairn/cairn/internal/model/vectors"
	"github.com/cairn/cairn/internal/store/memories"
	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/services/retriever/internal/index"
)

// maxWording bounds the terms kept in order for each memory, to match phrases and to tell duplicates.
const maxWording = 256

// Shelf indexes one project's memories, or the global ones. Its zero value is empty and ready.
// Any number of searches may run at once, but none during a change.
type Shelf struct {
	slots   index.Slots[string]
	entries []entry
	// labels are apart from the entries, to be read for many memories without a cache miss each.
	labels   []labels
	keywords index.Keywords
	table    index.Table
	triggers map[int]triggers
}

// entry holds what ranking reads. The rest of the memory stays packed until it is served.
type entry struct {
	id       string
	packed   []byte
	wording  []terms.Term
	passages passages
	standing standing
	latin    bool
}

// Put adds a memory or replaces it, and touches no other. Its Vector must come from the model that embeds queries;
// without one it is found by keyword.
func (s *Shelf) Put(record *memories.Record) error {
	memory := &record.Memory
	packed, err := pack(record)
	if err != nil {
		return err
	}
	s.Remove(memory.ID)
	text := searchText(memory)
	document := terms.Of(text)
	slot := s.slots.Take(memory.ID)
	s.keywords.Add(slot, document)
	s.entries, s.labels = index.Reach(s.entries, slot), index.Reach(s.labels, slot)
	s.labels[slot] = labelsOf(record)
	s.entries[slot] = entry{
		id:       memory.ID,
		packed:   packed,
		wording:  slices.Clone(document[:min(len(document), maxWording)]),
		standing: standingOf(record),
		latin:    terms.LatinShare(memory.Content) > 0.5,
	}
	if embedded, err := vectors.Decode(record.Vector); err == nil {
		s.table.Set(slot, embedded[0])
		s.entries[slot].passages = packPassages(embedded[1:])
	}
	if compiled, has := compileTriggers(memory.Triggers); has {
		if s.triggers == nil {
			s.triggers = map[int]triggers{}
		}
		s.triggers[slot] = compiled
	}
	return nil
}

// Remove drops a memory, if the shelf has it.
func (s *Shelf) Remove(id string) {
	slot, found := s.slots.Find(id)
	if !found {
		return
	}
	document := s.entries[slot].wording
	if len(document) == maxWording {
		document = terms.Of(searchText(&unpack(s.entries[slot].packed).Memory))
	}
	s.keywords.Remove(slot, document)
	s.table.Set(slot, vectors.Vector{})
	delete(s.triggers, slot)
	s.entries[slot], s.labels[slot] = entry{}, labels{}
	s.slots.Free(id)
}

// SetTimesUsed records a memory's use count, if the shelf has it.
func (s *Shelf) SetTimesUsed(id string, times int) {
	if slot, found := s.slots.Find(id); found {
		s.entries[slot].standing.timesUsed = int32(times)
	}
}

// Len returns how many memories the shelf has.
func (s *Shelf) Len() int { return s.keywords.Documents() }

func searchText(m *schema.Memory) string {
	parts := slices.Concat([]string{vectors.MemoryText(m.Title, m.Content), m.CodeExample}, m.Tags, m.AffectedFiles, m.Triggers.Errors)
	return strings.Join(parts, "\n")
}

// place is where a memory is.
type place struct {
	shelf *Shelf
	slot  int
}

func (p place) entry() *entry { return &p.shelf.entries[p.slot] }

func (p place) vector() vectors.Vector { return p.shelf.table.Get(p.slot) }

// memory returns the memory as an audience is shown it.
func (p place) memory(a *Audience) schema.Memory {
	record := unpack(p.entry().packed)
	record.TimesUsed = int(p.entry().standing.timesUsed)
	return record.ViewFrom(a.Project, a.Now)
}
