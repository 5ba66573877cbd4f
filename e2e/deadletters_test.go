package e2e_test

import (
	"strconv"
	"testing"

	"github.com/cairn/cairn/internal/testkit/servertest"
	"github.com/cairn/cairn/internal/testkit/testrig"
	"github.com/cairn/cairn/pkg/events"
	"github.com/cairn/cairn/pkg/schema"
)

func TestADeadLetterIsLearntFromOnceItsCauseIsMended(t *testing.T) {
	t.Parallel()
	s, ctx := servertest.Start(t), t.Context()
	testrig.Must(s.DB.Exec(ctx, `ALTER TABLE history ADD CONSTRAINT broken CHECK (session_id <> 'unlucky')`))
	s.Publish(servertest.Turn("turn", events.ResponsePersisted{SessionID: "unlucky", Prompt: "From now on, always deploy from the release branch."}))
	letters := testrig.Must(s.Bus.DeadLetters(ctx, 0, 10))
	if learnt := testrig.Must(s.Client.Stats(ctx, "")).Total; len(letters) != 1 || learnt != 0 {
		t.Fatalf("%d memories, and the dead letters are %+v", learnt, letters)
	}

	testrig.Must(s.DB.Exec(ctx, `ALTER TABLE history DROP CONSTRAINT broken`))
	admin, id := shellOn(s, s.AdminToken), strconv.FormatInt(letters[0].ID, 10)
	admin.run("dead-letters", "retry", id)
	s.Settle()
	cues := testrig.Must(s.Client.Cues(ctx, schema.CueRequest{Query: "which branch do we deploy from"})).Cues
	if len(cues) != 1 || len(cues[0].Evidence) != 1 || cues[0].Evidence[0].EventID != "turn" {
		t.Errorf("after the retry the cues are %+v", cues)
	}
	if left := testrig.Must(s.Client.Status(ctx)).DeadLetters; left != 0 {
		t.Errorf("%d dead letters are left", left)
	}
	mustContain(t, admin.fail("dead-letters", "retry", id), "no dead letter")
}
