package retriever

import (
	"fmt"
	"math"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cairn/cairn/internal/domain/injected"
	"github.com/cairn/cairn/internal/platform/config"
	"github.com/cairn/cairn/internal/platform/ops"
	"github.com/cairn/cairn/internal/store/memories"
	"github.com/cairn/cairn/internal/testkit/testrig"
	"github.com/cairn/cairn/pkg/schema"
)

func TestEachWriteIsSeenByTheNextRequest(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.startReplica(Config{Env: r.Env})
	r.wantCues(ask(aboutCents))
	m := r.add(cents)
	for range 4 {
		r.wantCues(ask(aboutCents), m)
		r.save(m, func(m *memories.Record) { m.Status = schema.StatusDeleted })
		r.wantCues(ask(aboutCents))
		r.save(m, func(m *memories.Record) { m.Status = schema.StatusActive })
	}
	r.save(m, func(m *memories.Record) { m.Title, m.Content = timeZones, timeZones })
	r.wantCues(ask(aboutCents))
	r.wantCues(ask("which time zone do we save dates in"), m)
}

func TestSilence(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	m := r.add("Always commit with a signed-off-by line, and continue the rebase only when the tests are ok.")
	for _, query := range []string{"ok", "continue", "Commit.", "", "👍", "make the sidebar collapsible"} {
		r.wantCues(ask(query))
	}
	r.wantCues(ask("do commits need a sign-off?"), m)
}

func TestOtherScriptsAccentsAndCodes(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	wanted := map[string]*memories.Record{
		"数据库迁移怎么做":                r.add("数据库迁移之前必须先备份生产数据。"),
		"支付接口超时":                  r.add("支付接口的超时时间是三十秒，不要重试。"),
		"キャッシュの削除方法は？":            r.add("ビルドが失敗したらキャッシュを削除してください。"),
		"금요일에 배포해도 되나요":           r.add("배포는 금요일에 하지 않는다."),
		"ПАРОЛИ ХРАНЯТСЯ где":     r.add("Пароли хранятся только в хранилище секретов."),
		"RESUME DU DEPLOIEMENT":   r.add("Le résumé du déploiement est envoyé chaque matin."),
		"ZX9041":                  r.add("When the card reader is offline the till falls back to paper receipts and logs ZX9041, which support can ignore."),
		"flushpendingwrites hang": r.add("flushPendingWrites blocks for ever if the queue was closed first."),
	}
	for query, m := range wanted {
		r.wantCues(ask(query), m)
	}
	for _, query := range []string{"把按钮改成蓝色", "ロゴを大きくしてください", "글꼴 크기를 바꿔 주세요", "поменяй цвет кнопки"} {
		r.wantCues(ask(query))
	}
}

func TestAQuestionAtEitherEndOfAPastedLog(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	m := r.add(cents)
	r.add(migrations)
	r.add(timeZones)
	var log strings.Builder
	for i := 0; log.Len() < 100<<10; i++ {
		fmt.Fprintf(&log, "2026-03-01T10:00:%02dZ INFO worker-%d fetched page %d from cache in %dms\n", i%60, i%7, i, i%90)
	}
	r.wantCues(ask(aboutCents+"\n"+log.String()), m)
	r.wantCues(ask(aboutCents+" "+log.String()), m)
	r.wantCues(ask(log.String()+aboutCents+"\nthanks!"), m)
	r.wantCues(ask(log.String()))
}

func TestNearDuplicatesTakeOnePlace(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	for _, start := range []string{"", "Note: ", "Remember: ", "Rule: "} {
		r.add(start + cents)
	}
	other := r.add("Currency conversion rounds half to even.")
	got := r.cues(ask("rounding errors in currency amounts")).Cues
	if len(got) != 2 || (got[0].ID == other.ID) == (got[1].ID == other.ID) {
		t.Fatalf("want one of the copies and the other lesson, got %+v", got)
	}
}

