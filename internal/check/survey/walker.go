package survey

import (
	"fmt"
	"slices"

	"github.com/sluice-fabric/sluice/internal/base/progress"
	"github.com/sluice-fabric/sluice/internal/base/unit"
	"github.com/sluice-fabric/sluice/internal/control/bridge"
	"github.com/sluice-fabric/sluice/internal/control/routing/rib"
	"github.com/sluice-fabric/sluice/internal/forward"
	"github.com/sluice-fabric/sluice/internal/model"
	"github.com/sluice-fabric/sluice/internal/wire"
)

// A walker maps one class of traffic.
type walker struct {
	*recorder
	memo
	pairs *Pairs

	// traffic is what is being followed, and for a frame that was seen before nothing more need be.
	traffic forward.Traffic
	payload unit.Bytes
	// While the walk is to a whole class, frames stop at its switches and wait in frontier.
	class    *class
	frontier []waiting
	// scratch has a decision for each depth of the walk.
	scratch   []*forward.Decision
	departure departure

	senderGroups map[view][]*senderGroup
	looks        map[string]int
	allGroups    []*senderGroup
	// These are scratch space.
	wayExits []bridge.Exit
	wayPorts []model.PortID
	details  []byte
}

// A visit is what a device does with frames that it treats alike.
type visit struct {
	key      visitKey
	walk     int // that the next four are of
	priority uint8
	open     bool   // it is being explored
	outs     bitset // the slots of the hops that they leave in; it is shared once the visit is made
	drops    []*Drop

	// lasts says that its key stands for the like frames to any receiver. Only then has it the rest.
	lasts  bool
	table  *rib.Table // that routes the frames, if they are not bridged on
	domain *bridge.Domain
	plans  []*plan
	fans   []*fan // that begin with it
}

type waiting struct {
	hop     *Hop
	header  wire.Header
	traffic forward.Traffic
	payload unit.Bytes
}

func newWalker(n *forward.Network, pairs *Pairs, a *atoms, kind forward.Class) *walker {
	return &walker{
		recorder: newRecorder(n), memo: newMemo(n, a), pairs: pairs, senderGroups: map[view][]*senderGroup{}, looks: map[string]int{},
		traffic: forward.Traffic{Class: kind},
	}
}

func (w *walker) cover(classes []*class) *Map {
	phase := progress.Begin("following paths")
	defer phase.End()
	for k, c := range classes {
		phase.Count(k, len(classes))
		w.coverClass(c)
	}
	for _, c := range w.allGroups {
		c.settle()
	}
	return w.finish()
}

// coverClass brings distant senders' frames as far as the class's switches, and only there takes each member in turn.
func (w *walker) coverClass(c *class) {
	first := c.members[0]
	var near []*endpoint
	w.class, w.frontier, w.receivers = c, w.frontier[:0], c.members
	w.forget(first.home, first.peers)
	looks := w.looksOf(first)
	for _, r := range c.senders {
		if c.near(r) {
			near = append(near, r.nics...)
		} else {
			w.sendRack(r, first, looks)
		}
	}
	w.class = nil
	for k, member := range c.members {
		w.receivers = c.members[k : k+1]
		w.forget(member.home, member.peers)
		for _, frame := range w.frontier {
			w.traffic, w.payload = frame.traffic, frame.payload
			w.traffic.To = member.End
			readdress(&frame.header, first, member)
			w.enter(frame.hop, w.arrive(frame.hop.From, frame.hop.To, &frame.header, 1))
		}
		for _, sender := range near {
			if sender.Device != member.Device || w.pairs.Has(sender.End, member.End) {
				w.send(sender, member)
			}
		}
	}
}

// readdress makes a frame for one member of a class into the same frame for another.
func readdress(h *wire.Header, from, to *endpoint) {
	if from == to {
		return
	}
	l := &h.Layer
	if h.Tunnelled {
		l = &h.Inner
	}
	if l.DstMAC == from.home.MAC {
		l.DstMAC = to.home.MAC
	}
	for k, a := range from.home.Addresses {
		if l.Dst == a.Value.Addr() {
			l.Dst = to.home.Addresses[k].Value.Addr()
			return
		}
	}
	l.Dst = to.home.LinkLocal()
}

// send tries each version of IP and each marking that the sender may use. What it gives lasts until the next call.
func (w *walker) send(sender, receiver *endpoint) *departure {
	w.departure = departure{hops: w.departure.hops[:0], visits: w.departure.visits[:0], frames: w.departure.frames[:0]}
	w.sendOver(false, sender, receiver)
	if sender.dualStack && receiver.dualStack {
		w.sendOver(true, sender, receiver)
	}
	return &w.departure
}

func (w *walker) sendOver(ipv6 bool, sender, receiver *endpoint) {
	w.traffic = forward.Traffic{From: sender.End, To: receiver.End, Class: w.traffic.Class, IPv6: ipv6}
	if w.traffic.Class == forward.CNP {
		if sender.nic.RoCE.Value != 1 && receiver.nic.ObeysCNPs() && !sender.nic.DCQCN.EchoOnAck.Value {
			w.originate(0)
		}
		return
	}
	w.payload = min(sender.nic.Payload.Value, receiver.nic.Payload.Value)
	w.originate(0)
	for k, other := range sender.nic.OtherMarkings {
		if !other.Overridden {
			w.traffic.Marking = other.Marking
			w.originate(uint8(k + 1))
		}
	}
}

