package gateway

import (
	"cmp"
	"context"
	"reflect"

	"github.com/danielgtaylor/huma/v2"

	"github.com/cairn/cairn/internal/platform/rpc"
	"github.com/cairn/cairn/internal/protocol/api"
	"github.com/cairn/cairn/internal/store/auth"
)

// body is the input of a route that has only a JSON body.
type body[T any] struct{ Body T }

// byID is the input of a route that has only an {id}.
type byID struct {
	ID string `path:"id"`
}

// handle serves a declared route to callers with a permission. The handler is given a redacted body.
// Params holds the route's input and its path parameters, other than {project}, with huma's tags.
func handle[In, Out, Params any](s *Service, r api.Route[In, Out], needs auth.Permission,
	handler func(context.Context, auth.Caller, *Params) (Out, error),
) {
	if !carries(reflect.TypeFor[Params](), reflect.TypeFor[In]()) {
		panic("gateway: the handler of " + r.ID + " does not take the input that the route declares")
	}
	register(s, routeOf(r, needs), handler)
}

// carries reports whether a handler's parameters are the input, embed it, or have it as their Body.
func carries(params, in reflect.Type) bool {
	if body, ok := params.FieldByName("Body"); ok {
		return body.Type == in || body.Type == reflect.PointerTo(in)
	}
	embedded, ok := params.FieldByName(in.Name())
	return in == reflect.TypeFor[api.None]() || params == in || ok && embedded.Anonymous
}

func register[In, Out any](s *Service, r route, handler func(context.Context, auth.Caller, *In) (Out, error)) {
	operation := s.declare(r)
	call := func(ctx context.Context, in *In) (Out, error) {
		out, err := handler(ctx, callerOf(ctx), in)
		if err != nil {
			shown := rpc.Public(err, s.env.Logger.With("route", r.ID))
			return out, huma.NewError(shown.Status, shown.Detail)
		}
		return out, nil
	}
	if reflect.TypeFor[Out]() == reflect.TypeFor[rpc.Empty]() {
		huma.Register(s.api, operation, func(ctx context.Context, in *In) (*struct{}, error) {
			_, err := call(ctx, in)
			return nil, err
		})
		return
	}
	huma.Register(s.api, operation, func(ctx context.Context, in *In) (*struct{ Body Out }, error) {
		out, err := call(ctx, in)
		return &struct{ Body Out }{out}, err
	})
}

// forward serves a route whose body is an operation's input, and whose reply is its output.
func forward[In, Out any](s *Service, r api.Route[In, Out], needs auth.Permission, op rpc.Op[In, Out]) {
	handle(s, r, needs, func(ctx context.Context, caller auth.Caller, in *body[In]) (Out, error) {
		return op.Call(ctx, s.env.Bus.Conn, caller, in.Body)
	})
}

// forwardOptional is forward for a body that may be left out.
func forwardOptional[In, Out any](s *Service, r api.Route[In, Out], needs auth.Permission, op rpc.Op[In, Out]) {
	handle(s, r, needs, func(ctx context.Context, caller auth.Caller, in *body[*In]) (Out, error) {
		return op.Call(ctx, s.env.Bus.Conn, caller, *cmp.Or(in.Body, new(In)))
	})
}

// forwardID serves a route whose {id} is an operation's input.
func forwardID[Out any](s *Service, r api.Route[api.None, Out], needs auth.Permission, op rpc.Op[string, Out]) {
	handle(s, r, needs, func(ctx context.Context, caller auth.Caller, in *byID) (Out, error) {
		return op.Call(ctx, s.env.Bus.Conn, caller, in.ID)
	})
}

// forwardBare serves a route whose operation takes no input.
func forwardBare[Out any](s *Service, r api.Route[api.None, Out], needs auth.Permission, op rpc.Op[rpc.Empty, Out]) {
	handle(s, r, needs, func(ctx context.Context, caller auth.Caller, _ *struct{}) (Out, error) {
		return op.Call(ctx, s.env.Bus.Conn, caller, rpc.Empty{})
	})
}
