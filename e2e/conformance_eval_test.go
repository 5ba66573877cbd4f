//go:build eval

package e2e_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"

	"github.com/cairn/cairn/internal/lib/cloudevent"
	"github.com/cairn/cairn/internal/testkit/servertest"
	"github.com/cairn/cairn/internal/testkit/testrig"
	"github.com/cairn/cairn/pkg/events"
	"github.com/cairn/cairn/pkg/schema"
)

func conformanceFile(name string) string {
	return filepath.Join(os.Getenv("CAIRN_SHARED"), "samples", "cloudevents", name)
}

// conformanceMessages returns each event of the suite in binary and in structured mode.
func conformanceMessages(t *testing.T) (messages []*nats.Msg) {
	for _, name := range []string{"v1.yaml", "v1_minimum.yaml"} {
		decoder := yaml.NewDecoder(bytes.NewReader(testrig.Must(os.ReadFile(conformanceFile(name)))))
		for {
			var sample struct {
				Attributes struct {
					Core       map[string]string `yaml:",inline"`
					Extensions map[string]string `yaml:"Extensions"`
				} `yaml:"ContextAttributes"`
				Data string `yaml:"Data"`
			}
			if err := decoder.Decode(&sample); errors.Is(err, io.EOF) {
				break
			} else if err != nil {
				t.Fatal(err)
			}
			binary, structured := &nats.Msg{Header: nats.Header{}, Data: []byte(sample.Data)}, map[string]any{"data": sample.Data}
			for _, attributes := range []map[string]string{sample.Attributes.Core, sample.Attributes.Extensions} {
				for attribute, value := range attributes {
					binary.Header.Set("ce-"+attribute, strings.TrimSpace(value))
					structured[attribute] = value
				}
			}
			if strings.Contains(cmp.Or(sample.Attributes.Core["datacontenttype"], "json"), "json") {
				structured["data"] = json.RawMessage(sample.Data)
			}
			messages = append(messages, binary, &nats.Msg{Header: nats.Header{"Content-Type": {cloudevent.Structured}}, Data: testrig.Must(json.Marshal(structured))})
		}
	}
	return messages
}

func TestEvalConformanceEventsParseAndAreRefusedForTheirType(t *testing.T) {
	s := servertest.Start(t)
	messages := conformanceMessages(t)
	for _, message := range messages {
		request := testrig.Must(http.NewRequest(http.MethodPost, s.URL+"/v1/events", bytes.NewReader(message.Data)))
		for name, values := range message.Header {
			request.Header.Set(strings.Replace(name, "ce-datacontenttype", "Content-Type", 1), values[0])
		}
		request.Header.Set("Authorization", "Bearer "+s.AdminToken)
		response := testrig.Must(http.DefaultClient.Do(request))
		mustContain(t, string(testrig.Must(io.ReadAll(response.Body))), "unknown event type")
		response.Body.Close()
		message.Subject = events.Subject(testrig.Project, events.TypeResponsePersisted)
	}
	s.Bus.Publish(t.Context(), messages...)
	s.Settle()
	if refused := s.Count(`SELECT count(*) FROM dead_letters WHERE reason LIKE 'unknown event type%'`); refused != len(messages) || refused == 0 {
		t.Errorf("%d of %d were refused for their type over NATS", refused, len(messages))
	}
}

func TestEvalOwnEventsPassTheCloudEventsSchema(t *testing.T) {
	s := servertest.Start(t)
	envelope := jsonschema.NewCompiler().MustCompile(conformanceFile("cloudevents.json"))
	sent := testrig.Must(s.Bus.Conn.SubscribeSync("cairn.>"))
	run := testrig.Must(events.New(events.TypeRunCompleted, "/test", "run", events.RunCompleted{Project: testrig.Project, RunID: "1", Status: events.RunSuccess}))
	s.Publish(ruleTurn("1", moneyRule), run)
	reply := testrig.Must(s.Client.Cues(t.Context(), schema.CueRequest{Query: moneyRule}))
	testrig.Must(s.Client.DeleteMemory(t.Context(), reply.Cues[0].ID))
	s.Settle()

	var types []string
	for message, err := sent.NextMsg(1e9); err == nil; message, err = sent.NextMsg(1e9) {
		if strings.HasPrefix(message.Subject, "cairn.service.") {
			continue
		}
		document := testrig.Must(jsonschema.UnmarshalJSON(bytes.NewReader(message.Data)))
		if err := envelope.Validate(document); err != nil {
			t.Errorf("%s: %v", message.Subject, err)
		}
		types = append(types, document.(map[string]any)["type"].(string))
	}
	mustContain(t, strings.Join(types, " "), events.TypeResponsePersisted, events.TypeRunCompleted, events.TypeMemoryStored, events.TypeMemoryRetired,
		events.TypeStorageStarted, events.TypeStorageFinished, events.TypeMemoryRetrieved, "cairn.memory.classified")
}
