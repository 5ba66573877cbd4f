package client

import (
	"context"
	"net/http"

	"github.com/cairn/cairn/internal/protocol/httpcall"
	"github.com/cairn/cairn/pkg/schema"
)

// CreateToken issues a token. Like Tokens and RevokeToken, it needs an administrator's.
func (c *Client) CreateToken(ctx context.Context, grant schema.TokenGrant) (schema.IssuedToken, error) {
	return httpcall.Call[schema.IssuedToken](ctx, c.http, http.MethodPost, "/v1/tokens", grant)
}

// Tokens lists the tokens that have not been revoked.
func (c *Client) Tokens(ctx context.Context) ([]schema.TokenInfo, error) {
	var list struct {
		Tokens []schema.TokenInfo `json:"tokens"`
	}
	err := c.http.Do(ctx, http.MethodGet, "/v1/tokens", nil, &list)
	return list.Tokens, err
}

// RevokeToken ends a token at once, and closes its open connections.
func (c *Client) RevokeToken(ctx context.Context, id string) error {
	return c.http.Do(ctx, http.MethodDelete, httpcall.Path("/v1/tokens/%s", id), nil, nil)
}
