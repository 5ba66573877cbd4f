package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
)

const routesIntroduction = "<!-- Generated from the OpenAPI document by `make generate`: do not edit. -->" + `

# HTTP routes

` + "```sh" + `
curl -H "Authorization: Bearer $CAIRN_TOKEN" --json '{"query": "How do we store money?"}' \
  http://127.0.0.1:7700/v1/projects/shop/cues
` + "```" + `

A running server gives every field's type and limits at ` + "`/v1/openapi.json`" + `. A refusal is ` + "`application/problem+json`" + `,
with the cause in ` + "`detail`" + `. **Needs** is the permission that the [token's role](../guide/teams.md) must give.
**Takes** lists the query's parameters, each after a ` + "`?`" + `, and then the members of the JSON body; those in bold are required.
`

// These types are the parts of an OpenAPI document that the reference shows.
type (
	openAPIDocument struct {
		Paths      map[string]map[string]operation
		Components struct{ Schemas map[string]object }
	}
	operation struct {
		Summary     string
		Needs       string `json:"x-permission"`
		Parameters  []struct{ Name, In string }
		RequestBody struct {
			Content map[string]struct{ Schema object }
		}
	}
	object struct {
		Ref        string `json:"$ref"`
		Properties map[string]any
		Required   []string
	}
)

func routeReference(file string) (string, error) {
	text, err := os.ReadFile(file)
	if err != nil {
		return "", err
	}
	var document openAPIDocument
	if err := json.Unmarshal(text, &document); err != nil || len(document.Paths) == 0 {
		return "", fmt.Errorf("%s is not an OpenAPI document with routes (%v)", file, err)
	}

	const projectPrefix = "/v1/projects/{project}"
	var ofProject, ofServer string
	for _, address := range slices.Sorted(maps.Keys(document.Paths)) {
		for _, method := range slices.Sorted(maps.Keys(document.Paths[address])) {
			op := document.Paths[address][method]
			short, isProjects := strings.CutPrefix(address, projectPrefix)
			row := fmt.Sprintf("| `%s %s` | %s | `%s` | %s |\n",
				strings.ToUpper(method), short, asMarkdown(op.Summary), op.Needs, document.inputs(op))
			if isProjects {
				ofProject += row
			} else {
				ofServer += row
			}
		}
	}
	const heading = "| Route | Does | Needs | Takes |\n|---|---|---|---|\n"
	return routesIntroduction + "\n## A project's routes\n\nEach is under `" + projectPrefix + "`.\n\n" + heading + ofProject +
		"\n## The server's routes\n\n" + heading + ofServer, nil
}

func (d openAPIDocument) inputs(op operation) string {
	var names []string
	for _, parameter := range op.Parameters {
		if parameter.In == "query" {
			names = append(names, "`?"+parameter.Name+"`")
		}
	}
	body := d.Components.Schemas[path.Base(op.RequestBody.Content["application/json"].Schema.Ref)]
	for _, name := range body.Required {
		names = append(names, "**`"+name+"`**")
	}
	for _, name := range slices.Sorted(maps.Keys(body.Properties)) {
		if !slices.Contains(body.Required, name) {
			names = append(names, "`"+name+"`")
		}
	}
	return strings.Join(names, " ")
}
