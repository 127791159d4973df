package diagnose

import (
	"github.com/sluice-fabric/sluice/internal/check/losses"
	"github.com/sluice-fabric/sluice/internal/telemetry/observed"
)

// findDrift looks for state that contradicts the configs.
func (d *diagnosis) findDrift() {
	for _, p := range d.ports {
		if p.Config == nil || !p.HasCounts() || p.Config.IB != nil {
			continue
		}
		if !d.findPFCOff(p) {
			d.findUnheardPauses(p)
		}
		if p.Config.NIC != nil {
			d.findIdleCongestionControl(p)
		}
	}
}

func (d *diagnosis) findPFCOff(p *observed.Port) bool {
	state, off := losses.PFCOff(p)
	traffic := p.Received()
	isMeant := p.Config.PFC.On() != 0 || p.Config.DCBX.PFCAuto.Value || p.Lossless() != 0
	if !off || !isMeant || d.isLossy() || !d.isUp(p) || traffic.Known() && traffic.Total == 0 {
		return false
	}
	c := d.add(ConfigDrift, p, observed.Count{}, "PFC is off on %v, though its config turns it on", p)
	c.cite(state, "PFC is not in force on %v", p)
	c.Fix = "apply the config again, and find what undid it: DCBX with a willing port, a reboot, or a command typed by hand"
	if on := p.Config.PFC.Obeys; on.Value != 0 && on.Origin.InFile() {
		c.citeLine(on.Origin.Pos, "the config turns it on")
	} else if on.Value != 0 {
		c.Message = "PFC is off on " + p.String() + ", though the fabric needs it there"
	} else {
		c.Message = "PFC is off on " + p.String() + ", as the configs foretell"
		d.explain(c, d.findingAt(p, lossRules...))
	}
	d.takeDrops(c, p, p.Peer)
	return true
}

func (d *diagnosis) findUnheardPauses(p *observed.Port) {
	sent, heard := p.Peer.Total(observed.PauseTx), p.Total(observed.PauseRx)
	if !heard.Known() || heard.Value > 0 || heard.Cleared || !sent.Exceeds(0, p.Sent()) {
		return
	}
	// Counters that were cleared later than the peer's, or read over another time, have also missed its packets.
	covered, known := p.Total(observed.TxPackets).Per(p.Peer.Total(observed.RxPackets))
	if heard.Recent != sent.Recent || known && covered < 0.9 || !known && !sent.Recent {
		return
	}
	c := d.add(ConfigDrift, p, sent, "%v sends pauses that %v never counts, so PFC is not in force there", p.Peer, p)
	c.citeRise(p.Peer, sent, "has sent", "pause frame")
	c.cite(heard, "%v has received none", p)
	c.Fix = "turn PFC on for this priority on " + p.String() + "; if it is on, the cable does not lead where the plan says"
	d.explain(c, d.findingAt(p, "pfc-mismatch", "dcbx-mismatch"))
	d.takeDrops(c, p, p.Peer)
}

// takeDrops makes the drops of some ports the evidence of a cause.
func (d *diagnosis) takeDrops(c *Cause, ports ...*observed.Port) {
	for _, p := range ports {
		for _, loss := range d.losses[p] {
			if loss.Kind == losses.Dropped || loss.Kind == losses.MaybeDropped {
				c.cite(loss.Count, "%v", loss)
				d.accounted[p] = true
			}
		}
	}
}

func (d *diagnosis) findIdleCongestionControl(p *observed.Port) {
	if !p.Config.NIC.UsesDCQCN() {
		return
	}
	ignored, marked, notified := p.Total(observed.CNPsIgnored), p.Total(observed.MarkedRx), p.Total(observed.CNPsSent)
	var c *Cause
	switch none := (observed.Count{}); {
	case ignored.Exceeds(0, none):
		c = d.add(ConfigDrift, p, ignored, "%v ignores CNPs, so it does not slow down for congestion", p)
		c.citeRise(p, ignored, "has ignored", "CNP")
		c.Fix = "turn congestion control on for RDMA's priority, in /sys/class/net/" + p.Name + "/ecn/roce_rp/enable"
	case marked.Exceeds(0, none) && notified.Known() && notified.Value == 0:
		c = d.add(ConfigDrift, p, marked, "%v answers no congestion mark with a CNP", p)
		c.citeRise(p, marked, "has received", "marked packet")
		c.cite(notified, "it has sent no CNP")
		c.Fix = "turn notification on for RDMA's priority, in /sys/class/net/" + p.Name + "/ecn/roce_np/enable"
	default:
		return
	}
	// PFC still keeps the fabric lossless, so this is a fault only if a file says that it should be otherwise.
	origin := p.Config.NIC.CongestionControl.Origin
	c.Fault = origin.InFile()
	if c.Fault {
		c.citeLine(origin.Pos, "the config turns congestion control on")
	}
}
