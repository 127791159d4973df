package check

import (
	"cmp"
	"slices"

	"github.com/sluice-fabric/sluice/internal/base/diag"
	"github.com/sluice-fabric/sluice/internal/check/survey"
	"github.com/sluice-fabric/sluice/internal/check/witness"
	"github.com/sluice-fabric/sluice/internal/control/bridge"
	"github.com/sluice-fabric/sluice/internal/forward"
	"github.com/sluice-fabric/sluice/internal/model"
)

// reportFault reports a fault of the network as a warning, or as an error if RDMA is dropped where it would show.
func (p *Pass) reportFault(f Finding, symptom *survey.Drop) {
	f.Severity = diag.Warning
	if symptom != nil {
		f.Severity, f.Loss, f.drop = diag.Error, Regardless, symptom
		f.Detail = append(f.Detail, "RDMA is dropped: "+symptom.Detail)
		f.Hosts, f.Doubt = p.cutOff(symptom), p.doubtOfDrop(symptom)
		f.Stage = func() *witness.Witness { return p.Stage.Refusal(symptom) }
	}
	p.Report(f)
}

// dropOn finds RDMA that one of some devices drops for a cause, or gives nil.
func (p *Pass) dropOn(cause forward.Cause, devices ...model.DeviceID) *survey.Drop {
	return p.findDrop(func(d *survey.Drop) bool { return d.Cause == cause && slices.Contains(devices, d.At.Device) })
}

func (p *Pass) findDrop(matches func(*survey.Drop) bool) *survey.Drop {
	if k := slices.IndexFunc(p.Survey.Data.Drops, matches); k >= 0 {
		return p.Survey.Data.Drops[k]
	}
	return nil
}

// atInterface is At for an interface, which may be a bond or an SVI.
func (p *Pass) atInterface(i *bridge.Interface, blame ...*model.Origin) Place {
	place := p.On(i.Device, append(blame, i.Origin)...)
	place.Port = i.Name
	return place
}

func (p *Pass) nameOf(d model.DeviceID) string { return p.Fabric.Devices[d].Name }

// configured says that a device is a switch whose own config was read.
func (p *Pass) configured(id model.DeviceID) bool {
	d := p.Fabric.Devices[id]
	return d.Kind == model.Switch && !d.Unsupported && !d.ShortestPath
}

// farEnds gives the ports that an interface is cabled to, whether or not the links are up.
func (p *Pass) farEnds(i *bridge.Interface) (ends []model.End) {
	d, names := p.Fabric.Devices[i.Device], []string{i.Name}
	switch parent := p.Network.Bridging.Interface(i.Device, i.Parent); {
	case i.Kind == model.Bond:
		names = i.Members
	case i.Kind == model.SubInterface && parent != nil && parent.Kind != model.SubInterface:
		return p.farEnds(parent)
	}
	for _, name := range names {
		if port := d.Port(name); port != nil && port.Link != model.NoLink {
			far, _ := p.Fabric.Peer(model.End{Device: d.ID, Port: port.ID})
			ends = append(ends, far)
		}
	}
	return ends
}

// related leaves out an origin that says nothing.
func related(note string, origins ...*model.Origin) []Related {
	if origin := model.BestOrigin(origins...); origin != nil {
		return []Related{{note, origin}}
	}
	return nil
}

// adviseOn is a fix in words for one device.
func adviseOn(d model.DeviceID, text string) []model.Fix { return fixOn(d, model.Advice(text)) }

// blameCauses moves the blame for a missing route, which no line of its own has, to the fault that another rule found behind it.
func (p *Pass) blameCauses() {
	nics, causes := len(p.Fabric.RDMANICs()), map[*survey.Drop]*Finding{}
	var anyCause *Finding
	for _, f := range p.occurrences {
		if f.drop != nil && f.Rule != unreachable.ID && f.Origin.InFile() {
			causes[f.drop], anyCause = cmp.Or(causes[f.drop], f), cmp.Or(anyCause, f)
		}
	}
	for _, f := range p.occurrences {
		if f.drop == nil || f.Rule != unreachable.ID || f.drop.Cause != forward.NoRoute {
			continue
		}
		if d := p.Fabric.Devices[f.drop.At.Device]; d.Kind == model.Host || f.Origin != d.Origin && f.Origin != p.Fabric.Port(f.drop.At).Origin {
			continue
		}
		if cause := cmp.Or(causes[f.drop], anyCause); cause != nil {
			f.Origin = cause.Origin
		} else if losesMost(f.drop, nics) || p.isCutOff(f.drop.At.Device) {
			f.Origin = model.BestOrigin(p.announcerOf(f.drop.Sample.From), f.Origin)
		} else {
			f.Origin = model.BestOrigin(p.announcerOf(f.drop.Sample.To), f.Origin)
		}
	}
}

// announcerOf gives the routing protocol that should tell others of a NIC's subnet, or nil.
func (p *Pass) announcerOf(nic model.End) *model.Origin {
	peer, _ := p.Fabric.Peer(nic)
	for _, vrf := range p.Fabric.Devices[peer.Device].VRFs {
		if vrf.BGP != nil {
			return vrf.BGP.Origin
		}
		if len(vrf.OSPF) > 0 {
			return vrf.OSPF[0].Origin
		}
	}
	return nil
}
