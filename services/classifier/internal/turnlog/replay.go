package turnlog

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/cairn/cairn/internal/store/db"
)

// Replay gives each of a project's readable turns, in order of time, with the past that it had when it came.
// The past's Claims and Served are left to the caller.
func Replay(ctx context.Context, q db.Querier, project string, visit func(*Turn, Past) error) error {
	const page = ` project = @project AND ` + readable + ` AND (time, id) > (@time, @id) ORDER BY time, id LIMIT 500`
	args := pgx.NamedArgs{"project": project, "time": time.Time{}, "id": int64(0)}
	pasts := map[Session]Past{}
	for {
		turns, err := selectTurns(ctx, q, page, args)
		if err != nil || len(turns) == 0 {
			return err
		}
		for _, t := range turns {
			session := Session{project, t.UserID, t.SessionID}
			past := pasts[session]
			if err := visit(t, past); err != nil {
				return err
			}
			if t.SessionID != "" {
				past.add(t)
				pasts[session] = past
			}
			args["time"], args["id"] = t.Origin.Time, t.id
		}
	}
}
