package cli

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/internal/client/checkout"
	"github.com/cairn/cairn/internal/lib/clip"
	"github.com/cairn/cairn/internal/protocol/api"
	"github.com/cairn/cairn/pkg/client"
	"github.com/cairn/cairn/pkg/schema"
)

const checkBatch = 200

const awaitsReview = "This project reviews changes first: they take effect once approved in `cairn review`."

type checkOutcome struct {
	Commit string `json:"commit"`
	// Confirmed counts the memories that a committed rule file states. Nothing else in a checkout can confirm a claim.
	Confirmed int `json:"confirmed"`
	// Unchanged and Changed count those whose code is there, by whether it has changed since they were learnt.
	Unchanged int            `json:"unchanged"`
	Changed   int            `json:"changed"`
	Stale     int            `json:"stale"`
	Untested  int            `json:"untested"`
	Changes   []checkedEntry `json:"changes"`
	// AwaitsReview says that the changes are only proposed.
	AwaitsReview bool `json:"awaits_review,omitempty"`
}

type checkedEntry struct {
	ID     string `json:"id"`
	Title  string `json:"title"`
	Change string `json:"change"`
	Detail string `json:"detail"`
}

func (a *app) checkCommand() *cobra.Command {
	var dryRun, force bool
	cmd := &cobra.Command{
		Use: "check", Short: "Test memories against this checkout of the default branch", Args: cobra.NoArgs,
		Long: "Mark stale the memories whose files or symbols are gone from this commit, and follow renames. " +
			"A checkout that is behind its upstream changes nothing.",
		RunE: a.withClient(func(ctx context.Context, c *client.Client, _ []string) error {
			root, err := repositoryRoot()
			if err == nil {
				err = a.requireCheckable(ctx, root, force, dryRun)
			}
			if err != nil {
				return err
			}
			memories, err := checkable(ctx, c)
			if err != nil {
				return err
			}
			report, err := checkout.Check(ctx, root, memories)
			var reply schema.CheckReply
			if err == nil && !dryRun {
				reply, err = a.sendCheck(ctx, report)
			}
			if err != nil {
				return err
			}
			report.Findings = slices.DeleteFunc(report.Findings, func(f schema.Finding) bool { return slices.Contains(reply.Skipped, f.ID) })
			outcome := summarizeCheck(memories, report)
			outcome.AwaitsReview = reply.AwaitsReview && len(outcome.Changes) > 0
			return a.table(outcome, func(w io.Writer) {
				for _, entry := range outcome.Changes {
					fmt.Fprintf(w, "%s\t%.8s\t%s\t%s\n", entry.Change, entry.ID, clip.Line(entry.Title, 50), entry.Detail)
				}
				fmt.Fprintf(w, "At %.8s: %d stale, %d confirmed by a rule file, ", outcome.Commit, outcome.Stale, outcome.Confirmed)
				fmt.Fprintf(w, "%d whose code is as it was, %d whose code has changed, ", outcome.Unchanged, outcome.Changed)
				fmt.Fprintf(w, "%d with nothing to test.\n", outcome.Untested)
				if dryRun {
					fmt.Fprintln(w, "Nothing was changed.")
				} else if outcome.AwaitsReview {
					fmt.Fprintln(w, awaitsReview)
				}
			})
		}),
	}
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "only report")
	cmd.Flags().BoolVar(&force, "force", false, "take this branch as the default one")
	return cmd
}

// requireCheckable refuses a checkout in which code may be missing only for now. A dry run is just warned.
func (a *app) requireCheckable(ctx context.Context, root string, force, dryRun bool) error {
	if !force && !dryRun {
		if err := checkout.RequireDefaultBranch(ctx, root); err != nil {
			return err
		}
	}
	warning, err := checkout.RequireUpToDate(ctx, root)
	switch {
	case err != nil && !dryRun:
		return fmt.Errorf("nothing was changed: %w", err)
	case err != nil:
		a.note("Warning: %v", err)
	case warning != "":
		a.note("%s", warning)
	}
	return nil
}

// checkable leaves out global memories, which are about no one repository.
func checkable(ctx context.Context, c *client.Client) (memories []schema.Memory, err error) {
	for _, status := range []schema.Status{schema.StatusActive, schema.StatusStale} {
		for filter := (schema.MemoryFilter{Status: status, Limit: checkBatch}); ; {
			page, err := c.Memories(ctx, filter)
			if err != nil {
				return nil, err
			}
			memories = append(memories, slices.DeleteFunc(page.Memories, func(m schema.Memory) bool { return m.Scope == schema.ScopeGlobal })...)
			if filter.Cursor = page.NextCursor; filter.Cursor == "" {
				break
			}
		}
	}
	return memories, nil
}

// sendCheck sends the findings in batches, and joins the replies.
func (a *app) sendCheck(ctx context.Context, report schema.CheckReport) (all schema.CheckReply, err error) {
	for batch := range slices.Chunk(report.Findings, checkBatch) {
		reply, err := api.ReportCheck.Call(ctx, a, schema.CheckReport{Commit: report.Commit, Findings: batch})
		if err != nil {
			return all, err
		}
		all.Skipped = append(all.Skipped, reply.Skipped...)
		all.AwaitsReview = reply.AwaitsReview
	}
	return all, nil
}

func summarizeCheck(memories []schema.Memory, report schema.CheckReport) checkOutcome {
	byID := make(map[string]schema.Memory, len(memories))
	for _, memory := range memories {
		byID[memory.ID] = memory
	}
	outcome := checkOutcome{Commit: report.Commit, Untested: len(memories) - len(report.Findings), Changes: []checkedEntry{}}
	for _, finding := range report.Findings {
		memory := byID[finding.ID]
		changed := func(change, detail string) {
			outcome.Changes = append(outcome.Changes, checkedEntry{memory.ID, memory.Title, change, detail})
		}
		if finding.Gone != "" {
			outcome.Stale++
			if memory.Status != schema.StatusStale {
				changed("stale", finding.Gone)
			}
			continue
		}
		switch {
		case len(finding.RuleFiles) > 0:
			outcome.Confirmed++
		case finding.Changed:
			outcome.Changed++
		default:
			outcome.Unchanged++
		}
		if memory.Status == schema.StatusStale {
			changed("restored", "its code is back")
		}
		for _, old := range slices.Sorted(maps.Keys(finding.Renames)) {
			changed("renamed", old+" → "+finding.Renames[old])
		}
	}
	return outcome
}
