package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sluice-fabric/sluice/internal/base/lists"
	"github.com/sluice-fabric/sluice/internal/model"
)

// A Scope says what a verdict is about, and what it is not.
type Scope struct {
	LeftOut    []LeftOut
	Boundaries []Boundary
	HostsMust  []Requirement
}

// LeftOut is a cabled NIC that was not checked.
type LeftOut struct {
	NIC, Why string
}

// A Boundary is what sluice knows nothing beyond, and no RDMA in scope needs.
type Boundary struct {
	What  string
	Names []string
}

// A Requirement is what some hosts were assumed to be set to.
type Requirement struct {
	Hosts    []string
	Settings string
}

func (p *Pass) scope() Scope {
	var s Scope
	index := map[string]int{}
	for nic := range p.Fabric.CabledNICs() {
		port := p.Fabric.Port(nic)
		switch rdma := port.NIC.RDMA; {
		case !rdma.Value && rdma.Origin.InFile():
			s.LeftOut = append(s.LeftOut, LeftOut{p.Fabric.Name(nic), "`rdma: false` at " + rdma.Origin.String()})
		case !rdma.Value && rdma.IsSet():
			s.LeftOut = append(s.LeftOut, LeftOut{p.Fabric.Name(nic), rdma.Origin.Note})
		case rdma.Value && port.IB == nil:
			settings := assumedSettings(p.Fabric.Devices[nic.Device], port)
			if _, known := index[settings]; !known && settings != "" {
				index[settings], s.HostsMust = len(s.HostsMust), append(s.HostsMust, Requirement{Settings: settings})
			}
			if k, known := index[settings]; known {
				s.HostsMust[k].Hosts = append(s.HostsMust[k].Hosts, p.nameOf(nic.Device))
			}
		}
	}
	for k := range s.HostsMust {
		s.HostsMust[k].Hosts = lists.Distinct(s.HostsMust[k].Hosts)
	}
	s.Boundaries = p.boundaries()
	return s
}

// assumedSettings lists those of a NIC that were made to suit its switch.
func assumedSettings(d *model.Device, port *model.Port) string {
	var settings []string
	add := func(origin *model.Origin, format string, args ...any) {
		if isAssumed(origin) {
			settings = append(settings, fmt.Sprintf(format, args...))
		}
	}
	if port.PFC.On() != 0 {
		add(port.PFC.Sends.Origin, "run PFC on priority %v", port.PFC.On())
	} else if usesGlobalPause(port) {
		add(port.SendsGlobalPause.Origin, "run global pause")
	}
	add(port.Classifier.Trust.Origin, "trust %v", port.Classifier.Trust.Value)
	const ecnCapable = 2
	if data := port.NIC.Data; port.Classifier.Trust.Value == model.TrustPCP {
		add(data.PCP.Origin, "mark RDMA with PCP %d", data.PCP.Value)
	} else {
		add(data.DSCP.Origin, "mark RDMA with DSCP %d (ToS %d)", data.DSCP.Value, data.DSCP.Value<<2|ecnCapable)
		mapped := port.Classifier.FromDSCP.Lookup(data.DSCP.Value)
		if stock := (*model.DSCPMap)(nil).Lookup(data.DSCP.Value); mapped.Value != stock.Value {
			add(mapped.Origin, "map that DSCP to priority %d", mapped.Value)
		}
	}
	if i := d.Interface(port.NIC.Interface.Value); i != nil && i.Kind == model.SubInterface {
		add(i.VLAN.Origin, "tag VLAN %d", i.VLAN.Value)
	}
	if cable := port.NIC.CableLength; cable.Origin == model.SuitedCable {
		add(cable.Origin, "have headroom for %v of cable", cable.Value)
	}
	add(port.MTU.Origin, "have an MTU of at most %d", int64(port.MTU.Value))
	return strings.Join(settings, ", ")
}

func (p *Pass) boundaries() []Boundary {
	unreadable := Boundary{What: "switches without a readable config, which no RDMA path needs"}
	adrift := Boundary{What: "switches that no link reaches"}
	for _, d := range p.Fabric.Devices {
		switch {
		case d.Kind == model.Switch && !isCabled(d) && len(p.Fabric.Links) > 0:
			adrift.Names = append(adrift.Names, d.Name)
		case d.Unsupported && !p.reach().devices[d.ID]:
			unreadable.Names = append(unreadable.Names, d.Name)
		}
	}
	uplinks := Boundary{What: "uplinks whose far ends are not known, so that only their own PFC, trust and MTU are checked"}
	for _, e := range p.Fabric.Uplinks {
		uplinks.Names = append(uplinks.Names, p.Fabric.Name(e))
	}
	lines := Boundary{What: "lines that were not read, and can touch no RDMA path"}
	for _, line := range p.Fabric.Doubtful() {
		if d := p.reach().byName[line.Device]; !p.reach().isTouchedBy(&line) && !d.Unsupported {
			lines.Names = append(lines.Names, fmt.Sprintf("%s:%d", line.Pos.File, line.Pos.Line))
		}
	}
	lines.Names = lists.Distinct(lines.Names)
	return slices.DeleteFunc([]Boundary{unreadable, adrift, uplinks, lines}, func(b Boundary) bool { return len(b.Names) == 0 })
}
