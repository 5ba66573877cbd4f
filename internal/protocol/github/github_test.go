package github

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cairn/cairn/internal/testkit/githubtest"
)

func TestSignedAcceptsOnlyTheSecretsSignature(t *testing.T) {
	body := []byte("payload")
	// From: printf payload | openssl dgst -sha256 -hmac secret
	const signature = "sha256=b82fcb791acec57859b989b430a826488ce2e479fdf92326bd0a2e8375a42ba4"
	if !Signed(body, signature, "secret") {
		t.Error("a good signature is refused")
	}
	if Signed([]byte("changed"), signature, "secret") || Signed(body, "", "secret") || Signed(body, githubtest.Sign(body, ""), "") {
		t.Error("a bad signature is accepted")
	}
}

func TestParseWebhook(t *testing.T) {
	body := githubtest.Webhook(5, "failure", "abc1234", "Add tax")
	for _, sent := range [][]byte{body, []byte("payload=" + url.QueryEscape(string(body)))} {
		run, ignored, err := ParseWebhook("workflow_run", sent)
		if err != nil || ignored != "" || run.ID != 5 || run.Branch != "main" || run.CommitMessage != "Add tax" || !run.Push {
			t.Errorf("got %+v, %q, %v", run, ignored, err)
		}
	}
	for _, change := range [][2]string{{"completed", "requested"}, {"failure", "skipped"}, {`"head_repository":{"full_name":"acme`, `"head_repository":{"full_name":"fork`}} {
		if _, ignored, err := ParseWebhook("workflow_run", bytes.Replace(body, []byte(change[0]), []byte(change[1]), 1)); ignored == "" || err != nil {
			t.Errorf("%q is not ignored: %v", change[1], err)
		}
	}
	for _, change := range [][2]string{{"{", "["}, {"acme/shop", "acme/.."}, {"abc1234", "../x"}} {
		if _, _, err := ParseWebhook("workflow_run", bytes.ReplaceAll(body, []byte(change[0]), []byte(change[1]))); err == nil {
			t.Errorf("%q is accepted", change[1])
		}
	}
}

func FuzzParseWebhook(f *testing.F) {
	f.Add(githubtest.Webhook(5, "failure", "abc1234", "Add tax"))
	f.Fuzz(func(t *testing.T, body []byte) {
		if run, ignored, err := ParseWebhook("workflow_run", body); err == nil && ignored == "" && strings.Count(run.Repository+run.Commit, "/") != 1 {
			t.Fatalf("got %+v", run)
		}
	})
}

func TestClientPagesAndFollowsRedirects(t *testing.T) {
	api := githubtest.Start(t, map[string][]githubtest.Job{"5": {
		{ID: 1, Name: "lint", Conclusion: "success"}, {ID: 2, Name: "docs", Conclusion: "skipped"}, {ID: 3, Name: "test", Conclusion: "timed_out", Log: "the log"},
	}})
	client, run := Client{BaseURL: api.URL, Token: githubtest.Token}, WorkflowRun{Repository: "acme/shop", ID: 5, Attempt: 1}
	jobs, err := client.Jobs(t.Context(), run)
	if want := []Job{{1, "lint", "success"}, {3, "test", "failure"}}; err != nil || !slices.Equal(jobs, want) {
		t.Fatalf("got %v, %v", jobs, err)
	}
	var log strings.Builder
	if err := client.CopyLog(t.Context(), &log, run, jobs[1]); err != nil || log.String() != "the log" {
		t.Errorf("got %q, %v", log.String(), err)
	}
	if err := client.CopyLog(t.Context(), &log, run, jobs[0]); !errors.Is(err, ErrGone) {
		t.Errorf("an expired log gives %v", err)
	}
}

func TestClientReportsHowLongARateLimitLasts(t *testing.T) {
	for want, headers := range map[time.Duration]map[string]string{
		30 * time.Second: {"Retry-After": "30"},
		10 * time.Minute: {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": fmt.Sprint(time.Now().Add(10 * time.Minute).Unix())},
		time.Minute:      {},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			for name, value := range headers {
				w.Header().Set(name, value)
			}
			http.Error(w, "over the rate limit", http.StatusForbidden)
		}))
		_, err := Client{BaseURL: server.URL}.Jobs(t.Context(), WorkflowRun{Repository: "acme/shop"})
		if limit, ok := errors.AsType[*RateLimitError](err); !ok || limit.Wait > want || limit.Wait < want*9/10 {
			t.Errorf("want a wait of %s, got %v", want, err)
		}
		server.Close()
	}
}
