package projectname

import (
	"os"
	"path/filepath"
	"strings"
)

// Anchor gives the folder from which dir's project and checkout are found. That is dir itself, unless dir is in a submodule
// that names no project of its own: then it is the folder that holds the submodule, if the repository around it has
// a .cairn.yaml or the session started there. start is where the session started, or "".
func Anchor(dir, start string) string {
	inner, ok := Find(dir)
	if !ok {
		return dir
	}
	outer, isSubmodule := inner.superproject()
	if !isSubmodule {
		return dir
	}
	if absolute, err := filepath.Abs(dir); err != nil || hasFile(absolute, inner.Root) {
		return dir
	}
	above := filepath.Dir(inner.Root)
	further := Anchor(above, start)
	startedOutside := start != "" && isWithin(start, outer.Root) && !isWithin(start, inner.Root)
	if further != above || hasFile(above, outer.Root) || hasFile(outer.Main(), outer.Main()) || startedOutside {
		return further
	}
	return dir
}

// OfSubmodule gives the name that a submodule has apart from the repository around it. It reports false for any other checkout.
func OfSubmodule(root string) (string, bool) {
	repo, ok := Find(root)
	if !ok || Anchor(root, "") == root {
		return "", false
	}
	return repo.name(maxCloneDepth), true
}

// superproject gives the repository that lists this one in its .gitmodules.
func (r Repository) superproject() (Repository, bool) {
	outer, ok := Find(filepath.Dir(r.Root))
	if !ok || outer.Root == r.Root {
		return Repository{}, false
	}
	for line := range strings.Lines(readText(filepath.Join(outer.Root, ".gitmodules"))) {
		key, value, _ := strings.Cut(line, "=")
		path := strings.Trim(strings.TrimSpace(value), `"`)
		if strings.EqualFold(strings.TrimSpace(key), "path") && filepath.Join(outer.Root, path) == r.Root {
			return outer, true
		}
	}
	return Repository{}, false
}

func hasFile(dir, root string) bool {
	_, found := nearestFile(dir, root)
	return found
}

func isWithin(dir, root string) bool {
	return strings.HasPrefix(dir+string(os.PathSeparator), root+string(os.PathSeparator))
}
