package diagnose

import (
	"cmp"
	"math"
	"slices"

	"github.com/sluice-fabric/sluice/internal/telemetry/observed"
)

const (
	// unevenFactor is how much more than the mean of the others an uplink must have sent.
	unevenFactor = 2.0
	// unluckyHash is the chance below which a fair hash is not believed to have done it.
	unluckyHash = 0.01
)

// findImbalance looks for a switch that has filled one uplink while others had room.
func (d *diagnosis) findImbalance() {
	for _, p := range d.ports {
		if !p.OnHost && p == d.portsOf[p.Device][0] {
			d.compareUplinks(d.portsOf[p.Device])
		}
	}
}

func (d *diagnosis) compareUplinks(ports []*observed.Port) {
	uplinks := slices.DeleteFunc(slices.Clone(ports), func(p *observed.Port) bool { return !d.leadsUp(p) || !d.isUp(p) || !sentBytes(p).Known() })
	if len(uplinks) < 2 {
		return
	}
	slices.SortStableFunc(uplinks, func(a, b *observed.Port) int { return cmp.Compare(sentBytes(b).Value, sentBytes(a).Value) })
	busy, idle := uplinks[0], uplinks[len(uplinks)-1]
	var all int64
	for _, p := range uplinks {
		all += sentBytes(p).Value
	}
	most := sentBytes(busy)
	othersMean := float64(all-most.Value) / float64(len(uplinks)-1)
	senders, held := d.sendersBelow(ports, most.Value)
	marks := busy.Total(observed.Marked)
	if _, stopped := stopOf(busy); stopped || float64(most.Value) < unevenFactor*othersMean || d.load(busy) < fullLoad || !held && !d.mayHaveMarked(marks) {
		return
	}
	share := float64(most.Value) / float64(all)
	c := d.add(Imbalance, busy, most, "%s sends %.0f%% of its upward traffic by %s, one of %d uplinks, and fills it", busy.Device, 100*share, busy.Name, len(uplinks))
	c.citeRise(busy, most, "has sent", "byte")
	c.cite(sentBytes(idle), "%v has sent %s", idle, sentBytes(idle).Of("byte"))
	c.citeRise(busy, marks, "has marked", "packet")
	c.Fix = "give the hash more to work with: more queue pairs for each connection, the queue pair in the hash, or adaptive routing"
	d.explain(c, d.findingOn(busy, "hash-polarized", "unbalanced-routes"))
	if c.finding == nil && chanceOfShare(senders, len(uplinks), share) >= unluckyHash {
		c.Fault = false
		c.Message += "; a few flows can collide so by chance"
	}
}

// mayHaveMarked asks the receivers, where a switch does not count its marks.
func (d *diagnosis) mayHaveMarked(marks observed.Count) bool {
	return marks.Value > 0 || !marks.Known() && slices.ContainsFunc(d.ports, func(p *observed.Port) bool { return p.Total(observed.MarkedRx).Value > 0 })
}

// sendersBelow counts the ports by which much traffic has come from below, and says whether any of them was stopped.
func (d *diagnosis) sendersBelow(ports []*observed.Port, bytes int64) (senders int, held bool) {
	for _, p := range ports {
		if p.Peer != nil && !d.leadsUp(p) && float64(sentBytes(p.Peer).Value) > ackShare*float64(bytes) {
			_, stopped := stopOf(p.Peer)
			senders, held = senders+1, held || stopped
		}
	}
	return senders, held
}

// chanceOfShare bounds the chance that some one of the links gets such a share of the flows, if each picks one at random.
// A full link slows its flows, so it has at least as large a share of them as of the bytes.
func chanceOfShare(flows, links int, share float64) (chance float64) {
	each := 1 / float64(links)
	term := math.Pow(1-each, float64(flows))
	for k := 0; k <= flows; k++ {
		if float64(k) >= math.Round(share*float64(flows)) {
			chance += term
		}
		term *= float64(flows-k) / float64(k+1) * each / (1 - each)
	}
	return min(1, float64(links)*chance)
}
