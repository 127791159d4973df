package sim

import (
	"slices"

	"github.com/sluice-fabric/sluice/internal/base/unit"
	"github.com/sluice-fabric/sluice/internal/model"
)

// A transfer is pause-proof if no pause on its way can drop a packet, close a deadlock, trip a watchdog or raise an alarm.
// That follows from the settings alone, however full the buffers get.

// watchdogMargin is how many times over a port could send its peer's whole buffer before its watchdog may trip.
const watchdogMargin = 8

func (all *footprints) isPauseProof(f *footprint) bool {
	if f.pauseProof == nil {
		f.pauseProof = new(!slices.ContainsFunc(f.paths, func(path *flowPath) bool {
			return !all.bearsPauses(path.data, path.payload) || !all.bearsPauses(path.acks, path.payload)
		}))
	}
	return *f.pauseProof
}

// bearsPauses also wants a path that never climbs once it has come down, since such paths cannot wait for each other in a circle.
func (all *footprints) bearsPauses(hops []pathHop, payload int64) bool {
	tier := all.tiers()
	rise := func(p *port) int { return int(tier[p.peer.node.device.ID]) - int(tier[p.node.device.ID]) }
	for i := range hops {
		into := &hops[i]
		if rise(into.port) == 0 || into.port.lanes != nil {
			return false
		}
		for k := range hops {
			next := &hops[k]
			if next.port.node != into.port.peer.node {
				continue
			}
			wred := next.port.queues[next.queue&7].wred
			if rise(into.port) < 0 && rise(next.port) > 0 || wred != nil && !wred.ecn ||
				!into.port.stopsInTime(next.group, unit.Bytes(payload)+unit.Bytes(into.overhead)) {
				return false
			}
		}
	}
	return true
}

// stopsInTime says that a port obeys the pauses of one of its peer's groups, within four fifths of that group's own headroom.
func (p *port) stopsInTime(group uint8, frame unit.Bytes) bool {
	in := p.peer
	g := &in.groups[group&7]
	if !g.lossless || g.priorities == 0 || model.Priorities(g.priorities)&^p.pauses.obeys != 0 || in.node.sharedHeadroom != boundless {
		return false
	}
	if p.pauses.hasAlarms || in.pauses.hasAlarms || in.config.PauseQuanta.Value < longPause {
		return false
	}
	if watchdog := &p.config.Watchdog; watchdog.Priorities.Value != 0 && watchdog.Detect.Value > 0 &&
		watchdog.Detect.Value < watchdogMargin*p.rate.TimeFor(in.node.device.Buffer.Size.Value) {
		return false
	}
	// Beside those on the wire there are the frame that crosses the threshold, one that delays the pause, and the peer's last.
	frames := 3 + int64(p.rate.BytesIn(p.delay+p.cable+p.config.PauseResponse.Value)/frame)
	return 5*frames*int64(in.node.cells.holding(uint16(frame))) <= 4*int64(g.headroom)
}

// longPause is so many quanta that no frame keeps a pause from being renewed in time.
const longPause = 1 << 12

// tiers gives each node's distance from the nearest host.
func (all *footprints) tiers() []int32 {
	if all.tier != nil {
		return all.tier
	}
	nodes := all.s.nodes
	all.tier = make([]int32, len(nodes))
	var reached []*node
	for i := range nodes {
		if nodes[i].device.Kind == model.Host {
			reached = append(reached, &nodes[i])
		}
	}
	for i := 0; i < len(reached); i++ {
		n := reached[i]
		for k := range n.ports {
			if peer := n.ports[k].peer; peer != nil && peer.node.device.Kind != model.Host && all.tier[peer.node.device.ID] == 0 {
				all.tier[peer.node.device.ID], reached = all.tier[n.device.ID]+1, append(reached, peer.node)
			}
		}
	}
	return all.tier
}
