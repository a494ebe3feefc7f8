package source

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/infile"
	"github.com/go-dbsl/go-dbsl/internal/scratch"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

// frame is what a file has before, between and after its records.
type frame struct{ before, between, after string }

// CheckOneLayout refuses sources whose rows could not stand in one file.
func (s *Set) CheckOneLayout() error {
	sameName := func(a, b Field) bool { return a.Name == b.Name }
	for _, src := range s.Sources {
		first := s.Sources[0]
		if src.layout != first.layout || s.MayDiffer && !slices.EqualFunc(src.folders, first.folders, sameName) {
			return infile.OptionErrorf("%s and %s differ in format or header, so --rejects cannot hold the rows of both: leave --rejects out%s",
				first.Name, src.Name, s.orOneByOne())
		}
	}
	return nil
}

// orOneByOne ends an error's advice, unless a load of each file would delete the rows of the others.
func (s *Set) orOneByOne() string {
	if s.Whole {
		return ""
	}
	return ", or load them one by one"
}

// CopyRows writes some rows, as [Set.EachRecord] takes them, to a file that loads as the sources do.
func (s *Set) CopyRows(ctx context.Context, rows []int, out io.Writer) error {
	if s.Sources[0].frame == nil {
		return s.copyParquetRows(ctx, rows, out)
	}
	around, err := s.Sources[0].frame()
	if err != nil {
		return err
	}
	lead, buffered := around.before, bufio.NewWriter(out)
	if s.Encoding != nil { // the mark overrules the --encoding of the next load
		lead = "\ufeff" + lead
	}
	err = s.EachRecord(ctx, rows, func(r Record) error {
		for _, f := range r.Source.loadedFolders() { // which the new file does not lie in
			r.Text = r.Source.withField(r.Text, f.Name, f.folder.value(f.Column))
		}
		_, err := fmt.Fprintf(buffered, "%s%s", lead, r.Text)
		lead = around.between
		return err
	})
	_, afterErr := buffered.WriteString(around.after)
	return cmp.Or(err, afterErr, buffered.Flush())
}

func (s *Set) copyParquetRows(ctx context.Context, rows []int, out io.Writer) error {
	handle, err := scratch.CreateOpenable(s.TempDir)
	if err != nil {
		return err
	}
	defer func() { _ = handle.Close() }() // it has been copied, or is not wanted
	var paths, markers []string
	for i, src := range s.Sources {
		paths = append(paths, src.pattern())
		markers = append(markers, fmt.Sprint("$", i+1))
	}
	list := strings.ReplaceAll(strings.Trim(fmt.Sprint(rows), "[]"), " ", ",")
	statement := fmt.Sprintf("COPY (SELECT *%s FROM read_parquet([%s], hive_partitioning = false) QUALIFY row_number() OVER () - 1 IN (%s) "+
		"ORDER BY row_number() OVER ()) TO '%s' (FORMAT parquet, USE_TMP_FILE false)",
		s.folderList(), strings.Join(markers, ", "), list, strings.ReplaceAll(pathOf(handle.File), "'", "''"))
	if err := s.scan(ctx, statement, paths, nil); err != nil {
		return err
	}
	_, err = io.Copy(out, handle.File)
	return err
}

// folderList returns the rest of a select list over all the Parquet files: a column for each of their folders.
func (s *Set) folderList() string {
	var list strings.Builder
	for _, first := range s.Sources[0].loadedFolders() {
		list.WriteString(", CASE")
		for _, src := range s.Sources {
			f := &src.Fields[src.FieldAt(first.Position)]
			fmt.Fprintf(&list, " WHEN row_number() OVER () <= %d THEN %s", src.First+src.Rows, f.folder.literal(f.Column))
		}
		list.WriteString(" END AS " + sqltext.Quote(first.Name))
	}
	return list.String()
}