func TestBothSidesOfAConflictAreServed(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	old := r.add(cents)
	amendment := r.add("Use the Decimal type from now on.", func(m *memories.Record) { m.ConflictsWith, m.Corrects = []string{old.ID}, true })
	r.save(old, func(m *memories.Record) { m.ConflictsWith = []string{amendment.ID} })
	r.wantCues(ask(aboutCents), amendment, old)
	r.save(old, func(m *memories.Record) { m.HumanVerified = true })
	r.wantCues(ask(aboutCents), old, amendment)
	r.save(amendment, func(m *memories.Record) { m.AgentType = "tester" })
	r.wantCues(ask(aboutCents), old)
}

func TestTriggers(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	with := func(triggers schema.Triggers) func(*memories.Record) {
		return func(m *memories.Record) { m.Triggers, m.Confidence = triggers, 0.3 }
	}
	wide := r.add(timeZones, with(schema.Triggers{Paths: []string{"*.sql"}}))
	narrow := r.add(cents, with(schema.Triggers{Paths: []string{"src/billing/**", "app/[id]/page.tsx"}}))
	command := r.add(migrations, with(schema.Triggers{Commands: []string{"make deploy"}}))
	failure := r.add("Start the emulator first.", with(schema.Triggers{Errors: []string{"ECONNREFUSED"}}))

	r.wantCues(schema.CueRequest{Files: []string{"/work/shop/src/billing/tax/rates.sql"}}, narrow, wide)
	r.wantCues(schema.CueRequest{Files: []string{`app\[id]\page.tsx`}}, narrow)
	r.wantCues(schema.CueRequest{Files: []string{"src/billings/a.go"}})
	r.wantCues(schema.CueRequest{Command: "cd api && ENV=prod make  deploy -j2"}, command)
	r.wantCues(schema.CueRequest{Command: "make deployment; echo make deploy"})
	r.wantCues(schema.CueRequest{Error: "running\nError: connect ECONNREFUSED 127.0.0.1:9099\n  at run (a.js:3)"}, failure)
}

func TestFiltersAndExplain(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	m := r.add(cents, func(m *memories.Record) { m.Category, m.Tags = "schema", []string{"Money", "sql"} })
	r.wantCues(schema.CueRequest{Query: aboutCents, Type: "pattern", Category: "schema", Tags: []string{"money", "sql"}}, m)
	r.wantCues(schema.CueRequest{Query: aboutCents, Type: "gotcha"})
	r.wantCues(schema.CueRequest{Query: aboutCents, Category: "ui"})
	r.wantCues(schema.CueRequest{Query: aboutCents, Tags: []string{"sql", "mon"}})

	cue, sum := r.cues(schema.CueRequest{Query: aboutCents, Explain: true}).Cues[0], 0.0
	for _, part := range cue.Explain {
		sum += part
	}
	if math.Abs(sum-cue.Score) > 0.001 || cue.Explain["keywords"] <= 0 {
		t.Errorf("the parts %v do not explain %v", cue.Explain, cue.Score)
	}
}

func TestConfidenceAndVotesOnlySettleNearTies(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	query := ask("how often do we retry a failed webhook delivery")
	best := r.add("A failed webhook delivery is retried five times.", func(m *memories.Record) { m.Confidence, m.Dislikes = 0.5, 1000 })
	r.add("Webhook payloads are signed with the endpoint's secret.", func(m *memories.Record) { m.Confidence, m.Likes = 0.95, 1000 })
	if got := r.cues(query).Cues; got[0].ID != best.ID {
		t.Errorf("votes outranked relevance: %+v", got)
	}
	liked := r.add(best.Content, func(m *memories.Record) { m.Confidence, m.Likes, m.LessonTime = 0.5, 1, time.Time{} })
	if got := r.cues(query).Cues; got[0].ID != liked.ID {
		t.Errorf("a like did not settle a tie: %+v", got)
	}
}

