package sim

import (
	"cmp"

	"github.com/sluice-fabric/sluice/internal/base/unit"
	"github.com/sluice-fabric/sluice/internal/model/traffic"
	"github.com/sluice-fabric/sluice/internal/wire"
)

// A Receiver is the sink of a flow's data.
type Receiver struct {
	endpoint
	ackRoute, cnpRoute route

	Expected   int64
	NAKSent    bool // for the present gap
	anyOrder   bool // its packets take several paths
	recovery   lossRecovery
	askedUpTo  int64                 // one past the last packet that asked for an ACK, of those that came early
	firstAsked int64                 // likewise for the first whose ACK is still owed, or 0
	nak        func(psn, span int64) // of a queue pair, which sends its own
	// Of an unreliable flow.
	messageBroken bool
	wholeBytes    int64
	// Of a read: how far it has asked, and for how many messages that have yet to arrive.
	requested int64
	reads     int

	notifies    bool
	echoesOnAck bool
	owesEcho    bool
	cnpInterval unit.Time
	quietUntil  unit.Time
	cnps        int64

	steps     int64 // delivered whole
	rank      *rank
	followers []follower
}

func (r *Receiver) deliveredBytes() int64 {
	if c := r.connection; c.service == traffic.RC {
		return c.layout.bytesBefore(r.Expected)
	}
	return r.wholeBytes
}

func (r *Receiver) takeData(p *packet) {
	r.absorbed++
	if p.flags&anyMark != 0 && r.notifies {
		r.reportMark(p)
	}
	switch psn, c := widen(p.psn, r.Expected), r.connection; {
	case c.service != traffic.RC:
		r.takeUnreliable(p, psn)
	case c.op == traffic.Read:
		r.takeReadResponse(p, psn)
	default:
		r.takeReliable(p, psn)
	}
}

func (r *Receiver) takeReliable(p *packet, psn int64) {
	missing, keep := r.recovery.receive(r, psnRange{psn, psn + 1})
	if !keep {
		return
	}
	asks := p.flags&wantsAck != 0
	if r.anyOrder {
		r.takeInAnyOrder(psn, missing, asks)
		return
	}
	if r.askedUpTo > r.Expected && missing > r.Expected+1 { // a filled gap releases packets that an ACK could not cover
		asks = true
	}
	if psn > missing && p.flags&wantsAck != 0 {
		r.askedUpTo = max(r.askedUpTo, psn+1)
	}
	r.advanceTo(missing)
	if asks {
		r.answer(uint32(missing), 0)
	}
}

// takeInAnyOrder answers a request for an ACK once all before it has come. If each filled gap drew an ACK, flows on several paths
// would have more of them than others, and overload a host's link that is already full.
func (r *Receiver) takeInAnyOrder(psn, missing int64, asks bool) {
	if asks {
		r.askedUpTo = max(r.askedUpTo, psn+1)
		r.firstAsked = cmp.Or(r.firstAsked, psn+1)
	}
	r.advanceTo(missing)
	if r.firstAsked == 0 || missing < r.firstAsked {
		return
	}
	r.firstAsked = 0
	if r.askedUpTo > missing {
		r.firstAsked = r.askedUpTo
	}
	r.answer(uint32(missing), 0)
}

// sendNAK asks for so many packets from psn on, or with a span of 0 for all of them.
func (r *Receiver) sendNAK(psn, span int64) {
	if c := r.port.stats.classes; c != nil {
		c.naksSent++
	}
	if r.nak != nil {
		r.nak(psn, span)
	} else {
		r.answer(packNAK(psn, span), isNAK)
	}
}

func (r *Receiver) advanceTo(expected int64) {
	r.Expected = expected
	for expected >= (r.steps+1)*r.connection.layout.perStep {
		r.completeStep()
	}
}

