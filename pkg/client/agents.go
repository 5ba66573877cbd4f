package client

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"os"
	"strings"

	"github.com/cairn/cairn/internal/protocol/api"
	"github.com/cairn/cairn/internal/protocol/httpcall"
	"github.com/cairn/cairn/pkg/schema"
)

// AgentTypes lists the built-in agent types and the team's own.
func (c *Client) AgentTypes(ctx context.Context) ([]schema.AgentType, error) {
	list, err := api.ListAgentTypes.Call(ctx, c.http, nil)
	return list.AgentTypes, err
}

// Agent is one instance of a type of agent. It is safe for concurrent use, and fills in each request's AgentID.
type Agent struct {
	// Type is the agent's type. ID names the instance; set it before the first call to carry on as an earlier one.
	Type, ID string

	http *httpcall.Caller
}

// Agent returns a new instance, named <type>_<8 hex digits>. An empty type is taken from CAIRN_AGENT_TYPE.
func (c *Client) Agent(agentType string) (*Agent, error) {
	if agentType = agentTypeOr(agentType); agentType == "" {
		return nil, errors.New("an agent needs a type: give one, or set CAIRN_AGENT_TYPE")
	}
	var random [4]byte
	_, _ = rand.Read(random[:]) // never fails
	return &Agent{Type: agentType, ID: agentType + "_" + hex.EncodeToString(random[:]), http: c.http}, nil
}

func agentTypeOr(given string) string {
	return cmp.Or(given, strings.TrimSpace(os.Getenv("CAIRN_AGENT_TYPE")))
}

// Remember saves a lesson, unverified. One that is already known is reinforced and returned.
func (a *Agent) Remember(ctx context.Context, request schema.RememberRequest) (schema.Memory, error) {
	request.AgentID = a.ID
	return api.AgentRemember.Call(ctx, a.http, request, a.Type)
}

// Recall lists the memories that this type is served, best first.
func (a *Agent) Recall(ctx context.Context, request schema.RecallRequest) (schema.Recalled, error) {
	request.AgentID = a.ID
	return api.AgentRecall.Call(ctx, a.http, request, a.Type)
}

// Search finds this type's memories by meaning, content and tags.
func (a *Agent) Search(ctx context.Context, request schema.SearchRequest) (schema.Recalled, error) {
	request.AgentID = a.ID
	return api.AgentSearch.Call(ctx, a.http, request, a.Type)
}

// Apply records a use of a memory, and returns the memory with its new quality.
func (a *Agent) Apply(ctx context.Context, request schema.ApplyRequest) (schema.Memory, error) {
	request.AgentID = a.ID
	return api.AgentApply.Call(ctx, a.http, request, a.Type)
}

// Validate scores another instance's memory, and returns it with its new quality.
func (a *Agent) Validate(ctx context.Context, request schema.ValidateRequest) (schema.Memory, error) {
	request.AgentID = a.ID
	return api.AgentValidate.Call(ctx, a.http, request, a.Type)
}

// LearnFromOthers lists what the other instances of this type have learnt and validated.
func (a *Agent) LearnFromOthers(ctx context.Context, request schema.LearnRequest) (schema.Recalled, error) {
	request.AgentID = a.ID
	return api.AgentLearnFromOthers.Call(ctx, a.http, request, a.Type)
}

// BestPractices lists the memories with the highest quality and at least three validations.
func (a *Agent) BestPractices(ctx context.Context, request schema.BestPracticesRequest) (schema.Recalled, error) {
	request.AgentID = a.ID
	return api.AgentBestPractices.Call(ctx, a.http, request, a.Type)
}
