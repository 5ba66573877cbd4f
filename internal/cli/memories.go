package cli

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/internal/domain/label"
	"github.com/cairn/cairn/internal/lib/clip"
	"github.com/cairn/cairn/internal/lib/envscrub"
	"github.com/cairn/cairn/internal/lib/plural"
	"github.com/cairn/cairn/internal/protocol/api"
	"github.com/cairn/cairn/pkg/client"
	"github.com/cairn/cairn/pkg/schema"
)

const maxPage = 200

func (a *app) rememberCommand() *cobra.Command {
	var entry schema.NewMemory
	cmd := &cobra.Command{
		Use: "remember [TEXT]", Short: "Save a lesson of your own",
		Example: `  cairn remember "Money is kept in integer cents." --category schema`,
		RunE: a.withClient(func(ctx context.Context, _ *client.Client, args []string) (err error) {
			if entry.Content, err = a.text(args, "lesson", schema.MaxMemoryBytes); err != nil {
				return err
			}
			if entry.Title == "" {
				entry.Title = label.TitleWithin(entry.Content, label.RememberedTitleLength)
			}
			saved, err := api.CreateMemory.Call(ctx, a, entry)
			if err != nil {
				return err
			}
			defer a.noteRedaction(entry.Title+entry.Content, saved.Memory)
			if saved.Merged {
				return a.printChanged("Merged with the same lesson,", saved.Memory, nil)
			}
			return a.printChanged("Saved", saved.Memory, nil)
		}),
	}
	flags := cmd.Flags()
	flags.StringVar((*string)(&entry.Type), "type", string(schema.TypeConvention), "pattern, mistake, convention, dependency, gotcha, success or cue")
	flags.StringVar(&entry.Category, "category", "general", "a built-in category, or your own")
	flags.StringVar(&entry.Title, "title", "", "the title (default: the first sentence)")
	flags.StringSliceVar(&entry.Tags, "tag", nil, "tags")
	flags.StringArrayVar(&entry.AffectedFiles, "file", nil, "a file that it concerns")
	flags.StringArrayVar(&entry.Triggers.Paths, "on-path", nil, "a glob of files that call it up")
	flags.StringArrayVar(&entry.Triggers.Commands, "on-command", nil, "a command prefix that calls it up")
	flags.StringVar((*string)(&entry.Scope), "scope", "", "project (the default), global or personal")
	flags.StringVar(&entry.AgentType, "agent-type", "", "serve it only to agents of this type")
	return cmd
}

func (a *app) listCommand() *cobra.Command {
	var filter schema.MemoryFilter
	var limit int
	cmd := &cobra.Command{
		Use: "list [WORDS]", Short: "List memories, newest first",
		RunE: a.withClient(func(ctx context.Context, c *client.Client, words []string) error {
			filter.Q = strings.Join(words, " ")
			listed, err := listMemories(ctx, c, filter, limit)
			if err != nil {
				return err
			}
			if len(listed.Memories) == 0 {
				a.note("No memories match in project %s.", c.Project())
			} else if listed.NextCursor != "" {
				defer a.note("There are more: --limit 0 lists all.")
			}
			return a.table(listed, func(w io.Writer) { writeMemoryRows(w, listed.Memories) })
		}),
	}
	flags := cmd.Flags()
	flags.StringVar((*string)(&filter.Type), "type", "", "only this type")
	flags.StringVar(&filter.Category, "category", "", "only this category")
	flags.StringVar(&filter.Tag, "tag", "", "only those with this tag")
	flags.StringVar((*string)(&filter.Status), "status", string(schema.StatusActive), "active, proposed, superseded, stale, withheld or deleted")
	addTriageFlags(cmd, &filter)
	flags.StringVar(&filter.AgentType, "agent-type", "", "only those for this type of agent")
	flags.Float64Var(&filter.MinQuality, "min-quality", 0, "only those of at least this quality")
	flags.IntVar(&limit, "limit", 50, "how many to list; 0 for all")
	return cmd
}

// listMemories reads pages until it has limit memories, or with 0 all of them.
func listMemories(ctx context.Context, c *client.Client, filter schema.MemoryFilter, limit int) (schema.MemoryPage, error) {
	listed := schema.MemoryPage{Memories: []schema.Memory{}}
	for {
		filter.Cursor, filter.Limit = listed.NextCursor, maxPage
		if limit > 0 {
			filter.Limit = min(maxPage, limit-len(listed.Memories))
		}
		page, err := c.Memories(ctx, filter)
		listed.Memories, listed.NextCursor = append(listed.Memories, page.Memories...), page.NextCursor
		if err != nil || listed.NextCursor == "" || len(listed.Memories) == limit {
			return listed, err
		}
	}
}

