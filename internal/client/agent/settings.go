package agent

// Settings says where an agent's settings are, and how they are written. Paths are from the repository's root.
type Settings struct {
	// Folder, in a repository, shows that the agent is used there.
	Folder  string
	Hooks   Hooks
	Servers Servers
	Goal    Command
	// NextStep is what the agent asks of a person before it runs a repository's hooks and servers.
	NextStep string
	// Check finds what keeps the agent from running the hooks in hooksFile. It may be nil.
	Check func(root, homeFolder, hooksFile string) []Problem
}

// Hooks describes a JSON file whose "hooks" object has a list of entries for each event.
type Hooks struct {
	File string
	// Personal is the file of the same form in the agent's home folder, and Local an uncommitted one in the repository.
	Personal, Local string
	// Entry gives the list entry that runs a command.
	Entry func(command string) any
	// Versioned files begin with "version": 1.
	Versioned bool
	// MergesTwins says that the agent runs identical commands once, however many files have them.
	MergesTwins bool
}

// Servers describes the file that lists MCP servers: JSON with an "mcpServers" object, or TOML with mcp_servers tables.
type Servers struct {
	File string
}

// Command is a slash command's file. An agent without slash commands has the zero value.
type Command struct{ File, Text string }

// Problem is something that keeps an agent from using Cairn as it should.
type Problem struct{ What, Fix string }

// hookSeconds is the time that an agent gives a hook. It is the most that Codex allows at the end of a session.
const hookSeconds = 3

// goalRequest is how the goal command reaches Cairn: through a tool, so that the goal's words never pass through a shell.
const goalRequest = "Record this as the goal of the session with Cairn's set_goal tool, then confirm it in one line."

type handler struct {
	Type    string `json:"type,omitempty"`
	Command string `json:"command"`
	Timeout int    `json:"timeout"`
}

type handlerGroup struct {
	Hooks []handler `json:"hooks"`
}

// groupedEntry writes entries as Claude Code does, with a timeout in the agent's own unit.
func groupedEntry(timeout int) func(string) any {
	return func(command string) any {
		return handlerGroup{[]handler{{Type: "command", Command: command, Timeout: timeout}}}
	}
}
