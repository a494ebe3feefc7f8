//go:build db2

package standin

import (
	"database/sql/driver"
	"regexp"
	"strconv"
	"strings"
)

const (
	// LargestBlob is the most bytes in an argument without [LargeBlobs].
	LargestBlob = 100_000
	// smallPageRow is the most bytes in a row on a page of 4 KB.
	smallPageRow = 4005
)

var (
	declaredLength = regexp.MustCompile(`VARCHAR\((\d+)`)
	// pastUnits matches what is too long where a length counts characters.
	pastUnits = regexp.MustCompile(`REPEAT\('|CLOB\(2G\)`)
	// readsRows matches the driver's own queries of a table, whose name it quotes.
	readsRows        = regexp.MustCompile(`^SELECT .*(FROM|JOIN) "`)
	keepsToCommitted = regexp.MustCompile(` WITH CS$| WHERE 1 = 0$| TABLE \(INSERT `)
)

// checkStatement refuses what a server with less than the stand-in's means would.
func (c *conn) checkStatement(query string) error {
	if c.lacks(Octets) && pastUnits.MatchString(query) {
		return clientError("SQLPrepare", "54006", "SQL0137N The result is too long.")
	}
	if c.uncommitted && readsRows.MatchString(query) && !keepsToCommitted.MatchString(query) {
		return clientError("SQLPrepare", "0A000", "Db2 would read uncommitted rows here, which PostgreSQL cannot.")
	}
	joins := strings.HasPrefix(query, "MERGE") || strings.Contains(query, " JOIN ")
	if !c.lacks(LargePages) || !joins || !strings.Contains(query, "MEMORY_TABLE(") {
		return nil
	}
	width := 0
	for _, match := range declaredLength.FindAllStringSubmatch(query, -1) {
		length, _ := strconv.Atoi(match[1]) // it is digits
		width += length + 5
	}
	if width > smallPageRow {
		return clientError("SQLPrepare", "54048", "SQL1585N No temporary table space has a large enough page.")
	}
	return nil
}

func (c *conn) checkArguments(args []driver.NamedValue) error {
	for _, arg := range args {
		blob, _ := arg.Value.([]byte)
		if c.lacks(LargeBlobs) && len(blob) > LargestBlob {
			return clientError("SQLBindParameter", "HY104", "CLI0135E Invalid precision value.")
		}
	}
	return nil
}

// inLatin1 converts text as a client in that code page does.
func inLatin1(text []byte) []byte {
	const substitute = 0x1A
	converted := []byte{}
	for _, r := range string(text) {
		if r > 0xFF {
			r = substitute
		}
		converted = append(converted, byte(r))
	}
	return converted
}
