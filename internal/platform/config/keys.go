package config

import (
	"fmt"
	"net/url"
	"reflect"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
)

// setting is one leaf of a settings struct, named by its dotted key.
type setting struct {
	key    string
	value  reflect.Value
	secret bool
}

// settingsOf lists the leaves of the struct that target points to, in declaration order.
func settingsOf(target any) []setting {
	return appendLeaves(nil, "", reflect.ValueOf(target).Elem())
}

func appendLeaves(leaves []setting, prefix string, value reflect.Value) []setting {
	for field, member := range value.Fields() {
		switch name := field.Tag.Get("yaml"); {
		case name == "-":
		case name == ",inline":
			leaves = appendLeaves(leaves, prefix, member)
		case member.Kind() == reflect.Struct:
			leaves = appendLeaves(leaves, prefix+name+".", member)
		default:
			leaves = append(leaves, setting{prefix + name, member, field.Tag.Get("secret") != ""})
		}
	}
	return leaves
}

func (s setting) variable() string {
	return "CAIRN_" + strings.ToUpper(strings.ReplaceAll(s.key, ".", "_"))
}

// decode sets s from a node, taking a number, quoted or not, as seconds and a lone string as a list of one.
func (s setting) decode(node *yaml.Node) error {
	switch s.value.Interface().(type) {
	case time.Duration:
		text := strings.ReplaceAll(node.Value, " ", "")
		if _, err := strconv.ParseFloat(text, 64); err == nil {
			text += "s"
		}
		node = &yaml.Node{Kind: yaml.ScalarNode, Value: text}
	case []string:
		if node.Kind == yaml.ScalarNode && node.Tag != "!!null" {
			node = &yaml.Node{Kind: yaml.SequenceNode, Content: []*yaml.Node{node}}
		}
	}
	if err := node.Decode(s.value.Addr().Interface()); err != nil {
		return fmt.Errorf("%s must be %s, not %.80q", s.key, s.expectation(), node.Value)
	}
	return nil
}

// parse sets s from a variable's text. Anything but a string is read as YAML.
func (s setting) parse(text string) error {
	if s.value.Kind() == reflect.String {
		s.value.SetString(text)
		return nil
	}
	if s.value.Kind() == reflect.Bool && (text == "0" || text == "1") {
		s.value.SetBool(text == "1")
		return nil
	}
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(text), &document); err != nil || len(document.Content) == 0 {
		return s.decode(&yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text})
	}
	return s.decode(document.Content[0])
}

func (s setting) expectation() string {
	if _, ok := s.value.Interface().(time.Duration); ok {
		return "a duration such as 30s"
	}
	switch s.value.Kind() {
	case reflect.Bool:
		return "true or false"
	case reflect.Int, reflect.Int64:
		return "a whole number"
	case reflect.Float64:
		return "a number"
	case reflect.Slice:
		return "a list"
	case reflect.Map:
		return "a map of names to values"
	default:
		return "text"
	}
}

// Entry is a setting as it is shown to a person.
type Entry struct {
	Key   string
	Value any
}

// Entries lists the settings in force for a project, or the shared ones if it is empty, with secrets masked.
func (s *Settings) Entries(project string) []Entry {
	shown := *s
	shown.Project = s.For(project)
	return entriesOf(&shown)
}

// Entries lists a project's settings, with secrets masked.
func (p Project) Entries() []Entry { return entriesOf(&p) }

func entriesOf(settings any) (entries []Entry) {
	for _, leaf := range settingsOf(settings) {
		value := leaf.value.Interface()
		if duration, ok := value.(time.Duration); ok {
			value = duration.String()
		} else if leaf.secret && !leaf.value.IsZero() {
			value = masked(leaf.key, leaf.value.String())
		}
		entries = append(entries, Entry{leaf.key, value})
	}
	return entries
}

// masked keeps the harmless part of an address, and none of any other secret.
func masked(key, secret string) string {
	if address, err := url.Parse(secret); err == nil && address.Host != "" && !strings.Contains(secret, ",") {
		address.User, address.RawQuery = nil, ""
		return address.String()
	}
	if key == "remote" && !strings.Contains(secret, "://") {
		return secret
	}
	return "********"
}
