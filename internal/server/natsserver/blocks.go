package natsserver

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"hash"
	"time"

	"github.com/minio/highwayhash"
)

// This file reads the block files in which nats-server keeps a stream's messages. A block is a run of records:
//
//	length (4 bytes), sequence (8), time (8), subject's length (2), subject, [headers' length (4)], headers and data, checksum (8)
//
// The format is not a public one. The tests damage files that the linked server wrote, and so fail if it changes.
const (
	recordHeader   = 22
	recordChecksum = 8
	emptyRecord    = recordHeader + recordChecksum

	hasHeadersBit = 1 << 31 // of the length
	erasedBit     = 1 << 63 // of the sequence
	// removalBit marks a record that only says that the message of its sequence has left the stream.
	removalBit = 1 << 62
)

// record is the bytes of one record, which is at least as long as an empty one.
type record []byte

func (r record) length() int { return int(binary.LittleEndian.Uint32(r) &^ hasHeadersBit) }
func (r record) sequence() uint64 {
	return binary.LittleEndian.Uint64(r[4:]) &^ (erasedBit | removalBit)
}
func (r record) isRemoval() bool { return binary.LittleEndian.Uint64(r[4:])&removalBit != 0 }
func (r record) isErased() bool  { return binary.LittleEndian.Uint64(r[4:])&erasedBit != 0 }
func (r record) stored() time.Time {
	return time.Unix(0, int64(binary.LittleEndian.Uint64(r[12:])))
}

func (r record) subject() []byte {
	return r[recordHeader:min(len(r), recordHeader+int(binary.LittleEndian.Uint16(r[20:])))]
}

// block is one block file.
type block struct {
	content []byte
	hash    hash.Hash64
}

func newBlock(stream string, number int, content []byte) block {
	key := sha256.Sum256(fmt.Appendf(nil, "%s-%d", stream, number))
	keyed, _ := highwayhash.New64(key[:]) // the key has the right length
	return block{content: content, hash: keyed}
}

// recordAt returns the record at an offset if it is whole and its checksum holds, or else nil.
func (b block) recordAt(offset int) record {
	r := record(b.content[offset:])
	if len(r) < emptyRecord || r.length() < emptyRecord || r.length() > len(r) {
		return nil
	}
	r = r[:r.length()]
	checksumAt := len(r) - recordChecksum
	subject := r.subject()
	bodyAt := recordHeader + len(subject)
	if binary.LittleEndian.Uint32(r)&hasHeadersBit != 0 {
		bodyAt += 4
	}
	if bodyAt > checksumAt || !bytes.Equal(b.checksum(r[4:20], subject, r[bodyAt:checksumAt]), r[checksumAt:]) {
		return nil
	}
	return r
}

func (b block) checksum(parts ...[]byte) []byte {
	b.hash.Reset()
	for _, part := range parts {
		b.hash.Write(part)
	}
	return b.hash.Sum(nil)
}

// nextSound returns the offset of the first sound record after a damaged one, or the block's length.
func (b block) nextSound(damaged int) int {
	if r := record(b.content[damaged:]); len(r) >= emptyRecord && r.length() >= emptyRecord && r.length() <= len(r) {
		if next := damaged + r.length(); next == len(b.content) || b.recordAt(next) != nil {
			return next
		}
	}
	next := damaged + 1
	for next < len(b.content) && b.recordAt(next) == nil {
		next++
	}
	return next
}

// erased returns a record that holds the place of a lost message, so that its sequence number is not used again.
func (b block) erased(sequence uint64) record {
	r := make(record, recordHeader, emptyRecord)
	binary.LittleEndian.PutUint32(r, emptyRecord)
	binary.LittleEndian.PutUint64(r[4:], sequence|erasedBit)
	return append(r, b.checksum(r[4:20])...)
}
