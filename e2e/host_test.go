package e2e_test

import (
	"context"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/cairn/cairn/host"
	"github.com/cairn/cairn/internal/lib/datadir"
	"github.com/cairn/cairn/internal/protocol/httpcall"
	"github.com/cairn/cairn/internal/testkit/embedtest"
	"github.com/cairn/cairn/internal/testkit/pgtest"
	"github.com/cairn/cairn/internal/testkit/testrig"
	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/pkg/tiers"
)

// hostBackend stands for a team's own backend, and tells of each store that is opened in it.
type hostBackend struct {
	tiers.Backend
	opened chan string
}

func (b hostBackend) Init(ctx context.Context, space tiers.Space) error {
	b.opened <- space.ID
	return b.Backend.Init(ctx, space)
}

func TestAHostProgramServesItsOwnBackendWithTheUsualSettings(t *testing.T) {
	dir, settings := datadir.Dir(t.TempDir()), filepath.Join(t.TempDir(), "elsewhere.yaml")
	if err := os.WriteFile(settings, []byte("max_facts: 1\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for name, value := range map[string]string{
		"CONFIG": settings, "DATA_DIR": string(dir), "DATABASE_URL": pgtest.Database(t), "MODEL_DIR": embedtest.Dir(t),
		"HTTP": "127.0.0.1:0", "NATS": "127.0.0.1:0",
	} {
		t.Setenv("CAIRN_"+name, value)
	}
	backend := hostBackend{Backend: tiers.NewMemory(time.Now), opened: make(chan string, 1)}
	ended := make(chan error, 1)
	go func() { ended <- host.Run(t.Context(), host.Config{Backend: backend, Log: t.Output()}) }()
	t.Cleanup(func() {
		if err := <-ended; err != nil {
			t.Errorf("the server failed: %v", err)
		}
	})
	testrig.Eventually(t, "the server has started or failed", func() bool { _, err := dir.Running(); return err == nil || len(ended) > 0 })
	running, err := dir.Running()
	if err != nil {
		t.Fatal(err)
	}

	caller := httpcall.New(httpcall.Endpoint{URL: running.URL, Token: testrig.Must(dir.AdminToken())}, testrig.Project)
	store := testrig.Must(httpcall.Call[schema.OpenedStore](t.Context(), caller, http.MethodPost, "/stores", schema.OpenStoreRequest{}))
	if len(backend.opened) == 0 || <-backend.opened != store.MemoryID {
		t.Error("the store was not opened in the given backend")
	}
	remember := func(fact string) schema.SessionChange {
		return testrig.Must(httpcall.Call[schema.SessionChange](t.Context(), caller, http.MethodPost, "/sessions/s1/remember", map[string]string{"content": fact}))
	}
	remember("first")
	if facts := remember("second").Facts; len(facts) != 1 {
		t.Errorf("the file that CAIRN_CONFIG names was not read: the facts are %q", facts)
	}
}
