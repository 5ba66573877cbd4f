package api

import (
	"net/http"
	"time"
)

// Tokens and signing in.
var (
	GetOwnToken = Route[None, Token]{
		ID: "get-own-token", Method: http.MethodGet, Path: "/v1/me",
		Summary: "Describe the caller's own token",
	}
	CreateToken = Route[Grant, CreatedToken]{
		ID: "create-token", Method: http.MethodPost, Path: "/v1/tokens", Status: http.StatusCreated,
		Summary: "Create a token",
	}
	ListTokens = Route[None, TokenList]{
		ID: "list-tokens", Method: http.MethodGet, Path: "/v1/tokens",
		Summary: "List the tokens that have not been revoked",
	}
	RevokeToken = Route[None, Empty]{
		ID: "revoke-token", Method: http.MethodDelete, Path: "/v1/tokens/{id}",
		Summary: "Revoke a token, and close its connections",
	}
	CreateSignInLink = Route[None, SignInLink]{
		ID: "create-sign-in-link", Method: http.MethodPost, Path: "/v1/sign-in-links", Status: http.StatusCreated,
		Summary: "Make a link that signs the caller in to the dashboard",
	}
)

// Grant is what a token allows.
type Grant struct {
	Name        string     `json:"name" doc:"The person's user id, or the service's name"`
	Kind        string     `json:"kind" doc:"person or service"`
	Role        string     `json:"role" doc:"reader, writer, reviewer or admin"`
	Projects    []string   `json:"projects" required:"false" doc:"Project names, or * for all. An admin has all"`
	Permissions []string   `json:"permissions" required:"false" doc:"memory_feedback:review, memory:global"`
	ExpiresAt   *time.Time `json:"expires_at,omitempty"`
}

// Token is a stored token, without its secret.
type Token struct {
	ID string `json:"id"`
	Grant
	CreatedAt time.Time `json:"created_at"`
}

// CreatedToken holds a new token's secret.
type CreatedToken struct {
	ID    string `json:"id"`
	Token string `json:"token" doc:"Shown only this once"`
}

// TokenList holds the tokens that have not been revoked.
type TokenList struct {
	Tokens []Token `json:"tokens"`
}

// SignInLink signs its holder in to the dashboard.
type SignInLink struct {
	Path      string    `json:"path" doc:"To be put after the server's address. It works once"`
	ExpiresAt time.Time `json:"expires_at"`
}
