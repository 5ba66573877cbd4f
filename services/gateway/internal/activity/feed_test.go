package activity

import (
	"fmt"
	"slices"
	"testing"
	"time"
)

func TestForgetTakesSubAgentsAndNobodyElse(t *testing.T) {
	feed := NewFeed()
	for id, of := range [][2]string{{"writer", "s1"}, {"writer", "s1/explorer"}, {"writer", "s10"}, {"reviewer", "s1"}} {
		feed.Add("shop", fmt.Appendf(nil, `{"id": "%d", "time": %q, "data": {"event_group_id": "%[1]d", "user_id": %[3]q, "session_id": %[4]q}}`,
			id, time.Now().Format(time.RFC3339), of[0], of[1]))
	}
	feed.Forget(Session{Project: "shop", ID: "s1", UserID: "writer"})
	live, leave, err := feed.Follow("shop", "")
	if err != nil {
		t.Fatal(err)
	}
	defer leave()
	var replayed []string
	for len(live) > 0 {
		replayed = append(replayed, (<-live).ID)
	}
	if !slices.Equal(replayed, []string{"2", "3"}) {
		t.Errorf("replayed %v, want 2 and 3", replayed)
	}
}
