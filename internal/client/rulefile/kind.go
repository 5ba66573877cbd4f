package rulefile

import (
	"strings"

	"github.com/cairn/cairn/internal/domain/label"
	"github.com/cairn/cairn/pkg/schema"
)

// typeOf lets a passage's shape say what its heading and words leave open.
func typeOf(p passage, context string) schema.Type {
	const pointer = 300
	first, _, _ := strings.Cut(strings.TrimPrefix(p.text, "- "), "\n")
	byShape := schema.TypePattern
	switch {
	case p.shape == procedure:
	case isDirective(first) || firm.Get().MatchString(p.leadIn):
		byShape = schema.TypeConvention
	case p.shape == listing || len(p.text) < pointer:
		byShape = schema.TypeCue
	}
	if p.shape != statement {
		return label.Type("", context, byShape) // One word of a long list decides nothing.
	}
	return label.Type(p.text, context, byShape)
}

func namesCategory(heading string) bool {
	return len(strings.Fields(heading)) == 1 && label.Category("", heading) != "general"
}
