package sim

import (
	"slices"

	"github.com/sluice-fabric/sluice/internal/model"
)

// A flowPath is the ports by which a queue pair's data and its ACKs leave, without the labels that packets need.
type flowPath struct {
	data, acks        []pathHop
	payload, ackEvery int64
	// likeness is the same for paths whose ports and NICs have the same settings.
	likeness digest
	// plain says that its packets arrive, and that nothing on the way looks at them, damages them or holds them up.
	plain       bool
	isRegulated bool // by congestion control
}

type pathHop struct {
	port     *port
	share    float32 // of the packets, where switches spray them
	overhead uint16  // of each frame
	queue    uint8
	group    uint8 // at the port's own node
	// likeness covers what decides how a queue at this hop fares: the NICs, the port, and the port that feeds it.
	likeness digest
}

func (path *flowPath) wireBytes(hop *pathHop) float64 {
	return float64(path.payload + int64(hop.overhead) + int64(hop.port.gap))
}

// feederOf gives a port by which the path's data reaches the switch of another.
func (path *flowPath) feederOf(p *port) *port {
	return path.data[slices.IndexFunc(path.data, func(hop pathHop) bool { return hop.port.peer.node == p.node })].port
}

// connectBriefly resolves a queue pair that will send nothing. Its labels last while look runs.
func (s *simulation) connectBriefly(flow int32, large bool, look func(*connection)) {
	f := s.spec.Flows[flow]
	f.Size, f.Steps = largeFlow-1, 1
	if large {
		f.Size = largeFlow
	}
	f.Message = f.Size
	c := s.newConnection(flow, &f)
	look(c)
	s.removeLabels(c)
}

func (all *footprints) pathOf(flow int32) *flowPath {
	if all.paths[flow] != nil {
		return all.paths[flow]
	}
	path := &flowPath{}
	if f := &all.s.spec.Flows[flow]; f.Reduction != nil { // whose tree is laid only when it runs
		nic := all.s.portAt(all.s.spec.Network.Fabric, f.From)
		path.payload, path.data, all.paths[flow] = int64(payloadOf(f, nic, nic)), []pathHop{{port: nic, share: 1}}, path
		return path
	}
	all.s.connectBriefly(flow, false, func(c *connection) {
		path.payload, path.ackEvery = c.layout.payload, int64(max(1, c.sender.transport.AckEvery.Value))
		path.plain, path.isRegulated = !c.sender.probing, c.sender.congestion != nil
		path.data = all.trace(path, &c.sender.route, c.frameSize(c.opcodes[0], path.payload)-uint16(path.payload))
		path.acks = all.trace(path, &c.receiver.ackRoute, c.receiver.ackSize())
		path.likeness = path.likeness.with(uint64(c.op), uint64(c.rate), uint64(path.payload), uint64(c.receiver.cnpRoute.queue))
		all.likenHops(path, digest(0).with(uint64(all.classes.of(c.sender.port)), uint64(all.classes.of(c.receiver.port)), uint64(c.rate), uint64(path.payload)))
	})
	all.paths[flow] = path
	return path
}

func (all *footprints) likenHops(path *flowPath, ends digest) {
	for i := range path.data {
		hop := &path.data[i]
		hop.likeness = ends.with(uint64(all.classes.of(hop.port)), uint64(hop.overhead), uint64(hop.queue), uint64(hop.group))
		if k := slices.IndexFunc(path.data, func(earlier pathHop) bool { return earlier.port.peer.node == hop.port.node }); k >= 0 {
			hop.likeness = hop.likeness.with(uint64(all.classes.of(path.data[k].port.peer)))
		}
	}
}

// longestPath is more hops than a packet that arrives can take.
const longestPath = 64

// trace follows a route over all its branches.
func (all *footprints) trace(path *flowPath, r *route, overhead uint16) []pathHop {
	if r.port == nil { // as for the ACKs of a service that has none
		path.plain = false
		return nil
	}
	var hops []pathHop
	var follow func(hop pathHop, label uint32, depth int)
	follow = func(hop pathHop, label uint32, depth int) {
		out, in := hop.port, hop.port.peer
		if place := all.places[out.id]; place > 0 {
			hops[place-1].share += hop.share
		} else {
			hops = append(hops, hop)
			all.places[out.id] = int32(len(hops))
			path.likeness = path.likeness.with(uint64(all.classes.of(out)), uint64(all.classes.of(in)), uint64(hop.overhead), uint64(hop.queue), uint64(hop.group))
			path.plain = path.plain && !out.down && !out.inspected && out.refusing == 0 && (in.nic == nil || !in.nic.slow)
		}
		if r.refused != nil || depth == longestPath {
			path.plain = false
			return
		}
		next := in.node.hops[label : label+1]
		if next[0].action == choosePath {
			among := &in.node.asideOf(&next[0]).choice
			next, path.plain = among.hops, path.plain && (among.balance == model.Spray || among.balance == model.Adaptive)
		}
		for i := range next {
			switch h := &next[i]; {
			case h.action == deliverPacket:
			case h.maxSize == 0:
				path.plain = false
			default:
				follow(pathHop{&in.node.ports[h.port], hop.share / float32(len(next)), hop.overhead + uint16(h.growth), h.queue, h.group, 0}, h.next, depth+1)
			}
		}
	}
	follow(pathHop{port: r.port, share: 1, overhead: overhead, queue: r.queue}, r.label, 0)
	for i := range hops {
		all.places[hops[i].port.id] = 0
	}
	return slices.Clip(hops)
}
