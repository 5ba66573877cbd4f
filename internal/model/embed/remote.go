package embed

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/cairn/cairn/internal/lib/clip"
)

const (
	remoteBatch        = 64
	remoteMaxTokens    = 512
	bytesPerToken      = 4 // an estimate: the endpoint's tokenizer is unknown
	shortestCut        = 64
	remoteQueryTimeout = 5 * time.Second
	remoteBatchTimeout = 2 * time.Minute
	longestProbeRetry  = 10 * time.Second
	probeText          = "ready"
)

// remote is a model behind an endpoint. After a failure it refuses calls at
// once, so that searches fall back on keywords, until run's probe succeeds.
type remote struct {
	config   Config
	endpoint *endpoint
	ready    atomic.Bool
	failure  atomic.Pointer[error]
	failed   chan struct{}
}

func newRemote(config Config) *remote {
	return &remote{config: config, endpoint: newEndpoint(config), failed: make(chan struct{}, 1)}
}

func (r *remote) run(ctx context.Context) {
	defer r.endpoint.client.CloseIdleConnections()
	log := r.config.Logger.With("model", r.Model())
	probe := func() error {
		_, err := r.endpoint.embed(ctx, []string{probeText}, remoteBatchTimeout)
		return err
	}
	report := func(err error) {
		r.failure.Store(&err)
		log.Warn("the embeddings endpoint is failing, so searching by keyword; trying again", "error", err)
	}
	for retry(ctx, longestProbeRetry, probe, report) {
		r.failure.Store(nil)
		r.ready.Store(true)
		log.Info("the embeddings endpoint is ready")
		select {
		case <-ctx.Done():
			return
		case <-r.failed:
		}
	}
}

func (r *remote) expected() bool { return r.Ready() || r.failure.Load() == nil }

// Model is prefixed, since an endpoint's copy of the built-in model may pool or
// cut texts differently.
func (r *remote) Model() string { return "endpoint/" + cmp.Or(r.config.Model, "default") }

func (r *remote) Ready() bool { return r.ready.Load() }

func (r *remote) Query(ctx context.Context, text string) ([]float32, error) {
	vectors, err := r.call(ctx, []string{text}, remoteMaxTokens*bytesPerToken, remoteQueryTimeout)
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(vectors[0], func(x float32) bool { return x != 0 }) {
		return nil, errRefused
	}
	return vectors[0], nil
}

func (r *remote) Embed(ctx context.Context, texts []string, maxTokens int) ([][]float32, error) {
	if maxTokens <= 0 || maxTokens > remoteMaxTokens {
		maxTokens = remoteMaxTokens
	}
	vectors := make([][]float32, 0, len(texts))
	for batch := range slices.Chunk(texts, remoteBatch) {
		part, err := r.call(ctx, batch, maxTokens*bytesPerToken, remoteBatchTimeout)
		if err != nil {
			return nil, err
		}
		vectors = append(vectors, part...)
	}
	return vectors, nil
}

func (r *remote) call(ctx context.Context, texts []string, maxBytes int, timeout time.Duration) ([][]float32, error) {
	if failure := r.failure.Load(); failure != nil {
		return nil, fmt.Errorf("%w: %v", ErrUnavailable, *failure)
	}
	vectors, err := r.fit(ctx, texts, maxBytes, timeout)
	switch {
	case err == nil:
		return vectors, nil
	case ctx.Err() != nil:
		return nil, ctx.Err()
	}
	if r.ready.CompareAndSwap(true, false) {
		r.failure.Store(&err)
		r.failed <- struct{}{}
	}
	return nil, fmt.Errorf("%w: %v", ErrUnavailable, err)
}

// fit embeds texts within limits that the endpoint does not publish: it halves
// a refused batch, and then a refused text.
func (r *remote) fit(ctx context.Context, texts []string, maxBytes int, timeout time.Duration) ([][]float32, error) {
	inputs := make([]string, len(texts))
	for i, text := range texts {
		inputs[i] = input(text, maxBytes)
	}
	vectors, err := r.endpoint.embed(ctx, inputs, timeout)
	switch {
	case !errors.Is(err, errRefused):
		return vectors, err
	case len(texts) > 1:
		first, err := r.fit(ctx, texts[:len(texts)/2], maxBytes, timeout)
		if err != nil {
			return nil, err
		}
		second, err := r.fit(ctx, texts[len(texts)/2:], maxBytes, timeout)
		return append(first, second...), err
	case len(inputs[0]) > shortestCut:
		return r.fit(ctx, texts, len(inputs[0])/2, timeout)
	}
	return r.passOver(ctx, timeout)
}

// passOver gives the zero vector to a text that is refused at any length, since
// an error would hold up every text behind it. If the probe fails as well, the
// fault is the endpoint's and not the text's.
func (r *remote) passOver(ctx context.Context, timeout time.Duration) ([][]float32, error) {
	vectors, err := r.endpoint.embed(ctx, []string{probeText}, timeout)
	if err != nil {
		return nil, err
	}
	// The refusal itself is not logged, as it may quote a prompt.
	r.config.Logger.Warn("the embeddings endpoint refuses a text, so it is matched by keyword alone", "model", r.Model())
	clear(vectors[0])
	return vectors, nil
}

// input cuts text between characters. Endpoints refuse an empty text.
func input(text string, maxBytes int) string {
	text = clip.Start(text, maxBytes)
	if strings.TrimSpace(text) == "" {
		return "."
	}
	return text
}
