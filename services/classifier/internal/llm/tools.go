package llm

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/cairn/cairn/internal/service"
)

const (
	searchTool = "search_memories"
	recordTool = "record_lessons"
	skipTool   = "skip"

	maxSearchesPerReply = 5
)

// tool is described to the model. Its properties are JSON text, because their order matters: a model that writes its
// reasoning first decides better.
type tool struct {
	name, description string
	properties        json.RawMessage
	required          []string
}

func tools() []tool {
	const reasoning = `"reasoning": {"type": "string", "description": "One or two sentences on why"}`
	return []tool{
		{searchTool, "Find the stored memories that are closest to a statement.", json.RawMessage(`{"query": {"type": "string"}}`), []string{"query"}},
		{recordTool, "Finish by recording the turn's lessons.", json.RawMessage(`{` + reasoning + `,
			"lessons": {"type": "array", "minItems": 1, "maxItems": 3, "items": {"type": "object", "properties": {
				"quote": {"type": "string", "description": "Copied exactly from the prompt or the response"},
				"content": {"type": "string"},
				"title": {"type": "string", "description": "At most ten words"},
				"type": {"type": "string", "enum": ["convention", "gotcha", "mistake", "dependency", "pattern", "success", "cue"],
					"description": "A cue says where something lives or what it is called"},
				"code_example": {"type": "string", "description": "Copied exactly from the turn, if the lesson needs one"},
				"action": {"type": "string", "enum": ["add", "reinforce", "supersede"]},
				"memory_id": {"type": "string", "description": "For reinforce and supersede: an id that search_memories gave"}
			}, "required": ["quote", "content", "title", "type", "action"]}}}`), []string{"reasoning", "lessons"}},
		{skipTool, "Finish without recording anything.", json.RawMessage(`{` + reasoning + `}`), []string{"reasoning"}},
	}
}

// deliberation is the state of one turn's tool loop.
type deliberation struct {
	env  service.Env
	turn Turn
	// seen holds the ids that searches returned, which are the only memories that the model may name.
	seen map[string]bool
}

// step is what came of one reply: a decision, or results to send back.
type step struct {
	decision *Decision
	results  []toolResult
	// mistake is the first thing wrong with the reply.
	mistake error
}

// carryOut runs a reply's calls. Its error is Cairn's own trouble, never the model's.
func (d *deliberation) carryOut(ctx context.Context, r reply) (step, error) {
	if len(r.calls) == 0 {
		if r.cutOff {
			return step{mistake: errCutOff}, nil
		}
		return step{mistake: errors.New("it called no tool")}, nil
	}
	var s step
	for i, call := range r.calls {
		var text string
		var mistake error
		switch {
		case r.cutOff:
			mistake = errCutOff
		case call.name == searchTool && i >= maxSearchesPerReply:
			text = fmt.Sprintf("Not run: one reply may search at most %d times.", maxSearchesPerReply)
		case call.name == searchTool:
			var arguments struct{ Query string }
			if json.Unmarshal([]byte(call.arguments), &arguments) != nil || strings.TrimSpace(arguments.Query) == "" {
				mistake = errors.New(searchTool + " needs a JSON object with a query")
				break
			}
			var err error
			if text, err = d.search(ctx, arguments.Query); err != nil {
				return step{}, err
			}
		case call.name != recordTool && call.name != skipTool:
			mistake = fmt.Errorf("there is no tool %.40q", call.name)
		case len(r.calls) > 1:
			mistake = fmt.Errorf("%s must be the only call of its reply", call.name)
		default:
			s.decision, mistake = d.decide(call)
		}
		if mistake != nil {
			text = "Refused: " + mistake.Error() + ". Nothing was recorded."
			if s.mistake == nil {
				s.mistake = mistake
			}
		}
		s.results = append(s.results, toolResult{id: call.id, text: text, failed: mistake != nil})
	}
	return s, nil
}

var errCutOff = errors.New("it was cut off at the limit on output tokens")
