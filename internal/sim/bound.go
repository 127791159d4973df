package sim

import (
	"cmp"

	"github.com/sluice-fabric/sluice/internal/base/unit"
	"github.com/sluice-fabric/sluice/internal/model/traffic"
)

// A portReading is a port's counters at the start of a transfer.
type portReading struct {
	busy, stopped unit.Time
	marks         int64
}

func (p *port) reading(now unit.Time) portReading {
	return portReading{p.sentBy(now).busy, p.stoppedFor(now), p.marks()}
}

func (t *transfer) readPorts() []portReading {
	readings := make([]portReading, len(t.uses))
	for i := range t.uses {
		p := t.uses[i].port
		readings[i] = p.reading(p.node.sim.now)
	}
	return readings
}

const (
	// mostOfTheTime is the share of a transfer's time for which something must be in use to be what bounds it.
	mostOfTheTime = 0.75
	// From nearlyAllTheTime on, nothing else can have held it back much.
	nearlyAllTheTime = 0.9
	// muchOfTheTime is the share for which pauses must stop a port, or other traffic take it.
	muchOfTheTime = 0.15
)

// bound says what kept a transfer from ending before it did.
func (t *transfer) bound(s *simulation, ended unit.Time) traffic.Bound {
	took, steps := float64(t.Setup+ended-t.started+t.Tail), float64(t.Steps)
	at := func(kind traffic.BoundKind, p *port) traffic.Bound {
		return traffic.Bound{Kind: kind, Port: s.firstEnd(p)}
	}
	paused, crowded := t.hindrances(s.now, took)
	wire, host := t.busiest.busy*steps, float64(t.Interval)*steps
	switch {
	case host > wire && host >= mostOfTheTime*took:
		return traffic.Bound{Kind: traffic.ByHost}
	case wire >= nearlyAllTheTime*took, wire >= mostOfTheTime*took && (crowded == nil || crowded == t.busiest.port):
		return at(t.kindOfBusiest(), t.busiest.port)
	case crowded != nil:
		return at(traffic.ByCollisions, crowded)
	case paused != nil:
		return at(traffic.ByPauses, paused)
	case wire > host && t.kindOfBusiest() != traffic.ByNIC && 2*wire >= mostOfTheTime*took:
		return at(t.kindOfBusiest(), t.busiest.port) // congestion control leaves such a link idle for part of the time
	}
	if marking := t.mostMarking(); marking != nil {
		return at(traffic.ByCollisions, marking)
	}
	return traffic.Bound{Kind: traffic.ByLatency}
}

// mostMarking gives the port that has marked most while the transfer ran, if that was enough to slow its senders.
func (t *transfer) mostMarking() (marking *port) {
	const fewest = 0.01 // of its packets
	most := fewest * t.busiest.dataPackets * float64(t.Steps)
	note := func(p *port, marks float64) {
		if marks > most {
			marking, most = p, marks
		}
	}
	for i := range t.before {
		if use := &t.uses[i]; use.streams > 0 {
			note(use.port, float64(use.port.marks()-t.before[i].marks))
		}
	}
	for i := 0; t.before == nil && i < len(t.rehearsed.queues); i++ {
		q := &t.rehearsed.queues[i]
		note(t.hopOf(q.stream, q.hop).port, q.marks*float64(t.Steps))
	}
	return marking
}

// kindOfBusiest tells a NIC at its full rate from a slow link, and that from one that hashing has crowded.
func (f *footprint) kindOfBusiest() traffic.BoundKind {
	use := f.busiest
	switch p := use.port; {
	case p.rate < f.fastestNIC:
		return traffic.ByLink
	case p.nic != nil || p.peer.nic != nil:
		return traffic.ByNIC
	case use.manyNICs && !use.sprayed:
		return traffic.ByCollisions
	}
	return traffic.ByLink
}

// noteHindrances keeps those of its packets, for the time after it has resumed.
func (t *transfer) noteHindrances(now unit.Time) {
	paused, crowded := t.hindrances(now, float64(now-t.started))
	t.pausedAt, t.crowdedAt = cmp.Or(paused, t.pausedAt), cmp.Or(crowded, t.crowdedAt)
}

// hindrances gives the port of the transfer that pauses stopped longest, and the one that it shared most with other traffic.
func (t *transfer) hindrances(now unit.Time, took float64) (paused, crowded *port) {
	if t.before == nil {
		if t.lost < muchOfTheTime*took {
			return t.pausedAt, t.crowdedAt
		}
		return nil, t.crowded
	}
	longest, fullest := muchOfTheTime*took, mostOfTheTime*took
	for i := range t.uses {
		use, before := &t.uses[i], &t.before[i]
		after := use.port.reading(now)
		if stopped := float64(after.stopped - before.stopped); stopped > longest {
			paused, longest = use.port, stopped
		}
		busy := float64(after.busy - before.busy)
		if shared := use.streams > 0 && busy-use.busy*float64(t.Steps) > muchOfTheTime*took; shared && busy > fullest {
			crowded, fullest = use.port, busy
		}
	}
	return paused, crowded
}