func (w *walker) originate(other uint8) {
	d := w.decision(0)
	for _, w.traffic.SrcPort = range w.atoms.sourcePorts {
		w.net.OriginateInto(d, &w.traffic)
		if d.Drop != nil {
			w.refuse(d.Drop)
		}
		for k := range d.Steps {
			if step := &d.Steps[k]; step.Drop != nil {
				w.refuse(step.Drop)
			} else {
				hop, next := w.cross(w.traffic.From.Device, d, step, other, 1)
				w.departure.hops, w.departure.visits = append(w.departure.hops, hop), append(w.departure.visits, next)
				if w.class != nil {
					w.departure.frames = append(w.departure.frames, waiting{hop, step.Header, w.traffic, w.payload})
				}
			}
		}
	}
}

func (w *walker) refuse(drop *forward.Drop) {
	w.departure.refused = true
	// A host with no IPv6 route to its peer never sends to it that way.
	if !w.traffic.IPv6 || drop.Cause != forward.NoRoute {
		w.dropAt(w.traffic.From, drop, &w.traffic).addSender(w.traffic.From)
	}
}

func (w *walker) decision(depth int) *forward.Decision {
	for len(w.scratch) <= depth {
		w.scratch = append(w.scratch, &forward.Decision{})
	}
	return w.scratch[depth]
}

// cross follows one step of a device's decision over its link, and all the way on.
func (w *walker) cross(device model.DeviceID, d *forward.Decision, step *forward.Step, other uint8, depth int) (*Hop, *visit) {
	from := model.End{Device: device, Port: step.Out}
	to, h := w.port(from).peer, &step.Header
	next := w.arrive(from, to, h, depth)
	hop := w.hop(HopKey{
		From: from, SentPriority: d.Priority, Queue: step.Queue, Priority: next.priority, Other: other,
		Relayed: depth > 1 && w.net.Fabric.Devices[device].Kind == model.Host,
		Marking: markingOf(h),
	}, d, step, &w.traffic)
	if w.traffic.Class == forward.Data {
		hop.measure(step, w.payload, &w.traffic)
	}
	w.land(hop, next, h)
	return hop, next
}

// land joins a hop to what becomes of its frames.
func (w *walker) land(hop *Hop, next *visit, h *wire.Header) {
	switch {
	case next.open: // bridges and tunnels can loop without spending TTL
		w.dropAt(hop.To, w.net.Looped(hop.From, h), &w.traffic).addHop(hop)
	case w.stopsAt(hop.To):
		w.frontier = append(w.frontier, waiting{hop, *h, w.traffic, w.payload})
	default:
		w.enter(hop, next)
	}
}

func (w *walker) stopsAt(in model.End) bool { return w.class != nil && w.class.attachedTo(in.Device) }

func (w *walker) enter(hop *Hop, v *visit) {
	hop.next.addAll(v.outs)
	for _, drop := range v.drops {
		drop.addHop(hop)
	}
}

// arrive forwards a frame and follows it on, unless one like it has come before.
func (w *walker) arrive(from, in model.End, h *wire.Header, depth int) *visit {
	v, known := w.recall(from, in, h, w.payload)
	if !known {
		w.pass(v, from, in, h, depth)
	}
	return v
}

// pass makes a visit, by a plan if it has one.
func (w *walker) pass(v *visit, from, in model.End, h *wire.Header, depth int) {
	taken, isPlanned := w.wayOf(v, in, h)
	if !isPlanned {
		w.explore(v, from, in, h, depth, nil)
		return
	}
	if p := v.planFor(taken); p != nil {
		w.replay(p, v, h, depth)
		return
	}
	taken.ports = slices.Clone(taken.ports)
	legs := make([]leg, 0, len(taken.hops)+len(taken.ports))
	w.explore(v, from, in, h, depth, &legs)
	w.keepPlan(v, taken, legs)
}

// explore adds to legs, unless that is nil.
func (w *walker) explore(v *visit, from, in model.End, h *wire.Header, depth int, legs *[]leg) {
	d := w.decision(depth)
	w.net.ForwardInto(d, in, h)
	v.priority = d.Priority
	if w.stopsAt(in) {
		return
	}
	if d.Loop != nil {
		w.noteLoop(d.Loop, from)
	}
	switch {
	case d.Drop != nil:
		v.drops = append(v.drops, w.dropAt(in, d.Drop, &w.traffic))
	case d.Delivered && in.Device != w.traffic.To.Device:
		host := w.net.Fabric.Devices[in.Device]
		detail := fmt.Sprintf("%s also has the address %s", host.Name, h.Dst)
		v.drops = append(v.drops, w.dropAt(in, &forward.Drop{Cause: forward.Misdelivered, Detail: detail, Origin: host.Origin}, &w.traffic))
	}
	v.open = true
	for k := range d.Steps {
		w.follow(v, in, d, &d.Steps[k], !h.Tunnelled, depth+1, legs)
	}
	v.open = false
}

func (w *walker) follow(v *visit, in model.End, d *forward.Decision, step *forward.Step, bare bool, depth int, legs *[]leg) {
	if step.Drop != nil {
		v.drops = append(v.drops, w.dropAt(in, step.Drop, &w.traffic))
		return
	}
	ports := []uint16{step.Header.SrcPort}
	if bare && step.Header.Tunnelled { // a hash of the inner frame gives the tunnel any source port
		ports = w.atoms.sourcePorts
	}
	for _, step.Header.SrcPort = range ports {
		hop, next := w.cross(in.Device, d, step, 0, depth)
		v.outs.add(hop.slot)
		if legs != nil {
			*legs = append(*legs, leg{hop, next, step.Header})
		}
	}
}
