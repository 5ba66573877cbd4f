package config

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/cairn/cairn/internal/lib/suggest"
	"github.com/cairn/cairn/internal/lib/textfile"
)

const fileName = "cairn.yaml"

// Sources says where settings come from. Each overrides the one before.
type Sources struct {
	// File is cairn.yaml. When empty, it is looked for in the current folder and then the data folder.
	File    string
	Environ []string
	// Flags maps keys to their text.
	Flags map[string]string
}

// Load reads and validates the settings.
func Load(sources Sources) (*Settings, error) {
	s := Defaults()
	s.File = cmp.Or(sources.File, findFile(".", cmp.Or(sources.Flags["data_dir"], s.DataDir)))
	projects, err := s.readFile()
	if err != nil {
		return nil, err
	}
	if err := s.readEnviron(sources.Environ); err != nil {
		return nil, err
	}
	for _, leaf := range settingsOf(s) {
		if text := sources.Flags[leaf.key]; text != "" {
			if err := leaf.parse(text); err != nil {
				return nil, err
			}
		}
	}
	// A project's values are laid over the final shared ones, so they come last.
	for i := 0; i+1 < len(projects); i += 2 {
		own := s.clone()
		if err := s.assign(settingsOf(&own), "", projects[i+1]); err != nil {
			return nil, err
		}
		s.Projects[projects[i].Value] = own
		s.lines["projects."+projects[i].Value] = projects[i].Line
	}
	s.ReposDir = cmp.Or(s.ReposDir, filepath.Join(s.DataDir, "repos"))
	for _, path := range []*string{&s.DataDir, &s.ReposDir, &s.ModelDir, &s.TLS.CertFile, &s.TLS.KeyFile, &s.TLS.CAFile, &s.File} {
		if *path, err = absolute(*path); err != nil {
			return nil, err
		}
	}
	return s, s.validate()
}

func findFile(folders ...string) string {
	for _, folder := range folders {
		for _, name := range []string{fileName, "cairn.yml"} {
			if _, err := os.Stat(filepath.Join(folder, name)); err == nil {
				return filepath.Join(folder, name)
			}
		}
	}
	return ""
}

func absolute(path string) (string, error) {
	if path == "" {
		return "", nil
	}
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		home, err := os.UserHomeDir()
		return filepath.Join(home, rest), err
	}
	return filepath.Abs(path)
}

// readFile applies the shared settings, and returns the names and bodies under "projects" in turn.
func (s *Settings) readFile() (projects []*yaml.Node, err error) {
	if s.File == "" {
		return nil, nil
	}
	data, err := os.ReadFile(s.File)
	if err != nil {
		return nil, fmt.Errorf("read settings: %w", err)
	}
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(textfile.Decode(data)), &document); err != nil {
		return nil, fmt.Errorf("read %s: %w", s.File, err)
	}
	if len(document.Content) == 0 {
		return nil, nil
	}
	root := document.Content[0]
	for i := 0; root.Kind == yaml.MappingNode && i < len(root.Content); i += 2 {
		if body := root.Content[i+1]; root.Content[i].Value == "projects" {
			if body.Kind != yaml.MappingNode && body.Tag != "!!null" {
				return nil, fmt.Errorf("%s:%d: projects must map each project's name to its settings", s.File, body.Line)
			}
			projects = body.Content
			root.Content = slices.Delete(root.Content, i, i+2)
			break
		}
	}
	return projects, s.assign(settingsOf(s), "", root)
}

// assign sets leaves from a mapping, whose keys may be nested or dotted.
func (s *Settings) assign(leaves []setting, prefix string, mapping *yaml.Node) error {
	if mapping.Kind == yaml.AliasNode {
		mapping = mapping.Alias
	}
	if mapping.Kind != yaml.MappingNode && mapping.Tag != "!!null" {
		return fmt.Errorf("%s:%d: expected lines of \"key: value\"", s.File, mapping.Line)
	}
	var problems []error
	for i := 0; i+1 < len(mapping.Content); i += 2 {
		name, value := mapping.Content[i], mapping.Content[i+1]
		key := prefix + name.Value
		var err error
		if at := slices.IndexFunc(leaves, func(leaf setting) bool { return leaf.key == key }); at >= 0 {
			s.lines[key] = cmp.Or(s.lines[key], name.Line)
			if value.Tag != "!!null" {
				err = leaves[at].decode(value)
			}
		} else if slices.ContainsFunc(leaves, func(leaf setting) bool { return strings.HasPrefix(leaf.key, key+".") }) {
			problems = append(problems, s.assign(leaves, key+".", value))
		} else {
			err = s.unknownKey(key, leaves)
		}
		if err != nil {
			problems = append(problems, fmt.Errorf("%s:%d: %w", s.File, name.Line, err))
		}
	}
	return errors.Join(problems...)
}

func (s *Settings) unknownKey(key string, leaves []setting) error {
	if slices.ContainsFunc(settingsOf(s), func(leaf setting) bool { return leaf.key == key }) {
		return fmt.Errorf("%s cannot be set for one project: move it to the top level", key)
	}
	known := []string{"projects"}
	for _, leaf := range leaves {
		group, _, _ := strings.Cut(leaf.key, ".")
		known = append(known, leaf.key, group)
	}
	nearest, _ := suggest.Nearest(key, known)
	return fmt.Errorf("unknown setting %q: did you mean %q?", key, nearest)
}

// readEnviron refuses only near misses, because clients and other programs have CAIRN_* variables of their own.
func (s *Settings) readEnviron(environ []string) error {
	byName, names := map[string]setting{}, []string{}
	for _, leaf := range settingsOf(s) {
		byName[leaf.variable()] = leaf
		names = append(names, leaf.variable())
	}
	for _, pair := range environ {
		name, text, _ := strings.Cut(pair, "=")
		if !strings.HasPrefix(name, "CAIRN_") || text == "" {
			continue
		}
		if leaf, ok := byName[name]; ok {
			if err := leaf.parse(text); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
		} else if nearest, edits := suggest.Nearest(name, names); edits <= min(2, (len(name)-len("CAIRN_"))/5) {
			return fmt.Errorf("unknown variable %s: did you mean %s?", name, nearest)
		}
	}
	return nil
}
