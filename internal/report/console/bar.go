package console

import (
	"github.com/e2elit/e2elit/internal/report"
	"github.com/e2elit/e2elit/runner"
)

// A bar shows progress below the other output. Its methods are called with the console locked.
type bar interface {
	started(runner.Test)
	finished(*report.Test)
	clear() // makes room for a line; the bar is drawn again later
	end()
}

type noBar struct{}

func (noBar) started(runner.Test)   {}
func (noBar) finished(*report.Test) {}
func (noBar) clear()                {}
func (noBar) end()                  {}

// ruler is lit's bar for files and pipes. Each character stands for 2%.
const ruler = " 0.. 10.. 20.. 30.. 40.. 50.. 60.. 70.. 80.. 90.. "

// A simpleBar prints more of the ruler as tests finish.
type simpleBar struct {
	out         *queue
	done, total int
	onLine      bool
	drawn       int
}

func newSimpleBar(out *queue, total int) *simpleBar {
	b := &simpleBar{out: out, total: max(total, 1)}
	b.draw()
	return b
}

func (b *simpleBar) started(runner.Test) {}

func (b *simpleBar) finished(*report.Test) {
	b.done = min(b.done+1, b.total)
	b.draw()
}

func (b *simpleBar) draw() {
	if !b.onLine {
		b.out.print("Testing: ")
		b.onLine = true
		b.drawn = 0
	}
	length := b.done * len(ruler) / b.total
	if length%5 == 1 {
		length++ // do not stop inside a two-digit number
	}
	b.out.print(ruler[b.drawn:length])
	b.drawn = length
}

func (b *simpleBar) clear() {
	if b.onLine {
		b.out.print("\n")
		b.onLine = false
	}
}

func (b *simpleBar) end() { b.clear() }
