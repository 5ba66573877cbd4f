package client

import (
	"context"

	"github.com/cairn/cairn/internal/protocol/api"
	"github.com/cairn/cairn/pkg/schema"
)

// CreateToken issues a token. Like Tokens and RevokeToken, it needs an administrator's.
func (c *Client) CreateToken(ctx context.Context, grant schema.TokenGrant) (schema.IssuedToken, error) {
	created, err := api.CreateToken.Call(ctx, c.http, api.Grant(grant))
	return schema.IssuedToken(created), err
}

// Tokens lists the tokens that have not been revoked.
func (c *Client) Tokens(ctx context.Context) ([]schema.TokenInfo, error) {
	list, err := api.ListTokens.Call(ctx, c.http, nil)
	if err != nil {
		return nil, err
	}
	tokens := make([]schema.TokenInfo, len(list.Tokens))
	for i, t := range list.Tokens {
		tokens[i] = schema.TokenInfo{ID: t.ID, TokenGrant: schema.TokenGrant(t.Grant), CreatedAt: t.CreatedAt}
	}
	return tokens, nil
}

// RevokeToken ends a token at once, and closes its open connections.
func (c *Client) RevokeToken(ctx context.Context, id string) error {
	_, err := api.RevokeToken.Call(ctx, c.http, nil, id)
	return err
}
