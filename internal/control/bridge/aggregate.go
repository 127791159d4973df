package bridge

import "github.com/sluice-fabric/sluice/internal/model"

// Standby says that d is an MLAG secondary without its peer link. It shuts its shared bonds and anycast address.
func (t *Topology) Standby(d model.DeviceID) bool { return t.devices[d].standby }

// pairMLAG pairs the switches whose peer links are cabled to each other and whose system addresses agree.
func (t *Topology) pairMLAG() {
	for id := range t.devices {
		if d := &t.devices[id]; d.MLAG != nil {
			d.peerLink = d.find(d.MLAG.PeerLink)
			if d.peerLink != nil && d.peerLink.parent != nil {
				d.peerLink = d.peerLink.parent
			}
		}
	}
	for id := range t.devices {
		if d := &t.devices[id]; d.peerLink != nil {
			t.findPeer(d)
		}
	}
	for id := range t.devices {
		if d := &t.devices[id]; d.peer != nil {
			d.findTwins()
		}
	}
}

func (t *Topology) findPeer(d *device) {
	working := false
	for _, p := range d.peerLink.cabled {
		near := model.End{Device: d.ID, Port: p}
		far, _ := t.fabric.Peer(near)
		other := &t.devices[far.Device]
		if other == d || other.peerLink == nil || t.Owner(far) != other.peerLink ||
			other.MLAG.SystemMAC.Value != d.MLAG.SystemMAC.Value {
			continue
		}
		d.peer = other
		working = working || t.carries(near, far)
	}
	d.standby = d.peer != nil && !working && d.peer.rank() < d.rank()
}

// carries judges a cable before any port's state is known.
func (t *Topology) carries(a, b model.End) bool {
	return t.endFault(a) == nil && t.endFault(b) == nil &&
		!t.fecDiffers(&t.fabric.Links[t.fabric.Port(a).Link]) && !t.lacpFails(a) && !t.lacpFails(b)
}

// rank is lower for the primary of an MLAG pair.
func (d *device) rank() int64 { return d.identifier(d.MLAG.Priority) }

func (d *device) findTwins() {
	for _, i := range d.interfaces {
		for _, other := range d.peer.interfaces {
			if i.MLAGID.IsSet() && other.MLAGID.IsSet() && i.MLAGID.Value == other.MLAGID.Value {
				i.twin = other
			}
		}
	}
}

// aggregate decides which ports carry frames, and from that which interfaces are up.
func (t *Topology) aggregate() {
	for _, link := range t.fabric.Links {
		for _, end := range link.Ends {
			if refusal := t.endFault(end); refusal != nil {
				t.disable(end, refusal)
			}
		}
	}
	t.compareFEC()
	t.eachBond(t.negotiate)
	t.eachBond(t.selectMembers)
	t.eachBond(t.requireMinLinks)
	t.raiseAll()
	if t.guardEdges() {
		t.raiseAll()
	}
}

func (t *Topology) eachBond(visit func(*Interface)) {
	for id := range t.devices {
		for _, i := range t.devices[id].interfaces {
			if i.Kind == model.Bond {
				visit(i)
			}
		}
	}
}

func (t *Topology) raiseAll() {
	for id := range t.devices {
		t.raise(&t.devices[id])
	}
}

func (t *Topology) isShutByDefault(link *model.Link) bool {
	return t.fabric.Port(link.Ends[0]).Shutdown == link.Down || t.fabric.Port(link.Ends[1]).Shutdown == link.Down
}

// endFault is what one end of a cable does to take it down.
func (t *Topology) endFault(e model.End) *Refusal {
	d, p := &t.devices[e.Device], t.fabric.Port(e)
	link, owner := &t.fabric.Links[p.Link], t.Owner(e)
	switch {
	case link.Down.Value && !link.Down.Origin.InFile() && t.isShutByDefault(link):
		return refuse(Down, link.Down.Origin, "the link between %s and %s is down, since a port is shut down until its config enables it",
			t.fabric.Name(link.Ends[0]), t.fabric.Name(link.Ends[1]))
	case link.Down.Value:
		return refuse(Down, first(link.Down.Origin, link.Origin), "the link between %s and %s is down",
			t.fabric.Name(link.Ends[0]), t.fabric.Name(link.Ends[1]))
	case owner == nil:
		return nil
	case owner.Down.Value:
		return refuse(Down, owner.Down.Origin, "%s is shut down", t.Name(owner))
	case d.standby && owner.twin != nil:
		return refuse(Down, d.MLAG.Origin, "%s is down, since the MLAG peer link is", t.Name(owner))
	}
	return nil
}

