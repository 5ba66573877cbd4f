package projectname

import (
	"path/filepath"
	"strings"
)

// Commit is the hash of the commit that is checked out, or "" before the first one, and in the reftable format.
func (r Repository) Commit() string {
	if r.gitDir == "" {
		return ""
	}
	hash := readText(filepath.Join(r.gitDir, "HEAD"))
	if ref, onBranch := strings.CutPrefix(hash, "ref: "); onBranch && filepath.IsLocal(ref) {
		if hash = readText(filepath.Join(r.CommonDir, ref)); hash == "" {
			hash = r.packedRef(ref)
		}
	}
	if len(hash) != 40 && len(hash) != 64 || strings.Trim(hash, "0123456789abcdef") != "" {
		return ""
	}
	return hash
}

func (r Repository) packedRef(ref string) string {
	before, _, found := strings.Cut(readText(filepath.Join(r.CommonDir, "packed-refs"))+"\n", " "+ref+"\n")
	if !found {
		return ""
	}
	return before[strings.LastIndexByte(before, '\n')+1:]
}
