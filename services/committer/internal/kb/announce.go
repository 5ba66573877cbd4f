package kb

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/cairn/cairn/internal/platform/bus"
	"github.com/cairn/cairn/internal/store/db"
	"github.com/cairn/cairn/internal/store/memories"
	"github.com/cairn/cairn/pkg/events"
	"github.com/cairn/cairn/services/committer/internal/ledger"
)

// announcement is one change to a memory that subscribers have yet to hear of.
type announcement struct {
	id                    int64
	memoryID              string
	revision              int
	action, reason, actor string
	cause                 bus.Origin
}

// loadAnnouncements leaves out those of revisions newer than the records.
func loadAnnouncements(ctx context.Context, q db.Querier, records []*memories.Record) ([]announcement, error) {
	ids, revisions := memories.IDsAndRevisions(records)
	rows, _ := q.Query(ctx, `SELECT a.id, a.memory_id, a.revision, action, reason, actor, event_source, event_id, traceparent, tracestate
		FROM announcements a JOIN unnest($1::text[], $2::integer[]) loaded(id, revision)
			ON a.memory_id = loaded.id AND a.revision <= loaded.revision
		ORDER BY a.id`, pgx.QueryExecModeCacheDescribe, ids, revisions)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (a announcement, err error) {
		err = row.Scan(&a.id, &a.memoryID, &a.revision, &a.action, &a.reason, &a.actor,
			&a.cause.Source, &a.cause.ID, &a.cause.Traceparent, &a.cause.Tracestate)
		return a, err
	})
}

// record notes that a batch is in git, and puts its events in the outbox, in one transaction.
func (f *folder) record(ctx context.Context, b *batch, now checkpoint) error {
	byID := make(map[string]*memories.Record, len(b.records))
	for _, r := range b.records {
		byID[r.ID] = r
	}
	err := f.env.Bus.Transact(ctx, func(tx *bus.Tx) error {
		var announced []int64
		for _, a := range b.announcements {
			if r := byID[a.memoryID]; r != nil {
				announced = append(announced, a.id)
				if err := f.emit(tx, a, r, now.head); err != nil {
					return err
				}
			}
		}
		statements := &pgx.Batch{}
		// If a crash loses this transaction, the batch is only written and announced again, so it need not wait for the disk.
		statements.Queue(`SELECT set_config('synchronous_commit', 'off', true), set_config('plan_cache_mode', 'force_custom_plan', true)`)
		ledger.QueueWritten(statements, f.project, b.records, announced)
		statements.Queue(saveCheckpoint, f.project, now.cloneID, now.branch, now.head)
		queueFiles(statements, f.project, b.written)
		return tx.SendBatch(ctx, statements).Close()
	})
	if err != nil {
		return fmt.Errorf("record a commit: %w", err)
	}
	return nil
}

func (f *folder) emit(tx *bus.Tx, a announcement, r *memories.Record, commit string) error {
	memory := r.View(f.env.Now())
	eventType, data := events.TypeMemoryStored, any(events.MemoryStored{Memory: memory, Action: a.action, Commit: commit})
	if a.action == events.ActionRetired {
		eventType, data = events.TypeMemoryRetired, events.MemoryRetired{Memory: memory, Reason: a.reason, Commit: commit}
	} else if !hasFile(r) {
		return nil // it was deleted before this revision reached git, so it never was stored
	}
	origin := bus.Origin{
		Project: f.project, Source: "/cairn/" + f.project, ID: fmt.Sprintf("%s-%d", r.ID, a.revision), Time: f.env.Now().UTC(),
		Traceparent: a.cause.Traceparent, Tracestate: a.cause.Tracestate,
	}
	event, err := origin.Event(eventType, data)
	if err != nil {
		return err
	}
	event.SetSubject(r.ID)
	return tx.EmitEvent(events.Subject(f.project, eventType), event)
}
