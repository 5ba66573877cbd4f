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
	CreateMemory = Route[schema.NewMemory, schema.Memory]{
		ID: "create-memory", Method: http.MethodPost, Path: "/memories", Status: http.StatusCreated,
		Summary: "Add a person's memory",
	}
	EditMemory = Route[schema.MemoryPatch, schema.Memory]{
		ID: "edit-memory", Method: http.MethodPatch, Path: "/memories/{id}",
		Summary: "Change a memory's fields",
	}
	VerifyMemory = Route[None, schema.Memory]{
		ID: "verify-memory", Method: http.MethodPost, Path: "/memories/{id}/verify",
		Summary: "Mark a memory as verified by a person",
	}
	DeleteMemory = Route[None, schema.Memory]{
		ID: "delete-memory", Method: http.MethodDelete, Path: "/memories/{id}",
		Summary: "Soft-delete a memory: a reviewer any, a writer their personal ones",
	}
	RestoreMemory = Route[None, schema.Memory]{
		ID: "restore-memory", Method: http.MethodPost, Path: "/memories/{id}/restore",
		Summary: "Make a memory active again: a reviewer any, a writer their personal ones",
	}
	GetStats = Route[StatsQuery, schema.Stats]{
		ID: "get-stats", Method: http.MethodGet, Path: "/stats",
		Summary: "Count the active memories",
	}
	ImportRules = Route[schema.RuleImport, schema.RuleImportReply]{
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
