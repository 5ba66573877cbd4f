package gateway

import (
	"context"

	"github.com/cairn/cairn/internal/platform/rpc"
	"github.com/cairn/cairn/internal/protocol/api"
	"github.com/cairn/cairn/internal/store/auth"
)

type deadLetterID struct {
	ID int64 `path:"id"`
}

func (s *Service) addDeadLetterRoutes() {
	handle(s, api.ListDeadLetters, auth.Administer,
		func(ctx context.Context, _ auth.Caller, in *api.DeadLettersQuery) (api.DeadLetterList, error) {
			letters, err := s.env.Bus.DeadLetters(ctx, in.After, in.Limit)
			list := api.DeadLetterList{DeadLetters: []api.DeadLetter{}}
			for _, letter := range letters {
				list.DeadLetters = append(list.DeadLetters, api.DeadLetter(letter))
			}
			return list, err
		})
	handle(s, api.RetryDeadLetter, auth.Administer,
		func(ctx context.Context, _ auth.Caller, in *deadLetterID) (rpc.Empty, error) {
			return rpc.Empty{}, s.env.Bus.RetryDeadLetter(ctx, in.ID)
		})
	handle(s, api.DiscardDeadLetter, auth.Administer,
		func(ctx context.Context, _ auth.Caller, in *deadLetterID) (rpc.Empty, error) {
			return rpc.Empty{}, s.env.Bus.DiscardDeadLetter(ctx, in.ID)
		})
}
