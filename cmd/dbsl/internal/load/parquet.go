package load

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/filereader"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// parquetFile reads Parquet with DuckDB, which spells each value without loss.
type parquetFile struct {
	*file
	engine *filereader.Reader
	rows   int
}

const fromParquet = " FROM read_parquet($1, hive_partitioning = false)"

func (in *inputs) openParquet(ctx context.Context, f *file) (_ rowReader, _ layout, err error) {
	if in.engine == nil {
		in.engine, err = filereader.Open(ctx)
		if err != nil {
			return nil, layout{}, err
		}
	}
	p, l := &parquetFile{file: f, engine: in.engine}, layout{guess: decimalPoint}
	err = p.scan(ctx, "SELECT column_name, column_type FROM (DESCRIBE"+fromParquet+")", func(block *vector.Block) error {
		for i := range block.Rows() {
			l.fields = append(l.fields, field{name: tidyName(string(block.Vectors[0].Bytes(i))), declared: string(block.Vectors[1].Bytes(i))})
		}
		return nil
	})
	if err != nil {
		return nil, l, err
	}
	err = p.scan(ctx, "SELECT count(*)::VARCHAR"+fromParquet, func(block *vector.Block) (err error) {
		p.rows, err = strconv.Atoi(string(block.Vectors[0].Bytes(0)))
		return err
	})
	l.expectedRows = p.rows
	return p, l, err
}

// scan turns DuckDB's refusal of the file into an InputError. The lines
// after its first offer options that the command does not have.
func (p *parquetFile) scan(ctx context.Context, query string, visit func(*vector.Block) error) error {
	err := p.engine.Scan(ctx, query, []string{p.enginePath()}, visit)
	if refusal, ok := errors.AsType[*filereader.ReadError](err); ok {
		message, _, _ := strings.Cut(refusal.Message, "\n")
		return p.fault(0, "", errors.New(strings.ReplaceAll(message, p.enginePath(), p.name)))
	}
	return err
}

func (p *parquetFile) read(ctx context.Context, fields []field, visit func(*vector.Block) error) error {
	texts := make([]string, len(fields))
	for i := range fields {
		texts[i] = fmt.Sprintf(parquetText(&fields[i]), "#"+strconv.Itoa(i+1)) + "::VARCHAR"
	}
	return p.scan(ctx, "SELECT "+strings.Join(texts, ", ")+fromParquet, visit)
}

// parquetText returns the format of the expression that gives a field as its column reads it.
func parquetText(f *field) string {
	isText := f.column != nil && f.column.Type.Kind == vector.Varchar
	switch {
	case f.declared == "BLOB" && isText:
		return "decode(%s)" // old writers do not mark their strings
	case f.declared == "BLOB":
		return `('\x' || hex(%s))`
	case isNested(f.declared) && !f.native:
		return "to_json(%s)"
	}
	return "%s"
}

func (p *parquetFile) eachRow(_ context.Context, visit lineVisitor) error {
	for range p.rows {
		if err := visit(0, nil); errors.Is(err, errStop) {
			break
		} else if err != nil {
			return err
		}
	}
	return nil
}

// isNested reports whether a type, as DuckDB spells it, holds other values.
func isNested(sqlType string) bool {
	base, _, _ := strings.Cut(sqlType, "(")
	return strings.HasSuffix(sqlType, "]") || base == "STRUCT" || base == "MAP" || base == "UNION" || base == "VARIANT"
}
