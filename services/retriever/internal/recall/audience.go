package recall

import (
	"slices"
	"strings"
	"time"
	"unique"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/cairn/cairn/internal/lib/glob"
	"github.com/cairn/cairn/internal/store/memories"
	"github.com/cairn/cairn/pkg/schema"
)

// Audience says who is asking and which memories they want. Every search applies it in the same way.
type Audience struct {
	// Project is the project that the caller works in.
	Project string
	// UserID is empty for nobody, who is served no personal memory.
	UserID    string
	AgentType string
	// LoadedFiles are globs of the rule files that the agent reads by itself.
	LoadedFiles []string

	// Type, Category and Tags narrow the search when set. A memory must have all of the tags.
	Type     schema.Type
	Category string
	Tags     []string

	// Now is the time that decay is computed for.
	Now time.Time

	// Explaining also admits the memories that are for other agents or that a filter leaves out, to say why they are not served.
	Explaining bool
}

// labels are what an Audience looks at. Most memories share theirs with many others.
type labels = unique.Handle[labelValues]

type labelValues struct {
	visibility memories.Visibility
	kind       schema.Type
	agentType  string
	category   string
	ruleFiles  string // With a NUL between two.
	tags       string // In lower case, each between two NULs.
}

func labelsOf(record *memories.Record) labels {
	values := labelValues{
		visibility: record.Visibility(),
		kind:       record.Type,
		agentType:  record.AgentType,
		category:   record.Category,
		tags:       delimit(strings.Join(record.Tags, "\x00")),
	}
	if !record.Guards() { // A guard stops its command even if the agent has read the rule in its own files.
		values.ruleFiles = strings.Join(record.RuleFiles, "\x00")
	}
	return unique.Make(values)
}

func delimit(tags string) string { return "\x00" + strings.ToLower(tags) + "\x00" }

// filter tells whether an audience may be served the memory at a location. It refuses a free slot.
type filter func(location) bool

// filter returns a filter that remembers its answer for each set of labels.
func (a *Audience) filter() filter {
	answers := map[labels]bool{{}: false}
	var last labels
	var admitted bool
	return func(p location) bool {
		if l := p.idx.labels[p.slot]; l != last {
			var known bool
			admitted, known = answers[l]
			if !known {
				admitted = a.admits(l.Value())
				answers[l] = admitted
			}
			last = l
		}
		return admitted
	}
}

func (a *Audience) admits(l labelValues) bool {
	return l.visibility.Allows(a.Project, a.UserID) && (a.Explaining || a.exclusion(l) == "")
}

// exclusion says why a memory that the person may see is not for this request, or is empty.
func (a *Audience) exclusion(l labelValues) schema.Silence {
	lacksTag := func(tag string) bool { return !strings.Contains(l.tags, delimit(tag)) }
	switch {
	case l.agentType != "" && l.agentType != a.AgentType:
		return schema.SilenceAgentType
	case a.Type != "" && !strings.EqualFold(string(a.Type), string(l.kind)),
		a.Category != "" && !strings.EqualFold(a.Category, l.category),
		slices.ContainsFunc(a.Tags, lacksTag):
		return schema.SilenceFiltered
	case a.hasLoaded(l):
		return schema.SilenceRuleFile
	}
	return ""
}

// hasLoaded reports whether the agent reads by itself a file that the rule was imported from.
func (a *Audience) hasLoaded(l labelValues) bool {
	// A global rule came from another project's file, which this agent does not read.
	if l.ruleFiles == "" || l.visibility.Project != a.Project {
		return false
	}
	for file := range strings.SplitSeq(l.ruleFiles, "\x00") {
		for _, pattern := range a.LoadedFiles {
			if pattern == file || glob.Check(pattern) == nil && doublestar.MatchUnvalidated(pattern, file) {
				return true
			}
		}
	}
	return false
}
