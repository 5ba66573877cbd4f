package classifier

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/hex"
	"time"

	"github.com/cairn/cairn/internal/domain/apierr"
	"github.com/cairn/cairn/internal/domain/injected"
	"github.com/cairn/cairn/internal/domain/reflection"
	"github.com/cairn/cairn/internal/platform/bus"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/services/classifier/internal/reflector"
	"github.com/cairn/cairn/services/classifier/internal/turnlog"
)

const (
	defaultLease = 10 * time.Minute
	// unattendedAge keeps a background runner from spending someone's quota on months of imported sessions.
	unattendedAge = 7 * 24 * time.Hour
	// maxTurnsRead bounds the turns of one request.
	maxTurnsRead = 300
	// maxDryRun bounds the requests that a dry run returns.
	maxDryRun = 20
)

// runner is whoever will answer a request, as far as that shapes it.
type runner struct {
	name  string
	lease time.Duration
	// onServer is the server's own model. It is sent no personal memory, and steps only if the settings say so.
	onServer bool
	// maxTokens, if set, is below the project's because the model's context is small.
	maxTokens int
}

// opened is a request in a runner's hands.
type opened struct {
	*turnlog.Reflection
	text string
}

// claim hands a local runner the next request among its person's sessions.
func (s *Service) claim(ctx context.Context, caller auth.Caller, claim reflection.ReflectionClaim) (reflection.ReflectionRequests, error) {
	reply := reflection.ReflectionRequests{Requests: []reflection.ReflectionRequest{}}
	if !s.env.Settings.For(caller.Project).LocalRunners {
		return reply, apierr.Forbidden("project %s does not allow local runners (local_runners)", caller.Project)
	}
	now := s.env.Now()
	wanted := turnlog.Wanted{Owner: &turnlog.Session{Project: caller.Project, UserID: caller.UserID, ID: claim.SessionID}, DueBy: now, Now: now}
	if claim.Unattended {
		wanted.Since = now.Add(-unattendedAge)
	}
	local := runner{name: cmp.Or(claim.Runner, "command"), lease: cmp.Or(time.Duration(claim.LeaseSeconds)*time.Second, defaultLease)}
	wanted.Runner = local.name
	if claim.DryRun {
		return s.preview(ctx, wanted, local)
	}
	o, err := s.open(ctx, wanted, local)
	if o != nil {
		reply.Requests = append(reply.Requests, requestFor(o.ID, o.SessionID, o.text))
	}
	return reply, err
}

func requestFor(id, sessionID, text string) reflection.ReflectionRequest {
	return reflection.ReflectionRequest{ID: id, SessionID: sessionID, Text: text, Tokens: injected.Tokens(text)}
}

// open leases the first wanted session that is worth a call, and writes its request. It returns nil if there is none.
func (s *Service) open(ctx context.Context, wanted turnlog.Wanted, by runner) (*opened, error) {
	for {
		id := newReflectionID()
		session, found, err := turnlog.Hold(ctx, s.env.DB, wanted, id, wanted.Now.Add(by.lease))
		if err != nil || !found {
			return nil, err
		}
		o, err := s.openHeld(ctx, session, id, by)
		if err != nil {
			// Best effort: if this fails too, the lease runs out.
			_ = s.whileHeld(context.WithoutCancel(ctx), session, id, func(tx *bus.Tx, failures int) error {
				return turnlog.Release(context.WithoutCancel(ctx), tx, session, failures, s.env.Now().Add(time.Minute))
			})
		}
		if o != nil || err != nil {
			return o, err
		}
	}
}

// openHeld returns nil after passing over turns that are not worth a call.
func (s *Service) openHeld(ctx context.Context, session turnlog.Session, id string, by runner) (*opened, error) {
	limit := maxTurnsRead
	if session.ID == "" {
		limit = 1 // Turns that have no session have nothing to do with one another.
	}
	turns, err := turnlog.Unreflected(ctx, s.env.DB, session, limit)
	if err != nil {
		return nil, err
	}
	options := s.optionsFor(session.Project, by)
	digest := digestOf(turns, options)
	turns = turns[:len(digest.Turns)]
	if !digest.WorthACall() || !s.env.Settings.For(session.Project).Enabled {
		return nil, s.whileHeld(ctx, session, id, func(tx *bus.Tx, _ int) error { return turnlog.Finish(ctx, tx, session, idsOf(turns)) })
	}

	request, err := s.writeRequest(ctx, session, turns, digest, by)
	if err != nil {
		return nil, err
	}
	r := &turnlog.Reflection{
		Reflection: reflection.Reflection{ID: id, SessionID: session.ID, Runner: by.name, Time: s.env.Now(), State: reflection.Open},
		Project:    session.Project, UserID: session.UserID,
		TurnIDs: idsOf(turns), Offers: request.Offers, MaxTokens: options.MaxTokens, WithSteps: options.Steps,
	}
	// Under the lock, a purge that came meanwhile keeps the request from going out.
	err = s.whileHeld(ctx, session, id, func(tx *bus.Tx, _ int) error { return turnlog.InsertReflection(ctx, tx, r) })
	if err != nil {
		return nil, err
	}
	return &opened{r, request.Text}, nil
}

