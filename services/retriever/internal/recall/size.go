package recall

import "github.com/cairn/cairn/services/retriever/internal/index"

// triggerBytes is about what the text of one trigger takes, as written and as compiled.
const triggerBytes = 160

// Bytes estimates the memory that the index holds.
func (x *ProjectIndex) Bytes() int {
	bytes := x.slots.Bytes() + x.keywords.Bytes() + x.table.Bytes() + index.MapBytes(x.triggers)
	return bytes + index.SliceBytes(x.entries) + index.SliceBytes(x.labels) + x.entryBytes
}

// bytesAt returns the size of what one memory's entry and triggers point to.
func (x *ProjectIndex) bytesAt(slot int) int {
	e, t := &x.entries[slot], x.triggers[slot]
	bytes := len(e.id) + cap(e.packed) + index.SliceBytes(e.wording) + cap(e.passages)
	bytes += index.SliceBytes(t.errors) + index.SliceBytes(t.commands) + index.SliceBytes(t.paths)
	return bytes + triggerBytes*(len(t.errors)+len(t.commands)+len(t.paths))
}
