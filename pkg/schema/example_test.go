package schema_test

import (
	"fmt"
	"log"

	"github.com/cairn/cairn/pkg/schema"
)

// A file needs only a title. Its folders give the type and category.
func ExampleParseMarkdown() {
	file := "# The test database keeps its sequences\n\nTruncate with RESTART IDENTITY.\n"
	memory, err := schema.ParseMarkdown("gotchas/testing/sequences.md", []byte(file))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(memory.Type, memory.Category)
	fmt.Println(memory.Title)
	// Output:
	// gotcha testing
	// The test database keeps its sequences
}
