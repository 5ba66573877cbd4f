package encoder

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"unsafe"
)

const maxHeaderBytes = 1 << 20

// tensorFile reads a safetensors file one tensor at a time, so that loading
// never holds the whole file. It is safe for concurrent use.
type tensorFile struct {
	file    io.ReaderAt
	start   int64
	entries map[string]tensorEntry
}

type tensorEntry struct {
	Type    string   `json:"dtype"`
	Shape   []int    `json:"shape"`
	Offsets [2]int64 `json:"data_offsets"`
}

func openTensors(file io.ReaderAt) (*tensorFile, error) {
	var prefix [8]byte
	if _, err := file.ReadAt(prefix[:], 0); err != nil {
		return nil, fmt.Errorf("read the safetensors header: %w", err)
	}
	size := binary.LittleEndian.Uint64(prefix[:])
	if size > maxHeaderBytes {
		return nil, fmt.Errorf("not a safetensors file: its header claims %d bytes", size)
	}
	tensors := &tensorFile{file: file, start: int64(len(prefix)) + int64(size)}
	header := io.NewSectionReader(file, int64(len(prefix)), int64(size))
	if err := json.NewDecoder(header).Decode(&tensors.entries); err != nil {
		return nil, fmt.Errorf("read the safetensors header: %w", err)
	}
	return tensors, nil
}

// read fills into from the named tensor, starting at its element first.
func (f *tensorFile) read(into []float32, first int, name string, shape ...int) error {
	entry, found := f.entries[name]
	if !found {
		return fmt.Errorf("tensor %s is missing", name)
	}
	if entry.Type != "F32" || !slices.Equal(entry.Shape, shape) {
		return fmt.Errorf("tensor %s is %s %v, not F32 %v", name, entry.Type, entry.Shape, shape)
	}
	// The file is little-endian, as is every target platform.
	bytes := unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(into))), 4*len(into))
	if _, err := f.file.ReadAt(bytes, f.start+entry.Offsets[0]+4*int64(first)); err != nil {
		return fmt.Errorf("read tensor %s: %w", name, err)
	}
	return nil
}
