package check

import (
	"fmt"
	"slices"

	"github.com/sluice-fabric/sluice/internal/check/survey"
	"github.com/sluice-fabric/sluice/internal/forward"
	"github.com/sluice-fabric/sluice/internal/input/manifest"
	"github.com/sluice-fabric/sluice/internal/model"
)

func (p *Pass) doubtTheInput() {
	for _, d := range p.reach().missing {
		p.doubts = append(p.doubts, p.doubtOfSwitch(d))
	}
	p.doubtRouting("")
	isSettled := slices.ContainsFunc(p.occurrences, func(f *Finding) bool { return f.Cause == noPFCAtAll })
	if p.Pairs == 0 && len(p.reach().missing) == 0 && !isSettled {
		p.Doubt("no two RDMA NICs are meant to reach each other, so there is no path to check", p.stepToPairs())
	}
}

func (p *Pass) doubtRouting(when string) {
	for _, u := range p.Network.Routing.Unsettled {
		p.Doubt(fmt.Sprintf("routing never converges%s: %s", when, u.Detail), fmt.Sprintf("correct the routing policy at %v, so that one route is always preferred", u.Origin))
	}
}

// unreadableAt gives the switch without a config that is at a port, or else at the far end of its cable.
func (p *Pass) unreadableAt(at model.End) *model.Device {
	if peer, cabled := p.Fabric.Peer(at); cabled && !p.Fabric.Devices[at.Device].Unsupported {
		at = peer
	}
	return p.Fabric.Devices[at.Device]
}

func (p *Pass) doubtOfSwitch(d *model.Device) Doubt {
	generic := fmt.Sprintf("take it for an ideal lossless switch by adding to %s: devices: {%q: {}}", manifest.FileName, d.Name)
	doubt := Doubt{Clause: fmt.Sprintf("%s has no config that sluice can read, and RDMA may cross it", d.Name)}
	if d.Source.HasFiles {
		doubt.NextStep = fmt.Sprintf("sluice cannot read %s configs: move that of %s out of the folder, and %s", d.OS, d.Name, generic)
		return doubt
	}
	for _, line := range p.Fabric.Unread {
		if line.Device == d.Name && line.OfUnreadFile {
			doubt.NextStep = fmt.Sprintf("replace %s with the running config of %s%s", line.Pos.File, d.Name, p.likelyCommand(d))
			return doubt
		}
	}
	doubt.NextStep = fmt.Sprintf("save the running config of %s as %[1]s.cfg%s; or %s", d.Name, p.likelyCommand(d), generic)
	return doubt
}

// likelyCommand guesses that a switch runs the OS of its neighbours.
func (p *Pass) likelyCommand(d *model.Device) string {
	for _, port := range d.Ports {
		peer, cabled := p.Fabric.Peer(model.End{Device: d.ID, Port: port.ID})
		if far := p.Fabric.Devices[peer.Device]; cabled && far.Source.ShowConfig != "" {
			return fmt.Sprintf(" (on %s: `%s`)", far.OS, far.Source.ShowConfig)
		}
	}
	return ""
}

// doubtOfDrop is set where the route that a packet lacks may come from a part of the fabric that is not in the folder.
func (p *Pass) doubtOfDrop(drop *survey.Drop) Doubt {
	if drop.Cause != forward.NoRoute && drop.Cause != forward.NoNeighbor {
		return Doubt{}
	}
	d := p.Fabric.Devices[drop.At.Device]
	if missing := p.missingBeside(d.ID); missing != nil {
		return p.doubtOfSwitch(missing)
	}
	if slices.ContainsFunc(p.Fabric.Uplinks, func(e model.End) bool { return e.Device == d.ID }) {
		return Doubt{fmt.Sprintf("%s may have routes from neighbours that are not known", d.Name), stepToCabling(d)}
	}
	return Doubt{}
}

