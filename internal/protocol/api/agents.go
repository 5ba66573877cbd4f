package api

import (
	"net/http"

	"github.com/cairn/cairn/pkg/schema"
)

// Types of agent, and what their instances learn.
var (
	ListAgentTypes = Route[None, schema.AgentTypeList]{
		ID: "list-agent-types", Method: http.MethodGet, Path: "/v1/agent-types",
		Summary: "List the built-in agent types and the team's own",
	}
	PutAgentType = Route[AgentTypeDescription, schema.AgentType]{
		ID: "put-agent-type", Method: http.MethodPut, Path: "/v1/agent-types/{agent_type}",
		Summary: "Add an agent type, or describe it anew",
	}
	DeleteAgentType = Route[None, Empty]{
		ID: "delete-agent-type", Method: http.MethodDelete, Path: "/v1/agent-types/{agent_type}",
		Summary: "Remove an agent type that has no memories",
	}
	AgentRemember = Route[schema.RememberRequest, schema.Memory]{
		ID: "agent-remember", Method: http.MethodPost, Path: "/agents/{agent_type}/remember",
		Summary: "Save an agent's lesson, unverified",
	}
	AgentRecall = Route[schema.RecallRequest, schema.Recalled]{
		ID: "agent-recall", Method: http.MethodPost, Path: "/agents/{agent_type}/recall",
		Summary: "List this type's memories, best first",
	}
	AgentSearch = Route[schema.SearchRequest, schema.Recalled]{
		ID: "agent-search", Method: http.MethodPost, Path: "/agents/{agent_type}/search",
		Summary: "Search this type's memories",
	}
	AgentApply = Route[schema.ApplyRequest, schema.Memory]{
		ID: "agent-apply", Method: http.MethodPost, Path: "/agents/{agent_type}/apply",
		Summary: "Record a use of a memory",
	}
	AgentValidate = Route[schema.ValidateRequest, schema.Memory]{
		ID: "agent-validate", Method: http.MethodPost, Path: "/agents/{agent_type}/validate",
		Summary: "Score another instance's memory",
	}
	AgentLearnFromOthers = Route[schema.LearnRequest, schema.Recalled]{
		ID: "agent-learn-from-others", Method: http.MethodPost, Path: "/agents/{agent_type}/learn_from_others",
		Summary: "List what other instances of this type have validated",
	}
	AgentBestPractices = Route[schema.BestPracticesRequest, schema.Recalled]{
		ID: "agent-best-practices", Method: http.MethodPost, Path: "/agents/{agent_type}/best_practices",
		Summary: "List the best-validated memories",
	}
)

// AgentTypeDescription says what a type of agent does.
type AgentTypeDescription struct {
	Description string `json:"description,omitempty"`
}
