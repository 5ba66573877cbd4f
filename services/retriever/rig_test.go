package retriever

import (
	"crypto/rand"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/cairn/cairn/internal/model/vectors"
	"github.com/cairn/cairn/internal/platform/config"
	"github.com/cairn/cairn/internal/platform/ops"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/internal/store/db"
	"github.com/cairn/cairn/internal/store/memories"
	"github.com/cairn/cairn/internal/testkit/testrig"
	"github.com/cairn/cairn/pkg/schema"
)

const (
	cents      = "Money is kept in integer cents. Floating point amounts caused rounding errors on invoices."
	aboutCents = "should the new refund amount column be a float?"
	migrations = "Database migrations must run before the deploy, or the new pods crash on start."
	timeZones  = "Timestamps are stored in UTC and converted to the viewer's time zone in the browser."
)

// rig writes rows as the committer and the classifier do, and asks a running retriever about them.
type rig struct {
	*testrig.Rig
	service *Service
	caller  auth.Caller
}

func newRig(t testing.TB, tweaks ...func(*config.Settings)) *rig {
	r := &rig{Rig: testrig.New(t, tweaks...), caller: testrig.Caller("builder", auth.Reader)}
	r.startReplica(Config{Env: r.Env})
	return r
}

func (r *rig) startReplica(c Config) {
	r.service = testrig.Must(New(c))
	r.Start(r.service)
}

// as returns the rig as another caller uses it.
func (r *rig) as(project, userID string) *rig {
	other := *r
	other.caller.Project, other.caller.UserID = project, userID
	return &other
}

func (r *rig) add(content string, tweaks ...func(*memories.Record)) *memories.Record {
	id := strings.ToLower(rand.Text())
	m := &memories.Record{
		Memory: schema.Memory{
			ID: id, Project: r.caller.Project, Path: "knowledge/" + id + ".md", Type: schema.TypePattern, Title: content, Content: content,
			Confidence: 0.7, Basis: schema.BasisStated, CreatedAt: r.Now(), UpdatedAt: r.Now(),
		},
		Author: r.caller.UserID, LessonTime: r.Now(), ConfirmedAt: r.Now(), VectorModel: r.Model.Model(), Sightings: 1,
	}
	r.save(m, tweaks...)
	return m
}

func (r *rig) save(m *memories.Record, tweaks ...func(*memories.Record)) {
	for _, tweak := range tweaks {
		tweak(m)
	}
	m.Normalize()
	m.Vector = testrig.Must(vectors.ForMemory(r.T.Context(), r.Model, m.Title, m.Content))
	r.transact(func(tx pgx.Tx) error {
		m.Change = testrig.Must(db.Memories(m.Project).Next(r.T.Context(), tx))
		if m.Scope == schema.ScopeGlobal || m.GlobalChange > 0 {
			m.GlobalChange = testrig.Must(db.GlobalMemories.Next(r.T.Context(), tx))
		}
		values, places := m.Fields(), []string{}
		for i, field := range values {
			values[i], places = reflect.ValueOf(field).Elem().Interface(), append(places, fmt.Sprintf("$%d", i+1))
		}
		row := "(" + strings.Join(places, ", ") + ")"
		_, err := tx.Exec(r.T.Context(), `INSERT INTO memories (`+memories.Columns()+`) VALUES `+row+
			` ON CONFLICT (id) DO UPDATE SET (`+memories.Columns()+`) = `+row, values...)
		return err
	})
}

func (r *rig) addTurn(eventID, sessionID, prompt string, at time.Time) {
	vector := testrig.Must(vectors.ForTurn(r.T.Context(), r.Model, prompt, ""))
	r.transact(func(tx pgx.Tx) error {
		_, err := tx.Exec(r.T.Context(), `INSERT INTO history (project, source, event_id, session_id, user_id, agent_type, time,
			arrived_at, prompt, text, vector, vector_model, change) VALUES ($1, '/test', $2, $3, $4, '', $5, $6, $7, '', $8, $9, $10)`,
			r.caller.Project, eventID, sessionID, r.caller.UserID, at, r.Now(), prompt, vector, r.Model.Model(),
			testrig.Must(db.History(r.caller.Project).Next(r.T.Context(), tx)))
		return err
	})
}

func (r *rig) transact(work func(pgx.Tx) error) {
	if err := pgx.BeginFunc(r.T.Context(), r.DB, work); err != nil {
		r.T.Fatal(err)
	}
}

func (r *rig) cues(request schema.CueRequest) schema.CueReply {
	return testrig.Must(ops.Cues.Call(r.T.Context(), r.Bus.Conn, r.caller, request))
}

func (r *rig) brief(request schema.BriefingRequest) schema.Briefing {
	return testrig.Must(ops.Briefing.Call(r.T.Context(), r.Bus.Conn, r.caller, request))
}

func (r *rig) wantCues(request schema.CueRequest, want ...*memories.Record) {
	r.T.Helper()
	var got []schema.Memory
	for _, cue := range r.cues(request).Cues {
		got = append(got, cue.Memory)
	}
	r.wantMemories(fmt.Sprintf("cues for %.200q", fmt.Sprint(request)), got, want...)
}

func (r *rig) wantMemories(what string, got []schema.Memory, want ...*memories.Record) {
	r.T.Helper()
	if !slices.EqualFunc(got, want, func(g schema.Memory, w *memories.Record) bool { return g.ID == w.ID }) {
		var gotTexts, wantTexts []string
		for _, m := range got {
			gotTexts = append(gotTexts, m.Content)
		}
		for _, m := range want {
			wantTexts = append(wantTexts, m.Content)
		}
		r.T.Errorf("%s:\n got %q\nwant %q", what, gotTexts, wantTexts)
	}
}

func (r *rig) wantTurns(request schema.HistoryRequest, want ...string) {
	r.T.Helper()
	var got []string
	for _, result := range testrig.Must(ops.SearchHistory.Call(r.T.Context(), r.Bus.Conn, r.caller, request)).Results {
		got = append(got, result.EventID)
	}
	if !slices.Equal(got, want) {
		r.T.Errorf("history for %q: got %q, want %q", request.Query, got, want)
	}
}

func ask(query string) schema.CueRequest { return schema.CueRequest{Query: query} }
