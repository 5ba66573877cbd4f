package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/internal/client/importer"
	"github.com/cairn/cairn/internal/client/projectname"
	"github.com/cairn/cairn/internal/client/remote"
	"github.com/cairn/cairn/internal/client/turn"
	"github.com/cairn/cairn/internal/lib/clip"
	"github.com/cairn/cairn/internal/lib/envscrub"
	"github.com/cairn/cairn/internal/lib/plural"
	"github.com/cairn/cairn/internal/protocol/api"
	"github.com/cairn/cairn/pkg/schema"
)

func (a *app) importCommand() *cobra.Command {
	var dryRun, shareNotes, reflect bool
	cmd := &cobra.Command{
		Use: "import [PATH...]", Short: "Load transcripts, rule files and Markdown notes",
		Long: "Load Claude Code and Codex transcripts, rule files and Markdown notes. With no path, it loads this repository's\n" +
			"transcripts and rule files. Importing twice adds nothing.",
		RunE: func(cmd *cobra.Command, paths []string) error {
			files, err := filesToImport(cmd.Context(), paths)
			if err != nil {
				return err
			}
			if reflect {
				return a.importAndReflect(cmd.Context(), files)
			}
			var config importer.Config
			var choice *bool
			if cmd.Flags().Changed("agent-notes") {
				choice = &shareNotes
			}
			if len(paths) == 0 || choice != nil {
				folders, err := a.notesToImport(cmd.Context(), choice, dryRun)
				if err != nil {
					return err
				}
				files = withNotes(&config, files, folders)
			}
			if len(files)+len(config.WholeFolders) == 0 && choice == nil {
				return errors.New("found no transcript (.jsonl, .jsonl.zst), rule file or Markdown note to import")
			}
			if dryRun && !a.json {
				config.OnTurn = func(_ importer.File, t turn.Turn) {
					fmt.Fprintf(a.stdout, "turn  %s → %s\n", printable(clip.Line(t.Prompt, 50)), printable(clip.Line(t.Text, 60)))
				}
				config.OnRule = func(rule schema.Rule) {
					fmt.Fprintf(a.stdout, "rule  %s%s: %s\n", printable(rule.File), ruleRemark(rule), printable(clip.Line(rule.Content, 160)))
				}
			}
			report, err := a.runImport(cmd.Context(), config, files, dryRun)
			if err != nil {
				return err
			}
			if err := a.print(report, func(w io.Writer) { describeImport(w, report, dryRun) }); err != nil || len(report.Problems) == 0 {
				return err
			}
			return exitStatus(1)
		},
	}
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "show what would be imported, and send nothing")
	cmd.Flags().BoolVar(&reflect, "reflect", false, "then have a model write each session's lessons, oldest first, outside the daily cap")
	cmd.MarkFlagsMutuallyExclusive("dry-run", "reflect")
	cmd.Flags().BoolVar(&shareNotes, "agent-notes", false,
		"share the notes that Claude Code and Codex keep on this project, now and as they change (=false stops that)")
	return cmd
}

// repositoryRoot is the top of the checkout whose project the command runs in.
func repositoryRoot() (string, error) { return checkoutRoot(projectname.Anchor(".", "")) }

func checkoutRoot(dir string) (string, error) {
	repo, ok := projectname.Find(dir)
	if !ok {
		return "", errors.New("this is not a git repository\n  Run it in one, or start one with `git init`")
	}
	return repo.Root, nil
}

func filesToImport(ctx context.Context, paths []string) ([]importer.File, error) {
	if len(paths) > 0 {
		return importer.Collect(ctx, paths)
	}
	root, err := repositoryRoot()
	if err != nil {
		return nil, err
	}
	home, _ := os.UserHomeDir() // With no home there are no transcripts.
	transcripts, err := importer.Transcripts(ctx, home, root)
	if err != nil {
		return nil, err
	}
	rules, err := importer.RuleFiles(ctx, root)
	return append(transcripts, rules...), err
}

