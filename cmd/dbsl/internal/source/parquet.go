package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/colname"
	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/filereader"
	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/scratch"
	"github.com/go-dbsl/go-dbsl/internal/typename"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
	"github.com/go-dbsl/go-dbsl/rewrite"
)

// parquetFile reads Parquet with DuckDB. A field that has its column's type stays
// typed; DuckDB spells the others without loss.
type parquetFile struct {
	*Source
	set *Set
}

// readParquet takes the path as the marker of that number.
const readParquet = "read_parquet($%d, hive_partitioning = false)"

func (s *Set) openParquet(ctx context.Context, src *Source) (err error) {
	if s.engine == nil {
		s.engine, err = filereader.Open(ctx)
		if err != nil {
			return err
		}
	}
	q := parquetFile{src, s}
	src.read, src.numbered = q.readParts, true
	query := fmt.Sprintf("SELECT column_name, column_type, (SELECT count(*) FROM %[1]s) FROM (DESCRIBE FROM %[1]s)", fmt.Sprintf(readParquet, 1))
	return q.query(ctx, query, func(block *vector.Block) error {
		for i := range block.Rows() {
			src.Fields = append(src.Fields, Field{Name: colname.Tidy(string(block.Vectors[0].Bytes(i))), Declared: string(block.Vectors[1].Bytes(i))})
		}
		src.layout = fmt.Sprint(src.Fields)
		src.Rows = int(block.Vectors[2].Int(0))
		return nil
	})
}

var globEscaper = strings.NewReplacer("*", "[*]", "?", "[?]", "[", "[[]")

// pathOf returns a path that DuckDB cannot take for a URL. On Linux a temporary file has none of its own.
func pathOf(handle *os.File) string {
	if runtime.GOOS == "linux" {
		return "/proc/self/fd/" + strconv.Itoa(int(handle.Fd()))
	}
	absolute, _ := filepath.Abs(handle.Name()) // the file was opened from this working directory
	return absolute
}

// pattern matches the file alone.
func (src *Source) pattern() string { return globEscaper.Replace(pathOf(src.Handle)) }

// selectAll returns a query of all the Parquet sources, one after the other, and its arguments.
func (s *Set) selectAll(list func(*Source) string) (query string, paths []string) {
	var selects []string
	for i, src := range s.Sources {
		selects = append(selects, "SELECT "+list(src)+" FROM "+fmt.Sprintf(readParquet, i+1))
		paths = append(paths, src.pattern())
	}
	return strings.Join(selects, " UNION ALL "), paths
}

func (s *Set) copyParquetRows(ctx context.Context, rows []int, out io.Writer) error {
	handle, err := scratch.CreateOpenable(s.TempDir)
	if err != nil {
		return err
	}
	defer func() { _ = handle.Close() }() // it has been copied, or is not wanted
	query, paths := s.selectAll(func(*Source) string { return "*" })
	list := strings.ReplaceAll(strings.Trim(fmt.Sprint(rows), "[]"), " ", ",")
	statement := fmt.Sprintf("COPY (FROM (%s) QUALIFY row_number() OVER () - 1 IN (%s)) TO '%s' (FORMAT parquet, USE_TMP_FILE false)",
		query, list, strings.ReplaceAll(pathOf(handle.File), "'", "''"))
	if err := s.engine.Scan(ctx, statement, paths, nil); err != nil {
		return err
	}
	_, err = io.Copy(out, handle.File)
	return err
}

// EngineQuery returns DuckDB's query of all the slots, if every source is Parquet
// whose values need no look: DuckDB stores each in its column unchanged, or fails.
func (s *Set) EngineQuery(slots int) (query string, paths []string) {
	for _, src := range s.Sources {
		needsLook := func(f Field) bool { return f.Name == "" || f.Slot >= 0 && !f.castsExactly() }
		if src.frame != nil || slices.ContainsFunc(src.Fields, needsLook) {
			return "", nil
		}
	}
	return s.selectAll(func(src *Source) string {
		list := make([]string, slots)
		for slot := range list {
			i := src.FieldAt(slot)
			list[slot] = fmt.Sprintf("CAST(#%d AS %s)", i+1, src.Fields[i].Column.SQLType)
		}
		return strings.Join(list, ", ")
	})
}

