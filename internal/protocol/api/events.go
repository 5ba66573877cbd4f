package api

import (
	"net/http"
	"time"
)

// Events in and out. PublishEvents takes CloudEvents, so it is sent without Call.
var (
	PublishEvents = Route[None, Empty]{
		ID: "publish-events", Method: http.MethodPost, Path: "/v1/events",
		Summary: "Publish a CloudEvent, in structured or binary mode, or a batch of them",
	}
	PutSubscription = Route[SubscriptionRequestBody, Subscription]{
		ID: "put-subscription", Method: http.MethodPut, Path: "/subscriptions/{name}",
		Summary: "Create a durable subscription to the project's announcements",
	}
	DeleteSubscription = Route[None, Empty]{
		ID: "delete-subscription", Method: http.MethodDelete, Path: "/subscriptions/{name}",
		Summary: "Delete one's own subscription",
	}
	ListDeadLetters = Route[DeadLettersQuery, DeadLetterList]{
		ID: "list-dead-letters", Method: http.MethodGet, Path: "/v1/dead-letters",
		Summary: "List dead letters, oldest first",
	}
	RetryDeadLetter = Route[None, Empty]{
		ID: "retry-dead-letter", Method: http.MethodPost, Path: "/v1/dead-letters/{id}/retry",
		Summary: "Put a dead letter back on its queue",
	}
	DiscardDeadLetter = Route[None, Empty]{
		ID: "discard-dead-letter", Method: http.MethodDelete, Path: "/v1/dead-letters/{id}",
		Summary: "Discard a dead letter",
	}
)

// SubscriptionRequestBody says where a subscription starts.
type SubscriptionRequestBody struct {
	Start string `json:"start,omitempty" enum:"all,new" doc:"Where a new subscription starts: all (the default) of the last 30 days, or new events only"`
}

// Subscription names the JetStream consumer to read.
type Subscription struct {
	Name string `json:"name"`
	// Project is the one to subscribe to, which differs from the one asked for if that was an alias.
	Project  string `json:"project"`
	Stream   string `json:"stream"`
	Consumer string `json:"consumer"`
}

// DeadLettersQuery asks for one page of dead letters.
type DeadLettersQuery struct {
	After int64 `query:"after" doc:"The last id of the page before"`
	Limit int   `query:"limit" minimum:"1" maximum:"200" default:"200"`
}

// DeadLetterList is one page of dead letters.
type DeadLetterList struct {
	DeadLetters []DeadLetter `json:"dead_letters"`
}

// DeadLetter is an event that a stage gave up on.
type DeadLetter struct {
	ID        int64     `json:"id"`
	Consumer  string    `json:"consumer"`
	Project   string    `json:"project"`
	Subject   string    `json:"subject"`
	EventID   string    `json:"event_id"`
	Reason    string    `json:"reason"`
	CreatedAt time.Time `json:"created_at"`
	// Payload is the start of the redacted message.
	Payload string `json:"payload"`
}
