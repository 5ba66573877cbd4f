package toolsteps

import (
	"path"
	"slices"
	"strings"

	"github.com/cairn/cairn/internal/lib/clip"
	"github.com/cairn/cairn/internal/lib/lazy"
)

const (
	// longestCommand is the most that is worth repeating to an agent. A longer one is a script for one occasion.
	longestCommand = 200
	// readBytes is how much of such a script is read.
	readBytes = 1000
)

var (
	shellWrapper = lazy.Regexp(`^(?:/\S*/)?(?:ba|z)?sh -l?c (?:'(.*)'|"(.*)"|(.*))$`)
	machinePath  = lazy.Regexp(`^cd ["']?[/~]\S* *(?:&&|;) *`)
	plumbing     = lazy.Regexp(` *(?:2>&1|[12&]?> ?/dev/null|\| *(?:head|tail|tee|cat|less|grep|rg|wc)\b.*$|\|\| *true$|; *echo .*$)`)
	subcommand   = lazy.Regexp(`^[a-z][a-z:-]*$`)

	// losesWork discards or hides someone's work, or runs on other code than that in hand.
	losesWork = lazy.Regexp(`\bgit (?:-C \S+ )?(?:stash|reset|checkout|switch|restore|clean|revert|worktree|rm|branch -[dD]|update-index)\b` +
		`|\b(?:hg|svn|jj) (?:revert|shelve|update|abandon|restore)\b|--(?:force|force-with-lease|hard|no-verify|accept-data-loss)\b` +
		`|\bpush -f\b|\b(?:rm|rmdir|rimraf|mv|shred|truncate|dropdb|pkill|killall|kill|sudo)\s|-delete\b` +
		`|(?i:\bdrop (?:table|database|schema)\b)|[ :_-](?:reset|drop|wipe|destroy|prune|nuke|flush(?:all|db)?)\b|\bdown\b.* (?:-v|--volumes)\b` +
		`|\bcd (?:\.\./|/tmp/)|\b(?:SKIP\w*|HUSKY)=|--update-?[sS]napshots?\b| -u$`)
	// clearsCache deletes only what a build makes again.
	clearsCache = lazy.Regexp(`\brm -\w+(?: (?:\./)?(?:node_modules|\.next|\.turbo|\.cache|__pycache__|\.pytest_cache|\.gradle)\S*)+(?:$| &&)`)
)

// mayAdvise reports whether a command is safe to tell another agent to run.
func mayAdvise(text string) bool {
	return !losesWork.Get().MatchString(clearsCache.Get().ReplaceAllString(text, ""))
}

// command is a shell command without what only shapes its output.
type command struct {
	text  string
	words []string
	// masked is set when a pipe or "|| true" hid the exit status.
	masked bool
	// oneOff is set for a script that is too long to repeat. Its text is only its first line.
	oneOff bool
}

func parseCommand(script string) (command, bool) {
	script = strings.ReplaceAll(strings.TrimSpace(script), "\\\n", " ")
	line, _, hasMore := strings.Cut(clip.Start(script, readBytes), "\n")
	line = shellWrapper.Get().ReplaceAllString(line, "$1$2$3")
	words := strings.Fields(plumbing.Get().ReplaceAllString(machinePath.Get().ReplaceAllString(line, ""), ""))
	c := command{text: strings.Join(words, " "), words: words, masked: strings.ContainsAny(line, "|;")}
	c.oneOff = hasMore || len(c.text) > longestCommand
	return c, len(words) > 0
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

// head is the program and its subcommands, without the arguments of the occasion: "gh pr view".
func (c command) head() string {
	const mostWords = 3
	words, end := c.fromProgram(), 1
	for end < min(len(words), mostWords) && subcommand.Get().MatchString(words[end]) {
		end++
	}
	return strings.Join(words[:end], " ")
}

// name is what a lesson calls the command.
func (c command) name() string {
	if c.oneOff {
		return c.head()
	}
	return c.text
}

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
	showing := []string{"log", "logs", "show", "diff", "status", "view", "checks", "blame", "grep", "--help", "--version"}
	return slices.ContainsFunc(words[1:min(len(words), 3)], func(word string) bool { return slices.Contains(showing, word) })
}

// without returns the words of c that other lacks.
func (c command) without(other command) []string {
	return slices.DeleteFunc(slices.Clone(c.words), func(word string) bool { return slices.Contains(other.words, word) })
}

// endsWith reports whether c is other with something put in front: a wrapper, a variable or a change of folder.
func (c command) endsWith(other command) bool { return strings.HasSuffix(c.text, " "+other.text) }
