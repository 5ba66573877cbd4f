package gateway

import (
	"context"
	"time"

	"github.com/cairn/cairn/internal/platform/rpc"
	"github.com/cairn/cairn/internal/protocol/api"
	"github.com/cairn/cairn/internal/store/auth"
)

func (s *Service) addTokenRoutes() {
	handle(s, api.GetOwnToken, auth.Read,
		func(ctx context.Context, _ auth.Caller, _ *struct{}) (api.Token, error) {
			return describeToken(accessOf(ctx).token), nil
		})
	handle(s, api.CreateToken, auth.Administer,
		func(ctx context.Context, _ auth.Caller, in *body[api.Grant]) (api.CreatedToken, error) {
			secret := auth.NewSecret()
			id, err := auth.Save(ctx, s.env.DB, secret, grantOf(in.Body))
			return api.CreatedToken{ID: id, Token: secret}, err
		})
	handle(s, api.ListTokens, auth.Administer,
		func(ctx context.Context, _ auth.Caller, _ *struct{}) (api.TokenList, error) {
			tokens, err := auth.List(ctx, s.env.DB)
			list := api.TokenList{Tokens: []api.Token{}}
			for _, token := range tokens {
				list.Tokens = append(list.Tokens, describeToken(token))
			}
			return list, err
		})
	handle(s, api.RevokeToken, auth.Administer,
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

func grantOf(asked api.Grant) auth.Grant {
	return auth.Grant{
		Name: asked.Name, Kind: asked.Kind, Role: auth.Role(asked.Role), Projects: asked.Projects,
		Permissions: retype[auth.Permission](asked.Permissions), ExpiresAt: asked.ExpiresAt,
	}
}

func describeToken(t auth.Token) api.Token {
	return api.Token{ID: t.ID, CreatedAt: t.CreatedAt, Grant: api.Grant{
		Name: t.Name, Kind: t.Kind, Role: string(t.Role), Projects: t.Projects,
		Permissions: retype[string](t.Permissions), ExpiresAt: t.ExpiresAt,
	}}
}

func retype[To, From ~string](list []From) []To {
	converted := make([]To, len(list))
	for i, item := range list {
		converted[i] = To(item)
	}
	return converted
}
