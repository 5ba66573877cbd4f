package lesson

import (
	"github.com/cairn/cairn/pkg/schema"

	"github.com/cairn/cairn/internal/lib/optional"
)

// Every copy of a memory's fields is in this file. The committer's field test fails if one leaves a field out.

// FromEntry is the memory that a person's own entry describes.
func FromEntry(entry schema.NewMemory) schema.Memory {
	return schema.Memory{
		Type:          entry.Type,
		Category:      entry.Category,
		Title:         entry.Title,
		Content:       entry.Content,
		CodeExample:   entry.CodeExample,
		AffectedFiles: entry.AffectedFiles,
		Tags:          entry.Tags,
		Facets:        entry.Facets,
		MemoryType:    entry.MemoryType,
		Metadata:      entry.Metadata,
		Triggers:      entry.Triggers,
		AppliesWhen:   entry.AppliesWhen,
		Always:        entry.Always,
		AgentType:     entry.AgentType,
		Scope:         entry.Scope,
		Confidence:    schema.ConfidenceManual,
		HumanVerified: true,
		Source:        schema.SourceManual,
		Basis:         schema.BasisStated,
	}
}

// FromRemember is the memory that an agent of the given type asks to save.
func FromRemember(request schema.RememberRequest, agentType string) schema.Memory {
	m := schema.Memory{
		Type:          request.Type,
		Category:      request.Category,
		Title:         request.Title,
		Content:       request.Content,
		Tags:          request.Tags,
		MemoryType:    request.MemoryType,
		Metadata:      request.Metadata,
		Triggers:      request.Triggers,
		AppliesWhen:   request.AppliesWhen,
		Always:        request.Always,
		Scope:         request.Scope,
		ContributedBy: request.AgentID,
		Confidence:    schema.ConfidenceStated,
		Source:        schema.SourceAgent,
		Basis:         schema.BasisClaimed,
	}
	optional.Set(&m.Confidence, request.Confidence)
	if !request.AllTypes {
		m.AgentType = agentType
	}
	return m
}

// Patch changes the fields of m that patch sets.
func Patch(m *schema.Memory, patch schema.MemoryPatch) {
	optional.Set(&m.Type, patch.Type)
	optional.Set(&m.Category, patch.Category)
	optional.Set(&m.Title, patch.Title)
	optional.Set(&m.Content, patch.Content)
	optional.Set(&m.CodeExample, patch.CodeExample)
	optional.Set(&m.AffectedFiles, patch.AffectedFiles)
	optional.Set(&m.Tags, patch.Tags)
	optional.Set(&m.Facets, patch.Facets)
	optional.Set(&m.MemoryType, patch.MemoryType)
	optional.Set(&m.Triggers, patch.Triggers)
	optional.Set(&m.AppliesWhen, patch.AppliesWhen)
	optional.Set(&m.Always, patch.Always)
	optional.Set(&m.Guard, patch.Guard)
	optional.Set(&m.AgentType, patch.AgentType)
	optional.Set(&m.Scope, patch.Scope)
	optional.Set(&m.Confidence, patch.Confidence)
	if patch.Metadata != nil {
		m.Metadata = patch.Metadata
	}
}
