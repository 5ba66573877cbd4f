package backup

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/cairn/cairn/internal/store/db"
)

const migrationsTable = "goose_db_version"

// derivedTable is left out of a backup, since a trigger fills it as the memories are restored.
const derivedTable = "memory_trigrams"

// Table is one table, stored in Postgres's text format for COPY, which every later version reads.
type Table struct {
	Name    string   `json:"name"`
	Columns []string `json:"columns"`
	Rows    int64    `json:"rows"`
}

func (t Table) target() string {
	quoted := make([]string, len(t.Columns))
	for i, column := range t.Columns {
		quoted[i] = pgx.Identifier{column}.Sanitize()
	}
	return pgx.Identifier{t.Name}.Sanitize() + " (" + strings.Join(quoted, ", ") + ")"
}

// listTables asks Postgres, so that no table added later can be forgotten.
func listTables(ctx context.Context, q db.Querier) ([]Table, error) {
	rows, _ := q.Query(ctx, `SELECT relname::text,
			ARRAY(SELECT attname::text FROM pg_attribute WHERE attrelid = t.oid AND attnum > 0 AND NOT attisdropped AND attgenerated = '' ORDER BY attnum),
			ARRAY(SELECT p.relname::text FROM pg_constraint JOIN pg_class p ON p.oid = confrelid WHERE conrelid = t.oid AND confrelid <> t.oid)
		FROM pg_class t WHERE relkind = 'r' AND relnamespace = to_regnamespace(quote_ident(current_schema())) AND relname NOT IN ($1, $2) ORDER BY 1`,
		migrationsTable, derivedTable)
	type found struct {
		Name             string
		Columns, Parents []string
	}
	left, err := pgx.CollectRows(rows, pgx.RowToStructByPos[found])
	var ordered []Table
	for err == nil && len(left) > 0 {
		next := slices.IndexFunc(left, func(t found) bool {
			return !slices.ContainsFunc(left, func(other found) bool { return slices.Contains(t.Parents, other.Name) })
		})
		if next < 0 {
			return nil, errors.New("the tables refer to one another in a circle")
		}
		ordered = append(ordered, Table{Name: left[next].Name, Columns: left[next].Columns})
		left = slices.Delete(left, next, next+1)
	}
	return ordered, err
}

func (w *writer) copyTables(ctx context.Context, snapshot pgx.Tx) (err error) {
	if w.manifest.Tables, err = listTables(ctx, snapshot); err != nil {
		return fmt.Errorf("list the tables: %w", err)
	}
	if _, err := snapshot.Exec(ctx, `SET LOCAL DateStyle = ISO; SET LOCAL extra_float_digits = 3; SET LOCAL statement_timeout = 0`); err != nil {
		return err
	}
	for i, table := range w.manifest.Tables {
		entry, err := w.create(tablesFolder+table.Name, zip.Deflate)
		if err != nil {
			return err
		}
		copied, err := snapshot.Conn().PgConn().CopyTo(ctx, entry, `COPY `+table.target()+` TO STDOUT`)
		if err != nil {
			return fmt.Errorf("copy the table %s: %w", table.Name, err)
		}
		w.manifest.Tables[i].Rows = copied.RowsAffected()
	}
	return nil
}

// checkEmptyDatabase looks without migrating, so that a refusal changes nothing.
func checkEmptyDatabase(ctx context.Context, url string) error {
	pool, err := db.OpenAt(ctx, url, 0)
	if err != nil {
		return err
	}
	defer pool.Close()
	tables, err := listTables(ctx, pool)
	if err == nil && len(tables) > 0 {
		err = fmt.Errorf("the database already has tables, such as %s", tables[0].Name)
	}
	return err
}

// restoreTables loads the rows into the schema that they were written from. The next start migrates them.
func (a *Archive) restoreTables(ctx context.Context, url string) error {
	pool, err := db.OpenAt(ctx, url, a.Manifest.Schema)
	if err != nil {
		return err
	}
	defer pool.Close()
	return pgx.BeginFunc(ctx, pool, func(tx pgx.Tx) error {
		own, err := listTables(ctx, tx)
		if err != nil {
			return err
		}
		for _, table := range a.Manifest.Tables {
			if !slices.ContainsFunc(own, func(t Table) bool { return t.Name == table.Name }) {
				continue // another program's, which shared the database
			}
			if table.Name == "queue_marks" {
				continue // the restored queues are numbered anew, and would seem to have lost events
			}
			if err := a.restoreTable(ctx, tx, table); err != nil {
				return fmt.Errorf("restore the table %s: %w", table.Name, err)
			}
		}
		_, err = tx.Exec(ctx, `ANALYZE`)
		return err
	})
}

func (a *Archive) restoreTable(ctx context.Context, tx pgx.Tx, table Table) error {
	data, err := a.zip.Open(tablesFolder + table.Name)
	if err != nil {
		return err
	}
	defer data.Close()
	if _, err := tx.Conn().PgConn().CopyFrom(ctx, data, `COPY `+table.target()+` FROM STDIN`); err != nil {
		return err
	}
	name := pgx.Identifier{table.Name}.Sanitize()
	rows, _ := tx.Query(ctx, `SELECT c FROM unnest($2::text[]) c WHERE pg_get_serial_sequence($1, c) IS NOT NULL`, name, table.Columns)
	counted, err := pgx.CollectRows(rows, pgx.RowTo[string])
	for _, column := range counted {
		if err == nil {
			_, err = tx.Exec(ctx, `SELECT setval(pg_get_serial_sequence($1, $2), max(`+pgx.Identifier{column}.Sanitize()+`)) FROM `+name, name, column)
		}
	}
	return err
}
