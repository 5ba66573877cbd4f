package events

import (
	"errors"
	"fmt"

	"github.com/cairn/cairn/internal/lib/cloudevent"
	"github.com/cairn/cairn/internal/lib/suggest"
	"github.com/cairn/cairn/pkg/schema"
)

// Validate names the first thing for which Cairn would refuse r.
func (r *ResponsePersisted) Validate() error {
	switch {
	case r.Text == "" && r.Prompt == "" && len(r.Steps) == 0:
		return errors.New("a response needs one or more of text, prompt and steps")
	case len(r.Text) > MaxResponseBytes:
		return fmt.Errorf("text is %w: %d bytes, and the limit is 1 MiB", schema.ErrTooLarge, len(r.Text))
	case len(r.Prompt) > MaxResponseBytes:
		return fmt.Errorf("prompt is %w: %d bytes, and the limit is 1 MiB", schema.ErrTooLarge, len(r.Prompt))
	case r.Compaction != nil && len(r.Compaction.Summary) > MaxResponseBytes:
		return fmt.Errorf("compaction.summary is %w: %d bytes, and the limit is 1 MiB", schema.ErrTooLarge, len(r.Compaction.Summary))
	case len(r.Steps) > MaxSteps:
		return fmt.Errorf("steps is %w: %d steps, and the limit is %d", schema.ErrTooLarge, len(r.Steps), MaxSteps)
	}
	if err := r.Remarks.validate(); err != nil {
		return err
	}
	for i, step := range r.Steps {
		if step.Tool == "" {
			return fmt.Errorf("steps[%d].tool is required", i)
		}
	}
	return errors.Join(schema.ValidateProject(r.Project), identifier("session_id", r.SessionID), identifier("run_id", r.RunID),
		identifier("user_id", r.UserID), identifier("agent_type", r.AgentType), identifier("agent_id", r.AgentID),
		identifier("branch", r.Branch), identifier("commit", r.Commit))
}

func (r Remarks) validate() error {
	if len(r) > MaxRemarks {
		return fmt.Errorf("remarks is %w: %d remarks, and the limit is %d", schema.ErrTooLarge, len(r), MaxRemarks)
	}
	size := 0
	for _, remark := range r {
		size += len(remark)
	}
	if size > MaxResponseBytes {
		return fmt.Errorf("remarks is %w: %d bytes in all, and the limit is 1 MiB", schema.ErrTooLarge, size)
	}
	return nil
}

// Validate names the first thing for which Cairn would refuse r.
func (r *RunCompleted) Validate() error {
	switch {
	case r.RunID == "":
		return errors.New("run_id is required")
	case r.Attempt < 0 || r.Attempt > 1<<20:
		return fmt.Errorf("attempt %d is outside 0 to %d", r.Attempt, 1<<20)
	case len(r.Log) > MaxLogBytes:
		return fmt.Errorf("log is %w: %d bytes, and the limit is 64 MiB", schema.ErrTooLarge, len(r.Log))
	}
	return errors.Join(schema.ValidateProject(r.Project), suggest.OneOf("status", r.Status, RunSuccess, RunFailure),
		identifier("run_id", r.RunID), identifier("workflow", r.Workflow), identifier("job", r.Job),
		identifier("branch", r.Branch), identifier("commit", r.Commit), identifier("agent_type", r.AgentType))
}

func identifier(field, value string) error {
	if len(value) > cloudevent.MaxIDBytes {
		return fmt.Errorf("%s is %w: %d bytes, and the limit is %d", field, schema.ErrTooLarge, len(value), cloudevent.MaxIDBytes)
	}
	return nil
}
