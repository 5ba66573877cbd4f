package retriever

import (
	"cmp"
	"context"
	"strings"

	"github.com/cairn/cairn/internal/domain/apierr"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/services/retriever/internal/recall"
)

const defaultEntityMemories = 50

func (s *Service) entity(ctx context.Context, caller auth.Caller, request schema.EntityRequest) (found schema.Entity, err error) {
	caller = caller.ActingFor(request.UserID)
	name := strings.TrimSpace(request.Name)
	if name == "" || len(name) > maxItemBytes {
		return found, apierr.Invalid("name must be a file, symbol or package, of up to %d bytes", maxItemBytes)
	}
	err = cmp.Or(checkLimit(request.Limit), checkList("loaded_files", request.LoadedFiles), s.checkAgentType(ctx, request.AgentType, false))
	if err != nil {
		return found, err
	}
	fresh, err := s.projectView(ctx, caller.Project)
	if err != nil {
		return found, err
	}
	audience := s.audience(caller, request.AgentType, request.LoadedFiles)
	fresh.read(func(indexes []*recall.ProjectIndex) {
		found = recall.Entity(indexes, audience, name, cmp.Or(request.Limit, defaultEntityMemories))
	})
	return found, nil
}
