package source

import (
	"context"
	"errors"
	"math"
	"runtime"

	"github.com/go-dbsl/go-dbsl/internal/rowsource"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// The parts of a source are worked on side by side. A step that has to see the rows in order, such as the
// conversion of one field, is taken in turn: while one part converts its second field, the next converts its first.

// errStop ends a scan early, and is no failure.
var errStop = errors.New("stop")

// mostWorkers bounds the memory in parts on a large machine.
const mostWorkers = 8

// Part is a run of a source's rows. Its buffers serve a later part when it is done.
type Part struct {
	// Block has a vector for each field. Out is for whoever visits the part.
	vector.Block
	Out vector.Block
	// First is the number of its first row in the source, from 0.
	First int
	// Refused counts its rows within the part. So does absent, which holds for each field of a sparse source the rows that lack it.
	Refused []Refusal
	absent  []rowsource.Set

	source *Source
	// end is about where the part ends in the file.
	end int64
	window

	ctx context.Context
	// before has a token for each step that the part before has taken, and is closed when that part is done.
	before, after chan struct{}
}

// InTurn runs a step after all earlier parts have run theirs. Every part must take the same steps.
func (p *Part) InTurn(step func() error) error {
	<-p.before
	err := p.ctx.Err()
	if err == nil {
		err = step()
	}
	if err == nil {
		p.after <- struct{}{}
	}
	return err
}

// AbsentAt returns those of the part's rows that have no cell at a position: all of them, if the source lacks its column.
func (p *Part) AbsentAt(position, rows int) rowsource.Set {
	switch field := p.source.FieldAt(position); {
	case field < 0:
		return rowsource.NewSet(rows).Complement()
	case p.source.sparse:
		return p.absent[field]
	}
	return nil
}

// Record returns one of the part's rows, which must not stand before the last one asked for.
func (p *Part) Record(row int) Record {
	r := Record{Source: p.source, Row: p.First + row}
	if p.source.hasLines {
		at := p.records[row]
		r.Line, r.Text = p.lineAt(at.from), p.text[at.from:at.to]
	}
	return r
}

// pipeline runs the parts of one scan.
type pipeline struct {
	cancel context.CancelCauseFunc
	visit  func(*Part) error
	free   chan *Part
	// last is the after of the latest part.
	last chan struct{}
	// rows is the number of rows in the parts that have taken their first step.
	rows int
}

// start runs a part from pl.free. Its first step must set its first row, and add its rows to pl.rows.
func (pl *pipeline) start(p *Part, fill func() error) {
	p.before, p.after = pl.last, make(chan struct{}, math.MaxInt32)
	pl.last = p.after
	go func() {
		err := fill()
		if err == nil {
			err = pl.visit(p)
		}
		for range p.before { // so that the first error in the file is the scan's
		}
		if err != nil {
			pl.cancel(err)
		}
		close(p.after)
		pl.free <- p
	}()
}

// Scan calls visit with each part of the source, on several goroutines.
func (src *Source) Scan(ctx context.Context, visit func(*Part) error) error {
	scanning, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	// One part more than there are cores keeps them busy while a part waits for its turn.
	free := make(chan *Part, min(runtime.GOMAXPROCS(0), mostWorkers)+1)
	for range cap(free) {
		free <- &Part{source: src, ctx: scanning}
	}
	pl := &pipeline{cancel: cancel, visit: visit, free: free, last: make(chan struct{})}
	close(pl.last)
	err := src.read(scanning, pl)
	for range pl.last {
	}
	cancel(err)
	switch cause := context.Cause(scanning); {
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(cause, errStop):
		return nil
	case !errors.Is(cause, context.Canceled):
		return cause
	}
	src.Rows = pl.rows
	return nil
}
