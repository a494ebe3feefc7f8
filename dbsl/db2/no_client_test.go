//go:build !db2

package db2_test

import (
	"database/sql"
	"strings"
	"testing"

	_ "github.com/go-dbsl/go-dbsl/dbsl/db2"
)

func TestABuildWithoutTheTagSaysHowToGetOne(t *testing.T) {
	db, err := sql.Open("dbsl", "HOSTNAME=127.0.0.1;DATABASE=d;UID=u;PWD=s3cret")
	if err == nil {
		err = db.Ping()
		_ = db.Close()
	}
	if err == nil || !strings.Contains(err.Error(), "-tags db2") || strings.Contains(err.Error(), "s3cret") {
		t.Errorf("got %v", err)
	}
}
