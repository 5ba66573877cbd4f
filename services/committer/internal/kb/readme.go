package kb

import (
	"errors"
	"io/fs"
	"os"
	"path"
)

const readmeName = "README.md"

const readme = `# What our coding agents have learnt

Cairn keeps one lesson in each file here, under ` + "`<type>/<category>/`" + `, and tells agents of it when it is relevant.

Treat the files like code. Cairn follows whatever reaches this branch:

- **Edit** a file to correct it. That also marks the lesson as verified.
- **Add** a file to teach something. It needs only a ` + "`# Heading`" + ` and a few sentences.
- **Delete** a file to retire its lesson, or revert the commit that added it.
- **Move** or rename a file freely, and leave its ` + "`id`" + ` as it is.

` + "`cairn repo status`" + ` lists any file that could not be read.
`

// addReadme starts a folder with a README. One that people have since removed stays removed.
func (f *folder) addReadme(tree *worktree, b *batch) {
	if !f.wantsReadme || len(b.paths) == 0 {
		return
	}
	file := path.Join(f.base, readmeName)
	if _, err := os.Lstat(tree.abs(file)); errors.Is(err, fs.ErrNotExist) && tree.checkFolder(f.base) == nil {
		b.edits = append(b.edits, edit{path: file, to: []byte(readme)})
	} else if text, _ := tree.read(file); string(text) != readme { // one that cannot be read is not Cairn's
		return
	}
	b.paths = append(b.paths, file)
}
