package main

import (
	"cmp"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/schollz/progressbar/v3"
)

const (
	// progressDelay is how long a load runs before it gets a bar.
	progressDelay = 500 * time.Millisecond
	progressTick  = 100 * time.Millisecond
)

type position struct {
	step        string
	done, total int64
}

// progress draws a load's latest position on a terminal, and nothing elsewhere.
type progress struct {
	latest  atomic.Pointer[position]
	quit    chan struct{}
	drawing sync.WaitGroup
}

func startProgress(w io.Writer) *progress {
	p := &progress{quit: make(chan struct{})}
	p.update("opening", 0, 0)
	if width := terminalWidth(w); width > 0 {
		p.drawing.Go(func() { p.draw(w, width) })
	}
	return p
}

func (p *progress) update(step string, done, total int64) {
	p.latest.Store(&position{step, done, total})
}

// stop returns once the bar is off the screen.
func (p *progress) stop() {
	close(p.quit)
	p.drawing.Wait()
}

// draw ignores the bar's errors: a load does not fail for its terminal.
func (p *progress) draw(w io.Writer, width int) {
	var bar *progressbar.ProgressBar
	var shown position
	erase := func() {
		if bar != nil {
			_, _ = io.WriteString(w, "\r\x1b[2K")
		}
	}
	defer erase()
	for wait := progressDelay; ; wait = progressTick {
		select {
		case <-p.quit:
			return
		case <-time.After(wait):
		}
		now := *p.latest.Load()
		if bar == nil || now.step != shown.step || now.total != shown.total || now.done < shown.done {
			erase()
			bar = newBar(w, width, now)
		}
		shown = now
		if now.total > 0 {
			_ = bar.Set64(now.done)
		} else {
			_ = bar.Add(1) // turns the spinner
		}
	}
}

func newBar(w io.Writer, width int, at position) *progressbar.ProgressBar {
	const spinner = -1 // in place of a total
	return progressbar.NewOptions64(cmp.Or(at.total, spinner),
		progressbar.OptionSetWriter(w),
		progressbar.OptionSetDescription(clip(printable(at.step), width/3)),
		progressbar.OptionSetWidth(width/3),
		progressbar.OptionSetPredictTime(false),
		progressbar.OptionSetSpinnerChangeInterval(0),
	)
}
