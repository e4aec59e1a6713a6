package runner

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
)

// maxWaiting keeps a suite that is stuck behind one device or group from being planned all at once.
const maxWaiting = 10_000

// A pool hands out workers, places in parallelism groups, and devices. A test that has to wait for
// a group or a device gives up its worker, and gets one back together with what it waits for.
//
// Methods whose names end in Locked need the mutex to be held. The others take it themselves.
type pool struct {
	ctx      context.Context
	runJob   func(job int, worker *jobWorker)
	jobCount int

	mu          sync.Mutex
	changed     *sync.Cond // signalled when the last job ends or a device may have become idle
	idleWorkers []int
	groupPlaces map[string]int // free, by group
	devices     map[string]*device
	memory      memoryGate
	// queues holds the waiting requests by what they ask for, so only the head of each queue needs checking.
	queues   map[string][]*request
	waiting  int // requests in queues
	requests int // made so far
	nextJob  int
	active   int // jobs and device recoveries in progress
}

// A jobWorker says which worker a job has. A job gives up its worker to wait, and may get another one back.
type jobWorker struct {
	number int
	held   bool
}

// A device is a Device and its current use. The pool's mutex guards all but spec.
type device struct {
	spec      Device
	leases    []*lease
	exclusive bool // its one lease admits no other
	uses      int  // leases granted so far
	health    deviceHealth
}

// A request asks for a worker and other resources. They are granted together or not at all, which rules out deadlock.
type request struct {
	group       string
	allOf       []string // IDs of devices that are all needed
	oneOf       []string // IDs of devices of which any one will do
	exclusive   bool     // no other lease may share the devices
	needsMemory bool     // as much as one compile takes

	sequence int // older requests have lower numbers
	granted  chan *lease
}

// A lease is a granted request.
type lease struct {
	worker  int
	devices []*device
	choice  int           // index into request.oneOf
	lost    *device       // set instead of devices if the request can never be met
	ended   chan struct{} // closed when the lease is released
}

func newPool(ctx context.Context, options Options, jobCount int, runJob func(int, *jobWorker)) *pool {
	p := &pool{
		ctx:         ctx,
		runJob:      runJob,
		jobCount:    jobCount,
		groupPlaces: map[string]int{},
		devices:     map[string]*device{},
		queues:      map[string][]*request{},
	}
	p.changed = sync.NewCond(&p.mu)
	p.memory.retry = p.dispatch
	workers := max(min(options.Workers, jobCount), 1)
	for worker := workers - 1; worker >= 0; worker-- { // worker 0 is taken first
		p.idleWorkers = append(p.idleWorkers, worker)
	}
	for name, size := range options.Groups {
		p.groupPlaces[name] = max(size, 1)
	}
	for _, d := range options.Devices {
		p.devices[d.ID] = &device{spec: d}
	}
	return p
}

// update makes a change under the pool's mutex, and then grants the requests and starts the jobs that it can.
func (p *pool) update(change func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change()
	p.dispatchLocked()
}

// dispatch is update without a change.
func (p *pool) dispatch() { p.update(func() {}) }

func (p *pool) dispatchLocked() {
	p.grantWaitingLocked()
	for p.canStartJobLocked() {
		go p.work(p.takeJobLocked())
	}
	if p.active == 0 || len(p.devices) > 0 {
		p.changed.Broadcast()
	}
}

func (p *pool) canStartJobLocked() bool {
	return len(p.idleWorkers) > 0 && p.nextJob < p.jobCount && p.waiting < maxWaiting && p.ctx.Err() == nil
}

// takeJobLocked assigns an idle worker to the next job.
func (p *pool) takeJobLocked() (job int, worker *jobWorker) {
	job = p.nextJob
	p.nextJob++
	p.active++
	return job, &jobWorker{number: p.takeWorkerLocked(), held: true}
}

// work runs a job, and then further ones for as long as one can start at once. A goroutine
// for each job would cost a suite of 24,000 unsupported tests about 30% more CPU time.
func (p *pool) work(job int, worker *jobWorker) {
	for worker != nil {
		p.runJob(job, worker)
		job, worker = p.finishJob(worker)
	}
}

// finishJob ends a job, and takes the next one if it can start now. If not, nextWorker is nil.
func (p *pool) finishJob(worker *jobWorker) (nextJob int, nextWorker *jobWorker) {
	p.update(func() {
		p.releaseWorkerLocked(worker)
		p.active--
		p.grantWaitingLocked() // tests that have begun come before new ones
		if p.canStartJobLocked() {
			nextJob, nextWorker = p.takeJobLocked()
		}
	})
	return nextJob, nextWorker
}

// runAll runs jobs until none is left or the run is stopped. It returns the number of jobs that it started.
func (p *pool) runAll() (started int) {
	stopWatching := context.AfterFunc(p.ctx, p.dispatch) // which then refuses the waiting requests
	defer stopWatching()
	p.dispatch()
	p.mu.Lock()
	defer p.mu.Unlock()
	for p.active > 0 {
		p.changed.Wait()
	}
	return p.nextJob
}

