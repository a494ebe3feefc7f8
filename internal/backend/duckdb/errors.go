package duckdb

import (
	"encoding/json"
	"errors"
	"regexp"
	"strings"

	"github.com/duckdb/duckdb-go/v2"

	"github.com/go-dbsl/go-dbsl/internal/fault"
)

// DuckDB has no SQLSTATEs. The first rule that an error meets gives it one.
var states = []struct {
	kind  duckdb.ErrorType
	start string // of the message, after the kind
	state string
}{
	{duckdb.ErrorTypeConstraint, "Duplicate key", fault.DuplicateKey},
	{duckdb.ErrorTypeConstraint, "PRIMARY KEY or UNIQUE", fault.DuplicateKey},
	{duckdb.ErrorTypeConstraint, "NOT NULL", fault.NullValue},
	{duckdb.ErrorTypeConstraint, "CHECK", fault.CheckViolated},
	{duckdb.ErrorTypeConstraint, "Violates foreign key", fault.ForeignKey},
	{duckdb.ErrorTypeConstraint, "", "23000"},
	{duckdb.ErrorTypeTransaction, "Current transaction is aborted", fault.Aborted},
	{duckdb.ErrorTypeTransaction, "Failed to commit: Could not convert", fault.BadCast}, // in an index's expression
	{duckdb.ErrorTypeTransaction, "Failed to commit: Could not", "58030"},
	{duckdb.ErrorTypeTransaction, "Failed to commit: could not", "53200"},
	{duckdb.ErrorTypeTransaction, "Attempting to write to database", "25000"},
	{duckdb.ErrorTypeTransaction, "", fault.Conflict},
	{duckdb.ErrorTypeConversion, "", fault.BadCast},
	{duckdb.ErrorTypeOutOfRange, "", fault.OutOfRange},
	{duckdb.ErrorTypeDivideByZero, "", "22012"},
	{duckdb.ErrorTypeInvalidInput, "Cannot execute statement", "25006"},
	{duckdb.ErrorTypeInvalidInput, "memory_table:", "58030"},
	{duckdb.ErrorTypeInvalidInput, "", fault.BadValue},
	{duckdb.ErrorTypeSequence, "", "2200H"},
	{duckdb.ErrorTypeParser, "", fault.Syntax},
	{duckdb.ErrorTypeCatalog, `Table with name "`, "42P07"}, // it exists already
	{duckdb.ErrorTypeCatalog, "Table with name", fault.NoTable},
	{duckdb.ErrorTypeCatalog, "", fault.NoObject},
	{duckdb.ErrorTypeBinder, "", "42000"},
	{duckdb.ErrorTypeNotImplemented, "", fault.NotSupported},
	{duckdb.ErrorTypeInterrupt, "", fault.Cancelled},
	{duckdb.ErrorTypeOutOfMemory, "", "53200"},
	{duckdb.ErrorTypeIO, "", "58030"},
	{duckdb.ErrorTypeFatal, "", "57P02"},
	{duckdb.ErrorTypeInternal, "", "57P02"},
}

var nullColumn = regexp.MustCompile(`NOT NULL constraint failed: [^.]*\.(.+)`)

// cannotBind reports whether duckdb-go has met a list element of another Go type than it expects.
func cannotBind(err error) bool {
	return err != nil && strings.Contains(err.Error(), "could not bind parameter\ncast error")
}

// messageOf returns what follows an error's kind, also under the setting errors_as_json.
func messageOf(e *duckdb.Error) string {
	var fields struct {
		Message string `json:"exception_message"`
	}
	if json.Unmarshal([]byte(e.Msg), &fields) == nil {
		return fields.Message
	}
	_, message, _ := strings.Cut(e.Msg, ": ")
	return message
}

func (*session) Diagnose(err error) (state, column string) {
	if cannotBind(err) {
		return "22005", ""
	}
	e, ok := errors.AsType[*duckdb.Error](err)
	if !ok {
		return "", ""
	}
	message := messageOf(e)
	if match := nullColumn.FindStringSubmatch(message); match != nil {
		column = match[1]
	}
	for _, rule := range states {
		if rule.kind == e.Type && strings.HasPrefix(message, rule.start) {
			return rule.state, column
		}
	}
	return "HY000", column
}
