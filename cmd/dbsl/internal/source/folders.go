package source

import (
	"bytes"
	"fmt"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/colname"
	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/spelling"
	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// Hive, Spark and DuckDB keep a partition's columns in the names of its folders, as in sales/day=2026-01-01/a.parquet.
// Each such folder is a further field of the source, after the file's own.

// folder is one of those folders.
type folder struct {
	// name is as the path has it, and text its value without the escapes.
	name, text string
	isNull     bool
}

// hiveNull is the value that stands for NULL.
const hiveNull = "__HIVE_DEFAULT_PARTITION__"

var percentEscape = regexp.MustCompile(`%[[:xdigit:]]{2}`)

// unescaped leaves a percent sign that starts no escape as it is.
func unescaped(text string) string {
	return percentEscape.ReplaceAllStringFunc(text, func(escape string) string {
		char, _ := url.PathUnescape(escape) // it is valid
		return char
	})
}

// folderFields returns those of a path as DuckDB does: by name, and of two with one name the outer.
func folderFields(path string, nulls []string) (fields []Field) {
	for name := range strings.SplitSeq(filepath.Dir(path), string(filepath.Separator)) {
		key, value, _ := strings.Cut(name, "=")
		key = colname.Tidy(unescaped(key))
		repeats := slices.ContainsFunc(fields, func(f Field) bool { return strings.EqualFold(f.Name, key) })
		if key == "" || strings.Count(name, "=") != 1 || repeats {
			continue
		}
		isNull := value == hiveNull || slices.Contains(nulls, value)
		fields = append(fields, Field{Name: key, folder: &folder{name, unescaped(value), isNull}})
	}
	slices.SortFunc(fields, func(a, b Field) int { return strings.Compare(a.Name, b.Name) })
	return fields
}

// OwnFields returns the fields that the file itself has.
func (src *Source) OwnFields() []Field { return src.Fields[:len(src.Fields)-len(src.folders)] }

// InFolder reports whether the field's one value is in the name of a folder.
func (f *Field) InFolder() bool { return f.folder != nil }

// loadedFolders returns the fields of folders that are loaded, by position.
func (src *Source) loadedFolders() (fields []*Field) {
	for i := range src.Fields {
		if f := &src.Fields[i]; f.InFolder() && f.Position >= 0 {
			fields = append(fields, f)
		}
	}
	slices.SortFunc(fields, func(a, b *Field) int { return a.Position - b.Position })
	return fields
}

// value returns nil for NULL. As in DuckDB, the word NULL and an empty value mean that too, except in a column of text.
func (f *folder) value(column *backend.Column) *string {
	isText := column != nil && column.Declared.MayBeText()
	if f.isNull || !isText && (f.text == "" || strings.EqualFold(f.text, "NULL")) {
		return nil
	}
	return &f.text
}

// literal returns the value in DuckDB's SQL.
func (f *folder) literal(column *backend.Column) string {
	if f.value(column) == nil {
		return "NULL::VARCHAR"
	}
	return "'" + strings.ReplaceAll(f.text, "'", "''") + "'::VARCHAR"
}

// FillFromFolder makes a vector hold so many rows of a folder's value.
func (f *Field) FillFromFolder(v *vector.Vector, rows int) {
	v.Reset(vector.Type{Kind: vector.Varchar})
	value := f.folder.value(f.Column)
	for range rows {
		if value == nil {
			v.AppendNull()
		} else {
			v.AppendString(*value)
		}
	}
}

// addFolders gives a part, which has the file's own fields, the vectors of the others.
func (src *Source) addFolders(p *Part) {
	own := len(src.OwnFields())
	p.Vectors = slices.Grow(p.Vectors, len(src.folders))[:len(src.Fields)]
	for i := own; i < len(src.Fields); i++ {
		src.Fields[i].FillFromFolder(&p.Vectors[i], p.Rows())
	}
}

// checkTwins refuses a row that gives a column another value than its folder does. DuckDB would drop the row's.
func (s *Set) checkTwins(src *Source, p *Part) error {
	for i := range src.OwnFields() {
		f, v := &src.Fields[i], &p.Vectors[i]
		var agreed []byte
		for row := 0; f.twin != nil && row < v.Rows; row++ {
			text := v.Bytes(row)
			isRefused := func(r Refusal) bool { return r.Row == row }
			if len(text) > 0 && bytes.Equal(text, agreed) || slices.ContainsFunc(p.Refused, isRefused) {
				continue
			}
			if !s.agrees(f.twin, string(text)) {
				return p.Record(row).Fault(f.Name, fmt.Errorf(
					"the row has %.50q, but lies in the folder %s: to load the file's values, run the command inside that folder", text, f.twin.name))
			}
			agreed = text
		}
	}
	return nil
}

// agrees reports whether text is a folder's value, in any spelling: month=01 holds the month 1.
func (s *Set) agrees(f *folder, text string) bool {
	if text == "" {
		return f.value(nil) == nil
	}
	inFile, inFolder := spelling.New(s.Mark, s.Order, spelling.DecimalPoint), spelling.New(spelling.DecimalPoint, s.Order, 0)
	return strings.EqualFold(inFile.Meaning(text), inFolder.Meaning(f.text))
}
