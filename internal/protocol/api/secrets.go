package api

import "net/http"

// PurgeSecret is the remedy for a secret that got past redaction.
var PurgeSecret = Route[Secret, PurgedSecret]{
	ID: "purge-secret", Method: http.MethodPost, Path: "/v1/secrets/purge",
	Summary: "Remove a leaked secret from every project, and name the commits that hold it",
}

// Secret is the text to remove.
type Secret struct {
	Secret string `json:"secret"`
}

// PurgedSecret says where a secret was.
type PurgedSecret struct {
	// Values counts the values that held it, by table.
	Values map[string]int `json:"values"`
	// Memories counts the memories that were revised, and Events the queued events and announcements that were overwritten.
	Memories     int                `json:"memories"`
	Events       int                `json:"events"`
	Repositories []LeakedRepository `json:"repositories"`
}

// LeakedRepository is what is left for a person to do in one knowledge repository.
type LeakedRepository struct {
	Project string `json:"project"`
	Folder  string `json:"folder"`
	// Commits added the secret to a file, a file's name or a message. They come newest first.
	Commits []string `json:"commits,omitempty"`
	// Uncommitted lists the files that were cleaned but hold no memory, so Cairn does not commit them.
	Uncommitted []string `json:"uncommitted,omitempty"`
}
