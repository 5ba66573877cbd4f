package schema

import "time"

// TokenGrant says whose a token is, and what it may do.
type TokenGrant struct {
	// Name is the person's user id, or the service's name.
	Name string `json:"name"`
	// Kind is "person" or "service".
	Kind string `json:"kind"`
	// Role is "reader", "writer", "reviewer" or "admin".
	Role string `json:"role"`
	// Projects holds project names, or "*" for all. An admin has all.
	Projects []string `json:"projects,omitempty"`
	// Permissions grants "memory_feedback:review" or "memory:global" beyond the role.
	Permissions []string   `json:"permissions,omitempty"`
	ExpiresAt   *time.Time `json:"expires_at,omitempty"`
}

// TokenInfo describes a token, without its secret.
type TokenInfo struct {
	ID string `json:"id"`
	TokenGrant
	CreatedAt time.Time `json:"created_at"`
}

// IssuedToken holds a new token's secret, which is given only once.
type IssuedToken struct {
	ID    string `json:"id"`
	Token string `json:"token"`
}
