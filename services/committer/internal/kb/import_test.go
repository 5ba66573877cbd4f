package kb

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/cairn/cairn/internal/platform/config"
	"github.com/cairn/cairn/internal/store/agenttype"
	"github.com/cairn/cairn/internal/store/memories"
	"github.com/cairn/cairn/internal/testkit/testrig"
	"github.com/cairn/cairn/pkg/schema"
)

func TestAHandWrittenFileIsImportedAndNotRewritten(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.add("First")
	r.written()
	const plain, moved, saved = "knowledge/conventions/testing/utc.md", "knowledge/gotchas/time/utc.md", "knowledge/saved on Windows.md"
	wide := testrig.Must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(
		"---\r\nTitle: Café orders\r\nType: Gotcha\r\ntags: a, b\r\nconfidence: 80%\r\ndate: March 14, 2026\r\nowner: payments\r\n---\r\nNo final newline."))
	want(t, "added", r.syncAfter(func() { r.tree.Write(plain, "# Use UTC\n\nAlways.\n"); r.tree.Write(saved, wide) }).Added, 2)
	r.settle()

	m, odd := r.at(plain), r.at(saved)
	if m.Title != "Use UTC" || m.Type != schema.TypeConvention || m.Category != "testing" || !m.HumanVerified || m.Confidence != 0.9 ||
		odd.Title != "Café orders" || odd.Type != schema.TypeGotcha || len(odd.Tags) != 2 || odd.Confidence != 0.8 || odd.CreatedAt.Month() != time.March {
		t.Fatalf("imported %+v\nand %+v", m.Memory, odd.Memory)
	}
	r.edit(m.ID, func(m *memories.Record) { m.Confidence = schema.Reinforced(m.Confidence) })
	r.settle()
	want(t, "file", r.tree.Read(plain), "# Use UTC\n\nAlways.\n")
	want(t, "file", r.tree.Read(saved), wide)

	want(t, "renamed", r.syncAfter(func() { r.tree.Write(moved, r.tree.Read(plain)); r.tree.Remove(plain) }).Renamed, 1)
	want(t, "type, from the new folder", r.at(moved).Type, schema.TypeGotcha)
	want(t, "id", r.at(moved).ID, m.ID)
	want(t, "removed", r.syncAfter(func() { r.tree.Remove(moved) }).Removed, 1)
	r.syncAfter(func() { r.tree.Git("revert", "--no-edit", "HEAD") })
	r.settle()
	want(t, "id after a revert", r.at(moved).ID, m.ID)

	r.edit(odd.ID, func(m *memories.Record) { m.Content = "Edited through the API." })
	r.settle()
	wantIn(t, r.tree.Read(saved), "owner: payments")
	want(t, "status", r.tree.Git("status", "--short"), "")
}

func TestAnEditIsImportedBeforeTheFileIsWritten(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	m := r.add("Money is kept in cents")
	r.written()
	r.stop()
	r.edit(m.ID, func(m *memories.Record) { m.Content, m.Tags = "Cairn's text.", []string{"money"} })
	r.tree.Replace(m.Path, "The lesson.", "A person's text.")
	r.start()
	r.written()

	m = r.get(m.ID)
	if m.Content != "A person's text." || len(m.Tags) != 1 || !m.HumanVerified || m.Confidence != schema.ConfidenceVerified {
		t.Fatalf("merged into %+v", m.Memory)
	}
	r.settle()

	r.tree.Replace(m.Path, "confidence: 0.95", "confidence: 0.4")
	r.add("Any other write also brings the edit in")
	testrig.Eventually(t, "the edit is imported", func() bool { return r.get(m.ID).Confidence == 0.4 })
}

func TestOnlyChangedFilesAreRead(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	records := r.addMany(30)
	r.written()
	testrig.Eventually(t, "a sync reads nothing", func() bool { return r.sync().FilesRead == 0 })

	result := r.syncAfter(func() { r.tree.Replace(records[7].Path, "The lesson.", "Its lesson.") })
	want(t, "files read after a restart", result.FilesRead, 1)
	want(t, "content", r.get(records[7].ID).Content, "Its lesson.")
}

