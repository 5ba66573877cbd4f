package turn

import (
	"strings"

	"github.com/tidwall/gjson"
)

// Text reads a message or a tool's result, which agents give as a string, a list of blocks, or an object.
func Text(content gjson.Result) string {
	const deepest = 4
	return textAt(content, deepest)
}

func textAt(content gjson.Result, depth int) string {
	var parts []string
	add := func(part gjson.Result) {
		if text := textAt(part, depth-1); text != "" {
			parts = append(parts, text)
		}
	}
	switch {
	case content.Type == gjson.String:
		return content.Str
	case depth == 0:
	case content.IsArray():
		for _, block := range content.Array() {
			add(block)
		}
	case content.IsObject():
		for _, key := range [...]string{"text", "stdout", "stderr", "output", "content"} {
			add(content.Get(key))
		}
	}
	return strings.Join(parts, "\n")
}
