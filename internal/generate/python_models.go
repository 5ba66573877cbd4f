package main

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/cairn/cairn/pkg/schema"
)

const pythonPackage = "clients/python/src/cairn/"

// A pythonClass is the dataclass for one of the Go types.
type pythonClass struct {
	// without lists the fields that answer requests which the Python client does not make.
	without   string
	name, doc string
	from      reflect.Type
	// required and then positional name the first fields, in the order that callers rely on. The other fields follow.
	required, positional string
	keywordOnly          bool
	methods              string
}

// pythonClasses lists each class after those that it uses.
func pythonClasses() []pythonClass {
	return []pythonClass{
		{name: "Triggers", from: reflect.TypeFor[schema.Triggers](), doc: "The paths, commands and errors that call a memory up.", keywordOnly: true},
		{name: "Evidence", from: reflect.TypeFor[schema.Evidence](), doc: "One sighting of a lesson.", keywordOnly: true},
		{name: "Memory", from: reflect.TypeFor[schema.Memory](), doc: "One lesson.", required: "id type category title content", keywordOnly: true},
		{name: "Cue", from: reflect.TypeFor[schema.Cue](), doc: "A memory that fits a prompt.", keywordOnly: true},
		{
			name: "Cues", from: reflect.TypeFor[schema.CueReply](), positional: "cues text retrieval_id",
			without: "notices guarded explanation",
			doc:     "The cues for a prompt, best first, and the text to put before the agent.",
			methods: `
    @property
    def served(self) -> list[str]:
        """The ids to pass to ` + "`publish_turn`" + `."""
        return [cue.id for cue in self.cues]
`,
		},
		{name: "Briefing", from: reflect.TypeFor[schema.Briefing](), doc: "What to know before starting.", positional: "memories omitted text", without: "notices"},
		{
			name: "Context", from: reflect.TypeFor[schema.ContextReply](), doc: "Everything that one turn should be told.",
			positional: "text tokens layers served retrieval_id",
		},
		{name: "Task", from: reflect.TypeFor[schema.Task](), doc: "A todo in working memory.", required: "task_id subject status", positional: "description"},
		{name: "Episode", from: reflect.TypeFor[schema.Episode](), doc: "What a session had come to when it ended.", required: "summary ended_at"},
		{
			name: "WorkingMemory", from: reflect.TypeFor[schema.WorkingMemory](),
			doc: "A session's short-term memory. `text` is the block to show the agent.", positional: "session_id goal todos facts entities episodes text",
		},
		{
			name: "SessionChange", from: reflect.TypeFor[schema.SessionChange](),
			doc: "Working memory after an action, and what the action did.", positional: "changed message task_id evicted",
		},
		{
			name: "SessionSummary", from: reflect.TypeFor[schema.SessionSummary](),
			doc: "A line in the list of one's own sessions.", required: "session_id goal todos completed facts ended updated_at",
		},
		{
			name: "Stored", from: reflect.TypeFor[schema.StoredEntries](), positional: "stored errors redacted",
			doc: "The keys of a batch that were stored, an error for each other entry, and how many lost a secret.",
		},
	}
}

func pythonModels() (string, error) {
	text := `"""What Cairn's replies become. Generated from the Go types by ` + "`make generate`" + `: do not edit."""

from __future__ import annotations

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from ._values import Key, TaskStatus
`
	for _, class := range pythonClasses() {
		source, err := class.source()
		if err != nil {
			return "", fmt.Errorf("%s: %w", class.name, err)
		}
		text += "\n\n" + source
	}
	return text, nil
}

func (c pythonClass) source() (string, error) {
	heading, order := c.name, strings.Fields(c.required+" "+c.positional)
	types := map[string]reflect.Type{}
	for field := range c.from.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		switch {
		case field.Anonymous:
			base, _, err := pythonType(field.Type)
			if err != nil {
				return "", err
			}
			heading += "(" + base + ")"
		case name != "" && name != "-" && !slices.Contains(strings.Fields(c.without), name):
			types[name] = field.Type
			if !slices.Contains(order, name) {
				order = append(order, name)
			}
		}
	}

	options := "frozen=True"
	if c.keywordOnly {
		options += ", kw_only=True"
	}
	text := fmt.Sprintf("@dataclass(%s)\nclass %s:\n    \"\"\"%s\"\"\"\n\n", options, heading, c.doc)
	for _, name := range order {
		if types[name] == nil {
			return "", fmt.Errorf("the Go type no longer has %s", name)
		}
		annotation, zero, err := pythonType(types[name])
		switch {
		case err != nil:
			return "", fmt.Errorf("%s: %w", name, err)
		case slices.Contains(strings.Fields(c.required), name):
			text += fmt.Sprintf("    %s: %s\n", name, annotation)
		case zero == "None":
			text += fmt.Sprintf("    %s: %s | None = None\n", name, annotation)
		default:
			text += fmt.Sprintf("    %s: %s = %s\n", name, annotation, zero)
		}
	}
	return text + c.methods, nil
}

// pythonType gives a Go type's annotation, and the default for a reply that leaves the field out.
func pythonType(t reflect.Type) (annotation, zero string, err error) {
	const emptyList, emptyDict = "field(default_factory=list)", "field(default_factory=dict)"
	switch t {
	case reflect.TypeFor[time.Time]():
		return "datetime", "None", nil
	case reflect.TypeFor[json.RawMessage]():
		return "dict[str, Any]", emptyDict, nil
	case reflect.TypeFor[[]json.RawMessage]():
		return "list[Key]", emptyList, nil
	case reflect.TypeFor[schema.TaskStatus]():
		return "TaskStatus", "None", nil
	}
	switch t.Kind() {
	case reflect.String:
		return "str", `""`, nil
	case reflect.Bool:
		return "bool", "False", nil
	case reflect.Int, reflect.Int64:
		return "int", "0", nil
	case reflect.Float32, reflect.Float64:
		return "float", "0.0", nil
	case reflect.Pointer:
		annotation, _, err = pythonType(t.Elem())
		return annotation, "None", err
	case reflect.Slice:
		annotation, _, err = pythonType(t.Elem())
		return "list[" + annotation + "]", emptyList, err
	case reflect.Map:
		annotation, _, err = pythonType(t.Elem())
		return "dict[str, " + annotation + "]", emptyDict, err
	}
	for _, class := range pythonClasses() {
		if class.from == t {
			return class.name, "field(default_factory=" + class.name + ")", nil
		}
	}
	return "", "", fmt.Errorf("%s has no Python class: add it to pythonClasses, and export it in __init__.py", t)
}
