package diagnose

import (
	"cmp"
	"slices"

	"github.com/sluice-fabric/sluice/internal/telemetry"
	"github.com/sluice-fabric/sluice/internal/telemetry/observed"
)

type (
	root   = telemetry.Root[*observed.Port]
	holder = telemetry.Holder[*observed.Port]
)

var cycleRules = []string{"deadlock-cycle", "credit-loop"}

// untraced marks a root where the trail ends at a switch. Its port is the one by which the trail came in.
const untraced = telemetry.ShortBuffer

// A tree is the ports that one root has stopped, the nearest first.
type tree struct {
	root
	stopped []*observed.Port
}

// followPauses traces each stopped port downstream, to the host or the port where the stop began.
func (d *diagnosis) followPauses() {
	var stopped []*observed.Port
	for _, p := range d.ports {
		if s, is := stopOf(p); is || d.mayBeDeadlocked(p, s) {
			d.stops[p], stopped = s, append(stopped, p)
		}
		if p.Peer == nil {
			d.judgeLonePort(p)
		}
	}
	trees, circling := d.trace(slices.DeleteFunc(stopped, func(p *observed.Port) bool { return p.Peer == nil }))
	for _, t := range trees {
		switch t.Kind {
		case telemetry.SlowHost:
			d.reportSlowHost(t.Port, t.stopped)
		case telemetry.Congested:
			d.reportCongestion(t)
		case untraced:
			d.reportUntraced(t)
		}
	}
	d.reportDeadlock(circling)
	d.findUnreadyReceivers()
}

// mayBeDeadlocked takes any stop between switches, where check has found a cycle. One snapshot cannot show that such a port has sent since.
func (d *diagnosis) mayBeDeadlocked(p *observed.Port, s stop) bool {
	return s.count.Value > 0 && !s.count.Recent && d.hasCycle && !p.OnHost && p.Peer != nil && !p.Peer.OnHost
}

// trace also gives the ports whose stops only come round to themselves.
func (d *diagnosis) trace(stopped []*observed.Port) (trees []*tree, circling []*observed.Port) {
	waits := map[*observed.Port]telemetry.Wait[*observed.Port]{}
	for _, p := range stopped {
		waits[p] = d.waitOf(p)
	}
	starvation := telemetry.Starvation[*observed.Port](func(p *observed.Port) (telemetry.Wait[*observed.Port], bool) {
		wait, found := waits[p]
		return wait, found
	})
	type member struct {
		port *observed.Port
		hops int
	}
	members, firstOn := map[root][]member{}, map[string]root{}
	for _, p := range stopped {
		rooted := false
		starvation.Roots(p, func(r root, hops int) {
			if r.Kind == untraced { // one for each switch
				r = cmp.Or(firstOn[r.Port.Device], r)
				firstOn[r.Port.Device] = r
			}
			if members[r] == nil {
				trees = append(trees, &tree{root: r})
			}
			members[r], rooted = append(members[r], member{p, hops}), true
		})
		if !rooted {
			circling = append(circling, p)
		}
	}
	for _, t := range trees {
		slices.SortStableFunc(members[t.root], func(a, b member) int { return a.hops - b.hops })
		for _, m := range slices.Compact(members[t.root]) {
			t.stopped = append(t.stopped, m.port)
		}
	}
	return trees, circling
}

// A port is full from this load. To have stopped another, it must also be busier than that one by a margin.
const fullLoad, busierMargin = 0.7, 1.1

