package leak

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/klauspost/compress/s2"

	"github.com/cairn/cairn/internal/domain/apierr"
	"github.com/cairn/cairn/internal/store/db"
)

const (
	// compressedStart opens an S2 stream, in which runs' logs are kept. The distiller reads blocks of up to compressedBlock.
	compressedStart = "\xff\x06\x00\x00S2sTwO"
	compressedBlock = 256 << 10
)

// Column is one that can hold text.
type Column struct {
	Table, Name, Type string
}

// Columns asks Postgres's catalogue, so that no table or column added later can be forgotten.
// It leaves out the tables of another role that shares the schema.
func Columns(ctx context.Context, q db.Querier) ([]Column, error) {
	const list = `SELECT t.relname::text, a.attname::text, a.atttypid::regtype::text
		FROM pg_class t JOIN pg_attribute a ON a.attrelid = t.oid
		WHERE t.relkind = 'r' AND t.relnamespace = to_regnamespace(quote_ident(current_schema())) AND pg_has_role(t.relowner, 'USAGE')
			AND a.attnum > 0 AND NOT a.attisdropped AND a.attgenerated = ''
			AND a.atttypid = ANY ('{text, varchar, text[], varchar[], json, jsonb, bytea}'::regtype[])
		ORDER BY 1, a.attnum`
	rows, _ := q.Query(ctx, list)
	columns, err := pgx.CollectRows(rows, pgx.RowToStructByPos[Column])
	if err != nil {
		return nil, fmt.Errorf("list the columns: %w", err)
	}
	return columns, nil
}

// CheckNoIdentifier refuses a secret that is part of a project's name, or of the id of a memory or a token.
func (s *Secret) CheckNoIdentifier(ctx context.Context, q db.Querier) error {
	const find = `SELECT name FROM (SELECT name FROM counters UNION ALL SELECT id FROM memories UNION ALL SELECT id FROM tokens) known
		WHERE strpos(lower(name), $1) > 0`
	rows, _ := q.Query(ctx, find, s.clue)
	names, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if slices.ContainsFunc(names, s.spellings.MatchString) {
		return apierr.Invalid("that is part of a project's name, or of the id of a memory or a token, so it cannot be replaced")
	}
	return err
}

// Memories lists the memories whose row or evidence holds the secret, by project.
func (s *Secret) Memories(ctx context.Context, q db.Querier) (map[string][]string, error) {
	const find = `SELECT DISTINCT project, id, words FROM (
			SELECT project, id, (to_jsonb(m) - 'vector')::text AS words FROM memories m
			UNION ALL SELECT m.project, m.id, to_jsonb(e)::text FROM evidence e JOIN memories m ON m.id = e.memory_id) found
		WHERE strpos(lower(words), $1) > 0`
	ids := map[string][]string{}
	var project, id string
	var words []byte
	rows, _ := q.Query(ctx, find, s.clue)
	_, err := pgx.ForEachRow(rows, []any{&project, &id, &words}, func() error {
		if s.In(words) && !slices.Contains(ids[project], id) {
			ids[project] = append(ids[project], id)
		}
		return nil
	})
	return ids, err
}

// RemoveFromColumn returns how many rows it changed.
func (s *Secret) RemoveFromColumn(ctx context.Context, pool *pgxpool.Pool, c Column) (changed int, err error) {
	// A row that is updated between being found and being locked has a new address, so the search is repeated.
	const mostRounds = 10
	for range mostRounds {
		addresses, err := s.findRows(ctx, pool, c)
		if err != nil || len(addresses) == 0 {
			return changed, err
		}
		for _, address := range addresses {
			err := pgx.BeginFunc(ctx, pool, func(tx pgx.Tx) error {
				rows, err := s.cleanRow(ctx, tx, c, address)
				changed += rows
				return err
			})
			if err != nil {
				return changed, err
			}
		}
	}
	return changed, errors.New("rows that hold it keep coming")
}

func (c Column) table() string { return pgx.Identifier{c.Table}.Sanitize() }
func (c Column) name() string  { return pgx.Identifier{c.Name}.Sanitize() }

// asBytes is the SQL for the column's value as bytes, with an array as JSON.
func (c Column) asBytes() string {
	switch {
	case c.Type == "bytea":
		return c.name()
	case strings.HasSuffix(c.Type, "[]"):
		return `convert_to(to_json(` + c.name() + `)::text, 'UTF8')`
	}
	return `convert_to(` + c.name() + `::text, 'UTF8')`
}

