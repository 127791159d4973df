package diagnose

import (
	"github.com/sluice-fabric/sluice/internal/check/losses"
	"github.com/sluice-fabric/sluice/internal/telemetry/observed"
)

// lossRules are those of check that can explain a drop.
var lossRules = []string{"priority-lost", "pfc-mismatch", "dcbx-mismatch", "headroom-short", "drop-before-pause", "global-pause", "mtu-short", "sl-dropped"}

func (d *diagnosis) findBufferLoss() {
	for _, p := range d.ports {
		for _, loss := range d.losses[p] {
			if (loss.Kind == losses.Dropped || loss.Kind == losses.MaybeDropped) && !d.accounted[p] {
				d.reportDrops(loss)
			}
		}
		d.findRefusals(p)
		if loss, found := d.lossAt(p, losses.TooLong); found {
			c := d.add(RefusedTraffic, p, loss.Count, "%v", loss)
			c.citeRise(p, loss.Count, "has dropped", "frame")
			c.Fix = "give this port and the hosts that send to it the same MTU"
			d.explain(c, d.findingAt(p, "mtu-short"))
		}
	}
}

func (d *diagnosis) reportDrops(loss losses.Loss) {
	p := loss.Port
	c := d.add(BufferLoss, p, loss.Count, "%v", loss)
	c.Fault = !d.isLossy()
	c.citeRise(p, loss.Count, "has dropped", "packet")
	pauses := pausesSent(p)
	switch {
	case losses.IsInfiniBand(p):
		c.Fix = "a port discards what has waited too long for credits, what is too long for its MTU, and what comes while it is down"
		c.ask("why the port discards", "run `perfquery -D` for "+p.String())
	case loss.Arrived && pauses.Value > 0:
		c.citeRise(p, pauses, "has sent", "pause frame")
		c.Fix = "it sent pauses and still overflowed: make its peer obey PFC on this priority, or give it the headroom that its cable needs"
		if p.Peer != nil {
			c.ask("whether its peer ignores pauses, or its headroom is too small", p.Peer.Run(p.Peer.Commands.Pauses))
			d.suspectDeafPeer(p, pauses)
		}
	case loss.Arrived:
		if pauses.Known() {
			c.cite(pauses, "%v has sent no pause", p)
		}
		c.Fix = "see that PFC is in force on this port for RDMA's priority, and that RDMA arrives in it"
	default:
		c.citeRise(p, p.Total(observed.Marked), "has marked", "packet")
		c.citeRise(p, p.Total(observed.PeakBytes), "has queued up to", "byte")
		c.Fix = "see that the ports which feed this one have PFC in force, that its lossless queue has no limit or WRED drop of its own, and that its MTU fits"
	}
	if loss.Arrived {
		d.explain(c, d.findingAt(p, lossRules...))
	} else if loss.Kind == losses.Dropped { // another port's fault is too far-fetched for drops in an unknown queue
		d.explain(c, d.findingOn(p, lossRules...))
	}
	d.citeResends(c)
	if loss.Kind == losses.MaybeDropped {
		c.Unknown = "which queue the drops were in, and so whether they were RDMA's"
		c.ask("", p.Run(p.Commands.Queues))
		if downs := p.Total(observed.LinkDowns); downs.Value > 0 && !loss.Arrived {
			c.citeRise(p, downs, "has lost its link, and with it what was queued,", "time")
		}
	}
}

// suspectDeafPeer is for a port that has paused and overflowed, if nothing shows that its peer heard.
func (d *diagnosis) suspectDeafPeer(p *observed.Port, pauses observed.Count) {
	if p.Peer.Total(observed.PauseRx, observed.LinkPauseRx).Known() || d.isLossy() {
		return
	}
	c := d.add(ConfigDrift, p.Peer, pauses, "%v may ignore pauses: %v overflows in spite of sending them", p.Peer, p)
	c.Confidence, c.Fix = Suspected, "if it counts no pauses, turn PFC on there for RDMA's priority"
	c.citeRise(p, pauses, "has sent", "pause frame")
	c.ask("whether it receives them", p.Peer.Run(p.Peer.Commands.Pauses))
}

// refusedShare is high, since a switch also refuses multicast that it has no group for.
const refusedShare = 1e-3

func (d *diagnosis) findRefusals(p *observed.Port) {
	refused := p.Total(observed.Refused)
	_, known := refused.Per(p.Received())
	if barred := p.Total(observed.Barred); barred.Exceeds(0, p.Received()) {
		refused = barred
	} else if (!known || refused.Full) && !refused.Recent || !refused.Exceeds(refusedShare, p.Received()) {
		return
	}
	c := d.add(RefusedTraffic, p, refused, "%v refuses packets, for their partition key or for want of a route", p)
	c.citeRise(p, refused, "has refused", "packet")
	c.Fix = "compare the P_Key and the SL that the job uses with the subnet manager's partitions and lanes"
	d.explain(c, d.findingOn(p, "partition-mismatch", "sl-dropped", "unreachable"))
}
