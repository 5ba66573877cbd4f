package distiller

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"strings"
	"unicode"

	"github.com/klauspost/compress/s2"

	"github.com/cairn/cairn/internal/domain/failure"
	"github.com/cairn/cairn/internal/platform/bus"
	"github.com/cairn/cairn/internal/store/db"
	"github.com/cairn/cairn/internal/store/largelog"
	"github.com/cairn/cairn/pkg/events"
)

// arrival is a run that is ready to be saved.
type arrival struct {
	origin   bus.Origin
	report   events.RunCompleted
	log      []byte // compressed
	failures []finding
	// lane identifies the runs that it is compared with.
	lane string
}

func laneOf(workflow, job, branch string) string {
	return digest(workflow, job, strings.TrimPrefix(branch, "refs/heads/"))
}

func (s *Service) receive(ctx context.Context, batch []*bus.Message) (bus.Save, error) {
	var arrivals []*arrival
	for _, m := range batch {
		var report events.RunCompleted
		if err := m.Data(&report); err != nil {
			return nil, err
		}
		writeLog := writerOf(report.Log)
		if report.Log == "" {
			writeLog = func(to io.Writer) error { return largelog.Copy(ctx, s.env.DB, m.Key(), to) }
		}
		a, err := newArrival(m.Origin, report, writeLog)
		if err != nil {
			return nil, err
		}
		arrivals = append(arrivals, a)
	}
	return func(ctx context.Context, tx *bus.Tx) error {
		for _, a := range arrivals {
			if err := a.save(ctx, tx); err != nil {
				return err
			}
		}
		return nil
	}, nil
}

// newArrival finds a failed run's failures, so that they are listed before the next pass.
// It holds the log only compressed.
func newArrival(origin bus.Origin, report events.RunCompleted, writeLog func(io.Writer) error) (*arrival, error) {
	compressed := bytes.NewBuffer([]byte{}) // an empty log is not an expired one
	writer := s2.NewWriter(compressed, s2.WriterConcurrency(1), s2.WriterBlockSize(logBlock))
	if err := cmp.Or(writeLog(writer), writer.Close()); err != nil {
		return nil, fmt.Errorf("compress a log: %w", err)
	}
	report.Log = ""
	a := &arrival{origin: origin, report: report, log: compressed.Bytes(), failures: []finding{}, lane: laneOf(report.Workflow, report.Job, report.Branch)}
	if report.Status != events.RunSuccess {
		found, err := failure.FindInFailed(decompress(a.log))
		if err != nil {
			return nil, err
		}
		for _, f := range found {
			if !failure.OnlySaysItFailed(f.Signature) { // as a trigger, it would call up one fix for every failure
				a.failures = append(a.failures, finding{Signatures: f.Signatures(), Title: f.Title, Detail: f.Detail, Test: f.Test})
			}
		}
	}
	return a, nil
}

func writerOf(log string) func(io.Writer) error {
	return func(to io.Writer) error {
		_, err := io.WriteString(to, log)
		return err
	}
}

func decompress(log []byte) io.Reader {
	return s2.NewReader(bytes.NewReader(log), s2.ReaderAllocBlock(logBlock))
}

const logBlock = 256 << 10

func (a *arrival) save(ctx context.Context, q db.Querier) error {
	var signature, likeness, lessonKey string
	if len(a.failures) > 0 {
		text := a.failures[0].Signatures[0]
		signature, likeness = digest(text), digest(strings.Join(strings.FieldsFunc(text, unicode.IsDigit), ""))
		lessonKey = "failure:" + signature
	}
	const insert = `INSERT INTO runs (key, project, source, event_id, lane, passed, time, arrived_at, report, log, failures, signature, likeness, lesson_key)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14) ON CONFLICT DO NOTHING`
	o, r := a.origin, a.report
	_, err := q.Exec(ctx, insert, o.Key(), o.Project, o.Source, o.ID, a.lane,
		r.Status == events.RunSuccess, o.Time, o.Arrived, r, a.log, a.failures, signature, likeness, lessonKey)
	if err != nil {
		return fmt.Errorf("save run %s: %w", r.RunID, err)
	}
	return nil
}

// digest gives a short, fixed name to text of any length. Digests are stored.
func digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:12])
}
