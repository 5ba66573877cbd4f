package cli

import (
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/internal/lib/clip"
	"github.com/cairn/cairn/pkg/client"
	"github.com/cairn/cairn/pkg/schema"
)

const maxQueryBytes = 1 << 20

func (a *app) cuesCommand() *cobra.Command {
	var request schema.CueRequest
	cmd := &cobra.Command{
		Use: "cues [PROMPT]", Short: "Search for a prompt, a file or a command, as an agent or its hook would",
		Example: `  cairn cues "why does the webhook run twice?" --explain
  cairn cues --unasked --edited --file src/billing/charge.go`,
		RunE: a.withClient(func(ctx context.Context, c *client.Client, args []string) (err error) {
			if len(args) > 0 || len(request.Files) == 0 && request.Command == "" && request.Error == "" {
				if request.Query, err = a.text(args, "prompt", maxQueryBytes); err != nil {
					return err
				}
			}
			reply, err := c.Cues(ctx, request)
			if err != nil {
				return err
			}
			if len(reply.Cues) == 0 && !a.json && !request.Explain {
				a.note("Nothing in project %s is relevant. --explain says why.", c.Project())
			}
			return a.table(reply, func(w io.Writer) {
				if reply.Text != "" {
					fmt.Fprintln(w, strings.ReplaceAll(reply.Text, "\t", "    "))
				}
				if request.Explain {
					explainCues(w, reply.Cues)
					explainSilence(w, reply.Explanation)
				}
			})
		}),
	}
	flags := cmd.Flags()
	flags.StringArrayVar(&request.Files, "file", nil, "a file that is being read or edited")
	flags.StringVar(&request.Command, "command", "", "a command that is being run")
	flags.StringVar(&request.Error, "error", "", "an error that was met")
	flags.StringVar((*string)(&request.Type), "type", "", "only this type")
	flags.StringVar(&request.Category, "category", "", "only this category")
	flags.StringSliceVar(&request.Tags, "tag", nil, "only those with all of these tags")
	flags.IntVar(&request.Limit, "limit", 0, "how many at most (default: the retrieval_num_results setting)")
	flags.IntVar(&request.MaxTokens, "max-tokens", 0, "a budget for the text")
	flags.StringVar(&request.AgentType, "agent-type", os.Getenv("CAIRN_AGENT_TYPE"), "ask as an agent of this type")
	flags.StringVar(&request.SessionID, "session", "", "leave out what this session has been shown")
	flags.BoolVar(&request.Unasked, "unasked", false, "show only what a hook would offer")
	flags.BoolVar(&request.Edited, "edited", false, "with --unasked: the files were changed, not just read")
	flags.BoolVar(&request.Explain, "explain", false, "show the parts of each score, and why the nearest others were left out")
	return cmd
}

func explainCues(w io.Writer, cues []schema.Cue) {
	if len(cues) == 0 {
		return
	}
	all := map[string]float64{}
	for _, cue := range cues {
		maps.Copy(all, cue.Explain)
	}
	parts := slices.Sorted(maps.Keys(all))
	fmt.Fprintf(w, "\nid\tscore\t%s\n", strings.Join(parts, "\t"))
	for _, cue := range cues {
		fmt.Fprintf(w, "%.8s\t%.3f", cue.ID, cue.Score)
		for _, part := range parts {
			fmt.Fprintf(w, "\t%+.3f", cue.Explain[part])
		}
		fmt.Fprintln(w)
	}
}

func explainSilence(w io.Writer, e *schema.Explanation) {
	if e == nil {
		return
	}
	if e.Silence != "" {
		fmt.Fprintln(w, "No cues.", e.Detail)
	}
	if len(e.Nearest) > 0 {
		fmt.Fprintln(w, "\nleft out\tscore\tbar\twhy\ttitle")
	}
	for _, n := range e.Nearest {
		why := strings.ReplaceAll(string(n.Silence), "_", " ")
		fmt.Fprintf(w, "%.8s\t%.3f\t%.3f\t%s\t%s\n", n.MemoryID, n.Score, n.Bar, why, clip.Line(n.Title, 60))
	}
}