// missingBeside gives a neighbour of a device that has no config though RDMA may cross it, or nil.
func (p *Pass) missingBeside(d model.DeviceID) *model.Device {
	for _, port := range p.Fabric.Devices[d].Ports {
		peer, cabled := p.Fabric.Peer(model.End{Device: d, Port: port.ID})
		if far := p.Fabric.Devices[peer.Device]; cabled && far.Unsupported && p.reach().devices[far.ID] {
			return far
		}
	}
	return nil
}

func stepToCabling(d *model.Device) string {
	return fmt.Sprintf("on %s, save the output of `%s` as %[1]s-lldp.txt, and add the configs of the neighbours that it shows", d.Name, d.Source.ShowNeighbors)
}

// stepToPairs says what a fabric lacks to have two NICs that should reach each other.
func (p *Pass) stepToPairs() string {
	f := p.Fabric
	nics, cabled := f.RDMANICs(), slices.Collect(f.CabledNICs())
	switches := slices.DeleteFunc(slices.Clone(f.Devices), func(d *model.Device) bool { return d.Kind != model.Switch })
	readable := slices.IndexFunc(switches, func(d *model.Device) bool { return d.Source.ShowConfig != "" })
	switch {
	case len(f.Uplinks) > 0 && len(switches) > 1:
		return stepToCabling(f.Devices[f.Uplinks[0].Device])
	case len(nics) > 1:
		return fmt.Sprintf("correct the addresses, VLANs or VRFs that keep %s and %s apart; or, to see why, add to %s: policy: [{hosts: %[1]q, reach: %[2]q}]",
			f.Name(nics[0]), f.Name(nics[1]), manifest.FileName)
	case len(cabled) > 1:
		return fmt.Sprintf("say which NICs carry RDMA, by adding to %s: hosts: {\"*\": {rdma: true}}", manifest.FileName)
	case readable < 0 && len(switches) > 0 && switches[0].Unsupported:
		return p.doubtOfSwitch(switches[0]).NextStep + ", with its `links`"
	case readable < 0:
		return fmt.Sprintf("add the config of the switch that the hosts are on, or list their cables under `links` in %s", manifest.FileName)
	}
	d := switches[readable]
	if !slices.ContainsFunc(d.Interfaces, func(i *model.Interface) bool {
		return i.Switchport != nil || len(i.Addresses) > 0 && i.Kind != model.Loopback
	}) && !slices.ContainsFunc(d.VRFs, func(v *model.VRF) bool { return v.BGP != nil }) {
		return fmt.Sprintf("no port of %s has a VLAN or an address: put the whole output of `%s` on it in place of these files", d.Name, d.Source.ShowConfig)
	}
	if name, why := p.idlePFCPort(d); why != "" {
		return fmt.Sprintf("%s:%s has PFC, but %s, so no host is assumed on it; correct that, or give the whole output of `%s`", d.Name, name, why, d.Source.ShowConfig)
	}
	return fmt.Sprintf("add the configs of the switches that have hosts; or name two hosts' ports in %s: links: [{endpoints: [\"host1:eth0\", \"%s:PORT\"]}, {endpoints: [\"host2:eth0\", \"%[2]s:PORT\"]}]",
		manifest.FileName, d.Name)
}

// idlePFCPort finds a port that is set up for RDMA, and says why it can carry none.
func (p *Pass) idlePFCPort(d *model.Device) (name, why string) {
	for _, port := range d.Ports {
		i := d.Carrier(port.Name)
		switch {
		case port.Link != model.NoLink || port.PFC.On() == 0 || !port.PFC.Sends.Origin.InFile():
		case slices.Contains(p.Fabric.Uplinks, model.End{Device: d.ID, Port: port.ID}):
			return "", "" // the switch is in use, and its hosts are elsewhere
		case name != "":
		case port.Shutdown.Value || i != nil && i.Down.Value:
			name, why = port.Name, "is shut down"
		default:
			name, why = port.Name, "has no address, and no VLAN that the switch has"
		}
	}
	return name, why
}
