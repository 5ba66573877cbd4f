package api

import (
	"encoding/json"
	"net/http"
)

// A project's settings, which can be changed while the server runs.
var (
	GetSettings = Route[None, ProjectSettings]{
		ID: "get-settings", Method: http.MethodGet, Path: "/settings",
		Summary: "The project's settings in force, with secrets masked",
	}
	ChangeSettings = Route[SettingsPatch, ProjectSettings]{
		ID: "change-settings", Method: http.MethodPatch, Path: "/settings",
		Summary: "Change some of the project's settings, without a restart",
	}
)

// ProjectSettings are a project's settings in force.
type ProjectSettings struct {
	// Settings maps each key to its value, with secrets masked.
	Settings map[string]any `json:"settings"`
	// Changed lists the keys that were set through the API. The rest are as the server's file and variables have them.
	Changed []string `json:"changed"`
}

// SettingsPatch maps keys to their new values. A null gives a key back to the server's file.
type SettingsPatch map[string]json.RawMessage
