package committer

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/cairn/cairn/internal/domain/lesson"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/pkg/events"
	"github.com/cairn/cairn/pkg/schema"
)

const (
	// announceWait is how long a purge waits for git. An announcement that is held up longer is made from the purged row.
	announceWait = 10 * time.Second
	scanBatch    = 512
)

// buried is what a dead turn, or the lessons from one, says of its session.
type buried struct {
	SessionID  string             `json:"session_id"`
	UserID     string             `json:"user_id"`
	Candidates []lesson.Candidate `json:"candidates"`
}

func (p *purge) eraseDeadLetters(ctx context.Context) error {
	var doomed []int64
	var id int64
	var payload []byte
	rows, _ := p.env.DB.Query(ctx, `SELECT id, payload FROM dead_letters WHERE project = $1`, p.caller.Project)
	_, err := pgx.ForEachRow(rows, []any{&id, &payload}, func() error {
		var letter struct {
			buried        // binary mode has the data alone
			Data   buried `json:"data"`
		}
		_ = json.Unmarshal(payload, &letter) // it may be dead for a field of the wrong type, and the others still count
		if p.owns(letter.buried) || p.owns(letter.Data) {
			doomed = append(doomed, id)
		}
		return nil
	})
	for _, id := range doomed {
		err = cmp.Or(err, p.env.Bus.DiscardDeadLetter(ctx, id))
		p.result.Events++
	}
	return err
}

func (p *purge) owns(data buried) bool {
	named := data.SessionID == p.result.SessionID ||
		slices.ContainsFunc(data.Candidates, func(c lesson.Candidate) bool { return c.Evidence.SessionID == p.result.SessionID })
	return named && (p.caller.Can(auth.Administer) || data.UserID != "" && data.UserID == p.caller.UserID)
}

// eraseAnnouncements overwrites the stored events that quote the session, which any subscriber could replay for 30 days.
func (p *purge) eraseAnnouncements(ctx context.Context) error {
	if len(p.quoting) == 0 {
		return nil
	}
	if err := p.awaitAnnounced(ctx); err != nil {
		return err
	}
	stream, err := p.env.Bus.JetStream.Stream(ctx, events.StreamEvents)
	if err != nil {
		return err
	}
	reader, err := stream.CreateConsumer(ctx, jetstream.ConsumerConfig{
		FilterSubject: "cairn.events." + p.caller.Project + ".>", AckPolicy: jetstream.AckNonePolicy, InactiveThreshold: time.Minute,
	})
	if err != nil {
		return err
	}
	defer func() { _ = stream.DeleteConsumer(ctx, reader.CachedInfo().Name) }() // it would also expire
	for left := int(reader.CachedInfo().NumPending); left > 0; {
		batch, err := reader.FetchNoWait(min(left, scanBatch))
		if err != nil {
			return err
		}
		before := left
		for message := range batch.Messages() {
			left--
			if position, unknown := message.Metadata(); unknown == nil && p.isQuotedIn(message.Data()) {
				err = errors.Join(err, stream.SecureDeleteMsg(ctx, position.Sequence.Stream))
				p.result.Events++
			}
		}
		if err = cmp.Or(err, batch.Error(), ctx.Err()); err != nil || left == before {
			return err
		}
	}
	return nil
}

func (p *purge) isQuotedIn(event []byte) bool {
	var announced struct {
		Data struct {
			Memory schema.Memory `json:"memory"`
		} `json:"data"`
	}
	if !slices.ContainsFunc(p.quoting, func(id string) bool { return bytes.Contains(event, []byte(id)) }) || json.Unmarshal(event, &announced) != nil {
		return false
	}
	memory := announced.Data.Memory
	return slices.Contains(p.quoting, memory.ID) &&
		slices.ContainsFunc(memory.Evidence, func(e schema.Evidence) bool { return e.SessionID == p.result.SessionID && e.Quote != "" })
}

// awaitAnnounced lets the announcements that were on their way reach the stream, and their commits git.
func (p *purge) awaitAnnounced(ctx context.Context) error {
	const waiting = `SELECT EXISTS (SELECT FROM announcements WHERE memory_id = ANY($1)) OR EXISTS (SELECT FROM outbox WHERE starts_with(subject, $2))`
	for deadline := time.Now().Add(announceWait); time.Now().Before(deadline); time.Sleep(25 * time.Millisecond) {
		var busy bool
		if err := p.env.DB.QueryRow(ctx, waiting, p.quoting, "cairn.events."+p.caller.Project+".").Scan(&busy); err != nil || !busy {
			return err
		}
	}
	return nil
}
