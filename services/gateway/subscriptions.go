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
	var owner string
	var others int
	const current = `SELECT coalesce(max(token_id) FILTER (WHERE name = $2), ''), count(*) FILTER (WHERE name <> $2) FROM subscriptions WHERE project = $1`
	if err := s.env.DB.QueryRow(ctx, current, caller.Project, in.Name).Scan(&owner, &others); err != nil {
		return made, fmt.Errorf("read subscriptions: %w", err)
	}
	if others >= maxSubscriptions {
		return made, apierr.Conflict("a project may have %d subscriptions: delete one first", maxSubscriptions)
	}
	// A token of the same name may take a subscription over, so that a service's token can be replaced.
	const claim = `INSERT INTO subscriptions AS s (project, name, token_id) VALUES ($1, $2, $3) ON CONFLICT (project, name) DO UPDATE SET token_id = $3
		WHERE $5 OR EXISTS (SELECT FROM tokens WHERE id = s.token_id AND name = $4) RETURNING true`
	err := s.env.DB.QueryRow(ctx, claim, caller.Project, in.Name, caller.TokenID, caller.Name, caller.Can(auth.Administer)).Scan(new(bool))
	if errors.Is(err, pgx.ErrNoRows) {
		return made, apierr.Conflict("subscription %s belongs to another token: choose another name", in.Name)
	}
	if err != nil {
		return made, fmt.Errorf("save subscription %s: %w", in.Name, err)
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

func (s *Service) deleteSubscription(ctx context.Context, caller auth.Caller, in *struct {
	Name string `path:"name"`
},
) (rpc.Empty, error) {
	return rpc.Empty{}, pgx.BeginFunc(ctx, s.env.DB, func(tx pgx.Tx) error {
		const remove = `DELETE FROM subscriptions WHERE project = $1 AND name = $2 AND (token_id = $3 OR $4) RETURNING token_id`
		var owner string
		err := tx.QueryRow(ctx, remove, caller.Project, in.Name, caller.TokenID, caller.Can(auth.Administer)).Scan(&owner)
		if errors.Is(err, pgx.ErrNoRows) {
			return apierr.NotFound("this token has no subscription %.80q", in.Name)
		}
		if err == nil {
			err = s.env.Bus.JetStream.DeleteConsumer(ctx, events.StreamEvents, cloudevent.SubscriberConsumer(caller.Project, in.Name))
		}
		if err != nil && !errors.Is(err, jetstream.ErrConsumerNotFound) {
			return fmt.Errorf("delete subscription %s: %w", in.Name, err)
		}
		return nil
	})
}
