package postgres

import (
	"context"

	"github.com/go-dbsl/go-dbsl/internal/backend"
)

const surveySQL = `VALUES
	('server', 'PostgreSQL ' || current_setting('server_version')),
	('database', current_database() || ', as role ' || current_user || ', in ' || current_setting('server_encoding')),
	('search path', array_to_string(current_schemas(false), ', ')),
	('writes', CASE WHEN pg_is_in_recovery() THEN 'refused: the server is a standby'
		WHEN current_setting('transaction_read_only')::bool THEN 'refused: transactions are read-only'
		ELSE 'allowed, at isolation level ' || current_setting('transaction_isolation') END),
	('durability', 'fsync ' || current_setting('fsync') || ', synchronous_commit ' || current_setting('synchronous_commit'))`

func (s *session) Survey(ctx context.Context) (findings []backend.Finding, err error) {
	err = s.inspect(ctx, nil, func(u *unit) error {
		return u.run(ctx, step{sql: surveySQL, row: func(row [][]byte) {
			findings = append(findings, backend.Finding{Subject: string(row[0]), Result: string(row[1])})
		}})
	})
	return findings, err
}