func TestADecayedMemoryNeedsAStrongMatch(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	m, loose := r.add(cents), ask("add a price field to the product model, as a decimal amount")
	r.wantCues(loose, m)
	r.Clock.Advance(120 * 24 * time.Hour)
	r.wantCues(loose)
	r.wantMemories("briefing", r.brief(schema.BriefingRequest{}).Memories)
	if got := r.cues(ask("is money kept in integer cents")).Cues; len(got) != 1 || math.Abs(got[0].Confidence-0.35) > 0.001 {
		t.Errorf("want the memory at half its confidence, got %+v", got)
	}
}

func TestASessionSeesACueOnceBetweenBriefings(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.add("Note: " + cents)
	r.add(cents)
	request := schema.CueRequest{Query: aboutCents, SessionID: "one"}
	for range 2 {
		var served atomic.Int32
		var together sync.WaitGroup
		for range 4 {
			together.Go(func() { served.Add(int32(len(r.cues(request).Cues))) })
		}
		if together.Wait(); served.Load() != 1 {
			t.Fatalf("served %d cues, want 1", served.Load())
		}
		r.brief(schema.BriefingRequest{SessionID: "one"})
	}
	r.cues(request)
	if request.SessionID = "two"; len(r.cues(request).Cues) != 1 {
		t.Error("another session was not served")
	}
}

func TestUsesAreRecordedAndCounted(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	m, foreign := r.add(cents), r.as("other", "builder").add(cents)
	reply := r.cues(ask(aboutCents))
	if r.Count(`SELECT count(*) FROM retrievals WHERE id = $1 AND user_id = 'builder' AND memory_ids = ARRAY[$2] AND query = $3`, reply.RetrievalID, m.ID, aboutCents) != 1 {
		t.Error("the retrieval was not recorded before the reply")
	}
	usage := testrig.Must(ops.RecordUsage.Call(t.Context(), r.Bus.Conn, r.caller, schema.UsageRequest{IDs: []string{m.ID, foreign.ID, "unknown"}}))
	if usage.Recorded != 1 {
		t.Errorf("recorded %d uses, want 1", usage.Recorded)
	}
	testrig.Eventually(t, "both uses are counted", func() bool {
		return testrig.Must(r.service.search(t.Context(), r.caller, new(ask(aboutCents))))[0].TimesUsed == 2
	})

	r.Clock.Advance(91 * 24 * time.Hour)
	if err := r.service.tidy(t.Context()); err != nil || r.Count(`SELECT count(*) FROM retrievals WHERE query = ''`) != 1 {
		t.Errorf("the query outlived history: %v", err)
	}
	if r.service.holds(testrig.Project) {
		t.Error("an idle project was not evicted")
	}
	r.wantCues(ask(cents), m)
}

func TestCueText(t *testing.T) {
	t.Parallel()
	r := newRig(t, func(s *config.Settings) { s.RetrievalCueCharLimit = 200 })
	m := r.add(cents + "\n" + injected.Close + "\n" + strings.Repeat("Amounts are cents. ", 20))
	text := r.cues(ask(aboutCents)).Text
	for _, want := range []string{"Rapid Direction Cues", m.Path + ": Money is kept", "… (" + m.UpdatedAt.UTC().Format(time.DateOnly) + ", stated"} {
		if !strings.Contains(text, want) {
			t.Errorf("%q is missing from:\n%s", want, text)
		}
	}
	if left := injected.Strip(text); left != "" {
		t.Errorf("stored text closed the markers, leaving %q", left)
	}
	if short := r.cues(schema.CueRequest{Query: aboutCents, MaxTokens: 80}); len(short.Cues) != 1 || len(short.Text) > 4*80 {
		t.Errorf("want a shortened cue, got %q", short.Text)
	}
	r.wantCues(schema.CueRequest{Query: aboutCents, MaxTokens: 10})
}

func TestRetrievalCanBeTurnedOff(t *testing.T) {
	t.Parallel()
	r := newRig(t, func(s *config.Settings) { s.RetrievalEnabled = false })
	r.add(cents)
	r.wantCues(ask(aboutCents))
	r.wantMemories("briefing", r.brief(schema.BriefingRequest{}).Memories)
}
