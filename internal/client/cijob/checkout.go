package cijob

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/cairn/cairn/internal/client/localgit"
	"github.com/cairn/cairn/internal/domain/entity"
	"github.com/cairn/cairn/internal/lib/lazy"
	"github.com/cairn/cairn/pkg/events"
)

const maxFiles = 300

var (
	mergeCommit  = lazy.Regexp(`^Merge pull request #(\d+) .*\n\s*(.+)((?s).*)`)
	squashCommit = lazy.Regexp(`^(.+) \(#(\d+)\)(?:\n|$)((?s).*)`)
)

// checkout reads the git repository that holds dir. Without git, or a repository, every answer is empty.
type checkout struct{ localgit.Repo }

func (c checkout) message(ctx context.Context, commit string) string {
	return c.Peek(ctx, "log", "-1", "--no-show-signature", "--format=%B", "--end-of-options", commit, "--")
}

// files lists what changed since before, if the checkout reaches that far back, else since the commit's parent.
func (c checkout) files(ctx context.Context, before, commit string) (added, changed []string) {
	for _, base := range []string{before, commit + "^"} {
		if base == "" || commit == "" {
			continue
		}
		if added, changed = c.diff(ctx, base, commit); len(added)+len(changed) > 0 {
			return added, changed
		}
	}
	// A pull request is checked out as a trial merge. Two commits deep, that has the commit but not its parent,
	// so the files of the whole pull request stand in.
	isMerged := commit != "" && c.Peek(ctx, "rev-parse", "--verify", "--quiet", "HEAD^2") == commit
	if isMerged && c.Peek(ctx, "rev-parse", "--verify", "--quiet", "HEAD^2^") == "" {
		return c.diff(ctx, "HEAD^1", "HEAD")
	}
	return nil, nil
}

func (c checkout) diff(ctx context.Context, revisions ...string) (added, changed []string) {
	args := append([]string{"diff", "--name-status", "--no-renames", "-z", "--end-of-options"}, revisions...)
	fields := strings.Split(c.Peek(ctx, append(args, "--")...), "\x00")
	for i := 0; i+1 < min(len(fields), 2*maxFiles); i += 2 {
		if fields[i] == "A" {
			added = append(added, fields[i+1])
		} else {
			changed = append(changed, fields[i+1])
		}
	}
	return added, changed
}

// addUncommitted makes each state of a working tree its own version, so that a local fix is not taken for a flake.
func (c checkout) addUncommitted(ctx context.Context, run *events.RunCompleted) {
	edits := c.Peek(ctx, "diff", "--no-ext-diff", "HEAD", "--")
	untracked := c.Peek(ctx, "ls-files", "--others", "--exclude-standard", "--directory", "--no-empty-directory")
	if run.Commit == "" || edits == "" && untracked == "" {
		return
	}
	newSources, fingerprint := c.untrackedSources(ctx)
	sum := sha256.Sum256([]byte(edits + untracked + fingerprint))
	run.Commit += fmt.Sprintf("+%x", sum[:4])
	if edits != "" {
		run.CommitMessage = ""
		run.FilesAdded, run.FilesChanged = c.diff(ctx, "HEAD")
	}
	run.FilesChanged = append(run.FilesChanged, newSources...)
}

// writtenByRuns matches the reports that a run may leave behind. They change every time, and fix nothing.
var writtenByRuns = lazy.Regexp(`(?i)\.(?:log|xml|html|json|jsonl|txt|csv|png|svg)$`)

// untrackedSources lists the source files that git does not know yet, with a text that changes when one of them does.
func (c checkout) untrackedSources(ctx context.Context) (names []string, fingerprint string) {
	const most = 50
	root := c.Peek(ctx, "rev-parse", "--show-toplevel")
	sum := sha256.New()
	for name := range strings.SplitSeq(c.Peek(ctx, "ls-files", "-z", "--others", "--exclude-standard", "--full-name", ":/"), "\x00") {
		if len(names) == most || !entity.IsFile(name) || writtenByRuns.Get().MatchString(name) {
			continue
		}
		const largest = 1 << 20
		if info, err := os.Lstat(filepath.Join(root, name)); err == nil && info.Mode().IsRegular() && info.Size() <= largest {
			content, _ := os.ReadFile(filepath.Join(root, name)) // One that cannot be read counts by its name.
			sum.Write(content)
		}
		names = append(names, name)
	}
	if len(names) == 0 {
		return nil, ""
	}
	return names, string(sum.Sum(nil))
}

// mergedBy recognises the commit messages that GitHub writes when it merges or squashes a pull request.
func mergedBy(message string) *events.PullRequest {
	var number, title, body string
	if parts := mergeCommit.Get().FindStringSubmatch(message); parts != nil {
		number, title, body = parts[1], parts[2], parts[3]
	} else if parts := squashCommit.Get().FindStringSubmatch(message); parts != nil {
		title, number, body = parts[1], parts[2], parts[3]
	}
	n, err := strconv.Atoi(number)
	if err != nil {
		return nil
	}
	return &events.PullRequest{Number: n, Title: title, Body: strings.TrimSpace(body)}
}
