package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"reflect"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/internal/lib/textfile"
	"github.com/cairn/cairn/pkg/client"
	"github.com/cairn/cairn/pkg/schema"
)

func (a *app) editCommand() *cobra.Command {
	var title, content, category, kind string
	var tags, commands []string
	var guard bool
	cmd := &cobra.Command{
		Use: "edit ID", Short: "Change a memory, by flags or in your editor", Args: cobra.ExactArgs(1), ValidArgsFunction: a.completeIDs(schema.StatusActive),
	}
	flags := cmd.Flags()
	flags.StringVar(&title, "title", "", "the new title")
	flags.StringVar(&content, "content", "", "the new content")
	flags.StringVar(&category, "category", "", "the new category")
	flags.StringVar(&kind, "type", "", "the new type")
	flags.StringSliceVar(&tags, "tag", nil, "the new tags")
	flags.StringArrayVar(&commands, "on-command", nil, "the new command prefixes that call it up")
	flags.BoolVar(&guard, "guard", false, "stop those commands once in a session; --guard=false lifts it (for reviewers)")
	cmd.RunE = a.withClient(func(ctx context.Context, c *client.Client, args []string) error {
		patch := schema.MemoryPatch{
			Title: ifGiven(cmd, "title", &title), Content: ifGiven(cmd, "content", &content), Category: ifGiven(cmd, "category", &category),
			Type: ifGiven(cmd, "type", (*schema.Type)(&kind)), Tags: ifGiven(cmd, "tag", &tags), Guard: ifGiven(cmd, "guard", &guard),
		}
		if commands != nil {
			current, err := c.Memory(ctx, args[0])
			if err != nil {
				return err
			}
			current.Triggers.Commands = commands
			patch.Triggers, patch.Revision = &current.Triggers, current.Revision
		}
		if reflect.ValueOf(patch).IsZero() {
			_, err := a.editInEditor(ctx, c, args[0])
			return err
		}
		m, err := c.EditMemory(ctx, args[0], patch)
		if err == nil && (patch.Title != nil || patch.Content != nil) {
			defer a.noteRedaction(cmp.Or(title, m.Title)+cmp.Or(content, m.Content), m)
		}
		return a.printChanged("Saved", m, err)
	})
	return cmd
}

func ifGiven[T any](cmd *cobra.Command, flag string, value *T) *T {
	if cmd.Flags().Changed(flag) {
		return value
	}
	return nil
}

// editInEditor opens the title and content as Markdown. If saving fails, the file is kept and named.
func (a *app) editInEditor(ctx context.Context, c *client.Client, id string) (schema.Memory, error) {
	m, err := c.Memory(ctx, id)
	if err != nil {
		return m, err
	}
	file, err := os.CreateTemp("", "cairn-*.md")
	if err != nil {
		return m, err
	}
	_, err = fmt.Fprintf(file, "# %s\n\n%s\n", m.Title, m.Content)
	if err := errors.Join(err, file.Close()); err != nil {
		return m, err
	}
	// The variable may hold arguments, as git allows; the file's name stays one word.
	editor := exec.CommandContext(ctx, "sh", "-c", cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR"), "vi")+` "$1"`, "editor", file.Name())
	editor.Stdin, editor.Stdout, editor.Stderr = a.stdin, a.stderr, a.stderr
	var saved []byte
	if err = editor.Run(); err == nil {
		saved, err = os.ReadFile(file.Name())
	}
	if err == nil {
		title, content := m.Title, strings.TrimSpace(textfile.Decode(saved))
		if heading, ok := strings.CutPrefix(content, "# "); ok {
			title, content, _ = strings.Cut(heading, "\n")
		}
		m, err = c.EditMemory(ctx, m.ID, schema.MemoryPatch{Title: &title, Content: &content, Revision: m.Revision})
	}
	if err != nil {
		return m, fmt.Errorf("edit %s: %w\n  Your text is kept in %s", id, err, file.Name())
	}
	defer a.noteRedaction(textfile.Decode(saved), m)
	return m, a.printChanged("Saved", m, os.Remove(file.Name()))
}
