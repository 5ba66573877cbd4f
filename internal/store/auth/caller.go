// Package auth holds tokens, and says what their holders may do.
package auth

import (
	"cmp"
	"slices"
)

// Role is a token's rank. Each may do all that the one before may.
type Role string

// The roles.
const (
	Reader   Role = "reader"
	Writer   Role = "writer"
	Reviewer Role = "reviewer"
	Admin    Role = "admin"
)

// Roles lists the roles, least first.
func Roles() []Role { return []Role{Reader, Writer, Reviewer, Admin} }

// Permission is something that a caller may do.
type Permission string

// The permissions. The last two can also be granted singly.
const (
	Read           Permission = "read"
	Write          Permission = "write"
	Curate         Permission = "curate"
	Administer     Permission = "administer"
	ReviewFeedback Permission = "memory_feedback:review"
	WriteGlobal    Permission = "memory:global"
)

// The kinds of token.
const (
	Person  = "person"
	Service = "service"
)

// AllProjects, in a token's list of projects, stands for every project.
const AllProjects = "*"

// Caller is who is asking, and in which project.
type Caller struct {
	Project string `json:"project"`
	// UserID is the person that the request is for. Empty means nobody.
	UserID      string       `json:"user_id"`
	TokenID     string       `json:"token_id"`
	Name        string       `json:"name"`
	Kind        string       `json:"kind"`
	Role        Role         `json:"role"`
	Permissions []Permission `json:"permissions"`
	Traceparent string       `json:"traceparent"`
}

// Can reports whether the caller's role, or a single grant, gives it p.
func (c Caller) Can(p Permission) bool {
	least := Admin
	switch p {
	case Read:
		least = Reader
	case Write:
		least = Writer
	case Curate, ReviewFeedback:
		least = Reviewer
	}
	return slices.Index(Roles(), c.Role) >= slices.Index(Roles(), least) || slices.Contains(c.Permissions, p)
}

// ActingFor returns the caller as it acts for userID. Only a service can; a person stays who they are.
func (c Caller) ActingFor(userID string) Caller {
	if c.Kind == Service {
		c.UserID = cmp.Or(userID, c.UserID)
	}
	return c
}

// Actor names the caller in the audit trail.
func (c Caller) Actor() string {
	if c.Name != "" && c.UserID != "" && c.UserID != c.Name {
		return c.UserID + " via " + c.Name
	}
	return cmp.Or(c.UserID, c.Name)
}
