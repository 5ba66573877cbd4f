// Package recall is the in-process index of memories. It ranks cues, chooses briefings and looks up entities.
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

// ProjectIndex indexes one project's memories, or the global ones. Its zero value is empty and ready.
// Any number of searches may run at once, but none during a change.
type ProjectIndex struct {
	slots   index.Slots[string]
	entries []entry
	// labels are apart from the entries, to be read for many memories without a cache miss each.
	labels   []labels
	keywords index.Keywords
	table    index.Table
	triggers map[int]triggers
	// entryBytes is the size of all that the entries point to.
	entryBytes int
}

// entry holds what ranking reads. The rest of the memory stays packed until it is served.
type entry struct {
	id       string
	packed   []byte
	wording  []terms.Term
	passages passages
	trust    trust
	latin    bool
}

// Put adds a memory or replaces it, and touches no other. Its Vector must come from the model that embeds queries;
// without one it is found by keyword.
func (x *ProjectIndex) Put(record *memories.Record) error {
	memory := &record.Memory
	packed, err := pack(record)
	if err != nil {
		return err
	}
	x.Remove(memory.ID)
	text := searchText(memory)
	document := terms.Of(text)
	slot := x.slots.Take(memory.ID)
	x.keywords.Add(slot, document)
	x.entries = index.Reach(x.entries, slot)
	x.labels = index.Reach(x.labels, slot)
	x.labels[slot] = labelsOf(record)
	x.entries[slot] = entry{
		id:      memory.ID,
		packed:  packed,
		wording: slices.Clone(document[:min(len(document), maxWording)]),
		trust:   trustOf(record),
		latin:   terms.LatinShare(memory.Content) > 0.5,
	}
	if embedded, err := vectors.Decode(record.Vector); err == nil {
		x.table.Set(slot, embedded[0])
		x.entries[slot].passages = packPassages(embedded[1:])
	}
	if compiled, has := compileTriggers(memory); has {
		if x.triggers == nil {
			x.triggers = map[int]triggers{}
		}
		x.triggers[slot] = compiled
	}
	x.entryBytes += x.bytesAt(slot)
	return nil
}

// Remove drops a memory, if the index has it.
func (x *ProjectIndex) Remove(id string) {
	slot, found := x.slots.Find(id)
	if !found {
		return
	}
	document := x.entries[slot].wording
	if len(document) == maxWording {
		document = terms.Of(searchText(&unpack(x.entries[slot].packed).Memory))
	}
	x.entryBytes -= x.bytesAt(slot)
	x.keywords.Remove(slot, document)
	x.table.Set(slot, vectors.Vector{})
	delete(x.triggers, slot)
	x.entries[slot], x.labels[slot] = entry{}, labels{}
	x.slots.Free(id)
}

// SetTimesUsed records a memory's use count, if the index has it.
func (x *ProjectIndex) SetTimesUsed(id string, times int) {
	if slot, found := x.slots.Find(id); found {
		x.entries[slot].trust.timesUsed = int32(times)
	}
}

// Len returns how many memories the index has.
func (x *ProjectIndex) Len() int { return x.keywords.Documents() }

func searchText(m *schema.Memory) string {
	text := []string{vectors.MemoryText(m.Title, m.Content), m.CodeExample}
	return strings.Join(slices.Concat(text, m.Tags, m.AffectedFiles, m.Triggers.Errors, m.AppliesWhen), "\n")
}

// location says which index holds a memory, and in which slot.
type location struct {
	idx  *ProjectIndex
	slot int
}

func (p location) entry() *entry { return &p.idx.entries[p.slot] }

func (p location) vector() vectors.Vector { return p.idx.table.Get(p.slot) }

// memory returns the memory as an audience is shown it.
func (p location) memory(a *Audience) schema.Memory {
	record := unpack(p.entry().packed)
	record.TimesUsed = int(p.entry().trust.timesUsed)
	return record.ViewFrom(a.Project, a.Now)
}

// find returns where the active memory with an id is.
func find(indexes []*ProjectIndex, id string) (location, bool) {
	for _, idx := range indexes {
		if slot, has := idx.slots.Find(id); has {
			return location{idx, slot}, true
		}
	}
	return location{}, false
}

// Missing returns those of the ids that name no active memory.
func Missing(indexes []*ProjectIndex, ids []string) []string {
	return slices.DeleteFunc(slices.Clone(ids), func(id string) bool {
		_, has := find(indexes, id)
		return has
	})
}

// Get returns the active memory with an id, if the audience may be served it.
func Get(indexes []*ProjectIndex, audience Audience, id string) (schema.Memory, bool) {
	at, has := find(indexes, id)
	if !has || !audience.filter()(at) {
		return schema.Memory{}, false
	}
	return at.memory(&audience), true
}
