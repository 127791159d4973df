package sim

import (
	"github.com/sluice-fabric/sluice/internal/base/unit"
	"github.com/sluice-fabric/sluice/internal/telemetry"
)

// arrive takes the next packet off a port's wire.
func (n *node) arrive(in *port, slot int) {
	arrived := *in.inbox.front() // pop would copy it twice
	in.inbox.drop(n.chunks)
	p, next := &arrived, never
	if !in.inbox.empty() {
		next = n.now + unit.Time(in.inbox.front().place)
	}
	n.agenda.set(slot, next)

	h := &n.hops[p.label]
	switch {
	case n.hasLanes && in.lanes != nil:
		n.arriveOnLane(in, h, p)
	case p.size <= h.maxSize:
		n.forward(in, h, p)
	case h.action == deliverPacket:
		in.receive(h, p)
	case h.action == choosePath:
		if chosen := n.choose(in, h, p); chosen != nil {
			n.forward(in, chosen, p)
		}
	default:
		in.refuse(h, p)
	}
}

// forward sends a packet on, at once if its port is idle, and otherwise through the buffer.
func (n *node) forward(in *port, h *hop, p *packet) {
	out := &n.ports[h.port]
	g, q := &in.groups[h.group&7], &out.queues[h.queue&7]
	size, f := p.size+uint16(h.growth), p.flags|h.markable
	cells := n.cells.holding(p.size) // tags and tunnels are added as it leaves

	if out.judged>>(h.queue&7)&1 != 0 && (q.used >= q.calmBelow || q.limited) {
		var cause telemetry.DropCause
		f, cause = n.admit(out, h.queue, size, cells, f)
		if cause != "" {
			in.dropAtEgress(out, h, p, cause)
			return
		}
	}

	fits := g.fits(cells)
	if fits && out.idleFor(h.queue, n.now) {
		if n.cutsThrough {
			n.cutThrough(in, out, p, h.next, size, f)
			return
		}
		n.transmit(out, p, h.next, size, f)
		return
	}
	if g.used == 0 && g.headroomUsed == 0 {
		g.egressPorts = 0
	}
	g.egressPorts |= 1 << (h.port & 63)
	if fits {
		g.take(cells)
	} else if cause := in.overflow(h.group, cells); cause != "" {
		in.dropAtIngress(h, p, cause)
		return
	}

	q.take(cells)
	if q.used > out.deepest {
		out.noteDepth(in, h, q.used)
	}
	if q.packets.full() {
		q.packets.extend(n.chunks)
	}
	queued := q.packets.claim()
	*queued = *p
	queued.label, queued.size, queued.flags, queued.place = h.next, size, f, charged(accountOf(in.index, h.group), cells)
	out.backlog |= 1 << (h.queue & 7)
	out.kick()
}

// admit gives the flags of a packet that its queue takes, or the cause of its drop.
func (n *node) admit(out *port, queue uint8, size uint16, cells int32, f flags) (flags, telemetry.DropCause) {
	q := &out.queues[queue&7]
	if out.refusing>>queue&1 != 0 {
		return f, out.whyRefusing()
	}
	if q.wred != nil && q.used >= q.calmBelow {
		var kept bool
		f, kept = n.wredOnEnqueue(out, queue, size, f)
		if !kept {
			return f, telemetry.WREDDrop
		}
	}
	if q.limited && !q.fits(cells) {
		return f, telemetry.QueueFull
	}
	return f, ""
}

// dequeue sends the first packet of a queue, and gives its size.
func (n *node) dequeue(out *port, queue uint8) uint16 {
	q := &out.queues[queue&7]
	first := *q.packets.front()
	q.packets.drop(n.chunks)
	if q.packets.first == 0 { // a chunk that has waited long has left the cache, and its misses can overlap
		n.warmed += q.packets.head.warm()
	}
	p := &first
	size, f, account := p.size, p.flags, p.account()
	if account == noAccount {
		n.transmit(out, p, p.label, size, f)
		return size
	}
	cells := p.cells()
	q.give(cells)
	if n.markAtDequeue && q.wred != nil && q.used >= q.calmBelow && q.wred.ecn {
		f = n.wredOnDequeue(out, queue, f)
	}
	n.transmit(out, p, p.label, size, f)
	n.release(account, cells)
	return size
}

// flush drops all that waits in a queue.
func (p *port) flush(queue uint8, cause telemetry.DropCause) {
	n, q := p.node, &p.queues[queue]
	for !q.packets.empty() {
		lost := q.packets.pop(n.chunks)
		p.drop(p.peer.connectionOf(&lost), &lost, dropKey{cause: cause, class: queue}, nil)
		if lost.account() != noAccount {
			cells := lost.cells()
			q.give(cells)
			n.release(lost.account(), cells)
		}
	}
	if p.nic == nil || p.nic.ready[queue].empty() {
		p.backlog &^= 1 << queue
	}
}
