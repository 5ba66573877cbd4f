// Package index holds the structures that memory and history search share: an inverted index, a table of vectors and
// a bounded list of the best. Documents are numbered by slot, and a freed slot is used again. Nothing here locks.
package index

import (
	"slices"

	"github.com/cairn/cairn/internal/domain/terms"
)

const (
	countBits = 4
	maxCount  = 1<<countBits - 1
)

// Posting says that a document holds a term, and how often.
type Posting uint32

// Slot returns the document.
func (p Posting) Slot() int { return int(p >> countBits) }

// Count returns how often the document holds the term, 15 at most.
func (p Posting) Count() float32 { return float32(p & maxCount) }

// Keywords is an inverted index. Its zero value is empty and ready.
type Keywords struct {
	postings    map[terms.Term][]Posting
	lengths     []float32
	documents   int
	totalLength int
	// listBytes is the size of all the lists of postings.
	listBytes int
}

// Add indexes a document's terms under a slot that is not in use.
func (k *Keywords) Add(slot int, document []terms.Term) {
	if k.postings == nil {
		k.postings = map[terms.Term][]Posting{}
	}
	k.lengths = Reach(k.lengths, slot)
	k.lengths[slot] = float32(len(document))
	k.documents++
	k.totalLength += len(document)
	for _, term := range document {
		list := k.postings[term]
		if at, found := locate(list, slot); !found {
			longer := slices.Insert(list, at, Posting(slot<<countBits|1))
			k.postings[term] = longer
			k.listBytes += SliceBytes(longer) - SliceBytes(list)
		} else if list[at]&maxCount < maxCount {
			list[at]++
		}
	}
}

// Remove undoes Add, and must be given the same terms.
func (k *Keywords) Remove(slot int, document []terms.Term) {
	k.documents--
	k.totalLength -= len(document)
	for _, term := range document {
		list := k.postings[term]
		if at, found := locate(list, slot); found && len(list) == 1 {
			delete(k.postings, term)
			k.listBytes -= SliceBytes(list)
		} else if found {
			k.postings[term] = slices.Delete(list, at, at+1)
		}
	}
}

// Postings returns the documents that hold term, in order of slot.
func (k *Keywords) Postings(term terms.Term) []Posting { return k.postings[term] }

// Has reports whether a document holds term.
func (k *Keywords) Has(slot int, term terms.Term) bool {
	_, found := locate(k.postings[term], slot)
	return found
}

// Length returns how many terms a document has.
func (k *Keywords) Length(slot int) float32 { return k.lengths[slot] }

// Documents returns how many documents there are.
func (k *Keywords) Documents() int { return k.documents }

// TotalLength returns how many terms all documents have.
func (k *Keywords) TotalLength() int { return k.totalLength }

// Bytes estimates the memory that it holds.
func (k *Keywords) Bytes() int { return MapBytes(k.postings) + k.listBytes + SliceBytes(k.lengths) }

func locate(list []Posting, slot int) (at int, found bool) {
	if last := len(list) - 1; last < 0 || list[last].Slot() < slot { // The usual case while loading.
		return len(list), false
	}
	at, _ = slices.BinarySearch(list, Posting(slot<<countBits))
	return at, list[at].Slot() == slot
}

// BM25 holds that formula's two constants: K1 for how slowly repeats stop counting, B for how much length matters.
type BM25 struct{ K1, B float32 }

// Weight returns what count occurrences are worth in a document that is relativeLength times the mean. One occurrence
// in a document of mean length is worth 1.
func (f BM25) Weight(count, relativeLength float32) float32 {
	return count * (f.K1 + 1) / (count + f.K1*(1-f.B+f.B*relativeLength))
}

// Reach lengthens list with zero values until it has an element at slot.
func Reach[T any](list []T, slot int) []T {
	if slot < len(list) {
		return list
	}
	return append(list, make([]T, slot+1-len(list))...)
}
