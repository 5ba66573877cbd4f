package gateway

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"math"
	"net/http"
	"reflect"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/cairn/cairn/internal/domain/apierr"
	"github.com/cairn/cairn/internal/lib/cloudevent"
	"github.com/cairn/cairn/internal/lib/jsonlimit"
	"github.com/cairn/cairn/internal/platform/ops"
	"github.com/cairn/cairn/internal/platform/rpc"
	"github.com/cairn/cairn/internal/protocol/api"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/pkg/schema"
)

const maxEntryBatchBody = 64 << 20

func (s *Service) addStoreRoutes() {
	handleStore(s, api.OpenStore, auth.Read,
		func(ctx context.Context, store storeRelay, _ string, in schema.OpenStoreRequest) (schema.OpenedStore, error) {
			return ops.OpenStore.Call(ctx, store.conn, store.caller, in)
		})
	handleStore(s, api.StoreEntries, auth.Write, func(ctx context.Context, store storeRelay, id string, in api.EntryBatch) (schema.StoredEntries, error) {
		if in.Entries == nil {
			return schema.StoredEntries{}, apierr.Invalid("entries is required")
		}
		return writeEntries(ctx, store, id, in.Entries)
	})
	// The document shows what a good entry looks like, although entries are decoded one by one.
	schemas := s.api.OpenAPI().Components.Schemas
	schemas.Map()["EntryBatch"].Properties["entries"].Items = schemas.Schema(reflect.TypeFor[schema.EntryInput](), true, "")
	handleStore(s, api.RetrieveEntries, auth.Read, retrieveEntries)
	handleStore(s, api.ForgetEntries, auth.Write, forgetEntries)
	handleStore(s, api.SaveStore, auth.Write, withSnapshot(ops.SaveStore))
	handleStore(s, api.RestoreStore, auth.Write, withSnapshot(ops.RestoreStore))
	handleStore(s, api.ClearStore, auth.Write, withoutArgument(ops.ClearStore))
	handleStore(s, api.CloseStore, auth.Read, withoutArgument(ops.CloseStore))
}

type storeHandler[In, Out any] = func(ctx context.Context, store storeRelay, memoryID string, in In) (Out, error)

func withSnapshot(op rpc.Op[ops.About[string], schema.StoreSnapshot]) storeHandler[api.SnapshotName, schema.StoreSnapshot] {
	return func(ctx context.Context, store storeRelay, id string, in api.SnapshotName) (schema.StoreSnapshot, error) {
		return op.Call(ctx, store.conn, store.caller, ops.About[string]{ID: id, Argument: in.Name})
	}
}

func withoutArgument[Out any](op rpc.Op[string, Out]) storeHandler[api.None, Out] {
	return func(ctx context.Context, store storeRelay, id string, _ api.None) (Out, error) {
		return op.Call(ctx, store.conn, store.caller, id)
	}
}

// handleStore adds a route of the tiered store. Keys and content pass through as they were written, and the
// session service redacts them once it has identified each key.
func handleStore[In, Out any](s *Service, declared api.Route[In, Out], needs auth.Permission, handler storeHandler[In, Out]) {
	r := routeOf(declared, needs)
	if r.ID == api.StoreEntries.ID {
		r = r.withMaxBody(maxEntryBatchBody)
	}
	operation := s.handleRaw(r, func(w http.ResponseWriter, request *http.Request, caller auth.Caller) error {
		var in In
		userID, err := decodeExactly(request, &in)
		if err != nil {
			return err
		}
		store := storeRelay{conn: s.env.Bus.Conn, caller: caller.ActingFor(s.env.Redactors.For(caller.Project).Text(userID))}
		out, err := handler(request.Context(), store, request.PathValue("memory_id"), in)
		if err != nil {
			return err
		}
		return writeJSON(w, http.StatusOK, out)
	})
	content := func(t reflect.Type) map[string]*huma.MediaType {
		return map[string]*huma.MediaType{"application/json": {Schema: s.api.OpenAPI().Components.Schemas.Schema(t, true, "")}}
	}
	operation.RequestBody = &huma.RequestBody{Content: content(reflect.TypeFor[In]())}
	operation.Responses["200"] = &huma.Response{Description: "OK", Content: content(reflect.TypeFor[Out]())}
}

// decodeExactly refuses an unknown member, since a misspelt filter would select more than was meant.
func decodeExactly(request *http.Request, in any) (userID string, err error) {
	// Entries stay undecoded here, and the session service reports each one that is past a limit of its own.
	document, err := readJSON(request, &jsonlimit.Scanner{
		Depth: 1 << 20, Containers: math.MaxInt, Values: math.MaxInt, Lists: map[string]int{"entries": schema.MaxEntries}, ListDepth: 1,
	})
	if document = bytes.TrimSpace(bytes.TrimPrefix(document, []byte("\ufeff"))); err != nil || len(document) == 0 {
		return "", err
	}
	if userID, document = takeUserID(document); len(userID) > cloudevent.MaxIDBytes {
		return "", apierr.TooLarge("user_id is %d bytes, and the limit is %d", len(userID), cloudevent.MaxIDBytes)
	}
	decoder := json.NewDecoder(bytes.NewReader(document))
	decoder.DisallowUnknownFields()
	err = decoder.Decode(in)
	wrong, isWrongType := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case err == nil && decoder.InputOffset() == int64(len(document)):
		return userID, nil
	case err == nil:
		return "", apierr.New(http.StatusBadRequest, "malformed JSON: there is more after the object")
	case isWrongType && wrong.Field != "":
		return "", apierr.Invalid("%s cannot be a JSON %.80s", wrong.Field[strings.LastIndexByte(wrong.Field, '.')+1:], wrong.Value)
	case isWrongType:
		return "", apierr.Invalid("the body must be a JSON object")
	case strings.HasPrefix(err.Error(), "json: unknown field"):
		return "", apierr.Invalid("%.100s", strings.TrimPrefix(err.Error(), "json: "))
	case strings.Contains(err.Error(), "exceeded max depth"):
		return "", apierr.Invalid("the request is nested over 10,000 deep, and the limit for content is 100")
	default:
		return "", apierr.New(http.StatusBadRequest, "malformed JSON: %v", err)
	}
}
