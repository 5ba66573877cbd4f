package recall

import (
	"slices"
	"strings"
	"time"
	"unique"

	"github.com/bmatcuk/doublestar/v4"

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
}

// labels are what an Audience looks at. Most memories share theirs with many others.
type labels = unique.Handle[labelValues]

type labelValues struct {
	project, agentType, owner, category, ruleFile string
	tags                                          string // In lower case, each between two NULs.
	kind                                          schema.Type
	personal                                      bool
}

func labelsOf(record *memories.Record) labels {
	m := &record.Memory
	values := labelValues{
		project: m.Project, agentType: m.AgentType, category: m.Category, ruleFile: strings.Join(record.RuleFiles, "\x00"),
		tags: delimit(strings.Join(m.Tags, "\x00")), kind: m.Type, personal: m.Scope == schema.ScopePersonal,
	}
	if values.personal {
		values.owner = record.Author
	}
	return unique.Make(values)
}

func delimit(tags string) string { return "\x00" + strings.ToLower(tags) + "\x00" }

// filter tells whether an audience may be served the memory in a place. It refuses a free slot.
type filter func(place) bool

// filter returns a filter that remembers its verdict on each set of labels.
func (a *Audience) filter() filter {
	verdicts := map[labels]bool{{}: false}
	var last labels
	var verdict bool
	return func(p place) bool {
		if l := p.shelf.labels[p.slot]; l != last {
			var known bool
			if verdict, known = verdicts[l]; !known {
				verdict = a.admits(l.Value())
				verdicts[l] = verdict
			}
			last = l
		}
		return verdict
	}
}

func (a *Audience) admits(l labelValues) bool {
	switch {
	case l.agentType != "" && l.agentType != a.AgentType,
		l.personal && (a.UserID == "" || l.owner != a.UserID),
		a.Type != "" && !strings.EqualFold(string(a.Type), string(l.kind)),
		a.Category != "" && !strings.EqualFold(a.Category, l.category),
		slices.ContainsFunc(a.Tags, func(tag string) bool { return !strings.Contains(l.tags, delimit(tag)) }):
		return false
	}
	// A global rule came from another project's file, which this agent does not read.
	return l.ruleFile == "" || l.project != a.Project || !slices.ContainsFunc(a.LoadedFiles, func(glob string) bool {
		return slices.ContainsFunc(strings.Split(l.ruleFile, "\x00"), func(file string) bool {
			return glob == file || doublestar.MatchUnvalidated(glob, file)
		})
	})
}
