package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/internal/domain/failure"
	"github.com/cairn/cairn/internal/lib/clip"
	"github.com/cairn/cairn/internal/lib/envscrub"
	"github.com/cairn/cairn/internal/lib/textfile"
	"github.com/cairn/cairn/internal/protocol/api"
	"github.com/cairn/cairn/pkg/events"
	"github.com/cairn/cairn/pkg/schema"
)

// oversizeEnd is how much is used of a log that is over the limit. A failure is near the end, and a step is waiting.
const oversizeEnd = 4 << 20

// diagnosis is what went wrong in a log, and what Cairn knows of it.
type diagnosis struct {
	Failures []schema.LogFailure `json:"failures"`
	// Known holds the memories that this very error calls up. Related is filled only when there are none.
	Known   []schema.Cue `json:"known"`
	Related []schema.Cue `json:"related"`
	// endedAlike says that the related memories are of failures with the same summary line, such as an exit code.
	endedAlike bool
}

func (a *app) fixCommand() *cobra.Command {
	return &cobra.Command{
		Use: "fix [ERROR]", Short: "Read an error or a log, and show what fixed it before",
		Example: "  go test ./... 2>&1 | cairn fix",
		RunE: func(cmd *cobra.Command, args []string) error {
			source := a.stdin
			switch {
			case len(args) == 0 && isTerminal(a.stdin):
				return errors.New("give the error as an argument, or on standard input\n  For example: go test ./... 2>&1 | cairn fix")
			case len(args) > 1 || len(args) == 1 && args[0] != "-":
				source = strings.NewReader(strings.Join(args, " "))
			}
			tail, err := readLogEnd(source)
			if err != nil {
				return err
			}
			found := findFailures(a.logText(tail))
			if len(found) == 0 {
				return errors.New("the input is empty\n  Most tools write errors to stderr: add 2>&1 before the pipe")
			}
			d, err := a.diagnose(cmd.Context(), found)
			if err != nil {
				return err
			}
			if len(d.Known)+len(d.Related) == 0 {
				a.note("No fix is known for: %s", found[0].Title)
			}
			return a.print(d, d.writeAdvice)
		},
	}
}

func readLogEnd(source io.Reader) (*failure.Tail, error) {
	tail := &failure.Tail{Limit: events.MaxLogBytes}
	if _, err := io.Copy(tail, textfile.NewReader(source)); err != nil {
		return nil, fmt.Errorf("read the log: %w", err)
	}
	return tail, nil
}

// logText gives a log as text within the size limit, without this environment's secrets.
func (a *app) logText(tail *failure.Tail) string {
	data, cut := tail.Bytes()
	if cut {
		a.note("cairn: the log is over the limit of 64 MiB, so only its end is used")
		data = data[max(0, len(data)-oversizeEnd):]
		data = data[bytes.IndexByte(data[:min(len(data), 4096)], '\n')+1:]
	}
	var text string
	if utf8.Valid(data) && bytes.IndexByte(data, 0) < 0 {
		text = string(data) // its carriage returns show which progress lines were overwritten
	} else {
		text = strings.ReplaceAll(textfile.Decode(data), "\x00", "")
	}
	return clip.End(envscrub.New(os.Environ()).Text(text), events.MaxLogBytes)
}

func findFailures(log string) []failure.Failure {
	found, _ := failure.FindInFailed(strings.NewReader(log)) // a string cannot fail to read
	return found
}

// diagnose asks about one or more failures. It sends their signatures and the first excerpt, never the whole log.
func (a *app) diagnose(ctx context.Context, found []failure.Failure) (diagnosis, error) {
	d := diagnosis{Known: []schema.Cue{}, Related: []schema.Cue{}}
	var signatures []string
	for _, f := range found {
		d.Failures = append(d.Failures, schema.LogFailure{Signature: f.Signature, Title: f.Title, Excerpt: f.Excerpt})
		signatures = slices.Concat(signatures, f.Signatures(), f.Broader)
	}
	asked := strings.Join(signatures, "\n") + "\n\n" + found[0].Excerpt
	reply, err := api.GetCues.Call(ctx, a, schema.CueRequest{Error: asked, AgentType: os.Getenv("CAIRN_AGENT_TYPE")})
	if err != nil {
		return d, err
	}
	var seen failure.Seen
	seen.AddFailures(found)
	seen.AddLines(found[0].Excerpt)
	byLikeness := map[failure.Likeness][]schema.Cue{}
	for _, cue := range reply.Cues {
		likeness := seen.MatchAny(cue.Triggers.Errors)
		byLikeness[likeness] = append(byLikeness[likeness], cue)
	}
	switch {
	case len(byLikeness[failure.Same]) > 0:
		d.Known = byLikeness[failure.Same]
	case len(byLikeness[failure.Alike]) > 0:
		d.Related, d.endedAlike = byLikeness[failure.Alike], true
	default:
		d.Related = append(d.Related, reply.Cues...)
	}
	return d, nil
}

// advice gives the memories to show, under a heading that says how well they fit.
func (d diagnosis) advice() (heading string, cues []schema.Cue) {
	if len(d.Known) > 0 {
		return "Cairn has seen this failure before:", d.Known
	}
	if d.endedAlike {
		return "Cairn cannot tell whether this is the same failure. These ended with the same message:", d.Related
	}
	return "Cairn has not seen this failure before. These may be related:", d.Related
}

func (d diagnosis) writeAdvice(w io.Writer) {
	heading, cues := d.advice()
	if len(cues) > 0 {
		fmt.Fprintln(w, heading)
	}
	for _, cue := range cues {
		fmt.Fprintf(w, "\n%s %s (%s)\n%s\n", cue.Type.Icon(), cue.Title, cue.ID, cue.Content)
	}
}

// summary is Markdown for a CI job's page. Logs and memories are quoted as code, so that they stay text.
func (d diagnosis) summary(answered bool) string {
	quoted := func(text string) string {
		return "    " + strings.ReplaceAll(printable(text), "\n", "\n    ") + "\n\n"
	}
	page := "### Why this step failed\n\n" + quoted(d.Failures[0].Excerpt)
	heading, cues := d.advice()
	switch {
	case !answered:
		return page + "Cairn could not be asked for a fix.\n\n"
	case len(cues) == 0:
		return page + "Cairn knows no fix yet. It will learn the one that makes this job pass.\n\n"
	}
	page += heading + "\n\n"
	for _, cue := range cues {
		page += quoted(fmt.Sprintf("%s %s (%s)\n\n%s", cue.Type.Icon(), cue.Title, cue.ID, cue.Content))
	}
	return page
}
