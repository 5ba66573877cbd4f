package e2e_test

import (
	"errors"
	"net/http"
	"reflect"
	"slices"
	"testing"

	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/internal/testkit/servertest"
	"github.com/cairn/cairn/internal/testkit/testrig"
	"github.com/cairn/cairn/pkg/schema"
)

func TestTheClientIssuesListsAndRevokesTokens(t *testing.T) {
	t.Parallel()
	s, ctx := servertest.Start(t), t.Context()
	grant := schema.TokenGrant{Name: "triage", Kind: "service", Role: "reader", Projects: []string{testrig.Project}, Permissions: []string{"memory_feedback:review"}}
	issued := testrig.Must(s.Client.CreateToken(ctx, grant))
	listed := testrig.Must(s.Client.Tokens(ctx))
	if !slices.ContainsFunc(listed, func(token schema.TokenInfo) bool {
		return token.ID == issued.ID && reflect.DeepEqual(token.TokenGrant, grant)
	}) {
		t.Errorf("the tokens are %+v", listed)
	}
	holder := s.ClientFor(issued.Token, testrig.Project)
	testrig.Must(holder.ReportsSummary(ctx))
	if err := s.Client.RevokeToken(ctx, issued.ID); err != nil {
		t.Fatal(err)
	}
	_, err := holder.ReportsSummary(ctx)
	if problem, ok := errors.AsType[*schema.Problem](err); !ok || problem.Status != http.StatusUnauthorized {
		t.Errorf("a revoked token gave %v", err)
	}
}

func TestNamesThatLookTheSameAreOnePerson(t *testing.T) {
	t.Parallel()
	s, ctx := servertest.Start(t), t.Context()
	const name = "r\u00e9dacteur un"
	entry := schema.NewMemory{Type: "cue", Category: "general", Title: "Editor", Content: "I use a dark theme.", Scope: schema.ScopePersonal}
	own := testrig.Must(teamMember(s, name, auth.Writer).CreateMemory(ctx, entry))
	for _, typed := range []string{name + " ", "\t" + name + "\n", "re\u0301dacteur\u00a0 un", "\ufeff" + name + "\u200b"} {
		issued := testrig.Must(s.Client.CreateToken(ctx, schema.TokenGrant{Name: typed, Kind: "person", Role: "reader", Projects: []string{"*"}}))
		if _, err := s.ClientFor(issued.Token, testrig.Project).Memory(ctx, own.ID); err != nil {
			t.Errorf("%+q is someone else: %v", typed, err)
		}
	}
	teamRefused(t, teamError(s.Client.CreateToken(ctx, schema.TokenGrant{Name: "\u200b", Kind: "person", Role: "admin"})), 422, "name is required")
}
