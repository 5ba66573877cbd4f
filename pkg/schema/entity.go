package schema

// EntityRequest asks what is known about a file, symbol or package.
type EntityRequest struct {
	Name string `json:"name"`
	// Limit bounds the memories: 50 by default, and 200 at most.
	Limit       int      `json:"limit,omitempty"`
	AgentType   string   `json:"agent_type,omitempty"`
	LoadedFiles []string `json:"loaded_files,omitempty"`
	UserID      string   `json:"user_id,omitempty"`
}

// Entity holds the memories that name a file, symbol or package, and the entities that they name beside it.
type Entity struct {
	Name     string          `json:"name"`
	Memories []Memory        `json:"memories"`
	Related  []RelatedEntity `json:"related"`
}

// RelatedEntity is an entity, and how many memories name it beside another.
type RelatedEntity struct {
	Name  string `json:"name"`
	Count int    `json:"count"`
}
