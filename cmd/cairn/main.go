// Command cairn is shared, long-term memory for a team's coding agents: the server and its command line.
package main

import (
	"os"

	"github.com/cairn/cairn/internal/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:], os.Stdin, os.Stdout, os.Stderr)) }
