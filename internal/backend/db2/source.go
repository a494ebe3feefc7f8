package db2

import (
	"strings"

	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
	"github.com/go-dbsl/go-dbsl/memtable/db2blob"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// varchar returns a type that holds so many bytes. It has few lengths to choose
// from, so that the server's statement cache sees few statements, and a short
// one, so that rows of short texts fit the server's pages.
func varchar(bytes int) string {
	switch {
	case bytes <= 255:
		return "VARCHAR(255)"
	case bytes <= 4000:
		return "VARCHAR(4000)"
	case bytes <= db2blob.MaxVarchar:
		return longestVarchar
	}
	return "CLOB(2G)"
}

// sqlType returns the Db2 type of a memory table's column whose values have at most so many bytes.
func sqlType(t vector.Type, bytes int) string {
	switch t.Kind {
	case vector.Varchar, vector.UUID:
		return varchar(bytes)
	case vector.Blob:
		return strings.NewReplacer("VARCHAR", "VARBINARY", " OCTETS", "", "CLOB", "BLOB").Replace(varchar(bytes))
	}
	return t.String()
}

func cast(expression, sqlType string) string { return "CAST(" + expression + " AS " + sqlType + ")" }

// functionSource reads a BLOB through the function. longest gives the bytes in a column's longest text.
func functionSource(function string, columns []vector.Column, longest func(column int) int, delivery backend.Delivery) sqltext.Source {
	declared := make([]string, len(columns))
	for i, c := range columns {
		declared[i] = sqlType(vector.Type{Kind: db2blob.KindOf(c.Type.Kind)}, longest(i))
	}
	source := functionCall(function, declared, delivery)
	for i, c := range columns {
		switch kind := c.Type.Kind; {
		case kind == vector.Blob:
			source.Columns[i] = "HEXTORAW(" + source.Columns[i] + ")"
		case kind != db2blob.KindOf(kind) && kind != vector.UUID:
			source.Columns[i] = cast(source.Columns[i], c.Type.String())
		}
	}
	return source
}

// valuesSource reads rows from a marker per value. It leans on none of the function's casts.
func valuesSource(columns []vector.Column, rows int, longest func(column int) int, firstSlot int) sqltext.Source {
	types := make([]string, len(columns))
	for i, c := range columns {
		types[i] = sqlType(c.Type, longest(i))
	}
	var from strings.Builder
	writeRow := func(value func(column int) string) {
		for i, sqlType := range types {
			if i > 0 {
				from.WriteString(", ")
			}
			from.WriteString(cast(value(i), sqlType))
		}
	}
	if rows == 0 {
		from.WriteString("(SELECT ")
		writeRow(func(int) string { return "NULL" })
		from.WriteString(" FROM SYSIBM.SYSDUMMY1 WHERE 1 = 0")
	}
	for row, lead := 0, "(VALUES ("; row < rows; row, lead = row+1, ", (" {
		from.WriteString(lead)
		writeRow(func(i int) string { return sqltext.Slot(firstSlot + row*len(columns) + i) })
		from.WriteString(")")
	}
	names := sqltext.SourceColumns(len(columns))
	return sqltext.Source{From: from.String() + ") AS DB6_MEMORY_TABLE (" + strings.Join(names, ", ") + ")", Columns: names}
}

// short is the longest value of a column in a sketch, which has no values.
func short(int) int { return 0 }

// functionCall calls Db2's MEMORY_TABLE function on the BLOB in the first slot. The types
// are those of the BLOB's columns.
func functionCall(function string, types []string, delivery backend.Delivery) sqltext.Source {
	hint, names := "", sqltext.SourceColumns(len(types))
	if delivery.Large && delivery.Degree != 1 {
		hint = " " + sqltext.Cardinality
	}
	definitions := make([]string, len(types))
	for i, t := range types {
		definitions[i] = names[i] + " " + t
	}
	return sqltext.Source{From: "TABLE(" + function + "(CAST(" + sqltext.Slot(delivery.FirstSlot) + " AS BLOB(2G)))" + hint +
		") AS DB6_MEMORY_TABLE (" + strings.Join(definitions, ", ") + ")", Columns: names}
}
