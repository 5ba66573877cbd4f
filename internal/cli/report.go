package cli

import (
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/internal/lib/clip"
	"github.com/cairn/cairn/internal/protocol/api"
)

func (a *app) reportCommand() *cobra.Command {
	var days int
	cmd := &cobra.Command{
		Use: "report", Short: "Show what learning brought this project, what it kept out, and what it cost", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			report, err := api.GetReport.Call(cmd.Context(), a, api.ReportQuery{Days: days})
			if err != nil {
				return err
			}
			return a.print(report, func(w io.Writer) { writeReport(w, report) })
		},
	}
	cmd.Flags().IntVar(&days, "days", 30, "how far back to count")
	return cmd
}

func writeReport(w io.Writer, r api.Report) {
	line := func(count int, what string) { fmt.Fprintf(w, "%9d  %s\n", count, what) }

	fmt.Fprintf(w, "Since %s\n\nTurns\n", r.Since.Local().Format(time.DateOnly))
	line(r.Turns.Seen, "seen")
	line(r.Turns.Kept, "kept")
	for _, skip := range r.Turns.Skipped {
		line(skip.Turns, "skipped: "+skip.Explanation)
	}

	fmt.Fprintln(w, "\nMemories")
	line(r.Memories.Created, "created")
	line(r.Memories.Used, "of them served at least once")
	line(r.Memories.Withheld, "withheld for review")
	line(r.Memories.Retired, "superseded, stale or deleted")

	fmt.Fprintln(w, "\nTold to agents")
	line(r.Served.Cues, "cues")
	line(r.Served.Briefings, "briefings")
	line(r.Served.Tokens, "tokens, estimated")

	fmt.Fprintln(w, "\nLanguage model")
	line(r.Model.Calls, "calls")
	if r.Model.Calls > 0 {
		line(r.Model.InputTokens, "tokens in")
		line(r.Model.OutputTokens, "tokens out")
	}

	fmt.Fprintln(w, "\nFailures that came back after their fix was known")
	if len(r.Recurrences) == 0 {
		fmt.Fprintf(w, "%9s\n", "none")
	}
	for _, again := range r.Recurrences {
		line(again.Times, fmt.Sprintf("%.8s  %s", again.MemoryID, clip.Line(again.Title, 100)))
	}
}
