package projectname

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/cairn/cairn/internal/lib/textfile"
)

// HasFile reports whether dir, or a folder above it in its repository, has a .cairn.yaml.
func HasFile(dir string) bool {
	dir, err := filepath.Abs(dir)
	repo, _ := Find(dir)
	_, found := nearestFile(dir, repo.Root)
	return err == nil && found
}

// NamedServer gives the team's server as the nearest .cairn.yaml that has one writes it, and that file.
// Anyone who can commit to the repository can write it, so it is no reason to send anything there.
func NamedServer(dir string) (server, file string) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", ""
	}
	repo, inRepo := Find(dir)
	for {
		file, found := nearestFile(dir, repo.Root)
		if !found {
			break
		}
		if server := serverIn(file); server != "" {
			return server, file
		}
		// A package of a monorepo may name only its project.
		if dir = filepath.Dir(file); !inRepo || dir == repo.Root {
			break
		}
		dir = filepath.Dir(dir)
	}
	if main := repo.Main(); inRepo && main != repo.Root {
		file = filepath.Join(main, FileName)
		return serverIn(file), file
	}
	return "", ""
}

func serverIn(file string) string {
	raw, _ := os.ReadFile(file) // Naming the project reports a file that cannot be read.
	server, _ := valueOf(textfile.Decode(raw), "server")
	return server
}

// valueOf reads a key by hand, which keeps a YAML parser off the hooks' path.
func valueOf(yaml, key string) (value string, found bool) {
	for line := range strings.Lines(yaml) {
		name, value, _ := strings.Cut(line, ":")
		if strings.EqualFold(strings.Trim(name, " \t\"'"), key) {
			value, _, _ = strings.Cut(strings.ReplaceAll(value, "\t", " "), " #")
			return strings.Trim(strings.TrimSpace(value), `"'`), true
		}
	}
	return "", false
}
