package memories

import (
	"maps"
	"slices"
	"strings"

	"github.com/cairn/cairn/pkg/schema"
)

// ruleFileSeparator joins the files in the facet, which is how people and the knowledge repository see them.
const ruleFileSeparator = ", "

// SetRuleFiles records the rule files that state the memory. The same files in another order change nothing.
func (r *Record) SetRuleFiles(files []string) {
	if slices.Equal(slices.Sorted(slices.Values(files)), slices.Sorted(slices.Values(r.RuleFiles))) {
		return
	}
	r.RuleFiles = files
	facets := map[string]string{}
	maps.Copy(facets, r.Facets)
	facets[schema.RuleFileFacet] = strings.Join(files, ruleFileSeparator)
	if len(files) == 0 {
		delete(facets, schema.RuleFileFacet)
	}
	r.Facets = facets
}

// Normalize tidies the memory, and has RuleFiles follow the facet where a person or a file has set that.
func (r *Record) Normalize() {
	r.Memory.Normalize()
	switch facet := r.Facets[schema.RuleFileFacet]; {
	case facet == "":
		r.RuleFiles = []string{}
	case facet != strings.Join(r.RuleFiles, ruleFileSeparator):
		r.RuleFiles = strings.Split(facet, ruleFileSeparator)
	}
}