func writeMemoryRows(w io.Writer, listed []schema.Memory) {
	for _, m := range listed {
		title := clip.Line(m.Title, 100)
		if m.Status != schema.StatusActive {
			title += " (" + string(m.Status) + ")"
		}
		fmt.Fprintf(w, "%.8s\t%s\t%s\t%.0f%%\t%s\n", m.ID, m.Type, m.Category, 100*m.Confidence, title)
	}
}

// noteRedaction says so if a saved memory has lost some of the text that was sent.
func (a *app) noteRedaction(sent string, m schema.Memory) {
	if strings.Count(m.Title+m.Content, envscrub.Marker) > strings.Count(sent, envscrub.Marker) {
		a.note("Part of it looked like a secret, and was saved as %s. `cairn show %.8s` has the text.", envscrub.Marker, m.ID)
	}
}

func (a *app) showCommand() *cobra.Command {
	return &cobra.Command{
		Use: "show ID", Short: "Show a memory; an id can be shortened", Args: cobra.ExactArgs(1), ValidArgsFunction: a.completeIDs(schema.StatusActive),
		RunE: a.withClient(func(ctx context.Context, c *client.Client, args []string) error {
			m, err := c.Memory(ctx, args[0])
			if err != nil {
				return err
			}
			return a.print(m, func(w io.Writer) { describe(w, m) })
		}),
	}
}

func describeLesson(w io.Writer, m schema.Memory) {
	fmt.Fprintf(w, "%s %s\n\n%s\n\n", m.Type.Icon(), m.Title, m.Content)
	if m.CodeExample != "" {
		fmt.Fprintf(w, "    %s\n\n", strings.ReplaceAll(m.CodeExample, "\n", "\n    "))
	}
}

// describe writes a whole memory for a person to read.
func describe(w io.Writer, m schema.Memory) {
	describeLesson(w, m)
	confidence := fmt.Sprintf("%.0f%%", 100*m.Confidence)
	if m.HumanVerified {
		confidence += ", verified"
	}
	if m.Tentative {
		confidence += ", tentative"
	}
	for _, field := range [][2]string{
		{"id", m.ID},
		{"kind", fmt.Sprintf("%s, %s, %s scope", m.Type, m.Category, m.Scope)},
		{"status", strings.TrimSuffix(fmt.Sprintf("%s: %s", m.Status, m.StatusReason), ": ")},
		{"confidence", confidence},
		{"source", fmt.Sprintf("%s, %s, %s", m.Source, m.Basis, m.CreatedAt.Format("2006-01-02"))},
		{"used", plural.Count(m.TimesUsed, "time")},
		{"for", m.AgentType},
		{"when", strings.Join(m.AppliesWhen, "; ")},
		{"tags", strings.Join(m.Tags, ", ")},
		{"files", strings.Join(m.AffectedFiles, ", ")},
		{"replaced by", m.SupersededBy},
		{"conflicts", strings.Join(m.ConflictsWith, ", ")},
		{"path", m.Path},
	} {
		if field[1] != "" {
			fmt.Fprintf(w, "%-12s%s\n", field[0], field[1])
		}
	}
}

func (a *app) restoreCommand() *cobra.Command {
	return &cobra.Command{
		Use: "restore ID...", Short: "Serve deleted, superseded, stale or withheld memories again", Args: cobra.MinimumNArgs(1),
		ValidArgsFunction: a.completeIDs(schema.StatusDeleted),
		RunE: a.withClient(func(ctx context.Context, c *client.Client, ids []string) error {
			return a.changeEach(ctx, c, ids, "Restored", (*client.Client).RestoreMemory)
		}),
	}
}

func (a *app) changeEach(ctx context.Context, c *client.Client, ids []string, done string,
	change func(*client.Client, context.Context, string) (schema.Memory, error),
) error {
	for _, id := range ids {
		m, err := change(c, ctx, id)
		if err := a.printChanged(done, m, err); err != nil {
			return err
		}
	}
	return nil
}

func (a *app) printChanged(done string, m schema.Memory, err error) error {
	if err != nil {
		return err
	}
	return a.print(m, func(w io.Writer) { fmt.Fprintf(w, "%s %.8s: %s\n", done, m.ID, m.Title) })
}

// completeIDs offers the shell the newest memories of a status, with their titles.
func (a *app) completeIDs(status schema.Status) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, _ string) (ids []cobra.Completion, _ cobra.ShellCompDirective) {
		if c, err := a.client(); err == nil {
			page, _ := c.Memories(cmd.Context(), schema.MemoryFilter{Status: status, Limit: maxPage})
			for _, m := range page.Memories {
				ids = append(ids, cobra.CompletionWithDesc(fmt.Sprintf("%.8s", m.ID), printable(clip.Line(m.Title, 60))))
			}
		}
		return ids, cobra.ShellCompDirectiveNoFileComp
	}
}
