// Command cairn is shared, long-term memory for a team's coding agents: the server and its command line.
package main

import (
	"os"
	"slices"

	"github.com/cairn/cairn/internal/cli"
	"github.com/cairn/cairn/internal/client/hook"
)

func main() {
	args := os.Args[1:]
	// An agent waits for its hook on every prompt and tool call, so a hook does not build the command line.
	if len(args) > 1 && args[0] == "hook" && !slices.Contains(args, "--help") && !slices.Contains(args, "-h") {
		hook.Main(args[1:], os.Stdin, os.Stdout, os.Stderr)
		return
	}
	os.Exit(cli.Main(args, os.Stdin, os.Stdout, os.Stderr))
}