// waitOf finds the ports of the next switch for which a port's packets may have waited there.
func (d *diagnosis) waitOf(p *observed.Port) telemetry.Wait[*observed.Port] {
	wait := telemetry.Wait[*observed.Port]{Peer: p.Peer, SlowHost: p.Peer.OnHost}
	if wait.SlowHost {
		return wait
	}
	var fullest *observed.Port
	allWatched := true
	for _, out := range d.exits(p) {
		if s, stopped := d.stops[out]; stopped {
			wait.Holders = append(wait.Holders, holder{Port: out, Stopped: s.weight})
		} else if d.load(out) > 0 && (fullest == nil || d.fuller(out, fullest)) {
			fullest = out
		}
		allWatched = allWatched && isWatched(out)
	}
	isFull := fullest != nil && d.load(fullest) >= fullLoad && d.load(fullest) >= busierMargin*d.load(p)
	switch {
	case isFull && (len(wait.Holders) == 0 || p.Config.IB != nil || fullest.Total(observed.Marked).Value > 0),
		fullest != nil && len(wait.Holders) == 0 && allWatched:
		wait.Holders = append(wait.Holders, holder{Port: fullest, Sending: 1})
	case len(wait.Holders) == 0:
		wait.ShortBuffer = true
	}
	return wait
}

// exits are the ports by which what a port sends can leave the next switch. Traffic that has come down
// does not go up again, unless nothing else can have stopped it.
func (d *diagnosis) exits(p *observed.Port) []*observed.Port {
	all := slices.DeleteFunc(slices.Clone(d.portsOf[p.Peer.Device]), func(out *observed.Port) bool {
		return !d.isUp(out) || out.Peer.Device == p.Device
	})
	if !d.leadsUp(p.Peer) || d.hasCycle {
		return all
	}
	return slices.DeleteFunc(all, d.leadsUp)
}

// fuller goes by marks, since only a queue makes them, and else by load.
func (d *diagnosis) fuller(a, b *observed.Port) bool {
	marks := func(p *observed.Port) int64 {
		return max(p.Total(observed.Marked).Value, p.Peer.Total(observed.MarkedRx).Value)
	}
	if d.load(a) >= fullLoad == (d.load(b) >= fullLoad) && marks(a) != marks(b) {
		return marks(a) > marks(b)
	}
	return d.load(a) > d.load(b)
}

// citeTree names the victims, and the first of their counters.
func (d *diagnosis) citeTree(c *Cause, stopped []*observed.Port) {
	for k, p := range stopped {
		c.Victims = append(c.Victims, p.String())
		if k < mostSuspects {
			c.citeStop(d.stops[p])
		}
		if p.Config != nil && p.Config.IB != nil || p.Total(observed.WatchdogTrips).Value > 0 {
			c.citeStop(d.stops[p])
			d.takeDrops(c, p)
		}
	}
}

func (d *diagnosis) reportDeadlock(circling []*observed.Port) {
	// The cycle is among the switches' ports; the others only feed it.
	at := slices.IndexFunc(circling, func(p *observed.Port) bool {
		return !p.OnHost && (d.stops[p].sustained || d.mayBeDeadlocked(p, d.stops[p]))
	})
	if at < 0 {
		return
	}
	p := circling[at]
	var visited []*observed.Port
	for !slices.Contains(visited, p) {
		visited = append(visited, p)
		p = slices.MaxFunc(d.waitOf(p).Holders, func(a, b holder) int { return cmp.Compare(a.Stopped, b.Stopped) }).Port
	}
	cycle := visited[slices.Index(visited, p):]
	c := d.add(Deadlock, p, d.stops[p].count, "the ports %s each wait for the next, in a cycle", names(cycle))
	for _, hop := range cycle {
		c.citeStop(d.stops[hop])
		d.takeDrops(c, hop) // a watchdog's, even where no counter names it
	}
	d.citeTree(c, circling)
	c.Fix = "change the routes so that lossless traffic cannot go round this cycle, and keep a watchdog on its ports"
	for _, hop := range cycle {
		if c.finding == nil {
			d.explain(c, d.findingOn(hop, cycleRules...))
		}
	}
	hasTripped := slices.ContainsFunc(cycle, func(hop *observed.Port) bool { return hop.Total(observed.WatchdogTrips).Value > 0 })
	if !hasTripped && (c.finding == nil || !d.stops[p].sustained) {
		c.Confidence = Suspected
		c.ask("whether they are all stopped at once", p.Run(p.Commands.Queues)+", twice, and see whether it still sends")
	}
}
