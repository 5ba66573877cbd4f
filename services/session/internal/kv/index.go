package kv

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/cairn/cairn/internal/model/vectors"
	"github.com/cairn/cairn/pkg/tiers"
)

const (
	embedBatch  = 16
	embedTokens = 128
	maxBacklog  = 20_000
	// settleTime is how long writes must pause before embedding starts, so that it does not slow a burst of
	// them and a value that keeps changing is embedded once.
	settleTime = time.Second
)

// backlog holds the texts that wait for a vector. It may drop some, and is lost on exit: a search
// finds what has no vector, and asks again.
type backlog struct {
	mu      sync.Mutex
	waiting map[tiers.Ref]map[slot]string
	size    int
	added   time.Time
}

func newBacklog() *backlog { return &backlog{waiting: map[tiers.Ref]map[slot]string{}} }

func (b *backlog) add(ref tiers.Ref, digest tiers.Digest) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.added = time.Now()
	if b.size >= maxBacklog {
		return
	}
	if b.waiting[ref] == nil {
		b.waiting[ref] = map[slot]string{}
	}
	texts := b.waiting[ref]
	before := len(texts)
	texts[slot{digest.Tier, digest.ID}] = digest.Text
	b.size += len(texts) - before
}

func (b *backlog) remove(ref tiers.Ref, digest tiers.Digest) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if text, ok := b.waiting[ref][slot{digest.Tier, digest.ID}]; ok && text == digest.Text {
		delete(b.waiting[ref], slot{digest.Tier, digest.ID})
		b.size--
	}
}

// drop forgets all that waits for a store.
func (b *backlog) drop(ref tiers.Ref) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.size -= len(b.waiting[ref])
	delete(b.waiting, ref)
}

// take removes a batch of one store's texts, or nothing while writes are still arriving.
func (b *backlog) take() (ref tiers.Ref, digests []tiers.Digest) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if time.Since(b.added) < settleTime {
		return ref, nil
	}
	for ref, texts := range b.waiting {
		for place, text := range texts {
			digests = append(digests, tiers.Digest{ID: place.id, Tier: place.tier, Text: text})
			delete(texts, place)
			if b.size--; len(digests) == embedBatch {
				return ref, digests
			}
		}
		if delete(b.waiting, ref); len(digests) > 0 {
			return ref, digests
		}
	}
	return ref, nil
}

// Run embeds stored entries in the background until ctx is done.
func (s *Store) Run(ctx context.Context, log *slog.Logger) {
	ticker := time.NewTicker(settleTime)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		for s.embedder.Ready() && ctx.Err() == nil {
			ref, digests := s.backlog.take()
			if len(digests) == 0 {
				break
			}
			if err := s.index(ctx, ref, digests); errors.Is(err, tiers.ErrUnknownStore) {
				s.backlog.drop(ref)
			} else if err != nil && ctx.Err() == nil {
				log.Warn("embed entries of the tiered store; the next search will try again", "project", ref.Project, "error", err)
				break
			}
		}
	}
}

// vectorLabel opens each stored vector, so that those of another model count as missing.
func (s *Store) vectorLabel() []byte {
	return []byte(s.embedder.Model() + "\x00")
}

// index fills in the digests' vectors and stores them.
func (s *Store) index(ctx context.Context, ref tiers.Ref, digests []tiers.Digest) error {
	texts := make([]string, len(digests))
	for i, digest := range digests {
		texts[i] = digest.Text
	}
	embedded, err := s.embedder.Embed(ctx, texts, embedTokens)
	if err != nil {
		return err
	}
	for i, vector := range embedded {
		encoded, err := vectors.Encode([][]float32{vector})
		if err != nil {
			return err
		}
		digests[i].Vector = append(s.vectorLabel(), encoded...)
	}
	return s.backend.Index(ctx, ref, digests)
}
