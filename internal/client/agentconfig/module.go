package agentconfig

import (
	"encoding/json"
	"errors"
	"path/filepath"
	"strings"

	"github.com/cairn/cairn/internal/client/agent"
	"github.com/cairn/cairn/internal/lib/lazy"
)

// moduleMark opens every version of a module that Cairn wrote.
const moduleMark = "// Written by `cairn init`"

// moduleProgram finds the line of a module that names the program, as a JSON string.
var moduleProgram = lazy.Regexp(`const program = (".*");`)

func isOwnModule(data []byte) bool { return strings.HasPrefix(plainText(data), moduleMark) }

func (a Agent) moduleFor(program string) string {
	quoted, _ := json.Marshal(program) // A JSON string is also a JavaScript one.
	return moduleProgram.Get().ReplaceAllLiteralString(a.Settings.Module.Text, "const program = "+string(quoted)+";")
}

func (a Agent) addModule(program string) edit {
	return func(data []byte) ([]byte, error) {
		switch wanted := a.moduleFor(program); {
		case plainText(data) == wanted:
			return data, nil
		case data != nil && !isOwnModule(data):
			return nil, errors.New("it is not Cairn's; give it another name")
		default:
			return []byte(wanted), nil
		}
	}
}

func removeModule(data []byte) ([]byte, error) {
	if isOwnModule(data) {
		return nil, nil
	}
	return data, nil
}

func (a Agent) inspectModule(root string) Setup {
	data, _ := readSettings(filepath.Join(root, a.Settings.Module.Path)) // What cannot be read connects nothing.
	named := moduleProgram.Get().FindSubmatch(data)
	var program string
	if !isOwnModule(data) || named == nil || json.Unmarshal(named[1], &program) != nil {
		return Setup{}
	}
	setup := Setup{Command: a.HookCommand(program)}
	if plainText(data) != a.moduleFor(program) {
		what := a.Settings.Module.Path + " was edited, or written by another version of Cairn"
		setup.Problems = []agent.Problem{{What: what, Fix: "Run `cairn init`.", Minor: true}}
	}
	return setup
}
