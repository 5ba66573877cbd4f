package vectors

import (
	"context"
	"fmt"
	"strings"
)

// How many tokens of each kind of text the model reads.
const (
	memoryTokens   = 256
	promptTokens   = 128
	responseTokens = 64
)

// Embedder turns texts into unit vectors, reading at most maxTokens of each. An embed.Embedder is one.
type Embedder interface {
	Embed(ctx context.Context, texts []string, maxTokens int) ([][]float32, error)
}

// ForMemory returns the stored vectors of a memory. The embedder's error is wrapped.
func ForMemory(ctx context.Context, e Embedder, title, content string) ([]byte, error) {
	return embedAll(ctx, e, []string{MemoryText(title, content)}, memoryTokens)
}

// ForTurn returns the stored vectors of a turn; prompt or text may be empty. The embedder's error is wrapped.
func ForTurn(ctx context.Context, e Embedder, prompt, text string) ([]byte, error) {
	if strings.TrimSpace(prompt) == "" {
		return embedAll(ctx, e, []string{text}, responseTokens)
	}
	return embedAll(ctx, e, []string{prompt + "\n" + text}, promptTokens)
}

// MemoryText joins a title and its content, leaving out a title that only repeats how the content begins.
func MemoryText(title, content string) string {
	opening := strings.Join(strings.Fields(content[:min(len(content), 4*len(title))]), " ")
	if strings.HasPrefix(opening, strings.TrimRight(title, ".… ")) {
		return content
	}
	return title + "\n" + content
}

func embedAll(ctx context.Context, e Embedder, texts []string, maxTokens int) ([]byte, error) {
	embedded, err := e.Embed(ctx, texts, maxTokens)
	if err != nil {
		return nil, fmt.Errorf("embed text: %w", err)
	}
	return Encode(embedded)
}
