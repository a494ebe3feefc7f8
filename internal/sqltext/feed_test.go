package sqltext

import (
	"fmt"
	"strings"
	"testing"
)

func TestFeedClauses(t *testing.T) {
	for sql, want := range map[string]string{
		`MODIFY t (a, b) FROM TABLE ? key (a, "B") only changed deleting missing where c = ? ACCEPTING DUPLICATE KEYS reject limit 3 RETURNING a`: "2 true true c = ? true 3",
		"UPDATE t FROM TABLE(?) ONLY CHANGED REJECT LIMIT UNLIMITED OPTION (MAXDOP 1)":                                                            "0 true false  true 2147483647",
		"INSERT INTO t VALUES (?) RETURNING * REJECT LIMIT 0;":                                                                                    "0 false false  true 0",
		"INSERT INTO t VALUES (1) REJECT LIMIT 2":                                                                                                 "0 false false  true 2",
		"INSERT INTO t SELECT ? FROM reject LIMIT 5":                                                                                              "0 false false  false 0",
		"INSERT INTO t SELECT ? FROM u ORDER BY a, reject LIMIT 5":                                                                                "0 false false  false 0",
		"SELECT ? FROM t reject LIMIT 5":                                                                                                          "0 false false  false 0",

		"MODIFY t FROM TABLE ? ONLY CHANGED KEY (a)":                          "in this order",
		"MODIFY t FROM TABLE ? DELETING MISSING WHERE":                        "in this order",
		"MODIFY t FROM TABLE ? DELETING MISSING WHERE a = 1 ONLY CHANGED":     "in this order",
		"MODIFY t FROM TABLE ? KEY ()":                                        "expected KEY",
		"MODIFY t FROM TABLE ? REJECT LIMIT -1":                               "whole number",
		"MODIFY t FROM TABLE ? REJECT LIMIT 1 ACCEPTING DUPLICATE KEYS":       "can follow REJECT LIMIT",
		"MODIFY t FROM TABLE $2 DELETING MISSING WHERE a = $1":                "first argument",
		"MODIFY t FROM TABLE ? DELETING MISSING WHERE a IN (FROM TABLE(?) k)": "cannot read TABLE(?)",
		"UPDATE t FROM TABLE ? DELETING MISSING":                              "needs MODIFY",
		"DELETE FROM t FROM TABLE ? ONLY CHANGED":                             "needs MODIFY or UPDATE",
		"UPDATE t FROM TABLE ? RETURNING a":                                   "needs an INSERT or a MODIFY",
		"INSERT INTO t SELECT * FROM TABLE(?) AS k REJECT LIMIT 1":            "no outcome for each row",
	} {
		s, err := Postgres.Parse(sql)
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprint(len(s.Key), s.OnlyChanged, s.DeletesMissing, " "+s.Scope.String()+" ", s.Rejects, s.RejectLimit)
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", sql, got, want)
		}
	}
}
