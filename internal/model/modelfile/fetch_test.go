package modelfile_test

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash/crc32"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cairn/cairn/internal/model/modelfile"
)

// rig is a model of one file, a hub that serves it, and an empty folder.
type rig struct {
	*testing.T
	content  []byte
	model    modelfile.Model
	options  modelfile.Options
	requests atomic.Int32
	resumed  atomic.Bool
}

// newRig lets first, unless nil, answer the first request.
func newRig(t *testing.T, first func(w http.ResponseWriter, content []byte)) *rig {
	r := &rig{T: t, content: bytes.Repeat([]byte("weights "), 1<<18)}
	r.model = modelfile.Model{Repository: "team/model", Revision: "abc", Files: []modelfile.File{{
		Name: "weights", Size: int64(len(r.content)),
		SHA256: fmt.Sprintf("%x", sha256.Sum256(r.content)), CRC32: crc32.ChecksumIEEE(r.content),
	}}}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /team/model/resolve/abc/weights", func(w http.ResponseWriter, request *http.Request) {
		r.resumed.Store(request.Header.Get("Range") != "")
		if r.requests.Add(1) == 1 && first != nil {
			first(w, r.content)
			return
		}
		http.ServeContent(w, request, "", time.Time{}, bytes.NewReader(r.content))
	})
	hub := httptest.NewServer(routes)
	t.Cleanup(hub.Close)
	r.options = modelfile.Options{Dir: filepath.Join(t.TempDir(), "model"), Endpoint: hub.URL + "/"}
	return r
}

func (r *rig) path() string { return filepath.Join(r.options.Dir, "weights") }

func (r *rig) fetch() error { return r.model.Fetch(r.Context(), r.options) }

func (r *rig) wantFetched() {
	r.Helper()
	err := r.fetch()
	if got, _ := os.ReadFile(r.path()); err != nil || !bytes.Equal(got, r.content) || !r.model.Present(r.options.Dir) {
		r.Errorf("got %d bytes of %d: %v", len(got), len(r.content), err)
	}
}

func (r *rig) wantFailure(cause string) {
	r.Helper()
	if err := r.fetch(); err == nil || !strings.Contains(err.Error(), cause) {
		r.Errorf("got %v, want %q", err, cause)
	}
	if _, err := os.Stat(r.path()); err == nil {
		r.Error("a failed download left the file in place")
	}
}

func TestFetchesAtOnceDownloadOnce(t *testing.T) {
	r := newRig(t, nil)
	var fetches sync.WaitGroup
	for range 4 {
		fetches.Go(r.wantFetched)
	}
	fetches.Wait()
	if n := r.requests.Load(); n != 1 {
		t.Errorf("%d downloads", n)
	}
}

func TestProgressIsAFewLines(t *testing.T) {
	r := newRig(t, nil)
	var progress strings.Builder
	r.options.Progress = &progress
	r.wantFetched()
	if text := progress.String(); !strings.HasSuffix(text, "100% of 2 MB\n") || strings.Count(text, "\n") > 11 {
		t.Errorf("progress:\n%s", text)
	}
}

func TestBrokenDownloadResumes(t *testing.T) {
	r := newRig(t, func(w http.ResponseWriter, content []byte) {
		w.Header().Set("Content-Length", fmt.Sprint(len(content)))
		_, _ = w.Write(content[:len(content)/2])
	})
	r.wantFailure("unexpected EOF")
	r.wantFetched()
	if !r.resumed.Load() {
		t.Error("the download started again")
	}
}

func TestWrongDownloadIsDiscarded(t *testing.T) {
	r := newRig(t, func(w http.ResponseWriter, _ []byte) { fmt.Fprint(w, "<html>Sign in to the network") })
	r.wantFailure("SHA-256")
	r.wantFetched()
}

func TestRefusalNamesItsStatus(t *testing.T) {
	r := newRig(t, func(w http.ResponseWriter, _ []byte) { w.WriteHeader(http.StatusForbidden) })
	r.wantFailure("403")
	r.wantFetched()
}

func TestDamagedFileIsReplacedOnlyWhenAllowed(t *testing.T) {
	r := newRig(t, nil)
	r.wantFetched()
	damaged := bytes.ToUpper(r.content)
	if err := os.WriteFile(r.path(), damaged, 0o644); err != nil {
		t.Fatal(err)
	}
	err := r.fetch()
	if kept, _ := os.ReadFile(r.path()); !errors.Is(err, modelfile.ErrDamaged) || !bytes.Equal(kept, damaged) {
		t.Errorf("got %v, and the file must be left alone", err)
	}
	r.options.Replace = true
	r.wantFetched()
}
