package pipeline_test

import (
	"bytes"
	"cmp"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/cairn/cairn/bench/internal/onnx"
	"github.com/cairn/cairn/internal/lib/cloudevent"
	"github.com/cairn/cairn/internal/server"
	"github.com/cairn/cairn/internal/server/natsserver"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/internal/testkit/servertest"
	"github.com/cairn/cairn/internal/testkit/target"
	"github.com/cairn/cairn/internal/testkit/testrig"
	"github.com/cairn/cairn/pkg/events"
)

const publishers = 32

var turnSubject = events.Subject(testrig.Project, events.TypeResponsePersisted)

// turnOf2KiB returns a structured event.
func turnOf2KiB(id string) []byte {
	text := strings.Repeat("I changed the handler in api/orders.go and ran the tests again. ", 29)
	return testrig.Must(servertest.Turn(id, events.ResponsePersisted{SessionID: id, Text: text}).MarshalJSON())
}

// BenchmarkTargetAcknowledged sends the same events to a gateway with no consumers, and straight to its JetStream.
func BenchmarkTargetAcknowledged(b *testing.B) {
	const rounds, each = 5, 100
	rig := testrig.New(b)
	settings := freshSettings(b)
	synced := testrig.Must(natsserver.Start(natsserver.Config{Address: "127.0.0.1:0", Dir: b.TempDir(), Verifier: rig.Tokens, Logger: slog.New(slog.DiscardHandler)}))
	b.Cleanup(synced.Stop)
	token := rig.Token(auth.Grant{Name: "services", Kind: auth.Service, Role: auth.Admin})
	settings.DatabaseURL, settings.NATSURL = rig.DatabaseURL, strings.Replace(synced.URL(), "//", "//"+token+"@", 1)
	gateway, _ := start(b, server.Config{Settings: settings, Services: []string{"gateway"}, Model: rig.Model})
	conn := testrig.Must(nats.Connect(settings.NATSURL))
	b.Cleanup(conn.Close)
	js, pooled := testrig.Must(jetstream.New(conn)), &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: publishers}}

	sent := 0
	flood := func(send func(id string, body []byte)) time.Duration {
		bodies := make([][]byte, publishers*each)
		for i := range bodies {
			bodies[i] = turnOf2KiB(fmt.Sprint(sent + i))
		}
		defer func() { sent += len(bodies) }()
		return timed(func() {
			var sending sync.WaitGroup
			for p := range publishers {
				sending.Go(func() {
					for i := p * each; i < (p+1)*each; i++ {
						send(fmt.Sprint(sent+i), bodies[i])
					}
				})
			}
			sending.Wait()
		})
	}
	var bare, overHTTP []time.Duration
	for range rounds {
		bare = append(bare, flood(func(id string, body []byte) {
			_, err := js.PublishMsg(b.Context(), cloudevent.Message(turnSubject, id, body))
			check(b, err)
		}))
		overHTTP = append(overHTTP, flood(func(_ string, body []byte) {
			request := testrig.Must(http.NewRequest(http.MethodPost, gateway.URL+"/v1/events", bytes.NewReader(body)))
			request.Header = http.Header{"Authorization": {"Bearer " + token}, "Content-Type": {cloudevent.Structured}}
			response := testrig.Must(pooled.Do(request))
			defer response.Body.Close()
			if _, _ = new(bytes.Buffer).ReadFrom(response.Body); response.StatusCode != http.StatusAccepted {
				b.Error(response.Status)
			}
		}))
	}
	b.ReportMetric(publishers*each/median(bare).Seconds(), "bare-events/s")
	b.ReportMetric(publishers*each/median(overHTTP).Seconds(), "http-events/s")
	target.AtLeast(b, median(bare).Seconds()/median(overHTTP).Seconds(), "x-bare-jetstream", 0.6)
}

// BenchmarkTargetSearchable takes ONNX Runtime's time on one core, divided by the number of cores, as its best case.
func BenchmarkTargetSearchable(b *testing.B) {
	model, turns := &recorder{embedder: testrig.Model(b)}, realTurns(b)
	_, cairn := start(b, server.Config{Settings: freshSettings(b), Model: model})
	took := timed(func() { makeSearchable(b, cairn, turns) })

	peer := onnx.Start(b, "int8")
	var peerMillis float64
	for _, call := range model.take() {
		for _, result := range peer.Run(b, onnx.Request{Texts: call.texts, Repeat: 1, MaxTokens: cmp.Or(call.maxTokens, 256)}) {
			peerMillis += result.Millis
		}
	}
	b.ReportMetric(float64(len(turns))/took.Seconds(), "turns/s")
	target.AtLeast(b, peerMillis/1000/float64(runtime.NumCPU())/took.Seconds(), "x-onnx-rate", 0.6)
}

// BenchmarkTargetAnnounced times each event on an idle server, and then its own embeddings and a commit alone.
func BenchmarkTargetAnnounced(b *testing.B) {
	const samples = 41
	model := &recorder{embedder: testrig.Model(b)}
	info, _ := start(b, server.Config{Settings: freshSettings(b), Model: model})
	conn := testrig.Must(events.Connect(info.NATSURL, info.AdminToken))
	b.Cleanup(conn.Close)
	announcements := testrig.Must(info.Env.Bus.Conn.SubscribeSync(events.Subject(testrig.Project, events.TypeMemoryStored)))
	repo := b.TempDir()
	git := func(args ...string) {
		identity := []string{"-C", repo, "-c", "core.fsync=all", "-c", "user.name=Cairn", "-c", "user.email=cairn@localhost"}
		check(b, exec.Command("git", append(identity, args...)...).Run())
	}
	git("init")
	folder := filepath.Join(repo, "knowledge", "conventions", "general")
	check(b, os.MkdirAll(folder, 0o755))

	var pipeline, embedding, commit []time.Duration
	for n := range samples {
		rule := fmt.Sprintf("Never write to the `ledger_%d` table from the web process, because the nightly job holds a lock on it.", n)
		turn := servertest.Turn(fmt.Sprint(n), events.ResponsePersisted{
			SessionID: fmt.Sprint(n), Prompt: rule + " Please move the refund code over to the worker.",
			Text: "I've moved the refund code to the worker and updated its tests. They all pass, and the change is ready for you to review.",
		})
		pipeline = append(pipeline, timed(func() {
			check(b, conn.Publish(b.Context(), turn))
			testrig.Must(announcements.NextMsg(time.Minute))
		}))
		time.Sleep(200 * time.Millisecond) // back to idle
		embedding = append(embedding, timed(func() {
			for _, call := range model.take() {
				testrig.Must(model.embedder.Embed(b.Context(), call.texts, call.maxTokens))
			}
		}))
		check(b, os.WriteFile(filepath.Join(folder, fmt.Sprint(n, ".md")), []byte(rule), 0o644))
		commit = append(commit, timed(func() { git("add", "."); git("commit", "-m", rule) }))
	}
	b.ReportMetric(median(pipeline).Seconds()*1000, "pipeline-ms")
	b.ReportMetric(median(embedding).Seconds()*1000, "embedding-ms")
	b.ReportMetric(median(commit).Seconds()*1000, "commit-ms")
	target.AtMost(b, median(pipeline).Seconds()/(median(embedding)+median(commit)).Seconds(), "x-embed-and-commit", 1.5)
}
