package cli

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/internal/domain/apierr"
	"github.com/cairn/cairn/internal/protocol/a2e"
	"github.com/cairn/cairn/internal/protocol/api"
	"github.com/cairn/cairn/internal/protocol/httpcall"
	"github.com/cairn/cairn/pkg/schema"
)

func (a *app) a2eCommand() *cobra.Command {
	return &cobra.Command{
		Use: "a2e", Short: "Serve the tiered store in the A2E protocol on stdio", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a2e.ServeLines(cmd.Context(), a.stdin, a.stdout, a.connectA2E)
		},
	}
}

// connectA2E looks for the server only at the handshake, whose reply is the one place where the peer sees a failure.
func (a *app) connectA2E(ctx context.Context, token string) (a2e.Store, error) {
	project, err := a.project()
	if err != nil {
		return nil, err
	}
	endpoint, err := httpcall.Discover(httpcall.Endpoint{Token: token})
	if err != nil {
		return nil, err
	}
	store := remoteStore{httpcall.New(endpoint, project)}
	return store, store.Check(ctx)
}

// remoteStore is the tiered store behind a server's HTTP routes.
type remoteStore struct{ http *httpcall.Caller }

// withStatus gives a refusal the status that the protocol reports.
func withStatus[Out any](out Out, err error) (Out, error) {
	if problem, refused := errors.AsType[*schema.Problem](err); refused {
		err = apierr.New(problem.Status, "%v", problem)
	}
	return out, err
}

func (r remoteStore) Check(ctx context.Context) error {
	_, err := withStatus(api.ListSessions.Call(ctx, r.http, api.SessionsQuery{Limit: 1})) // any cheap route of the project would do
	return err
}

func (r remoteStore) Open(ctx context.Context, request schema.OpenStoreRequest) (schema.OpenedStore, error) {
	return withStatus(api.OpenStore.Call(ctx, r.http, request))
}

func (r remoteStore) Store(ctx context.Context, id string, entries []json.RawMessage) (schema.StoredEntries, error) {
	return withStatus(api.StoreEntries.Call(ctx, r.http, api.EntryBatch{Entries: entries}, id))
}

func (r remoteStore) Retrieve(ctx context.Context, id string, query schema.EntryQuery) (schema.FoundEntries, error) {
	return withStatus(api.RetrieveEntries.Call(ctx, r.http, query, id))
}

func (r remoteStore) Forget(ctx context.Context, id string, filter schema.EntryFilter) (schema.DeletedEntries, error) {
	return withStatus(api.ForgetEntries.Call(ctx, r.http, filter, id))
}

func (r remoteStore) Close(ctx context.Context, id string) error {
	_, err := withStatus(api.CloseStore.Call(ctx, r.http, nil, id))
	return err
}