func (t *Topology) disable(e model.End, why *Refusal) {
	for _, end := range t.fabric.Links[t.fabric.Port(e).Link].Ends {
		if p := &t.devices[end.Device].ports[end.Port]; p.refusal == nil {
			p.refusal = why
		}
	}
}

// An aggregator is what LACP sees as one partner: a bond, an MLAG pair of them, or an Ethernet segment.
type aggregator struct {
	bond    *Interface
	segment string
}

func (i *Interface) aggregator() aggregator {
	switch {
	case i.Segment.Value != "":
		return aggregator{segment: i.Segment.Value}
	case i.twin != nil && i.twin.Device < i.Device:
		return aggregator{bond: i.twin}
	}
	return aggregator{bond: i}
}

// selectMembers keeps the members that lead to the same partner as the first, as LACP and active-backup both do.
// Members that face a generic switch or a host's plain ports have no partner to disagree with.
func (t *Topology) selectMembers(bond *Interface) {
	if bond.isStatic() && t.devices[bond.Device].Kind == model.Switch {
		t.noteStaticSplit(bond)
	}
	var chosen *Interface
	for _, p := range bond.cabled {
		near := model.End{Device: bond.Device, Port: p}
		far, _ := t.fabric.Peer(near)
		partner := t.Owner(far)
		switch {
		case t.devices[near.Device].ports[p].refusal != nil, partner == nil, partner.transparent:
		case partner.Kind != model.Bond && t.devices[far.Device].Kind == model.Host:
		case chosen == nil:
			chosen = partner
		case chosen.aggregator() != partner.aggregator():
			t.disable(near, refuse(Down, first(partner.MLAGID.Origin, partner.Origin, bond.Origin),
				"%s leaves out %s, since %s and %s are not one aggregate",
				t.Name(bond), t.fabric.Port(near).Name, t.Name(chosen), t.Name(partner)))
		}
	}
}

func (t *Topology) requireMinLinks(bond *Interface) {
	working := 0
	for _, p := range bond.cabled {
		if t.devices[bond.Device].ports[p].refusal == nil {
			working++
		}
	}
	if working >= bond.MinLinks.Value {
		return
	}
	why := refuse(Down, bond.MinLinks.Origin, "%s needs %d working members, and has %d", t.Name(bond), bond.MinLinks.Value, working)
	for _, p := range bond.cabled {
		t.disable(model.End{Device: bond.Device, Port: p}, why)
	}
}

func (t *Topology) raise(d *device) {
	for _, i := range d.interfaces {
		i.Ports, i.Speed = nil, 0
		for _, p := range i.cabled {
			if d.ports[p].refusal == nil {
				i.Ports = append(i.Ports, p)
				i.Speed += t.fabric.Links[d.Ports[p].Link].Speed.Or(d.Ports[p].Speed).Value
			}
		}
	}
	for _, i := range d.interfaces {
		if i.parent != nil {
			i.cabled, i.Ports, i.Speed = i.parent.cabled, i.parent.Ports, i.parent.Speed
		}
		i.Up = !i.Down.Value && !d.Unsupported && (len(i.Ports) > 0 || i.Kind == model.Loopback)
	}
	for vlan, svi := range d.svis {
		svi.Up = !svi.Down.Value && !d.Unsupported && d.hasMember(vlan)
	}
}

// hasMember says whether a VLAN has a VNI or a working port, which keeps its SVI up.
func (d *device) hasMember(vlan model.VLAN) bool {
	for _, i := range d.bridging {
		if _, ok := i.push(vlan, 0); ok && i.Up {
			return true
		}
	}
	return d.vnis[vlan] != nil
}
