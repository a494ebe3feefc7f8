package gormdbsl_test

import (
	"os"
	"testing"

	"github.com/go-dbsl/go-dbsl/internal/dbtest/pgtest"
)

func TestMain(m *testing.M) { os.Exit(pgtest.MainForExamples(m)) }
