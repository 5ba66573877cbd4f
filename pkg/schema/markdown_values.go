package schema

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/cairn/cairn/internal/lib/suggest"
)

// The read functions take the values of the front matter as people type them.

var errAlias = errors.New("YAML aliases are not read; write the value out")

func isNull(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.ShortTag() == "!!null" }

func readText(node *yaml.Node) (string, error) {
	switch {
	case node.Kind == yaml.AliasNode:
		return "", errAlias
	case node.Kind == yaml.SequenceNode && len(node.Content) == 1:
		return readText(node.Content[0])
	case node.Kind != yaml.ScalarNode:
		return "", errors.New("expected one value; if it holds brackets or a colon, put it in quotes")
	case isNull(node):
		return "", nil
	}
	return node.Value, nil
}

func readTitle(m *Memory, node *yaml.Node) (err error) {
	m.Title, err = readText(node)
	// To YAML, the end of `Retry as in #42` is a comment. To its author it is not.
	if comment := node.LineComment; node.Style == 0 && len(comment) > 1 && comment[1] != ' ' {
		m.Title += " " + comment
	}
	return err
}

// readList takes a YAML list, or one value that it splits at any of the separators.
func readList(node *yaml.Node, separators string) ([]string, error) {
	if node.Kind != yaml.SequenceNode {
		text, err := readText(node)
		return strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(separators, r) }), err
	}
	items := make([]string, len(node.Content))
	for i, item := range node.Content {
		var err error
		if items[i], err = readText(item); err != nil {
			return nil, err
		}
	}
	return items, nil
}

// eachPair visits the entries of a mapping.
func eachPair(node *yaml.Node, visit func(key string, value *yaml.Node) error) error {
	if node.Kind != yaml.MappingNode {
		return errors.New("expected indented `name: value` lines")
	}
	for i := 0; i+1 < len(node.Content); i += 2 {
		if err := visit(node.Content[i].Value, node.Content[i+1]); err != nil {
			return err
		}
	}
	return nil
}

func readTriggers(m *Memory, node *yaml.Node) error {
	return eachPair(node, func(key string, value *yaml.Node) (err error) {
		switch strings.TrimSuffix(keyword(key), "s") {
		case "path":
			separators := ","
			if strings.Contains(value.Value, "{") { // as in *.{ts,tsx}
				separators = ""
			}
			m.Triggers.Paths, err = readList(value, separators)
		case "command":
			m.Triggers.Commands, err = readList(value, "")
		case "error":
			m.Triggers.Errors, err = readList(value, "")
		default:
			err = suggest.OneOf("key", key, "paths", "commands", "errors")
		}
		return err
	})
}

func readFacets(m *Memory, node *yaml.Node) error {
	m.Facets = map[string]string{}
	return eachPair(node, func(key string, value *yaml.Node) (err error) {
		m.Facets[key], err = readText(value)
		return err
	})
}

func readMetadata(m *Memory, node *yaml.Node) error {
	value, err := readJSON(node)
	if err == nil {
		m.Metadata, err = json.Marshal(value)
	}
	return err
}

// readJSON keeps numbers as they are written, which decoding to float64 would not.
func readJSON(node *yaml.Node) (any, error) {
	switch node.Kind {
	case yaml.MappingNode:
		object := map[string]any{}
		return object, eachPair(node, func(key string, value *yaml.Node) (err error) {
			object[key], err = readJSON(value)
			return err
		})
	case yaml.SequenceNode:
		items := make([]any, len(node.Content))
		for i, item := range node.Content {
			var err error
			if items[i], err = readJSON(item); err != nil {
				return nil, err
			}
		}
		return items, nil
	case yaml.AliasNode:
		return nil, errAlias
	}
	switch {
	case isNull(node):
		return nil, nil
	case node.ShortTag() == "!!bool":
		return strings.EqualFold(node.Value, "true"), nil
	case node.Style == 0 && strings.IndexAny(node.Value, "-0123456789") == 0 && json.Valid([]byte(node.Value)):
		return json.Number(node.Value), nil
	}
	return node.Value, nil
}

func readConfidence(m *Memory, node *yaml.Node) error {
	text, err := readText(node)
	if err != nil {
		return err
	}
	number, percent := strings.CutSuffix(strings.TrimSpace(text), "%")
	value, err := strconv.ParseFloat(strings.Replace(strings.TrimSpace(number), ",", ".", 1), 64)
	switch {
	case err != nil || !(value >= 0 && value <= 100):
		return fmt.Errorf("%.40q is not a confidence; write it as 0.9 or 90%%", text)
	case percent || value > 10:
		value /= 100
	case value > 1:
		return fmt.Errorf("%s could be out of 5, 10 or 100; write it as 0.9 or 90%%", text)
	}
	m.Confidence = value
	return nil
}

func readFlag(node *yaml.Node) (bool, error) {
	text, err := readText(node)
	switch keyword(text) {
	case "true", "yes", "y", "on", "1":
		return true, nil
	case "false", "no", "n", "off", "0":
		return false, nil
	}
	return false, errors.Join(err, fmt.Errorf("%.40q is neither true nor false", text))
}

func readCreated(m *Memory, node *yaml.Node) error {
	text, err := readText(node)
	if err == nil {
		m.CreatedAt, err = parseDate(text)
	}
	return err
}
