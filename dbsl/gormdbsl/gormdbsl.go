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
	p.gormCreate = db.Callback().Create().Get(createCallback)
	return db.Callback().Create().Replace(createCallback, p.create)
}

func (p *plugin) create(db *gorm.DB) {
	stmt := db.Statement
	if db.Error != nil || db.DryRun || !writesModels(stmt) || stmt.ReflectValue.Len() <= smallBatch && !mayMisplaceIDs(stmt) {
		p.gormCreate(db)
		return
	}
	values := computeValues(db, p.gormCreate)
	b := newBatch(db, values)
	if b == nil || !p.gains(b) {
		build(stmt, values, stmt.BuildClauses)
	} else if b.run() {
		return
	}
	p.gormCreate(db) // which runs the statement that has been built
}

// writesModels reports whether GORM is about to build its usual statement for a slice of models.
func writesModels(stmt *gorm.Statement) bool {
	rows := stmt.ReflectValue
	if stmt.Schema == nil || stmt.SQL.Len() > 0 || rows.Kind() != reflect.Slice || stmt.ClauseBuilders[valuesClause] != nil {
		return false
	}
	element, model := rows.Type().Elem(), stmt.Schema.ModelType
	return element == model || element == reflect.PointerTo(model)
}

// gains reports whether a batch is better off as an array statement. Row by row it is slower than GORM's.
func (p *plugin) gains(b *batch) bool {
	route := p.route(b)
	return route != "" && (route != dbsl.RouteRowByRow || !b.fitsGORM() || mayMisplaceIDs(b.db.Statement))
}

// route returns "" for a statement that the driver refuses.
func (p *plugin) route(b *batch) string {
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
