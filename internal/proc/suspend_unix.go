//go:build unix

package proc

import (
	"maps"
	"os"
	"os/signal"
	"slices"
	"syscall"
)

// maxStopRounds bounds the search for processes that were forked while others were being stopped.
const maxStopRounds = 5

// ForwardSuspension makes SIGTSTP suspend the processes of all trees along with this one, and resumes them with it.
// They are in process groups of their own, which the terminal's Ctrl-Z does not reach.
func ForwardSuspension() {
	if suspensionIgnored() {
		return
	}
	suspend := make(chan os.Signal, 1)
	resume := make(chan os.Signal, 1)
	signal.Notify(suspend, syscall.SIGTSTP)
	signal.Notify(resume, syscall.SIGCONT)
	go func() {
		for {
			select {
			case <-resume:
			case <-suspend:
				whileStopped(func() {
					discardPending(suspend) // Ctrl-Z twice is one suspension
					if len(resume) == 0 {
						suspendSelf()
					}
				})
			}
		}
	}()
}

func discardPending(signals <-chan os.Signal) {
	for len(signals) > 0 {
		<-signals
	}
}

// whileStopped stops the processes of all trees, calls f, and lets them continue.
func whileStopped(f func()) {
	running.mu.Lock()
	defer running.mu.Unlock()
	groups := slices.Collect(maps.Keys(running.groups))
	var stopped []process
	seen := map[int]bool{}
	for range maxStopRounds {
		before := len(stopped)
		for _, p := range membersOf(groups) {
			if !seen[p.pid] && !p.stopped { // one that a test has stopped must stay so
				p.signal(syscall.SIGSTOP)
				stopped = append(stopped, p)
			}
			seen[p.pid] = true
		}
		if len(stopped) == before {
			break
		}
	}
	f()
	for _, p := range slices.Backward(stopped) { // children first, so that no parent sees a stopped child
		p.signal(syscall.SIGCONT)
	}
}
