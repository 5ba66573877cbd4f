package gateway

import (
	"bytes"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/cloudevents/sdk-go/v2/event"

	"github.com/cairn/cairn/internal/domain/admit"
	"github.com/cairn/cairn/internal/domain/apierr"
	"github.com/cairn/cairn/internal/lib/cloudevent"
	"github.com/cairn/cairn/internal/lib/jsonlimit"
	"github.com/cairn/cairn/pkg/events"
)

// receivedEvent is an event as it came, apart from a large log, which is never decoded whole.
type receivedEvent struct {
	event.Event
	// escapedLog is the part of the request's body between the log's quotes. The event's own log is then empty.
	escapedLog []byte
}

// readEvents reads one event or a batch, and refuses one that is past a limit before the rest of it has come.
func readEvents(request *http.Request) ([]receivedEvent, error) {
	batched := strings.HasPrefix(strings.ToLower(request.Header.Get("Content-Type")), "application/cloudevents-batch")
	batchTooLarge := apierr.TooLarge("the batch is too large: the limits are %d events and 64 MiB", events.MaxBatchEvents)
	if batched && request.ContentLength > events.MaxBatchBytes {
		return nil, batchTooLarge
	}
	// The members of an event's data stand inside the data's object, the envelope and the batch.
	dataDepth := 2
	if batched {
		dataDepth = 3
	} else if cloudevent.IsBinary(request.Header) {
		dataDepth = 1
	}
	limits := admit.Limits(dataDepth)
	if batched {
		limits.Batch = events.MaxBatchEvents
	}
	var largeLogs []jsonlimit.String
	limits.OnString = func(text jsonlimit.String) error {
		size := text.End - text.Start
		switch {
		case size > maxLogOnBus && text.Depth == dataDepth && string(text.Key) == "log":
			largeLogs = append(largeLogs, text)
		case size > events.MaxMessageBytes && string(text.Key) != "data_base64":
			return apierr.TooLarge("the event is too large: it has a text of %d bytes, and the limits are 1 MiB for text or prompt, "+
				"and 8 MiB for all besides a log", size)
		}
		return nil
	}
	document, err := readJSON(request, limits)
	if err != nil {
		return nil, err
	}
	if batched && len(document) > events.MaxBatchBytes {
		return nil, batchTooLarge
	}
	if len(largeLogs) > 0 && !json.Valid(bytes.TrimPrefix(document, []byte("\ufeff"))) {
		return nil, apierr.New(http.StatusBadRequest, "malformed JSON: %v", json.Unmarshal(document, new(json.RawMessage)))
	}

	received, err := decodeEvents(request.Header, without(document, largeLogs), batched)
	if err != nil {
		return nil, err
	}
	for _, log := range largeLogs {
		if !batched {
			log.Item = 0
		}
		received[log.Item].escapedLog = document[log.Start:log.End]
	}
	return received, nil
}

// without returns a document in which the given strings are empty.
func without(document []byte, texts []jsonlimit.String) []byte {
	if len(texts) == 0 {
		return document
	}
	var rest []byte
	from := 0
	for _, text := range texts {
		rest = append(rest, document[from:text.Start]...)
		from = text.End
	}
	return append(rest, document[from:]...)
}

func decodeEvents(header http.Header, document []byte, batched bool) ([]receivedEvent, error) {
	if !batched {
		e, err := cloudevent.Decode(header, document)
		if err != nil {
			return nil, apierr.New(http.StatusBadRequest, "%v", err)
		}
		return []receivedEvent{{Event: e}}, nil
	}
	var members []json.RawMessage
	if err := json.Unmarshal(document, &members); err != nil {
		return nil, apierr.New(http.StatusBadRequest, "malformed JSON: a batch is an array of events: %v", err)
	}
	batch := make([]receivedEvent, len(members))
	for i, member := range members {
		e, err := cloudevent.DecodeStructured(member)
		if err != nil {
			return nil, inBatch(apierr.New(http.StatusBadRequest, "%v", err), i, len(members))
		}
		batch[i].Event = e
	}
	return batch, nil
}
