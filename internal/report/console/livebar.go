package console

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/fatih/color"

	"github.com/e2elit/e2elit/internal/report"
	"github.com/e2elit/e2elit/runner"
)

// A liveBar is three lines on a terminal: the header, the gauge and what is running.
// A timer draws it, so its cost does not grow with the number of tests.
type liveBar struct {
	out         *queue
	screen      screen
	header      string
	start       time.Time
	done, total int
	failed      bool
	running     []runner.Test // the oldest first
	shown       string
	ended       bool
}

const (
	redrawEvery = 100 * time.Millisecond
	eraseBar    = "\r\x1b[2A\x1b[J" // to the start of its first line, then everything below
)

func newLiveBar(out *queue, s screen, lock sync.Locker, header string, total int, interval time.Duration) *liveBar {
	b := &liveBar{out: out, screen: s, header: header, start: time.Now(), total: max(total, 1)}
	b.draw()
	go b.redrawUntilEnded(lock, max(interval, redrawEvery))
	return b
}

func (b *liveBar) redrawUntilEnded(lock sync.Locker, interval time.Duration) {
	for ended := false; !ended; {
		time.Sleep(interval)
		lock.Lock()
		ended = b.ended
		if !ended {
			b.draw()
		}
		lock.Unlock()
	}
}

func (b *liveBar) started(t runner.Test) {
	if !slices.Contains(b.running, t) {
		b.running = append(b.running, t)
	}
}

func (b *liveBar) finished(t *report.Test) {
	b.done = min(b.done+1, b.total)
	b.failed = b.failed || t.FailsRun()
	if i := slices.Index(b.running, t.Test); i >= 0 {
		b.running = slices.Delete(b.running, i, i+1)
	}
}

func (b *liveBar) clear() {
	if b.shown != "" {
		b.out.print(eraseBar)
		b.shown = ""
	}
}

func (b *liveBar) end() {
	b.clear()
	b.ended = true
}

func (b *liveBar) draw() {
	width := max(b.screen.width()-1, 1) // the last column makes some terminals wrap
	header := b.screen.paint(center(b.header, width), color.FgCyan, color.Bold)
	lines := header + "\n" + b.gauge(width) + "\n" + b.activity(width)
	if lines == b.shown {
		return
	}
	b.clear()
	// With wrapping off, the bar is three lines however wide its characters are.
	b.out.print("\x1b[?7l" + lines + "\x1b[?7h")
	b.shown = lines
}

func (b *liveBar) gauge(width int) string {
	percent := fmt.Sprintf("%3d%% ", 100*b.done/b.total)
	eta := ""
	if elapsed := time.Since(b.start).Seconds(); b.done > 0 && elapsed > 1 {
		left := int(elapsed * float64(b.total-b.done) / float64(b.done))
		eta = fmt.Sprintf(" ETA: %02d:%02d:%02d", left/3600, left/60%60, left%60)
	}
	room := max(width-len(percent)-len(eta)-2, 0)
	filled := room * b.done / b.total
	colour := color.FgGreen
	if b.failed {
		colour = color.FgRed
	}
	return percent + b.screen.paint("["+strings.Repeat("=", filled)+strings.Repeat("-", room-filled)+"]", colour) + eta
}

// activity names the test that has been running longest.
func (b *liveBar) activity(width int) string {
	if len(b.running) == 0 {
		return ""
	}
	text := strings.Join(strings.Fields(b.running[0].Name()), " ")
	if others := len(b.running) - 1; others > 0 {
		text += fmt.Sprintf(" and %d more", others)
	}
	if runes := []rune(text); len(runes) > width {
		return "... " + string(runes[len(runes)-max(width-4, 0):])
	}
	return text
}
