package git

import (
	"context"
	"strconv"
	"strings"
	"time"
)

// Entry is one commit in a log.
type Entry struct {
	Hash    string
	Author  string
	Time    time.Time
	Message string
	// Diff is set by FileHistory.
	Diff string
	// Files is set by Changes. It gives each path's status: 'A' (added), 'M' (modified), 'D' (deleted) or 'T' (new type).
	Files map[string]byte
}

// log lists commits, newest first, and hands what git prints after each message to details.
func (r *Repo) log(ctx context.Context, details func(*Entry, string), args ...string) ([]Entry, error) {
	if head, err := r.Head(ctx); err != nil || head == "" {
		return nil, err
	}
	// No message or diff can hold a NUL, and -z never prints three in a row.
	const separator = "\x00\x00\x00commit "
	out, err := r.git(ctx, append([]string{"log", "--no-show-signature", "--no-color", "--no-notes", "--encoding=UTF-8",
		"--format=%x00%x00%x00commit %H%x00%an%x00%at%x00%B%x00"}, args...)...)
	if err != nil {
		return nil, err
	}
	var entries []Entry
	for _, record := range strings.Split(out, separator)[1:] {
		parts := strings.SplitN(record, "\x00", 5)
		if len(parts) < 5 {
			continue
		}
		seconds, _ := strconv.ParseInt(parts[2], 10, 64) // git prints a number
		entry := Entry{Hash: parts[0], Author: parts[1], Time: time.Unix(seconds, 0).UTC(), Message: strings.TrimSpace(parts[3])}
		details(&entry, strings.TrimLeft(parts[4], "\x00\n"))
		entries = append(entries, entry)
	}
	return entries, nil
}

// FileHistory returns the latest commits that changed any of a file's names, each with its diff.
// It looks in the history of HEAD, and in that of any other commits given.
func (r *Repo) FileHistory(ctx context.Context, names []string, limit int, others ...string) ([]Entry, error) {
	args := []string{
		"--max-count=" + strconv.Itoa(limit), "--patch", "--find-renames", "--no-ext-diff", "--no-textconv",
		"--src-prefix=a/", "--dst-prefix=b/", "--ignore-missing", "HEAD",
	}
	args = append(args, others...)
	return r.log(ctx, func(e *Entry, diff string) { e.Diff = diff }, append(args, pathspecs(names)...)...)
}

// Changes returns the commits after since that changed files under the given paths. If since is "" or unknown to
// this clone, it returns all such commits.
func (r *Repo) Changes(ctx context.Context, since string, under ...string) ([]Entry, error) {
	args := []string{"--name-status", "--no-renames", "--root", "-z", "--ignore-missing", "HEAD"}
	if isHash(since) {
		args = append(args, "^"+since)
	}
	return r.log(ctx, func(e *Entry, list string) {
		e.Files = map[string]byte{}
		for items := fields(list); len(items) >= 2; items = items[2:] {
			e.Files[items[1]] = items[0][0]
		}
	}, append(args, pathspecs(under)...)...)
}

// Has reports whether this clone holds a commit.
func (r *Repo) Has(ctx context.Context, commit string) (bool, error) {
	if !isHash(commit) {
		return false, nil
	}
	found, err := r.resolve(ctx, commit)
	return found != "", err
}
