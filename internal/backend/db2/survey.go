package db2

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
	"github.com/go-dbsl/go-dbsl/memtable"
	"github.com/go-dbsl/go-dbsl/memtable/db2blob"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// support is what a server's memory-table function was seen to do.
type support struct {
	order binary.ByteOrder
	// unusable, if set, is why no rows can go through the function.
	unusable string
	// refused holds the kinds of column that cannot go through it, each with the reason.
	refused map[vector.Kind]string
	// noHint, if set, is why CARDINALITY is left out.
	noHint string
	// inconclusive says that the survey has met an error that may be temporary. It is then repeated after expires.
	inconclusive bool
	expires      time.Time
}

// An inconclusive survey is repeated by the next statement, but after maxInconclusive of them only once in surveyInterval.
const maxInconclusive, surveyInterval = 3, time.Minute

func (s *support) isFresh() bool {
	return s != nil && (!s.inconclusive || time.Now().Before(s.expires))
}

// obstacle returns why rows with these columns cannot go through the function, or "".
func (s *support) obstacle(columns []vector.Column) string {
	reason := s.unusable
	for _, c := range columns {
		reason = cmp.Or(reason, s.refused[c.Type.Kind])
	}
	return reason
}

// sample is a value, and a condition on %[1]s that holds if the server has read it right.
type sample struct {
	value     any
	condition string
}

// trial is some values of one type. A NULL is added to them.
type trial struct {
	vector.Type
	samples []sample
}

func kind(k vector.Kind) vector.Type { return vector.Type{Kind: k} }

// equal is a sample that must compare equal to an expression of the server's own.
func equal(value any, sql string) sample { return sample{value, "%[1]s = " + sql} }

// exactText is a sample whose trailing blanks count.
func exactText(text string) sample { return sample{text, "%[1]s || '.' = '" + text + ".'"} }

var (
	// orderTrial finds the byte order. It has no text, whose length the wrong order would turn into a huge one.
	orderTrial = trial{kind(vector.Integer), []sample{equal(0x01020304, "16909060"), equal(math.MinInt32, "-2147483648")}}
	// longTrial makes a BLOB past 32 KB, where the client must switch to a LOB. In wider string units REPEAT would overflow.
	longTrial = trial{kind(vector.Varchar), []sample{
		equal(strings.Repeat("a", db2blob.MaxUnits), "REPEAT(CAST('a' AS VARCHAR(1 OCTETS)), 16383)"),
		equal(strings.Repeat("z", db2blob.MaxUnits), "REPEAT(CAST('z' AS VARCHAR(1 OCTETS)), 16383)"),
	}}
	typeTrials = []trial{
		{kind(vector.SmallInt), []sample{equal(258, "258"), equal(-1, "-1")}},
		{kind(vector.BigInt), []sample{equal(int64(0x0102030405060708), "72623859790382856"), equal(-2, "-2")}},
		{kind(vector.Real), []sample{equal(1.5, "1.5E0"), equal(-0.15625, "-1.5625E-1")}},
		{kind(vector.Double), []sample{equal(-2.25, "-2.25E0"), equal(1+1.0/(1<<30), "1E0 + 1E0 / 1073741824")}},
		{kind(vector.Varchar), []sample{exactText("żó€😀"), exactText(" a "), {"", "LENGTH(%[1]s) = 0"}}},
		{vector.Type{Kind: vector.Decimal, Precision: maxPrecision, Scale: 2}, []sample{
			equal("-0.05", "-0.05"), equal("12345678901234567890123456789.01", "12345678901234567890123456789.01"),
		}},
		{kind(vector.Boolean), []sample{equal(true, "TRUE"), equal(false, "FALSE")}},
		{kind(vector.Blob), []sample{equal([]byte{0, 0x20, 0xFE}, "BX'0020FE'"), {[]byte{}, "LENGTH(%[1]s) = 0"}}},
		{kind(vector.Date), []sample{equal("0001-02-03", "DATE '0001-02-03'"), equal("9999-12-31", "DATE '9999-12-31'")}},
		{kind(vector.Time), []sample{equal("13:02:03", "TIME '13:02:03'")}},
		{kind(vector.Timestamp), []sample{
			equal("2024-02-29 13:02:03.00456", "TIMESTAMP '2024-02-29 13:02:03.004560'"), equal("2024-01-02", "TIMESTAMP '2024-01-02 00:00:00'"),
		}},
	}
)

