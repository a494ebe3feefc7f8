// Package filereader streams what DuckDB reads, a Parquet file or a query's result, as vectors.
package filereader

// ReadError is DuckDB's refusal of a query or of the file that it reads.
type ReadError struct{ Message string }

func (e *ReadError) Error() string { return e.Message }
