package source

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"

	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/colname"
	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/filereader"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// parquetFile reads Parquet with DuckDB. A field that has its column's type stays
// typed; DuckDB spells the others without loss.
type parquetFile struct {
	*Source
	set *Set
}

// readParquet takes the path as the marker of that number.
const readParquet = "read_parquet($%d, hive_partitioning = false)"

func (s *Set) openParquet(ctx context.Context, src *Source) error {
	q := parquetFile{src, s}
	src.read, src.numbered = q.readParts, true
	columns, err := q.ask(ctx, "DESCRIBE FROM "+fmt.Sprintf(readParquet, 1), "column_name, column_type")
	for _, column := range columns {
		src.Fields = append(src.Fields, Field{Name: colname.Tidy(column[0]), Declared: column[1]})
	}
	src.layout = fmt.Sprint(src.Fields)
	if err != nil || !strings.Contains(src.layout, "DOUBLE") {
		return err
	}
	return q.findDigits(ctx)
}

// findDigits looks for the wide decimals that DuckDB calls DOUBLE. The schema lists a tree, with each node before its children.
func (q parquetFile) findDigits(ctx context.Context) error {
	nodes, err := q.ask(ctx, "FROM parquet_schema($1) OFFSET 1", "coalesce(num_children, 0)::VARCHAR, coalesce(precision, 0)::VARCHAR")
	field, due := 0, 1
	for _, node := range nodes {
		children, _ := strconv.Atoi(node[0]) // the engine's integer
		digits, _ := strconv.Atoi(node[1])   // likewise
		q.Fields[field].digits = max(q.Fields[field].digits, digits)
		due += children - 1
		if due == 0 {
			field, due = min(field+1, len(q.Fields)-1), 1
		}
	}
	return err
}

// ask selects a list of texts from a query about the file. It asks the target if it can, since starting another engine takes as long as a small load.
func (q parquetFile) ask(ctx context.Context, from, list string) (rows [][]string, err error) {
	query := "SELECT " + list + " FROM (" + from + ")"
	if q.set.AskDuckDB != nil {
		answer, err := q.set.AskDuckDB(ctx, query, q.pattern())
		if err == nil {
			return answer, nil
		}
	}
	err = q.query(ctx, query, func(block *vector.Block) error {
		for row := range block.Rows() {
			rows = append(rows, Cells(block, row))
		}
		return nil
	})
	return rows, err
}

// scan runs a query on the private engine, which it starts on first use.
func (s *Set) scan(ctx context.Context, query string, paths []string, visit func(*vector.Block) error) (err error) {
	if s.engine == nil {
		s.engine, err = filereader.Open(ctx)
		if err != nil {
			return err
		}
	}
	return s.engine.Scan(ctx, query, paths, visit)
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

// query turns DuckDB's refusal of the file into an input.Error. The lines
// after its first offer options that the command does not have.
func (q parquetFile) query(ctx context.Context, query string, visit func(*vector.Block) error) error {
	err := q.set.scan(ctx, query, []string{q.pattern()}, visit)
	if refusal, ok := errors.AsType[*filereader.ReadError](err); ok {
		message, _, _ := strings.Cut(refusal.Message, "\n")
		return q.Fault(0, "", errors.New(strings.ReplaceAll(message, q.pattern(), q.Name)))
	}
	return err
}

func (q parquetFile) readParts(ctx context.Context, pl *pipeline) error {
	var total int64
	err := q.query(ctx, "SELECT count(*) FROM "+fmt.Sprintf(readParquet, 1), func(block *vector.Block) error { total = block.Vectors[0].Int(0); return nil })
	if err != nil {
		return err
	}
	list := make([]string, len(q.OwnFields()))
	for i := range list {
		list[i] = fmt.Sprintf(q.expression(&q.Fields[i]), "#"+strconv.Itoa(i+1))
	}
	return q.query(ctx, "SELECT "+strings.Join(list, ", ")+" FROM "+fmt.Sprintf(readParquet, 1), func(block *vector.Block) error {
		p := <-pl.free
		p.Block, *block = *block, p.Block // the reader goes on in the part's old buffers
		p.First, p.Refused = pl.rows, nil
		pl.rows += p.Rows()
		p.end = q.Size * int64(pl.rows) / max(total, 1)
		pl.start(p, func() error { return nil })
		return nil
	})
}
