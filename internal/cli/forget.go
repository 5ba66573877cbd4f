package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/internal/lib/plural"
	"github.com/cairn/cairn/pkg/client"
	"github.com/cairn/cairn/pkg/schema"
)

// addTriageFlags adds the filters that list, review and forget share.
func addTriageFlags(cmd *cobra.Command, filter *schema.MemoryFilter) {
	flags := cmd.Flags()
	flags.BoolVar(&filter.Unverified, "unverified", false, "only those that no person has verified")
	flags.BoolVar(&filter.Tentative, "tentative", false, "only those that rest on one session's narration")
	flags.StringVar((*string)(&filter.Source), "source", "", "only those from agent, manual, distiller or import")
	flags.StringVar(&filter.OlderThan, "older-than", "", "only those older than this, such as 12h, 30d or 2w")
	flags.StringVar(&filter.NewerThan, "newer-than", "", "only those newer than this")
}

func (a *app) forgetCommand() *cobra.Command {
	var filter schema.MemoryFilter
	var yes bool
	cmd := &cobra.Command{
		Use: "forget [ID...]", Short: "Delete memories, by id or by filters; restore undoes it",
		Long: "Delete memories. With filters it first lists those that match, and deletes them only once you agree, or with --yes.\n" +
			"A writer can delete their own entries; any other memory needs the reviewer role.",
		Example:           "  cairn forget 3fa85f64\n  cairn forget --unverified --source agent --older-than 90d",
		ValidArgsFunction: a.completeIDs(schema.StatusActive),
		RunE: a.withClient(func(ctx context.Context, c *client.Client, ids []string) error {
			filtered := filter != schema.MemoryFilter{}
			if filtered == (len(ids) > 0) {
				return errors.New("give either ids or filters, such as --unverified --older-than 90d")
			}
			if filtered {
				return a.forgetMatching(ctx, c, filter, yes)
			}
			return a.changeEach(ctx, c, ids, "Deleted", (*client.Client).DeleteMemory)
		}),
	}
	addTriageFlags(cmd, &filter)
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "delete what the filters match without asking")
	return cmd
}

// forgetting is what filters matched, and the ids of those that were then deleted.
type forgetting struct {
	Memories []schema.Memory `json:"memories"`
	Deleted  []string        `json:"deleted"`
}

// forgetMatching deletes only the memories that it has listed, whatever has come to match since.
func (a *app) forgetMatching(ctx context.Context, c *client.Client, filter schema.MemoryFilter, yes bool) error {
	listed, err := listMemories(ctx, c, filter, 0)
	if err != nil {
		return err
	}
	outcome := forgetting{Deleted: []string{}}
	outcome.Memories = slices.DeleteFunc(listed.Memories, func(m schema.Memory) bool { return m.Status == schema.StatusSuperseded })
	matched := plural.Count(len(outcome.Memories), "memory")
	if !a.json {
		if err := a.table(nil, func(w io.Writer) { writeMemoryRows(w, outcome.Memories) }); err != nil {
			return err
		}
	}
	var refusals error
	switch {
	case len(outcome.Memories) == 0:
		a.note("No memories match in project %s.", c.Project())
	case !yes && !a.agrees(ctx, "Delete "+matched+"?"):
		a.note("Nothing was deleted. --yes would delete %s.", matched)
	default:
		outcome.Deleted, refusals = deleteAll(ctx, c, outcome.Memories)
		a.note("Deleted %d of %s. `cairn restore ID` brings one back.", len(outcome.Deleted), matched)
	}
	return errors.Join(refusals, a.print(outcome, func(io.Writer) {}))
}

// agrees asks a person at a terminal. Anyone else has not agreed.
func (a *app) agrees(ctx context.Context, question string) bool {
	if a.json || !isTerminal(a.stdin) {
		return false
	}
	answer, _ := a.keyboard().line(ctx, question+" [y/N]")
	return strings.EqualFold(answer, "y") || strings.EqualFold(answer, "yes")
}

// deleteAll goes on past a memory that the caller may not delete, and stops at any other failure.
func deleteAll(ctx context.Context, c *client.Client, doomed []schema.Memory) (deleted []string, refusal error) {
	deleted = []string{}
	for _, m := range doomed {
		_, err := c.DeleteMemory(ctx, m.ID)
		if err == nil {
			deleted = append(deleted, m.ID)
			continue
		}
		refusal = fmt.Errorf("delete %.8s: %w", m.ID, err)
		if problem, ok := errors.AsType[*schema.Problem](err); !ok || problem.Status != http.StatusForbidden {
			break
		}
	}
	return deleted, refusal
}
