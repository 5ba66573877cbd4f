package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/internal/client/checkout"
	"github.com/cairn/cairn/internal/lib/clip"
	"github.com/cairn/cairn/internal/protocol/api"
	"github.com/cairn/cairn/pkg/client"
	"github.com/cairn/cairn/pkg/schema"
)

const checkBatch = 200

type checkOutcome struct {
	Commit    string         `json:"commit"`
	Confirmed int            `json:"confirmed"`
	Stale     int            `json:"stale"`
	Untested  int            `json:"untested"`
	Changes   []checkedEntry `json:"changes"`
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
		Long: "Mark stale the memories whose files or symbols are gone from this commit, follow renames, and confirm the rest.",
		RunE: a.withClient(func(ctx context.Context, c *client.Client, _ []string) error {
			root, err := repositoryRoot()
			if err == nil && !force && !dryRun {
				err = checkout.RequireDefaultBranch(ctx, root)
			}
			if err != nil {
				return err
			}
			memories, err := checkable(ctx, c)
			if err != nil {
				return err
			}
			report, err := checkout.Check(ctx, root, memories)
			if err == nil && !dryRun {
				report, err = a.sendCheck(ctx, report)
			}
			if err != nil {
				return err
			}
			outcome := summarizeCheck(memories, report)
			return a.table(outcome, func(w io.Writer) {
				for _, entry := range outcome.Changes {
					fmt.Fprintf(w, "%s\t%.8s\t%s\t%s\n", entry.Change, entry.ID, clip.Line(entry.Title, 50), entry.Detail)
				}
				fmt.Fprintf(w, "At %.8s: %d confirmed, %d stale, %d with nothing to test.\n", outcome.Commit, outcome.Confirmed, outcome.Stale, outcome.Untested)
				if dryRun {
					fmt.Fprintln(w, "Nothing was changed.")
				}
			})
		}),
	}
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "only report")
	cmd.Flags().BoolVar(&force, "force", false, "take this branch as the default one")
	return cmd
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

// sendCheck returns the findings that the server applied.
func (a *app) sendCheck(ctx context.Context, report schema.CheckReport) (schema.CheckReport, error) {
	var skipped []string
	for batch := range slices.Chunk(report.Findings, checkBatch) {
		reply, err := api.ReportCheck.Call(ctx, a, schema.CheckReport{Commit: report.Commit, Findings: batch})
		if err != nil {
			return report, err
		}
		skipped = append(skipped, reply.Skipped...)
	}
	report.Findings = slices.DeleteFunc(report.Findings, func(f schema.Finding) bool { return slices.Contains(skipped, f.ID) })
	return report, nil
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
			if outcome.Stale++; memory.Status != schema.StatusStale {
				changed("stale", finding.Gone)
			}
			continue
		}
		if outcome.Confirmed++; memory.Status == schema.StatusStale {
			changed("restored", "its code is back")
		}
		for _, old := range slices.Sorted(maps.Keys(finding.Renames)) {
			changed("renamed", old+" → "+finding.Renames[old])
		}
	}
	return outcome
}

func (a *app) promoteCommand() *cobra.Command {
	var write bool
	var file string
	cmd := &cobra.Command{
		Use: "promote ID", Short: "Propose a lesson as a change to AGENTS.md", Args: cobra.ExactArgs(1),
		Long: "Print a patch that adds a lesson to the nearest AGENTS.md. Apply it with --write, or with `git apply`.",
		RunE: a.withClient(func(ctx context.Context, c *client.Client, args []string) error {
			root, err := repositoryRoot()
			if err != nil {
				return err
			}
			memory, err := c.Memory(ctx, args[0])
			if err != nil {
				return err
			}
			if memory.Status != schema.StatusActive {
				return fmt.Errorf("memory %.8s is %s\n  If it holds, run `cairn restore %.8s` first", memory.ID, memory.Status, memory.ID)
			}
			proposal, err := checkout.Propose(root, file, memory)
			if errors.Is(err, checkout.ErrPresent) {
				a.note("%s already holds this lesson.", proposal.File)
				return a.print(proposal, func(io.Writer) {})
			}
			if err == nil && write {
				err = proposal.Apply()
			}
			if err != nil {
				return fmt.Errorf("change %s: %w", proposal.File, err)
			}
			if write {
				defer a.note("Changed %s. Review it and commit it.", proposal.File)
			} else {
				defer a.note("Nothing was changed. Add --write to apply this.")
			}
			if !a.json && !isTerminal(a.stdout) { // A patch must keep its carriage returns.
				_, err := io.WriteString(a.stdout, proposal.Diff)
				return err
			}
			return a.print(proposal, func(w io.Writer) { fmt.Fprint(w, strings.ReplaceAll(proposal.Diff, "\r", "")) })
		}),
	}
	cmd.Flags().BoolVar(&write, "write", false, "change the file")
	cmd.Flags().StringVar(&file, "file", "", "another rule file, from the repository's root")
	return cmd
}
