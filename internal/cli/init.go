package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cairn/cairn/internal/client/agent"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/internal/client/agentconfig"
	"github.com/cairn/cairn/internal/client/clientstate"
	"github.com/cairn/cairn/internal/client/importer"
	"github.com/cairn/cairn/internal/client/projectname"
	"github.com/cairn/cairn/internal/lib/suggest"
)

// A setup is one run of init or uninstall.
type setup struct {
	*app
	dryRun, yes bool
	root, home  string
	repo        projectname.Repository
	originals   agentconfig.Originals
	answers     *bufio.Reader
	outcome     setupOutcome
}

type setupOutcome struct {
	Project string           `json:"project,omitempty"`
	DryRun  bool             `json:"dry_run"`
	Agents  []string         `json:"agents,omitempty"`
	Files   []changedFile    `json:"files"`
	Server  string           `json:"server,omitempty"`
	Import  *importer.Report `json:"import,omitempty"`
	Lessons []shownLesson    `json:"lessons,omitempty"`
	// Problems are the steps that failed. The others were still taken.
	Problems []string `json:"problems"`
}

type changedFile struct {
	File   string `json:"file"`
	Action string `json:"action"`
}

func (s *setup) addFlags(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&s.dryRun, "dry-run", false, "show what would be done, and do nothing")
	cmd.Flags().BoolVarP(&s.yes, "yes", "y", false, "ask nothing")
}

func (s *setup) begin() (err error) {
	if s.root, err = checkoutRoot("."); err != nil {
		return err
	}
	// Run in a submodule, init gives it a project of its own, and leaves the repository around it alone.
	if name, isSubmodule := projectname.OfSubmodule(s.root); isSubmodule {
		s.projectFlag = cmp.Or(s.projectFlag, os.Getenv("CAIRN_PROJECT"), name)
	}
	s.repo, _ = projectname.Find(s.root)
	if s.home, err = os.UserHomeDir(); err != nil {
		return err
	}
	state, err := clientstate.Default()
	s.originals, s.answers = agentconfig.Originals(state.Path("originals")), bufio.NewReader(s.stdin)
	s.outcome = setupOutcome{DryRun: s.dryRun, Files: []changedFile{}, Problems: []string{}}
	return err
}

// say tells the story as it happens. With --json, only the outcome is printed.
func (s *setup) say(format string, args ...any) {
	if !s.json {
		fmt.Fprintln(s.stdout, printable(fmt.Sprintf(format, args...)))
	}
}

func (s *setup) problem(format string, args ...any) {
	s.outcome.Problems = append(s.outcome.Problems, fmt.Sprintf(format, args...))
	s.note("cairn: "+format, args...)
}

func (s *setup) end() error {
	if s.dryRun {
		s.say("\nThis was a dry run: nothing was changed.")
	}
	if err := s.print(s.outcome, func(io.Writer) {}); err != nil || len(s.outcome.Problems) == 0 {
		return err
	}
	return exitStatus(1)
}

// confirm takes the usual answer for an empty line or with --yes. With no input at all, it is no.
func (s *setup) confirm(ctx context.Context, question string, usual bool) bool {
	if s.yes {
		return usual
	}
	yes, _ := s.ask(ctx, question, usual)
	return yes
}

// ask puts a question to the person, even with --yes. It is unanswered if their input has ended.
func (s *setup) ask(ctx context.Context, question string, usual bool) (yes, answered bool) {
	choices := "[y/N]"
	if usual {
		choices = "[Y/n]"
	}
	fmt.Fprintf(s.stderr, "%s %s ", question, choices)
	typed := make(chan string, 1)
	go func() {
		line, _ := s.answers.ReadString('\n') // An error leaves it empty.
		typed <- line
	}()
	select {
	case line := <-typed:
		if !isTerminal(s.stdin) || line == "" {
			fmt.Fprintln(s.stderr)
		}
		answer := strings.ToLower(strings.TrimSpace(line))
		return answer == "y" || answer == "yes" || answer == "" && line != "" && usual, line != ""
	case <-ctx.Done():
		return false, false
	}
}

// change shows the changes, and makes them if the person agrees.
func (s *setup) change(ctx context.Context, changes []agentconfig.Change, apply func(agentconfig.Change) error) error {
	var needed []agentconfig.Change
	for _, change := range changes {
		s.outcome.Files = append(s.outcome.Files, changedFile{change.File, change.Action()})
		if change.Err != nil {
			s.problem("left %s as it is, because %v", change.File, change.Err)
		} else if change.Action() != "unchanged" {
			s.say("  %-6s  %-32s %s", change.Action(), change.File, change.Purpose)
			needed = append(needed, change)
		}
	}
	if len(needed) == 0 {
		s.say("  No file needs to change.")
	}
	if len(needed) == 0 || s.dryRun {
		return nil
	}
	if !s.confirm(ctx, "Make these changes?", true) {
		return errors.New("nothing was changed\n  Pass --yes to go ahead without being asked")
	}
	for _, change := range needed {
		if err := apply(change); err != nil {
			s.problem("could not change %s: %v", change.File, err)
		}
	}
	return nil
}

