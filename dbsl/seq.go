package dbsl

import (
	"iter"

	"github.com/go-dbsl/go-dbsl/internal/input"
)

// Seq returns an argument that stands for an iterator's rows, as the iterator itself does.
// It is faster, because a bare iterator can be called only through reflect.
//
//	db.Exec("INSERT INTO item FROM TABLE ?", dbsl.Seq(maps.Values(items)))
func Seq[T any](rows iter.Seq[T]) any {
	return Seq2(func(yield func(T, error) bool) {
		rows(func(row T) bool { return yield(row, nil) })
	})
}

// Seq2 is [Seq] for an iterator that can fail.
func Seq2[T any](rows iter.Seq2[T, error]) any { return input.Seq[T](rows) }
