// Package modelfile keeps the built-in embedding model's files on disk.
package modelfile

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
)

// ErrDamaged marks a file that is not the one expected.
var ErrDamaged = errors.New("is damaged or belongs to another model")

// Model is a fixed revision of a Hugging Face repository.
type Model struct {
	Repository, Revision string
	Files                []File
}

// File is one of a model's files. SHA256 vouches for a download; CRC32 finds
// later damage, and is quick enough to check at every start.
type File struct {
	Name   string
	Size   int64
	SHA256 string
	CRC32  uint32
}

// Name is the built-in model's repository.
const Name = "sentence-transformers/all-MiniLM-L6-v2"

// BuiltIn returns the model that Cairn runs.
func BuiltIn() Model {
	return Model{
		Repository: Name,
		Revision:   "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
		Files: []File{
			{"config.json", 612, "953f9c0d463486b10a6871cc2fd59f223b2c70184f49815e7efbcab5d8908b41", 0xc3bdf75c},
			{"vocab.txt", 231508, "07eced375cec144d27c900241f3e339478dec958f92fddbc551f295c992038a3", 0xe3084609},
			{"model.safetensors", 90868376, "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db", 0x17279aed},
		},
	}
}

// CacheDir returns the model's place in the user's cache folder.
func (m Model) CacheDir() (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("find the cache folder (set model_dir to choose another): %w", err)
	}
	return filepath.Join(cache, "cairn", "models", fmt.Sprintf("%s-%.8s", filepath.Base(m.Repository), m.Revision)), nil
}

// Present reports whether dir has every file at its full size. It reads none.
func (m Model) Present(dir string) bool {
	for _, file := range m.Files {
		if info, err := os.Stat(filepath.Join(dir, file.Name)); err != nil || info.Size() != file.Size {
			return false
		}
	}
	return true
}

// check returns nil, fs.ErrNotExist, ErrDamaged or a failure to read.
func (f File) check(dir string) error {
	file, err := os.Open(filepath.Join(dir, f.Name))
	if err != nil {
		return err
	}
	defer file.Close()
	sum := crc32.NewIEEE()
	size, err := io.CopyBuffer(sum, io.LimitReader(file, f.Size+1), make([]byte, 256<<10))
	if err != nil {
		return err
	}
	if size != f.Size || sum.Sum32() != f.CRC32 {
		return fmt.Errorf("%s %w", file.Name(), ErrDamaged)
	}
	return nil
}
