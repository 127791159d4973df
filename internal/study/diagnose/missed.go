package diagnose

import (
	"cmp"
	"slices"

	"github.com/sluice-fabric/sluice/internal/check/losses"
	"github.com/sluice-fabric/sluice/internal/telemetry/observed"
)

// mostSuspects bounds the guesses that follow from one symptom.
const mostSuspects = 3

// resenders are the NICs that show any packets going missing, the worst first.
func (d *diagnosis) resenders() []losses.Loss {
	if d.resent != nil {
		return d.resent
	}
	d.resent = []losses.Loss{}
	for _, p := range d.ports {
		if count := p.Total(observed.OutOfSequence, observed.Resends, observed.RetriesExceeded); count.Value > 0 {
			d.resent = append(d.resent, losses.Loss{Kind: losses.Resent, Port: p, Count: count})
		}
	}
	slices.SortStableFunc(d.resent, func(a, b losses.Loss) int { return cmp.Compare(b.Count.Value, a.Count.Value) })
	return d.resent
}

// citeResends adds the effect that a loss has had on the NICs.
func (d *diagnosis) citeResends(c *Cause) {
	resent := d.resenders()
	for _, loss := range resent[:min(len(resent), mostSuspects)] {
		c.cite(loss.Count, "%v", loss)
	}
}

// findMissedPackets is for losses that the NICs show, and that no port owns up to.
func (d *diagnosis) findMissedPackets() {
	resent := slices.DeleteFunc(slices.Clone(d.resenders()), func(l losses.Loss) bool {
		_, stands := d.lossAt(l.Port, losses.Resent)
		return !stands
	})
	if len(resent) == 0 || d.isLossy() || d.has(BadLink, BufferLoss, WrongPriority, ConfigDrift, Deadlock, RefusedTraffic, PauseStorm, SlowHost) {
		return
	}
	worst := resent[0]
	var links []*observed.Port
	if !d.suspectFullSwitches() {
		links = d.unwatchedLinks(resent)
	}
	for _, p := range links {
		c := d.add(BadLink, p, observed.Count{}, "packets go missing, and neither end of the cable between %v and %v has error counters to clear it", p, p.Peer)
		c.Confidence, c.Fix = Suspected, "if either end counts errors, "+cableAdvice
		d.citeResends(c)
		c.ask("where the packets are lost", p.Run(p.Commands.Errors), p.Peer.Run(p.Peer.Commands.Errors))
	}
	c := d.add(PacketLoss, worst.Port, worst.Count, "%v, but no port's counters show where they were lost", worst)
	d.citeResends(c)
	c.Fix = findTheDrop
	if worst.Port.Peer != nil {
		d.explain(c, d.findingOn(worst.Port.Peer, append([]string{"reordering"}, lossRules...)...))
	}
	c.ask("where the packets are lost", "save the error and queue counters of every switch on the path, twice")
}

// suspectFullSwitches names those that have no counters of their own, but were full enough to stop a neighbour.
func (d *diagnosis) suspectFullSwitches() (found bool) {
	var named []string
	for _, p := range d.ports {
		s, stopped := d.stops[p]
		if !stopped || p.Peer == nil || p.Peer.OnHost || p.Peer.HasCounts() || slices.Contains(named, p.Peer.Device) || len(named) == mostSuspects {
			continue
		}
		named = append(named, p.Peer.Device)
		c := d.add(BufferLoss, p.Peer, s.count, "packets go missing, and %s, which has been full enough to stop %v, has no counters to clear it", p.Peer.Device, p)
		c.Confidence, c.Fix = Suspected, "if it counts drops, give its ports the headroom that their cables need"
		c.citeStop(s)
		d.citeResends(c)
		c.ask("where the packets are lost", p.Peer.Run(p.Peer.Commands.Queues))
	}
	return len(named) > 0
}

// unwatchedLinks gives those with no error counters at either end: first the ones that most of the resenders' traffic is near.
func (d *diagnosis) unwatchedLinks(resent []losses.Loss) (links []*observed.Port) {
	nearness := map[string]int64{}
	for _, loss := range resent {
		if loss.Port.Peer != nil {
			nearness[loss.Port.Peer.Device] += loss.Count.Value
		}
	}
	for _, p := range d.ports {
		isLowerEnd := d.leadsUp(p) || p.Peer != nil && !d.leadsUp(p.Peer) && p.End.Device < p.Peer.End.Device
		if isLowerEnd && d.isUp(p) && !losses.Damage(p).Known() && !losses.Damage(p.Peer).Known() {
			links = append(links, p)
		}
	}
	slices.SortStableFunc(links, func(a, b *observed.Port) int { return cmp.Compare(nearness[b.Device], nearness[a.Device]) })
	return links[:min(len(links), mostSuspects)]
}
