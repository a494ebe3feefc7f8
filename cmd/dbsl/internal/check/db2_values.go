package check

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-dbsl/go-dbsl/dbsl"
	"github.com/go-dbsl/go-dbsl/internal/backend"
)

// db2Sample is a column's type, a value for it, and a condition on %s that holds if it is stored right.
type db2Sample struct {
	sqlType   string
	value     any
	condition string
}

const outsideASCII = "żó表😀"

var (
	sampleTime  = time.Date(2024, 2, 29, 13, 2, 3, 123_456_400, time.UTC)
	sampleBytes = []byte{0, 0x20, 0xFE, 1}
)

var db2Values = []assumption{
	onEveryRoute("timestamps",
		db2Sample{"TIMESTAMP(6)", sampleTime, "%s = '2024-02-29 13:02:03.123456'"},
		db2Sample{"TIMESTAMP(9)", sampleTime, "%s = CAST('2024-02-29 13:02:03.1234564' AS TIMESTAMP(9))"},
		db2Sample{"TIMESTAMP(0)", sampleTime, "%s = '2024-02-29 13:02:03'"}),
	onEveryRoute("dates and times", db2Sample{"DATE", sampleTime, "%s = '2024-02-29'"}, db2Sample{"TIME", sampleTime, "%s = '13:02:03'"}),
	onEveryRoute("decimals", db2Sample{"DECIMAL(9,2)", "1.199", "%s = 1.19"}, db2Sample{"DECIMAL(31,2)", -1.19, "%s = -1.19"}),
	onEveryRoute("DECFLOAT", db2Sample{"DECFLOAT(34)", "1234567890.1234567890123", "%s = 1234567890.1234567890123"}),
	onEveryRoute("BOOLEAN", db2Sample{"BOOLEAN", true, "%s = TRUE"}, db2Sample{"BOOLEAN", false, "%s = FALSE"}),
	onEveryRoute("text", db2Sample{"VARCHAR(20)", outsideASCII, "%s = '" + outsideASCII + "'"}, db2Sample{"CHAR(5)", "ab", "%s = 'ab'"}),
	onEveryRoute("graphic types",
		db2Sample{"GRAPHIC(9)", outsideASCII, "%s = '" + outsideASCII + "'"},
		db2Sample{"VARGRAPHIC(9)", outsideASCII, "%s = '" + outsideASCII + "'"},
		db2Sample{"DBCLOB(1M)", outsideASCII, "CAST(%s AS VARGRAPHIC(9)) = '" + outsideASCII + "'"}),
	onEveryRoute("binary types",
		db2Sample{"CHAR(4) FOR BIT DATA", sampleBytes, "CAST(%s AS VARBINARY(4)) = BX'0020FE01'"},
		db2Sample{"VARBINARY(9)", sampleBytes, "%s = BX'0020FE01'"},
		db2Sample{"BLOB(1M)", sampleBytes, "CAST(%s AS VARBINARY(9)) = BX'0020FE01'"}),
	onEveryRoute("XML", db2Sample{"XML", "<a>x</a>", "XMLSERIALIZE(CONTENT %s AS VARCHAR(20)) = '<a>x</a>'"}),
	{"large columns", "(v CLOB(1G), g VARGRAPHIC(9), short CLOB(1M))" + byRow, "CLOB(1G), VARGRAPHIC and a value of 65,535 bytes read as written", largeColumns},
	{"client code page", db2Items, "text is read as UTF-8", clientCodePage},
	{"large BLOB", "(v VARCHAR(1000))" + byRow, "", largeBlob},
	{"long VALUES list", "(a INTEGER, b INTEGER, c INTEGER, d INTEGER, e INTEGER, f INTEGER, g INTEGER, h VARCHAR(9))" + byRow, "8,000 markers in one statement", longValuesList},
}

// missingFunction sends rows as multi-row VALUES.
var missingFunction = dbsl.WithMemoryTableFunction("SYSPROC.DBSL_NO_SUCH_FUNCTION")

// onEveryRoute stores a row of samples, and one of NULLs, in each of the three ways.
func onEveryRoute(subject string, samples ...db2Sample) assumption {
	var columns, markers, stored, nulls []string
	var args []any
	for i, sample := range samples {
		name := fmt.Sprint("c", i)
		columns, markers = append(columns, name+" "+sample.sqlType), append(markers, "?")
		stored, nulls = append(stored, fmt.Sprintf(sample.condition, name)), append(nulls, name+" IS NULL")
		args = append(args, []any{sample.value, nil})
	}
	return assumption{subject, "(" + strings.Join(columns, ", ") + ")" + byRow, "stored exactly on every route", func(s *scratch) {
		for _, s.on = range []runner{s.DB, s.pool(missingFunction), s.pool(dbsl.WithMemoryTable(false))} {
			report := s.write(nil, "INSERT INTO {t} VALUES ("+strings.Join(markers, ", ")+")", args...)
			for _, condition := range stored {
				s.holds(1, condition)
			}
			s.holds(1, strings.Join(nulls, " AND "))
			s.exec("DELETE FROM {t}")
			if s.err != nil {
				s.err = fmt.Errorf("%s: %w", describeRoute(report), s.err)
				return
			}
		}
	}}
}

func largeColumns(s *scratch) {
	long := strings.Repeat("x", 65_535)
	s.write(nil, "INSERT INTO {t} VALUES (?, ?, ?)", []string{long}, outsideASCII, long)
	for column, want := range map[string]string{"v": long, "g": outsideASCII, "short": long} {
		var got string
		s.read("SELECT "+column+" FROM {t}", &got)
		s.require(got == want, "%d bytes were read as %d: %.20q", len(want), len(got), got)
	}
}

func clientCodePage(s *scratch) {
	var got string
	s.read("SELECT '"+outsideASCII+"' FROM SYSIBM.SYSDUMMY1", &got)
	s.require(got == outsideASCII, "%q was read as %q; set DB2CODEPAGE=1208 in the program's environment", outsideASCII, got)
}

// largeBlob sends one piece of the largest size, within what a default transaction log holds.
func largeBlob(s *scratch) {
	const length, bytesPerRow, most = 1000, 2002, 50 << 20
	rows := max(1, int(min(s.Settings.LOBFileThreshold, most))/bytesPerRow-1)
	texts := slices.Repeat([]string{strings.Repeat("x", length)}, rows)
	report := s.write(nil, "INSERT INTO {t} VALUES (?)", texts)
	s.holds(rows, fmt.Sprint("LENGTH(v) = ", length))
	if report.Route != dbsl.RouteMemoryTable {
		s.must(untestable{fmt.Errorf("the rows took %s", describeRoute(report))})
	}
	s.result = fmt.Sprintf("a piece of %d bytes arrived whole", rows*bytesPerRow)
	s.must(withSession(s.ctx, s.DB, func(session backend.Session) error {
		workable := session.(interface{ WorkableBytes() int64 }).WorkableBytes()
		if workable > 0 {
			s.result = fmt.Sprintf("the client refused %d bytes, so the rows go in pieces of %d", rows*bytesPerRow, workable)
		}
		return nil
	}))
}

func longValuesList(s *scratch) {
	const rows = 1000
	s.on = s.pool(missingFunction)
	s.writeSet(nil, "INSERT INTO {t} VALUES (?, ?, ?, ?, ?, ?, ?, ?)", make([]int, rows), 1, 2, 3, 4, 5, 6, "x")
	s.holds(rows, "g = 6")
}
