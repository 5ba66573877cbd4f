// Package distiller learns from CI runs. It saves each on arrival, and on a schedule links failures to the changes
// that fixed them, counts flakes, applies the rules, and credits the memories that runs were served.
package distiller

import (
	"context"
	"fmt"
	"path/filepath"
	"time"

	"github.com/robfig/cron/v3"
	"golang.org/x/sync/errgroup"

	"github.com/cairn/cairn/internal/lib/loop"
	"github.com/cairn/cairn/internal/lib/schedule"
	"github.com/cairn/cairn/internal/platform/bus"
	"github.com/cairn/cairn/internal/platform/config"
	"github.com/cairn/cairn/internal/platform/ops"
	"github.com/cairn/cairn/internal/platform/rpc"
	"github.com/cairn/cairn/internal/service"
	"github.com/cairn/cairn/internal/store/largelog"
	"github.com/cairn/cairn/services/distiller/internal/rules"
)

// Config is what the distiller needs.
type Config struct {
	service.Env

	// tick is the longest that it sleeps between looks at the clock, which jumps when a laptop wakes; a minute by default.
	tick time.Duration
}

// Service is the distiller. Any number of replicas may run.
type Service struct {
	env         Config
	schedule    cron.Schedule
	rules       map[string]rules.Set // by file; "" holds the built-in ones alone
	wakeFetcher chan struct{}
}

// New checks the schedule and reads the rules files, so that a mistake in either stops the start.
func New(c Config) (*Service, error) {
	if err := c.Validate(); err != nil {
		return nil, err
	}
	if c.tick == 0 {
		c.tick = time.Minute
	}
	s := &Service{env: c, wakeFetcher: make(chan struct{}, 1)}
	return s, s.load(c.Settings, c.Now())
}

// CheckSettings reports the mistake in the schedule or the rules files that would stop the start.
func CheckSettings(settings *config.Settings) error { return new(Service).load(settings, time.Now()) }

func (s *Service) load(settings *config.Settings, now time.Time) (err error) {
	if s.schedule, err = schedule.Parse(settings.DistillSchedule); err != nil {
		return fmt.Errorf("distill_schedule %q is not a cron expression: %w", settings.DistillSchedule, err)
	}
	if s.schedule.Next(now).IsZero() {
		return fmt.Errorf("distill_schedule %q names a day that never comes", settings.DistillSchedule)
	}
	files := []string{settings.DistillRules}
	for _, project := range settings.Projects {
		files = append(files, project.DistillRules)
	}
	s.rules = map[string]rules.Set{}
	for _, file := range files {
		if _, loaded := s.rules[file]; !loaded {
			if s.rules[file], err = rules.Load(besideSettings(settings.File, file)); err != nil {
				return err
			}
		}
	}
	return nil
}

// besideSettings resolves a relative path against the folder of cairn.yaml.
func besideSettings(settingsFile, file string) string {
	if file == "" || filepath.IsAbs(file) {
		return file
	}
	return filepath.Join(filepath.Dir(settingsFile), file)
}

// Run works until ctx ends.
func (s *Service) Run(ctx context.Context) error {
	server := rpc.NewServer(s.env.Bus.Conn, s.env.Logger)
	rpc.Handle(server, ops.Distill, s.distillNow)
	rpc.Handle(server, ops.Failures, s.overview)
	rpc.Handle(server, ops.FetchGitHubRun, s.queueGitHubRun)

	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return server.Run(ctx, s.env.Ready) })
	group.Go(func() error {
		return s.env.Bus.Consume(ctx, bus.Consumer{Name: largelog.Consumer, Queue: bus.Runs, BatchSize: 8, Logger: s.env.Logger, Handle: s.receive})
	})
	for _, job := range []loop.Job{
		{Name: "run the scheduled pass", Step: s.everyTick(s.passIfDue)},
		{Name: "fetch from GitHub", Step: s.everyTick(s.fetchNext), Wake: s.wakeFetcher},
	} {
		job.Logger = s.env.Logger
		group.Go(func() error { return loop.Repeat(ctx, job) })
	}
	return group.Wait()
}

// everyTick cuts a step's pause to one tick, since another replica may change what is due.
func (s *Service) everyTick(step func(context.Context) (time.Duration, error)) func(context.Context) (time.Duration, error) {
	return func(ctx context.Context) (time.Duration, error) {
		pause, err := step(ctx)
		return min(pause, s.env.tick), err
	}
}
