package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/internal/domain/lesson"
	"github.com/cairn/cairn/internal/lib/clip"
	"github.com/cairn/cairn/internal/lib/plural"
	"github.com/cairn/cairn/internal/protocol/api"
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
	var filter schema.MemoryFilter
	var reason string
	cmd := &cobra.Command{
		Use: "review", Short: "Keep, edit or reject new, proposed and challenged memories, the most useful first", Args: cobra.NoArgs,
		Example: "  cairn review --newer-than 7d\n  cairn review --list --reason conflicting",
		RunE: a.withClient(func(ctx context.Context, c *client.Client, _ []string) error {
			query := api.ReviewQuery{
				Reason: reason, Unverified: filter.Unverified, Tentative: filter.Tentative, Source: filter.Source,
				OlderThan: filter.OlderThan, NewerThan: filter.NewerThan, Limit: cmp.Or(filter.Limit, 20),
			}
			queue, err := api.GetReviewQueue.Call(ctx, a, query)
			if err != nil {
				return err
			}
			switch {
			case queue.Total == 0 && query == api.ReviewQuery{Limit: query.Limit}:
				a.note("Nothing awaits review in project %s.", c.Project())
			case queue.Total == 0:
				a.note("Nothing that awaits review in project %s matches.", c.Project())
			case !list && !a.json:
				return (&reviewWalk{app: a, client: c, keys: a.keyboard(), query: query}).walk(ctx)
			case queue.Total > len(queue.Items):
				defer a.note("These are the first %d of %d: --limit lists more.", len(queue.Items), queue.Total)
			}
			return a.table(queue, func(w io.Writer) {
				for _, item := range queue.Items {
					m := item.Memory
					fmt.Fprintf(w, "%.8s\t%s\tserved %d\t%s\n", m.ID, describeReasons(item), m.TimesUsed, clip.Line(m.Title, 100))
				}
			})
		}),
	}
	cmd.Flags().BoolVar(&list, "list", false, "print the queue, and ask nothing")
	cmd.Flags().IntVar(&filter.Limit, "limit", 10, "how many memories to go through, 200 at most")
	cmd.Flags().StringVar(&reason, "reason", "", "only new, proposed, reported, withheld, conflicting, doubted or stale ones")
	addTriageFlags(cmd, &filter)
	return cmd
}

func (a *app) verifyCommand() *cobra.Command {
	var bothHold bool
	cmd := &cobra.Command{
		Use: "verify ID...", Short: "Vouch for memories, which sets their confidence to 95%", Args: cobra.MinimumNArgs(1),
		Long:              "Vouch for memories, which sets their confidence to 95%. Each supersedes the unverified ones that it conflicts with.",
		ValidArgsFunction: a.completeIDs(schema.StatusActive),
		RunE: a.withClient(func(ctx context.Context, c *client.Client, ids []string) error {
			for _, id := range ids {
				before, err := c.Memory(ctx, id)
				if err != nil {
					return err
				}
				// Naming both sides of a conflict says that both hold.
				allNamed := len(before.ConflictsWith) > 0 && !slices.ContainsFunc(before.ConflictsWith, func(rival string) bool {
					return !slices.ContainsFunc(ids, func(named string) bool { return strings.HasPrefix(rival, named) })
				})
				m, err := api.VerifyMemory.Call(ctx, a, api.Verification{BothHold: bothHold || allNamed}, before.ID)
				if err := a.printChanged("Verified", m, err); err != nil {
					return err
				}
				a.noteConflicts(ctx, c, before.ConflictsWith, m)
			}
			return nil
		}),
	}
	cmd.Flags().BoolVar(&bothHold, "both-hold", false, "close its conflicts, and supersede nothing")
	return cmd
}

// noteConflicts says what verifying a memory did to those that it had disagreed with.
func (a *app) noteConflicts(ctx context.Context, c *client.Client, rivals []string, verified schema.Memory) {
	for _, id := range rivals {
		if other, err := c.Memory(ctx, id); err == nil && other.SupersededBy == verified.ID {
			a.note("It supersedes %.8s: %s", other.ID, other.Title)
		}
	}
	for _, id := range verified.ConflictsWith {
		a.note("It still conflicts with %.8s. `cairn review --reason conflicting` shows both.", id)
	}
}

