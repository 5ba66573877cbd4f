package kv

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/cairn/cairn/internal/lib/clip"
	"github.com/cairn/cairn/internal/model/vectors"
	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/pkg/tiers"
	"github.com/cairn/cairn/services/session/internal/words"
)

const (
	// keywordWeight mixes shared words into the cosine, which alone is blind to identifiers and numbers.
	keywordWeight = 0.25
	// bareWeight discounts an entry that has no vector yet, and so only its shared words to show.
	bareWeight = 0.6
	// A search embeds entries that the background has not reached, likeliest first, for this long.
	catchUpTime   = 2 * time.Second
	maxCatchUp    = 2000
	maxQueryBytes = 4000
)

type hit struct {
	tiers.Digest
	coverage, similarity float64
}

// ranking keeps the best of a stream of hits in bounded memory.
type ranking struct {
	limit int
	hits  []hit
}

func (r *ranking) add(h hit) {
	if r.hits = append(r.hits, h); len(r.hits) >= 2*r.limit+64 {
		r.best()
	}
}

func (r *ranking) best() []hit {
	slices.SortFunc(r.hits, func(a, b hit) int {
		return cmp.Or(cmp.Compare(b.similarity, a.similarity), strings.Compare(a.ID, b.ID), cmp.Compare(b.Tier, a.Tier))
	})
	r.hits = r.hits[:min(len(r.hits), r.limit)]
	return r.hits
}

// search ranks every entry that the filter selects by its similarity to the query.
func (s *Store) search(ctx context.Context, ref tiers.Ref, filter tiers.Filter, query string, limit int) ([]schema.FoundEntry, error) {
	query = clip.Start(query, maxQueryBytes)
	asked, label := words.Of(query), s.vectorLabel()
	var target []byte // stays nil without the model, and shared words then decide alone
	if vector, err := s.embedder.Query(ctx, query); err == nil {
		target, _ = vectors.Encode([][]float32{vector})
	}
	rate := func(h hit) (_ hit, embedded bool) {
		h.similarity = bareWeight * h.coverage
		vector, embedded := bytes.CutPrefix(h.Vector, label)
		if embedded = embedded && target != nil; embedded {
			h.similarity = (1-keywordWeight)*float64(vectors.Cosine(target, vector)) + keywordWeight*h.coverage
		}
		return h, embedded
	}
	ranked, bare := ranking{limit: limit}, ranking{limit: max(limit, maxCatchUp)}
	err := s.backend.Scan(ctx, ref, filter, func(digest tiers.Digest) {
		if h, embedded := rate(hit{Digest: digest, coverage: asked.ShareIn(digest.Text)}); embedded {
			ranked.add(h)
		} else {
			bare.add(h)
		}
	})
	if err != nil {
		return nil, err
	}
	if target != nil {
		s.catchUp(ctx, ref, bare.best())
	}
	for _, h := range bare.hits {
		h, _ = rate(h)
		ranked.add(h)
	}
	return s.load(ctx, ref, filter, ranked.best())
}

// catchUp gives hits their vectors until time runs out, and leaves the rest to the background.
func (s *Store) catchUp(ctx context.Context, ref tiers.Ref, hits []hit) {
	deadline := time.Now().Add(catchUpTime)
	embedding := true
	for chunk := range slices.Chunk(hits, embedBatch) {
		digests := make([]tiers.Digest, len(chunk))
		for i, h := range chunk {
			digests[i] = h.Digest
		}
		embedding = embedding && time.Now().Before(deadline) && s.index(ctx, ref, digests) == nil
		for i, digest := range digests {
			if embedding {
				chunk[i].Digest = digest
				s.backlog.remove(ref, digest)
			} else {
				s.backlog.add(ref, digest)
			}
		}
	}
}

// load fetches the entries of hits, in their order, without any that changed out of the filter meanwhile.
func (s *Store) load(ctx context.Context, ref tiers.Ref, filter tiers.Filter, hits []hit) ([]schema.FoundEntry, error) {
	found := make([]schema.FoundEntry, 0, len(hits))
	if len(hits) == 0 {
		return found, nil
	}
	filter.IDs = nil
	for _, h := range hits {
		filter.IDs = append(filter.IDs, h.ID)
	}
	records, err := s.backend.Retrieve(ctx, ref, filter, len(hits)*len(filter.Tiers()))
	bySlot := map[slot]tiers.Record{}
	for _, record := range records {
		bySlot[slot{record.Tier, record.ID}] = record
	}
	for _, h := range hits {
		if record, ok := bySlot[slot{h.Tier, h.ID}]; ok {
			found = append(found, present(record, &h.similarity))
		}
	}
	return found, err
}