// query turns DuckDB's refusal of the file into an input.Error. The lines
// after its first offer options that the command does not have.
func (q parquetFile) query(ctx context.Context, query string, visit func(*vector.Block) error) error {
	err := q.set.engine.Scan(ctx, query, []string{q.pattern()}, visit)
	if refusal, ok := errors.AsType[*filereader.ReadError](err); ok {
		message, _, _ := strings.Cut(refusal.Message, "\n")
		return q.Fault(0, "", errors.New(strings.ReplaceAll(message, q.pattern(), q.Name)))
	}
	return err
}

func (q parquetFile) readParts(ctx context.Context, pl *pipeline) error {
	list := make([]string, len(q.Fields))
	for i := range q.Fields {
		list[i] = fmt.Sprintf(q.expression(&q.Fields[i]), "#"+strconv.Itoa(i+1))
	}
	return q.query(ctx, "SELECT "+strings.Join(list, ", ")+" FROM "+fmt.Sprintf(readParquet, 1), func(block *vector.Block) error {
		p := <-pl.free
		p.Block, *block = *block, p.Block // the reader goes on in the part's old buffers
		p.First, p.Refused = pl.rows, nil
		pl.rows += p.Rows()
		p.end = q.Size * int64(pl.rows) / int64(max(q.Rows, 1))
		pl.start(p, func() error { return nil })
		return nil
	})
}

// expression returns the format of the expression that gives a field as its column reads it.
func (q parquetFile) expression(f *Field) string {
	switch c := f.Column; {
	case f.fitsVector():
		return "%s::" + c.Type.String()
	case f.Declared == "BLOB" && c != nil && c.Type.Kind == vector.Varchar:
		return "decode(%s)" // old writers do not mark their strings
	case f.Declared == "BLOB":
		return `('\x' || hex(%s))`
	case typename.IsNested(f.Declared) && (c == nil || q.set.Dialect != rewrite.DuckDB || c.Class != backend.ClassNested):
		return "to_json(%s)::VARCHAR"
	}
	return "%s::VARCHAR"
}

// fitsVector reports whether a vector of the column's type takes each of the field's values as it is.
func (f *Field) fitsVector() bool {
	c := f.Column
	if c == nil || f.NeedsText || c.Type.Kind == vector.Varchar || max(c.Tick, c.RoundsTo) > time.Microsecond {
		return false
	}
	from, fromExact := exactTypeOf(f.Declared)
	to, toExact := exactTypeOf(c.Type.String())
	widens := fromExact && toExact && from.scale <= to.scale && from.least >= to.least && from.most <= to.most
	return widens || c.Type.String() == f.Declared || c.Type.Kind == vector.Real && f.Declared == "FLOAT"
}

// castsExactly reports whether DuckDB's cast to the column, which is one of its own, changes no value.
func (f *Field) castsExactly() bool {
	from, fromExact := exactTypeOf(f.Declared)
	to, toExact := exactTypeOf(f.Column.SQLType)
	return f.Declared == f.Column.SQLType || fromExact && toExact && from.scale <= to.scale
}

// exactType is an integer or a decimal type, with about the range of its values.
type exactType struct {
	least, most float64
	scale       int
}

var integerBits = map[string]int{"TINYINT": 8, "SMALLINT": 16, "INTEGER": 32, "BIGINT": 64}

func exactTypeOf(name string) (t exactType, ok bool) {
	signed, isUnsigned := strings.CutPrefix(name, "U")
	if bits := integerBits[signed]; bits > 0 && isUnsigned {
		return exactType{most: math.Ldexp(1, bits)}, true
	} else if bits > 0 {
		return exactType{least: -math.Ldexp(1, bits-1), most: math.Ldexp(1, bits-1)}, true
	}
	precision := 0
	_, err := fmt.Sscanf(name, "DECIMAL(%d,%d)", &precision, &t.scale)
	t.most = math.Pow10(precision - t.scale)
	t.least = -t.most
	return t, err == nil && !typename.IsNested(name)
}
