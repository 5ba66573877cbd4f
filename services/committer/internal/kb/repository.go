package kb

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"sync"

	"github.com/cairn/cairn/internal/platform/config"
	"github.com/cairn/cairn/internal/service"
	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/services/committer/internal/git"
)

// repository is one clone, or a plain folder if commits are off. Several projects may share it.
type repository struct {
	env service.Env
	dir string
	// named says that repo_name chose it, so that it is waited for and not created.
	named bool

	// tree is held to read or change the work tree. Nothing that holds it waits for a fetch or a push.
	tree lock
	// network is held, before tree, for a whole exchange with the remote. It guards upstream.
	network  lock
	upstream *git.Upstream
	// upstreamOf is the clone and branch that upstream was looked up for.
	upstreamOf string
	// These wake the exchange loop: after a commit, after others kept pushing first, and when proposals or settings have changed.
	committed, outrun, proposed chan struct{}
	// packing is held during upkeep. It guards maintained, which is HEAD as of the last.
	packing    lock
	maintained string

	// mu guards the rest.
	mu          sync.Mutex
	remote      string
	pushEnabled bool
	clone       *git.Repo
	cloneID     string
	folders     []*folder
	exchange    schema.RemoteStatus
	// rewritten is set while the remote's history does not continue what was last seen of it.
	rewritten bool
}

func newRepository(env service.Env, dir, project string) *repository {
	r := &repository{
		env: env, dir: dir, tree: newLock(), network: newLock(), packing: newLock(),
		committed: make(chan struct{}, 1), outrun: make(chan struct{}, 1), proposed: make(chan struct{}, 1),
	}
	sharers := append(projectsByRepository(env.Settings)[dir], project)
	r.named = slices.ContainsFunc(sharers, func(name string) bool { return env.Settings.For(name).RepoName != "" })
	r.configure(sharers)
	return r
}

// projectsByRepository sorts the projects that have settings of their own by their repository's directory.
func projectsByRepository(settings *config.Settings) map[string][]string {
	projects := map[string][]string{}
	for _, name := range settings.Named() {
		dir := repositoryDir(settings, name)
		projects[dir] = append(projects[dir], name)
	}
	return projects
}

// configure reads the settings of the projects that share the repository, and reports whether they are new to it.
// A push carries all their commits, so any one can forbid it.
func (r *repository) configure(sharers []string) (changed bool) {
	remote, pushEnabled := "", true
	for _, name := range sharers {
		if settings := r.env.Settings.For(name); settings.CommitEnabled {
			remote = cmp.Or(remote, settings.Remote)
			pushEnabled = pushEnabled && settings.PushEnabled
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	changed = remote != r.remote || pushEnabled != r.pushEnabled
	r.remote, r.pushEnabled = remote, pushEnabled
	return changed
}

func (r *repository) remoteSetting() (remote string) {
	r.withMutex(func() { remote = r.remote })
	return remote
}

func (r *repository) withMutex(work func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	work()
}

// opened returns the clone, or nil if it has not been opened.
func (r *repository) opened() (clone *git.Repo) {
	r.withMutex(func() { clone = r.clone })
	return clone
}

func (r *repository) allFolders() (folders []*folder) {
	r.withMutex(func() { folders = slices.Clone(r.folders) })
	return folders
}

// open returns the clone and its identity, after cloning or creating it if need be. The caller holds tree.
func (r *repository) open(ctx context.Context) (clone *git.Repo, id string, err error) {
	if clone = r.opened(); clone != nil {
		if id, err := clone.ID(); err == nil && id == r.cloneID {
			return clone, id, nil
		}
	}
	r.withMutex(func() { r.clone = nil })
	switch remote := r.remoteSetting(); {
	case git.Exists(r.dir):
		clone, err = r.openExisting(ctx)
	case remote != "":
		if clone, err = git.Clone(ctx, remote, r.dir, r.env.Settings.PushTimeout); err != nil && ctx.Err() == nil {
			r.env.Logger.Warn("cannot clone the remote; writing to a new repository, which will join it later",
				"repository", r.dir, "error", err)
			clone, err = git.Init(ctx, r.dir)
		}
	case r.named:
		err = r.missing("Clone it there, or run `git init` there")
	default:
		clone, err = git.Init(ctx, r.dir)
	}
	if err == nil {
		id, err = clone.ID()
	}
	if err != nil {
		return nil, "", err
	}
	r.withMutex(func() { r.clone, r.cloneID = clone, id })
	return clone, id, nil
}

func (r *repository) openExisting(ctx context.Context) (*git.Repo, error) {
	clone, err := git.Open(ctx, r.dir)
	if err != nil {
		return nil, err
	}
	if cloning, err := clone.Cloning(ctx); err != nil {
		return nil, err
	} else if cloning {
		return nil, fmt.Errorf("%s has no files checked out yet\n  Let the clone finish, or run `git checkout` there", r.dir)
	}
	return clone, nil
}

// openPlain makes sure of the folder for a project whose commits are off.
func (r *repository) openPlain() error {
	if _, err := os.Stat(r.dir); err != nil && r.named {
		return r.missing("Create that folder")
	}
	return os.MkdirAll(r.dir, 0o755)
}

func (r *repository) missing(step string) error {
	return fmt.Errorf("the repository that repo_name names is missing at %s\n"+
		"  %s. Memories are kept, and written once it appears", r.dir, step)
}

func (r *repository) maintain(ctx context.Context) {
	clone := r.opened()
	if clone == nil {
		return
	}
	err := r.packing.hold(ctx, func() error {
		head, err := clone.Head(ctx)
		if err == nil && head != r.maintained {
			if err = clone.Maintain(ctx); err == nil {
				r.maintained = head
			}
		}
		return err
	})
	if err != nil && ctx.Err() == nil {
		r.env.Logger.Warn("repository upkeep failed", "repository", r.dir, "error", err)
	}
}