func TestUnreadableFilesAreReportedAndLeftAlone(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	records := r.addMany(4)
	r.in("other").add("Of another project")
	r.written()
	r.in("other").written()
	outside := filepath.Join(t.TempDir(), "outside.md")
	r.check(os.WriteFile(outside, []byte("# Outside"), 0o644))

	original := r.tree.Read(records[0].Path)
	r.tree.Replace(records[0].Path, "type: gotcha", "type: [gotcha")
	r.tree.Replace(records[1].Path, "The lesson.", "<<<<<<< HEAD\na\n=======\nb\n>>>>>>> other")
	r.tree.Write("knowledge/copy.md", r.tree.Read(records[2].Path))
	r.check(os.Symlink(outside, filepath.Join(r.tree.Dir, "knowledge/link.md")))
	r.check(os.Symlink(filepath.Dir(outside), filepath.Join(r.tree.Dir, "knowledge/cues")))
	r.tree.Write("knowledge/date.md", "---\ntitle: When\ndate: 01/02/2026\n---\n")
	r.tree.Write("knowledge/global.md", "---\ntitle: For all\nscope: global\n---\n")
	r.tree.Write("knowledge/foreign.md", r.in("other").tree.Read("knowledge/gotchas/api/of-another-project.md"))
	r.tree.Write("knowledge/secret.md", "# Deploy\n\nUse postgres://admin:"+"Xq7vR2mZp9Lk@db.example.com/shop")
	broken := r.tree.Read(records[0].Path)
	r.edit(records[0].ID, func(m *memories.Record) { m.Content = "Waits for the file to be mended." })
	r.edit(records[3].ID, func(m *memories.Record) { m.Content = "Does not wait." })
	behindLink := lessonTitled("Behind a link")
	behindLink.Type = schema.TypeCue
	r.insert(behindLink)

	status := r.sync().Status
	causes := map[string]string{}
	for _, problem := range status.Problems {
		causes[problem.Path] = problem.Cause
	}
	for path, cause := range map[string]string{
		records[0].Path: "not valid YAML", records[1].Path: "conflict marker", "knowledge/copy.md": "is that of " + records[2].Path,
		"knowledge/link.md": "symbolic link", "knowledge/cues": "symbolic link", "knowledge/date.md": "day or the month",
		"knowledge/global.md": "administrator", "knowledge/foreign.md": "kept elsewhere", "knowledge/secret.md": "secret",
	} {
		wantIn(t, causes[path], cause)
	}
	want(t, "unwritten", status.Unwritten, 2)
	want(t, "memories", r.active(), 5)
	want(t, "broken file", r.tree.Read(records[0].Path), broken)
	want(t, "committed", r.tree.Git("show", "--format=", "--name-only"), records[3].Path)
	want(t, "files outside", len(testrig.Must(os.ReadDir(filepath.Dir(outside)))), 1)
	want(t, "differences", r.verify().DifferenceCount, 10)

	r.tree.Git("clean", "--force", "-d")
	r.tree.Git("checkout", records[1].Path)
	r.tree.Write(records[0].Path, original)
	r.settle()
	wantIn(t, r.tree.Read(records[0].Path), "Waits for the file")
}

func TestAnUnknownAgentTypeIsReportedOnlyIfAPersonWroteIt(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	isolated, retyped := lessonTitled("From a sub-agent"), lessonTitled("For builders")
	isolated.AgentType, retyped.AgentType = "explore", "builder"
	r.insert(isolated, retyped)
	r.written()
	r.tree.Replace(isolated.Path, "The lesson.", "Its lesson.")
	r.tree.Replace(retyped.Path, "agent_type: builder", "agent_type: biulder")
	r.tree.Write("knowledge/new.md", "---\ntitle: New\nagent_type: biulder\n---\n")

	for range 2 {
		problems := r.sync().Status.Problems
		want(t, "problems", len(problems), 2)
		for _, problem := range problems {
			wantIn(t, problem.Cause, "builder")
		}
	}
	want(t, "memories", r.active(), 2)
	want(t, "content", r.get(isolated.ID).Content, "Its lesson.")
	want(t, "type", r.get(retyped.ID).AgentType, "builder")

	testrig.Must(agenttype.Put(t.Context(), r.DB, "biulder", ""))
	want(t, "problems once it is a type", len(r.sync().Status.Problems), 0)
	want(t, "memories", r.active(), 3)
	want(t, "type", r.get(retyped.ID).AgentType, "biulder")
}

func TestACommittedSecretReachesNoTable(t *testing.T) {
	t.Parallel()
	r, _, teammate := newTeam(t)
	const password = "Xq7vR2mZp9Lk"
	teammate.Write("knowledge/deploy.md", "# Deploy\n\nUse postgres://admin:"+password+"@db.example.com/shop\n")
	teammate.Publish("Add")
	wantIn(t, r.sync().Status.Problems[0].Cause, "secret")
	wantIn(t, r.at("knowledge/deploy.md").Content, "db.example.com")
	want(t, "rows with the secret", r.Count(`SELECT count(*) FROM memories m JOIN kb_files f ON f.memory_id = m.id
		WHERE strpos(m::text || encode(f.text, 'escape'), $1) > 0`, password), 0)
	want(t, "verify", r.verify().OK, true)
}

