package main

import (
	"fmt"
	"os/exec"
	"strings"
)

// packageList gives each package under internal and services with the first sentence of its comment.
func packageList() (string, error) {
	const module = "github.com/cairn/cairn/"
	listing, err := exec.Command("go", "list", "-tags", "eval", "-f", "{{.ImportPath}} {{.Doc}}", "./internal/...", "./services/...").Output()
	if err != nil {
		return "", fmt.Errorf("go list: %w", err)
	}
	page := "<!-- Generated from the packages' comments by `make generate`: do not edit. -->\n\n# Packages\n\n" +
		"[Architecture](architecture.md) says how the groups stand to one another.\n"
	var group string
	for line := range strings.Lines(string(listing)) {
		path, comment, _ := strings.Cut(strings.TrimPrefix(strings.TrimSpace(line), module), " ")
		words := strings.SplitN(comment, " ", 3) // "Package", its name, and what it does
		if len(words) < 3 {
			return "", fmt.Errorf("%s has no package comment", path)
		}
		parts := strings.Split(path, "/")
		if own := parts[0] + "/" + parts[1]; own != group {
			group = own
			page += "\n## " + group + "\n\n"
		}
		name := strings.TrimPrefix(strings.TrimPrefix(path, group+"/"), parts[0]+"/")
		page += fmt.Sprintf("- [`%s`](../../%s) %s\n", name, path, asMarkdown(words[2]))
	}
	return page, nil
}
