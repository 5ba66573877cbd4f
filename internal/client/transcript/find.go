package transcript

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// Origin is where a session ran.
type Origin struct {
	Dir string
	// Remote is the repository's URL, which only Codex records.
	Remote string
}

// Find lists the transcripts in these folders whose origin is wanted, sub-agents' included.
func Find(folders []string, wanted func(Origin) bool) []string {
	var found []string
	for _, dir := range folders {
		// An agent that was never used has no folder, which is no error. The separator follows a symbolic link.
		_ = filepath.WalkDir(dir+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() && IsTranscript(path) {
				if origin, ok := originOf(path); ok && wanted(origin) {
					found = append(found, path)
				}
			}
			return nil
		})
	}
	return found
}

func originOf(path string) (origin Origin, found bool) {
	const openingRecords = 100
	count := 0
	eachRecord(path, func(rec record) bool {
		origin = Origin{Dir: cmp.Or(rec["cwd"].Str, rec["payload"].Get("cwd").Str), Remote: rec["payload"].Get("git.repository_url").Str}
		count++
		return origin.Dir == "" && count < openingRecords
	})
	return origin, origin.Dir != ""
}

// eachRecord calls visit with a transcript's records until it returns false. A file that cannot be read has none.
func eachRecord(path string, visit func(record) bool) {
	file, err := os.Open(path)
	if err != nil {
		return
	}
	defer file.Close()
	plain, release, err := decompressed(file)
	if err != nil {
		return
	}
	defer release()
	for lines := newLineReader(plain); err == nil || errors.Is(err, errRecordTooLong); {
		var line []byte
		line, _, err = lines.next()
		if !visit(parse(bytes.TrimPrefix(line, []byte("\ufeff")))) {
			return
		}
	}
}
