package session

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/cairn/cairn/internal/platform/ops"
	"github.com/cairn/cairn/internal/platform/rpc"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/pkg/tiers"
	"github.com/cairn/cairn/services/session/internal/kv"
)

func (s *Service) handleStore(server *rpc.Server) {
	rpc.Handle(server, ops.OpenStore, func(ctx context.Context, caller auth.Caller, request schema.OpenStoreRequest) (schema.OpenedStore, error) {
		return s.store.Open(ctx, s.call(caller, ""), request)
	})
	rpc.Handle(server, ops.StoreEntries, onStore(s, func(ctx context.Context, call kv.Call, batch ops.EntryBatch) (schema.StoredEntries, error) {
		return s.store.Store(ctx, call, batch.Entries, batch.First)
	}))
	rpc.Handle(server, ops.RetrieveEntries, onStore(s, s.retrievePage))
	rpc.Handle(server, ops.ForgetEntries, onStore(s, s.store.Forget))
	rpc.Handle(server, ops.SaveStore, onStore(s, s.store.Save))
	rpc.Handle(server, ops.RestoreStore, onStore(s, s.store.Restore))
	rpc.Handle(server, ops.ClearStore, func(ctx context.Context, caller auth.Caller, id string) (schema.DeletedEntries, error) {
		return s.store.Clear(ctx, s.call(caller, id))
	})
	rpc.Handle(server, ops.CloseStore, func(ctx context.Context, caller auth.Caller, id string) (rpc.Empty, error) {
		return rpc.Empty{}, s.store.Close(ctx, s.call(caller, id))
	})
}

func (s *Service) call(caller auth.Caller, id string) kv.Call {
	id = strings.ReplaceAll(id, "\x00", "\ufffd") // Postgres would refuse it, where it is merely unknown
	return kv.Call{Ref: tiers.Ref{Project: caller.Project, User: caller.UserID, ID: id}, Redactor: s.env.Redactors.For(caller.Project)}
}

func onStore[In, Out any](s *Service, operation func(context.Context, kv.Call, In) (Out, error),
) func(context.Context, auth.Caller, ops.About[In]) (Out, error) {
	return func(ctx context.Context, caller auth.Caller, request ops.About[In]) (Out, error) {
		return operation(ctx, s.call(caller, request.ID), request.Argument)
	}
}

func (s *Service) retrievePage(ctx context.Context, call kv.Call, page ops.EntryPage) (schema.FoundEntries, error) {
	entries, err := s.store.Retrieve(ctx, call, page.EntryQuery)
	if err != nil {
		return schema.FoundEntries{}, err
	}
	found := schema.FoundEntries{Entries: entries[min(max(page.Skip, 0), len(entries)):]}
	size := 0
	for i, entry := range found.Entries {
		size += len(entry.Key) + len(entry.Content)
		entry.Key, entry.Content = nil, nil
		rest, _ := json.Marshal(entry) // its numbers came from JSON
		if size += len(rest); size > ops.MaxEntryBytes && i > 0 {
			found.Entries, found.Truncated = found.Entries[:i], true
			break
		}
	}
	found.Total = len(found.Entries)
	return found, nil
}