// whileHeld runs work in a transaction, if the reflection still has its session.
func (s *Service) whileHeld(ctx context.Context, session turnlog.Session, id string, work func(tx *bus.Tx, failures int) error) error {
	return s.env.Bus.Transact(ctx, func(tx *bus.Tx) error {
		held, failures, err := turnlog.LockHeld(ctx, tx, session, id, s.env.Now())
		if err != nil {
			return err
		}
		if !held {
			return apierr.Conflict("reflection %s no longer has its session: its lease ran out, or the session was purged", id)
		}
		return work(tx, failures)
	})
}

// preview writes the first request of each wanted session, and changes nothing.
func (s *Service) preview(ctx context.Context, wanted turnlog.Wanted, by runner) (reflection.ReflectionRequests, error) {
	reply := reflection.ReflectionRequests{Requests: []reflection.ReflectionRequest{}}
	sessions, err := turnlog.Due(ctx, s.env.DB, wanted, reflection.MaxSessions)
	if err != nil {
		return reply, err
	}
	for _, session := range sessions {
		parts, err := s.partsOf(ctx, session, by)
		if err != nil {
			return reply, err
		}
		for _, part := range parts {
			request, err := s.writeRequest(ctx, session, part.turns, part.digest, by)
			if err != nil {
				return reply, err
			}
			reply.Requests = append(reply.Requests, requestFor("", session.ID, request.Text))
			if len(reply.Requests) == maxDryRun {
				return reply, nil
			}
		}
	}
	return reply, nil
}

// part is as much of a session as one request holds.
type part struct {
	turns  []*turnlog.Turn
	digest *reflector.Digest
}

// partsOf divides a session's unread turns as successive claims would.
func (s *Service) partsOf(ctx context.Context, session turnlog.Session, by runner) ([]part, error) {
	const mostTurns = 10 * maxTurnsRead
	turns, err := turnlog.Unreflected(ctx, s.env.DB, session, mostTurns)
	var parts []part
	for len(turns) > 0 {
		digest := digestOf(turns[:min(len(turns), maxTurnsRead)], s.optionsFor(session.Project, by))
		if digest.WorthACall() {
			parts = append(parts, part{turns[:len(digest.Turns)], digest})
		}
		turns = turns[len(digest.Turns):]
	}
	return parts, err
}

func (s *Service) optionsFor(project string, by runner) reflector.Options {
	settings := s.env.Settings.For(project)
	return reflector.Options{
		Language:  settings.Language,
		MaxTokens: min(settings.ReflectionMaxTokens, cmp.Or(by.maxTokens, settings.ReflectionMaxTokens)),
		Steps:     !by.onServer || s.env.Settings.LLM.SendSteps,
		Redact:    s.env.Redactors.For(project).Text,
	}
}

func digestOf(turns []*turnlog.Turn, options reflector.Options) *reflector.Digest {
	given := make([]*reflector.Turn, len(turns))
	for i, t := range turns {
		evidence := schema.Evidence{EventID: t.Origin.ID, Source: t.Origin.Source, SessionID: t.SessionID, RunID: t.RunID}
		given[i] = &reflector.Turn{ResponsePersisted: t.ResponsePersisted, Time: t.Origin.Time, Evidence: evidence}
	}
	return reflector.NewDigest(given, options)
}

func idsOf(turns []*turnlog.Turn) []int64 {
	ids := make([]int64, len(turns))
	for i, t := range turns {
		ids[i] = t.ID()
	}
	return ids
}

func newReflectionID() string {
	var random [8]byte
	_, _ = rand.Read(random[:]) // never fails
	return hex.EncodeToString(random[:])
}
