// Package layers assembles what one turn should be told, within a budget of tokens.
package layers

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/cairn/cairn/internal/domain/entity"
	"github.com/cairn/cairn/internal/domain/injected"
	"github.com/cairn/cairn/internal/lib/clip"
	"github.com/cairn/cairn/internal/model/embed"
	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/services/session/internal/workmem"
)

const (
	maxEntityLookups = 6
	maxNeighbours    = 3
	// maxPatterns bounds the layer of patterns, which is the same whatever the prompt.
	maxPatterns = 5
	// leastConfidence keeps out of the unasked-for layers what is served only on a strong match.
	leastConfidence = 0.5
	// leastRoom is the budget below which no memory would fit, so none is asked for.
	leastRoom = 20
)

// Knowledge gives the long-term memories that the caller may be served, best first. It gives none in an outage.
type Knowledge interface {
	Cues(ctx context.Context, maxTokens int) schema.CueReply
	Naming(ctx context.Context, entity string) []schema.Memory
	Patterns(ctx context.Context, limit int) []schema.Memory
}

// Turn is what a context is made from.
type Turn struct {
	State     *workmem.State
	Prompt    string
	MaxTokens int
	// UseCues is the semantic_rag_enabled setting, and CharLimit cuts each memory's content.
	UseCues   bool
	CharLimit int
	Knowledge Knowledge
	Embedder  embed.Embedder
}

// Assemble gives each layer its turn at the budget, the most needed first. Working memory is always whole.
func Assemble(ctx context.Context, turn Turn) schema.ContextReply {
	p := &page{budget: turn.MaxTokens, served: []string{}}
	p.parts[working] = turn.State.Block()
	if drifted(ctx, turn.Embedder, turn.State, turn.Prompt) {
		p.add(reminder, "# Goal Reminder", "This prompt seems to be about something else. The session's goal is still: "+workmem.GoalLine(turn.State.Goal))
	}
	var found schema.CueReply
	if turn.UseCues && strings.TrimSpace(turn.Prompt) != "" && p.room() >= leastRoom {
		found = turn.Knowledge.Cues(ctx, p.room())
		unwrapped := strings.TrimSuffix(strings.TrimPrefix(strings.TrimSpace(found.Text), injected.Open), injected.Close)
		if len(found.Cues) == 0 || !p.add(cues, "", strings.TrimSpace(unwrapped)) {
			found = schema.CueReply{}
		}
	}
	for _, cue := range found.Cues {
		p.served = append(p.served, cue.ID)
	}
	for _, line := range turn.State.EpisodeLines() {
		p.add(episodes, workmem.EpisodesHeading, line)
	}
	if p.room() >= leastRoom {
		p.addMemories(patterns, "# Learned Patterns", turn.Knowledge.Patterns(ctx, maxPatterns+len(p.served)), maxPatterns, turn.CharLimit)
	}
	if turn.UseCues {
		wanted := maxNeighbours
		for _, name := range entitiesAround(found.Cues, turn.State) {
			if wanted > 0 && p.room() >= leastRoom {
				wanted -= p.addMemories(neighbours, "# Related Memories", turn.Knowledge.Naming(ctx, name), wanted, turn.CharLimit)
			}
		}
	}
	text := p.text()
	return schema.ContextReply{Text: text, Tokens: injected.Tokens(text), Layers: p.layers(), Served: p.served, RetrievalID: found.RetrievalID}
}

// entitiesAround lists what the cues name, and then what the latest facts name.
func entitiesAround(found []schema.Cue, state *workmem.State) []string {
	var names []string
	for _, cue := range found {
		names = slices.Concat(names, cue.AffectedFiles, entity.Extract(cue.Title+"\n"+cue.Content))
	}
	noted := state.Entities()
	slices.Reverse(noted)
	var distinct []string
	for _, name := range append(names, noted...) {
		if len(distinct) < maxEntityLookups && !slices.ContainsFunc(distinct, func(other string) bool { return entity.Same(name, other) }) {
			distinct = append(distinct, name)
		}
	}
	return distinct
}

// addMemories adds up to limit memories that fit and are not yet on the page, and says how many.
func (p *page) addMemories(part part, heading string, memories []schema.Memory, limit, charLimit int) (added int) {
	for _, memory := range memories {
		if added == limit || memory.Confidence < leastConfidence || slices.Contains(p.served, memory.ID) {
			continue
		}
		line := fmt.Sprintf("- %s %s", memory.Type.Icon(), clip.Line(memory.Content, charLimit))
		if memory.Path != "" {
			line += " (" + memory.Path + ")"
		}
		if p.add(part, heading, line) {
			p.served, added = append(p.served, memory.ID), added+1
		}
	}
	return added
}
