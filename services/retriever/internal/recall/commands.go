package recall

import (
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"mvdan.cc/sh/v3/syntax"

	"github.com/cairn/cairn/internal/lib/clip"
)

// These bound the work of comparing a shell line with every command trigger.
const (
	maxCommands     = 512
	maxCommandBytes = 1024
	maxShellDepth   = 2
)

// commands are the parts of a shell line that a trigger may be the start of, each with single spaces.
type commands struct {
	// run holds what the shell would run.
	run []string
	// pieces holds the line cut at every separator, so also the commands that are only quoted in it.
	pieces []string
}

func parseCommands(line string) commands {
	if strings.TrimSpace(line) == "" {
		return commands{}
	}
	var c commands
	c.pieces = addCommand(nil, line)
	for piece := range strings.FieldsFuncSeq(line, func(r rune) bool { return strings.ContainsRune(";&|()\n", r) }) {
		c.pieces = addCommand(c.pieces, piece)
	}
	if !c.addScript(line, 0) {
		c.run = c.pieces // It is for another shell, or was cut short.
	}
	return c
}

// addScript adds what a script runs, and reports whether it could be parsed.
func (c *commands) addScript(script string, depth int) bool {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return false
	}
	source := func(from, to syntax.Node) string {
		end := min(int(to.End().Offset()), len(script))
		return script[min(int(from.Pos().Offset()), end):end]
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.BinaryCmd: // A trigger may span a pipe or "&&".
			c.run = addCommand(c.run, source(node, node))
		case *syntax.CallExpr:
			c.run = addCommand(c.run, source(node, node))
			if len(node.Args) > 0 {
				c.run = addCommand(c.run, source(node.Args[0], node))
			}
			if isShellCall(node.Args) && depth < maxShellDepth {
				c.addScript(strings.Trim(source(node.Args[2], node.Args[2]), `"'`), depth+1)
			}
		}
		return len(c.run) < maxCommands
	})
	return true
}

// isShellCall recognises `bash -c SCRIPT` and its like.
func isShellCall(args []*syntax.Word) bool {
	if len(args) < 3 {
		return false
	}
	isShell := slices.Contains([]string{"sh", "bash", "zsh"}, path.Base(args[0].Lit()))
	return isShell && slices.Contains([]string{"-c", "-lc", "-ec"}, args[1].Lit())
}

// addCommand adds a command, and then the same without each of its leading variables and wrappers.
func addCommand(list []string, command string) []string {
	words := strings.Fields(strings.ReplaceAll(clip.Start(command, maxCommandBytes), "\\\n", " "))
	for len(words) > 0 && len(list) < maxCommands {
		if text := strings.Join(words, " "); !slices.Contains(list, text) {
			list = append(list, text)
		}
		words = afterWrapper(words)
	}
	return list
}

// afterWrapper returns the command that a leading variable or wrapper applies to, or nothing.
func afterWrapper(words []string) []string {
	switch first := words[0]; {
	case first == "timeout" && len(words) > 2:
		return words[2:]
	case strings.Contains(first, "="), slices.Contains([]string{"sudo", "env", "time", "nice", "nohup", "exec", "npx"}, first):
		return words[1:]
	}
	return nil
}

// commandTrigger is the start of the commands that call a memory up.
type commandTrigger struct {
	written, prefix string
	// open is set for a trigger that ends in "*", which any ending fits.
	open bool
}

func newCommandTrigger(written string) commandTrigger {
	prefix := strings.Join(strings.Fields(strings.TrimRight(written, ":*")), " ")
	return commandTrigger{written: written, prefix: prefix, open: strings.HasSuffix(written, "*")}
}

// isRunBy reports whether the shell would run this very command: "make deploy" is neither "make deploy-docs" nor a quotation.
func (t *commandTrigger) isRunBy(c *commands) bool {
	return t.prefix != "" && slices.ContainsFunc(c.run, func(command string) bool {
		rest, found := strings.CutPrefix(command, t.prefix)
		if !found {
			return false
		}
		endsInJoint := strings.ContainsAny(t.prefix[len(t.prefix)-1:], "/=-")
		intoFolder := strings.HasPrefix(rest, "/") && !strings.HasSuffix(t.prefix, ".")
		endsWord := rest == "" || strings.ContainsAny(rest[:1], " =@;")
		return endsWord || endsInJoint || intoFolder || t.open && !joins(t.prefix, rest)
	})
}

// appearsIn reports whether any piece of the line begins with the trigger, in whole words.
func (t *commandTrigger) appearsIn(c *commands) bool {
	return t.prefix != "" && slices.ContainsFunc(c.pieces, func(piece string) bool {
		rest, found := strings.CutPrefix(piece, t.prefix)
		return found && !joins(t.prefix, rest)
	})
}

// joins reports whether a word runs on from before into after.
func joins(before, after string) bool {
	last, _ := utf8.DecodeLastRuneInString(before)
	first, _ := utf8.DecodeRuneInString(after)
	inWord := func(r rune) bool { return r < utf8.RuneSelf && (unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_') }
	return inWord(last) && inWord(first)
}
