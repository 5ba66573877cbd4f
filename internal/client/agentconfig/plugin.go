package agentconfig

import (
	"path/filepath"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/cairn/cairn/internal/client/agent"
)

// HasPlugin reports whether this person has turned Cairn's plugin on in the agent, from any marketplace.
func (a Agent) HasPlugin(home string) bool {
	f, err := readJSON(filepath.Join(a.HomeFolder(home), a.Settings.Hooks.Personal))
	if err != nil {
		return false
	}
	plugins, ok := child[*hujson.Object](f.root(), "enabledPlugins")
	if !ok {
		return false
	}
	for _, plugin := range plugins.Members {
		enabled, _ := plugin.Value.Value.(hujson.Literal)
		if strings.HasPrefix(plugin.Name.Value.(hujson.Literal).String(), serverName+"@") && enabled.Bool() {
			return true
		}
	}
	return false
}

// PluginCommand is the shell command of the plugin's hooks.
func (a Agent) PluginCommand() string {
	a.Name += agent.PluginSuffix
	return a.HookCommand("cairn")
}
