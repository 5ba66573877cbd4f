package checkout

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/cairn/cairn/internal/client/rulefile"
)

// How far back to look for what was removed. A name that was never found is not held against a memory.
const (
	commitsForFiles   = "--max-count=5000"
	commitsForSymbols = "--max-count=1000"
	maxDiffBytes      = 256 << 20
)

// A tree is what the checked commit holds, and what earlier ones held.
type tree struct {
	// files holds each file and folder, and byName the files by their last element.
	files  map[string]bool
	byName map[string][]string
	// moved maps each former file to its next name, or to "" if it was deleted.
	moved map[string]string
	// symbols has an entry for each symbol that is in the code now (true) or once was (false).
	symbols map[string]bool
	// rules maps the key of each rule to its files, and prose maps each rule file to its words.
	rules map[string][]string
	prose map[string]string
}

// codeOnly leaves out prose: a name that survives in a changelog, or in a memory's own file, is still gone.
func codeOnly() []string {
	return []string{"--", ".", ":(exclude)*.md", ":(exclude)*.mdc", ":(exclude)*.mdx", ":(exclude)*.rst", ":(exclude)CHANGE*"}
}

func (c checkout) readFiles(ctx context.Context, t *tree) error {
	t.files, t.byName, t.moved = map[string]bool{}, map[string][]string{}, map[string]string{}
	err := c.Scan(ctx, 0, func(piece []byte) bool {
		file := string(piece)
		t.byName[path.Base(file)] = append(t.byName[path.Base(file)], file)
		for ; file != "." && !t.files[file]; file = path.Dir(file) {
			t.files[file] = true
		}
		return true
	}, "ls-tree", "-r", "-z", "--name-only", "HEAD")
	if err != nil {
		return err
	}
	var change []string // A status, a name and, for a rename, the new name.
	return c.Scan(ctx, 0, func(piece []byte) bool {
		change = append(change, strings.TrimLeft(string(piece), "\n"))
		if len(change) == 3 || len(change) == 2 && change[0] == "D" {
			if _, later := t.moved[change[1]]; !later {
				t.moved[change[1]] = strings.Join(change[2:], "")
			}
			change = nil
		}
		return true
	}, "log", commitsForFiles, "-z", "--format=", "--name-status", "--find-renames", "--diff-filter=DR", "HEAD")
}

func (c checkout) readSymbols(ctx context.Context, t *tree, wanted map[string]bool) error {
	t.symbols = map[string]bool{}
	look := func(line []byte, present bool) bool {
		start := 0
		for i := 0; i <= len(line); i++ {
			if i < len(line) && isWordByte(line[i]) {
				continue
			}
			if wanted[string(line[start:i])] {
				t.symbols[string(line[start:i])] = present
				delete(wanted, string(line[start:i]))
			}
			start = i + 1
		}
		return len(wanted) > 0
	}
	if len(wanted) == 0 {
		return nil
	}
	err := c.Scan(ctx, '\n', func(line []byte) bool { return look(line, true) }, append([]string{"grep", "-I", "-h", "--no-color", "-e", "", "HEAD"}, codeOnly()...)...)
	if err != nil || len(wanted) == 0 {
		return err
	}
	budget := maxDiffBytes
	return c.Scan(ctx, '\n', func(line []byte) bool {
		budget -= len(line)
		isRemoval := len(line) > 1 && line[0] == '-' && line[1] != '-'
		return budget > 0 && (!isRemoval || look(line, false))
	}, append([]string{"log", commitsForSymbols, "--format=", "--patch", "--unified=0", "--no-color", "--no-ext-diff", "--no-textconv", "HEAD"}, codeOnly()...)...)
}

func isWordByte(b byte) bool {
	return b == '_' || b >= 0x80 || b >= '0' && b <= '9' || b|0x20 >= 'a' && b|0x20 <= 'z'
}

// readRules splits the rule files, and the notes that memories were imported from.
func (c checkout) readRules(ctx context.Context, t *tree, notes map[string]bool) error {
	t.rules, t.prose = map[string][]string{}, map[string]string{}
	for _, files := range t.byName {
		for _, file := range files {
			if !rulefile.IsRuleFile(file) && !notes[file] {
				continue
			}
			text, err := c.Output(ctx, "cat-file", "blob", "HEAD:"+file)
			if err != nil {
				return err
			}
			rules, _ := rulefile.Split(file, []byte(text+"\n")) // A file that cannot be split states no rules.
			for _, rule := range rules {
				t.rules[rule.Key] = slices.Sorted(slices.Values(append(t.rules[rule.Key], file)))
			}
			if rulefile.IsRuleFile(file) {
				t.prose[file] = words(text)
			}
		}
	}
	return nil
}

func words(text string) string { return strings.Join(strings.Fields(text), " ") }

// A fate is what has become of a file or symbol.
type fate int

const (
	unknown fate = iota
	present
	gone
)

// file follows a name, which may be only the end of a path, to the file's present name.
func (t *tree) file(name string) (fate, string) {
	hasEnding := func(file string) bool { return strings.HasSuffix(file, "/"+name) }
	if t.files[name] || slices.ContainsFunc(t.byName[path.Base(name)], hasEnding) {
		return present, name
	}
	var former []string
	for file := range t.moved {
		if file == name || hasEnding(file) || strings.HasPrefix(file, name+"/") {
			former = append(former, file)
		}
	}
	if len(former) == 0 {
		return unknown, name
	}
	slices.Sort(former)
	if _, exact := t.moved[name]; exact {
		former = []string{name}
	}
	for _, file := range former {
		now := t.follow(file)
		switch inside, isFolder := strings.CutPrefix(file, name+"/"); {
		case now == "":
		case isFolder && strings.HasSuffix(now, "/"+inside):
			return present, strings.TrimSuffix(now, "/"+inside)
		case isFolder:
			return present, name
		default:
			return present, now
		}
	}
	return gone, name
}

func (t *tree) follow(file string) string {
	const longestChain = 100 // Two names may have been swapped.
	for range longestChain {
		if file = t.moved[file]; file == "" || t.files[file] {
			return file
		}
	}
	return ""
}
