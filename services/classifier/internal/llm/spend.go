package llm

import (
	"context"
	"fmt"
	"time"

	"github.com/cairn/cairn/internal/domain/reflection"
)

const (
	sumToday = `SELECT coalesce(sum(input_tokens + output_tokens), 0)::bigint FROM llm_spend WHERE day = $1`
	addSpend = `INSERT INTO llm_spend AS s (day, project, model, calls, input_tokens, output_tokens) VALUES ($1, $2, $3, 1, $4, $5)
		ON CONFLICT (day, project, model) DO UPDATE SET calls = s.calls + 1,
			input_tokens = s.input_tokens + excluded.input_tokens, output_tokens = s.output_tokens + excluded.output_tokens`

	recordTimeout = 5 * time.Second
)

// BudgetSpent reports whether today's tokens are used up. Sessions then wait for tomorrow.
func (c *Client) BudgetSpent(ctx context.Context) (bool, error) {
	budget := c.env.Settings.LLM.DailyTokenBudget
	if budget == 0 {
		return false, nil
	}
	var spent int
	if err := c.env.DB.QueryRow(ctx, sumToday, c.today()).Scan(&spent); err != nil {
		return false, fmt.Errorf("read today's model spend: %w", err)
	}
	return spent >= budget, nil
}

// recordSpend counts a call at once: its tokens are spent even if its answer then fails.
func (c *Client) recordSpend(ctx context.Context, project string, answer reflection.ReflectionAnswer) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), recordTimeout)
	defer cancel()
	_, err := c.env.DB.Exec(ctx, addSpend, c.today(), project, c.env.Settings.LLM.Model, answer.InputTokens, answer.OutputTokens)
	if err != nil {
		c.env.Logger.Warn("could not record the language model's spend", "error", err)
	}
}

func (c *Client) today() string { return c.env.Now().UTC().Format(time.DateOnly) }
