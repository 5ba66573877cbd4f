package importer

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/cairn/cairn/internal/client/rulefile"
	"github.com/cairn/cairn/internal/domain/lesson"
	"github.com/cairn/cairn/pkg/schema"
)

// recordID names a decision record by its folder and number.
type recordID struct {
	folder string
	number int
}

// retireSupersededRecords marks the records that a later one supersedes, though their own status was never changed.
// It gives the reason for each, for those that were imported before and are not among the sources.
func retireSupersededRecords(sources []source) map[recordID]string {
	reasons := map[recordID]string{}
	for _, s := range sources {
		for _, rule := range s.Rules {
			for _, number := range rule.Supersedes() {
				reasons[recordID{path.Dir(rule.File), number}] = fmt.Sprintf("the record %q supersedes it", rule.Title)
			}
		}
	}
	for _, s := range sources {
		for i, rule := range s.Rules {
			if reason := reasons[recordID{path.Dir(rule.File), rule.RecordNumber()}]; reason != "" && rule.Retired == "" {
				s.Rules[i].Retired = reason
			}
		}
	}
	return reasons
}

// reconcile compares what earlier imports stored with what the sources say now. It notes on each rule the memories
// that it replaces, and gives the reason to retire each memory that nothing replaces.
func reconcile(sources []source, stored []schema.Memory, superseded map[recordID]string, wholeFolders []string) map[string]string {
	byName := map[string][]source{}
	for _, s := range sources {
		byName[s.File.Name] = append(byName[s.File.Name], s)
		if s.Notes != NoNotes { // Earlier versions named a note by its file alone.
			byName[path.Base(s.File.Name)] = append(byName[path.Base(s.File.Name)], s)
		}
	}
	retire := map[string]string{}
	for _, memory := range stored {
		if len(memory.Evidence) == 0 {
			continue
		}
		file, _ := strings.CutPrefix(memory.Evidence[0].Source, lesson.FileSourcePrefix)
		reason := ""
		for _, s := range byName[file] {
			reason = s.reconcile(memory, file)
		}
		if len(byName[file]) == 0 {
			reason = superseded[recordID{path.Dir(file), rulefile.RecordNumberOf(file)}]
			if slices.Contains(wholeFolders, path.Dir(file)) {
				reason = "its note has been deleted"
			}
		}
		if reason != "" && memory.Status != schema.StatusDeleted {
			retire[memory.ID] = reason
		}
	}
	return retire
}

// reconcile settles a memory that came from this source's file, and gives the reason to retire it, if there is one.
func (s source) reconcile(memory schema.Memory, file string) (reason string) {
	key := memory.Evidence[0].EventID
	if at := slices.IndexFunc(s.Rules, func(rule rulefile.Rule) bool { return rule.Key == key }); at >= 0 {
		rule := &s.Rules[at]
		if rule.Scope == schema.ScopePersonal && memory.Scope != schema.ScopePersonal {
			rule.Replaces = append(rule.Replaces, memory.ID)
		}
		return rule.Retired
	}
	fate := s.FateOf(memory.Content)
	isSameFile := file == s.File.Name
	switch {
	case !isSameFile && !fate.Verbatim:
		return ""
	case !fate.Found && s.Notes != NoNotes && !s.Mentions(memory.Content):
		return "it is no longer in its agent's notes"
	case fate.Found && len(fate.Successors) == 0:
		return "it is not a rule in " + path.Base(file)
	case memory.Status == schema.StatusDeleted && fate.Misread:
		return "" // What was deleted is not what the file says, so the rule gets its chance.
	}
	for _, at := range fate.Successors {
		s.Rules[at].Replaces = append(s.Rules[at].Replaces, memory.ID)
	}
	return ""
}
