package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/cairn/cairn/internal/lib/clip"
	"github.com/cairn/cairn/internal/protocol/api"
	"github.com/cairn/cairn/pkg/client"
	"github.com/cairn/cairn/pkg/schema"
)

// reviewWalk asks for a verdict on one memory after another.
type reviewWalk struct {
	*app
	client *client.Client
	keys   *keyboard
	query  api.ReviewQuery
	// seen holds the memories that have been decided or skipped.
	seen []string
	// answers holds, for each answer that changed something, the memory that each of its calls changed.
	answers [][]string
}

// walk reads the queue afresh each time, since one verdict can settle both sides of a conflict.
func (r *reviewWalk) walk(ctx context.Context) error {
	for stopped := false; ; {
		queue, err := api.GetReviewQueue.Call(context.WithoutCancel(ctx), r.app, r.query)
		if err != nil {
			return err
		}
		waiting := slices.DeleteFunc(queue.Items, func(item schema.ReviewItem) bool { return slices.Contains(r.seen, item.Memory.ID) })
		waiting = waiting[:min(len(waiting), max(0, r.query.Limit-len(r.seen)))]
		switch {
		case !stopped && len(waiting) > 0:
			err = r.decide(ctx, waiting, queue.Total)
		case !stopped && r.wantsLastUndone(ctx):
			err = r.undo(ctx)
		default:
			r.note("\n%d left to review.", queue.Total)
			return nil
		}
		if stopped = errors.Is(err, errStopped); err != nil && !stopped {
			r.note("cairn: %v", err) // one refusal, of a global memory say, should not end the review
		}
	}
}

func (r *reviewWalk) wantsLastUndone(ctx context.Context) bool {
	if len(r.answers) == 0 || !r.keys.canAnswer() {
		return false
	}
	key, _ := r.keys.key(ctx, "That was the last. [u]ndo, [q]uit")
	return key == 'u'
}

// decide shows the first of the waiting memories, and acts on one answer.
func (r *reviewWalk) decide(ctx context.Context, waiting []schema.ReviewItem, total int) error {
	item := waiting[0]
	if err := r.print(item, func(w io.Writer) { describeReviewItem(w, item, total) }); err != nil {
		return errors.Join(err, errStopped)
	}
	disputed := len(item.Conflicts) > 0 && item.Proposal == nil
	choices := "[k]eep, [e]dit and keep, [r]eject"
	if item.Proposal != nil {
		choices = "[k]eep the change, [r]eject the change"
	} else if disputed {
		choices = "keep [o]nly this one, [k]eep both, [e]dit, [r]eject this one"
	}
	for {
		key, err := r.keys.key(ctx, choices+", [s]kip, [m]any, [u]ndo, [q]uit")
		switch {
		case err != nil:
			return err
		case key == 's':
			r.seen = append(r.seen, item.Memory.ID)
			return nil
		case key == 'u':
			return r.undo(ctx)
		case key == 'm':
			return r.decideMany(ctx, waiting)
		case key == 'r' || key == 'd':
			return r.answer(func() error { return r.reject(ctx, item) })
		case key == 'k':
			return r.answer(func() error { return r.keep(ctx, item, api.Verification{BothHold: disputed, Supersedes: &[]string{}}) })
		case key == 'o' && disputed:
			return r.answer(func() error { return r.keep(ctx, item, api.Verification{Supersedes: &item.Memory.ConflictsWith}) })
		case key == 'e' && item.Proposal == nil:
			return r.answer(func() error { return r.editAndKeep(ctx, item) })
		}
	}
}

// answer makes the calls of one answer, which are undone together.
func (r *reviewWalk) answer(calls func() error) error {
	r.answers = append(r.answers, nil)
	err := calls()
	if last := len(r.answers) - 1; len(r.answers[last]) == 0 {
		r.answers = r.answers[:last]
	}
	return err
}

// changed notes a call of the present answer.
func (r *reviewWalk) changed(id string) {
	last := len(r.answers) - 1
	r.answers[last] = append(r.answers[last], id)
}

// settled prints what became of an item. One that someone changed meanwhile is shown again, as it now is.
func (r *reviewWalk) settled(ctx context.Context, item schema.ReviewItem, done string, m schema.Memory, err error) error {
	if err == nil {
		r.changed(m.ID)
	} else if now, _ := r.client.Memory(ctx, item.Memory.ID); now.Revision > item.Memory.Revision {
		return err
	}
	r.seen = append(r.seen, item.Memory.ID)
	return r.printChanged(done, m, err)
}

