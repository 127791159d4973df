package check

import (
	"slices"

	"github.com/sluice-fabric/sluice/internal/model"
)

// A reach is the part of a fabric that can bear on RDMA in scope. Doubt about the rest is only a boundary.
type reach struct {
	*Pass
	byName  map[string]*model.Device
	devices []bool // by id
	// missing are those of its switches that have no readable config.
	missing []*model.Device
}

// reach takes the switches that RDMA crosses, and those that it would cross if their configs, or their sessions, were there.
// After a failure it may cross any.
func (p *Pass) reach() *reach {
	if p.reached != nil {
		return p.reached
	}
	f := p.Fabric
	r := &reach{Pass: p, byName: map[string]*model.Device{}, devices: make([]bool, len(f.Devices))}
	var leaves []model.DeviceID
	for _, nic := range f.RDMANICs() {
		peer, _ := f.Peer(nic)
		if !r.devices[peer.Device] && !p.Fabric.IsHost(peer) {
			leaves = append(leaves, peer.Device)
		}
		r.devices[nic.Device], r.devices[peer.Device] = true, true
	}
	for _, hop := range p.Survey.Data.Hops {
		r.devices[hop.From.Device], r.devices[hop.To.Device] = true, true
	}
	doubted := map[string]bool{}
	for _, line := range f.Doubtful() {
		doubted[line.Device] = true
	}
	hops := hopCounts{Fabric: f, from: map[model.DeviceID][]int16{}}
	for _, d := range f.Devices {
		r.byName[d.Name] = d
		if d.Kind == model.Switch && !r.devices[d.ID] && (d.Unsupported || doubted[d.Name]) {
			isUnplaced := !isCabled(d) && (doubted[d.Name] || d.Source.HasFiles)
			// Without cabling, only the config that should have been in its file could say that it has no hosts.
			mayHaveHosts := d.Unsupported && doubted[d.Name] && !d.Source.HasFiles && !f.HasCablingFile && !model.IsManagementName(d.Name)
			r.devices[d.ID] = d.IB != nil || isUnplaced || mayHaveHosts || !d.Unsupported && p.triesFailures || servesOthers(d) || hops.isBetween(d.ID, leaves)
		}
		if d.Unsupported && r.devices[d.ID] && isCabled(d) {
			r.missing = append(r.missing, d)
		}
	}
	p.reached = r
	return r
}

func isCabled(d *model.Device) bool {
	return slices.ContainsFunc(d.Ports, func(port *model.Port) bool { return port.Link != model.NoLink })
}

// servesOthers knows a switch that paths depend on without crossing it: a route reflector or server, or an MLAG peer.
func servesOthers(d *model.Device) bool {
	for _, vrf := range d.VRFs {
		if vrf.BGP != nil && slices.ContainsFunc(vrf.BGP.Neighbors, func(n *model.BGPNeighbor) bool {
			return n.Multihop.Value > 1 || slices.ContainsFunc(n.Families[:], func(f model.NeighborFamily) bool { return f.ReflectorClient.Value })
		}) {
			return true
		}
	}
	return d.MLAG != nil
}

// hopCounts has the distances between switches by their cables, whether or not those work.
type hopCounts struct {
	*model.Fabric
	from map[model.DeviceID][]int16 // 0 where no cables lead, else one more than the links crossed
}

func (h hopCounts) of(start model.DeviceID) []int16 {
	if known := h.from[start]; known != nil {
		return known
	}
	hops := make([]int16, len(h.Devices))
	hops[start], h.from[start] = 1, hops
	for queue := []model.DeviceID{start}; len(queue) > 0; queue = queue[1:] {
		for _, port := range h.Devices[queue[0]].Ports {
			peer, cabled := h.Peer(model.End{Device: queue[0], Port: port.ID})
			if cabled && hops[peer.Device] == 0 && h.Devices[peer.Device].Kind == model.Switch {
				hops[peer.Device], queue = hops[queue[0]]+1, append(queue, peer.Device)
			}
		}
	}
	return hops
}

// isBetween says that a switch is on a shortest way from one leaf to another.
func (h hopCounts) isBetween(d model.DeviceID, leaves []model.DeviceID) bool {
	own := h.of(d)
	for k, a := range leaves {
		if own[a] > 0 && slices.ContainsFunc(leaves[:k], func(b model.DeviceID) bool { return own[b] > 0 && own[a]+own[b]-1 == h.of(a)[b] }) {
			return true
		}
	}
	return false
}

// touches is also true of a name that is no device's, and of all while there is no path to go by.
func (r *reach) touches(device string) bool {
	d := r.byName[device]
	return d == nil || r.devices[d.ID] || r.Pairs == 0
}

func (r *reach) isTouchedBy(line *model.UnreadLine) bool {
	d := r.byName[line.Device]
	switch {
	case d == nil || line.Shared:
		return true
	case d.Unsupported && isCabled(d):
		return line.OfUnreadFile && r.touches(line.Device) // otherwise the switch as a whole is a doubt or a boundary
	case d.Kind == model.Host && !r.devices[d.ID]:
		// The line may be the very setting that would have put the host in scope.
		return line.QoS && slices.ContainsFunc(d.Ports, func(p *model.Port) bool { return p.Link != model.NoLink && !p.NIC.RDMA.Origin.InFile() })
	case len(line.Interfaces) == 0 || !r.touches(line.Device):
		return r.touches(line.Device)
	}
	return slices.ContainsFunc(line.Interfaces, func(name string) bool { return r.isInUse(d, name, line.QoS) })
}

// isInUse says that an interface may carry RDMA in scope, or lead to a switch that does.
func (r *reach) isInUse(d *model.Device, name string, aboutQoS bool) bool {
	i, ports := d.Interface(name), []string{name}
	switch {
	case i != nil && slices.ContainsFunc(d.VRFs, func(v *model.VRF) bool { return v.Name == i.VRF.Value && v.Management }):
		return false
	case i != nil && i.Kind == model.SubInterface && i.Parent != name:
		return r.isInUse(d, i.Parent, aboutQoS)
	case i != nil && i.Kind == model.Bond:
		ports = i.Members
	}
	return slices.ContainsFunc(ports, func(name string) bool {
		port := d.Port(name)
		if port == nil {
			return true
		}
		peer, cabled := r.Fabric.Peer(model.End{Device: d.ID, Port: port.ID})
		switch {
		case !cabled:
			// Its QoS shares the buffer with the others; and without cabling, the line may be why no NIC is assumed on it.
			return aboutQoS || r.hasAssumedHosts(d)
		case port.NIC != nil:
			return aboutQoS || port.NIC.RDMA.Value || d.Routes.Value
		case r.Fabric.IsHost(peer):
			return aboutQoS || r.Fabric.Port(peer).NIC.RDMA.Value || r.Survey.Carries(peer)
		}
		return aboutQoS || !r.Fabric.Devices[peer.Device].Unsupported || r.devices[peer.Device]
	})
}

func (r *reach) hasAssumedHosts(d *model.Device) bool {
	return slices.ContainsFunc(d.Ports, func(port *model.Port) bool {
		peer, cabled := r.Fabric.Peer(model.End{Device: d.ID, Port: port.ID})
		return cabled && r.Fabric.Devices[peer.Device].Source.Assumed
	})
}
