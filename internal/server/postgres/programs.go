package postgres

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

const oldestMajor = 15

// installation is a folder that holds the programs of one PostgreSQL version.
type installation struct {
	bin   string
	major int
}

func (i installation) program(name string) string { return filepath.Join(i.bin, name) }

// Program returns the path of a PostgreSQL program such as pg_dump. It prefers the newest version, whose clients can
// talk to every older server.
func Program(name string) (string, error) {
	found := installations(searchFolders())
	slices.SortStableFunc(found, func(a, b installation) int { return b.major - a.major })
	for _, candidate := range found {
		if path, err := exec.LookPath(candidate.program(name)); err == nil && candidate.major >= oldestMajor {
			return path, nil
		}
	}
	if path, err := exec.LookPath(name); err == nil {
		return path, nil
	}
	return "", fmt.Errorf("find %s: it is part of PostgreSQL, and is not installed\n  Install it: %s", name, installCommand())
}

// searchFolders lists PATH, then the places where package managers put the server, newest first.
func searchFolders() []string {
	folders := filepath.SplitList(os.Getenv("PATH"))
	if prefix := os.Getenv("CONDA_PREFIX"); prefix != "" {
		folders = append(folders, filepath.Join(prefix, "bin"))
	}
	for _, pattern := range []string{
		"/usr/lib/postgresql/*/bin", "/usr/pgsql-*/bin", "/usr/lib64/pgsql/postgresql-*/bin", "/usr/libexec/postgresql*",
		"/opt/homebrew/opt/postgresql*/bin", "/usr/local/opt/postgresql*/bin", "/home/linuxbrew/.linuxbrew/opt/postgresql*/bin",
		"/Applications/Postgres.app/Contents/Versions/*/bin", "/usr/local/pgsql/bin", "/opt/conda/bin", "/usr/bin",
	} {
		matches, _ := filepath.Glob(pattern)
		slices.Reverse(matches)
		folders = append(folders, matches...)
	}
	return folders
}

// installations returns the folders that hold a server, in the order given.
func installations(folders []string) []installation {
	var found []installation
	seen := map[string]bool{}
	for _, folder := range folders {
		server, err := filepath.EvalSymlinks(filepath.Join(folder, "postgres"))
		if err != nil || !filepath.IsAbs(server) || seen[server] {
			continue
		}
		seen[server] = true
		candidate := installation{bin: filepath.Dir(server)}
		if _, err := exec.LookPath(candidate.program("initdb")); err != nil {
			continue
		}
		version, err := exec.Command(server, "--version").Output()
		if err != nil {
			continue
		}
		if _, err := fmt.Sscanf(string(version), "postgres (PostgreSQL) %d", &candidate.major); err == nil {
			found = append(found, candidate)
		}
	}
	return found
}

// choose picks the installation that can open dataDir, or the first that is new enough when there is no data yet.
func choose(found []installation, dataDir string) (installation, error) {
	wanted, err := dataVersion(dataDir)
	if err != nil {
		return installation{}, err
	}
	var versions []string
	for _, candidate := range found {
		if candidate.major == wanted || wanted == 0 && candidate.major >= oldestMajor {
			return candidate, nil
		}
		versions = append(versions, fmt.Sprint(candidate.major))
	}
	have := "it is not installed"
	if len(versions) > 0 {
		have = "this machine has only version " + strings.Join(versions, " and ")
	}
	if wanted == 0 {
		return installation{}, fmt.Errorf("find PostgreSQL %d or later: %s\n  Install it: %s\n  Or set CAIRN_DATABASE_URL to use another server",
			oldestMajor, have, installCommand())
	}
	return installation{}, fmt.Errorf("find PostgreSQL %d, which wrote %s: %s\n  Nothing was changed. Install version %d again (%s).\n"+
		"  To move to a newer version afterwards, stop Cairn and run pg_upgrade on that folder", wanted, dataDir, have, wanted, installCommand())
}

// dataVersion returns the major version that wrote dataDir, or 0 if the folder is absent or empty.
func dataVersion(dataDir string) (int, error) {
	entries, err := os.ReadDir(dataDir)
	if os.IsPermission(err) {
		return 0, fmt.Errorf("%w\n  Run Cairn as the user who first started it, or take the folder over: sudo chown -R $(id -u) %q", err, filepath.Dir(dataDir))
	}
	if os.IsNotExist(err) || err == nil && len(entries) == 0 {
		return 0, nil
	}
	text, err := os.ReadFile(filepath.Join(dataDir, "PG_VERSION"))
	var major int
	if err == nil {
		_, err = fmt.Sscanf(string(text), "%d", &major)
	}
	if err != nil {
		return 0, fmt.Errorf("read the PostgreSQL version of %s: %w\n  Nothing was changed. Restore the folder from a backup, or move it away to start afresh", dataDir, err)
	}
	return major, nil
}

// installCommand is what a person types to install PostgreSQL on this machine.
func installCommand() string {
	const brew = "brew install postgresql@17"
	if runtime.GOOS == "darwin" {
		return brew
	}
	sudo := "sudo "
	if os.Geteuid() == 0 {
		sudo = ""
	}
	for _, command := range []string{
		"apt-get install postgresql", "dnf install postgresql-server", "pacman -S postgresql", "apk add postgresql", "zypper install postgresql-server",
	} {
		manager, _, _ := strings.Cut(command, " ")
		if _, err := exec.LookPath(manager); err == nil {
			return sudo + command
		}
	}
	return "see https://www.postgresql.org/download/"
}
