package agentconfig

import (
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/cairn/cairn/internal/lib/lazy"
)

// ownHook matches a command that runs only Cairn's hook, however the program is spelled. A person's longer
// command that happens to include it is theirs.
var ownHook = lazy.Regexp(`^(?:'[^']*/cairn[^'/]*'|"[^"]*/cairn[^"/]*"|(?:\S*/)?cairn[^\s/]*) hook [a-z-]+(?: \|\| true)?$`)

// HookCommand is the shell command that an agent runs. It cannot fail: a teammate without Cairn sees no error,
// and even a crash cannot give the exit code that makes an agent reject the prompt.
func (a Agent) HookCommand(program string) string {
	if strings.ContainsFunc(program, func(r rune) bool {
		return !strings.ContainsRune("/._-+@", r) && (r < '0' || r > '9') && (r|0x20 < 'a' || r|0x20 > 'z')
	}) {
		program = "'" + strings.ReplaceAll(program, "'", `'\''`) + "'"
	}
	return program + " hook " + a.Name + " || true"
}

func (a Agent) addHooksEdit(program string) edit {
	return editJSON(func(f *jsonFile) error { return a.addHooks(f, program) })
}

func (a Agent) removeHooksEdit() edit {
	return editJSON(func(f *jsonFile) error { a.removeHooks(f); return nil })
}

func (a Agent) addHooks(f *jsonFile, program string) error {
	if version, _ := member(f.root(), "version"); version == nil && a.Settings.Hooks.Versioned {
		f.addMember(f.root(), 1, "version", hujson.Int(1))
	}
	hooks, err := container(f, f.root(), 1, "hooks", &hujson.Object{})
	if err != nil {
		return err
	}
	command := a.HookCommand(program)
	for _, event := range a.Registered() {
		entries, err := container(f, hooks, 2, event.Name, &hujson.Array{})
		if err != nil {
			return err
		}
		// An entry that is already right is left as it is: Codex asks again for trust in a changed one.
		if !slices.Equal(ownCommands(entries, true), []string{command}) {
			removeOwnHandlers(entries, true)
			f.addElement(entries, 3, f.encode(a.Settings.Hooks.Entry(command, event.Matcher), 3))
		}
	}
	return nil
}

func ownCommand(entry *hujson.Object) (string, bool) {
	literal, _ := child[hujson.Literal](entry, "command")
	command := literal.String()
	return command, ownHook.Get().MatchString(strings.ReplaceAll(command, `'\''`, ""))
}

// ownCommands lists Cairn's commands among an event's entries, which are handlers or groups of them.
func ownCommands(entries *hujson.Array, mayGroup bool) []string {
	var commands []string
	for _, element := range entries.Elements {
		entry, ok := element.Value.(*hujson.Object)
		if !ok {
			continue
		}
		if group, ok := child[*hujson.Array](entry, "hooks"); ok && mayGroup {
			commands = append(commands, ownCommands(group, false)...)
		} else if command, own := ownCommand(entry); own {
			commands = append(commands, command)
		}
	}
	return commands
}

// removeOwnHandlers reports whether that left entries empty.
func removeOwnHandlers(entries *hujson.Array, mayGroup bool) (emptied bool) {
	for i := len(entries.Elements) - 1; i >= 0; i-- {
		entry, ok := entries.Elements[i].Value.(*hujson.Object)
		if !ok {
			continue
		}
		_, own := ownCommand(entry)
		if group, ok := child[*hujson.Array](entry, "hooks"); ok && mayGroup {
			own = removeOwnHandlers(group, false)
		}
		if own {
			removeElement(entries, i)
			emptied = len(entries.Elements) == 0 && !hasComments(entries.AfterExtra)
		}
	}
	return emptied
}

func (a Agent) removeHooks(f *jsonFile) {
	hooks, ok := child[*hujson.Object](f.root(), "hooks")
	if !ok {
		return
	}
	emptied := false
	for i := len(hooks.Members) - 1; i >= 0; i-- {
		if entries, ok := hooks.Members[i].Value.Value.(*hujson.Array); ok && removeOwnHandlers(entries, true) {
			removeMember(hooks, i)
			emptied = len(hooks.Members) == 0 && !hasComments(hooks.AfterExtra)
		}
	}
	if !emptied {
		return
	}
	_, at := member(f.root(), "hooks")
	removeMember(f.root(), at)
	if _, at := member(f.root(), "version"); a.Settings.Hooks.Versioned && at == 0 && len(f.root().Members) == 1 {
		removeMember(f.root(), at)
	}
}
