// Package projectname decides which project a folder belongs to. It reads git's files directly and starts no
// process, because agents' hooks call it on every prompt.
package projectname

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/cairn/cairn/internal/lib/textfile"
)

// FileName is the committed file that names a repository's project.
const FileName = ".cairn.yaml"

const (
	maxLength = 64
	// maxCloneDepth bounds the walk along clones of local clones, which may form a cycle.
	maxCloneDepth = 8
)

// ErrNoProject means that a folder is outside any repository and nothing else names its project.
var ErrNoProject = errors.New("no project here: run this in a git repository, pass --project, or set CAIRN_PROJECT")

// Resolve names the project of dir: CAIRN_PROJECT, else the nearest .cairn.yaml, else the git remote, else the
// git root. Worktrees and clones of one repository agree; two repositories with one folder name do not.
func Resolve(dir string) (string, error) {
	if name := strings.TrimSpace(os.Getenv("CAIRN_PROJECT")); name != "" {
		return checked(name, "CAIRN_PROJECT")
	}
	return OfFolder(dir)
}

// OfFolder is Resolve without CAIRN_PROJECT.
func OfFolder(dir string) (string, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", fmt.Errorf("name the project: %w", err)
	}
	dir = Anchor(dir, "")
	repo, inRepo := Find(dir)
	if file, ok := nearestFile(dir, repo.Root); ok {
		if name, err := readName(file); name != "" || err != nil {
			return name, err
		}
	}
	if !inRepo {
		return "", ErrNoProject
	}
	// A worktree on a branch from before the file was committed still belongs with its main checkout.
	if main := repo.Main(); main != repo.Root {
		if name, err := readName(filepath.Join(main, FileName)); name != "" || err != nil {
			return name, err
		}
	}
	return repo.name(maxCloneDepth), nil
}

// FromRemote names the project of a remote URL, as "owner-repository". The host is left out, because SSH
// aliases and mirrors spell it differently for one repository.
func FromRemote(url string) string {
	path := url
	if _, rest, ok := strings.Cut(url, "://"); ok {
		_, path, _ = strings.Cut(rest, "/")
	} else if _, rest, ok := strings.Cut(url, ":"); ok {
		path = rest
	}
	path = strings.TrimSuffix(strings.Trim(strings.ToLower(path), "/"), ".git")
	// Azure DevOps and Bitbucket Server add these to one of their two URL forms.
	path = strings.TrimPrefix(strings.TrimPrefix(strings.Replace(path, "/_git/", "/", 1), "v3/"), "scm/")
	return slug(path)
}

func nearestFile(dir, root string) (string, bool) {
	for {
		file := filepath.Join(dir, FileName)
		if _, err := os.Stat(file); err == nil {
			return file, true
		}
		parent := filepath.Dir(dir)
		if dir == root || parent == dir {
			return "", false
		}
		dir = parent
	}
}

func readName(file string) (string, error) {
	raw, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	} else if err != nil {
		return "", fmt.Errorf("name the project: %w", err)
	}
	if name, found := valueOf(textfile.Decode(raw), "project"); found {
		return checked(name, file)
	}
	return "", nil
}

func checked(name, origin string) (string, error) {
	if name == "" {
		return "", fmt.Errorf("%s: project has no value: write it on the same line, as in \"project: my-app\"", origin)
	}
	if want := slug(name); want != name {
		return "", fmt.Errorf("%s: %q is not a project name (lower-case letters, digits, - and _): try %q", origin, name, want)
	}
	return name, nil
}

// slug makes a project name of text. Where that loses letters or length, a hash keeps names apart.
func slug(text string) string {
	var out []byte
	lossy := false
	for _, r := range strings.ToLower(text) {
		switch {
		case r >= 'a' && r <= 'z', r >= '0' && r <= '9', (r == '_' || r == '-') && len(out) > 0:
			out = append(out, byte(r))
		case len(out) > 0 && out[len(out)-1] != '-':
			out = append(out, '-')
		}
		lossy = lossy || r > 127
	}
	name := strings.TrimRight(string(out), "-")
	if lossy || name == "" || len(name) > maxLength {
		return withHash(name, text)
	}
	return name
}

func withHash(name, identity string) string {
	sum := sha256.Sum256([]byte(identity))
	suffix := hex.EncodeToString(sum[:4])
	name = strings.TrimRight(name[:min(len(name), maxLength-len(suffix)-1)], "-")
	if name == "" {
		name = "project"
	}
	return name + "-" + suffix
}
