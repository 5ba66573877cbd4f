package gateway

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/cairn/cairn/internal/domain/apierr"
	"github.com/cairn/cairn/internal/domain/failure"
	"github.com/cairn/cairn/internal/platform/ops"
	"github.com/cairn/cairn/internal/protocol/api"
	"github.com/cairn/cairn/internal/protocol/github"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/pkg/events"
	"github.com/cairn/cairn/pkg/schema"
)

func (s *Service) addRunRoutes() {
	handle(s, api.Distill, auth.Write,
		func(ctx context.Context, caller auth.Caller, in *struct {
			DryRun bool `query:"dry_run"`
			Body   *api.DistillRequest
		},
		) (schema.DistillPass, error) {
			return ops.Distill.Call(ctx, s.env.Bus.Conn, caller, api.DistillRequest{DryRun: in.DryRun || in.Body != nil && in.Body.DryRun})
		})
	handle(s, api.ListFailures, auth.Read,
		func(ctx context.Context, caller auth.Caller, in *api.FailuresQuery) (schema.FailureOverview, error) {
			return ops.Failures.Call(ctx, s.env.Bus.Conn, caller, in.Limit)
		})

	explain := s.handleRaw(routeOf(api.ExplainLog, auth.Read).withMaxBody(events.MaxLogBytes), s.explainLog)
	explain.RequestBody = &huma.RequestBody{Content: map[string]*huma.MediaType{"text/plain": {Schema: &huma.Schema{Type: huma.TypeString}}}}

	s.handleRaw(route{
		ID: "github-webhook", Method: http.MethodPost, Path: "/webhooks/github", Needs: public, MaxBody: github.MaxPayload,
		Summary: "Take GitHub's workflow_run webhook, signed with the project's github.webhook_secret",
	}, s.takeGitHubWebhook)
}

// explainLog shows the caller their own text and keeps none of it, so it redacts nothing.
func (s *Service) explainLog(w http.ResponseWriter, request *http.Request, _ auth.Caller) error {
	found, err := failure.Find(request.Body)
	if err != nil {
		return bodyError(err)
	}
	failures := []schema.LogFailure{}
	for _, f := range found {
		failures = append(failures, schema.LogFailure{Signature: f.Signature, Title: f.Title, Excerpt: f.Excerpt})
	}
	return writeJSON(w, http.StatusOK, api.LogFailures{Failures: failures})
}

func (s *Service) takeGitHubWebhook(w http.ResponseWriter, request *http.Request, _ auth.Caller) error {
	name := request.PathValue("project")
	if err := schema.ValidateProject(name); err != nil {
		return apierr.Invalid("%v", err)
	}
	project := s.env.Aliases.Resolve(request.Context(), name)
	secret, signature := s.env.Settings.For(project).GitHub.WebhookSecret, request.Header.Get("X-Hub-Signature-256")
	unsigned := apierr.New(http.StatusUnauthorized, "X-Hub-Signature-256 does not match: give GitHub the project's github.webhook_secret setting")
	if secret == "" || signature == "" {
		return unsigned
	}
	payload, err := readBody(request)
	if err != nil {
		return err
	}
	if !github.Signed(payload, signature, secret) {
		return unsigned
	}
	run, ignored, err := github.ParseWebhook(request.Header.Get("X-GitHub-Event"), payload)
	if err != nil {
		return apierr.Invalid("%v", err)
	}
	if ignored != "" {
		return writeJSON(w, http.StatusOK, map[string]any{"accepted": false, "reason": ignored})
	}
	if _, err := ops.FetchGitHubRun.Call(request.Context(), s.env.Bus.Conn, auth.Caller{Project: project}, run); err != nil {
		return err
	}
	return writeJSON(w, http.StatusAccepted, map[string]any{"accepted": true})
}
