package backup

import (
	"archive/zip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/cairn/cairn/internal/lib/cloudevent"
	"github.com/cairn/cairn/internal/platform/bus"
	"github.com/cairn/cairn/pkg/events"
)

const (
	snapshotChunk = 128 << 10
	chunkTimeout  = time.Minute
	publishBatch  = 64
)

// queues lists the work queues, upstream first, so that an event that moves on during a copy is met again.
func queues() []bus.Queue { return []bus.Queue{bus.In, bus.Responses, bus.Runs, bus.Candidates} }

// queued is one line of a queue's entry.
type queued struct {
	Subject string      `json:"subject"`
	Header  nats.Header `json:"header"`
	Data    []byte      `json:"data"`
}

// copyQueues copies, without taking them, the messages after those that copied records.
func (w *writer) copyQueues(ctx context.Context, pass string, copied map[string]uint64) error {
	entry, err := w.create(queuesFolder+pass+".jsonl", zip.Deflate)
	if err != nil {
		return err
	}
	for _, queue := range queues() {
		if copied[string(queue)], err = w.copyQueue(ctx, json.NewEncoder(entry), queue, copied[string(queue)]); err != nil {
			return fmt.Errorf("copy the stream %s: %w", queue, err)
		}
	}
	return nil
}

func (w *writer) copyQueue(ctx context.Context, lines *json.Encoder, queue bus.Queue, after uint64) (last uint64, err error) {
	stream, err := w.env.Bus.JetStream.Stream(ctx, string(queue))
	if err != nil {
		return 0, err
	}
	for last = stream.CachedInfo().State.LastSeq; after < last; {
		message, err := stream.GetMsg(ctx, after+1, jetstream.WithGetMsgSubject(">"))
		if errors.Is(err, jetstream.ErrMsgNotFound) || (err == nil && message.Sequence > last) {
			break
		} else if err != nil {
			return 0, err
		}
		after = message.Sequence
		if queue == bus.In { // what was published straight to NATS has not been redacted yet
			if clean, changed, err := w.env.Redactors.For(cloudevent.SubjectProject(message.Subject)).JSON(message.Data); err == nil && changed {
				message.Data = clean
			}
		}
		if err := lines.Encode(queued{message.Subject, message.Header, message.Data}); err != nil {
			return 0, err
		}
		w.manifest.QueuedEvents++
	}
	return last, nil
}

func (a *Archive) restoreQueues(ctx context.Context, b *bus.Bus) error {
	for _, file := range a.zip.File {
		if !strings.HasPrefix(file.Name, queuesFolder) {
			continue
		}
		entry, err := file.Open()
		if err != nil {
			return err
		}
		if err := errors.Join(publishAll(ctx, b, json.NewDecoder(entry)), entry.Close()); err != nil {
			return fmt.Errorf("restore the queued events: %w", err)
		}
	}
	return nil
}

func publishAll(ctx context.Context, b *bus.Bus, lines *json.Decoder) error {
	for lines.More() {
		var messages []*nats.Msg
		for len(messages) < publishBatch && lines.More() {
			var line queued
			if err := lines.Decode(&line); err != nil {
				return err
			}
			for name := range line.Header {
				if strings.HasPrefix(name, "Nats-") { // what the publisher expected of the old stream no longer holds
					delete(line.Header, name)
				}
			}
			messages = append(messages, &nats.Msg{Subject: line.Subject, Header: line.Header, Data: line.Data})
		}
		if err := errors.Join(b.Publish(ctx, messages...)...); err != nil {
			return err
		}
	}
	return nil
}

