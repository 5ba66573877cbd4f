// Package githubtest is a local stand-in for the parts of GitHub's API that Cairn calls.
package githubtest

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync/atomic"
	"testing"
)

// Token is the only token that the API accepts.
const Token = "token-for-tests"

// Job is a job of a run. One with no log answers as if the log had expired.
type Job struct {
	ID         int    `json:"id"`
	Name       string `json:"name"`
	Conclusion string `json:"conclusion"`
	Log        string `json:"-"`
}

// API serves the repository acme/shop.
type API struct {
	URL string
	// RateLimited is how many of the next requests are refused for a second.
	RateLimited atomic.Int32
}

// Start serves the jobs of each run id, two a page. Logs come from a second server, which must not be sent the token.
// Every commit changes billing.py, adds api/routers/orders.py, and is the merge of pull request 7.
func Start(t *testing.T, runs map[string][]Job) *API {
	logs := map[string]string{}
	for _, jobs := range runs {
		for _, job := range jobs {
			logs[strconv.Itoa(job.ID)] = job.Log
		}
	}
	storage := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			t.Error("the token followed a redirect")
		}
		fmt.Fprint(w, logs[r.URL.Path[1:]])
	}))
	t.Cleanup(storage.Close)

	routes := http.NewServeMux()
	routes.HandleFunc("GET /repos/acme/shop/actions/runs/{run}/attempts/{attempt}/jobs", func(w http.ResponseWriter, r *http.Request) {
		jobs := runs[r.PathValue("run")]
		page, _ := strconv.Atoi(r.FormValue("page"))
		_ = json.NewEncoder(w).Encode(map[string]any{"total_count": len(jobs), "jobs": jobs[min(len(jobs), 2*page-2):min(len(jobs), 2*page)]})
	})
	routes.HandleFunc("GET /repos/acme/shop/actions/jobs/{job}/logs", func(w http.ResponseWriter, r *http.Request) {
		if logs[r.PathValue("job")] == "" {
			w.WriteHeader(http.StatusGone)
			return
		}
		http.Redirect(w, r, storage.URL+"/"+r.PathValue("job"), http.StatusFound)
	})
	routes.HandleFunc("GET /repos/acme/shop/commits/{commit}", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"files":[{"filename":"billing.py","status":"modified"},{"filename":"api/routers/orders.py","status":"added"}]}`)
	})
	routes.HandleFunc("GET /repos/acme/shop/commits/{commit}/pulls", func(w http.ResponseWriter, r *http.Request) {
		_ = json.NewEncoder(w).Encode([]map[string]any{
			{"number": 6, "title": "Still open", "merged_at": nil},
			{"number": 7, "title": "Default to euros", "body": "Old orders have no currency.", "merged_at": "2026-01-02T03:04:05Z", "merge_commit_sha": r.PathValue("commit")},
		})
	})
	api := &API{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Header.Get("Authorization") != "Bearer "+Token:
			w.WriteHeader(http.StatusUnauthorized)
		case api.RateLimited.Load() > 0:
			api.RateLimited.Add(-1)
			w.Header().Set("Retry-After", "1")
			w.WriteHeader(http.StatusForbidden)
		default:
			routes.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	api.URL = server.URL
	return api
}

// Webhook gives the body that announces a finished push to main. Later ids were created later.
func Webhook(id int, conclusion, commit, message string) []byte {
	return fmt.Appendf(nil, `{"action":"completed","repository":{"full_name":"acme/shop"},"workflow_run":{"id":%d,"run_attempt":1,"name":"CI",
		"event":"push","conclusion":%q,"head_branch":"main","head_sha":%q,"head_commit":{"message":%q},
		"head_repository":{"full_name":"acme/shop"},"created_at":"2026-01-02T03:04:%02dZ"}}`, id, conclusion, commit, message, id%60)
}

// Sign gives the X-Hub-Signature-256 header for a body.
func Sign(body []byte, secret string) string {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write(body)
	return "sha256=" + hex.EncodeToString(mac.Sum(nil))
}