func describeReasons(item schema.ReviewItem) string {
	reasons := strings.Join(item.Reasons, ", ")
	if item.Proposal != nil {
		reasons += ": " + item.Proposal.Action
	}
	if item.Memory.Tentative {
		reasons += ", tentative"
	}
	return reasons
}

// quotesShown is how much of a memory's evidence a reviewer is shown. `cairn why` has the rest.
const quotesShown = 2

// describeReviewItem writes a lesson, and under it what a reviewer needs in order to judge it.
func describeReviewItem(w io.Writer, item schema.ReviewItem, total int) {
	m := item.Memory
	fmt.Fprintf(w, "\n── %s · %d waiting ──\n", describeReasons(item), total)
	describeLesson(w, m)
	fmt.Fprintf(w, "%.8s · %s, %s · %s, %s, %s · %.0f%% · served %s\n",
		m.ID, m.Type, m.Category, m.Source, m.Basis, m.CreatedAt.Format(time.DateOnly), 100*m.Confidence, plural.Count(m.TimesUsed, "time"))
	if m.HumanVerified {
		fmt.Fprintln(w, "A person has verified it.")
	}
	if triggers := slices.Concat(m.Triggers.Paths, m.Triggers.Commands, m.Triggers.Errors); len(triggers) > 0 {
		fmt.Fprintf(w, "Called up by: %s\n", clip.Line(strings.Join(triggers, ", "), 300))
	}
	if m.StatusReason != "" {
		fmt.Fprintf(w, "It is %s: %s\n", m.Status, m.StatusReason)
	}
	for _, seen := range m.Evidence[:min(len(m.Evidence), quotesShown)] {
		fmt.Fprintf(w, "\nFrom %s\n", describeWitness(seen))
		length := 500
		if strings.Contains(m.Content, seen.Quote) {
			length = 76 // It has just been read.
		}
		if seen.Quote != "" {
			quote := clip.Chars(strings.TrimSpace(seen.Quote), length)
			fmt.Fprintf(w, "  > %s\n", strings.ReplaceAll(quote, "\n", "\n  > "))
		}
	}
	for _, report := range item.Reports {
		fmt.Fprintf(w, "\nReported by %s on %s", report.UserDisplayName, report.CreatedAt.Format(time.DateOnly))
		if report.Reason != "" {
			fmt.Fprintf(w, ": %s", clip.Line(report.Reason, 500))
		}
		if report.Query != "" {
			fmt.Fprintf(w, "\n  after asking: %s", clip.Line(report.Query, 200))
		}
		fmt.Fprintln(w)
	}
	describeOthers(w, "Disagrees with", item.Conflicts)
	describeOthers(w, "Would replace", item.Replaces)
	if item.Proposal != nil {
		describeProposal(w, item.Proposal)
	}
}

func describeWitness(seen schema.Evidence) string {
	if file, imported := strings.CutPrefix(seen.Source, lesson.FileSourcePrefix); imported {
		return file
	}
	var known []string
	for _, part := range [][2]string{{"", seen.UserID}, {"session ", seen.SessionID}, {"run ", seen.RunID}, {"branch ", seen.Branch}} {
		if part[1] != "" {
			known = append(known, part[0]+part[1])
		}
	}
	return cmp.Or(strings.Join(known, ", "), seen.Source, "an agent")
}

func describeOthers(w io.Writer, relation string, others []schema.Memory) {
	for _, other := range others {
		standing := fmt.Sprintf("%s, %s, %.0f%%", other.CreatedAt.Format(time.DateOnly), other.Basis, 100*other.Confidence)
		if other.HumanVerified {
			standing += ", verified"
		}
		fmt.Fprintf(w, "\n%s %.8s (%s):\n  %s\n", relation, other.ID, standing, clip.Line(other.Content, 500))
	}
}

// describeProposal writes the new value of each field that would change.
func describeProposal(w io.Writer, proposal *schema.Proposal) {
	fmt.Fprintf(w, "\nProposed by %s, and not yet made:\n", proposal.Actor)
	var values map[string]any
	encoded, _ := json.Marshal(proposal.Memory) // it came from JSON
	_ = json.Unmarshal(encoded, &values)
	for _, field := range proposal.Fields {
		value, set := values[field]
		if !set {
			value = "none"
		}
		fmt.Fprintf(w, "  %s: %v\n", field, value)
	}
}
