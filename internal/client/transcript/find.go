package transcript

import (
	"cmp"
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

func originOf(path string) (Origin, bool) {
	const openingRecords = 100
	file, err := os.Open(path)
	if err != nil {
		return Origin{}, false
	}
	defer file.Close()
	plain, release, err := decompressed(file)
	if err != nil {
		return Origin{}, false
	}
	defer release()
	lines := newLineReader(plain)
	for i := 0; i < openingRecords && err == nil; i++ {
		var line []byte
		line, _, err = lines.next()
		rec := parse(line)
		if dir := cmp.Or(rec["cwd"].Str, rec["payload"].Get("cwd").Str); dir != "" {
			return Origin{Dir: dir, Remote: rec["payload"].Get("git.repository_url").Str}, true
		}
	}
	return Origin{}, false
}
