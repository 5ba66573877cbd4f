package toolsteps

import (
	"path"
	"slices"
	"strings"

	"github.com/cairn/cairn/internal/lib/lazy"
)

// longestCommand is the most that is worth repeating to an agent. A longer one is a script for one occasion.
const longestCommand = 200

var (
	shellWrapper = lazy.Regexp(`^(?:/\S*/)?(?:ba|z)?sh -l?c (?:'(.*)'|"(.*)"|(.*))$`)
	machinePath  = lazy.Regexp(`^cd ["']?[/~]\S* *(?:&&|;) *`)
	plumbing     = lazy.Regexp(` *(?:2>&1|[12&]?> ?/dev/null|\| *(?:head|tail|tee|cat|less|grep|rg|wc)\b.*$|\|\| *true$|; *echo .*$)`)
)

// command is a shell command without what only shapes its output.
type command struct {
	text  string
	words []string
	// masked is set when a pipe or "|| true" hid the exit status.
	masked bool
}

func parseCommand(line string) (command, bool) {
	line = strings.TrimSpace(line)
	if len(line) > 4*longestCommand || strings.Contains(line, "\n") {
		return command{}, false
	}
	line = shellWrapper.Get().ReplaceAllString(line, "$1$2$3")
	words := strings.Fields(plumbing.Get().ReplaceAllString(machinePath.Get().ReplaceAllString(line, ""), ""))
	c := command{text: strings.Join(words, " "), words: words, masked: strings.ContainsAny(line, "|;")}
	return c, len(words) > 0 && len(c.text) <= longestCommand
}

// fromProgram returns the words from the program on, past any "cd x &&" and variables.
func (c command) fromProgram() []string {
	words := c.words
	if len(words) > 3 && words[0] == "cd" {
		words = words[3:]
	}
	for len(words) > 1 && (words[0] == "env" || strings.Contains(words[0], "=")) {
		words = words[1:]
	}
	return words
}

func (c command) program() string { return path.Base(c.fromProgram()[0]) }

// looks reports whether the command only shows things, so that an error in its output is not its own.
func (c command) looks() bool {
	words := c.fromProgram()
	switch c.program() {
	case "cat", "ls", "head", "tail", "grep", "rg", "find", "sed", "awk", "echo", "pwd", "which", "wc", "nl", "tree", "stat", "file",
		"diff", "test", "sleep", "jq", "cd", "ps", "pgrep", "type", "command", "printf":
		return true
	}
	if len(words) > 3 && words[1] == "-C" {
		words = words[2:]
	}
	return slices.ContainsFunc(words[1:min(len(words), 3)], func(word string) bool {
		return slices.Contains([]string{"log", "logs", "show", "diff", "status", "view", "checks", "blame", "grep", "--help", "--version"}, word)
	})
}

// without returns the words of c that other lacks.
func (c command) without(other command) []string {
	return slices.DeleteFunc(slices.Clone(c.words), func(word string) bool { return slices.Contains(other.words, word) })
}

// endsWith reports whether c is other with something put in front: a wrapper, a variable or a change of folder.
func (c command) endsWith(other command) bool { return strings.HasSuffix(c.text, " "+other.text) }
