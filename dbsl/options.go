package dbsl

import (
	"log/slog"
	"strconv"

	"github.com/go-dbsl/go-dbsl/cli_ini"
	"github.com/go-dbsl/go-dbsl/internal/backend"
	"github.com/go-dbsl/go-dbsl/internal/input"
)

// Option configures a [Connector].
type Option func(*choices)

type choices struct {
	settings []cli_ini.Option
	logger   *slog.Logger
	hooks    []Hook
	open     backend.Opener
	mapper   *input.Mapper
}

// SetOpener is for backend.WithOpener.
func (c *choices) SetOpener(open backend.Opener) { c.open = open }

func setting(name, value string) Option {
	return func(c *choices) { c.settings = append(c.settings, cli_ini.Option{Name: name, Value: value}) }
}

// WithMemoryTable sets dbs/db6/dbsl_use_memtab_for_atomic_modify. Off, every array statement goes row by row.
func WithMemoryTable(on bool) Option {
	return setting(cli_ini.NameUseMemoryTable, strconv.FormatBool(on))
}

// WithIgnoreDuplicates sets dbs/db6/dbsl_use_insert_ignore_duplicates. Off,
// statements with ACCEPTING DUPLICATE KEYS go row by row.
func WithIgnoreDuplicates(on bool) Option {
	return setting(cli_ini.NameUseIgnoreDuplicates, strconv.FormatBool(on))
}

// WithLOBFileThreshold sets the encoded bytes that a memory table keeps in memory.
func WithLOBFileThreshold(bytes int64) Option {
	return setting(cli_ini.NameLOBFileThreshold, strconv.FormatInt(bytes, 10))
}

// WithTempDir sets the folder that the rest spills to.
func WithTempDir(dir string) Option { return setting(cli_ini.NameTempDir, dir) }

// WithParallelThreshold sets the rows above which a statement takes the CARDINALITY variant.
func WithParallelThreshold(rows int) Option {
	return setting(cli_ini.NameParallelThreshold, strconv.Itoa(rows))
}

// WithMaxDegree caps the degree of parallelism.
func WithMaxDegree(degree int) Option { return setting(cli_ini.NameMaxDegree, strconv.Itoa(degree)) }

// WithTableDegree declares the degree of parallelism of a table or schema.table.
func WithTableDegree(table string, degree int) Option {
	return setting(cli_ini.NameTableDegreePrefix+table, strconv.Itoa(degree))
}

// WithMemoryTableFunction names Db2's table function.
func WithMemoryTableFunction(name string) Option {
	return setting(cli_ini.NameMemoryTableFunction, name)
}

// WithProfile names the SAP instance profile to read.
func WithProfile(path string) Option { return setting(cli_ini.NameProfile, path) }

// WithLogger sends one record per array statement to a logger.
func WithLogger(logger *slog.Logger) Option { return func(c *choices) { c.logger = logger } }

// WithHook has a hook called around each array statement. Of several, the first is the outermost.
func WithHook(hook Hook) Option {
	return func(c *choices) {
		if hook != nil {
			c.hooks = append(c.hooks, hook)
		}
	}
}
