package cli

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/internal/domain/reflection"
	"github.com/cairn/cairn/internal/lib/clip"
	"github.com/cairn/cairn/internal/lib/plural"
	"github.com/cairn/cairn/internal/protocol/api"
)

// relearnOutcome has the sessions that a runner would read in a dry run, and otherwise what it made of them.
type relearnOutcome struct {
	reflection.Relearnt
	DryRun     bool                        `json:"dry_run"`
	ToReflect  []reflection.PlannedSession `json:"to_reflect,omitempty"`
	Reflection *reflectionRun              `json:"reflection,omitempty"`
}

func (a *app) relearnCommand() *cobra.Command {
	var dryRun bool
	cmd := &cobra.Command{
		Use: "relearn", Short: "Go over this project's history again, and clean up what was learnt from it", Args: cobra.NoArgs,
		Long: "Read the project's history with today's classifier: add what it missed, reword what it now puts better, and retire what it\n" +
			"would no longer keep. If there is a runner, it then reflects on your own sessions that no model has read.\n" +
			"What a person wrote, edited or verified is never touched, and `cairn restore` brings back what is retired.",
		RunE: func(cmd *cobra.Command, _ []string) error { return a.relearn(cmd.Context(), dryRun) },
	}
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "show what would be gained, rewritten and retired, and change nothing")
	return cmd
}

func (a *app) relearn(ctx context.Context, dryRun bool) error {
	reflector, err := a.findReflector(ctx)
	reflects := err == nil
	if err != nil && !errors.Is(err, errNoRunner) && !errors.Is(err, errForbiddenRunner) {
		return err
	}
	a.awaitPipeline(ctx, pipelineWait)
	outcome := relearnOutcome{DryRun: dryRun}
	if outcome.Relearnt, err = api.Relearn.Call(ctx, a, reflection.RelearnRequest{DryRun: dryRun}); err != nil {
		return err
	}
	if !a.json { // Reflection takes a while, and may fail.
		if err := a.print(outcome, outcome.describe); err != nil {
			return err
		}
	}

	switch {
	case reflects && dryRun:
		outcome.ToReflect, err = reflector.plan(ctx, nil, true)
	case reflects:
		outcome.Reflection = new(reflectionRun)
		*outcome.Reflection, err = reflector.reflectOn(ctx, nil)
	}
	if err != nil {
		return err
	}
	return a.print(outcome, func(w io.Writer) {
		switch {
		case reflects && dryRun:
			fmt.Fprintf(w, "Then %s What a model would make of them cannot be shown beforehand.\n", reflector.estimate(outcome.ToReflect))
		case reflects:
			reflector.describe(w, *outcome.Reflection)
		}
	})
}

func (o relearnOutcome) describe(w io.Writer) {
	for _, m := range o.Gained {
		if o.DryRun {
			m.ID = "" // It does not exist.
		}
		fmt.Fprintf(w, "gain     %-8.8s  %s\n", m.ID, clip.Line(m.Title, 100))
	}
	for _, m := range o.Rewritten {
		fmt.Fprintf(w, "rewrite  %-8.8s  %s\n%18s %s\n", m.ID, clip.Line(m.Title, 100), "as", clip.Line(m.NewTitle, 100))
	}
	for _, m := range o.Retired {
		fmt.Fprintf(w, "retire   %-8.8s  %s\n", m.ID, clip.Line(m.Title, 100))
	}
	fmt.Fprintf(w, "Read %s: %d gained, %d rewritten, %d retired.", plural.Count(o.Turns, "turn"), len(o.Gained), len(o.Rewritten), len(o.Retired))
	if o.DryRun {
		fmt.Fprint(w, " This was a dry run: nothing was changed.")
	} else if len(o.Retired) > 0 {
		fmt.Fprint(w, " `cairn restore ID` brings one back.")
	}
	fmt.Fprintln(w)
}
