package sim

import (
	"slices"

	"github.com/sluice-fabric/sluice/internal/base/unit"
)

// settledPauses lets rate mode go on through a switch that is full enough to pause. Packets must first have shown many
// such pauses to be harmless, and every transfer must be pause-proof. Further pauses are then counted at the rate that was seen.
type settledPauses struct {
	settled, ruledOut bool
	// What packets have shown: the pause frames, the time that they held ports, and the time in which switches marked or paused.
	frames         int64
	held, switched unit.Time
	// full has the switches that would now be pausing.
	full []*fullSwitch
}

type fullSwitch struct {
	*node
	// from is the cells at which it filled.
	from  int64
	since unit.Time // counted from the very start of the run
	// owed is the fraction of a frame that is left over, and turn the port that gets the next.
	owed float64
	turn int
}

// settlingPauses is how many frames packets must show.
const settlingPauses = 20_000

// watchPauses looks at the ports of the transfers in packets, once each calmTime.
func (r *rateMode) watchPauses() {
	sp, congested := &r.pauses, map[*node]bool{}
	if sp.ruledOut {
		return
	}
	for _, t := range r.j.inPackets {
		for _, use := range r.j.footprints.current(t).uses {
			if r.watchPort(use.port, congested) >= regulatedWindow {
				r.unsettlePauses()
				return
			}
		}
	}
	sp.switched += calmTime * unit.Time(len(congested))
	if sp.settled || sp.frames < settlingPauses && (!r.j.s.spec.skipsEagerly || sp.frames < settlingPauses/100) {
		return
	}
	isExposed := func(t *transfer) bool { return !r.j.footprints.isPauseProof(r.j.footprints.current(t)) }
	sp.ruledOut = r.j.s.cameNearHarm() || slices.ContainsFunc(r.coasting, isExposed)
	sp.settled = !sp.ruledOut
}

// watchPort gives the time for which a port has been mostly paused. Pauses that last have victims, which rate mode cannot see.
func (r *rateMode) watchPort(p *port, congested map[*node]bool) unit.Time {
	sp, l, now := &r.pauses, &r.loads[p.id], r.j.Now()
	since := rise(&l.watchedAt, now)
	if since == 0 {
		return 0
	}
	frames, held := rise(&l.pauseFrames, p.pauses.framesIn), rise(&l.pausedFor, p.stoppedFor(r.j.s.now))
	marks := rise(&l.marks, p.marks())
	if since > 2*calmTime { // it has been in rate mode, whose counts are no evidence
		l.pausedSince = now
		return 0
	}
	sp.frames, sp.held = sp.frames+frames, sp.held+held
	if frames > 0 {
		congested[p.peer.node] = true
	}
	if marks > 0 {
		congested[p.node] = true
	}
	if 4*held < since {
		l.pausedSince = now
	}
	return now - l.pausedSince
}

// forgetPauses follows a change of the fabric, ahead of which everything went to packets.
func (r *rateMode) forgetPauses() {
	r.pauses = settledPauses{}
	for i := range r.switches {
		r.switches[i].full = nil
	}
}

// bears says that pauses have settled, and cannot harm a transfer.
func (r *rateMode) bears(f *footprint) bool {
	return r.pauses.settled && r.j.footprints.isPauseProof(f)
}

// unsettlePauses is for pauses that last, or a newcomer that they could harm. They spread, so all that was skipped
// through them goes back to packets.
func (r *rateMode) unsettlePauses() {
	wasSettled := r.pauses.settled
	r.pauses.settled, r.pauses.ruledOut = false, true
	if wasSettled {
		r.stopAll()
		r.creditAll()
	}
}

// mayStayFull notes that a switch has filled, if pauses have settled.
func (r *rateMode) mayStayFull(n *node) bool {
	l := &r.switches[n.device.ID]
	if r.pauses.settled && l.full == nil {
		l.full = &fullSwitch{node: n, from: l.queued, since: r.j.Now()}
		r.pauses.full = append(r.pauses.full, l.full)
	}
	return r.pauses.settled
}

// noteDrained follows a fall in what a switch holds.
func (r *rateMode) noteDrained(l *switchLoad) {
	if l.full != nil && l.queued < l.full.from {
		r.creditPauses(l.full)
		r.pauses.full, l.full = slices.DeleteFunc(r.pauses.full, func(f *fullSwitch) bool { return f == l.full }), nil
	}
}

// creditPauses deals them out to the ports that send to a full switch.
func (r *rateMode) creditPauses(f *fullSwitch) {
	sp := &r.pauses
	f.owed += float64(rise(&f.since, r.j.Now())) * float64(sp.frames) / float64(sp.switched)
	var senders []*port
	for i := 0; f.owed >= 1 && i < len(f.ports); i++ {
		if peer := f.ports[i].peer; peer != nil && r.loads[peer.id].senders > 0 {
			senders = append(senders, peer)
		}
	}
	for left := len(senders); left > 0; left-- {
		frames, p := int64(f.owed)/int64(left), senders[(f.turn+left)%len(senders)]
		p.creditPauses(frames, sp.held/unit.Time(sp.frames)*unit.Time(frames))
		f.owed -= float64(frames)
	}
	f.turn++
}
