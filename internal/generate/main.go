// Command generate writes the files that are derived from others. Run it with `make generate`.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
)

func main() {
	check := flag.Bool("check", false, "write nothing, and fail if a file is stale")
	openAPI := flag.String("openapi", "", "the server's OpenAPI document; without it the route reference is left alone")
	flag.Parse()
	if err := run(*check, *openAPI); err != nil {
		fmt.Fprintln(os.Stderr, "generate:", err)
		os.Exit(1)
	}
}

// A generator gives the text of one file.
type generator func() (string, error)

func run(check bool, openAPI string) error {
	generators := map[string]generator{
		pythonPackage + "_models.py":  pythonModels,
		pythonPackage + "_sync.py":    pythonBlockingClient,
		"docs/reference/commands.md":  commandReference,
		"docs/developing/packages.md": packageList,
	}
	for _, e := range memoryEvents() {
		generators["pkg/events/schemas/"+e.name+".json"] = e.jsonSchema
	}
	if openAPI != "" {
		generators["docs/reference/routes.md"] = func() (string, error) { return routeReference(openAPI) }
	}

	var stale []string
	for _, name := range slices.Sorted(maps.Keys(generators)) {
		want, err := generators[name]()
		if err != nil {
			return fmt.Errorf("make %s: %w", name, err)
		}
		have, err := os.ReadFile(name)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if string(have) == want {
			continue
		}
		if check {
			stale = append(stale, name)
			continue
		}
		if err := os.WriteFile(name, []byte(want), 0o644); err != nil {
			return err
		}
		fmt.Println("wrote", name)
	}
	if len(stale) > 0 {
		return fmt.Errorf("out of date: %s\n  Run `make generate`, and commit the result", strings.Join(stale, ", "))
	}
	return nil
}
