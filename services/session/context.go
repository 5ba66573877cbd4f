package session

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/cairn/cairn/internal/domain/apierr"
	"github.com/cairn/cairn/internal/platform/ops"
	"github.com/cairn/cairn/internal/platform/rpc"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/services/session/internal/layers"
)

const (
	defaultContextTokens = 2000
	// memoriesPerEntity leaves room for those that are already in the context.
	memoriesPerEntity = 10
	// retrieverPatience covers loading a large project on its first use.
	retrieverPatience = 10 * time.Second
)

func (s *Service) context(ctx context.Context, caller auth.Caller, request schema.ContextRequest) (schema.ContextReply, error) {
	if request.MaxTokens < 0 {
		return schema.ContextReply{}, apierr.Invalid("max_tokens is negative (%d)", request.MaxTokens)
	}
	state, err := s.load(ctx, caller, request.SessionID)
	if err != nil {
		return schema.ContextReply{}, err
	}
	settings := s.env.Settings.For(caller.Project)
	knowledge := &retriever{conn: s.env.Bus.Conn, caller: caller, request: request, off: !settings.RetrievalEnabled}
	reply := layers.Assemble(ctx, layers.Turn{
		State: state, Prompt: request.Query, MaxTokens: cmp.Or(request.MaxTokens, defaultContextTokens),
		UseCues: settings.SemanticRAGEnabled, CharLimit: settings.RetrievalCueCharLimit, Knowledge: knowledge, Embedder: s.env.Model,
	})
	knowledge.recordUnasked(ctx, reply.Served)
	if knowledge.err != nil && apierr.Status(knowledge.err) < http.StatusInternalServerError {
		return schema.ContextReply{}, knowledge.err
	} else if knowledge.err != nil {
		s.env.Logger.Warn("giving a context without long-term memories", "project", caller.Project, "error", knowledge.err)
	}
	return reply, nil
}

// retriever asks the retriever on behalf of one request, and asks no more once that has failed.
type retriever struct {
	conn    *nats.Conn
	caller  auth.Caller
	request schema.ContextRequest
	off     bool
	err     error
	// cued holds the cues, which the retriever has recorded for itself.
	cued []schema.Cue
}

func ask[In, Out any](ctx context.Context, r *retriever, op rpc.Op[In, Out], in In) (out Out) {
	if !r.off && r.err == nil {
		op.Timeout = retrieverPatience
		out, r.err = op.Call(ctx, r.conn, r.caller, in)
	}
	return out
}

func (r *retriever) Cues(ctx context.Context, maxTokens int) schema.CueReply {
	reply := ask(ctx, r, ops.RepeatedCues, schema.CueRequest{
		Query: r.request.Query, SessionID: r.request.SessionID, AgentType: r.request.AgentType, MaxTokens: maxTokens,
	})
	r.cued = reply.Cues
	return reply
}

// recordUnasked records the patterns and neighbours too, so that they can be voted on and traced to this session.
func (r *retriever) recordUnasked(ctx context.Context, served []string) {
	unasked := slices.DeleteFunc(slices.Clone(served), func(id string) bool {
		return slices.ContainsFunc(r.cued, func(cue schema.Cue) bool { return cue.ID == id })
	})
	if len(unasked) > 0 {
		ask(ctx, r, ops.RecordShown, ops.Shown{SessionID: r.request.SessionID, AgentType: r.request.AgentType, MemoryIDs: unasked})
	}
}

func (r *retriever) Naming(ctx context.Context, entity string) []schema.Memory {
	return ask(ctx, r, ops.Entity, schema.EntityRequest{Name: entity, Limit: memoriesPerEntity, AgentType: r.request.AgentType}).Memories
}

func (r *retriever) Patterns(ctx context.Context, limit int) []schema.Memory {
	return ask(ctx, r, ops.TopPatterns, schema.BriefingRequest{Limit: limit, AgentType: r.request.AgentType})
}