func (a *app) briefCommand() *cobra.Command {
	var request schema.BriefingRequest
	cmd := &cobra.Command{
		Use: "brief", Short: "Show what an agent is told when it starts", Args: cobra.NoArgs,
		RunE: a.withClient(func(ctx context.Context, c *client.Client, _ []string) error {
			request.Unasked = request.Limit == 0 && request.MaxTokens == 0
			briefing, err := c.Briefing(ctx, request)
			if err != nil {
				return err
			}
			if briefing.Omitted > 0 {
				defer a.note("%d more were left out: raise --limit and --max-tokens to see them.", briefing.Omitted)
			} else if len(briefing.Memories) == 0 {
				a.note("Project %s has nothing to brief on.", c.Project())
			}
			return a.print(briefing, func(w io.Writer) {
				if briefing.Text != "" {
					fmt.Fprintln(w, briefing.Text)
				}
			})
		}),
	}
	flags := cmd.Flags()
	flags.StringVar(&request.Category, "category", "", "only this category")
	flags.IntVar(&request.Limit, "limit", 0, "how many memories at most (default: a hook's 12, or 20 with --max-tokens)")
	flags.IntVar(&request.MaxTokens, "max-tokens", 0, "a budget for the text (default: a hook's 700, or 600 with --limit)")
	flags.StringVar(&request.AgentType, "agent-type", os.Getenv("CAIRN_AGENT_TYPE"), "ask as an agent of this type")
	flags.StringVar(&request.SessionID, "session", "", "brief this session, which may then be shown its cues again")
	return cmd
}

func (a *app) historyCommand() *cobra.Command {
	var request schema.HistoryRequest
	var asOf string
	cmd := &cobra.Command{
		Use: "history [QUERY]", Short: "Search past conversations with agents",
		Example: `  cairn history "what did we decide about retries last week?"`,
		RunE: a.withClient(func(ctx context.Context, c *client.Client, args []string) (err error) {
			if request.Query, err = a.text(args, "query", maxQueryBytes); err != nil {
				return err
			}
			if request.AsOf, err = parseAsOf(asOf); err != nil {
				return err
			}
			reply, err := c.SearchHistory(ctx, request)
			if err != nil {
				return err
			}
			if len(reply.Results) == 0 {
				a.note("No turn that you may see in project %s matches.", c.Project())
			}
			return a.print(reply, func(w io.Writer) { describeTurns(w, reply.Results) })
		}),
	}
	cmd.Flags().IntVar(&request.Limit, "limit", 5, "how many turns at most")
	cmd.Flags().StringVar(&asOf, "as-of", "", `the date or RFC 3339 time that "last week" counts from (default: now)`)
	return cmd
}

// parseAsOf gives the local time when text is empty, so that "yesterday" is the person's own.
func parseAsOf(text string) (*time.Time, error) {
	if text == "" {
		return new(time.Now()), nil
	}
	if day, err := time.ParseInLocation(time.DateOnly, text, time.Local); err == nil {
		return new(day.Add(12 * time.Hour)), nil
	}
	moment, err := time.Parse(time.RFC3339, text)
	if err != nil {
		return nil, fmt.Errorf("--as-of %q is neither a date, such as 2026-03-01, nor an RFC 3339 time", text)
	}
	return &moment, nil
}

func describeTurns(w io.Writer, turns []schema.HistoryResult) {
	for _, turn := range turns {
		heading := turn.Time.Local().Format("2006-01-02 15:04")
		if turn.SessionID != "" {
			heading += "  session " + turn.SessionID
		}
		fmt.Fprintf(w, "%s\n    %s\n\n", heading, strings.ReplaceAll(strings.ReplaceAll(turn.Text, "\r", ""), "\n", "\n    "))
	}
}
