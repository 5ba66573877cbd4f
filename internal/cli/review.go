package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/internal/lib/clip"
	"github.com/cairn/cairn/pkg/client"
	"github.com/cairn/cairn/pkg/schema"
)

func (a *app) wrongCommand() *cobra.Command {
	return &cobra.Command{
		Use: "wrong ID [REASON]", Short: "Withhold a memory until a reviewer decides", Args: cobra.MinimumNArgs(1), ValidArgsFunction: a.completeIDs(schema.StatusActive),
		Example: `  cairn wrong 3fa85f64 "We moved to pnpm in March."`,
		RunE: a.withClient(func(ctx context.Context, c *client.Client, args []string) error {
			m, err := c.ReportWrong(ctx, args[0], strings.Join(args[1:], " "))
			if err == nil {
				defer a.note("It now waits in `cairn review`. `cairn why %.8s` lists the sessions that were shown it.", m.ID)
			}
			return a.printChanged("Withheld", m, err)
		}),
	}
}

func (a *app) reviewCommand() *cobra.Command {
	var list bool
	var limit int
	cmd := &cobra.Command{
		Use: "review", Short: "Decide on reported, withheld, conflicting and stale memories, most served first", Args: cobra.NoArgs,
		RunE: a.withClient(func(ctx context.Context, c *client.Client, _ []string) error {
			queue, err := c.ReviewQueue(ctx, limit)
			if err != nil {
				return err
			}
			if queue.Total == 0 {
				a.note("Nothing awaits review in project %s.", c.Project())
			}
			if list || a.json || queue.Total == 0 {
				return a.table(queue, func(w io.Writer) {
					for _, item := range queue.Items {
						fmt.Fprintf(w, "%.8s\t%s\tserved %d\t%s\n", item.Memory.ID, strings.Join(item.Reasons, ", "), item.Memory.TimesUsed, clip.Line(item.Memory.Title, 100))
					}
				})
			}
			return (&reviewWalk{app: a, client: c, answers: bufio.NewScanner(a.stdin)}).walk(ctx, len(queue.Items))
		}),
	}
	cmd.Flags().BoolVar(&list, "list", false, "print the queue, and ask nothing")
	cmd.Flags().IntVar(&limit, "limit", 10, "how many memories to go through, 200 at most")
	return cmd
}

var errStopped = errors.New("the reviewer stopped")

// reviewWalk asks for a verdict on one memory after another.
type reviewWalk struct {
	*app
	client  *client.Client
	answers *bufio.Scanner
	seen    []string
}

// walk reads the queue afresh each time, since one verdict can settle both sides of a conflict.
func (r *reviewWalk) walk(ctx context.Context, length int) error {
	for stopped := false; ; {
		queue, err := r.client.ReviewQueue(ctx, length)
		if err != nil {
			return err
		}
		next := slices.IndexFunc(queue.Items, func(item schema.ReviewItem) bool { return !slices.Contains(r.seen, item.Memory.ID) })
		if stopped || next < 0 || len(r.seen) == length {
			r.note("\n%d left to review.", queue.Total)
			return nil
		}
		item := queue.Items[next]
		r.seen = append(r.seen, item.Memory.ID)
		if err = r.print(item, func(w io.Writer) { describeReviewItem(w, item) }); err == nil {
			err = r.decide(ctx, item)
		}
		if stopped = errors.Is(err, errStopped); err != nil && !stopped {
			r.note("cairn: %v", err) // one refusal, of a global memory say, should not end the review
		}
	}
}

func (r *reviewWalk) decide(ctx context.Context, item schema.ReviewItem) error {
	id, choices := item.Memory.ID, "[k]eep, [e]dit and keep, [d]elete, [s]kip, [q]uit"
	if len(item.Conflicts) > 0 {
		choices = "keep [o]nly this one, [k]eep both, [e]dit and keep, [d]elete this one, [s]kip, [q]uit"
	}
	for {
		answer, err := r.ask(ctx, choices)
		switch {
		case err != nil:
			return err
		case answer == "s":
			return nil
		case answer == "d":
			m, err := r.client.DeleteMemory(ctx, id)
			return r.printChanged("Deleted", m, err)
		case answer == "e":
			err = r.editInEditor(ctx, r.client, id)
		case answer == "o" && len(item.Conflicts) > 0:
			for _, other := range item.Conflicts {
				m, refusal := r.client.DeleteMemory(ctx, other.ID)
				err = errors.Join(err, r.printChanged("Deleted", m, refusal))
			}
		case answer != "k":
			continue
		}
		if err != nil {
			return err
		}
		m, err := r.client.VerifyMemory(ctx, id)
		return r.printChanged("Verified", m, err)
	}
}

// ask returns the first letter of the next answer. It reads aside, so that an interrupt need not wait for a line.
func (r *reviewWalk) ask(ctx context.Context, choices string) (string, error) {
	fmt.Fprintf(r.stderr, "\n%s? ", choices)
	read := make(chan bool, 1)
	go func() { read <- r.answers.Scan() }()
	select {
	case <-ctx.Done():
		return "", errStopped
	case more := <-read:
		answer := fmt.Sprintf("%.1s", strings.ToLower(strings.TrimSpace(r.answers.Text())))
		if !more || answer == "q" {
			return "", errStopped
		}
		return answer, nil
	}
}

func describeReviewItem(w io.Writer, item schema.ReviewItem) {
	fmt.Fprintf(w, "\n── %s ──\n", strings.Join(item.Reasons, ", "))
	describe(w, item.Memory)
	for _, report := range item.Reports {
		fmt.Fprintf(w, "\nReported by %s on %s", report.UserDisplayName, report.CreatedAt.Format("2006-01-02"))
		if report.Reason != "" {
			fmt.Fprintf(w, ": %s", clip.Line(report.Reason, 500))
		}
		if report.Query != "" {
			fmt.Fprintf(w, "\n  after asking: %s", clip.Line(report.Query, 200))
		}
		fmt.Fprintln(w)
	}
	for _, other := range item.Conflicts {
		fmt.Fprintf(w, "\nDisagrees with %.8s (%s, %s, %.0f%%):\n  %s\n", other.ID, other.CreatedAt.Format("2006-01-02"), other.Basis, 100*other.Confidence, clip.Line(other.Content, 500))
	}
}
