package auth

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/cairn/cairn/internal/domain/apierr"
	"github.com/cairn/cairn/internal/lib/cloudevent"
	"github.com/cairn/cairn/pkg/events"
)

// Subjects are what a NATS connection may use.
type Subjects struct {
	// Unrestricted is set for administrators, and the lists are then empty.
	Unrestricted       bool
	Publish, Subscribe []string
}

// VerifyNATS checks a connection's token, and returns the subjects that it may use.
func (v *Verifier) VerifyNATS(ctx context.Context, secret string) (Token, Subjects, error) {
	token, err := v.Verify(ctx, secret)
	switch {
	case err != nil:
		return token, Subjects{}, err
	case token.Role == Admin:
		return token, Subjects{Unrestricted: true}, nil
	case token.Kind != Service:
		// NATS does not tell a service who sent a message, so a person could claim to be anyone.
		return token, Subjects{}, apierr.Forbidden("only services and administrators connect to NATS")
	}
	allowed := Subjects{Subscribe: []string{cloudevent.InboxPrefix(token.ID) + ".>"}}
	for _, project := range token.Projects {
		allowed.Subscribe = append(allowed.Subscribe, "cairn.events."+project+".>")
		allowed.Publish = append(allowed.Publish, "cairn.rpc."+project+".>")
		if token.Caller(project).Can(Write) {
			allowed.Publish = append(allowed.Publish, "cairn.in."+project+".>")
		}
	}
	for _, consumer := range v.subscriberConsumers(ctx, token.ID) {
		allowed.Publish = slices.Concat(allowed.Publish, []string{
			fmt.Sprintf("$JS.API.CONSUMER.INFO.%s.%s", events.StreamEvents, consumer),
			fmt.Sprintf("$JS.API.CONSUMER.MSG.NEXT.%s.%s", events.StreamEvents, consumer),
			fmt.Sprintf("$JS.ACK.%s.%s.>", events.StreamEvents, consumer),
			fmt.Sprintf("$JS.ACK._.*.%s.%s.>", events.StreamEvents, consumer),
		})
	}
	return token, allowed, nil
}

// subscriberConsumers falls back on the last list that it read, so a subscriber can reconnect while Postgres is down.
func (v *Verifier) subscriberConsumers(ctx context.Context, tokenID string) []string {
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	rows, _ := v.db.Query(ctx, `SELECT project, name FROM subscriptions WHERE token_id = $1`, tokenID)
	consumers, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (string, error) {
		var project, name string
		err := row.Scan(&project, &name)
		return cloudevent.SubscriberConsumer(project, name), err
	})
	v.mu.Lock()
	defer v.mu.Unlock()
	if err == nil {
		v.consumers[tokenID] = consumers
	}
	return v.consumers[tokenID]
}
