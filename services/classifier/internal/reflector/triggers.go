package reflector

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/cairn/cairn/internal/domain/failure"
	"github.com/cairn/cairn/internal/lib/glob"
	"github.com/cairn/cairn/pkg/schema"
)

const (
	maxTriggers     = 8
	maxTriggerBytes = 200
)

// manyJobs are programs whose name says little without a subcommand.
var manyJobs = strings.Fields(`bash bun bundle cargo cat cd docker dotnet gh git go gradle kubectl ls make mvn node npm npx pip pnpm
	python python3 sh uv yarn`)

// narrowTriggers leaves out the triggers that would fire in most sessions. One that matches everything is an error:
// it is how a lesson would force itself on every agent.
func narrowTriggers(given schema.Triggers) (schema.Triggers, error) {
	for _, trigger := range slices.Concat(given.Paths, given.Commands, given.Errors) {
		if trigger != "" && letters(trigger) == "" {
			return schema.Triggers{}, fmt.Errorf("its trigger %.40q matches everything", trigger)
		}
	}
	return schema.Triggers{
		Paths:    keep(given.Paths, isNarrowPath),
		Commands: keep(given.Commands, func(command string) bool { return !slices.Contains(manyJobs, strings.TrimRight(command, " :*")) }),
		Errors:   keep(given.Errors, func(fragment string) bool { return failure.NewTrigger(fragment).Identifies() }),
	}, nil
}

func keep(triggers []string, narrow func(string) bool) []string {
	var kept []string
	for _, trigger := range triggers {
		trigger = strings.TrimSpace(trigger)
		if trigger != "" && len(trigger) <= maxTriggerBytes && len(kept) < maxTriggers && narrow(trigger) {
			kept = append(kept, trigger)
		}
	}
	return kept
}

// isNarrowPath refuses a glob that names nothing but a file type or the source tree, such as "src/**/*.ts".
func isNarrowPath(pattern string) bool {
	if path.IsAbs(pattern) || strings.HasPrefix(pattern, "~") || glob.Check(pattern) != nil {
		return false
	}
	folder, name := path.Split(pattern)
	if stem, _, _ := strings.Cut(name, "."); stem == "*" && strings.Count(name, ".") == 1 {
		name = ""
	}
	return !slices.Contains([]string{"", "src", "lib", "app", "pkg", "internal"}, letters(folder+name))
}
