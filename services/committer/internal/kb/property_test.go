package kb

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/cairn/cairn/internal/store/memories"
	"github.com/cairn/cairn/internal/testkit/gittest"
	"github.com/cairn/cairn/internal/testkit/testrig"
	"github.com/cairn/cairn/pkg/schema"
)

// TestNoPersonsEditIsLost interleaves API writes, people's changes, pushes and restarts, without waiting for the writer.
// CAIRN_TEST_SEED runs another seed.
func TestNoPersonsEditIsLost(t *testing.T) {
	t.Parallel()
	seed, err := strconv.ParseUint(os.Getenv("CAIRN_TEST_SEED"), 10, 64)
	if err != nil {
		seed = 1
	}
	t.Logf("seed %d", seed)
	r, _, teammate := newTeam(t)
	r.addMany(8)
	r.settle()
	w := &world{rig: r, teammate: teammate, random: rand.New(rand.NewPCG(seed, 0)), owner: map[string]string{}, marks: map[string][]string{}, deleted: map[string]bool{}}
	steps := []func(){
		w.create, w.create, w.change, w.change, w.change, w.editLocally, w.editLocally, w.editRemotely, w.editRemotely,
		w.addRemotely, w.moveRemotely, w.deleteRemotely, func() { r.sync() }, func() { r.stop(); r.start() },
	}
	for w.step = range 60 {
		steps[w.random.IntN(len(steps))]()
	}

	r.sync()
	r.settle()
	teammate.Git("pull")
	want(t, "the remote's tree", teammate.Git("rev-parse", "HEAD^{tree}"), r.tree.Git("rev-parse", "HEAD^{tree}"))
	live := map[string]*memories.Record{}
	for _, m := range testrig.Must(memories.Select(t.Context(), r.DB, `m.status = 'active'`)) {
		live[m.Title] = m
		if w.deleted[m.Title] {
			t.Errorf("%s is back", m.Title)
		}
	}
	want(t, "memories", len(live), 9+w.added-len(w.deleted))
	want(t, "memories, with any doubles", r.active(), len(live))
	for title, marks := range w.marks {
		for _, mark := range marks {
			if m := live[title]; !w.deleted[title] && (m == nil || !m.HumanVerified && w.owner[title] == "teammate" || !strings.Contains(m.Content, mark)) {
				t.Errorf("%s lacks %q or its verification: %+v", title, mark, m)
			}
		}
	}
}

type world struct {
	*rig
	teammate gittest.Clone
	random   *rand.Rand
	step     int
	added    int
	// These are by title. One person edits each memory, since a conflict between two people waits for a third.
	owner   map[string]string
	marks   map[string][]string
	deleted map[string]bool
}

func (w *world) create() {
	w.add(fmt.Sprintf("Learnt at step %d", w.step))
	w.added++
}

// change also rewrites the content, and so conflicts with people, until Cairn has seen their edit.
func (w *world) change() {
	live := testrig.Must(memories.Select(w.T.Context(), w.DB, `m.status = 'active' ORDER BY title`))
	w.edit(live[w.random.IntN(len(live))].ID, func(m *memories.Record) {
		m.Confidence, m.Tags = schema.Reinforced(m.Confidence), []string{strconv.Itoa(w.step)}
		if !strings.Contains(m.Content, "Person") {
			m.Content = fmt.Sprintf("Rewritten at step %d.", w.step)
		}
	})
}

// pick returns a committed memory that the person may change, or "".
func (w *world) pick(clone gittest.Clone, person string) (path, title string) {
	paths := slices.DeleteFunc(strings.Split(clone.Git("ls-tree", "-r", "--name-only", "HEAD"), "\n"), func(p string) bool { return p == "knowledge/README.md" })
	path = paths[w.random.IntN(len(paths))]
	m, err := schema.ParseMarkdown(path, []byte(clone.Read(path)))
	if err != nil || (w.owner[m.Title] != "" && w.owner[m.Title] != person) {
		return "", ""
	}
	w.owner[m.Title] = person
	return path, m.Title
}

func (w *world) mark(clone gittest.Clone, path, title string) {
	mark := fmt.Sprintf("Person at step %d.", w.step)
	clone.Write(path, clone.Read(path)+mark+"\n")
	w.marks[title] = append(w.marks[title], mark)
}

func (w *world) editLocally() {
	if path, title := w.pick(w.tree, "local"); path != "" {
		w.mark(w.tree, path, title)
	}
}

// remotely has the teammate change a file and push. If Cairn has pushed meanwhile, they rebase and keep their own lines.
func (w *world) remotely(change func(path, title string)) {
	w.teammate.Git("pull", "--rebase")
	path, title := w.pick(w.teammate, "teammate")
	if path == "" {
		return
	}
	change(path, title)
	w.teammate.CommitAll(fmt.Sprintf("Step %d", w.step))
	for _, err := w.teammate.Try("push"); err != nil; _, err = w.teammate.Try("push") {
		if _, err := w.teammate.Try("pull", "--rebase", "--strategy-option=theirs"); err != nil {
			w.teammate.Git("rm", "--force", "--", path)
			w.teammate.Git("add", "--all")
			w.teammate.Git("rebase", "--continue")
		}
	}
}

func (w *world) editRemotely() {
	w.remotely(func(path, title string) { w.mark(w.teammate, path, title) })
}

func (w *world) addRemotely() {
	w.remotely(func(_, _ string) {
		w.teammate.Write(fmt.Sprintf("knowledge/cues/hand-%d.md", w.step), fmt.Sprintf("# Written at step %d\n\nBy hand.\n", w.step))
		w.added++
	})
}

func (w *world) moveRemotely() {
	w.remotely(func(path, _ string) { w.teammate.Git("mv", path, fmt.Sprintf("knowledge/moved-%d.md", w.step)) })
}

func (w *world) deleteRemotely() {
	if len(w.deleted) < 4 {
		w.remotely(func(path, title string) { w.teammate.Remove(path); w.deleted[title] = true })
	}
}
