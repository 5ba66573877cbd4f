package projectname

import (
	"os"
	"path/filepath"
	"strings"
)

// Repository is a git checkout.
type Repository struct {
	// Root is the top folder of this checkout or worktree.
	Root string
	// CommonDir is the git folder that all worktrees share.
	CommonDir string
	gitDir    string
}

// Find returns the checkout that holds dir. The folder itself need not exist any more.
func Find(dir string) (Repository, bool) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return Repository{}, false
	}
	for {
		if repo, ok := open(dir); ok {
			return repo, true
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			return Repository{}, false
		}
		dir = parent
	}
}

func open(root string) (Repository, bool) {
	gitDir := filepath.Join(root, ".git")
	info, err := os.Stat(gitDir)
	if err != nil {
		return Repository{}, false
	}
	if !info.IsDir() {
		target, ok := strings.CutPrefix(readText(gitDir), "gitdir:")
		if !ok {
			return Repository{}, false
		}
		gitDir = from(root, strings.TrimSpace(target))
	}
	return Repository{Root: root, gitDir: gitDir, CommonDir: from(gitDir, readText(filepath.Join(gitDir, "commondir")))}, true
}

// Branch is the checked-out branch, or "" when HEAD is detached.
func (r Repository) Branch() string {
	if r.gitDir == "" {
		return ""
	}
	branch, ok := strings.CutPrefix(readText(filepath.Join(r.gitDir, "HEAD")), "ref: refs/heads/")
	if !ok || branch == ".invalid" { // The reftable format keeps only a placeholder in HEAD.
		return ""
	}
	return branch
}

// Main is the top folder of the main checkout, or the git folder of a bare repository.
func (r Repository) Main() string {
	if filepath.Base(r.CommonDir) == ".git" {
		return filepath.Dir(r.CommonDir)
	}
	if r.CommonDir == r.gitDir && r.Root != "" {
		return r.Root
	}
	return r.CommonDir
}

// Remote is the URL of the remote "origin", else of the first remote, else "".
func (r Repository) Remote() string {
	var section, first string
	for line := range strings.Lines(readText(filepath.Join(r.CommonDir, "config"))) {
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "[") {
			section = strings.ToLower(line)
			continue
		}
		key, value, _ := strings.Cut(line, "=")
		if !strings.HasPrefix(section, "[remote ") || !strings.EqualFold(strings.TrimSpace(key), "url") {
			continue
		}
		url := strings.Trim(strings.TrimSpace(value), `"`)
		if strings.HasPrefix(section, `[remote "origin"]`) {
			return url
		}
		if first == "" {
			first = url
		}
	}
	return first
}

// name follows a clone of a local folder to its source, so that the two agree.
func (r Repository) name(depth int) string {
	remote := r.Remote()
	path, local := localPath(remote)
	switch {
	case remote == "" || depth == 0:
		return nameOfPath(r.Main())
	case !local:
		return FromRemote(remote)
	}
	path = from(r.Main(), path)
	source, ok := open(path)
	if !ok {
		source = Repository{CommonDir: path, gitDir: path}
	}
	if name, _ := readName(filepath.Join(source.Main(), FileName)); name != "" {
		return name
	}
	return source.name(depth - 1)
}

func nameOfPath(path string) string {
	if real, err := filepath.EvalSymlinks(path); err == nil {
		path = real
	}
	return withHash(slug(strings.TrimSuffix(filepath.Base(path), ".git")), path)
}

func localPath(remote string) (string, bool) {
	if path, ok := strings.CutPrefix(remote, "file://"); ok {
		return path, true
	}
	host, _, hasColon := strings.Cut(remote, ":")
	return remote, !hasColon || strings.Contains(host, "/")
}

func from(base, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(base, path)
}

// readText gives "" for a missing file: every git file read here is optional.
func readText(path string) string {
	raw, _ := os.ReadFile(path)
	return strings.TrimSpace(string(raw))
}
