package agentconfig

import (
	"bytes"
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cairn/cairn/internal/client/agent"
	"github.com/cairn/cairn/internal/client/localgit"
	"github.com/cairn/cairn/internal/client/projectname"
)

// InstallForSubfolders works out what else an agent needs that reads its hooks file only in the folder where it starts.
// If it has a local file, which it reads from anywhere, that serves every subfolder. Otherwise dir gets settings of its own.
func (a Agent) InstallForSubfolders(repo projectname.Repository, dir, program string) []Change {
	hooks := a.Settings.Hooks
	folder, isSubfolder := subfolder(repo.Root, dir)
	switch {
	case !hooks.OnlyWhereStarted:
	case hooks.Local != "":
		return []Change{
			newChange(repo.Root, hooks.Local, "hooks for subfolders, in this clone", a.addHooksEdit(program)),
			excludeChange(repo, hooks.Local, addExclusion),
		}
	case isSubfolder:
		return a.in(folder).Install(repo.Root, program)
	}
	return nil
}

// UninstallFromSubfolders undoes InstallForSubfolders, in whichever folders it was done.
func (a Agent) UninstallFromSubfolders(ctx context.Context, repo projectname.Repository) []Change {
	hooks := a.Settings.Hooks
	if !hooks.OnlyWhereStarted {
		return nil
	}
	if hooks.Local != "" {
		return []Change{
			newChange(repo.Root, hooks.Local, "hooks", a.removeHooksEdit(), a.removePermissionEdit()),
			excludeChange(repo, hooks.Local, removeExclusion),
		}
	}
	var changes []Change
	listed := localgit.Repo{Dir: repo.Root}.Peek(ctx, "ls-files", "-z", "--cached", "--others", "--exclude-standard", "*/"+hooks.File)
	for file := range strings.SplitSeq(listed, "\x00") {
		if folder, ok := strings.CutSuffix(file, "/"+hooks.File); ok {
			changes = append(changes, a.in(folder).Uninstall(repo.Root)...)
		}
	}
	return changes
}

// InspectSubfolder reports an agent that would run none of Cairn's hooks if it were started in dir.
func (a Agent) InspectSubfolder(root, dir, home string) []agent.Problem {
	folder, isSubfolder := subfolder(root, dir)
	if !isSubfolder || !a.Settings.Hooks.OnlyWhereStarted || slices.ContainsFunc(a.HookFiles(root, dir, home), a.RunsHookFrom) {
		return nil
	}
	return []agent.Problem{{
		What: fmt.Sprintf("started in %s it runs no hooks, because it reads %s only in the folder where it starts", folder, a.Settings.Hooks.File),
		Fix:  "Run `cairn init` in this folder, or start it at the repository's root.",
	}}
}

func subfolder(root, dir string) (string, bool) {
	folder, err := filepath.Rel(root, dir)
	return filepath.ToSlash(folder), err == nil && folder != "." && filepath.IsLocal(folder)
}

// in gives the agent with its settings in a subfolder.
func (a Agent) in(folder string) Agent {
	s := &a.Settings
	for _, file := range []*string{&s.Hooks.File, &s.Servers.File, &s.Goal.Path, &s.FormerGoal.Path} {
		if *file != "" {
			*file = path.Join(folder, *file)
		}
	}
	return a
}

// excludeChange edits this clone's own list of files that git ignores.
func excludeChange(repo projectname.Repository, file string, change func(data, lines []byte) []byte) Change {
	lines := []byte("# Added by `cairn init`\n/" + file + "\n")
	exclude := path.Join(filepath.Base(repo.CommonDir), "info", "exclude")
	return newChange(filepath.Dir(repo.CommonDir), exclude, "keeps that file out of git", func(data []byte) ([]byte, error) {
		return change(data, lines), nil
	})
}

func addExclusion(data, lines []byte) []byte {
	if bytes.Contains(data, lines) {
		return data
	}
	return slices.Concat(lines, data)
}

func removeExclusion(data, lines []byte) []byte { return bytes.Replace(data, lines, nil, 1) }
