package ipoib

import "sync"

// maxBacklog bounds the memory of the packets that wait for one worker.
const maxBacklog = 32 << 20

// An arrival is a packet on its way from the adapter to a worker.
type arrival struct {
	ip       ipPacket
	buffer   *buffer // nil for what the driver made itself
	bypassed bool    // it has no checksum
}

func (a *arrival) footprint() int {
	if a.buffer == nil {
		return len(a.ip.b)
	}
	return len(a.buffer.b)
}

// A worker is the meeting place of the simulation's goroutine and the one that polls a receive queue.
type worker struct {
	// These belong to the simulation.
	held      []arrival
	backlog   int
	reclaimed []arrival

	// Poll holds this through a batch, so that the counters never lag behind what the OS has been given.
	polling sync.Mutex
	batch   []arrival
	merger  merger
	stats   stats

	mu             sync.Mutex
	pending, done  []arrival
	awake          bool
	verify, merges bool
	interrupts     uint64
}

func (w *worker) configure(s Settings) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.verify, w.merges = s.RxChecksum, s.LRO
}

func (w *worker) hold(a arrival) bool {
	if w.backlog > maxBacklog {
		w.reclaim()
		if w.backlog > maxBacklog {
			return false
		}
	}
	w.held, w.backlog = append(w.held, a), w.backlog+a.footprint()
	return true
}

// handOver says whether the worker must be woken.
func (w *worker) handOver() (interrupt bool) {
	if len(w.held) == 0 {
		return false
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.pending, w.held = append(w.pending, w.held...), w.held[:0]
	interrupt, w.awake = !w.awake, true
	if interrupt {
		w.interrupts++
	}
	return interrupt
}

// reclaim frees the buffers that Poll has finished with.
func (w *worker) reclaim() {
	w.mu.Lock()
	w.reclaimed, w.done = w.done, w.reclaimed[:0]
	w.mu.Unlock()
	for at := range w.reclaimed {
		a := &w.reclaimed[at]
		w.backlog -= a.footprint()
		if a.buffer != nil {
			a.buffer.free()
		}
	}
}

func (w *worker) isAwake() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.awake
}

// Poll delivers a receive queue's packets until it is empty, and only then allows another interrupt.
// It may run beside the simulation, on one goroutine for each queue. A packet's bytes are valid only during deliver.
func (i *Interface) Poll(queue int, deliver func(Packet)) {
	for i.workers[queue].deliverBatch(deliver) {
	}
}

// deliverBatch says whether there was one.
func (w *worker) deliverBatch(deliver func(Packet)) bool {
	w.polling.Lock()
	defer w.polling.Unlock()
	verify, merges := w.nextBatch()
	for at := range w.batch {
		w.process(&w.batch[at], verify, merges, deliver)
	}
	w.merger.flush(deliver)
	w.stats[rxDelivered] += uint64(len(w.batch))
	return len(w.batch) > 0
}

// counted waits for the batch that is being delivered.
func (w *worker) counted() stats {
	w.polling.Lock()
	defer w.polling.Unlock()
	w.mu.Lock()
	defer w.mu.Unlock()
	s := w.stats
	s[rxInterrupts], s[rxLROAggregated], s[rxLROFlushed] = w.interrupts, w.merger.aggregated, w.merger.flushed
	return s
}

// nextBatch gives back the last one.
func (w *worker) nextBatch() (verify, merges bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.done = append(w.done, w.batch...)
	w.batch, w.pending = w.pending, w.batch[:0]
	w.awake = len(w.batch) > 0
	return w.verify, w.merges
}

func (w *worker) process(a *arrival, verify, merges bool, deliver func(Packet)) {
	p, outcome := Packet{Data: a.ip.b}, rxChecksumNone
	if a.bypassed {
		offset, _ := a.ip.checksumAt()
		p, outcome = a.ip.leaveOpen(offset), rxChecksumBypassed
	} else if verify {
		outcome = [...]counter{unchecked: rxChecksumNone, intact: rxChecksumGood, corrupt: rxChecksumBad}[a.ip.verify()]
		p.ChecksumValid = outcome == rxChecksumGood
	}
	w.stats[outcome]++
	if merges && p.ChecksumValid && w.merger.add(a.ip, deliver) {
		return
	}
	w.merger.makeWayFor(a.ip, deliver)
	deliver(p)
}
