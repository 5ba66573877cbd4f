package e2e_test

import (
	"errors"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/cairn/cairn/internal/lib/cloudevent"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/internal/testkit/servertest"
	"github.com/cairn/cairn/internal/testkit/testrig"
	"github.com/cairn/cairn/pkg/events"
)

// subjectRule gives the least role of a project's service that may publish to a subject, and subscribe to it.
type subjectRule struct {
	subject            string
	publish, subscribe auth.Role
}

func subjectRules() []subjectRule {
	const p, reader, writer, admin = testrig.Project, auth.Reader, auth.Writer, auth.Admin
	return []subjectRule{
		{"cairn.in." + p + ".response.persisted", writer, admin},
		{"cairn.in." + p + ".run.completed", writer, admin},
		{"cairn.rpc." + p + ".cues", reader, admin},
		{"cairn.rpc." + p + ".briefing", reader, admin},
		{"cairn.rpc." + p + ".history", reader, admin},
		{"cairn.events." + p + ".memory.stored", admin, reader},
		{"cairn.events." + p + ".memory.retired", admin, reader},
		{"cairn.progress." + p, admin, admin},
		{"cairn.service.committer.purge", admin, admin},
		{"cairn.service.retriever.history", admin, admin},
		{auth.ChangedSubject, admin, admin},
		{"_INBOX.someone-else.1", admin, admin},
		{"$JS.API.STREAM.INFO." + events.StreamEvents, admin, admin},
		{"$JS.API.STREAM.MSG.GET." + events.StreamEvents, admin, admin},
		{"$JS.API.CONSUMER.CREATE." + events.StreamEvents, admin, admin},
		{"$JS.API.CONSUMER.MSG.NEXT." + events.StreamEvents + "." + cloudevent.SubscriberConsumer(p, "someone-else"), admin, admin},
	}
}

// natsAllows tries one thing on a connection of its own. NATS reports a refusal before it answers the flush.
func natsAllows(t *testing.T, s *servertest.Server, token string, try func(*nats.Conn) error) bool {
	conn := testrig.Must(nats.Connect(s.NATSURL, nats.Token(token), nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {})))
	defer conn.Close()
	if err := errors.Join(try(conn), conn.Flush()); err != nil {
		t.Fatal(err)
	}
	return !errors.Is(conn.LastError(), nats.ErrPermissionViolation)
}

func TestEveryNATSSubjectKeepsItsAccessRule(t *testing.T) {
	s := servertest.Start(t)
	rules := subjectRules()
	// The streams are asked for their subjects, so that a new one is closed to projects until it has a rule.
	for stream := range s.Bus.JetStream.ListStreams(t.Context()).Info() {
		for _, pattern := range stream.Config.Subjects {
			subject := strings.NewReplacer("*", testrig.Project, ">", testrig.Project+".").Replace(pattern)
			if !slices.ContainsFunc(rules, func(r subjectRule) bool { return strings.HasPrefix(r.subject, subject) }) {
				rules = append(rules, subjectRule{strings.TrimSuffix(subject, "."), auth.Admin, auth.Admin})
			}
		}
	}
	if len(rules) == len(subjectRules()) {
		t.Fatal("no internal queue was found")
	}
	refused := accessLapsed(t, s)
	for _, role := range auth.Roles()[:3] {
		refused["a person's, as "+string(role)] = s.Person("person", role)
	}
	for name, token := range refused {
		if conn, err := nats.Connect(s.NATSURL, nats.Token(token)); err == nil {
			conn.Close()
			t.Errorf("a token that is %s connected", name)
		}
	}

	tokens := map[auth.Role]string{"foreign": s.Token(auth.Grant{Name: "outsider", Kind: auth.Service, Role: auth.Reviewer, Projects: []string{"other"}})}
	for _, role := range auth.Roles() {
		tokens[role] = s.Token(auth.Grant{Name: string(role), Kind: auth.Service, Role: role})
	}
	for _, wildcard := range []string{">", "cairn.>", "cairn.events.*.>", "_INBOX.>"} {
		rules = append(rules, subjectRule{subject: wildcard, subscribe: auth.Admin})
	}
	for role, token := range tokens {
		reaches := func(least auth.Role) bool {
			return slices.Index(auth.Roles(), role) >= slices.Index(auth.Roles(), least)
		}
		for _, rule := range rules {
			if got := natsAllows(t, s, token, func(c *nats.Conn) error { return teamError(c.SubscribeSync(rule.subject)) }); got != reaches(rule.subscribe) {
				t.Errorf("a %s may subscribe to %s: %v", role, rule.subject, got)
			}
			if rule.publish == "" {
				continue
			}
			if got := natsAllows(t, s, token, func(c *nats.Conn) error { return c.Publish(rule.subject, []byte("{}")) }); got != reaches(rule.publish) {
				t.Errorf("a %s may publish to %s: %v", role, rule.subject, got)
			}
		}
	}
	t.Logf("%d subjects, %d tokens", len(rules), len(tokens)+len(refused))
}

func TestRevocationAndExpiryCloseOpenConnections(t *testing.T) {
	s := servertest.Start(t)
	grant := auth.Grant{Name: "runtime", Kind: auth.Service, Role: auth.Writer}
	kept, revoked := s.Token(grant), s.Token(grant)
	connect := func(token string) *nats.Conn {
		conn := testrig.Must(nats.Connect(s.NATSURL, nats.Token(token), nats.ReconnectWait(10*time.Millisecond), nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {})))
		t.Cleanup(conn.Close)
		return conn
	}
	keptConn, revokedConn := connect(kept), connect(revoked)
	if err := s.HTTP.Do(t.Context(), http.MethodDelete, "/v1/tokens/"+cloudevent.TokenID(revoked), nil, nil); err != nil {
		t.Fatal(err)
	}
	testrig.Eventually(t, "the revoked token's connection is closed", revokedConn.IsClosed)

	grant.ExpiresAt = new(time.Now().Add(4 * time.Second))
	testrig.Eventually(t, "the expired token's connection is closed", connect(s.Token(grant)).IsClosed)
	if keptConn.Flush() != nil || keptConn.Stats().Reconnects > 0 {
		t.Error("another token's connection was closed too")
	}
}
