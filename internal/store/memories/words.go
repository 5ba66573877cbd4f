package memories

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/jackc/pgx/v5"

	"github.com/cairn/cairn/internal/lib/clip"
	"github.com/cairn/cairn/internal/store/db"
)

// A word search reads this many words and phrases of a query, and this much of each.
const (
	maxQueryWords = 32
	maxWordBytes  = 400
	// shortestIDWord keeps an ordinary word such as "add" or "face" from matching the ids that begin with it.
	shortestIDWord = 6
	// Words that this many memories may hold are so common that a scan soon fills a page, and the index is no help.
	maxCandidates = 2000
)

// wordsSQL is the one word search, over the table as m. It adds its arguments to args.
// A memory must hold each word and each "quoted phrase", in any case, in its title, content, code example or tags.
// A word may also be the start of its id, and one with a slash or a dot may be part of its path or of a file that it affects.
func wordsSQL(ctx context.Context, q db.Querier, project, query string, args pgx.NamedArgs) (string, error) {
	const text = `m.title, m.content, m.code_example, array_to_string(m.tags, ' ')`
	const paths = `m.path, array_to_string(m.affected_files, ' ')`
	conditions := []string{"true"}
	words := splitQuery(storable(query))
	for i, word := range words {
		name := "word" + strconv.Itoa(i)
		args[name] = anyCase(word)
		columns := text
		if strings.ContainsAny(word, "/.") {
			columns += ", " + paths
		}
		condition := `concat_ws(' ', ` + columns + `) ~ @` + name
		if len(word) >= shortestIDWord {
			args[name+"_id"] = strings.ToLower(word)
			condition += ` OR starts_with(m.id, @` + name + `_id)`
		}
		conditions = append(conditions, "("+condition+")")
	}
	if len(conditions) == 1 {
		return conditions[0], nil
	}

	var candidates []string
	const narrow = `SELECT memories_with_trigrams($1, $2, $3)`
	if err := q.QueryRow(ctx, narrow, project, indexedPart(words), maxCandidates).Scan(&candidates); err != nil {
		return "", fmt.Errorf("search the index of words: %w", err)
	}
	if len(candidates) < maxCandidates {
		args["candidates"] = candidates
		conditions = append(conditions, `m.id = ANY(@candidates)`)
	}
	return strings.Join(conditions, " AND "), nil
}

// indexedPart puts a space in place of each letter whose case the index does not fold.
func indexedPart(words []string) string {
	var read []string
	for _, word := range words {
		read = append(read, clip.Start(word, maxWordBytes))
	}
	return strings.Map(func(r rune) rune {
		if r >= utf8.RuneSelf && unicode.ToLower(r) != unicode.ToUpper(r) {
			return ' '
		}
		return r
	}, strings.Join(read, " "))
}

// splitQuery gives a query's words, and each phrase between double quotes as one. An unclosed quote runs to the end.
func splitQuery(query string) (words []string) {
	quoted := false
	for part := range strings.SplitSeq(strings.NewReplacer("“", `"`, "”", `"`).Replace(query), `"`) {
		fields := strings.Fields(part)
		if quoted && len(fields) > 0 {
			fields = []string{strings.Join(fields, " ")}
		}
		words = append(words, fields...)
		quoted = !quoted
	}
	return words[:min(len(words), maxQueryWords)]
}

// tagsSQL is true of a memory, as m, that has all the tags in any case. It adds its arguments to args.
func tagsSQL(tags []string, args pgx.NamedArgs) string {
	patterns := make([]string, len(tags))
	for i, tag := range tags {
		patterns[i] = "^" + anyCase(storable(tag)) + "$"
	}
	args["tags"] = patterns
	return `NOT EXISTS (SELECT FROM unnest(@tags::text[]) wanted WHERE NOT EXISTS (SELECT FROM unnest(m.tags) tag WHERE tag ~ wanted))`
}

// anyCase returns a pattern that matches text literally, in any case and with any spacing.
// The database's own locale may fold only ASCII.
func anyCase(text string) string {
	var pattern strings.Builder
	for _, r := range clip.Start(text, maxWordBytes) {
		lower, upper := strings.ToLower(string(r)), strings.ToUpper(string(r))
		switch {
		case r == ' ':
			pattern.WriteString(`\s+`)
		case lower != upper:
			pattern.WriteString("[" + lower + upper + "]")
		default:
			fmt.Fprintf(&pattern, `\U%08x`, r)
		}
	}
	return pattern.String()
}

// storable drops what Postgres refuses in a text.
func storable(text string) string {
	return strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", ""), "")
}
