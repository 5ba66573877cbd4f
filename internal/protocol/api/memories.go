package api

import (
	"net/http"

	"github.com/cairn/cairn/pkg/schema"
)

// Memories: listing, editing, importing and checking them.
var (
	ListMemories = Route[schema.MemoryFilter, schema.MemoryPage]{
		ID: "list-memories", Method: http.MethodGet, Path: "/memories",
		Summary: "List memories, newest first",
	}
	GetMemory = Route[None, schema.Memory]{
		ID: "get-memory", Method: http.MethodGet, Path: "/memories/{id}",
		Summary: "Get a memory by its id, or the start of it",
	}
	CreateMemory = Route[schema.NewMemory, SavedEntry]{
		ID: "create-memory", Method: http.MethodPost, Path: "/memories", Status: http.StatusCreated,
		Summary: "Add a person's memory",
	}
	EditMemory = Route[schema.MemoryPatch, schema.Memory]{
		ID: "edit-memory", Method: http.MethodPatch, Path: "/memories/{id}",
		Summary: "Change a memory's fields",
	}
	VerifyMemory = Route[Verification, schema.Memory]{
		ID: "verify-memory", Method: http.MethodPost, Path: "/memories/{id}/verify",
		Summary: "Mark a memory as verified by a person, and settle its conflicts",
	}
	DeleteMemory = Route[None, schema.Memory]{
		ID: "delete-memory", Method: http.MethodDelete, Path: "/memories/{id}",
		Summary: "Soft-delete a memory: a reviewer any, a writer their own entries and personal ones",
	}
	RestoreMemory = Route[None, schema.Memory]{
		ID: "restore-memory", Method: http.MethodPost, Path: "/memories/{id}/restore",
		Summary: "Make a memory active again: a reviewer any, a writer their personal ones and those they withdrew",
	}
	UndoChange = Route[None, schema.Memory]{
		ID: "undo-change", Method: http.MethodPost, Path: "/memories/{id}/undo",
		Summary: "Take back the caller's last verdict on a memory, or edit of it",
	}
	GetStats = Route[StatsQuery, schema.Stats]{
		ID: "get-stats", Method: http.MethodGet, Path: "/stats",
		Summary: "Count the active memories",
	}
	ImportRules = Route[schema.RuleImport, RuleImportReply]{
		ID: "import-rules", Method: http.MethodPost, Path: "/rules",
		Summary: "Store rules from rule files and notes, once each",
	}
	ReportCheck = Route[schema.CheckReport, schema.CheckReply]{
		ID: "report-check", Method: http.MethodPost, Path: "/checks",
		Summary: "Confirm, rename or retire memories after testing them against a commit",
	}
)

// StatsQuery narrows the counts to one type of agent.
type StatsQuery struct {
	AgentType string `query:"agent_type"`
}

// SavedEntry is the memory that an entry became.
type SavedEntry struct {
	schema.Memory
	// Merged says that the memory was there already, with the same title and content.
	Merged bool `json:"merged,omitempty"`
}

// Verification says what a reviewer saw, and what becomes of the memory's conflicts.
// With none of it, the memory supersedes every unverified one that it conflicts with.
type Verification struct {
	// Revision, when set, refuses the verdict if the memory has moved past that revision.
	Revision int `json:"revision,omitempty"`
	// BothHold closes the memory's conflicts, and supersedes nothing.
	BothHold bool `json:"both_hold,omitempty"`
	// Supersedes, when set, names the conflicting memories to supersede, verified or not. Other conflicts stay open.
	Supersedes *[]string `json:"supersedes,omitempty"`
}

// RuleImportReply adds a list to the exported reply, which programs may compare with == and so cannot hold one.
type RuleImportReply struct {
	schema.RuleImportReply
	// Kept gives the ids of memories that would have been retired or replaced, had a person not verified them.
	Kept []string `json:"kept,omitempty"`
}
