package index

import (
	"encoding/binary"
	"slices"

	"github.com/cairn/cairn/internal/domain/terms"
)

// PackedKeywords is an inverted index in under half the memory of Keywords. Documents must be added in order of slot,
// and cannot be removed. Its zero value is empty and ready.
type PackedKeywords struct {
	lists     map[terms.Term]packedList
	listBytes int
}

// packedList holds a varint for each posting: its distance from the slot before, and in the lowest bit whether a byte
// with a count above 1 follows.
type packedList struct {
	data           []byte
	last, postings int32
}

// Pack returns the same index, packed.
func (k *Keywords) Pack() PackedKeywords {
	var packed PackedKeywords
	for term, list := range k.postings {
		for _, posting := range list {
			packed.append(term, posting.Slot(), int(posting.Count()))
		}
	}
	return packed
}

// Add indexes a document's terms, which it sorts, under a slot that is higher than any before.
func (p *PackedKeywords) Add(slot int, document []terms.Term) {
	slices.Sort(document)
	for len(document) > 0 {
		count := 1
		for count < len(document) && document[count] == document[0] {
			count++
		}
		p.append(document[0], slot, min(count, maxCount))
		document = document[count:]
	}
}

func (p *PackedKeywords) append(term terms.Term, slot, count int) {
	if p.lists == nil {
		p.lists = map[terms.Term]packedList{}
	}
	list := p.lists[term]
	p.listBytes -= cap(list.data)
	distance := uint64(slot-int(list.last)) << 1
	if count == 1 {
		list.data = binary.AppendUvarint(list.data, distance)
	} else {
		list.data = append(binary.AppendUvarint(list.data, distance|1), byte(count))
	}
	list.last = int32(slot)
	list.postings++
	p.listBytes += cap(list.data)
	p.lists[term] = list
}

// Postings returns the documents that hold term, in order of slot.
func (p *PackedKeywords) Postings(term terms.Term) []Posting {
	list := p.lists[term]
	postings := make([]Posting, list.postings)
	data, slot := list.data, uint64(0)
	for i := range postings {
		distance, size := binary.Uvarint(data)
		slot += distance >> 1
		count := uint64(1)
		if distance&1 == 1 {
			count = uint64(data[size])
			size++
		}
		data = data[size:]
		postings[i] = Posting(slot<<countBits | count)
	}
	return postings
}

// Bytes estimates the memory that it holds.
func (p *PackedKeywords) Bytes() int { return MapBytes(p.lists) + p.listBytes }
