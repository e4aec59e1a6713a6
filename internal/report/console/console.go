// Package console shows a run as it happens and prints its summary, with the same text as lit.
package console

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/e2elit/e2elit/internal/report"
	"github.com/e2elit/e2elit/internal/report/github"
	"github.com/e2elit/e2elit/runner"
)

// A Level says which tests something is printed for.
type Level int

// The levels.
const (
	Off Level = iota
	Failed
	FailedOrFlaky
	All
)

func (l Level) covers(t *report.Test) bool {
	return l == All || l >= Failed && t.Verdict.IsFailure() || l == FailedOrFlaky && t.Attempts > 1
}

// Options are lit's display options.
type Options struct {
	Logs          Level
	Results       Level // result lines; a log is only printed below its line
	ProgressBar   bool
	BarInterval   time.Duration // the least time between two updates of the bar on a terminal
	Terse         bool
	RelativePaths bool
	TimeTests     bool
	Slowest       int              // how many tests TimeTests lists; 0 for lit 22's list of 20
	Show          []runner.Verdict // listed in the summary beside the failures
	GitHub        bool             // fold logs, annotate failures and write the step summary
}

// A Console is safe for concurrent use.
type Console struct {
	options Options
	out     *queue
	screen  screen

	mu         sync.Mutex
	bar        bar
	selected   int
	completed  int
	deviceLost bool
	annotator  github.Annotator
}

const stars = "********************"

// New returns a console, which must be closed. If a write to stdout fails,
// onClosed is called once, from another goroutine, and stdout gets nothing more.
// Of the console's methods, onClosed may call only [Console.Stopping].
func New(stdout, stderr io.Writer, o Options, onClosed func()) *Console {
	return &Console{options: o, out: newQueue(stdout, stderr, onClosed), screen: screenOf(stdout), bar: noBar{}}
}

// Begin prints the header.
func (c *Console) Begin(selected, discovered, workers int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.selected = selected
	count := fmt.Sprint(selected)
	if selected != discovered {
		count += fmt.Sprintf(" of %d", discovered)
	}
	header := fmt.Sprintf("-- Testing: %s tests, %d workers --", count, workers)
	switch {
	case c.options.ProgressBar && c.screen.width != nil:
		c.bar = newLiveBar(c.out, c.screen, &c.mu, header, selected, c.options.BarInterval)
	case c.options.ProgressBar:
		c.out.print(header + "\n")
		c.bar = newSimpleBar(c.out, selected)
	case c.options.Results != Off:
		c.out.print(header + "\n")
	}
}

// Event shows any event but [runner.Finished], for which there is [Console.Result].
func (c *Console) Event(event runner.Event) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch e := event.(type) {
	case runner.Started:
		c.bar.started(e.Test)
	case runner.Slow:
		elapsed := e.Elapsed.Round(time.Second)
		c.message(fmt.Sprintf("e2elit: note: %s is still running after %v", e.Test.Name(), elapsed))
	case runner.DeviceChanged:
		c.deviceLost = c.deviceLost || e.State == runner.DeviceLost
		c.message(describeChange(e))
	}
}

func describeChange(e runner.DeviceChanged) string {
	switch e.State {
	case runner.DeviceRecovered:
		return "e2elit: note: device " + e.Device + " answers again"
	case runner.DeviceLost:
		return "e2elit: error: device " + e.Device + " is lost: " + e.Cause
	default:
		return "e2elit: warning: device " + e.Device + " is down: " + e.Cause
	}
}

// Result shows a test's result. Call it before [report.Run.Add], which takes the log.
func (c *Console) Result(t *report.Test) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if t.Verdict == runner.Skipped && (!c.deviceLost || c.out.isStopping()) {
		return // one message covers all the tests that a stop skips
	}
	c.completed++
	if c.options.Results.covers(t) {
		c.bar.clear()
		c.out.print(c.escapeCommands(c.resultLine(t)))
		if c.options.Logs.covers(t) {
			c.printLog(t)
		}
		c.out.print(c.escapeCommands(metricsBlock(t)))
	}
	if c.options.GitHub && t.Verdict.IsFailure() {
		c.bar.clear()
		c.out.print(c.annotator.Annotate(t))
	}
	c.bar.finished(t)
}

// escapeCommands keeps GitHub Actions from reading tests' names or output as workflow commands.
func (c *Console) escapeCommands(lines string) string {
	if c.options.GitHub {
		return github.Defuse(lines)
	}
	return lines
}

func (c *Console) printLog(t *report.Test) {
	if c.options.GitHub {
		c.out.print(github.Fold("Log of "+t.Name(), logBlock(t)))
	} else {
		c.out.print(logBlock(t))
	}
}

func (c *Console) resultLine(t *report.Test) string {
	notes := ""
	if t.Attempts > 1 {
		notes = fmt.Sprintf(", %d of %d attempts", t.Attempts, t.MaxAttempts)
	}
	if t.Quarantined && t.Verdict.IsFailure() {
		notes += ", quarantined"
	}
	verdict := c.screen.verdict(t.Verdict, t.CodeName())
	return fmt.Sprintf("%s: %s (%d of %d%s)\n", verdict, t.Name(), c.completed, c.selected, notes)
}

func logBlock(t *report.Test) string {
	var banner, rerun string
	if t.Verdict.IsFailure() {
		banner = fmt.Sprintf("%s TEST '%s' FAILED %s\n", stars, t.Name(), stars)
		if t.Rerun != "" {
			rerun = "To rerun: " + t.Rerun + "\n"
		}
	}
	return banner + strings.ToValidUTF8(t.Log, "\uFFFD") + "\n" + rerun + stars + "\n"
}

// Message prints a line to stderr, in order with the rest of the output and clear of the progress bar.
func (c *Console) Message(text string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.message(text)
}

func (c *Console) message(text string) {
	c.bar.clear()
	c.out.printError(c.escapeCommands(strings.TrimSuffix(text, "\n") + "\n"))
}

// Stopping says that the run has to end soon. From then on the console waits for
// a reader for one second in all, and drops what is left. It never blocks.
func (c *Console) Stopping() { c.out.stop() }

// Close waits until everything is written. Later calls print nothing.
func (c *Console) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.endBar()
	c.out.close()
}

func (c *Console) endBar() {
	c.bar.end()
	c.bar = noBar{}
}
