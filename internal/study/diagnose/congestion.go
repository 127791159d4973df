package diagnose

import (
	"maps"
	"slices"

	"github.com/sluice-fabric/sluice/internal/base/unit"
	"github.com/sluice-fabric/sluice/internal/check/witness"
	"github.com/sluice-fabric/sluice/internal/telemetry/observed"
)

// Senders have victims once they have sent this much more than the root has carried.
// A root stands out once it has been this much busier than other ports of its kind.
const victimMargin, standoutMargin = 1.15, 1.5

func (d *diagnosis) reportCongestion(t *tree) {
	p := t.Port
	if at := slices.IndexFunc(d.Causes, func(c *Cause) bool { return c.Kind == Imbalance && c.port == p }); at >= 0 {
		d.citeTree(d.Causes[at], t.stopped)
		return
	}
	c := d.add(Congestion, p, d.stops[t.stopped[0]].count, "more is sent to %v than its link carries, and that holds back %s", p, counted(t.stopped, "port"))
	c.citeRise(p, sentBytes(p), "has sent", "byte")
	c.citeRise(p, p.Total(observed.Marked), "has marked", "packet")
	c.citeRise(p, p.Total(observed.PeakBytes), "has queued up to", "byte")
	d.citeTree(c, t.stopped)
	c.stage = func() *witness.Witness { return d.stageIncast(p) }
	c.Fix = "have the senders slow down before the switch must stop them: see that they run congestion control, and that marking starts early enough"
	finding := d.findingAt(p, "link-degraded", "ecn-missing", "ecn-after-pause", "early-pause")
	d.explain(c, finding)
	spreads := slices.ContainsFunc(t.stopped, func(s *observed.Port) bool { return !s.OnHost && d.stops[s].sustained })
	switch {
	case d.isSlowerThanSiblings(p):
		c.Message += "; at " + d.speed(p).String() + ", it is slower than the links beside it"
		// Where check finds no link degraded, the fabric mixes speeds by design.
		c.Fault = d.findingAt(p, "link-degraded") != nil && slices.ContainsFunc(t.stopped, func(s *observed.Port) bool { return d.stops[s].sustained })
	case spreads && p.Peer.OnHost && d.hasVictims(t) && d.standsOut(p):
		c.Message += ", and with them traffic that goes elsewhere"
	default:
		c.Fault = false
	}
}

// isSlowerThanSiblings needs the others to have one speed.
func (d *diagnosis) isSlowerThanSiblings(p *observed.Port) bool {
	speeds := map[unit.Rate]bool{}
	for _, other := range d.portsOf[p.Device] {
		if other != p && d.isUp(other) && other.Peer.OnHost == p.Peer.OnHost && d.leadsUp(other) == d.leadsUp(p) {
			speeds[d.speed(other)] = true
		}
	}
	return len(speeds) == 1 && slices.Collect(maps.Keys(speeds))[0] > d.speed(p)
}

// hasVictims says that the stopped ports have sent more than the root can account for.
func (d *diagnosis) hasVictims(t *tree) bool {
	var fromHosts, intoRoot int64
	for _, p := range t.stopped {
		if p.OnHost {
			fromHosts += sentBytes(p).Value
		}
		if p.Peer.Device == t.Port.Device {
			intoRoot += sentBytes(p).Value
		}
	}
	return float64(max(fromHosts, intoRoot)) > victimMargin*float64(sentBytes(t.Port).Value)
}

// standsOut tells one hot receiver from a fabric in which all are busy.
func (d *diagnosis) standsOut(p *observed.Port) bool {
	if d.receiverLoads == nil {
		for _, other := range d.ports {
			if other.Peer != nil && other.Peer.OnHost {
				d.receiverLoads = append(d.receiverLoads, d.load(other))
			}
		}
		slices.Sort(d.receiverLoads)
	}
	idle, _ := slices.BinarySearch(d.receiverLoads, ackShare*d.load(p))
	others := d.receiverLoads[idle : len(d.receiverLoads)-1]
	return len(others) == 0 || d.load(p) >= standoutMargin*others[len(others)*3/4]
}
