package agentconfig

import (
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/cairn/cairn/internal/client/agent"
	"github.com/cairn/cairn/internal/client/projectname"
	"github.com/cairn/cairn/internal/testkit/gittest"
)

func named(name string) Agent {
	a, _ := agent.Named(name)
	return Agent{a}
}

func TestTheFormerGoalCommandIsMovedOnlyIfItIsCairns(t *testing.T) {
	t.Parallel()
	claude := named("claude-code")
	former, goal := claude.Settings.FormerGoal, claude.Settings.Goal
	moved, own := map[string]string{goal.Path: goal.Text}, map[string]string{former.Path: "Our own\n"}
	for content, want := range map[string]map[string]string{
		former.Text: moved,
		utf8BOM + strings.ReplaceAll(former.Text, "\n", "\r\n"): moved,
		own[former.Path]: own,
	} {
		root := writeTree(t, map[string]string{former.Path: content})
		applyAll(t, func(a Agent) []Change { return a.Mend(root) })
		if got := readTree(t, root); !maps.Equal(got, want) {
			t.Errorf("%q became %q", content, got)
		}
	}
}

func TestSubfoldersAreServedAndThenLeftClean(t *testing.T) {
	t.Parallel()
	root, home := t.TempDir(), t.TempDir()
	git := gittest.At(t, root)
	git.Git("init")
	repo, _ := projectname.Find(root)
	dir, exclude := filepath.Join(root, "packages", "wëb app"), git.Read(".git/info/exclude")
	unserved := func() (names []string) {
		for _, a := range Agents() {
			if len(a.InspectSubfolder(root, dir, home)) > 0 {
				names = append(names, a.Name)
			}
		}
		return names
	}
	applyAll(t, func(a Agent) []Change { return a.Install(root, "cairn") })
	for _, step := range []struct{ initIn, want string }{{"", "claude-code gemini"}, {root, "gemini"}, {dir, ""}} {
		if step.initIn != "" {
			applyAll(t, func(a Agent) []Change { return a.InstallForSubfolders(repo, step.initIn, "cairn") })
		}
		if got := strings.Join(unserved(), " "); got != step.want {
			t.Errorf("after init in %q, %q run no hooks, want %q", step.initIn, got, step.want)
		}
	}
	if status := git.Git("status", "--porcelain", "--untracked-files=all"); strings.Contains(status, "settings.local.json") {
		t.Errorf("git sees\n%s", status)
	}
	applyAll(t, func(a Agent) []Change {
		return append(a.Uninstall(root), a.UninstallFromSubfolders(t.Context(), repo)...)
	})
	if status := git.Git("status", "--porcelain", "--ignored"); status != "" || git.Read(".git/info/exclude") != exclude {
		t.Errorf("uninstalling left\n%s\n%s", status, git.Read(".git/info/exclude"))
	}
}

func TestAModuleThatIsNotCairnsIsLeftAlone(t *testing.T) {
	t.Parallel()
	openCode := named("opencode")
	before := map[string]string{openCode.Settings.Module.Path: "export const Ours = () => ({});\n"}
	root := writeTree(t, before)
	if changes := openCode.Install(root, "cairn"); changes[0].Action() != "skip" || openCode.Uninstall(root)[0].Action() != "unchanged" {
		t.Errorf("got %+v", changes)
	}
}

func TestThePluginHasTheHooksOfInit(t *testing.T) {
	t.Parallel()
	claude := named("claude-code")
	shipped, err := os.ReadFile("../../../plugin/hooks/hooks.json")
	if err != nil {
		t.Fatal(err)
	}
	want := strings.ReplaceAll(string(claude.Install(t.TempDir(), "cairn")[0].after), claude.HookCommand("cairn"), claude.PluginCommand())
	if !reflect.DeepEqual(gjson.ParseBytes(shipped).Value(), gjson.Parse(want).Value()) {
		t.Errorf("plugin/hooks/hooks.json should hold\n%s", want)
	}
}
