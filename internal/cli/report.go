package cli

import (
	"cmp"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/internal/lib/clip"
	"github.com/cairn/cairn/internal/lib/plural"
	"github.com/cairn/cairn/internal/protocol/api"
)

func (a *app) reportCommand() *cobra.Command {
	var days int
	cmd := &cobra.Command{
		Use: "report", Short: "Show what helped, what was noise, what it cost, and what still recurs", Args: cobra.NoArgs,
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
	fmt.Fprintf(w, "Since %s\n", r.Since.Local().Format(time.DateOnly))
	writeOutcomes(w, r)
	writeRecurring(w, r)
	writeCost(w, r)
	writeIntake(w, r)
}

func reportLine(w io.Writer, count int, what string) { fmt.Fprintf(w, "%9d  %s\n", count, what) }

func reportMemories(w io.Writer, heading string, list []api.Recurrence) {
	fmt.Fprintf(w, "\n%s\n", heading)
	if len(list) == 0 {
		fmt.Fprintf(w, "%9s\n", "none")
	}
	for _, item := range list {
		reportLine(w, item.Times, fmt.Sprintf("%.8s  %s", item.MemoryID, clip.Line(item.Title, 100)))
	}
}

func writeOutcomes(w io.Writer, r api.Report) {
	v := r.Verdicts
	fmt.Fprintln(w, "\nHow memories turned out, once for each session that was shown one")
	if v.Helped+v.Unused+v.Irrelevant+v.Wrong == 0 {
		reportLine(w, v.Unjudged, "not judged, so nothing is known of whether they helped. Verdicts come from `cairn reflect`.")
	} else {
		reportLine(w, v.Helped, "helped")
		reportLine(w, v.Unused, "fitted, and were not needed")
		reportLine(w, v.Irrelevant, "irrelevant")
		reportLine(w, v.Wrong, "wrong")
		reportLine(w, v.Unjudged, "not judged")
		reportMemories(w, "What helped", r.Helped)
		reportMemories(w, "What was noise", r.Noise)
	}
	if v.Likes+v.Dislikes > 0 {
		fmt.Fprintln(w, "\nPeople's votes")
		reportLine(w, v.Likes, "up")
		reportLine(w, v.Dislikes, "down")
	}
}

func writeRecurring(w io.Writer, r api.Report) {
	reportMemories(w, "Failures that came back after their fix was known", r.Recurrences)
	reportMemories(w, "Rules that a person had to state again", r.Restated)
	fmt.Fprintln(w, "\nWhat recurs with no memory")
	if len(r.Unlearnt) == 0 {
		fmt.Fprintf(w, "%9s\n", "none")
	}
	for _, item := range r.Unlearnt {
		reportLine(w, item.Times, clip.Line(cmp.Or(item.What, "(in other people's sessions)"), 110))
	}
}

func writeCost(w io.Writer, r api.Report) {
	fmt.Fprintln(w, "\nCost: what agents were told")
	reportLine(w, r.Served.Tokens, "tokens, estimated")
	if r.Served.Sessions > 0 {
		reportLine(w, r.Served.TokensASession, "tokens a session, over "+plural.Count(r.Served.Sessions, "session"))
	}
	reportLine(w, r.Served.Briefings, "briefings")
	reportLine(w, r.Served.Cues, "cues")
	reportLine(w, r.Served.Guards, "commands stopped by a guard")
	reportLine(w, r.Served.Notices, "recall notices")

	fmt.Fprintln(w, "\nCost: reflection")
	for _, use := range r.Reflection.Runners {
		tokens := fmt.Sprintf("%d tokens in, %d out", use.InputTokens, use.OutputTokens)
		reportLine(w, use.Answered, fmt.Sprintf("requests answered by %s, and %d failed: %s", use.Runner, use.Failed, tokens))
	}
	reportLine(w, r.Reflection.Backlog, "sessions are due, and have not been reflected on")
	if r.Model.Calls > 0 {
		reportLine(w, r.Model.Calls, fmt.Sprintf("calls to the server's model: %d tokens in, %d out", r.Model.InputTokens, r.Model.OutputTokens))
	}
}

func writeIntake(w io.Writer, r api.Report) {
	fmt.Fprintln(w, "\nTurns")
	reportLine(w, r.Turns.Seen, "seen")
	reportLine(w, r.Turns.Kept, "kept")
	for _, skip := range r.Turns.Skipped {
		reportLine(w, skip.Turns, "skipped: "+skip.Explanation)
	}

	fmt.Fprintln(w, "\nMemories")
	reportLine(w, r.Memories.Created, "created")
	reportLine(w, r.Memories.Withheld, "withheld for review")
	reportLine(w, r.Memories.Retired, "superseded, stale or deleted")
}
