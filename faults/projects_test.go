//go:build faults

package faults

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/cairn/cairn/internal/protocol/api"
	"github.com/cairn/cairn/internal/protocol/httpcall"
	"github.com/cairn/cairn/internal/testkit/testrig"
	"github.com/cairn/cairn/pkg/schema"
)

// sideProjects have one memory each, and are enough for every retriever to own some.
const sideProjects = 12

func (w *workload) sideProject(gateway, n int) *httpcall.Caller {
	return httpcall.New(httpcall.Endpoint{URL: w.gateways[gateway%replicas].URL, Token: w.adminToken}, fmt.Sprint("side-", n))
}

// askSideProject returns an error unless the project's own memory, and no other, is served.
func (w *workload) askSideProject(ctx context.Context, gateway, n int) error {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	reply, err := api.GetCues.Call(ctx, w.sideProject(gateway, n), schema.CueRequest{Query: "Who is on call?"})
	if err == nil && (len(reply.Cues) != 1 || reply.Cues[0].Content != onCall(n)) {
		w.record(func() { w.broken = append(w.broken, fmt.Sprintf("%s: side-%d was served %+v", kept, n, reply.Cues)) })
	}
	return err
}

func onCall(n int) string { return fmt.Sprintf("Team %d is on call for this service.", n) }

func (w *workload) addSideProjects() {
	for n := range sideProjects {
		testrig.Must(api.ChangeSettings.Call(w.t.Context(), w.sideProject(0, n), api.SettingsPatch{"remote": json.RawMessage(`""`)}))
	}
	time.Sleep(3 * time.Second) // Every process has read that, so none of them pushes to the shop's remote.
	for n := range sideProjects {
		entry := schema.NewMemory{Type: schema.TypeCue, Category: "general", Title: "Who is on call", Content: onCall(n)}
		w.await("a side project has its memory", func() error {
			_, err := api.CreateMemory.Call(w.t.Context(), w.sideProject(0, n), entry)
			return err
		})
	}
}

// readSideProjects asks about projects that move between the retrievers as those are killed, paused and cut off.
func (w *workload) readSideProjects(ctx context.Context) {
	every(ctx, 100*time.Millisecond, func(n int) { _ = w.askSideProject(ctx, n/sideProjects, n%sideProjects) })
}
