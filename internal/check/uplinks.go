package check

import (
	"fmt"
	"slices"

	"github.com/sluice-fabric/sluice/internal/base/diag"
	"github.com/sluice-fabric/sluice/internal/check/survey"
	"github.com/sluice-fabric/sluice/internal/forward"
	"github.com/sluice-fabric/sluice/internal/model"
)

// judgeUplinks does what can be done for links that no path was followed over, since nothing says where they lead.
func (p *Pass) judgeUplinks() {
	if p.failure != nil {
		return
	}
	if p.Pairs == 0 && p.reportNoPFCAtAll() {
		return
	}
	usual, switches := p.usualPriority(), 0
	for _, d := range p.Fabric.Devices {
		if p.configured(d.ID) && !model.IsManagementName(d.Name) {
			switches++
		}
	}
	uplinks := p.Fabric.Uplinks
	if switches == 1 {
		uplinks = slices.Concat(uplinks, p.portsToMissingSwitches())
	}
	for _, e := range uplinks {
		d, port := p.Fabric.Devices[e.Device], p.Fabric.Port(e)
		lack, origin, fixes := p.lackOfUplink(e, usual)
		if lack == "" || model.IsManagementName(d.Name) || p.Fabric.Lossy.Value || !p.mayCarryRDMA(e) {
			continue
		}
		f := Finding{
			Severity: diag.Warning, Loss: UnderCongestion, Place: p.At(e, origin, port.Origin), Cause: lack, Fixes: fixes,
			Message: fmt.Sprintf("%s leads to another switch and %s, so RDMA that crosses it can be lost", p.Fabric.Name(e), lack),
		}
		step := stepToCabling(d)
		if switches == 1 {
			step = fmt.Sprintf("make the fix for %s; or if RDMA stays on this switch, add to `waive` in sluice.yaml: {rule: %s, at: %[1]q, why: \"...\"}", p.Fabric.Name(e), p.rule.ID)
		}
		f.Doubt = Doubt{"RDMA may cross uplinks that would lose it, and nothing says where they lead", step}
		p.Report(f)
	}
}

// portsToMissingSwitches are uplinks too, though a description names their far ends.
func (p *Pass) portsToMissingSwitches() (ends []model.End) {
	for _, link := range p.Fabric.Links {
		for side, e := range link.Ends {
			far := p.Fabric.Devices[link.Ends[1-side].Device]
			if p.configured(e.Device) && p.Fabric.Up(e) && far.Unsupported && !p.reach().devices[far.ID] && !model.IsManagementName(far.Name) {
				ends = append(ends, e)
			}
		}
	}
	return ends
}

// mayCarryRDMA is false for an uplink that lacks the VLANs of the RDMA NICs, if none of those has a router.
func (p *Pass) mayCarryRDMA(e model.End) bool {
	nics := p.Fabric.RDMANICs()
	uplink := p.Fabric.Devices[e.Device].Carrier(p.Fabric.Port(e).Name)
	if len(nics) == 0 || uplink == nil || len(uplink.Circuits) > 0 {
		return true
	}
	routes := func(vrf *model.VRF) bool { return len(vrf.Static) > 0 || vrf.BGP != nil || len(vrf.OSPF) > 0 }
	return slices.ContainsFunc(nics, func(nic model.End) bool {
		var vlan model.VLAN
		_, err := fmt.Sscanf(p.Fabric.Port(nic).NIC.Segment, model.VLANSegment+"%d", &vlan)
		if err != nil || slices.ContainsFunc(p.Fabric.Devices[nic.Device].VRFs, routes) {
			return true
		}
		sp := uplink.Switchport
		return sp != nil && (sp.PVID.Value == vlan || sp.Tagged.Value.Has(vlan))
	})
}

// lackOfUplink holds a port against the first RDMA frames that a NIC sends. It gives "" if it would keep them lossless.
func (p *Pass) lackOfUplink(e model.End, priority uint8) (lack string, origin *model.Origin, fixes []model.Fix) {
	port := p.Fabric.Port(e)
	if !port.PFC.On().Has(priority) && !usesGlobalPause(port) {
		return fmt.Sprintf("has no PFC for priority %d", priority), port.PFC.Sends.Origin, p.enablePFC(e, priority)
	}
	first := slices.IndexFunc(p.Survey.Data.Hops, func(hop *survey.Hop) bool { return hop.Lossless && p.Fabric.IsHost(hop.From) })
	if first < 0 || usesGlobalPause(port) {
		return "", nil, nil
	}
	hop := p.Survey.Data.Hops[first]
	marking := hop.Marking
	if i := p.Fabric.Devices[e.Device].Carrier(port.Name); i != nil && i.Switchport == nil {
		marking.Tagged = false
	}
	if marking.DSCP != 0 && !port.PFC.On().Has(forward.Classify(&port.Classifier, layerOf(marking)).Value) {
		return fmt.Sprintf("does not take DSCP %d for a lossless priority", marking.DSCP), port.Classifier.Trust.Origin,
			fixAt(e, trustDSCP(&port.Classifier, marking.DSCP, priority)...)
	}
	if payload := p.Fabric.Port(hop.From).NIC.Payload.Value; port.MTU.Value <= payload {
		return fmt.Sprintf("has an MTU too small for %d bytes of payload", int64(payload)), port.MTU.Origin, fixAt(e, model.SetMTU{MTU: p.Fabric.Port(hop.To).MTU.Value})
	}
	return "", nil, nil
}

// hostsAreOnKnownSwitches says that there are RDMA NICs, and that none is on a switch without a config.
func (p *Pass) hostsAreOnKnownSwitches() bool {
	nics := p.Fabric.RDMANICs()
	return len(nics) > 0 && !slices.ContainsFunc(nics, func(nic model.End) bool {
		peer, cabled := p.Fabric.Peer(nic)
		return !cabled || !p.configured(peer.Device)
	})
}

const noPFCAtAll = "no PFC at all"

// reportNoPFCAtAll needs no path: wherever hosts are put on such switches, their RDMA is lossy.
func (p *Pass) reportNoPFCAtAll() bool {
	var switches []*model.Device
	for _, d := range p.Fabric.Devices {
		if d.Kind != model.Switch || !p.configured(d.ID) && p.hostsAreOnKnownSwitches() {
			continue
		}
		if !p.configured(d.ID) || slices.ContainsFunc(d.Ports, func(port *model.Port) bool { return port.PFC.On() != 0 || usesGlobalPause(port) }) {
			return false
		}
		switches = append(switches, d)
	}
	// An unread line may be the one that turns it on.
	if slices.ContainsFunc(p.Fabric.Unread, func(line model.UnreadLine) bool { return line.Matters && line.QoS }) {
		return false
	}
	for _, d := range switches {
		if len(d.Ports) == 0 {
			return false
		}
	}
	for _, d := range switches {
		p.Report(Finding{
			Severity: diag.Error, Loss: UnderCongestion, Place: p.On(d.ID, d.Origin), Cause: noPFCAtAll,
			Message: fmt.Sprintf("no port of %s has PFC, so RDMA is lossy wherever its hosts are", d.Name),
			Fixes:   advise("turn PFC on for RDMA's priority on every port that it crosses"),
		})
	}
	return len(switches) > 0
}