// fromBytes is the SQL that turns the first argument back into a value.
func (c Column) fromBytes() string {
	switch {
	case c.Type == "bytea":
		return `$1`
	case strings.HasSuffix(c.Type, "[]"):
		return `ARRAY(SELECT json_array_elements_text(convert_from($1, 'UTF8')::json))`
	}
	return `convert_from($1, 'UTF8')::` + c.Type
}

func (s *Secret) findRows(ctx context.Context, q db.Querier, c Column) (addresses []pgtype.TID, err error) {
	condition, args := `strpos(lower(`+c.name()+`::text), $1) > 0`, []any{s.clue}
	switch {
	case c.Type == "bytea":
		condition = `CASE WHEN substring(` + c.name() + ` FOR length($2::bytea)) = $2 THEN true
			ELSE strpos(lower(encode(` + c.name() + `, 'escape')), $1) > 0 END`
		args = append(args, []byte(compressedStart))
	case c.holdsPath():
		condition += ` OR strpos(` + c.name() + `, $2) > 0`
		args = append(args, s.slug[:min(len(s.slug), shortest)])
	}
	var address pgtype.TID
	var value []byte
	rows, _ := q.Query(ctx, `SELECT ctid, `+c.asBytes()+` FROM `+c.table()+` WHERE `+condition, args...)
	_, err = pgx.ForEachRow(rows, []any{&address, &value}, func() error {
		clean, err := s.clean(c, value)
		if !bytes.Equal(clean, value) {
			addresses = append(addresses, address)
		}
		return err
	})
	return addresses, err
}

func (c Column) holdsPath() bool {
	return c.Type == "text" && (c.Name == "path" || c.Name == "moved_from")
}

// cleanRow returns 1 if it changed the row, and 0 if the row has moved.
func (s *Secret) cleanRow(ctx context.Context, tx pgx.Tx, c Column, address pgtype.TID) (int, error) {
	if c.Table == "history" {
		// Retrievers index history in memory, and load again only the rows whose change number is new.
		// The counter is taken before the row is locked, as the classifier does.
		rows, _ := tx.Query(ctx, `SELECT project FROM history WHERE ctid = $1`, address)
		projects, err := pgx.CollectRows(rows, pgx.RowTo[string])
		if err != nil || len(projects) == 0 {
			return 0, err
		}
		change, err := db.History(projects[0]).Next(ctx, tx)
		if err != nil {
			return 0, err
		}
		return s.rewrite(ctx, tx, c, address, fmt.Sprintf(`, change = %d, vector_model = ''`, change))
	}
	return s.rewrite(ctx, tx, c, address, "")
}

func (s *Secret) rewrite(ctx context.Context, tx pgx.Tx, c Column, address pgtype.TID, alsoSet string) (int, error) {
	rows, _ := tx.Query(ctx, `SELECT `+c.asBytes()+` FROM `+c.table()+` WHERE ctid = $1 FOR UPDATE`, address)
	values, err := pgx.CollectRows(rows, pgx.RowTo[[]byte])
	if err != nil || len(values) == 0 {
		return 0, err
	}
	clean, err := s.clean(c, values[0])
	if err != nil || bytes.Equal(clean, values[0]) {
		return 0, err
	}
	updated, err := tx.Exec(ctx, `UPDATE `+c.table()+` SET `+c.name()+` = `+c.fromBytes()+alsoSet+` WHERE ctid = $2`, clean, address)
	return int(updated.RowsAffected()), err
}

// clean returns value itself if it does not hold the secret.
func (s *Secret) clean(c Column, value []byte) ([]byte, error) {
	switch {
	case c.holdsPath():
		return []byte(s.RemoveFromPath(string(value))), nil
	case c.Type == "text" || c.Type == "character varying":
		return []byte(s.Remove(string(value))), nil
	case !bytes.HasPrefix(value, []byte(compressedStart)):
		return s.RemoveFromBytes(value), nil
	}
	text, err := io.ReadAll(s2.NewReader(bytes.NewReader(value)))
	if err != nil || !s.In(text) {
		return value, err
	}
	var compressed bytes.Buffer
	writer := s2.NewWriter(&compressed, s2.WriterConcurrency(1), s2.WriterBlockSize(compressedBlock))
	if _, err := io.WriteString(writer, s.Remove(string(text))); err != nil {
		return value, err
	}
	err = writer.Close()
	return compressed.Bytes(), err
}
