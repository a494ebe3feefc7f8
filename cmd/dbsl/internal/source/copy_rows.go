package source

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/go-dbsl/go-dbsl/internal/scratch"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

// frame is what a file has before, between and after its records. Alone is the whole of a file without any.
type frame struct{ before, between, after, alone string }

// Layout is some sources whose rows can stand in one file, since they have the same format, header and folders.
type Layout []*Source

// Layouts divides the sources, and keeps their order.
func (s *Set) Layouts() (layouts []Layout) {
	sameName := func(a, b Field) bool { return a.Name == b.Name }
	for _, src := range s.Sources {
		i := slices.IndexFunc(layouts, func(l Layout) bool {
			return src.layout == l[0].layout && (!s.MayDiffer || slices.EqualFunc(src.folders, l[0].folders, sameName))
		})
		if i < 0 {
			layouts = append(layouts, Layout{src})
		} else {
			layouts[i] = append(layouts[i], src)
		}
	}
	return layouts
}

// Count returns how many of some rows, as [Set.EachRecord] takes them, are the layout's.
func (l Layout) Count(rows []int) (count int) {
	for _, src := range l {
		count += len(src.ownRows(rows))
	}
	return count
}

// CopyRows writes a layout's share of some rows, as [Set.EachRecord] takes them, to a file that loads as its sources do.
func (s *Set) CopyRows(ctx context.Context, layout Layout, rows []int, out io.Writer) error {
	if layout[0].frame == nil {
		return s.copyParquetRows(ctx, layout, rows, out)
	}
	around, err := layout[0].frame()
	if err != nil {
		return err
	}
	lead, end, buffered := around.before, around.alone, bufio.NewWriter(out)
	if s.Encoding != nil { // the mark overrules the --encoding of the next load
		lead, end = "\ufeff"+lead, "\ufeff"+end
	}
	err = eachRecordOf(ctx, layout, rows, func(r Record) error {
		for _, f := range r.Source.loadedFolders() { // which the new file does not lie in
			r.Text = r.Source.withField(r.Text, f.Name, f.folder.value(f.Column))
		}
		_, err := fmt.Fprintf(buffered, "%s%s", lead, r.Text)
		lead, end = around.between, around.after
		return err
	})
	_, afterErr := buffered.WriteString(end)
	return cmp.Or(err, afterErr, buffered.Flush())
}

func (s *Set) copyParquetRows(ctx context.Context, layout Layout, rows []int, out io.Writer) error {
	handle, err := scratch.CreateOpenable(s.TempDir)
	if err != nil {
		return err
	}
	defer func() { _ = handle.Close() }() // it has been copied, or is not wanted
	var paths, markers []string
	list, before := []byte("-1"), 0 // SQL has no empty list
	for i, src := range layout {
		paths = append(paths, src.pattern())
		markers = append(markers, fmt.Sprint("$", i+1))
		for _, row := range src.ownRows(rows) {
			list = fmt.Append(list, ",", before+row)
		}
		before += src.Rows
	}
	statement := fmt.Sprintf("COPY (SELECT *%s FROM read_parquet([%s], hive_partitioning = false) QUALIFY row_number() OVER () - 1 IN (%s) "+
		"ORDER BY row_number() OVER ()) TO '%s' (FORMAT parquet, USE_TMP_FILE false)",
		layout.folderList(), strings.Join(markers, ", "), list, strings.ReplaceAll(pathOf(handle.File), "'", "''"))
	if err := s.scan(ctx, statement, paths, nil); err != nil {
		return err
	}
	_, err = io.Copy(out, handle.File)
	return err
}

// folderList returns the rest of a select list over all the Parquet files: a column for each of their folders.
func (l Layout) folderList() string {
	var list strings.Builder
	for _, first := range l[0].loadedFolders() {
		list.WriteString(", CASE")
		rows := 0
		for _, src := range l {
			f := &src.Fields[src.FieldAt(first.Position)]
			rows += src.Rows
			fmt.Fprintf(&list, " WHEN row_number() OVER () <= %d THEN %s", rows, f.folder.literal(f.Column))
		}
		list.WriteString(" END AS " + sqltext.Quote(first.Name))
	}
	return list.String()
}
