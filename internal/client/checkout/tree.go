package checkout

import (
	"bytes"
	"context"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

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
	// changed says when each file and folder last changed. It lacks those that no recent commit touched.
	changed map[string]time.Time
	// symbols holds the symbols that are in the code, each with the last change to a file that has it.
	symbols map[string]time.Time
	// formerSymbols holds those that only earlier commits had.
	formerSymbols map[string]bool
	// rules maps the key of each rule to its files, and prose maps each rule file to its words.
	rules map[string][]string
	prose map[string]string
	// documents holds the files of rules, by name.
	documents map[string]*rulefile.Document
}

// codeOnly leaves out prose: a name that survives in a changelog, or in a memory's own file, is still gone.
func codeOnly() []string {
	return []string{"--", ".", ":(exclude)*.md", ":(exclude)*.mdc", ":(exclude)*.mdx", ":(exclude)*.rst", ":(exclude)CHANGE*"}
}

func (c checkout) readFiles(ctx context.Context, t *tree) error {
	t.files, t.byName, t.moved = map[string]bool{}, map[string][]string{}, map[string]string{}
	t.documents = map[string]*rulefile.Document{}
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

// readChanges notes when each file and folder last changed. A merge counts as the moment that its branch's changes arrived.
func (c checkout) readChanges(ctx context.Context, t *tree) error {
	const timeMark = "/" // No file's name starts with it.
	t.changed = map[string]time.Time{}
	var committed time.Time
	return c.Scan(ctx, 0, func(piece []byte) bool {
		file := strings.TrimLeft(string(piece), "\n")
		if stamp, isTime := strings.CutPrefix(file, timeMark); isTime {
			seconds, _ := strconv.ParseInt(stamp, 10, 64) // git prints a number
			committed = time.Unix(seconds, 0)
			return true
		}
		for ; file != "" && file != "." && committed.After(t.changed[file]); file = path.Dir(file) {
			t.changed[file] = committed
		}
		return true
	}, "log", commitsForFiles, "-z", "--format="+timeMark+"%ct", "--name-only", "--no-renames", "--first-parent", "-m", "HEAD")
}

// readSymbols looks for symbols in today's code, and for those that it lacks in the lines that commits removed.
func (c checkout) readSymbols(ctx context.Context, t *tree, wanted map[string]bool) error {
	t.symbols, t.formerSymbols = map[string]time.Time{}, map[string]bool{}
	if len(wanted) == 0 {
		return nil
	}
	var changed time.Time
	err := c.Scan(ctx, '\n', func(line []byte) bool {
		// A very long line comes in pieces, of which only the first names the file.
		if file, text, named := bytes.Cut(line, []byte{0}); named {
			changed, line = t.changed[string(bytes.TrimPrefix(file, []byte("HEAD:")))], text
		}
		eachWanted(line, wanted, func(symbol string) {
			if last, seen := t.symbols[symbol]; !seen || changed.After(last) {
				t.symbols[symbol] = changed
			}
		})
		return true
	}, append([]string{"grep", "-I", "-z", "--no-color", "--no-line-number", "-e", "", "HEAD"}, codeOnly()...)...)
	for symbol := range t.symbols {
		delete(wanted, symbol)
	}
	if err != nil || len(wanted) == 0 {
		return err
	}
	budget := maxDiffBytes
	diffs := []string{"log", commitsForSymbols, "--format=", "--patch", "--unified=0", "--no-color", "--no-ext-diff", "--no-textconv", "HEAD"}
	return c.Scan(ctx, '\n', func(line []byte) bool {
		budget -= len(line)
		if isRemoval := len(line) > 1 && line[0] == '-' && line[1] != '-'; isRemoval {
			eachWanted(line, wanted, func(symbol string) { t.formerSymbols[symbol] = true })
		}
		return budget > 0 && len(t.formerSymbols) < len(wanted)
	}, append(diffs, codeOnly()...)...)
}

// eachWanted visits the words of a line that are wanted.
func eachWanted(line []byte, wanted map[string]bool, visit func(symbol string)) {
	start := 0
	for i := 0; i <= len(line); i++ {
		if i < len(line) && isWordByte(line[i]) {
			continue
		}
		if wanted[string(line[start:i])] {
			visit(string(line[start:i]))
		}
		start = i + 1
	}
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
			document, err := rulefile.Read(file, []byte(text+"\n"))
			if err != nil {
				continue // A file that cannot be read states no rules.
			}
			t.documents[file] = document
			for _, rule := range document.Rules {
				if rule.Retired == "" {
					t.rules[rule.Key] = slices.Sorted(slices.Values(append(t.rules[rule.Key], file)))
				}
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

// changedSince reports whether a commit after a moment touched a named file, or a file that has a named symbol.
func (t *tree) changedSince(moment time.Time, files, symbols []string) bool {
	for _, name := range files {
		_, now := t.file(name)
		if t.changed[now].After(moment) {
			return true
		}
		for _, file := range t.byName[path.Base(now)] {
			if !t.files[now] && strings.HasSuffix(file, "/"+now) && t.changed[file].After(moment) {
				return true
			}
		}
	}
	return slices.ContainsFunc(symbols, func(symbol string) bool { return t.symbols[symbol].After(moment) })
}
