package gateway

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/cairn/cairn/internal/domain/apierr"
	"github.com/cairn/cairn/internal/lib/cloudevent"
	"github.com/cairn/cairn/internal/platform/rpc"
	"github.com/cairn/cairn/internal/protocol/api"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/pkg/events"
	"github.com/cairn/cairn/pkg/schema"
)

const maxSubscriptions = 100

type byName struct {
	Name string `path:"name"`
}

type subscriptionRequest struct {
	Name string `path:"name"`
	Body api.SubscriptionRequestBody
}

func (s *Service) addSubscriptionRoutes() {
	handle(s, api.PutSubscription, auth.Read, s.putSubscription)
	handle(s, api.DeleteSubscription, auth.Read, s.deleteSubscription)
}

// putSubscription makes the consumer itself: JetStream ignores subscribe permissions, so no client may choose a filter.
func (s *Service) putSubscription(ctx context.Context, caller auth.Caller, in *subscriptionRequest) (api.Subscription, error) {
	made := api.Subscription{
		Name: in.Name, Project: caller.Project,
		Stream: events.StreamEvents, Consumer: cloudevent.SubscriberConsumer(caller.Project, in.Name),
	}
	if schema.ValidateProject(in.Name) != nil {
		return made, apierr.Invalid("subscription name %.80q must be up to 64 lower-case letters, digits, - and _", in.Name)
	}
	owner, others, err := auth.SubscriptionOwner(ctx, s.env.DB, caller.Project, in.Name)
	if err != nil {
		return made, err
	}
	if others >= maxSubscriptions {
		return made, apierr.Conflict("a project may have %d subscriptions: delete one first", maxSubscriptions)
	}
	if err := auth.ClaimSubscription(ctx, s.env.DB, caller, in.Name); err != nil {
		return made, err
	}

	config := jetstream.ConsumerConfig{
		Durable: made.Consumer, FilterSubject: "cairn.events." + caller.Project + ".>", DeliverPolicy: jetstream.DeliverAllPolicy,
		AckPolicy: jetstream.AckExplicitPolicy, AckWait: time.Minute, MaxDeliver: -1, MaxAckPending: 1000, MaxWaiting: 512,
	}
	if in.Body.Start == "new" {
		config.DeliverPolicy = jetstream.DeliverNewPolicy
	}
	if _, err := s.env.Bus.JetStream.CreateConsumer(ctx, made.Stream, config); err != nil && !errors.Is(err, jetstream.ErrConsumerExists) {
		return made, apierr.Unavailable("create the consumer of subscription %s: %v", in.Name, err)
	}
	// Permissions are fixed when a connection opens, so both owners' connections must open again.
	if owner != caller.TokenID && !caller.Can(auth.Administer) {
		s.announceTokenChange(caller.TokenID)
	}
	if owner != caller.TokenID && owner != "" {
		s.announceTokenChange(owner)
	}
	return made, nil
}

func (s *Service) deleteSubscription(ctx context.Context, caller auth.Caller, in *byName) (rpc.Empty, error) {
	return rpc.Empty{}, pgx.BeginFunc(ctx, s.env.DB, func(tx pgx.Tx) error {
		if err := auth.DeleteSubscription(ctx, tx, caller, in.Name); err != nil {
			return err
		}
		err := s.env.Bus.JetStream.DeleteConsumer(ctx, events.StreamEvents, cloudevent.SubscriberConsumer(caller.Project, in.Name))
		if err != nil && !errors.Is(err, jetstream.ErrConsumerNotFound) {
			return fmt.Errorf("delete subscription %s: %w", in.Name, err)
		}
		return nil
	})
}
