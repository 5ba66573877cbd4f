// Package embed turns text into vectors, with the built-in model or an
// OpenAI-compatible endpoint.
package embed

import (
	"context"
	"io"
	"log/slog"
	"os"

	"github.com/cairn/cairn/internal/model/modelfile"
)

// ErrUnavailable marks an outage: the model is not loaded yet, or its endpoint
// is not answering. The same call may succeed later.
var ErrUnavailable error = unavailable{}

type unavailable struct{}

func (unavailable) Error() string { return "the embedding model is unavailable" }

// Outage tells the bus to wait for the model, rather than blame the event in hand.
func (unavailable) Outage() {}

// Embedder makes unit vectors. It is safe for concurrent use.
type Embedder interface {
	// Model names the model. Only vectors of one name can be compared.
	Model() string
	// Ready reports whether a call is expected to succeed now.
	Ready() bool
	// Query embeds a text that someone is waiting for, ahead of calls to Embed.
	Query(ctx context.Context, text string) ([]float32, error)
	// Embed embeds the first maxTokens tokens of each text, as background work.
	// Zero means as many as the model reads. A text that an endpoint will not
	// take gets the zero vector, which is near nothing.
	Embed(ctx context.Context, texts []string, maxTokens int) ([][]float32, error)
}

// Config chooses the model. The zero value is the built-in one.
type Config struct {
	// ModelDir holds the built-in model's files, and missing ones are downloaded
	// into it. The default is in the user's cache folder.
	ModelDir string
	// BaseURL, such as https://api.openai.com/v1, replaces the built-in model
	// with an OpenAI-compatible endpoint.
	BaseURL string
	// Model is the endpoint's model. It is ignored without BaseURL.
	Model string
	// APIKey is the endpoint's bearer token, if it needs one.
	APIKey string
	// Logger defaults to one that discards.
	Logger *slog.Logger
	// Progress, unless nil, is told how a download is going.
	Progress io.Writer
}

type backend interface {
	Embedder
	run(ctx context.Context)
	expected() bool
}

// Service is the Embedder that a Config describes. It needs Run.
type Service struct{ backend }

// New returns the service, without any I/O.
func New(config Config) *Service {
	if config.Logger == nil {
		config.Logger = slog.New(slog.DiscardHandler)
	}
	if config.BaseURL != "" {
		return &Service{newRemote(config)}
	}
	return &Service{&local{config: config}}
}

// Run makes the model ready and blocks until ctx ends. It logs failures and
// tries again, since Cairn works by keyword meanwhile.
func (s *Service) Run(ctx context.Context) error {
	s.run(ctx)
	return nil
}

// Expected reports whether the model is ready or about to be, so that readiness
// should wait for it: it is on disk or an endpoint is configured, and the last
// attempt to use it did not fail.
func (s *Service) Expected() bool { return s.expected() }

// Fetch downloads the built-in model unless it is already there, and returns
// its folder. HF_ENDPOINT names a mirror.
func Fetch(ctx context.Context, config Config) (dir string, err error) {
	if dir, err = config.dir(); err != nil {
		return "", err
	}
	return dir, modelfile.BuiltIn().Fetch(ctx, modelfile.Options{
		Dir:      dir,
		Replace:  config.ModelDir == "",
		Endpoint: os.Getenv("HF_ENDPOINT"),
		Progress: config.Progress,
	})
}

func (c Config) dir() (string, error) {
	if c.ModelDir != "" {
		return c.ModelDir, nil
	}
	return modelfile.BuiltIn().CacheDir()
}