// acquire gives up the job's worker and waits for a request to be granted. It returns nil if the run is stopped first.
func (p *pool) acquire(worker *jobWorker, r request) *lease {
	r.granted = make(chan *lease, 1)
	key := fmt.Sprint(r.group, r.allOf, r.oneOf, r.needsMemory)
	p.update(func() {
		p.releaseWorkerLocked(worker)
		p.requests++
		p.waiting++
		r.sequence = p.requests
		p.queues[key] = append(p.queues[key], &r)
	})
	granted := <-r.granted
	if granted != nil {
		*worker = jobWorker{number: granted.worker, held: true}
	}
	return granted
}

// release gives back a lease's devices and memory. The job keeps its worker.
func (p *pool) release(l *lease) {
	p.update(func() {
		for _, d := range l.devices {
			d.leases = slices.DeleteFunc(d.leases, func(other *lease) bool { return other == l })
		}
		p.memory.leave(l)
		close(l.ended)
	})
}

func (p *pool) leaveGroup(name string) { p.update(func() { p.groupPlaces[name]++ }) }

func (p *pool) releaseWorker(worker *jobWorker) { p.update(func() { p.releaseWorkerLocked(worker) }) }

func (p *pool) releaseWorkerLocked(worker *jobWorker) {
	if worker.held {
		p.idleWorkers = append(p.idleWorkers, worker.number)
		worker.held = false
	}
}

func (p *pool) takeWorkerLocked() int {
	last := len(p.idleWorkers) - 1
	worker := p.idleWorkers[last]
	p.idleWorkers = p.idleWorkers[:last]
	return worker
}

// grantWaitingLocked answers as many waiting requests as it can. Once the run is stopped, it refuses them all.
func (p *pool) grantWaitingLocked() {
	for p.waiting > 0 && (len(p.idleWorkers) > 0 || p.ctx.Err() != nil) {
		if !p.answerOldestLocked() {
			return
		}
	}
}

// answerOldestLocked answers the oldest request that need not wait, and reports whether there was one. A request
// that must wait keeps younger ones off its devices, because otherwise one for several devices could wait for ever.
func (p *pool) answerOldestLocked() bool {
	keys := slices.SortedFunc(maps.Keys(p.queues), func(a, b string) int {
		return cmp.Compare(p.queues[a][0].sequence, p.queues[b][0].sequence)
	})
	if p.ctx.Err() != nil {
		p.answerHeadLocked(keys[0], nil)
		return true
	}
	reserved := map[string]bool{}
	for _, key := range keys {
		r := p.queues[key][0]
		if granted := p.tryGrantLocked(r, reserved); granted != nil {
			granted.worker = p.takeWorkerLocked()
			p.answerHeadLocked(key, granted)
			return true
		}
		for _, id := range slices.Concat(r.allOf, r.oneOf) {
			reserved[id] = true
		}
	}
	return false
}

// answerHeadLocked removes the first request of a queue and sends it the answer.
func (p *pool) answerHeadLocked(key string, answer *lease) {
	queue := p.queues[key]
	if len(queue) == 1 {
		delete(p.queues, key)
	} else {
		p.queues[key] = queue[1:]
	}
	p.waiting--
	queue[0].granted <- answer
}

// tryGrantLocked takes all that a request asks for, apart from the worker. It returns nil if the request must wait.
func (p *pool) tryGrantLocked(r *request, reserved map[string]bool) *lease {
	if lost := p.lostDeviceForLocked(r); lost != nil {
		return &lease{lost: lost}
	}
	l := p.chooseDevicesLocked(r, reserved)
	if l == nil {
		return nil
	}
	places, limited := p.groupPlaces[r.group]
	if limited && places == 0 {
		return nil
	}
	if r.needsMemory && !p.memory.admit(l) {
		return nil
	}
	if limited {
		p.groupPlaces[r.group]--
	}
	for _, d := range l.devices {
		d.leases = append(d.leases, l)
		d.exclusive = r.exclusive
		d.uses++
	}
	return l
}

// chooseDevicesLocked returns a lease that names the devices for a request, or nil if they are not available.
func (p *pool) chooseDevicesLocked(r *request, reserved map[string]bool) *lease {
	available := func(d *device) bool { return !reserved[d.spec.ID] && d.admits(r.exclusive) }
	l := &lease{choice: -1, ended: make(chan struct{})}
	for _, id := range r.allOf {
		d := p.deviceLocked(id)
		if !available(d) {
			return nil
		}
		l.devices = append(l.devices, d)
	}
	if len(r.oneOf) == 0 {
		return l
	}
	var best *device
	for i, id := range r.oneOf {
		d := p.deviceLocked(id)
		if available(d) && (best == nil || d.lessBusyThan(best)) {
			best = d
			l.choice = i
		}
	}
	if best == nil {
		return nil
	}
	l.devices = append(l.devices, best)
	return l
}

// deviceLocked returns the device with an ID. One that Options did not list has no limit.
func (p *pool) deviceLocked(id string) *device {
	if p.devices[id] == nil {
		p.devices[id] = &device{spec: Device{ID: id, Name: id}}
	}
	return p.devices[id]
}

// admits reports whether the device can take one more lease now.
func (d *device) admits(exclusive bool) bool {
	switch {
	case !d.health.acceptsWork():
		return false
	case len(d.leases) == 0:
		return true
	case exclusive || d.exclusive:
		return false
	}
	return d.spec.Jobs == 0 || len(d.leases) < d.spec.Jobs
}

func (d *device) lessBusyThan(other *device) bool {
	return cmp.Or(cmp.Compare(len(d.leases), len(other.leases)), cmp.Compare(d.uses, other.uses)) < 0
}