func (r *reviewWalk) keep(ctx context.Context, item schema.ReviewItem, verdict api.Verification) error {
	if item.Proposal != nil {
		return r.answerChange(ctx, api.ApproveMemory, item, "Made the change to")
	}
	verdict.Revision = item.Memory.Revision
	m, err := api.VerifyMemory.Call(ctx, r.app, verdict, item.Memory.ID)
	if err := r.settled(ctx, item, "Verified", m, err); err != nil {
		return err
	}
	r.noteConflicts(ctx, r.client, item.Memory.ConflictsWith, m)
	return nil
}

func (r *reviewWalk) reject(ctx context.Context, item schema.ReviewItem) error {
	if item.Proposal != nil {
		return r.answerChange(ctx, api.RejectMemory, item, "Rejected the change to")
	}
	m, err := r.client.DeleteMemory(ctx, item.Memory.ID)
	return r.settled(ctx, item, "Deleted", m, err)
}

// answerChange answers the change that was shown. If another has taken its place, the queue brings that one next.
func (r *reviewWalk) answerChange(
	ctx context.Context, answer api.Route[api.ProposalAsSeen, schema.Memory], item schema.ReviewItem, done string,
) error {
	m, err := answer.Call(ctx, r.app, api.ProposalAsSeen{Digest: item.Proposal.Digest}, item.Memory.ID)
	if refusal, ok := errors.AsType[*schema.Problem](err); ok && refusal.Status == http.StatusConflict {
		return err
	}
	return r.settled(ctx, item, done, m, err)
}

// editAndKeep leaves a disputed memory to be shown again, since the edit may or may not have ended the dispute.
func (r *reviewWalk) editAndKeep(ctx context.Context, item schema.ReviewItem) (err error) {
	if item.Memory, err = r.editInEditor(ctx, r.client, item.Memory.ID); err != nil {
		return err
	}
	r.changed(item.Memory.ID)
	if len(item.Conflicts) > 0 {
		return nil
	}
	return r.keep(ctx, item, api.Verification{Supersedes: &[]string{}})
}

// decideMany gives one verdict to several memories. It settles no conflict, since it shows only one side.
func (r *reviewWalk) decideMany(ctx context.Context, waiting []schema.ReviewItem) error {
	for i, item := range waiting {
		r.note("%3d  %s  (%s; %s)", i+1, clip.Line(item.Memory.Title, 100), item.Memory.Source, describeReasons(item))
	}
	typed, err := r.keys.line(ctx, "Which? Give numbers and ranges, as in 1-4 7, or all:")
	if err != nil {
		return err
	}
	chosen, err := choose(waiting, typed)
	if err != nil || len(chosen) == 0 {
		return err
	}
	key, err := r.keys.key(ctx, fmt.Sprintf("%d chosen. [k]eep, [r]eject, [c]ancel", len(chosen)))
	if err != nil {
		return err
	}
	return r.answer(func() (err error) {
		for _, item := range chosen {
			switch key {
			case 'k':
				err = errors.Join(err, r.keep(ctx, item, api.Verification{Supersedes: &[]string{}}))
			case 'r', 'd':
				err = errors.Join(err, r.reject(ctx, item))
			}
		}
		return err
	})
}

// choose returns the items that a text such as "1-4, 7" or "all" names, counting from 1.
func choose[T any](items []T, typed string) (chosen []T, err error) {
	if strings.EqualFold(typed, "all") {
		return items, nil
	}
	named := make([]bool, len(items))
	for part := range strings.FieldsFuncSeq(typed, func(r rune) bool { return r == ',' || unicode.IsSpace(r) }) {
		from, to, isRange := strings.Cut(part, "-")
		if !isRange {
			to = from
		}
		first, _ := strconv.Atoi(from) // Anything else gives 0, which is refused.
		last, _ := strconv.Atoi(to)
		if first < 1 || last < first || last > len(items) {
			return nil, fmt.Errorf("%q is not a number or a range from 1 to %d", part, len(items))
		}
		for n := first; n <= last; n++ {
			named[n-1] = true
		}
	}
	for i, item := range items {
		if named[i] {
			chosen = append(chosen, item)
		}
	}
	return chosen, nil
}

func (r *reviewWalk) undo(ctx context.Context) (err error) {
	last := len(r.answers) - 1
	if last < 0 {
		return errors.New("there is nothing to undo")
	}
	calls := r.answers[last]
	r.answers = r.answers[:last]
	for _, id := range slices.Backward(calls) {
		m, refusal := api.UndoChange.Call(ctx, r.app, nil, id)
		err = errors.Join(err, r.printChanged("Undid the change to", m, refusal))
		r.seen = slices.DeleteFunc(r.seen, func(seen string) bool { return seen == id })
	}
	return err
}
