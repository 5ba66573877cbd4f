package agent

import "encoding/json"

// Reply is what a hook has to say.
type Reply struct {
	// Context is for the model, and Notice for the person.
	Context, Notice string
	// Refusal stops a command that is about to run, and tells the model why. Nothing else ever stops an agent.
	Refusal string
}

// Output is a reply in one agent's form.
type Output struct {
	// JSON goes to standard output, unless it is nil.
	JSON   any
	Stderr string
}

// Encode writes a reply as the agent expects it. An empty reply is no output at all.
func (p Payload) Encode(reply Reply) (stdout []byte, stderr string) {
	if reply == (Reply{}) {
		return nil, ""
	}
	encode := p.Agent.Encode
	if encode == nil {
		encode = encodeCommon
	}
	output := encode(p, reply)
	if output.JSON == nil {
		return nil, output.Stderr
	}
	stdout, _ = json.Marshal(output.JSON) // Strings always encode.
	return append(stdout, '\n'), output.Stderr
}

type commonOutput struct {
	Notice   string         `json:"systemMessage,omitempty"`
	Specific specificOutput `json:"hookSpecificOutput,omitzero"`
}

type specificOutput struct {
	Event   string `json:"hookEventName"`
	Context string `json:"additionalContext,omitempty"`
	// Decision is never "allow", which would skip the person's own permission prompt.
	Decision string `json:"permissionDecision,omitempty"`
	Reason   string `json:"permissionDecisionReason,omitempty"`
}

func encodeCommon(p Payload, reply Reply) Output {
	output := commonOutput{Notice: reply.Notice}
	if reply.Context != "" {
		output.Specific = specificOutput{Event: p.Event.Name, Context: reply.Context}
	}
	if reply.Refusal != "" {
		output.Specific = specificOutput{Event: p.Event.Name, Decision: "deny", Reason: reply.Refusal}
	}
	return Output{JSON: output}
}
