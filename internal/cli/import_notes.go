package cli

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/internal/client/agentnotes"
	"github.com/cairn/cairn/internal/client/clientstate"
	"github.com/cairn/cairn/internal/client/hook"
	"github.com/cairn/cairn/internal/client/importer"
	"github.com/cairn/cairn/internal/client/projectname"
	"github.com/cairn/cairn/internal/client/remote"
	"github.com/cairn/cairn/internal/client/turn"
	"github.com/cairn/cairn/internal/lib/plural"
)

func (a *app) noteChoices() (agentnotes.Choices, error) {
	state, err := clientstate.Default()
	if err != nil {
		return agentnotes.Choices{}, err
	}
	project, err := a.project()
	return agentnotes.Choices{State: state, Server: remote.Find().Name(), Project: project}, err
}

// noteFolders finds where this person's agents keep their notes on the repository here.
func noteFolders() ([]agentnotes.Folder, error) {
	root, err := repositoryRoot()
	if err != nil {
		return nil, err
	}
	home, err := os.UserHomeDir()
	repo, _ := projectname.Find(root)
	return agentnotes.Find(home, repo), err
}

// withNotes adds the notes in some folders to an import.
func withNotes(config *importer.Config, files []importer.File, folders []agentnotes.Folder) []importer.File {
	for _, folder := range folders {
		kind := importer.ClaudeNote
		if folder.Agent == turn.Codex {
			kind = importer.CodexNotes
		}
		notes, name := importer.NoteFiles(folder.Dir, kind)
		files = append(files, notes...)
		if name != "" {
			config.WholeFolders = append(config.WholeFolders, name)
		}
	}
	return files
}

// notesToImport gives the folders that `cairn import` may read. choice is its --agent-notes flag, if that was given.
func (a *app) notesToImport(ctx context.Context, choice *bool, dryRun bool) ([]agentnotes.Folder, error) {
	choices, err := a.noteChoices()
	if err != nil {
		return nil, err
	}
	earlier, asked := choices.Load()
	if choice == nil && asked {
		return earlier.Folders, nil
	}
	folders, err := noteFolders()
	switch {
	case err != nil:
		return nil, err
	case choice == nil:
		if count := a.countNotes(ctx, folders); count > 0 {
			a.note("Your agents keep %s of their own on this project. `cairn import --agent-notes` shares them.", plural.Count(count, "note"))
		}
		return nil, nil
	case !*choice:
		folders = nil
		a.note("Your agents' notes will not be sent. What was shared before stays until you forget it.")
	}
	if dryRun {
		return folders, nil
	}
	return folders, choices.Save(agentnotes.Choice{Folders: folders})
}

// countNotes reads the notes on this machine, and sends nothing.
func (a *app) countNotes(ctx context.Context, folders []agentnotes.Folder) int {
	var config importer.Config
	report, _ := a.runImport(ctx, config, withNotes(&config, nil, folders), true) // With no server, only an interrupt stops it.
	return report.Rules
}

// offerNotes is init's question. --yes does not answer it, because the notes are private to the person.
func (s *setup) offerNotes(ctx context.Context) {
	choices, err := s.noteChoices()
	if _, asked := choices.Load(); err != nil || asked {
		return
	}
	folders, err := noteFolders()
	count := s.countNotes(ctx, folders)
	if err != nil || count == 0 {
		return
	}
	var dirs []string
	for _, folder := range folders {
		if s.countNotes(ctx, []agentnotes.Folder{folder}) > 0 {
			dirs = append(dirs, folder.Dir)
		}
	}
	s.say("\nYour agents keep %s of their own on this project, in %s.", plural.Count(count, "note"), strings.Join(dirs, " and "))
	if s.yes || s.dryRun {
		s.say("They stay private unless you run `cairn import --agent-notes`.")
		return
	}
	question := "Share them with this project's team, now and as they change? Notes about you are served to you alone."
	if !s.confirm(ctx, question, false) {
		folders = nil
		s.say("`cairn import --agent-notes` shares them later.")
	}
	if err := choices.Save(agentnotes.Choice{Folders: folders}); err != nil {
		s.problem("%v", err)
		return
	}
	report, err := s.sendNotes(ctx, choices)
	if err != nil {
		s.problem("%v", err)
	} else if len(folders) > 0 {
		s.say("Sent %s: %d new.", plural.Count(report.Rules, "note"), report.Created)
	}
}

// sendNotes imports the folders that the person has agreed to share.
func (a *app) sendNotes(ctx context.Context, choices agentnotes.Choices) (importer.Report, error) {
	choice, _ := choices.Load()
	if len(choice.Folders) == 0 {
		return importer.Report{}, nil
	}
	fingerprint := agentnotes.Fingerprint(choice.Folders) // before reading, so that a change meanwhile is sent next time
	var config importer.Config
	files := withNotes(&config, nil, choice.Folders)
	report, err := a.runImport(ctx, config, files, false)
	if err != nil {
		return report, fmt.Errorf("send your agents' notes: %w", err)
	}
	if now, _ := choices.Load(); !slices.Equal(now.Folders, choice.Folders) {
		return report, nil // They have changed their mind meanwhile.
	}
	choice.Sent = fingerprint
	return report, choices.Save(choice)
}

func (a *app) sendNotesCommand() *cobra.Command {
	return &cobra.Command{
		Use: hook.NotesCommand, Short: "Send the agents' notes that you have agreed to share", Hidden: true, Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			choices, err := a.noteChoices()
			if err == nil {
				_, err = a.sendNotes(cmd.Context(), choices)
			}
			return err
		},
	}
}