func (a *app) runImport(ctx context.Context, config importer.Config, files []importer.File, dryRun bool) (report importer.Report, err error) {
	config.Secrets = envscrub.New(os.Environ())
	if !dryRun {
		if config.Project, err = a.project(); err != nil {
			return report, err
		}
		if err := a.checkJoined(); err != nil {
			return report, err
		}
		server := remote.Find()
		if _, err := api.GetOwnToken.Call(ctx, server.In(""), nil); err != nil {
			return report, err
		}
		config.Server = server
	}
	bar := &progressBar{out: a.stderr}
	if isTerminal(a.stderr) && (config.OnTurn == nil || !dryRun) {
		config.Progress = bar.show
	}
	report, err = importer.Run(ctx, config, files)
	bar.clear()
	for _, problem := range report.Problems {
		a.note("cairn: %s", problem)
	}
	if err != nil {
		return report, fmt.Errorf("%w\n  The import stopped part way. Run it again: what was sent is not added twice", err)
	}
	return report, nil
}

func describeImport(w io.Writer, report importer.Report, dryRun bool) {
	verb := "Sent"
	if dryRun {
		verb = "Found"
	}
	if report.Transcripts > 0 {
		fmt.Fprintf(w, "%s %s from %s.\n", verb, plural.Count(report.Turns, "turn"), plural.Count(report.Transcripts, "transcript"))
	}
	if lines := report.Lines; lines.Skipped() > 0 {
		fmt.Fprintf(w, "Skipped %s: %d unknown, %d damaged, %d too long.\n", plural.Count(lines.Skipped(), "line"), lines.Unknown, lines.Damaged, lines.TooLong)
	}
	if report.Lines.Shortened > 0 {
		fmt.Fprintf(w, "Shortened %s of over 1 MiB.\n", plural.Count(report.Lines.Shortened, "line"))
	}
	if report.Lines.Running > 0 {
		fmt.Fprintf(w, "Left %s still running.\n", plural.Count(report.Lines.Running, "turn"))
	}
	if report.RuleFiles == 0 && report.Retired == 0 {
		return
	}
	fmt.Fprintf(w, "%s %s from %s", verb, plural.Count(report.Rules, "rule"), plural.Count(report.RuleFiles, "file"))
	if !dryRun {
		fmt.Fprintf(w, ": %d new, %d already known", report.Created, report.Known)
	}
	if report.Withheld > 0 {
		fmt.Fprintf(w, ", %d withheld for `cairn review`", report.Withheld)
	}
	if report.Updated > 0 {
		fmt.Fprintf(w, ", %d in place of an earlier version", report.Updated)
	}
	if report.Retired > 0 {
		fmt.Fprintf(w, ", %d retired or not in force", report.Retired)
	}
	fmt.Fprintln(w, ".")
	if report.AwaitsReview && report.Created+report.Updated+report.Retired > 0 {
		fmt.Fprintln(w, awaitsReview)
	}
	for _, id := range report.Kept {
		fmt.Fprintf(w, "Its file has outdated memory %.8s, which is still served because a person verified it. `cairn forget %.8[1]s` removes it.\n", id)
	}
}

func ruleRemark(rule schema.Rule) string {
	switch {
	case rule.Retired != "":
		return " (not in force)"
	case rule.Scope == schema.ScopePersonal:
		return " (personal)"
	}
	return ""
}

// progressBar redraws one line of a terminal, ten times a second at most.
type progressBar struct {
	out   io.Writer
	drawn time.Time
}

func (b *progressBar) show(stage string, done, total int64) {
	const width = 30
	if time.Since(b.drawn) < 100*time.Millisecond || total == 0 {
		return
	}
	done, b.drawn = min(done, total), time.Now()
	filled := int(done * width / total)
	fmt.Fprintf(b.out, "\r\x1b[K%s [%s%s] %d%%", stage, strings.Repeat("#", filled), strings.Repeat(" ", width-filled), done*100/total)
}

func (b *progressBar) clear() {
	if !b.drawn.IsZero() {
		fmt.Fprint(b.out, "\r\x1b[K")
	}
}
