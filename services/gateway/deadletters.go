package gateway

import (
	"context"
	"net/http"

	"github.com/cairn/cairn/internal/platform/bus"
	"github.com/cairn/cairn/internal/platform/rpc"
	"github.com/cairn/cairn/internal/store/auth"
)

type deadLetterList struct {
	DeadLetters []bus.DeadLetter `json:"dead_letters"`
}

type deadLetterPage struct {
	After int64 `query:"after" doc:"The last id of the page before"`
	Limit int   `query:"limit" minimum:"1" maximum:"200" default:"200"`
}

type deadLetterID struct {
	ID int64 `path:"id"`
}

func (s *Service) addDeadLetterRoutes() {
	handle(s, route{ID: "list-dead-letters", Method: http.MethodGet, Path: "/v1/dead-letters", Needs: auth.Administer, Summary: "List dead letters, oldest first"},
		func(ctx context.Context, _ auth.Caller, in *deadLetterPage) (deadLetterList, error) {
			letters, err := s.env.Bus.DeadLetters(ctx, in.After, in.Limit)
			return deadLetterList{letters}, err
		})
	handle(s, route{ID: "retry-dead-letter", Method: http.MethodPost, Path: "/v1/dead-letters/{id}/retry", Needs: auth.Administer, Summary: "Put a dead letter back on its queue"},
		func(ctx context.Context, _ auth.Caller, in *deadLetterID) (rpc.Empty, error) {
			return rpc.Empty{}, s.env.Bus.RetryDeadLetter(ctx, in.ID)
		})
	handle(s, route{ID: "discard-dead-letter", Method: http.MethodDelete, Path: "/v1/dead-letters/{id}", Needs: auth.Administer, Summary: "Discard a dead letter"},
		func(ctx context.Context, _ auth.Caller, in *deadLetterID) (rpc.Empty, error) {
			return rpc.Empty{}, s.env.Bus.DiscardDeadLetter(ctx, in.ID)
		})
}
