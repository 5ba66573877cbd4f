package embed

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/cairn/cairn/internal/model/encoder"
	"github.com/cairn/cairn/internal/model/modelfile"
)

const longestDownloadRetry = time.Minute

// local is the built-in model, from before it is downloaded.
type local struct {
	config  Config
	loaded  atomic.Pointer[runner]
	failure atomic.Pointer[error]
}

// Load returns the built-in model ready for use, downloading it if need be. It
// suits a program that cannot go on without the model; servers use New and Run.
func Load(ctx context.Context, config Config) (Embedder, error) {
	l := &local{config: config}
	if err := l.load(ctx); err != nil {
		return nil, err
	}
	return l, nil
}

func (l *local) load(ctx context.Context) error {
	dir, err := Fetch(ctx, l.config)
	if err != nil {
		return err
	}
	model, err := encoder.Load(dir, encoder.Options{})
	if err != nil {
		return err
	}
	l.loaded.Store(newRunner(model))
	return nil
}

func (l *local) run(ctx context.Context) {
	log := l.config.Logger.With("model", l.Model())
	if !l.expected() {
		log.Info("downloading the embedding model; searching by keyword until it is here")
	}
	loaded := retry(ctx, longestDownloadRetry, func() error { return l.load(ctx) }, func(err error) {
		l.failure.Store(&err)
		log.Warn("no embedding model, so searching by keyword; trying again (HF_ENDPOINT names a mirror, model_dir a local copy)", "error", err)
	})
	if loaded {
		log.Info("the embedding model is ready", "kernels", l.loaded.Load().model.Kernels())
	}
	<-ctx.Done()
}

func (l *local) expected() bool {
	if l.Ready() {
		return true
	}
	dir, err := l.config.dir()
	return err == nil && l.failure.Load() == nil && modelfile.BuiltIn().Present(dir)
}

func (l *local) Model() string { return modelfile.Name }

func (l *local) Ready() bool { return l.loaded.Load() != nil }

func (l *local) Query(ctx context.Context, text string) ([]float32, error) {
	if r := l.loaded.Load(); r != nil {
		return r.query(ctx, text)
	}
	return nil, l.unavailable()
}

func (l *local) Embed(ctx context.Context, texts []string, maxTokens int) ([][]float32, error) {
	if r := l.loaded.Load(); r != nil {
		return r.embed(ctx, texts, maxTokens)
	}
	return nil, l.unavailable()
}

func (l *local) unavailable() error {
	if failure := l.failure.Load(); failure != nil {
		return fmt.Errorf("%w: %v", ErrUnavailable, *failure)
	}
	return fmt.Errorf("%w: it is not loaded yet", ErrUnavailable)
}
