package client_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/cairn/cairn/internal/lib/cloudevent"
	"github.com/cairn/cairn/pkg/client"
	"github.com/cairn/cairn/pkg/events"
)

func TestPublishScrubsDataThatWasGivenAsBytes(t *testing.T) {
	const secret = "q8Zr2vLp0aT5xW7n"
	t.Setenv("SHOP_API_KEY", secret)
	bodies := make(chan []byte, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		defer w.WriteHeader(http.StatusAccepted)
		body, _ := io.ReadAll(request.Body)
		bodies <- body
	}))
	defer server.Close()
	c, err := client.New(client.Config{URL: server.URL, Token: "unused", Project: "shop"})
	if err != nil {
		t.Fatal(err)
	}
	e, err := events.New(events.TypeResponsePersisted, "/agent", "1", []byte(`{"project":"shop","text":"I used `+secret+`"}`))
	if err == nil {
		err = c.Publish(t.Context(), e)
	}
	if err != nil {
		t.Fatal(err)
	}
	sent, err := cloudevent.DecodeStructured(<-bodies)
	if data := string(sent.Data()); err != nil || strings.Contains(data, secret) || !strings.Contains(data, "I used") {
		t.Fatalf("sent %s: %v", data, err)
	}
}
