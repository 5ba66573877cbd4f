// Package ingest validates, redacts and admits published events, and passes each to the stage that learns from it.
package ingest

import (
	"cmp"
	"context"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/cairn/cairn/internal/domain/admit"
	"github.com/cairn/cairn/internal/domain/apierr"
	"github.com/cairn/cairn/internal/domain/redact"
	"github.com/cairn/cairn/internal/domain/typed"
	"github.com/cairn/cairn/internal/platform/bus"
	"github.com/cairn/cairn/internal/service"
	"github.com/cairn/cairn/pkg/events"
)

const batchSize = 32

// Config configures the service.
type Config struct{ service.Env }

// Service is the ingest service. Any number of replicas may run.
type Service struct{ env service.Env }

// New validates config.
func New(config Config) (*Service, error) { return &Service{env: config.Env}, config.Validate() }

// Run admits events until ctx ends.
func (s *Service) Run(ctx context.Context) error {
	s.env.Ready()
	return s.env.Bus.Consume(ctx, bus.Consumer{
		Name: "ingest", Queue: bus.In, BatchSize: batchSize, Logger: s.env.Logger,
		Forward: s.forward, Redact: s.redactRefused,
	})
}

// forward keeps no inbox: a repeat reaches the next stage, whose inbox drops it.
func (s *Service) forward(ctx context.Context, batch []*bus.Message) error {
	var accepted []*nats.Msg
	for _, m := range batch {
		message, err := s.accept(ctx, m)
		if err != nil {
			return err
		}
		if message != nil {
			accepted = append(accepted, message)
		}
	}
	return cmp.Or(s.env.Bus.Publish(ctx, accepted...)...)
}

// accept returns the message for the next stage, or nil if the event is skipped.
func (s *Service) accept(ctx context.Context, m *bus.Message) (*nats.Msg, error) {
	admitted, err := admit.Parse(m.Event)
	if err != nil {
		return nil, err
	}
	if err := checkSubject(m, admitted); err != nil {
		return nil, err
	}
	project := s.env.Aliases.Resolve(ctx, m.Project)
	redactor := s.env.Redactors.For(project)
	heldSecret, err := admitted.Clean(project, redactor)
	// An event that came straight over NATS is on the stream's disk as it was sent, until it is erased.
	m.Erase = heldSecret || holdsSecret(m.Header(), redactor)
	if err != nil {
		return nil, err
	}
	if turn := admitted.Response; turn != nil {
		if typed.OffTheRecord(turn.Prompt) {
			m.Erase = true
			s.env.Logger.Info("skipped", "event", admitted.Origin, "reason", "the prompt asks not to be remembered")
			return nil, nil
		}
		if dropPrivate(turn) {
			m.Erase = true
		}
	}
	if !s.env.Settings.For(project).Enabled {
		s.env.Logger.Info("skipped", "event", admitted.Origin, "reason", "the project is not enabled")
		return nil, nil
	}
	return messageForNextStage(admitted, m.Arrived)
}

// checkSubject holds an event to the subject that it came on, since that is all that NATS checks a token against.
func checkSubject(m *bus.Message, admitted *admit.Event) error {
	if admitted.Origin.Project != m.Project {
		return apierr.Invalid("data.project is %q, but the subject's project is %q", admitted.Origin.Project, m.Project)
	}
	if want := events.Subject(m.Project, m.Event.Type()); m.Subject != want {
		return apierr.Invalid("a %s event belongs on the subject %s", m.Event.Type(), want)
	}
	return nil
}

func holdsSecret(header nats.Header, redactor *redact.Redactor) bool {
	for name, values := range header {
		for _, value := range values {
			// With its name, which may be all that marks the value as a secret.
			line := name + ": " + value
			if name != nats.MsgIdHdr && redactor.Text(line) != line {
				return true
			}
		}
	}
	return false
}

// messageForNextStage addresses a turn to the classifier, and a run to the distiller.
func messageForNextStage(admitted *admit.Event, arrived time.Time) (*nats.Msg, error) {
	queue := bus.Runs
	if admitted.Response != nil {
		queue = bus.Responses
		tidy(admitted.Response)
	}
	admitted.Origin.Arrived = arrived
	e, err := admitted.Encode(queue.EventType(), arrived)
	if err != nil {
		return nil, err
	}
	return bus.Encode(queue.Subject(admitted.Origin.Project), e)
}
