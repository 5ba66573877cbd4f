package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/internal/lib/clip"
	"github.com/cairn/cairn/internal/protocol/api"
)

func (a *app) deadLettersCommand() *cobra.Command {
	list := func(cmd *cobra.Command, _ []string) error {
		all, err := a.deadLetters(cmd.Context())
		if err != nil {
			return err
		}
		if len(all.DeadLetters) == 0 {
			a.note("There are no dead letters.")
		}
		return a.table(all, func(w io.Writer) {
			for _, letter := range all.DeadLetters {
				fmt.Fprintf(w, "%d\t%s\t%s\t%s\t%s\t%s\n", letter.ID, letter.CreatedAt.Format(time.DateTime), letter.Consumer,
					letter.Project, clip.Line(letter.EventID, 40), clip.Line(letter.Reason, 400))
			}
		})
	}
	cmd := parent("dead-letters", "List, retry and discard the events that a stage gave up on",
		&cobra.Command{Use: "list", Short: "List dead letters, oldest first", Args: cobra.NoArgs, RunE: list},
		a.deadLetterAction("retry", "Put dead letters back on their queues", "Retried", api.RetryDeadLetter),
		a.deadLetterAction("discard", "Delete dead letters for good", "Discarded", api.DiscardDeadLetter))
	cmd.RunE = list
	return cmd
}

// deadLetters reads every page, keeping to --project if it was given.
func (a *app) deadLetters(ctx context.Context) (api.DeadLetterList, error) {
	all := api.DeadLetterList{DeadLetters: []api.DeadLetter{}}
	for after := int64(0); ; {
		page, err := api.ListDeadLetters.Call(ctx, a, api.DeadLettersQuery{After: after, Limit: 200})
		if err != nil || len(page.DeadLetters) == 0 {
			return all, err
		}
		for _, letter := range page.DeadLetters {
			after = letter.ID
			if a.projectFlag == "" || letter.Project == a.projectFlag {
				all.DeadLetters = append(all.DeadLetters, letter)
			}
		}
	}
}

func (a *app) deadLetterAction(name, short, done string, route api.Route[api.None, api.Empty]) *cobra.Command {
	var everything bool
	cmd := &cobra.Command{
		Use: name + " ID...", Short: short,
		RunE: func(cmd *cobra.Command, ids []string) error {
			if everything == (len(ids) > 0) {
				return errors.New("give either ids or --all")
			}
			if everything {
				all, err := a.deadLetters(cmd.Context())
				if err != nil {
					return err
				}
				for _, letter := range all.DeadLetters {
					ids = append(ids, strconv.FormatInt(letter.ID, 10))
				}
			}
			for _, id := range ids {
				if _, err := route.Call(cmd.Context(), a, nil, id); err != nil {
					return err
				}
			}
			return a.print(map[string]int{"count": len(ids)}, func(w io.Writer) { fmt.Fprintf(w, "%s %d.\n", done, len(ids)) })
		},
	}
	cmd.Flags().BoolVar(&everything, "all", false, "every dead letter")
	return cmd
}
