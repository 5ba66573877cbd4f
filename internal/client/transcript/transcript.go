// Package transcript reads Claude Code transcripts and Codex rollouts as turns, streaming, in bounded memory.
// Neither format is stable, so whatever is not understood is counted and passed over.
package transcript

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/klauspost/compress/zstd"
	"github.com/tidwall/gjson"

	"github.com/cairn/cairn/internal/client/turn"
)

const (
	zstdMagic     = "\x28\xb5\x2f\xfd"
	zstdMaxWindow = 128 << 20
)

// Stats says what a transcript held besides its turns.
type Stats struct {
	// Understood counts records of a known kind.
	Understood int `json:"-"`
	// Unknown counts valid JSON of a kind or shape that is not known.
	Unknown int `json:"unknown"`
	// Damaged counts lines that are not JSON, such as a cut last line.
	Damaged int `json:"damaged"`
	// TooLong counts records that are over 8 MiB even with their strings shortened.
	TooLong int `json:"too_long"`
	// Shortened counts records that were read without the middle of a very long string.
	Shortened int `json:"shortened"`
	// Running counts turns that are still going on, and are left for their hook or the next import.
	Running int `json:"running"`
}

// Skipped is the number of lines that gave nothing because they could not be read.
func (s Stats) Skipped() int { return s.Unknown + s.Damaged + s.TooLong }

// Add adds other's counts to s.
func (s *Stats) Add(other Stats) {
	s.Understood += other.Understood
	s.Unknown += other.Unknown
	s.Damaged += other.Damaged
	s.TooLong += other.TooLong
	s.Shortened += other.Shortened
	s.Running += other.Running
}

// Read calls emit with each turn of r, which may be compressed with zstd, and stops at emit's first error.
// The file's name stands in for a missing session id. On a read error, the turns before it have been emitted.
func Read(r io.Reader, name string, emit func(turn.Turn) error) (Stats, error) {
	return ReadFork(r, name, nil, emit)
}

// ReadFork is Read for a transcript that may hold copies of another session's records. A copied turn is given as
// that session's, with the identity that it has there, so that it counts once.
func ReadFork(r io.Reader, name string, copied Copied, emit func(turn.Turn) error) (Stats, error) {
	plain, release, err := decompressed(r)
	if err != nil {
		return Stats{}, err
	}
	defer release()
	all := &conversations{fallbackSession: sessionOfName(name), emit: emit}
	var (
		stats  Stats
		claude = claudeReader{all: all, copied: copied, seen: map[uint64]struct{}{}}
		codex  = codexReader{all: all}
	)
	for lines := newLineReader(plain); err == nil && all.err == nil; {
		var line []byte
		var shortened bool
		line, shortened, err = lines.next()
		line = bytes.Trim(line, " \t\r\n\x00\x1a\ufeff")
		switch {
		case errors.Is(err, errRecordTooLong):
			stats.TooLong, err = stats.TooLong+1, nil
		case len(line) == 0:
		case !json.Valid(line):
			stats.Damaged++
		default:
			if record := parse(line); claude.read(record) || codex.read(record) {
				stats.Understood++
			} else {
				stats.Unknown++
			}
			if shortened {
				stats.Shortened++
			}
		}
	}
	stats.Running = all.close()
	switch {
	case all.err != nil:
		return stats, all.err
	case errors.Is(err, io.ErrUnexpectedEOF): // An archive that was cut short is like a cut last line.
		stats.Damaged = max(stats.Damaged, 1)
	case !errors.Is(err, io.EOF):
		return stats, fmt.Errorf("read transcript: %w", err)
	}
	return stats, nil
}

// A record is a line's top-level members, found in one pass.
type record map[string]gjson.Result

func parse(line []byte) record {
	text := strings.ToValidUTF8(string(line), "\ufffd")
	return members(gjson.Parse(text))
}

func members(object gjson.Result) record {
	if !object.IsObject() {
		return nil
	}
	return object.Map()
}

func decompressed(r io.Reader) (io.Reader, func(), error) {
	buffered := bufio.NewReader(r)
	if head, _ := buffered.Peek(len(zstdMagic)); string(head) != zstdMagic {
		return buffered, func() {}, nil
	}
	decoder, err := zstd.NewReader(buffered, zstd.WithDecoderConcurrency(1), zstd.WithDecoderLowmem(true), zstd.WithDecoderMaxWindow(zstdMaxWindow))
	if err != nil {
		return nil, nil, fmt.Errorf("open compressed transcript: %w", err)
	}
	return decoder, decoder.Close, nil
}

// IsTranscript reports whether a file's name marks it as a transcript.
func IsTranscript(name string) bool {
	name = strings.TrimSuffix(strings.ToLower(name), ".zst")
	return strings.HasSuffix(name, ".jsonl") || strings.HasSuffix(name, ".ndjson")
}

func sessionOfName(name string) string {
	name, _, _ = strings.Cut(name[strings.LastIndexByte(name, '/')+1:], ".")
	return name
}
