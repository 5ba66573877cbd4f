package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/cairn/cairn/internal/cli"
	"github.com/cairn/cairn/internal/lib/datadir"
)

func commandReference() (string, error) {
	root := cli.Commands()
	var page strings.Builder
	page.WriteString("<!-- Generated from internal/cli by `make generate`: do not edit. -->\n\n# Commands\n\n")
	page.WriteString("Each command prints its data on standard output and everything else on standard error. All take these flags:\n")
	writeFlags(&page, root.PersistentFlags())
	for _, group := range root.Groups() {
		fmt.Fprintf(&page, "\n## %s\n", group.ID)
		for _, command := range root.Commands() {
			if command.GroupID == group.ID {
				writeCommand(&page, command)
			}
		}
	}
	// Help names the data folder of the machine that it runs on.
	return strings.ReplaceAll(page.String(), "(default "+datadir.Default()+")", "(default ~/.local/share/cairn)"), nil
}

func writeCommand(page *strings.Builder, command *cobra.Command) {
	if command.Hidden {
		return
	}
	fmt.Fprintf(page, "\n### `%s`\n\n", strings.TrimSuffix(command.UseLine(), " [flags]"))
	switch long := strings.TrimSpace(command.Long); {
	case long == "":
		fmt.Fprintf(page, "%s.\n", asMarkdown(command.Short))
	case strings.Contains(long, "\n  "): // its layout matters
		fmt.Fprintf(page, "```text\n%s\n```\n", long)
	default:
		fmt.Fprintf(page, "%s\n", asMarkdown(long))
	}
	if command.Example != "" {
		fmt.Fprintf(page, "\n```sh\n%s\n```\n", strings.ReplaceAll(strings.TrimSpace(command.Example), "\n  ", "\n"))
	}
	writeFlags(page, command.LocalFlags())
	for _, child := range command.Commands() {
		writeCommand(page, child)
	}
}

func writeFlags(page *strings.Builder, flags *pflag.FlagSet) {
	if !flags.HasAvailableFlags() {
		return
	}
	page.WriteString("\n| Flag | Meaning |\n|---|---|\n")
	flags.VisitAll(func(flag *pflag.Flag) {
		if flag.Hidden {
			return
		}
		value, meaning := pflag.UnquoteUsage(flag)
		spelling := strings.TrimSpace("--" + flag.Name + " " + strings.ToUpper(value))
		if flag.Shorthand != "" {
			spelling = "-" + flag.Shorthand + ", " + spelling
		}
		meaning = asMarkdown(meaning)
		switch flag.DefValue {
		case "", "false", "0", "0s", "[]":
		default:
			meaning += " (default: `" + flag.DefValue + "`)"
		}
		fmt.Fprintf(page, "| `%s` | %s |\n", spelling, meaning)
	})
}

// asMarkdown keeps plain text from being read as a table's edge, a tag or emphasis.
func asMarkdown(text string) string {
	return strings.NewReplacer("|", `\|`, "<", "&lt;", "*", `\*`).Replace(text)
}
