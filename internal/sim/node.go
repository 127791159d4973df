package sim

import (
	"math/rand/v2"

	"github.com/sluice-fabric/sluice/internal/base/unit"
	"github.com/sluice-fabric/sluice/internal/model"
	"github.com/sluice-fabric/sluice/internal/telemetry"
)

// A node is a switch or a host.
type node struct {
	now    unit.Time
	agenda agenda
	timers timers
	ports  []port // the cabled ones
	hops   []hop  // by label
	wakeup *wakeup
	chunks *chunkPool // its shard's
	shard  *shard

	hasLanes      bool
	worthWarming  bool
	warmed        uint8
	cutsThrough   bool
	cells         cellSize
	markAtDequeue bool
	headroomFree  int32 // of the shared headroom
	ingressPools  []pool
	egressPools   []pool

	sim    *simulation
	device *model.Device
	random rand.PCG
	labels labelTable
	// heldPorts counts the ports that a pause has stopped.
	heldPorts int
	// stoppedLanes says that a lane has at some time lacked credits.
	stoppedLanes bool
	grades       *grades // only where flowlets are balanced
	events       []telemetry.Event
	captured     []capturedFrame

	sharedHeadroom int32
	// nearDrops counts the frames that left little headroom to spare.
	nearDrops int64
}

func (n *node) nextEvent() unit.Time {
	n.takeWakeups()
	at, _ := n.agenda.first()
	return min(at, n.timers.next)
}

// runUntil handles every event before end, and gives the time of the next and how many it has handled.
// At one instant timers go first, then transmissions, then arrivals, each by port.
func (n *node) runUntil(end unit.Time) (next unit.Time, handled int64) {
	for n.takeWakeups(); ; handled++ {
		at, slot := n.agenda.first()
		if n.timers.next <= at {
			if n.timers.next >= end {
				return n.timers.next, handled
			}
			n.fire(n.timers.pop())
			continue
		}
		if at >= end {
			return at, handled
		}
		n.now = at
		if slot < len(n.ports) {
			n.serve(&n.ports[slot])
		} else {
			n.arrive(&n.ports[slot-len(n.ports)], slot)
		}
	}
}

func (n *node) fire(t timer) {
	n.now = t.at
	if t.kind >= flowStarts {
		if c := n.sim.live[t.flow]; c != nil {
			c.fire(&t)
		}
		return
	}
	p := &n.ports[t.port]
	switch t.kind {
	case pauseArrives, globalPauseArrives:
		p.receivePause(&t)
	case pauseExpires:
		p.expirePause(t.priority)
	case pauseRefresh:
		p.refreshPause(t.priority)
	case watchdogChecks:
		p.checkWatchdog(t.priority)
	case watchdogRestores:
		p.restoreWatchdog(t.priority)
	case nicDrains:
		p.drainNext()
	case creditsDue:
		p.advertiseLate(t.priority)
	case creditsRepeat:
		p.repeatFlowControl()
	case headExpires:
		p.expireHead(t.priority)
	case stallEnds:
		p.endStall(t.priority)
	}
}

// chance is true with the given probability.
func (n *node) chance(probability float64) bool {
	return float64(n.random.Uint64()>>11) < probability*(1<<53)
}