func TestAMassDeletionStopsAndAsks(t *testing.T) {
	t.Parallel()
	r, _, teammate := newTeam(t)
	r.addMany(fewRemovals)
	r.settle()
	for _, step := range []struct {
		answer string
		left   int
	}{{"revert", 11}, {schema.AnswerKeep, 11}, {schema.AnswerAccept, 0}} {
		teammate.Git("pull")
		teammate.Remove("knowledge/gotchas")
		teammate.Publish("Tidy up")
		wantIn(t, r.sync().Status.Question, "11 of the 11")
		want(t, "memories while asking", r.active(), 11)
		if _, err := call(r, (*folder).resume, schema.RepoResume{}); err == nil || !strings.Contains(err.Error(), "--accept") {
			t.Fatalf("resume without an answer: %v", err)
		}
		if step.answer == "revert" {
			teammate.Git("revert", "--no-edit", "HEAD")
			teammate.Git("push")
		} else {
			r.resume(step.answer)
		}
		r.settle()
		want(t, "memories after "+step.answer, r.active(), step.left)
	}
}

func TestAnotherBranchIsNotTakenForDeletions(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.add("First")
	r.written()
	r.add("Second")
	r.settle()
	r.tree.Git("switch", "--create", "older", "HEAD~")
	wantIn(t, r.sync().Status.Question, "from the branch main to older")
	r.tree.Git("switch", "main")
	r.settle()
	want(t, "memories", r.active(), 2)
}

func TestVerifyListsEachDifference(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	records := r.addMany(4)
	r.settle()
	r.stop()
	testrig.Must(r.DB.Exec(t.Context(), `UPDATE memories SET title = 'Behind its back' WHERE id = $1`, records[0].ID))
	r.tree.Remove(records[1].Path)
	r.tree.Replace(records[2].Path, "category: api", "category: API")
	r.tree.Write("knowledge/new.md", "# New")

	v := testrig.Must(newFolder(r.Env, r.ledger, newRepository(r.Env, r.tree.Dir, r.project), r.project).verify(t.Context(), struct{}{}))
	var causes []string
	for _, difference := range v.Differences {
		causes = append(causes, difference.Cause)
	}
	want(t, "causes", strings.Join(causes, "; "),
		"the file and Postgres differ in title; the file is missing; the file is not committed as it stands; Postgres has no memory for this file")
}

func TestRebuildRestoresMemoriesIntoAnEmptyDatabase(t *testing.T) {
	t.Parallel()
	old, edited, teammate := newTeam(t)
	global, retired := lessonTitled("For all"), lessonTitled("Retired")
	global.Scope, global.Content = schema.ScopeGlobal, "---\nnot: front matter\n---"
	retired.Status, retired.SupersededBy = schema.StatusSuperseded, global.ID
	old.insert(global, retired)
	teammate.Replace(edited.Path, "The lesson.", "Edited.")
	teammate.Write("knowledge/plain.md", "# Plain")
	old.settle()
	teammate.Git("pull")
	teammate.Publish("Edit")
	old.settle()

	fresh := newRig(t, func(s *config.Settings) { s.PushEnabled = false })
	if _, err := call(fresh, (*folder).rebuild, schema.RepoRebuild{}); err == nil {
		t.Fatal("rebuilt from nothing")
	}
	fresh.stop() // or one of the keeper's own scans might count the files first
	want(t, "added", testrig.Must(fresh.folderWithoutLoops().rebuild(t.Context(), schema.RepoRebuild{From: teammate.Dir})).Added, 4)
	fresh.start()
	fresh.settle()
	for _, id := range []string{edited.ID, global.ID, retired.ID, old.at("knowledge/plain.md").ID} {
		before, after := old.get(id).Memory, fresh.get(id).Memory
		if before.Title == "Plain" {
			after.CreatedAt = before.CreatedAt // its file states none
		}
		want(t, "fields that differ in "+before.Title, strings.Join(schema.ChangedFields(before, after), " "), "")
	}
	want(t, "HEAD", fresh.tree.Git("rev-parse", "HEAD"), teammate.Git("rev-parse", "HEAD"))
}