func (r *Receiver) answer(psn uint32, f flags) {
	p := packet{psn: psn, opcode: wire.Acknowledge, flags: f, size: r.ackSize()}
	if r.TakeEcho() {
		p.flags |= echoesMark
	}
	r.send(&r.ackRoute, &p)
}

// TakeEcho says whether the next answer carries a mark back.
func (r *Receiver) TakeEcho() bool {
	if !r.owesEcho {
		return false
	}
	r.owesEcho = false
	r.cnps++
	return true
}

func (r *Receiver) ackSize() uint16 {
	if size := r.transport.AckSize.Value; size > 0 {
		return uint16(size)
	}
	return uint16(r.ackRoute.overhead + wire.BTHLen + wire.AETHLen + wire.ICRCLen)
}

func (r *Receiver) send(by *route, p *packet) {
	r.emitted++
	by.sendControl(r.connection, p)
}

func (r *Receiver) reportMark(p *packet) {
	if r.OwesCNP(true, p.flags&wantsAck != 0) {
		r.send(&r.cnpRoute, &packet{opcode: wire.CNP, size: uint16(r.cnpRoute.overhead + wire.CNP.Overhead())})
	}
}

// takeUnreliable delivers only whole messages. Nothing is acknowledged, so the flow ends with its last packet.
func (r *Receiver) takeUnreliable(p *packet, psn int64) {
	c := r.connection
	r.messageBroken = !p.opcode.StartsMessage() && (r.messageBroken || psn != r.Expected)
	r.Expected = psn + 1
	if !r.messageBroken && p.opcode.EndsMessage() {
		r.wholeBytes += c.layout.messageAt(psn).bytes
	}
	if r.Expected == c.layout.packets {
		r.ended = r.node.now
	}
}

// takeReadResponse is the requester's side of a read. A gap in the responses makes it ask again.
func (r *Receiver) takeReadResponse(p *packet, psn int64) {
	if r.ended != 0 || psn < r.Expected {
		return
	}
	if r.anyOrder {
		missing, _ := r.recovery.receive(r, psnRange{psn, psn + 1})
		for r.Expected < missing {
			r.acceptResponse(r.connection.layout.messageAt(r.Expected).end == r.Expected+1)
		}
		return
	}
	if psn > r.Expected {
		if !r.NAKSent && r.mayRetry() {
			r.NAKSent = true
			r.requestAgain()
		}
		return
	}
	r.acceptResponse(p.opcode.EndsMessage())
}

func (r *Receiver) acceptResponse(endsMessage bool) {
	r.NAKSent, r.retry.tries = false, 0
	r.advanceTo(r.Expected + 1)
	r.awaitAnswer()
	if c := r.connection; r.Expected == c.layout.packets {
		r.ended, r.retry.deadline = r.node.now, 0
	} else if endsMessage {
		r.reads--
		r.request()
	}
}

func (r *Receiver) requestAgain() {
	r.requested, r.reads = r.Expected, 0
	r.request()
	r.awaitAnswer()
}

func (r *Receiver) request() {
	l := &r.connection.layout
	size := uint16(r.ackRoute.overhead + wire.ReadRequest.Overhead())
	for ; r.requested < l.packets && r.reads < max(1, r.transport.ReadsInFlight.Value); r.reads++ {
		r.send(&r.ackRoute, &packet{psn: uint32(r.requested), opcode: wire.ReadRequest, size: size})
		r.requested = l.messageAt(r.requested).end
	}
}

// OwesCNP is the notification point. The mark goes back on an ACK where it can: on InfiniBand, if the packet asks for one.
func (r *Receiver) OwesCNP(acknowledged, ackRequest bool) bool {
	now := r.node.now
	if acknowledged && (r.echoesOnAck || r.port.lanes != nil && ackRequest) {
		r.owesEcho = true
		return false
	}
	quietUntil := r.cnpClock()
	if now < *quietUntil {
		return false
	}
	*quietUntil = now + r.cnpInterval
	r.cnps++
	return true
}