func (a *app) initCommand() *cobra.Command {
	s := &setup{app: a}
	var names []string
	var noImport, atLogin bool
	cmd := &cobra.Command{
		Use: "init", Short: "Connect this repository's coding agents to Cairn", Args: cobra.NoArgs,
		Long: "Add Cairn's hooks and MCP server to the settings of this repository's coding agents, start the server,\n" +
			"and import its transcripts and rule files. It can be run again, and `cairn uninstall` undoes it.",
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := s.begin(); err != nil {
				return err
			}
			agents, err := s.chooseAgents(names)
			if err == nil {
				err = s.connect(cmd.Context(), agents)
			}
			if err != nil {
				return err
			}
			if running := s.startServer(cmd.Context(), atLogin); !noImport && (running || s.dryRun) {
				s.importHistory(cmd.Context())
				s.offerNotes(cmd.Context())
			}
			s.offerRunner(cmd.Context(), agents)
			s.offerPermission(cmd.Context(), agents)
			if len(agents) > 0 && !s.dryRun {
				s.say("\nNext:")
				for _, agent := range agents {
					s.say("  %s: %s", agent.Title, agent.Settings.NextStep)
				}
				s.say("  `cairn doctor` checks that it all works.")
			}
			return s.end()
		},
	}
	s.addFlags(cmd)
	cmd.Flags().StringSliceVar(&names, "agent", nil, strings.Join(agent.Names(), ", ")+" (default: those found)")
	cmd.Flags().BoolVar(&noImport, "no-import", false, "do not import transcripts and rule files")
	cmd.Flags().BoolVar(&atLogin, "autostart", false, "start the server at each login, with systemd or launchd")
	return cmd
}

func (s *setup) chooseAgents(names []string) (chosen []agentconfig.Agent, err error) {
	var known []string
	for _, agent := range agentconfig.Agents() {
		known = append(known, agent.Name)
		if slices.Contains(names, agent.Name) || len(names) == 0 && agent.Present(s.root, s.home) {
			chosen = append(chosen, agent)
		}
	}
	for _, name := range names {
		err = errors.Join(err, suggest.OneOf("agent", name, known...))
	}
	return chosen, err
}

func (s *setup) connect(ctx context.Context, agents []agentconfig.Agent) (err error) {
	if s.outcome.Project, err = s.project(); err != nil {
		return err
	}
	program, err := programName()
	if err != nil {
		return err
	}
	// A folder of a monorepo may have a project of its own, which must not become the root's.
	rootProject, _ := projectname.Resolve(s.root)
	changes := []agentconfig.Change{agentconfig.NameProject(s.root, cmp.Or(s.projectFlag, rootProject, s.outcome.Project), s.projectFlag != "")}
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	var titles []string
	for _, chosen := range agents {
		changes = slices.Concat(changes, chosen.Install(s.root, program), chosen.InstallForSubfolders(s.repo, dir, program))
		titles, s.outcome.Agents = append(titles, chosen.Title), append(s.outcome.Agents, chosen.Name)
	}
	for _, known := range agentconfig.Agents() {
		for _, mending := range known.Mend(s.root) {
			if !slices.ContainsFunc(changes, func(c agentconfig.Change) bool { return c.File == mending.File }) {
				changes = append(changes, mending)
			}
		}
	}
	s.say("Project %s, for %s:", s.outcome.Project, cmp.Or(strings.Join(titles, ", "), "no agent"))
	if len(agents) == 0 {
		s.note("No coding agent was found. Name one with --agent: %s.", strings.Join(agent.Names(), ", "))
	} else if program != "cairn" {
		s.note("cairn is not on your PATH, so these files name it as %s. Teammates' agents will not find it there.", program)
	}
	return s.change(ctx, changes, func(change agentconfig.Change) error {
		if err := s.originals.Keep(change); err != nil {
			return err
		}
		return change.Apply()
	})
}

// programName prefers the plain name, which works for every teammate and survives an upgrade.
func programName() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	if onPath, err := exec.LookPath("cairn"); err == nil {
		a, _ := os.Stat(self)
		if b, _ := os.Stat(onPath); os.SameFile(a, b) {
			return "cairn", nil
		}
	}
	if !strings.HasPrefix(filepath.Base(self), "cairn") {
		return "", fmt.Errorf("this program is installed as %s\n  Name it cairn, which is how its hooks are told from other programs'", self)
	}
	return self, nil
}
