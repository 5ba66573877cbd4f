// Package rules turns signals in a CI run into lessons, by the built-in rules and those in a team's own file.
package rules

import (
	_ "embed"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/cairn/cairn/internal/lib/suggest"
	"github.com/cairn/cairn/internal/lib/textfile"
	"github.com/cairn/cairn/pkg/schema"
)

//go:embed builtin.yaml
var builtin string

// Set is a list of rules, in the order in which they are tried.
type Set []*rule

type signal string

const (
	logLine   signal = "log"
	fileAdded signal = "file_added"
	mergedPR  signal = "merged_pr"
)

type rule struct {
	Name      string
	Log       string
	FileAdded string `yaml:"file_added"`
	MergedPR  string `yaml:"merged_pr"`
	Contains  phrases
	Unless    string
	Type      schema.Type
	Category  string
	Tags      phrases
	Title     string
	Content   string
	Disabled  bool

	signal          signal
	pattern, unless *regexp.Regexp
}

// Load gives the rules in a team's file, if one is named, and then the built-in rules that it does not replace by name.
func Load(file string) (Set, error) {
	set, err := parse(builtin)
	if err != nil {
		return nil, fmt.Errorf("built-in rules: %w", err)
	}
	if file == "" {
		return set, nil
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, fmt.Errorf("read the distiller's rules: %w", err)
	}
	own, err := parse(textfile.Decode(data))
	if err != nil {
		return nil, fmt.Errorf("rules file %s: %w", file, err)
	}
	set = slices.DeleteFunc(set, func(r *rule) bool { return own.has(r.Name) })
	return slices.DeleteFunc(append(own, set...), func(r *rule) bool { return r.Disabled }), nil
}

func (s Set) has(name string) bool {
	return slices.ContainsFunc(s, func(r *rule) bool { return r.Name == name })
}

func parse(text string) (Set, error) {
	var file struct{ Rules []yaml.Node }
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(text), &document); err != nil || len(document.Content) == 0 {
		return nil, err
	}
	root := document.Content[0]
	if root.Kind == yaml.SequenceNode {
		if err := root.Decode(&file.Rules); err != nil {
			return nil, err
		}
	} else if err := decodeKnown(root, &file, "rules"); err != nil {
		return nil, err
	}
	var set Set
	for _, node := range file.Rules {
		r := &rule{}
		if err := decodeKnown(&node, r, "name", "log", "file_added", "merged_pr", "contains", "unless", "type", "category", "tags", "title", "content", "disabled"); err != nil {
			return nil, err
		}
		if set.has(r.Name) {
			return nil, fmt.Errorf("line %d: there is already a rule named %q", node.Line, r.Name)
		}
		if key, err := r.compile(); err != nil {
			return nil, fmt.Errorf("line %d: rule %q: %s: %w", lineOf(&node, key), r.Name, key, err)
		}
		set = append(set, r)
	}
	return set, nil
}

func decodeKnown(node *yaml.Node, into any, keys ...string) error {
	if node.Kind != yaml.MappingNode {
		return fmt.Errorf("line %d: expected the keys %s", node.Line, strings.Join(keys, ", "))
	}
	for i := 0; i < len(node.Content); i += 2 {
		if key := node.Content[i]; !slices.Contains(keys, key.Value) {
			return fmt.Errorf("line %d: unknown key %q; the keys here are %s", key.Line, key.Value, strings.Join(keys, ", "))
		}
	}
	return node.Decode(into)
}

func lineOf(mapping *yaml.Node, key string) int {
	for i := 0; i < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == key {
			return mapping.Content[i].Line
		}
	}
	return mapping.Line
}

// compile checks a rule and prepares it. With an error, it gives the key that is at fault.
func (r *rule) compile() (key string, err error) {
	if r.Name == "" {
		return "name", errors.New("is required")
	}
	if r.Disabled {
		return "", nil
	}
	for s, expression := range map[signal]string{logLine: r.Log, fileAdded: r.FileAdded, mergedPR: r.MergedPR} {
		if expression == "" {
			continue
		}
		if r.signal != "" {
			return string(s), fmt.Errorf("cannot be combined with %s", r.signal)
		}
		r.signal = s
		if r.pattern, err = regexp.Compile(expression); err != nil {
			return string(s), err
		}
	}
	if r.signal == "" {
		return "log", errors.New("one of log, file_added and merged_pr is required")
	}
	if r.Unless != "" {
		if r.unless, err = regexp.Compile(r.Unless); err != nil {
			return "unless", err
		}
	}
	sample := schema.Memory{Type: r.Type, Category: r.Category, Title: r.Name, Content: r.Name}
	sample.Normalize()
	r.Type, r.Category = sample.Type, sample.Category
	if err := suggest.OneOf("type", r.Type, schema.Types()...); err != nil {
		return "type", err
	}
	if err := sample.Validate(); err != nil {
		return "category", err
	}
	if err := r.checkTemplate(r.Title); err != nil {
		return "title", err
	}
	return "content", r.checkTemplate(r.Content)
}

func (r *rule) checkTemplate(template string) error {
	if strings.TrimSpace(template) == "" {
		return errors.New("is required")
	}
	known := []string{"file"}
	if r.signal == mergedPR {
		known = []string{"number", "title", "body"}
	}
	known = append(known, slices.DeleteFunc(slices.Clone(r.pattern.SubexpNames()), func(name string) bool { return name == "" })...)
	for _, found := range placeholder.Get().FindAllStringSubmatch(template, -1) {
		if found[1] == "" && !slices.Contains(known, found[2]) {
			return fmt.Errorf("{%s} is not one of {%s}; name a group (?P<%[1]s>...) in the pattern", found[2], strings.Join(known, "}, {"))
		}
	}
	return nil
}

// phrases is a list that may also be written as one string.
type phrases []string

func (p *phrases) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		*p = phrases{node.Value}
		return nil
	}
	return node.Decode((*[]string)(p))
}
