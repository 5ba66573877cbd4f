package gateway

import (
	"context"
	"fmt"
	"net/http"

	"github.com/cairn/cairn/internal/domain/apierr"
	"github.com/cairn/cairn/internal/lib/version"
	"github.com/cairn/cairn/internal/protocol/api"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/pkg/schema"
)

type health struct {
	Status string `json:"status"`
}

func (s *Service) addHealthRoutes() {
	register(s, route{
		ID: "get-health", Method: http.MethodGet, Path: "/healthz", Root: true, Needs: public,
		Summary: "Whether the process is alive",
	}, func(context.Context, auth.Caller, *struct{}) (health, error) { return health{"ok"}, nil })
	register(s, route{
		ID: "get-readiness", Method: http.MethodGet, Path: "/readyz", Root: true, Needs: public,
		Summary: "Whether the process and what it depends on are ready",
	}, func(ctx context.Context, _ auth.Caller, _ *struct{}) (health, error) {
		if err := s.readiness(ctx); err != nil {
			return health{}, apierr.Unavailable("%v", err)
		}
		return health{"ready"}, nil
	})
	handle(s, api.GetStatus, auth.Read, s.status)
	s.handleRaw(route{
		ID: "get-openapi", Method: http.MethodGet, Path: "/v1/openapi.json", Needs: public,
		Summary: "This document",
	}, func(w http.ResponseWriter, _ *http.Request, _ auth.Caller) error {
		return writeJSON(w, http.StatusOK, s.api.OpenAPI())
	})
}

func (s *Service) status(ctx context.Context, _ auth.Caller, _ *struct{}) (schema.ServerStatus, error) {
	status := schema.ServerStatus{Version: version.String(), Classifier: "built-in"}
	if llm := s.env.Settings.LLM; llm.Provider != "" {
		status.Classifier = llm.Provider + "/" + llm.Model
	}
	if s.env.Model.Expected() {
		status.Model = s.env.Model.Model()
	}
	fault := s.env.Bus.PublishFault()
	if fault != nil {
		status.Problems = []string{fault.Error()}
	}
	err := s.countWork(ctx, &status)
	if err != nil && fault != nil { // a full disk stops Postgres too, and is then the cause to name
		return status, apierr.Unavailable("%v", fault)
	}
	return status, err
}

func (s *Service) countWork(ctx context.Context, status *schema.ServerStatus) (err error) {
	if status.Queues, err = s.env.Bus.Depths(ctx); err != nil {
		return apierr.Unavailable("%v", err)
	}
	// These come after the queues, as they are downstream of them.
	const counts = `SELECT
		(SELECT count(*) FROM memories WHERE $1 <> '' AND (vector_model < $1 OR vector_model > $1))
			+ (SELECT count(*) FROM history WHERE $1 <> '' AND NOT deleted AND (vector_model < $1 OR vector_model > $1)),
		(SELECT count(*) FROM memories WHERE unwritten),
		(SELECT count(*) FROM runs WHERE NOT distilled),
		(SELECT count(*) FROM dead_letters)`
	var unembedded int
	if err := s.env.DB.QueryRow(ctx, counts, status.Model).Scan(&unembedded, &status.Unwritten, &status.Undistilled, &status.DeadLetters); err != nil {
		return fmt.Errorf("count the work in hand: %w", err)
	}
	status.Queues["embedding"] = unembedded
	for _, depth := range status.Queues {
		status.Pending += depth
	}
	if status.DeadLetters == 0 {
		return nil
	}
	lost, advice, err := s.env.Bus.Losses(ctx)
	status.LostEvents = lost
	status.Problems = append(status.Problems, advice...)
	return err
}
