package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/internal/lib/clip"
	"github.com/cairn/cairn/pkg/client"
	"github.com/cairn/cairn/pkg/schema"
)

func (a *app) repoCommand() *cobra.Command {
	return parent("repo", "Look after the project's knowledge repository",
		&cobra.Command{
			Use: "status", Short: "Show the repository, its remote, and the files that need mending", Args: cobra.NoArgs,
			RunE: a.withClient(func(ctx context.Context, c *client.Client, _ []string) error {
				status, err := c.RepoStatus(ctx)
				if err != nil {
					return err
				}
				return a.print(status, func(w io.Writer) { describeRepo(w, status); describeRepoTrouble(w, status) })
			}),
		},
		&cobra.Command{
			Use: "sync", Short: "Fetch, import people's changes, and push, now", Args: cobra.NoArgs,
			RunE: a.withClient(func(ctx context.Context, c *client.Client, _ []string) error { return a.printRepoSync(c.SyncRepo(ctx)) }),
		},
		a.repoResumeCommand(),
		&cobra.Command{
			Use: "verify", Short: "Prove that git and Postgres agree, or list each difference", Args: cobra.NoArgs,
			RunE: a.withClient(a.verifyRepo),
		},
		&cobra.Command{
			Use: "rebuild [CLONE]", Short: "Restore the project's memories from its files", Args: cobra.MaximumNArgs(1),
			Long: "Restore the project's memories from the files in its repository, as after losing the database.\n" +
				"If the server has no repository for it yet, CLONE is a URL, or a folder on the server's machine, to copy.",
			RunE: a.withClient(func(ctx context.Context, c *client.Client, args []string) error {
				request := schema.RepoRebuild{From: strings.Join(args, "")}
				if _, err := os.Stat(request.From); err == nil {
					if request.From, err = filepath.Abs(request.From); err != nil {
						return err
					}
				}
				return a.printRepoSync(c.RebuildRepo(ctx, request))
			}),
		})
}

func (a *app) repoResumeCommand() *cobra.Command {
	var accept, keep bool
	cmd := &cobra.Command{
		Use: "resume", Short: "Resume pushing, or go on after a change that Cairn stopped to ask about", Args: cobra.NoArgs,
		RunE: a.withClient(func(ctx context.Context, c *client.Client, _ []string) error {
			var request schema.RepoResume
			if accept {
				request.Answer = schema.AnswerAccept
			} else if keep {
				request.Answer = schema.AnswerKeep
			}
			return a.printRepoSync(c.ResumeRepo(ctx, request))
		}),
	}
	cmd.Flags().BoolVar(&accept, "accept", false, "follow the change, and delete the memories whose files are gone")
	cmd.Flags().BoolVar(&keep, "keep", false, "follow the change, but keep those memories and write their files again")
	cmd.MarkFlagsMutuallyExclusive("accept", "keep")
	return cmd
}

// printRepoSync ends with status 1 if the sync was held up, so that a script can tell.
func (a *app) printRepoSync(result schema.RepoSync, err error) error {
	if err != nil {
		return err
	}
	status := result.Status
	err = a.print(result, func(w io.Writer) {
		fmt.Fprintf(w, "From the files: %d added, %d changed, %d renamed, %d removed.\n", result.Added, result.Changed, result.Renamed, result.Removed)
		describeRepoTrouble(w, status)
	})
	trouble := status.Error + status.Question
	if status.Remote != nil {
		trouble += status.Remote.FetchError + status.Remote.PushError
	}
	if status.Proposals != nil {
		trouble += status.Proposals.Error
	}
	if err == nil && trouble != "" {
		return exitStatus(1)
	}
	return err
}

func describeRepo(w io.Writer, status schema.RepoStatus) {
	fmt.Fprintf(w, "Folder   %s\n", filepath.Join(status.Dir, status.BaseDir))
	switch {
	case !status.CommitEnabled:
		fmt.Fprintln(w, "Branch   none: commit_enabled is off")
	case status.Head == "":
		fmt.Fprintln(w, "Branch   no commit yet")
	default:
		fmt.Fprintf(w, "Branch   %s at %.12s\n", status.Branch, status.Head)
	}
	fmt.Fprintf(w, "Files    %d, with %d waiting to be written\n", status.Files, status.Unwritten)
	remote := status.Remote
	if remote == nil {
		fmt.Fprintln(w, "Remote   none")
		return
	}
	state := fmt.Sprintf("%d to push", remote.Unpushed)
	if !remote.PushEnabled {
		state += ", push_enabled is off"
	}
	if remote.FetchedAt != nil {
		state += ", fetched " + remote.FetchedAt.Local().Format(time.DateTime)
	}
	fmt.Fprintf(w, "Remote   %s (%s)\n", remote.URL, state)
	if proposals := status.Proposals; proposals != nil {
		fmt.Fprintln(w, strings.TrimSpace("Review   "+cmp.Or(proposals.Branch, "nothing is proposed")+" "+proposals.PullRequest))
	}
}

func describeRepoTrouble(w io.Writer, status schema.RepoStatus) {
	say := func(heading, cause string) {
		if cause != "" {
			fmt.Fprintf(w, "\n%s: %s\n", heading, cause)
		}
	}
	say("Writing is delayed", status.Error)
	say("Stopped to ask", status.Question)
	if remote := status.Remote; remote != nil {
		say("Cannot take in the remote's changes", remote.FetchError)
		if remote.PushSuspended {
			say(fmt.Sprintf("Pushing is suspended after %d failures", remote.PushFailures), remote.PushError+"\n  Mend the cause, then run `cairn repo resume`")
		} else {
			say("The last push failed", remote.PushError)
		}
	}
	if status.Proposals != nil {
		say("The proposals are not up to date", status.Proposals.Error)
	}
	if len(status.Problems) > 0 {
		fmt.Fprintln(w, "\nFiles that need mending:")
		listFileProblems(w, status.Problems)
	}
}

func listFileProblems(w io.Writer, problems []schema.FileProblem) {
	for _, problem := range problems {
		fmt.Fprintf(w, "  %s: %s\n", clip.Line(problem.Path, 300), clip.Line(problem.Cause, 500))
	}
}

func (a *app) verifyRepo(ctx context.Context, c *client.Client, _ []string) error {
	v, err := c.VerifyRepo(ctx)
	if err != nil {
		return err
	}
	err = a.print(v, func(w io.Writer) {
		if v.OK {
			fmt.Fprintf(w, "Git and Postgres agree. Memories compared: %d.\n", v.Memories)
			return
		}
		fmt.Fprintf(w, "Git and Postgres differ. Memories compared: %d. Differences: %d.\n", v.Memories, v.DifferenceCount)
		listFileProblems(w, v.Differences)
	})
	if err == nil && !v.OK {
		a.note("`cairn repo sync` imports people's changes and writes what is waiting.")
		return exitStatus(1)
	}
	return err
}