// ask makes a request of JetStream's API, for the two calls that its client library lacks.
func ask(ctx context.Context, conn *nats.Conn, subject string, request []byte, into any) error {
	ctx, cancel := context.WithTimeout(ctx, 10*chunkTimeout)
	defer cancel()
	reply, err := conn.RequestWithContext(ctx, subject, request)
	if err != nil {
		return err
	}
	var refusal struct{ Error *jetstream.APIError }
	if err := json.Unmarshal(reply.Data, &refusal); err != nil {
		return fmt.Errorf("unexpected reply %.100q", reply.Data)
	} else if refusal.Error != nil {
		return refusal.Error
	}
	return json.Unmarshal(reply.Data, into)
}

// streamImage is what JetStream needs, beside the snapshot itself, to restore a stream.
type streamImage struct {
	Config map[string]json.RawMessage `json:"config"`
	State  json.RawMessage            `json:"state"`
}

// copyEventStream takes JetStream's own snapshot of the announcements, which keeps each subscriber's position.
func (w *writer) copyEventStream(ctx context.Context) (err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("copy the stream %s: %w", events.StreamEvents, err)
		}
	}()
	conn := w.env.Bus.Conn
	chunks, err := conn.SubscribeSync(conn.NewInbox())
	if err != nil {
		return err
	}
	defer func() { _ = chunks.Unsubscribe() }()
	var image streamImage
	request := fmt.Appendf(nil, `{"deliver_subject": %q, "chunk_size": %d}`, chunks.Subject, snapshotChunk)
	if err := ask(ctx, conn, "$JS.API.STREAM.SNAPSHOT."+events.StreamEvents, request, &image); err != nil {
		return err
	}
	if w.manifest.EventStream, err = json.Marshal(image); err != nil {
		return err
	}
	entry, err := w.create(eventsEntry, zip.Store)
	for err == nil {
		var chunk *nats.Msg
		if chunk, err = chunks.NextMsg(chunkTimeout); err != nil {
			return err
		}
		if len(chunk.Data) == 0 {
			if status := chunk.Header.Get("Status"); status != "" && status != "204" {
				return errors.New(status + " " + chunk.Header.Get("Description"))
			}
			return nil
		}
		if _, err = entry.Write(chunk.Data); err == nil && chunk.Reply != "" {
			err = chunk.Respond(nil)
		}
		err = errors.Join(err, ctx.Err())
	}
	return err
}

func (a *Archive) restoreEventStream(ctx context.Context, conn *nats.Conn, replicas int) error {
	var image streamImage
	if err := json.Unmarshal(a.Manifest.EventStream, &image); err != nil || image.Config == nil {
		return errors.Join(err, errors.New("the manifest does not describe it"))
	}
	image.Config["num_replicas"] = fmt.Append(nil, replicas)
	request, err := json.Marshal(image)
	if err != nil {
		return err
	}
	var upload struct {
		Subject string `json:"deliver_subject"`
	}
	if err := ask(ctx, conn, "$JS.API.STREAM.RESTORE."+events.StreamEvents, request, &upload); err != nil {
		return err
	}
	snapshot, err := a.zip.Open(eventsEntry)
	if err != nil {
		return err
	}
	defer snapshot.Close()
	for chunk := make([]byte, snapshotChunk); ; {
		n, err := io.ReadFull(snapshot, chunk)
		if errors.Is(err, io.EOF) {
			return ask(ctx, conn, upload.Subject, nil, &struct{}{})
		} else if err != nil && !errors.Is(err, io.ErrUnexpectedEOF) {
			return err
		}
		if reply, err := conn.Request(upload.Subject, chunk[:n], chunkTimeout); err != nil {
			return err
		} else if len(reply.Data) > 0 {
			return fmt.Errorf("JetStream refused it: %.200s", reply.Data)
		}
	}
}

func checkNoStreams(ctx context.Context, js jetstream.JetStream) error {
	for _, name := range append(queues(), events.StreamEvents) {
		if _, err := js.Stream(ctx, string(name)); err == nil {
			return fmt.Errorf("NATS already has the stream %s", name)
		} else if !errors.Is(err, jetstream.ErrStreamNotFound) {
			return err
		}
	}
	return nil
}
