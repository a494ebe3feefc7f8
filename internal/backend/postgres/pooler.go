package postgres

import (
	"context"
	"crypto/sha256"
	"fmt"

	"github.com/jackc/pgx/v5/pgconn"
)

// findPooler asks once for the server's process ID. A pooler will have told the client another one.
func (s *session) findPooler(ctx context.Context) error {
	if s.askedForPID {
		return nil
	}
	s.askedForPID = true
	ask := step{
		sql: "SELECT pg_backend_pid()",
		row: func(row [][]byte) { s.behindPooler = string(row[0]) != fmt.Sprint(s.wire.PID()) },
	}
	err := s.inspect(ctx, nil, func(u *unit) error { return u.run(ctx, ask) })
	s.askedForPID = err == nil
	s.pooled = s.pooled || s.behindPooler
	return err
}

// tagWithTypes adds a comment that changes with the types of a statement's parameters and results.
// A pooler shares prepared statements by their text, and would hand out one made for a table as it once was.
func (s *session) tagWithTypes(ctx context.Context, sql string) (tagged string, err error) {
	_, err = s.exchange(ctx, step{sql: sql, parsed: func(statement *pgconn.StatementDescription) {
		digest := sha256.Sum256(fmt.Append(nil, statement.ParamOIDs, statement.Fields))
		tagged = fmt.Sprintf("%s\n-- %x", sql, digest[:8])
	}})
	return tagged, err
}
