package session

import (
	"context"

	"github.com/cairn/cairn/internal/platform/ops"
	"github.com/cairn/cairn/internal/platform/rpc"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/services/session/internal/workmem"
)

func (s *Service) handleWorkingMemory(server *rpc.Server) {
	rpc.Handle(server, ops.GetSession, s.get)
	rpc.Handle(server, ops.ResumeSession, s.resume)
	rpc.Handle(server, ops.EndSession, s.end)
	rpc.Handle(server, ops.DeleteSession, s.delete)
	rpc.Handle(server, ops.ListSessions, s.list)
	rpc.Handle(server, ops.PageSessions, s.page)
	rpc.Handle(server, ops.Context, s.context)
	rpc.Handle(server, ops.SetGoal, action(s, (*workmem.State).SetGoal))
	rpc.Handle(server, ops.RememberFact, action(s, (*workmem.State).Remember))
	rpc.Handle(server, ops.CreateTask, action(s, func(state *workmem.State, rules workmem.Rules, task schema.Task) (schema.SessionChange, error) {
		return state.CreateTask(rules, task.Subject, task.Description)
	}))
	rpc.Handle(server, ops.UpdateTask, action(s, func(state *workmem.State, _ workmem.Rules, task schema.Task) (schema.SessionChange, error) {
		return state.UpdateTask(task.ID, task.Status)
	}))
}

func (s *Service) rules(project string) workmem.Rules {
	settings := s.env.Settings.For(project)
	return workmem.Rules{MaxFacts: settings.MaxFacts, MaxTodos: settings.MaxTodos, Redact: s.env.Redactors.For(project).Text}
}

// action makes a handler of one of the four actions.
func action[T any](s *Service, apply func(*workmem.State, workmem.Rules, T) (schema.SessionChange, error),
) func(context.Context, auth.Caller, ops.About[T]) (schema.SessionChange, error) {
	return func(ctx context.Context, caller auth.Caller, request ops.About[T]) (change schema.SessionChange, _ error) {
		state, err := s.modify(ctx, caller, request.ID, func(state *workmem.State) (err error) {
			state.Ended = false
			change, err = apply(state, s.rules(caller.Project), request.Argument)
			return err
		})
		if err != nil {
			return change, err
		}
		change.WorkingMemory = state.View(request.ID)
		return change, nil
	}
}

func (s *Service) get(ctx context.Context, caller auth.Caller, id string) (schema.WorkingMemory, error) {
	state, err := s.load(ctx, caller, id)
	if err != nil {
		return schema.WorkingMemory{}, err
	}
	return state.View(id), nil
}

// resume writes only if the session had ended, so the start of a new session costs one read.
func (s *Service) resume(ctx context.Context, caller auth.Caller, id string) (schema.WorkingMemory, error) {
	state, err := s.load(ctx, caller, id)
	if err == nil && state.Ended {
		state, err = s.modify(ctx, caller, id, func(state *workmem.State) error { state.Ended = false; return nil })
	}
	if err != nil {
		return schema.WorkingMemory{}, err
	}
	view := state.View(id)
	view.Text = state.BlockWithEpisodes()
	return view, nil
}

// end leaves no trace of a session that never used working memory: hooks end every session.
func (s *Service) end(ctx context.Context, caller auth.Caller, request ops.About[string]) (schema.WorkingMemory, error) {
	state, err := s.load(ctx, caller, request.ID)
	if err == nil && (request.Argument != "" || state.BlockWithEpisodes() != "") {
		state, err = s.modify(ctx, caller, request.ID, func(state *workmem.State) error {
			return state.End(s.rules(caller.Project), request.Argument, s.env.Now().UTC())
		})
	}
	if err != nil {
		return schema.WorkingMemory{}, err
	}
	return state.View(request.ID), nil
}
