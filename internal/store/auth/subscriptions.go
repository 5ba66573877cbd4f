package auth

import (
	"context"
	"fmt"

	"github.com/cairn/cairn/internal/domain/apierr"
	"github.com/cairn/cairn/internal/store/db"
)

// A subscription belongs to a token, whose NATS connections alone may read its consumer.

// SubscriptionOwner gives the id of the token that holds a subscription, if any, and counts the project's other subscriptions.
func SubscriptionOwner(ctx context.Context, q db.Querier, project, name string) (tokenID string, others int, err error) {
	const query = `SELECT coalesce(max(token_id) FILTER (WHERE name = $2), ''), count(*) FILTER (WHERE name <> $2)
		FROM subscriptions WHERE project = $1`
	if err := q.QueryRow(ctx, query, project, name).Scan(&tokenID, &others); err != nil {
		return "", 0, fmt.Errorf("read subscriptions: %w", err)
	}
	return tokenID, others, nil
}

// ClaimSubscription gives a subscription to the caller's token.
// A token may take one over from another of the same name, so that a service's token can be replaced.
func ClaimSubscription(ctx context.Context, q db.Querier, caller Caller, name string) error {
	const claim = `INSERT INTO subscriptions AS s (project, name, token_id) VALUES ($1, $2, $3)
		ON CONFLICT (project, name) DO UPDATE SET token_id = $3
		WHERE $5 OR EXISTS (SELECT FROM tokens WHERE id = s.token_id AND name = $4)`
	claimed, err := q.Exec(ctx, claim, caller.Project, name, caller.TokenID, caller.Name, caller.Can(Administer))
	if err != nil {
		return fmt.Errorf("save subscription %s: %w", name, err)
	}
	if claimed.RowsAffected() == 0 {
		return apierr.Conflict("subscription %s belongs to another token: choose another name", name)
	}
	return nil
}

// DeleteSubscription deletes the caller's own subscription, or for an administrator anyone's.
func DeleteSubscription(ctx context.Context, q db.Querier, caller Caller, name string) error {
	const remove = `DELETE FROM subscriptions WHERE project = $1 AND name = $2 AND (token_id = $3 OR $4)`
	removed, err := q.Exec(ctx, remove, caller.Project, name, caller.TokenID, caller.Can(Administer))
	if err != nil {
		return fmt.Errorf("delete subscription %s: %w", name, err)
	}
	if removed.RowsAffected() == 0 {
		return apierr.NotFound("this token has no subscription %.80q", name)
	}
	return nil
}
