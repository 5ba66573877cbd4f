// Package retriever answers requests for cues, briefings and history from indexes that it holds in memory.
package retriever

import (
	"context"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/cairn/cairn/internal/platform/ops"
	"github.com/cairn/cairn/internal/platform/rpc"
	"github.com/cairn/cairn/internal/service"
	"github.com/cairn/cairn/services/retriever/internal/history"
	"github.com/cairn/cairn/services/retriever/internal/recall"
)

// Config is what the service runs on.
type Config struct{ service.Env }

// Service is one replica of the retriever.
type Service struct {
	env service.Env

	loader    *loader
	global    *mirror[recall.ProjectIndex]
	indexes   mirrors[recall.ProjectIndex]
	histories mirrors[history.Log]

	sessions sessionLocks
	uses     useCounts
	// baseline is the cosine that an outside model gives to unrelated texts, once it has been measured.
	baseline atomic.Pointer[float32]
	// postgres says how the last attempt to read it went.
	postgres atomic.Int32
}

// New returns the service, without any I/O.
func New(c Config) (*Service, error) {
	if err := c.Validate(); err != nil {
		return nil, err
	}
	s := &Service{env: c.Env, loader: &loader{}, uses: useCounts{wake: make(chan struct{}, 1)}}
	s.global = &mirror[recall.ProjectIndex]{loader: s.loader, load: s.loadGlobalMemories}
	s.indexes.create = func(project string) *mirror[recall.ProjectIndex] {
		return &mirror[recall.ProjectIndex]{loader: s.loader, load: s.memoryLoader(project)}
	}
	s.histories.create = func(project string) *mirror[history.Log] {
		return &mirror[history.Log]{loader: s.loader, load: s.turnLoader(project)}
	}
	return s, nil
}

// Run answers requests until ctx ends, and finishes those in hand.
func (s *Service) Run(ctx context.Context) error {
	var stopLoading context.CancelFunc
	s.loader.ctx, stopLoading = context.WithCancel(context.WithoutCancel(ctx))
	defer s.loader.running.Wait()
	defer stopLoading()
	defer s.saveUses(context.WithoutCancel(ctx))

	server := rpc.NewServer(s.env.Bus.Conn, s.env.Logger)
	rpc.Handle(server, ops.Cues, s.cues)
	rpc.Handle(server, ops.Briefing, s.briefing)
	rpc.Handle(server, ops.RepeatedCues, s.repeatedCues)
	rpc.Handle(server, ops.TopPatterns, s.topPatterns)
	rpc.Handle(server, ops.SearchHistory, s.history)
	rpc.Handle(server, ops.Entity, s.entity)
	rpc.Handle(server, ops.RecordUsage, s.recordUsage)
	s.handleAgents(server)

	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		return s.servePublic(ctx, sync.OnceFunc(func() {
			group.Go(func() error { return server.Run(ctx, s.env.Ready) })
		}))
	})
	group.Go(func() error { s.countUses(ctx); return nil })
	group.Go(func() error { s.keepUp(ctx); return nil })
	return group.Wait()
}
