package vectors

import (
	"context"
	"fmt"
	"strings"
)

// How many tokens of each kind of text the model reads.
const (
	memoryTokens   = 256
	passageTokens  = 96
	promptTokens   = 128
	responseTokens = 64
)

const maxPassages = 4

// Embedder turns texts into unit vectors, reading at most maxTokens of each. An embed.Embedder is one.
type Embedder interface {
	Embed(ctx context.Context, texts []string, maxTokens int) ([][]float32, error)
}

// ForMemory returns the stored vectors of a memory: the whole, then up to four passages. The embedder's error is wrapped.
func ForMemory(ctx context.Context, e Embedder, title, content string) ([]byte, error) {
	text := MemoryText(title, content)
	embedded, err := e.Embed(ctx, []string{text}, memoryTokens)
	if parts := passages(text); err == nil && len(parts) > 1 {
		var more [][]float32
		more, err = e.Embed(ctx, parts, passageTokens)
		embedded = append(embedded, more...)
	}
	if err != nil {
		return nil, fmt.Errorf("embed memory: %w", err)
	}
	return Encode(embedded)
}

// ForTurn returns the stored vectors of a turn; prompt or text may be empty. The embedder's error is wrapped.
func ForTurn(ctx context.Context, e Embedder, prompt, text string) ([]byte, error) {
	turn, maxTokens := prompt+"\n"+text, promptTokens
	if strings.TrimSpace(prompt) == "" {
		turn, maxTokens = text, responseTokens
	}
	embedded, err := e.Embed(ctx, []string{turn}, maxTokens)
	if err != nil {
		return nil, fmt.Errorf("embed turn: %w", err)
	}
	return Encode(embedded)
}

// MemoryText joins a title and its content, leaving out a title that only repeats how the content begins.
func MemoryText(title, content string) string {
	opening := strings.Join(strings.Fields(content[:min(len(content), 4*len(title))]), " ")
	if strings.HasPrefix(opening, strings.TrimRight(title, ".… ")) {
		return content
	}
	return title + "\n" + content
}

// passages divides text's sentences evenly, so that one point of a memory that makes several can be matched alone.
func passages(text string) []string {
	var sentences []string
	for line := range strings.Lines(text) {
		words, start := strings.Fields(line), 0
		for i, word := range words {
			if i == len(words)-1 || strings.ContainsAny(word[len(word)-1:], ".!?") {
				if i-start >= 2 {
					sentences = append(sentences, strings.Join(words[start:i+1], " "))
				}
				start = i + 1
			}
		}
	}
	parts := make([]string, min(len(sentences), maxPassages))
	for i := range parts {
		parts[i] = strings.Join(sentences[i*len(sentences)/len(parts):(i+1)*len(sentences)/len(parts)], " ")
	}
	return parts
}
