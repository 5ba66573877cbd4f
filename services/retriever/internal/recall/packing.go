package recall

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/klauspost/compress/s2"

	"github.com/cairn/cairn/internal/model/vectors"
	"github.com/cairn/cairn/internal/store/memories"
	"github.com/cairn/cairn/pkg/schema"
)

// viewable is the part of a record that showing it needs.
type viewable struct {
	*schema.Memory
	ConfirmedAt              *time.Time
	ValidationMean, UseScore *float64
	SuccessCount             *int
}

func viewableOf(r *memories.Record) *viewable {
	return &viewable{&r.Memory, &r.ConfirmedAt, &r.ValidationMean, &r.UseScore, &r.SuccessCount}
}

// fieldNames lets the compressor leave out the JSON that all memories share.
var fieldNames = sync.OnceValue(func() *s2.Dict {
	sample := schema.Memory{Path: "knowledge/patterns/general/", Evidence: []schema.Evidence{{}}}
	sample.Normalize()
	encoded, _ := json.Marshal(viewableOf(&memories.Record{Memory: sample}))
	return s2.MakeDict(encoded, nil)
})

// pack shrinks a memory to a fraction of its struct's size, with no pointers for the garbage collector to follow.
func pack(record *memories.Record) ([]byte, error) {
	encoded, err := json.Marshal(viewableOf(record))
	if err != nil {
		return nil, fmt.Errorf("index memory %s: %w", record.ID, err)
	}
	return slices.Clone(fieldNames().Encode(nil, encoded)), nil
}

// unpack cannot fail, as it reads only what pack wrote in this process.
func unpack(packed []byte) *memories.Record {
	record := &memories.Record{}
	encoded, _ := fieldNames().Decode(nil, packed)
	_ = json.Unmarshal(encoded, viewableOf(record))
	return record
}

// passages holds the vectors of a memory's passages: for each, a float32 scale and four bits a dimension.
type passages []byte

func packPassages(list []vectors.Vector) passages {
	if len(list) == 0 {
		return nil
	}
	pairs := len(list[0].Values) / 2
	packed := make(passages, len(list)*(4+pairs))
	for n, v := range list {
		record, squares := packed[n*(4+pairs):], 0
		for i, x := range v.Values[:2*pairs] {
			nibble := byte(x) >> 4
			record[4+i/2] |= nibble << (i % 2 * 4)
			squares += level(nibble) * level(nibble)
		}
		binary.LittleEndian.PutUint32(record, math.Float32bits(float32(1/math.Sqrt(float64(squares)))))
	}
	return packed
}

// level returns the middle of the range of values that the low four bits stand for, as an odd number from -15 to 15.
func level(nibble byte) int { return int(int8(nibble<<4))>>3 | 1 }

// closest returns the highest cosine of a passage with query, which must have the passages' dimensions.
func (p passages) closest(query vectors.Vector) float32 {
	pairs, best := len(query.Values)/2, float32(-1)
	for record := range slices.Chunk(p, 4+pairs) {
		sum := 0
		for i, pair := range record[4:] {
			sum += level(pair)*int(query.Values[2*i]) + level(pair>>4)*int(query.Values[2*i+1])
		}
		best = max(best, float32(sum)*query.Scale*math.Float32frombits(binary.LittleEndian.Uint32(record)))
	}
	return best
}
