package gateway

import (
	"context"
	"net/http"
	"time"

	"github.com/cairn/cairn/internal/platform/rpc"
	"github.com/cairn/cairn/internal/store/auth"
)

type createdToken struct {
	ID    string `json:"id"`
	Token string `json:"token" doc:"Shown only this once"`
}

type tokenList struct {
	Tokens []auth.Token `json:"tokens"`
}

func (s *Service) addTokenRoutes() {
	handle(s, route{ID: "get-own-token", Method: http.MethodGet, Path: "/v1/me", Needs: auth.Read, Summary: "Describe the caller's own token"},
		func(ctx context.Context, _ auth.Caller, _ *struct{}) (auth.Token, error) {
			return accessOf(ctx).token, nil
		})
	handle(s, route{ID: "create-token", Method: http.MethodPost, Path: "/v1/tokens", Needs: auth.Administer, Status: http.StatusCreated, Summary: "Create a token"},
		func(ctx context.Context, _ auth.Caller, in *body[auth.Grant]) (createdToken, error) {
			secret := auth.NewSecret()
			id, err := auth.Save(ctx, s.env.DB, secret, in.Body)
			return createdToken{id, secret}, err
		})
	handle(s, route{ID: "list-tokens", Method: http.MethodGet, Path: "/v1/tokens", Needs: auth.Administer, Summary: "List the tokens that have not been revoked"},
		func(ctx context.Context, _ auth.Caller, _ *struct{}) (tokenList, error) {
			tokens, err := auth.List(ctx, s.env.DB)
			return tokenList{tokens}, err
		})
	handle(s, route{ID: "revoke-token", Method: http.MethodDelete, Path: "/v1/tokens/{id}", Needs: auth.Administer, Summary: "Revoke a token, and close its connections"},
		func(ctx context.Context, _ auth.Caller, in *byID) (rpc.Empty, error) {
			if err := auth.Revoke(ctx, s.env.DB, in.ID); err != nil {
				return rpc.Empty{}, err
			}
			s.announceTokenChange(in.ID)
			return rpc.Empty{}, nil
		})
}

// announceTokenChange is best effort: a process that misses it checks the token again within seconds.
func (s *Service) announceTokenChange(id string) {
	s.env.Tokens.Forget(id)
	if s.env.Bus.Conn.Publish(auth.ChangedSubject, []byte(id)) == nil {
		_ = s.env.Bus.Conn.FlushTimeout(time.Second)
	}
}
