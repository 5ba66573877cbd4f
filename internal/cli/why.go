package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/internal/lib/clip"
	"github.com/cairn/cairn/pkg/client"
	"github.com/cairn/cairn/pkg/schema"
)

func (a *app) whyCommand() *cobra.Command {
	return &cobra.Command{
		Use: "why ID", Short: "Trace a memory: its evidence, who changed it, and who was shown it", Args: cobra.ExactArgs(1), ValidArgsFunction: a.completeIDs(schema.StatusActive),
		RunE: a.withClient(func(ctx context.Context, c *client.Client, args []string) error {
			p, err := c.Why(ctx, args[0])
			if err != nil {
				return err
			}
			return a.print(p, func(w io.Writer) {
				describe(w, p.Memory)
				describeProvenance(w, p)
			})
		}),
	}
}

func describeProvenance(w io.Writer, p schema.Provenance) {
	if p.Likes+p.Dislikes > 0 {
		fmt.Fprintf(w, "%-12s%d up, %d down\n", "votes", p.Likes, p.Dislikes)
	}
	section(w, "History", p.Audit, func(e schema.AuditEntry) string {
		return fmt.Sprintf("%s  %3.0f%%  %s", moment(e.At), 100*e.Confidence, joinGiven(": ", e.Actor+" "+e.Action, clip.Line(e.Detail, 300)))
	})
	section(w, "Evidence", p.Evidence, func(e schema.Sighting) string {
		origin := joinGiven(", ", e.UserID, labelled("session", e.SessionID), labelled("run", e.RunID), labelled("event", e.EventID), labelled("from", e.Source))
		return joinGiven("\n    ", moment(e.At)+"  "+origin, labelled(">", clip.Line(e.Quote, 300)))
	})
	section(w, "Supersedes", p.Supersedes, func(m schema.Memory) string { return fmt.Sprintf("%.8s  %s", m.ID, m.Title) })
	section(w, "Validations", p.Validations, func(v schema.Validation) string {
		return fmt.Sprintf("%s  %.2f  %s", moment(v.At), v.Score, joinGiven(": ", v.AgentID, clip.Line(v.Notes, 300)))
	})
	section(w, "Shown to", p.Served, func(s schema.Showing) string {
		who := joinGiven(", ", cmp.Or(s.UserID, "an unnamed caller"), labelled("as", s.AgentType), labelled("session", s.SessionID))
		if s.Times > 1 {
			who += fmt.Sprintf(" (%d times since %s)", s.Times, moment(s.FirstAt))
		}
		lines := []string{moment(s.LastAt) + "  " + who, labelled("asked:", clip.Line(s.Query, 120)), labelled("verdict:", s.Verdict)}
		if s.Touched != nil {
			lines = append(lines, labelled("branches:", clip.Line(strings.Join(s.Touched.Branches, ", "), 300)))
			lines = append(lines, labelled("files:", clip.Line(strings.Join(s.Touched.Files, ", "), 1000)))
		}
		if s.Recalled {
			lines = append(lines, "has been told that it no longer holds")
		}
		return joinGiven("\n    ", lines...)
	})
	if more := p.ServedSessions - len(p.Served); more > 0 {
		fmt.Fprintf(w, "  and %d earlier sessions\n", more)
	}
	if len(p.Served) == 0 {
		fmt.Fprintln(w, "\nNo session has been shown it.")
	}
}

func section[T any](w io.Writer, heading string, items []T, line func(T) string) {
	if len(items) > 0 {
		fmt.Fprintf(w, "\n%s\n", heading)
	}
	for _, item := range items {
		fmt.Fprintf(w, "  %s\n", line(item))
	}
}

func moment(t time.Time) string { return t.Local().Format("2006-01-02 15:04") }

func labelled(label, value string) string {
	if value == "" {
		return ""
	}
	return label + " " + value
}

func joinGiven(separator string, parts ...string) string {
	var given []string
	for _, part := range parts {
		if part != "" {
			given = append(given, part)
		}
	}
	return strings.Join(given, separator)
}
