//go:build !db2

package harness

// Db2Targets returns no target, since Db2 needs the db2 build tag.
func Db2Targets() []*Target { return nil }
