package sim

import (
	"math"

	"github.com/sluice-fabric/sluice/internal/model"
	"github.com/sluice-fabric/sluice/internal/sim/cc"
)

// wred picks packets to mark or drop by a queue's average length, in cells.
type wred struct {
	ecn, drop bool
	passedMin bool
	average   float64
	gain      float64
	min, max  float64
	slope     float64 // of the probability, from min to max
}

// newWRED gives nil where WRED is off. It takes over the average of the one that it replaces.
func newWRED(config *model.WRED, cells cellSize, old *wred) *wred {
	if !config.On() {
		return nil
	}
	w := &wred{
		ecn: config.ECN.Value, drop: config.Drop.Value,
		gain: math.Ldexp(1, -config.Exponent.Value),
		min:  float64(config.Min.Value) / float64(cells.bytes),
		max:  float64(config.Max.Value) / float64(cells.bytes),
	}
	if w.max > w.min {
		w.slope = config.Probability.Value / (w.max - w.min)
	}
	if old != nil {
		w.average, w.passedMin = old.average, old.passedMin
	}
	return w
}

// calmBelow is 0 if the length is averaged, since every packet then moves the average.
func (w *wred) calmBelow() int32 {
	if w.gain < 1 {
		return 0
	}
	return int32(min(w.min, boundless))
}

// sample moves the average towards the queue's length.
func (w *wred) sample(length int32) {
	// The conversion forbids a fused multiply-add, whose rounding would differ between processors.
	w.average += float64((float64(length) - w.average) * w.gain)
}

// rest lets the average fall as if the packets that an idle port could have sent had each found it empty.
func (w *wred) rest(packets int64) { w.average = cc.Decayed(w.average, 1-w.gain, packets) }

func (w *wred) picks(n *node) bool {
	if w.average <= w.min {
		return false
	}
	w.passedMin = true
	return w.average > w.max || n.chance((w.average-w.min)*w.slope)
}

// wredOnEnqueue gives the flags of a packet that is about to join a queue, or false to drop it.
func (n *node) wredOnEnqueue(out *port, queue uint8, size uint16, f flags) (flags, bool) {
	q := &out.queues[queue&7]
	w := q.wred
	markable := w.ecn && f&markableAny != 0
	if idle := n.now - out.busyUntil; w.gain < 1 && idle > 0 && q.used == 0 {
		w.rest(int64(idle / out.timeFor(size)))
	}
	if markable && n.markAtDequeue {
		return f, true
	}
	w.sample(q.used)
	switch {
	case !w.picks(n):
		return f, true
	case markable:
		out.stats.marksIn[queue]++
		return f | f.asMark(), true
	}
	return f, !w.drop
}

// wredOnDequeue gives the flags of a packet that has left a queue, on a switch that marks at dequeue.
func (n *node) wredOnDequeue(out *port, queue uint8, f flags) flags {
	q := &out.queues[queue&7]
	if f&markableAny == 0 {
		return f
	}
	q.wred.sample(q.used)
	if q.wred.picks(n) {
		out.stats.marksIn[queue]++
		return f | f.asMark()
	}
	return f
}
