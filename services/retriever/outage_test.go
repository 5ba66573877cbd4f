package retriever

import (
	"context"
	"net"
	"net/http"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/cairn/cairn/internal/domain/apierr"
	"github.com/cairn/cairn/internal/platform/config"
	"github.com/cairn/cairn/internal/platform/ops"
	"github.com/cairn/cairn/internal/service"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/internal/store/memories"
	"github.com/cairn/cairn/internal/testkit/testrig"
	"github.com/cairn/cairn/pkg/schema"
)

// newStoppedRig leaves it to the test to start a replica, on an environment of its own.
func newStoppedRig(t *testing.T, tweaks ...func(*config.Settings)) *rig {
	return &rig{Rig: testrig.New(t, tweaks...), caller: testrig.Caller("builder", auth.Reader)}
}

func TestWithPostgresDownItAnswersFromWhatItHolds(t *testing.T) {
	t.Parallel()
	for name, behaviour := range map[string]int32{"refusing": postgresRefusing, "silent": postgresSilent} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newStoppedRig(t)
			var down atomic.Bool
			restored := make(chan struct{})
			settings := testrig.Must(pgxpool.ParseConfig(r.DatabaseURL))
			settings.ConnConfig.DialFunc = func(ctx context.Context, network, address string) (net.Conn, error) {
				if down.Load() && behaviour == postgresRefusing {
					return nil, syscall.ECONNREFUSED
				} else if down.Load() {
					select {
					case <-restored:
					case <-ctx.Done():
					}
				}
				return new(net.Dialer).DialContext(ctx, network, address)
			}
			env := r.Env
			env.DB = testrig.Must(pgxpool.NewWithConfig(t.Context(), settings))
			t.Cleanup(env.DB.Close)
			r.startReplica(Config{Env: env})
			m, turns := r.add(cents), schema.HistoryRequest{Query: "checkout"}
			r.addTurn("turn", "s", "the checkout page is slow", r.Now())
			r.wantCues(ask(aboutCents), m)
			r.wantTurns(turns, "turn")

			down.Store(true)
			env.DB.Reset()
			r.save(m, func(m *memories.Record) { m.Status = schema.StatusDeleted })
			r.wantCues(schema.CueRequest{Query: aboutCents, SessionID: "s"}, m)
			r.wantMemories("briefing", r.brief(schema.BriefingRequest{}).Memories, m)
			r.wantTurns(turns, "turn")
			if _, err := ops.Cues.Call(t.Context(), r.Bus.Conn, r.as("unloaded", "").caller, ask(aboutCents)); apierr.Status(err) != http.StatusServiceUnavailable {
				t.Errorf("a project that was never loaded gave %v", err)
			}

			down.Store(false)
			close(restored)
			testrig.Eventually(t, "the deletion is seen", func() bool { return len(r.cues(ask(aboutCents)).Cues) == 0 })
		})
	}
}

// realModel can be embedded in a struct, where service.Model would hide its own method.
type realModel = service.Model

type unloadedModel struct{ realModel }

func (unloadedModel) Ready() bool { return false }

func TestWithoutVectorsItSearchesByKeyword(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	outdated := r.add(migrations, func(m *memories.Record) { m.VectorModel = "an earlier model" })
	r.wantCues(ask("when do migrations run?"), outdated)
	r.wantCues(ask("schema changes ahead of a release"))

	r = newStoppedRig(t)
	env := r.Env
	env.Model = unloadedModel{r.Model}
	r.startReplica(Config{Env: env})
	m := r.add(cents)
	r.addTurn("turn", "s", "the checkout page is slow", r.Now())
	r.wantCues(ask("why do invoices have rounding errors"), m)
	r.wantCues(ask("make the sidebar collapsible"))
	r.wantTurns(schema.HistoryRequest{Query: "checkout"}, "turn")
}

// narrowModel adds one direction to every vector, as some models do, which puts all cosines above 0.8.
type narrowModel struct{ realModel }

func (m narrowModel) Query(ctx context.Context, text string) ([]float32, error) {
	embedded, err := m.Embed(ctx, []string{text}, 0)
	if err != nil {
		return nil, err
	}
	return embedded[0], nil
}

func (m narrowModel) Embed(ctx context.Context, texts []string, maxTokens int) ([][]float32, error) {
	embedded, err := m.realModel.Embed(ctx, texts, maxTokens)
	for i := range embedded {
		for range 400 {
			embedded[i] = append(embedded[i], 0.1)
		}
	}
	return embedded, err
}

func TestAnOutsideModelIsCalibrated(t *testing.T) {
	t.Parallel()
	r := newStoppedRig(t, func(s *config.Settings) { s.Embeddings.BaseURL = "set, and never called" })
	r.Model = narrowModel{r.Model}
	r.startReplica(Config{Env: r.Env})
	m := r.add(cents)
	r.add(migrations)
	r.wantCues(ask(aboutCents), m)
	r.wantCues(ask("make the sidebar collapsible"))
}
