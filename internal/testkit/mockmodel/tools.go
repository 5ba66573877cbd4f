package mockmodel

import (
	"crypto/rand"
	"errors"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"
)

// A tool is one that a request declares. Codex puts an MCP server's tools in a namespace.
type tool struct{ namespace, name string }

func declaredTools(body gjson.Result) []tool {
	var tools []tool
	for _, entry := range body.Get("tools").Array() {
		switch {
		case entry.Get("functionDeclarations").Exists():
			for _, name := range entry.Get("functionDeclarations.#.name").Array() {
				tools = append(tools, tool{name: name.Str})
			}
		case entry.Get("tools").Exists():
			for _, name := range entry.Get("tools.#.name").Array() {
				tools = append(tools, tool{entry.Get("name").Str, name.Str})
			}
		case entry.Get("function.name").Exists():
			tools = append(tools, tool{name: entry.Get("function.name").Str})
		case entry.Get("name").Exists():
			tools = append(tools, tool{name: entry.Get("name").Str})
		}
	}
	return tools
}

func (r Reply) toolCall(tools []tool) (tool, map[string]any, error) {
	for _, declared := range tools {
		switch {
		case r.Tool != "" && strings.HasSuffix(declared.name, r.Tool):
			return declared, r.Input, nil
		case r.Shell == "":
		case declared.name == "exec_command":
			return declared, object{"cmd": r.Shell, "login": false}, nil
		case strings.EqualFold(declared.name, "bash"), declared.name == "run_shell_command":
			return declared, object{"command": r.Shell, "description": "Run a command"}, nil
		}
	}
	switch {
	case r.Tool != "":
		return tool{}, nil, fmt.Errorf("no tool's name ends in %q", r.Tool)
	case r.Shell != "":
		return tool{}, nil, errors.New("no shell tool")
	}
	return tool{}, nil, nil
}

func newID() string { return strings.ToLower(rand.Text()) }
