//go:build upgrade

package upgrade

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/cairn/cairn/internal/lib/datadir"
	"github.com/cairn/cairn/internal/server/postgres"
	"github.com/cairn/cairn/internal/testkit/embedtest"
	"github.com/cairn/cairn/internal/testkit/testrig"
)

func output(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	var stderr strings.Builder
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", cmd, err, stdout, stderr.String())
	}
	return strings.TrimSpace(string(stdout))
}

// holds reports whether everything in was is also in is. A later release may add fields.
func holds(is, was any) bool {
	switch was := was.(type) {
	case map[string]any:
		object, _ := is.(map[string]any)
		for key, value := range was {
			if !holds(object[key], value) {
				return false
			}
		}
		return true
	case []any:
		list, _ := is.([]any)
		for i, value := range was {
			if len(list) != len(was) || !holds(list[i], value) {
				return false
			}
		}
		return true
	}
	return reflect.DeepEqual(is, was)
}

func TestAnEarlierCommitsDataOpensWhole(t *testing.T) {
	earlier, current, dir, home := testrig.BuildRelease(t), testrig.BuildCairn(t), datadir.Dir(t.TempDir()), t.TempDir()
	command := func(binary string, args ...string) *exec.Cmd {
		cmd := exec.Command(binary, args...)
		cmd.Dir, cmd.Env = home, []string{
			"PATH=" + os.Getenv("PATH"), "HOME=" + home, "CAIRN_DATA_DIR=" + string(dir), "CAIRN_MODEL_DIR=" + embedtest.Dir(t),
			"CAIRN_HTTP=127.0.0.1:0", "CAIRN_NATS=127.0.0.1:0", "CAIRN_PROJECT=demo",
		}
		return cmd
	}
	run := func(binary string, args ...string) string { t.Helper(); return output(t, command(binary, args...)) }
	t.Cleanup(func() { run(current, "down") })
	snapshot := func(binary string) (all []any) {
		for _, args := range [][]string{{"list"}, {"list", "--status", "deleted"}, {"token", "list"}, {"goal", "--session", "s1"}} {
			var value any
			if err := json.Unmarshal([]byte(run(binary, append(args, "--json")...)), &value); err != nil {
				t.Fatal(err)
			}
			all = append(all, value)
		}
		return all
	}
	turn := []string{"publish", "--wait", "--id", "once", "--session", "s1", "--prompt", "We always store timestamps in UTC."}

	run(earlier, "up", "--detach", "--demo")
	run(earlier, turn...)
	run(earlier, "token", "create", "ci", "--kind", "service")
	run(earlier, "goal", "--session", "s1", "Stop the double charges")
	run(earlier, "forget", strings.TrimSuffix(strings.Fields(run(earlier, "remember", "Deploy on Fridays."))[1], ":"))
	run(earlier, "repo", "sync")
	run(earlier, "down") // so that use counts have been written
	run(earlier, "up", "--detach")
	before, repo := snapshot(earlier), filepath.Join(string(dir), "repos", "demo")
	head := output(t, exec.Command("git", "-C", repo, "rev-parse", "HEAD"))
	run(earlier, "down")

	run(current, "up", "--detach")
	run(current, turn...)
	run(current, "repo", "verify")
	if after := snapshot(current); !holds(after, before) {
		t.Errorf("before the upgrade: %v\nafter: %v", before, after)
	}
	if now := output(t, exec.Command("git", "-C", repo, "rev-parse", "HEAD")); now != head {
		t.Errorf("the upgrade made a commit in the knowledge repository")
	}
	for want, args := range map[string][]string{
		"integer cents": {"cues", "Should money amounts be floats?"},
		"Accept-Lang":   {"history", "German product pages"},
		"created":       {"subscribe", "after-upgrade", "--count", "1"},
	} {
		if got := run(current, args...); !strings.Contains(got, want) {
			t.Errorf("%v gave %q", args, got)
		}
	}
	run(current, "down")

	// A migration that neither binary has stands for a later release.
	server := testrig.Must(postgres.Start(t.Context(), postgres.Config{Dir: dir.Postgres()}))
	conn := testrig.Must(pgx.Connect(t.Context(), server.URL()))
	testrig.Must(conn.Exec(t.Context(), `INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, true)`))
	conn.Close(t.Context())
	_ = server.Stop()
	if said, err := command(earlier, "up", "--detach").CombinedOutput(); err == nil || !strings.Contains(string(said), "schema version 9999") {
		t.Errorf("on a newer database, the older binary said %q", said)
	}
}
