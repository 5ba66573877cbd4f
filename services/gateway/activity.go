package gateway

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/nats-io/nats.go"

	"github.com/cairn/cairn/internal/domain/apierr"
	"github.com/cairn/cairn/internal/platform/bus"
	"github.com/cairn/cairn/internal/platform/ops"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/services/gateway/internal/activity"
)

const (
	// heartbeat is how often a stream checks its token again, and tells its reader that it is alive.
	heartbeat = 5 * time.Second
	// streamWriteTimeout ends a stream whose reader has stopped reading.
	streamWriteTimeout = 30 * time.Second
	// purgedSubject tells every replica to stop replaying a session.
	purgedSubject = "cairn.control.purged"
)

func (s *Service) addActivityRoutes() {
	feed := activity.NewFeed()
	s.background = append(s.background, func(ctx context.Context) error { return s.followProgress(ctx, feed) })
	operation := s.handleRaw(route{ID: "stream-activity", Method: http.MethodGet, Path: "/activity", Needs: auth.Read, Summary: "Stream progress events, after a replay of the latest"},
		func(w http.ResponseWriter, request *http.Request, caller auth.Caller) error {
			return s.streamActivity(w, request, caller, feed)
		})
	operation.Responses["200"] = &huma.Response{
		Description: "Server-sent events, each a CloudEvent", Content: map[string]*huma.MediaType{"text/event-stream": {}},
	}
}

func (s *Service) followProgress(ctx context.Context, feed *activity.Feed) error {
	progress, err := s.env.Bus.Conn.Subscribe(bus.ProgressSubject(">"), func(m *nats.Msg) {
		feed.Add(strings.TrimPrefix(m.Subject, bus.ProgressSubject("")), m.Data)
	})
	if err != nil {
		return fmt.Errorf("follow progress events: %w", err)
	}
	defer func() { _ = progress.Unsubscribe() }()
	purges, err := s.env.Bus.Conn.Subscribe(purgedSubject, func(m *nats.Msg) {
		var session activity.Session
		if json.Unmarshal(m.Data, &session) == nil {
			feed.Forget(session)
		}
	})
	if err != nil {
		return fmt.Errorf("follow purges: %w", err)
	}
	defer func() { _ = purges.Unsubscribe() }()
	<-ctx.Done()
	return nil
}

// purgeSession erases a session, and then its prompts from what the activity feed replays.
func (s *Service) purgeSession(ctx context.Context, caller auth.Caller, in *byID) (schema.Purge, error) {
	purge, err := ops.PurgeSession.Call(ctx, s.env.Bus.Conn, caller, in.ID)
	if err != nil {
		return purge, err
	}
	session, _ := json.Marshal(activity.Session{Project: caller.Project, ID: in.ID, UserID: caller.UserID, Anyones: caller.Can(auth.Administer)})
	return purge, s.env.Bus.Conn.Publish(purgedSubject, session)
}

func (s *Service) streamActivity(w http.ResponseWriter, request *http.Request, caller auth.Caller, feed *activity.Feed) error {
	// An open stream tells its reader that nothing is being missed.
	if !s.env.Bus.Conn.IsConnected() {
		return apierr.Unavailable("NATS cannot be reached, so there is no activity to follow")
	}
	changed := make(chan *nats.Msg, 64)
	changes, err := s.env.Bus.Conn.ChanSubscribe(auth.ChangedSubject, changed)
	if err != nil {
		return apierr.Unavailable("follow token changes: %v", err)
	}
	defer func() { _ = changes.Unsubscribe() }()
	live, leave, err := feed.Follow(caller.Project, request.Header.Get("Last-Event-ID"))
	if err != nil {
		return err
	}
	defer leave()

	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Accel-Buffering", "no")
	control := http.NewResponseController(w)
	defer func() { _ = control.SetWriteDeadline(time.Time{}) }()
	send := func(text string) bool {
		_ = control.SetWriteDeadline(time.Now().Add(streamWriteTimeout))
		_, err := fmt.Fprint(w, text, "\n\n")
		return err == nil && control.Flush() == nil
	}
	stillAdmitted := func() bool {
		_, err := s.authenticate(request)
		return err == nil || apierr.Status(err) != http.StatusUnauthorized
	}
	viewer := activity.Viewer{UserID: caller.UserID, SharedHistory: s.env.Settings.For(caller.Project).HistoryVisibility == "project"}
	beats := time.NewTicker(heartbeat)
	defer beats.Stop()

	for going := send("retry: 2000"); going; {
		select {
		case e, open := <-live:
			going = open && send("id: "+e.ID+"\ndata: "+string(e.For(viewer)))
		case m := <-changed:
			if string(m.Data) == caller.TokenID {
				s.env.Tokens.Forget(caller.TokenID)
				going = stillAdmitted()
			}
		case <-beats.C:
			going = stillAdmitted() && s.env.Bus.Conn.IsConnected() && send(": alive")
		case <-request.Context().Done():
			going = false
		case <-s.closing:
			going = false
		}
	}
	return nil
}

// allowEmbedding lets a page of any origin reach the two routes that the activity card needs, and reports whether it has
// answered a preflight. A wildcard origin rules cookies out, so such a page needs a token of its own.
func allowEmbedding(w http.ResponseWriter, request *http.Request) (answered bool) {
	inProject, found := strings.CutPrefix(request.URL.Path, "/v1/projects/")
	if _, rest, _ := strings.Cut(inProject, "/"); !found || rest != "activity" && rest != "votes" {
		return false
	}
	w.Header().Set("Access-Control-Allow-Origin", "*")
	if request.Method != http.MethodOptions {
		return false
	}
	w.Header().Set("Access-Control-Allow-Headers", "Authorization, Content-Type, Last-Event-ID")
	w.Header().Set("Access-Control-Max-Age", "3600")
	w.WriteHeader(http.StatusNoContent)
	return true
}
