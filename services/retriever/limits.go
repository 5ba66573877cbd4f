package retriever

import (
	"slices"
	"strings"

	"github.com/cairn/cairn/internal/domain/apierr"
	"github.com/cairn/cairn/internal/lib/cloudevent"
	"github.com/cairn/cairn/internal/lib/suggest"
	"github.com/cairn/cairn/pkg/schema"
)

const (
	maxTextBytes = 1 << 20
	maxResults   = 200
	maxListItems = 1000
	maxItemBytes = 4096
)

func checkText(field, text string) error {
	if len(text) > maxTextBytes {
		return apierr.TooLarge("%s is %d bytes, and the limit is 1 MiB", field, len(text))
	}
	return nil
}

func checkList(field string, list []string) error {
	if len(list) > maxListItems || slices.ContainsFunc(list, func(item string) bool { return len(item) > maxItemBytes }) {
		return apierr.TooLarge("%s may hold up to %d items of up to %d bytes", field, maxListItems, maxItemBytes)
	}
	return nil
}

func checkNames(names ...string) error {
	if slices.ContainsFunc(names, func(name string) bool { return len(name) > cloudevent.MaxIDBytes }) {
		return apierr.TooLarge("session_id, user_id and agent_type may be up to %d bytes each", cloudevent.MaxIDBytes)
	}
	return nil
}

func checkLimit(limit int) error {
	if limit < 0 || limit > maxResults {
		return apierr.Invalid("limit is %d, and must be from 1 to %d", limit, maxResults)
	}
	return nil
}

func checkMaxTokens(maxTokens int) error {
	if maxTokens < 0 {
		return apierr.Invalid("max_tokens is %d, and cannot be negative", maxTokens)
	}
	return nil
}

func checkType(kind schema.Type) error {
	if kind == "" {
		return nil
	}
	return apierr.FromValidation(suggest.OneOf("type", schema.Type(strings.ToLower(string(kind))), schema.Types()...))
}
