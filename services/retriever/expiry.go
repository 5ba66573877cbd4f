package retriever

import (
	"context"
	"time"

	"github.com/cairn/cairn/services/retriever/internal/served"
)

// defaultRetrievalDays applies when retrieval_days is not set, unless history is kept for longer.
const defaultRetrievalDays = 365

// expire forgets who was shown what after retrieval_days, and what they asked along with history.
func (s *Service) expire(ctx context.Context) error {
	return served.Expire(ctx, s.env.DB, s.retrievalCutoff, s.historyCutoff)
}

func (s *Service) retrievalCutoff(project string) time.Time {
	settings := s.env.Settings.For(project)
	days := settings.RetrievalDays
	if days == 0 {
		days = max(defaultRetrievalDays, settings.HistoryDays)
	}
	return s.env.Now().AddDate(0, 0, -days)
}