// supported returns what the server's function can do. One survey serves all sessions, unless it was inconclusive.
func (s *session) supported(ctx context.Context) (*support, error) {
	if found := s.support.Load(); found.isFresh() {
		return found, nil
	}
	select {
	case s.surveying <- struct{}{}:
		defer func() { <-s.surveying }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if found := s.support.Load(); found.isFresh() {
		return found, nil
	}
	p := surveyor{support: support{refused: map[vector.Kind]string{}}}
	err := s.aside(ctx, func(other *session) error {
		p.session = other
		p.surveyFunction(ctx)
		return p.fatal
	})
	found := &p.support
	if err != nil && s.conn.ready(ctx) != nil {
		return nil, err
	}
	if err != nil {
		found = &support{unusable: s.config.Settings.MemoryTableFunction + " could not be tried: " + oneLine(err), inconclusive: true}
	}
	if found.inconclusive {
		s.inconclusiveSurveys++
	}
	if s.inconclusiveSurveys >= maxInconclusive {
		found.expires = time.Now().Add(surveyInterval)
	}
	s.support.Store(found)
	return found, nil
}

// surveyor runs trials until an error ends the context, the transaction or the connection.
type surveyor struct {
	session *session
	support support
	fatal   error
}

func (p *surveyor) surveyFunction(ctx context.Context) {
	function, found := p.session.config.Settings.MemoryTableFunction, &p.support
	// IBM's own connector writes big-endian; its manual asks for the server's order.
	found.order = binary.BigEndian
	if problem := p.try(ctx, orderTrial, small); problem != "" {
		found.order = binary.LittleEndian
		if p.try(ctx, orderTrial, small) != "" {
			found.unusable = function + " is not available: " + problem
			return
		}
		found.inconclusive = false // the order was the first error's cause, whatever its state
	}
	if problem := p.try(ctx, orderTrial, large); problem != "" {
		found.noHint = function + " does not take the CARDINALITY clause: " + problem
	}
	if problem := p.try(ctx, longTrial, small); problem != "" {
		found.unusable = function + " does not take a BLOB past 32 KB: " + problem
		return
	}
	for _, t := range typeTrials {
		if problem := p.try(ctx, t, small); problem != "" {
			found.refused[t.Kind] = function + " does not carry " + t.Kind.String() + ": " + problem
		}
	}
}

// The deliveries of a trial.
var (
	small = backend.Delivery{Whole: true}
	large = backend.Delivery{Whole: true, Large: true}
)

// try sends a trial through the function and returns what went wrong, or "".
func (p *surveyor) try(ctx context.Context, t trial, delivery backend.Delivery) (problem string) {
	if p.fatal != nil {
		return p.fatal.Error()
	}
	right, err := p.roundTrip(ctx, t, delivery)
	switch {
	case err == nil && right:
		return ""
	case err == nil:
		return "the values came back changed"
	case p.session.conn.ready(ctx) != nil || endsTransaction(err):
		p.fatal = err
	case !isPermanent(err):
		p.support.inconclusive = true
	}
	return oneLine(err)
}

func oneLine(err error) string { return strings.Join(strings.Fields(err.Error()), " ") }

// roundTrip has the server compare, because go_ibm_db is not exact in what it reads.
func (p *surveyor) roundTrip(ctx context.Context, t trial, delivery backend.Delivery) (right bool, err error) {
	samples := append([]sample{{nil, "%[1]s IS NULL"}}, t.samples...)
	numbers, values := make([]int, len(samples)), make([]any, len(samples))
	for i, s := range samples {
		numbers[i], values[i] = i, s.value
	}
	table, err := memtable.New([]vector.Column{{Name: "value", Type: t.Type}, {Name: "number", Type: kind(vector.Integer)}}, memtable.Options{})
	if err == nil {
		err = table.AppendColumns(values, numbers)
	}
	if err != nil {
		return false, err
	}
	out := sender{p.session.connector, ctx, table.Columns(), delivery, func(piece backend.Piece) error {
		conditions := make([]string, len(samples))
		for i, s := range samples {
			conditions[i] = fmt.Sprintf("%[2]s = %[3]d AND "+s.condition, piece.Columns[0], piece.Columns[1], i)
		}
		query, _ := sqltext.Number(sqltext.Db2, "SELECT COUNT(*) AS SEEN, COUNT(DISTINCT CASE WHEN "+strings.Join(conditions, " OR ")+
			" THEN "+piece.Columns[1]+" END) AS GOOD FROM "+piece.From)
		counts, err := p.session.conn.records(ctx, query, piece.Args...)
		want := strconv.Itoa(len(samples))
		right = len(counts) == 1 && counts[0]["SEEN"] == want && counts[0]["GOOD"] == want
		return err
	}}
	_, err = out.blobs(rowsource.ViewOf(table), &p.support)
	return right, err
}
