package fabric

import (
	"slices"

	"github.com/sluice-fabric/sluice/internal/base/parallel"
	"github.com/sluice-fabric/sluice/internal/control/dcbx"
	"github.com/sluice-fabric/sluice/internal/fabric/buffers"
	"github.com/sluice-fabric/sluice/internal/input/manifest"
	"github.com/sluice-fabric/sluice/internal/model"
	"github.com/sluice-fabric/sluice/internal/model/platform"
)

// siteOf gives a port's site, or without a port the device's.
func (b *builder) siteOf(n *node, p *model.Port) *platform.Site {
	s := platform.Site{Device: n.device}
	if p != nil {
		s = platform.SiteOf(b.model, model.End{Device: n.device.ID, Port: p.ID})
	}
	s.Replaced = func(key string, old, by *model.Origin) {
		if !b.isStated(old) {
			n.diags.Warnf(by.Pos, "%q replaces the setting at %v", key, old).Hintf("the twin now differs from %s; change its own file instead", n.name)
		}
	}
	return &s
}

// settlePorts gives every setting its value: from the manifest, else the config, else the profile.
func (b *builder) settlePorts() {
	// Hosts come second, as they may suit their switch ports.
	for _, kind := range []model.Kind{model.Switch, model.Host} {
		b.eachNode(kind, func(n *node) {
			for i, p := range n.device.Ports {
				b.settlePort(n, &n.ports[i], b.siteOf(n, p))
			}
		})
	}
	for _, n := range b.nodes {
		b.model.Unread, n.masked = append(b.model.Unread, n.masked...), nil
	}
	b.takeLinksDown()
	dcbx.Negotiate(b.model)
	parallel.Each(b.nodes, func(n *node) {
		if !buffers.CheckPorts(n.device, &n.diags) {
			return
		}
		for i, p := range n.device.Ports {
			apply(platform.ClassStage, b.siteOf(n, p), n.ports[i].entries, n.ports[i].profiles)
		}
		buffers.Settle(n.device, &n.diags)
	})
}

func apply(stage platform.Stage, site *platform.Site, entries []*manifest.Entry, profiles []*platform.Profile) {
	for _, e := range entries {
		e.Settings.Override(stage, site)
	}
	for _, p := range profiles {
		p.Fill(stage, site)
	}
}

func (n *node) chooseProfiles() {
	for i, p := range n.device.Ports {
		n.ports[i].profiles = n.profiles
		if n.kind == model.Switch {
			continue
		}
		n.ports[i].profiles = nil
		if p.IB != nil {
			p.NIC.Profile.Fill(defaultAdapter)
			n.ports[i].profiles = append(n.ports[i].profiles, platform.InfiniBandPort())
		}
		p.NIC.Profile = lastSet(n.ports[i].entries, profileOf).Or(p.NIC.Profile).Or(defaultNIC)
		profile, err := platform.Lookup(model.Host, p.NIC.Profile.Value)
		if err != nil {
			p.NIC.Profile = defaultNIC
			profile, _ = platform.Lookup(model.Host, defaultNIC.Value)
		}
		n.ports[i].profiles = append(n.ports[i].profiles, profile)
	}
}

func (b *builder) settlePort(n *node, state *portState, site *platform.Site) {
	if site.Peer == nil {
		apply(platform.SpeedStage, site, nil, state.profiles)
		site.Speed = site.Port.Speed.Value
	}
	b.overridePort(n, state.entries, site)
	if n.config != nil || len(n.hostFiles) > 0 {
		b.overrideInterfaces(n.device, site.Port)
	}
	if n.kind == model.Host && site.Port.IB == nil {
		b.suitSwitchPort(n, site.Port)
	} else if n.kind == model.Host {
		site.Port.NIC.RDMA.Fill(everyAdapter)
	}
	apply(platform.PortStage, site, nil, state.profiles)
}

// overrideInterfaces carries a port's `mtu` and `shutdown` keys to the interfaces on it, which have their own.
func (b *builder) overrideInterfaces(d *model.Device, p *model.Port) {
	mtu, shutdown := b.isStated(p.MTU.Origin), b.isStated(p.Shutdown.Origin)
	if !mtu && !shutdown {
		return
	}
	carriers := []string{p.Name}
	for _, i := range d.Interfaces {
		if slices.Contains(i.Members, p.Name) {
			carriers = append(carriers, i.Name)
		}
	}
	for _, i := range d.Interfaces {
		if mtu && (slices.Contains(carriers, i.Name) || slices.Contains(carriers, i.Parent)) {
			i.MTU = p.MTU
		}
		if shutdown && i.Name == p.Name {
			i.Down = p.Shutdown
		}
	}
}

// isStated says that a value comes from an entry of the manifest or the scenario.
func (b *builder) isStated(o *model.Origin) bool { return o.InFile() && b.stated[o.Pos.File] }

func (b *builder) takeLinksDown() {
	for id := range b.model.Links {
		link := &b.model.Links[id]
		for _, end := range link.Ends {
			if shutdown := b.model.Port(end).Shutdown; shutdown.Value {
				link.Down = shutdown
			}
		}
		b.takeReportedDown(link)
		if origin, down := b.LinksDown[model.LinkID(id)]; down {
			link.Down = model.Set(true, origin).Or(model.Set(true, link.Origin))
		}
	}
}
