package db2

import (
	"context"
	"encoding/binary"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/fault"
)

// Survey reports what the server supports. It writes nothing, and is not for a transaction.
func (s *session) Survey(ctx context.Context) (findings []backend.Finding, err error) {
	add := func(subject, result string) {
		findings = append(findings, backend.Finding{Subject: subject, Result: result})
	}
	found, err := s.supported(ctx)
	if err != nil {
		return nil, err
	}
	// Not every user may read the version.
	if version, err := s.conn.records(ctx, "SELECT SERVICE_LEVEL FROM SYSIBMADM.ENV_INST_INFO"); err == nil && len(version) > 0 {
		add("server", version[0]["SERVICE_LEVEL"])
	}
	if found.unusable != "" {
		add("memory table", "no; rows go as "+RouteValues+", since "+found.unusable)
	} else {
		add("memory table", "yes, through "+s.config.Settings.MemoryTableFunction+", also past 32 KB")
		if found.noHint == "" {
			add("CARDINALITY", "yes")
		} else {
			add("CARDINALITY", "no; large statements go without it, since "+found.noHint)
		}
		add("byte order", map[binary.ByteOrder]string{binary.BigEndian: "big-endian", binary.LittleEndian: "little-endian"}[found.order])
		for _, t := range typeTrials {
			if reason := found.refused[t.Kind]; reason != "" {
				add(t.Kind.String()+" columns", "go as "+RouteValues+", since "+reason)
			}
		}
		if len(found.refused) == 0 {
			add("column types", "all came back unchanged")
		}
	}
	// A server that misses the table has got past the syntax.
	switch err := s.tryClause(ctx, "SYSIBM.DBSL_NO_SUCH_TABLE", []string{"C"}); {
	case State(err) == fault.Syntax:
		add("IGNORE DUPLICATES", "no (it needs DB2_WORKLOAD=SAP); keys are probed and the new rows inserted plainly")
	case isPermanent(err):
		add("IGNORE DUPLICATES", "yes; it is tried on each table before its first use")
	default:
		return nil, err
	}
	return findings, nil
}
