package llm

import (
	"context"
	"fmt"
	"time"
)

const (
	sumToday = `SELECT coalesce(sum(input_tokens + output_tokens), 0)::bigint FROM llm_spend WHERE day = $1`
	addSpend = `INSERT INTO llm_spend AS s (day, project, model, calls, input_tokens, output_tokens) VALUES ($1, $2, $3, 1, $4, $5)
		ON CONFLICT (day, project, model) DO UPDATE SET calls = s.calls + 1,
			input_tokens = s.input_tokens + excluded.input_tokens, output_tokens = s.output_tokens + excluded.output_tokens`

	bytesPerToken = 4
	recordTimeout = 5 * time.Second
)

// askWithinBudget makes one call, if any of today's budget is left, and records it at once: the tokens are spent even
// if the turn then fails. sentBytes stands in for the count of a server that reports none.
func (j *Judge) askWithinBudget(ctx context.Context, talk conversation, project string, sentBytes int) (reply, error) {
	settings := j.env.Settings.LLM
	if settings.DailyTokenBudget > 0 {
		var spent int64
		if err := j.env.DB.QueryRow(ctx, sumToday, j.today()).Scan(&spent); err != nil {
			return reply{}, fmt.Errorf("read today's model spend: %w", err)
		}
		if spent >= int64(settings.DailyTokenBudget) {
			return reply{}, ErrBudgetSpent
		}
	}
	r, err := j.askPatiently(ctx, talk, project)
	if err != nil {
		return reply{}, err
	}
	if r.inputTokens <= 0 {
		r.inputTokens = int64(sentBytes / bytesPerToken)
	}
	if r.outputTokens <= 0 {
		r.outputTokens = 0
		for _, call := range r.calls {
			r.outputTokens += int64(len(call.arguments) / bytesPerToken)
		}
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), recordTimeout)
	defer cancel()
	if _, err := j.env.DB.Exec(ctx, addSpend, j.today(), project, settings.Model, r.inputTokens, r.outputTokens); err != nil {
		return reply{}, fmt.Errorf("record model spend: %w", err)
	}
	return r, nil
}

func (j *Judge) today() string { return j.env.Now().UTC().Format(time.DateOnly) }
