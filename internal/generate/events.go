package main

import (
	"encoding/json"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"reflect"
	"strings"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/cairn/cairn/pkg/events"
	"github.com/cairn/cairn/pkg/schema"
)

// A memoryEvent is an announcement that carries a memory.
type memoryEvent struct {
	name, description string
	data              reflect.Type
	// actions are the values of its action member, if it has one.
	actions []any
}

func memoryEvents() []memoryEvent {
	return []memoryEvent{
		{
			name: events.TypeMemoryStored, data: reflect.TypeFor[events.MemoryStored](), actions: []any{"created", "reinforced", "updated"},
			description: "A memory is in Postgres and in git.",
		},
		{name: events.TypeMemoryRetired, data: reflect.TypeFor[events.MemoryRetired](), description: "A memory is no longer served."},
		{
			name: events.TypeMemoryProposed, data: reflect.TypeFor[events.MemoryProposed](), actions: []any{"created", "updated", "retired"},
			description: "A new memory, or a change to one, awaits a reviewer. The memory is as proposed, without its evidence.",
		},
	}
}

func (e memoryEvent) jsonSchema() (string, error) {
	known := map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[time.Time]():       {Type: "string", Format: "date-time"},
		reflect.TypeFor[json.RawMessage](): {Type: "object"},
		reflect.TypeFor[schema.Scope]():    {Enum: []any{schema.ScopeProject, schema.ScopeGlobal}}, // personal ones are never announced
	}
	for _, t := range []reflect.Type{
		reflect.TypeFor[schema.Type](), reflect.TypeFor[schema.Source](), reflect.TypeFor[schema.Basis](), reflect.TypeFor[schema.Status](),
	} {
		values, err := constantsOf(t.Name())
		if err != nil {
			return "", err
		}
		known[t] = &jsonschema.Schema{Enum: values}
	}
	document, err := jsonschema.ForType(e.data, &jsonschema.ForOptions{TypeSchemas: known})
	if err != nil {
		return "", err
	}
	document.Schema = "https://json-schema.org/draft/2020-12/schema"
	document.Title = e.name
	document.Description = e.description
	document.Comment = "Generated from the Go types by `make generate`."
	loosen(document)
	if e.actions != nil {
		document.Properties["action"] = &jsonschema.Schema{Enum: e.actions}
	}
	describeMemory(document.Properties["memory"])
	text, err := json.MarshalIndent(document, "", "  ")
	return string(text) + "\n", err
}

// loosen lets objects gain members, as a later release's may, and removes the nulls that Cairn never sends.
func loosen(s *jsonschema.Schema) {
	if len(s.Types) == 2 {
		s.Type, s.Types = s.Types[1], nil
	}
	if s.Properties != nil {
		s.AdditionalProperties = nil
		if s.Properties["memory"] == nil {
			s.Required = nil
		}
	}
	for _, property := range s.Properties {
		loosen(property)
	}
	if s.Items != nil {
		loosen(s.Items)
	}
}

// describeMemory adds what the Go types do not say. The required lists never grow, since the stream keeps older events.
func describeMemory(memory *jsonschema.Schema) {
	memory.Required = []string{
		"id", "project", "path", "revision", "created_at", "updated_at", "type", "category", "title", "content",
		"confidence", "human_verified", "source", "basis", "status", "scope", "evidence",
	}
	fields := memory.Properties
	fields["evidence"].Items.Required = []string{"event_id"}
	fields["project"].Pattern = "^[a-z0-9][a-z0-9_-]{0,63}$"
	fields["memory_type"] = &jsonschema.Schema{Enum: []any{"semantic", "procedural", "episodic"}}
	for _, share := range []string{"confidence", "quality", "success_rate"} {
		fields[share].Minimum, fields[share].Maximum = new(0.0), new(1.0)
	}
}

// constantsOf reads the values of pkg/schema's string constants of one type, which reflection cannot list.
func constantsOf(typeName string) (values []any, err error) {
	names, _ := filepath.Glob("pkg/schema/*.go") // the pattern is valid
	for _, name := range names {
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.SkipObjectResolution)
		if err != nil {
			return nil, err
		}
		for node := range ast.Preorder(file) {
			spec, ok := node.(*ast.ValueSpec)
			if !ok || fmt.Sprint(spec.Type) != typeName || len(spec.Values) != 1 {
				continue
			}
			if literal, ok := spec.Values[0].(*ast.BasicLit); ok {
				values = append(values, strings.Trim(literal.Value, `"`))
			}
		}
	}
	if len(values) == 0 {
		return nil, fmt.Errorf("pkg/schema has no constant of type %s: run this in the repository's root", typeName)
	}
	return values, nil
}
