package natsserver

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cairn/cairn/internal/lib/cloudevent"
	"github.com/cairn/cairn/internal/lib/lazy"
	"github.com/cairn/cairn/internal/platform/bus"
	"github.com/cairn/cairn/pkg/schema"
)

// Left to itself, NATS drops everything after a damaged record without a word, or stalls at it.
// So before it opens the queues, the damaged records alone are cut out and reported.

var eventID = lazy.Regexp(`"id":"([ !#-\[\]-~]{1,128})"`)

func (s *Server) streamFolder(stream string) string {
	return filepath.Join(s.config.Dir, "jetstream", "$G", "streams", stream)
}

// repairQueues must run while NATS does not.
func (s *Server) repairQueues() error {
	for _, q := range bus.Queues() {
		folder := s.streamFolder(string(q))
		// A queue holds just what is unfinished, so a new consumer is as good as the old one, whose files may be damaged.
		if err := os.RemoveAll(filepath.Join(folder, "obs", q.Stage())); err != nil {
			return fmt.Errorf("reset the consumer of %s: %w", q, err)
		}
		repair := queueRepair{queue: q, folder: filepath.Join(folder, "msgs"), removed: map[uint64]bool{}, repaired: map[string][]byte{}}
		if err := repair.run(s.config.Lost); err != nil {
			return fmt.Errorf("check the files of %s: %w", q, err)
		}
	}
	return nil
}

// queueRepair is one pass over a queue's block files.
type queueRepair struct {
	queue  bus.Queue
	folder string

	// lastSequence and lastStored are those of the latest sound message.
	lastSequence uint64
	lastStored   time.Time
	// removed holds the sequences of the messages that have left the queue.
	removed map[uint64]bool
	gaps    []gap
	// repaired holds the new content of each damaged file.
	repaired map[string][]byte
}

// gap is a damaged stretch of a block.
type gap struct {
	remains record
	// after and before are the sequences of the sound messages around it, or 0 where there is none.
	after, before uint64
	since, until  time.Time
}

func (r *queueRepair) run(report func(bus.Loss)) error {
	files, err := os.ReadDir(r.folder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	var numbers []int
	for _, file := range files {
		if number, err := strconv.Atoi(strings.TrimSuffix(file.Name(), ".blk")); err == nil {
			numbers = append(numbers, number)
		}
	}
	slices.Sort(numbers)
	for i, number := range numbers {
		if err := r.readBlock(number, i == len(numbers)-1); err != nil {
			return err
		}
	}
	for _, g := range r.gaps {
		if loss := r.lossIn(g); loss.Events > 0 && report != nil {
			report(loss)
		}
	}
	for path, content := range r.repaired {
		// Without its index, NATS counts the messages anew.
		if err := errors.Join(os.RemoveAll(filepath.Join(r.folder, "index.db")), replaceFile(path, content)); err != nil {
			return err
		}
	}
	return nil
}

func (r *queueRepair) readBlock(number int, isLast bool) error {
	path := filepath.Join(r.folder, fmt.Sprint(number, ".blk"))
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	b := newBlock(string(r.queue), number, content)
	var kept []byte
	keptUpTo := 0
	for offset := 0; offset < len(content); {
		if sound := b.recordAt(offset); sound != nil {
			r.note(sound)
			offset += len(sound)
			continue
		}
		end := b.nextSound(offset)
		remains := record(content[offset:end])
		kept = append(kept, content[keptUpTo:offset]...)
		offset, keptUpTo = end, end

		atTheEnd := isLast && end == len(content)
		// A write that a crash or a full disk cut short was never acknowledged.
		unfinished := atTheEnd && (len(remains) < emptyRecord || remains.length() > len(remains) || remains.length() == 0)
		if unfinished || len(remains) == emptyRecord {
			continue
		}
		r.gaps = append(r.gaps, gap{remains: slices.Clone(remains), after: r.lastSequence, since: r.lastStored, until: time.Now()})
		if atTheEnd && r.lastSequence > 0 {
			kept = append(kept, b.erased(r.lastSequence+1)...)
		}
	}
	if keptUpTo > 0 {
		r.repaired[path] = append(kept, content[keptUpTo:]...)
	}
	return nil
}

func (r *queueRepair) note(sound record) {
	if sound.isRemoval() {
		r.removed[sound.sequence()] = true
		return
	}
	for i := len(r.gaps) - 1; i >= 0 && r.gaps[i].before == 0; i-- {
		r.gaps[i].before = sound.sequence()
		if !sound.isErased() {
			r.gaps[i].until = sound.stored()
		}
	}
	r.lastSequence = sound.sequence()
	if !sound.isErased() {
		r.lastStored = sound.stored()
	}
}

// lossIn counts the messages of a gap that had not left the queue.
func (r *queueRepair) lossIn(g gap) bus.Loss {
	loss := bus.Loss{Queue: r.queue, Since: g.since, Until: g.until}
	subjects := strings.Count(string(g.remains), "cairn.in.") + strings.Count(string(g.remains), "cairn.work.")
	// Where there is no sound message on one side, the remains say roughly how many they were.
	first, last := g.after+1, g.before-1
	switch count := uint64(max(1, subjects)); {
	case g.after == 0 && g.before == 0:
		loss.Events = int(count)
	case g.after == 0:
		first = g.before - min(count, last)
	case g.before == 0:
		last = g.after + count
	}
	for sequence := first; loss.Events < len(g.remains) && sequence <= last && g.after+g.before > 0; sequence++ {
		if !r.removed[sequence] {
			loss.Events++
		}
	}
	if loss.Events == 1 && len(g.remains) > emptyRecord {
		project := cloudevent.SubjectProject(string(g.remains.subject()))
		if id := eventID.Get().FindSubmatch(g.remains); id != nil && schema.ValidateProject(project) == nil {
			loss.Project, loss.EventID = project, string(id[1])
		}
	}
	return loss
}

// replaceFile leaves the old content or the new, whenever the power fails.
func replaceFile(path string, content []byte) error {
	next, err := os.OpenFile(path+".tmp", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = next.Write(content)
	if err := errors.Join(err, next.Sync(), next.Close()); err != nil {
		return err
	}
	return os.Rename(next.Name(), path)
}
