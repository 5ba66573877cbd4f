package api

import (
	"net/http"

	"github.com/cairn/cairn/pkg/schema"
)

// The server as a whole. GetBackup answers with a zip file, so it is read without Call.
var (
	GetStatus = Route[None, schema.ServerStatus]{
		ID: "get-status", Method: http.MethodGet, Path: "/v1/status",
		Summary: "How much work the server has in hand",
	}
	GetBackup = Route[None, Empty]{
		ID: "get-backup", Method: http.MethodGet, Path: "/v1/backup",
		Summary: "Download a backup of everything, as a zip file",
	}
	ListProjects = Route[None, ProjectList]{
		ID: "list-projects", Method: http.MethodGet, Path: "/v1/projects",
		Summary: "List the projects that the token reaches",
	}
	PutAlias = Route[None, Empty]{
		ID: "put-alias", Method: http.MethodPut, Path: "/aliases/{alias}",
		Summary: "Give the project another name",
	}
	DeleteAlias = Route[None, Empty]{
		ID: "delete-alias", Method: http.MethodDelete, Path: "/v1/aliases/{alias}",
		Summary: "Remove an alias",
	}
)

// ProjectList holds the projects that a token reaches.
type ProjectList struct {
	Projects []Project `json:"projects"`
}

// Project is a project and its other names.
type Project struct {
	Name    string   `json:"name"`
	Aliases []string `json:"aliases"`
}
