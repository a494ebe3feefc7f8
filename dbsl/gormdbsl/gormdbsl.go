// Package gormdbsl is a GORM plugin that runs Create, CreateInBatches and Save of a slice as array statements.
//
// GORM still computes every value and runs its hooks and associations. Small batches, and
// whatever an array statement might store otherwise, stay GORM's own statements.
package gormdbsl

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"sync"

	"gorm.io/gorm"

	"github.com/go-dbsl/go-dbsl/dbsl"
	"github.com/go-dbsl/go-dbsl/internal/cache"
)

const (
	createCallback = "gorm:create"
	// smallBatch is the most rows that GORM's one round trip writes as fast as an array statement's several.
	smallBatch = 500
	// maxParameters is the most that PostgreSQL takes in one statement.
	maxParameters = 65535
	// keptRoutes bounds the statements whose route the plugin remembers.
	keptRoutes = 1024
)

// New returns the plugin, for the Use of one gorm.DB. That must be open on a pool of this driver.
func New() gorm.Plugin { return &plugin{routes: cache.Map[string]{Limit: keptRoutes}} }

type plugin struct {
	// gormCreate is the callback that the plugin has replaced.
	gormCreate func(*gorm.DB)
	onPostgres bool
	// typeNames holds those that would hide the row type of a table with the same name, such as line.
	typeNames []string

	mutex  sync.Mutex
	routes cache.Map[string]
}

func (*plugin) Name() string { return "dbsl" }

func (p *plugin) Initialize(db *gorm.DB) error {
	// This driver refuses to explain nothing, in an error of its own.
	_, err := dbsl.Explain(context.Background(), db.ConnPool, "", 0)
	if _, isOurs := errors.AsType[*dbsl.Error](err); !isOurs {
		return fmt.Errorf(`gormdbsl: GORM needs a working pool from sql.Open("dbsl", …): %w`, err)
	}
	// GORM's dialect does not tell PostgreSQL from DuckDB.
	const survey = `SELECT version() LIKE 'PostgreSQL%', coalesce(string_agg(typname, ','), '')
		FROM pg_catalog.pg_type WHERE typrelid = 0 AND typcategory <> 'A'`
	var typeNames string
	err = db.ConnPool.QueryRowContext(context.Background(), survey).Scan(&p.onPostgres, &typeNames)
	if err != nil {
		return fmt.Errorf("gormdbsl: %w", err)
	}
	p.gormCreate, p.typeNames = db.Callback().Create().Get(createCallback), strings.Split(typeNames, ",")
	return db.Callback().Create().Replace(createCallback, p.create)
}

func (p *plugin) create(db *gorm.DB) {
	stmt := db.Statement
	if db.Error == nil && !db.DryRun && writesModels(stmt) && (isLarge(stmt) || mayMisplaceIDs(stmt)) {
		b := newBatch(db, p.gormCreate)
		if p.write(b) {
			return
		}
		b.build(b.values.Values, stmt.BuildClauses)
	}
	p.gormCreate(db) // which runs a statement that has been built as it is
}

func isLarge(stmt *gorm.Statement) bool { return stmt.ReflectValue.Len() > smallBatch }

// writesModels reports whether GORM is about to build its usual statement for a slice of models.
func writesModels(stmt *gorm.Statement) bool {
	rows := stmt.ReflectValue
	if stmt.Schema == nil || stmt.SQL.Len() > 0 || rows.Kind() != reflect.Slice || stmt.ClauseBuilders[valuesClause] != nil {
		return false
	}
	element, model := rows.Type().Elem(), stmt.Schema.ModelType
	return element == model || element == reflect.PointerTo(model)
}

// write picks the way to write a batch. It reports false to leave that to GORM.
func (p *plugin) write(b *batch) (done bool) {
	stmt := b.db.Statement
	if b.db.Error != nil || len(b.values.Columns) == 0 || !b.findReturnedFields() {
		return false
	}
	needsNumbers := mayMisplaceIDs(stmt)
	var numbered *numbering
	if needsNumbers {
		numbered = p.newNumbering(b)
	}
	route := ""
	if isLarge(stmt) || numbered == nil {
		route = p.route(b)
	}
	switch {
	case route != "" && route != dbsl.RouteRowByRow:
		return b.runArray()
	case numbered != nil:
		return numbered.run()
	}
	// Row by row is slower than GORM's statement, so it serves only where that would go wrong.
	return route != "" && (needsNumbers || !b.fitsGORM) && b.runArray()
}

// route builds the batch's array statement, and returns its route. That is "" if there is none, or the driver refuses it.
func (p *plugin) route(b *batch) string {
	if !b.buildArray() {
		return ""
	}
	p.mutex.Lock()
	route := p.routes.Get(b.sql)
	p.mutex.Unlock()
	if route != "" {
		return route
	}
	report, err := dbsl.Explain(b.db.Statement.Context, b.db.Statement.ConnPool, b.sql, len(b.values.Values))
	if err != nil {
		return ""
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.routes.Put(b.sql, report.Route)
	return report.Route
}
