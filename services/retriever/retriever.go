// Package retriever answers requests for cues, briefings and history from indexes that it holds in memory.
package retriever

import (
	"context"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/cairn/cairn/internal/platform/ops"
	"github.com/cairn/cairn/internal/platform/rpc"
	"github.com/cairn/cairn/internal/service"
	"github.com/cairn/cairn/services/retriever/internal/recall"
)

// Config is what the service runs on.
type Config struct{ service.Env }

// Service is one replica of the retriever.
type Service struct {
	env service.Env

	replicas *replicas
	loader   *loader
	// budget holds each project's indexes. The global memories have one that all projects share.
	budget *budget
	global *mirror[recall.ProjectIndex]
	// scanning is held while a history is searched without an index, which takes a core and a share of the budget.
	scanning *semaphore.Weighted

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
	s := &Service{
		env: c.Env, replicas: newReplicas(c.Bus.Conn), loader: &loader{},
		budget:   newBudget(c.Settings.RetrieverMaxBytes, c.Bus.Metrics.IndexBytes.WithLabelValues()),
		scanning: semaphore.NewWeighted(1), uses: useCounts{wake: make(chan struct{}, 1)},
	}
	s.global = s.newMemoryMirror(s.loadGlobalMemories)
	s.global.resized = s.budget.countShared()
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
	public := map[string]endpoint{
		"cues":     endpointOf(handleAtOwner(s.replicas, server, ops.Cues, s.cues)),
		"briefing": endpointOf(handleAtOwner(s.replicas, server, ops.Briefing, s.briefing)),
		"history":  endpointOf(handleAtOwner(s.replicas, server, ops.SearchHistory, s.history)),
	}
	handleAtOwner(s.replicas, server, ops.RepeatedCues, s.repeatedCues)
	handleAtOwner(s.replicas, server, ops.TopPatterns, s.topPatterns)
	handleAtOwner(s.replicas, server, ops.Entity, s.entity)
	handleAtOwner(s.replicas, server, ops.RecordUsage, s.recordUsage)
	s.handleAgents(server)

	group, ctx := errgroup.WithContext(ctx)
	// The others hear of this replica only once it can answer them.
	join := func() {
		group.Go(func() error { return s.replicas.run(ctx, s.dropOthersProjects) })
		s.env.Ready()
	}
	group.Go(func() error {
		return s.servePublic(ctx, public, sync.OnceFunc(func() {
			group.Go(func() error { return server.Run(ctx, join) })
		}))
	})
	group.Go(func() error { s.countUses(ctx); return nil })
	group.Go(func() error { s.keepUp(ctx); return nil })
	return group.Wait()
}
