package agentconfig

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/tailscale/hujson"
)

const (
	serverName  = "cairn"
	serverTable = "[mcp_servers.cairn]"
)

type server struct {
	Command string            `json:"command"`
	Args    []string          `json:"args"`
	Env     map[string]string `json:"env,omitempty"`
}

func (a Agent) serverArgs() []string { return []string{"mcp", "--agent", a.Name} }

func isOwnProgram(program string) bool { return strings.HasPrefix(filepath.Base(program), serverName) }

// addServer leaves an entry that a person wrote, such as one for a team's server over HTTP.
func (a Agent) addServer(f *jsonFile, program string) error {
	servers, err := container(f, f.root(), 1, "mcpServers", &hujson.Object{})
	if err != nil {
		return err
	}
	if existing, _ := member(servers, serverName); existing == nil {
		f.addMember(servers, 2, serverName, f.encode(server{program, a.serverArgs(), a.Settings.Servers.Env}, 2))
	} else if command := ownServerCommand(servers); command != nil && command.Value.(hujson.Literal).String() != program {
		command.Value = hujson.String(program)
	}
	return nil
}

func ownServerCommand(servers *hujson.Object) *hujson.Value {
	entry, ok := child[*hujson.Object](servers, serverName)
	if !ok {
		return nil
	}
	if program, ok := child[hujson.Literal](entry, "command"); !ok || !isOwnProgram(program.String()) {
		return nil
	}
	command, _ := member(entry, "command")
	return command
}

func removeServer(f *jsonFile) {
	servers, ok := child[*hujson.Object](f.root(), "mcpServers")
	if !ok || ownServerCommand(servers) == nil {
		return
	}
	_, at := member(servers, serverName)
	if removeMember(servers, at); len(servers.Members) == 0 && !hasComments(servers.AfterExtra) {
		_, at = member(f.root(), "mcpServers")
		removeMember(f.root(), at)
	}
}

// codexServer gives Cairn's entry in a Codex config.toml, if it has one.
func codexServer(data []byte) (map[string]any, error) {
	var config struct {
		Servers map[string]map[string]any `toml:"mcp_servers"`
	}
	if err := toml.Unmarshal(bytes.TrimPrefix(data, []byte(utf8BOM)), &config); err != nil {
		if position, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ := position.Position()
			err = fmt.Errorf("line %d: %w", line, err)
		}
		return nil, fmt.Errorf("it is not valid TOML: %w", err)
	}
	return config.Servers[serverName], nil
}

// addCodexServer appends text, because TOML libraries drop comments, and parses the result to prove it sound.
func (a Agent) addCodexServer(data []byte, program string) ([]byte, error) {
	existing, err := codexServer(data)
	if err != nil {
		return nil, err
	}
	quoted, _ := json.Marshal(program) // A JSON string is also a TOML one.
	if existing != nil {
		if old, _ := existing["command"].(string); old != program && isOwnProgram(old) {
			was, _ := json.Marshal(old)
			head, table, found := bytes.Cut(data, []byte(serverTable))
			if found {
				return append(append(bytes.Clone(head), serverTable...), bytes.Replace(table, was, quoted, 1)...), nil
			}
		}
		return data, nil
	}
	table := fmt.Sprintf("%s\ncommand = %s\nargs = [\"%s\"]\n", serverTable, quoted, strings.Join(a.serverArgs(), `", "`)) +
		`env_vars = ["CAIRN_URL", "CAIRN_TOKEN", "CAIRN_PROJECT", "CAIRN_AGENT_TYPE", "CAIRN_DATA_DIR", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"]` + "\n"
	if len(data) > 0 {
		table = "\n" + table
	}
	merged := append(bytes.Clone(data), strings.ReplaceAll(table, "\n", newlineOf(data))...)
	if _, err := codexServer(merged); err != nil {
		return nil, errors.New("its mcp_servers is an inline table, which cannot be extended; write it as [mcp_servers.NAME] tables")
	}
	return merged, nil
}

func removeCodexServer(data []byte) ([]byte, error) {
	existing, err := codexServer(data)
	if program, _ := existing["command"].(string); err != nil || !isOwnProgram(program) {
		return data, err
	}
	var kept, remarks []byte // Remarks after the table's last key belong to whatever follows.
	inside := false
	for line := range bytes.Lines(data) {
		text := strings.TrimSpace(strings.TrimPrefix(string(line), utf8BOM))
		switch {
		case strings.HasPrefix(text, serverTable), strings.HasPrefix(text, "[mcp_servers.cairn."):
			if newline := newlineOf(data); bytes.HasSuffix(kept, []byte(newline+newline)) {
				kept = kept[:len(kept)-len(newline)]
			}
			inside, remarks = true, nil
		case !inside || strings.HasPrefix(text, "["):
			kept, inside, remarks = append(append(kept, remarks...), line...), false, nil
		case text == "" || text[0] == '#':
			remarks = append(remarks, line...)
		default:
			remarks = nil
		}
	}
	kept = append(kept, remarks...)
	if left, err := codexServer(kept); err != nil || left != nil {
		return nil, errors.New("its mcp_servers.cairn is not written as one table; remove it by hand")
	}
	return kept, nil
}

// HasServer reports whether the repository's settings give the agent an MCP server for Cairn.
func (a Agent) HasServer(root string) bool {
	data, _ := readSettings(filepath.Join(root, a.Settings.Servers.File)) // What cannot be read gives it none.
	if a.hasTOMLServers() {
		entry, _ := codexServer(data)
		return entry != nil
	}
	f, err := parseJSON(data)
	if err != nil {
		return false
	}
	servers, ok := child[*hujson.Object](f.root(), "mcpServers")
	if !ok {
		return false
	}
	entry, _ := member(servers, serverName)
	return entry != nil
}
