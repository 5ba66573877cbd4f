// Package classifier turns agents' responses into candidate memories, and keeps the history of their turns.
package classifier

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/cairn/cairn/internal/lib/loop"
	"github.com/cairn/cairn/internal/platform/bus"
	"github.com/cairn/cairn/internal/platform/ops"
	"github.com/cairn/cairn/internal/platform/rpc"
	"github.com/cairn/cairn/internal/service"
	"github.com/cairn/cairn/services/classifier/internal/extract"
	"github.com/cairn/cairn/services/classifier/internal/llm"
	"github.com/cairn/cairn/services/classifier/internal/score"
)

// batchSize keeps a batch's work well inside the time that shutdown allows for it.
const batchSize = 32

// Config is what the classifier needs.
type Config struct{ service.Env }

// Service is the classifier. Any number of replicas may run.
type Service struct {
	env       service.Env
	extractor *extract.Extractor
	llm       *llm.Client // nil without a language model
	// unembedded is signalled when a turn has been saved without its vector.
	unembedded chan struct{}
}

// New returns the classifier, without any I/O.
func New(c Config) (*Service, error) {
	if err := c.Validate(); err != nil {
		return nil, err
	}
	model, err := score.Shipped()
	if err != nil {
		return nil, err
	}
	client, err := llm.New(c.Env)
	if err != nil {
		return nil, err
	}
	return &Service{env: c.Env, llm: client, extractor: extract.New(model, c.Model), unembedded: make(chan struct{}, 1)}, nil
}

// Run classifies responses until ctx ends.
func (s *Service) Run(ctx context.Context) error {
	server := rpc.NewServer(s.env.Bus.Conn, s.env.Logger)
	rpc.Handle(server, ops.PurgeTurns, s.purge)
	rpc.Handle(server, ops.MakeReport, s.report)
	s.handleReflection(server)

	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return server.Run(ctx, s.env.Ready) })
	group.Go(func() error {
		return s.env.Bus.Consume(ctx, bus.Consumer{
			Name: "classifier", Queue: bus.Responses, BatchSize: batchSize, Logger: s.env.Logger, SessionPath: "session_id",
			Handle: s.handle, Repeats: s.addRemarks, Dead: s.announceFailure,
		})
	})
	jobs := []loop.Job{
		{Name: "embed history", Step: loop.Every(embedInterval, s.embedStale), Wake: s.unembedded},
		{Name: "expire history", Step: loop.Every(expiryInterval, s.expire)},
	}
	if s.llm != nil {
		jobs = append(jobs, s.serverReflectionJob())
	}
	for _, job := range jobs {
		job.Logger = s.env.Logger
		job.Retry = loop.Backoff{First: time.Second, Longest: retryInterval}
		group.Go(func() error { return loop.Repeat(ctx, job) })
	}
	return group.Wait()
}
