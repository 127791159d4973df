package check

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/sluice-fabric/sluice/internal/base/diag"
	"github.com/sluice-fabric/sluice/internal/check/survey"
	"github.com/sluice-fabric/sluice/internal/check/witness"
	"github.com/sluice-fabric/sluice/internal/forward"
	"github.com/sluice-fabric/sluice/internal/model"
)

var unreachable = &Rule{
	ID: "unreachable",
	Doc: prose(`RDMA between two NICs that should reach each other is dropped on some path.

Two NICs should reach each other when they share a VRF on one connected fabric, or
when a policy says so. The finding names the device that drops, and why: no route,
no neighbour, a VLAN that is not allowed, an ACL, a link that is down, or a loop.
One bad path among equal ones is enough, since some queue pairs hash onto it.
This is an error, as is a looped VLAN that no spanning tree breaks.

A host routes as Linux does for RoCE: by its rules, and only by the NIC's own interface.
It is also an error if a host's sysctls keep a NIC from answering ARP for its address,
or let another NIC answer for it.

A NIC that shares its VRF with no other is a warning: nothing about it is checked.

On InfiniBand the pairs are the adapters of one subnet that share a partition. All
that one switch loses for one cause, such as missing table entries, is one finding.

Fix: follow the pair with ´sluice trace´, and mend the line that it ends at. If
they are meant to be apart, say so in a policy, or give one ´rdma: false´.`),
	FollowsPaths: true,
	Run: func(p *Pass) {
		for _, drop := range p.withoutMirrors(p.dropsOnRails()) {
			switch drop.Cause {
			case forward.RoCEv1Routed:
			case forward.UnsupportedDevice:
				p.doubts = append(p.doubts, p.doubtOfSwitch(p.unreadableAt(drop.At)))
			default:
				p.reportDrop(drop)
			}
		}
		for _, loop := range p.Survey.Data.Loops {
			p.Report(Finding{
				Severity: diag.Error, Loss: Regardless, Place: p.On(loop.Device, loop.Interface.Origin), Cause: "storm", Hops: []*survey.Hop{loop.Hop},
				Message: fmt.Sprintf("%s closes a loop that no spanning tree breaks, so the first broadcast starts a storm", loop.Interface.Name),
				Fixes:   fixOn(loop.Device, model.Advice("run spanning tree, bond the parallel links, or route between the switches")),
			})
		}
		p.reportLonely()
		p.reportLonelyFunctions()
		unreachableLIDs(p)
	},
}

// withoutMirrors blames a switch that has no route to most NICs, and not also the others, which have none to its own.
func (p *Pass) withoutMirrors(drops []*survey.Drop) []*survey.Drop {
	if len(drops) < 2 {
		return drops
	}
	nics, stranded := len(p.Fabric.RDMANICs()), map[model.DeviceID]bool{}
	for _, drop := range drops {
		stranded[drop.At.Device] = stranded[drop.At.Device] || losesMost(drop, nics)
	}
	isElsewhere := func(nic model.End) bool {
		peer, _ := p.Fabric.Peer(nic)
		return !stranded[peer.Device]
	}
	return slices.DeleteFunc(slices.Clone(drops), func(drop *survey.Drop) bool {
		return drop.Cause == forward.NoRoute && !stranded[drop.At.Device] && len(drop.Receivers) > 0 && !slices.ContainsFunc(drop.Receivers, isElsewhere)
	})
}

// losesMost says that a switch lacks routes to most NICs, so that the fault is its own and not theirs.
func losesMost(drop *survey.Drop, nics int) bool {
	return drop.Cause == forward.NoRoute && 2*len(drop.Receivers) > nics
}

// isCutOff says that a switch has no working link to another.
func (p *Pass) isCutOff(id model.DeviceID) bool {
	d := p.Fabric.Devices[id]
	return d.Kind == model.Switch && !slices.ContainsFunc(d.Ports, func(port *model.Port) bool {
		end := model.End{Device: id, Port: port.ID}
		peer, cabled := p.Fabric.Peer(end)
		return cabled && p.Fabric.Up(end) && !p.Fabric.IsHost(peer)
	})
}

var adviceOnDrops = map[forward.Cause]string{
	forward.NoRoute:      "add or announce a route to the receiver",
	forward.NoNeighbor:   "put the sender and its next hop in one VLAN and one subnet",
	forward.VLANFiltered: "carry the VLAN, with the same tagging, at both ends of every link on the way",
	forward.ACLDenied:    "permit UDP port 4791 and ARP or neighbour discovery between the hosts, or state the isolation as a policy",
	forward.TTLExpired:   "correct the routes that form the loop",
	forward.PortBlocked:  "give the VLAN a path that is not blocked",
	forward.LinkDown:     "bring the link up, or give the traffic another path",
	forward.Misdelivered: "give each host an address of its own",
}

// particulars are the words of a drop's detail that differ from place to place: names, addresses and numbers.
var particulars = regexp.MustCompile(`\S*[\d:]\S*`)

func (p *Pass) reportDrop(drop *survey.Drop) {
	var why []Related
	if policy := p.Survey.Pairs.Implying(drop.Sample.From, drop.Sample.To); policy != nil {
		why = related(policy.Text, policy.Origin)
	}
	f := Finding{
		Severity: diag.Error, Loss: Regardless, Place: p.At(drop.At, drop.Origin, p.Fabric.Port(drop.At).Origin),
		Cause:   particulars.ReplaceAllString(drop.Detail, "*"),
		Message: fmt.Sprintf("%s cannot reach %s%s: %s", p.Fabric.Name(drop.Sample.From), p.Fabric.Name(drop.Sample.To), overIPv6(drop.Sample.IPv6), drop.Detail),
		Hosts:   p.cutOff(drop), Fixes: advise(adviceOnDrops[drop.Cause]), Related: why,
		Stage: func() *witness.Witness { return p.Stage.Refusal(drop) }, Doubt: p.doubtOfDrop(drop), drop: drop,
	}
	if peer, _ := p.Fabric.Peer(drop.Sample.To); drop.Cause == forward.NoRoute && peer.Device != drop.At.Device && p.isCutOff(drop.At.Device) {
		f.Detail, f.Fixes = []string{p.nameOf(drop.At.Device) + " has no working link to another switch"}, advise("cable its uplinks, or bring them up")
	}
	p.blameKernel(&f, drop)
	p.Report(f)
}

func overIPv6(ipv6 bool) string {
	if ipv6 {
		return " over IPv6"
	}
	return ""
}

// cutOff names the senders or the receivers of what is dropped, whichever are fewer.
func (p *Pass) cutOff(drop *survey.Drop) []string {
	if senders := append(p.Survey.Senders(drop.Hops), drop.Senders...); len(senders) <= len(drop.Receivers) {
		return p.hostNames(senders)
	}
	return p.hostNames(drop.Receivers)
}

func (p *Pass) reportLonely() {
	if p.failure != nil || p.Survey.Pairs.Count() == 0 {
		return
	}
	for _, nic := range p.Survey.Pairs.Lonely() {
		if peer, _ := p.Fabric.Peer(nic); p.Fabric.Devices[peer.Device].Unsupported {
			continue
		}
		p.Report(Finding{
			Severity: diag.Warning, Place: p.At(nic, p.Fabric.Port(nic).Origin), Cause: "lonely", Hosts: p.hostNames([]model.End{nic}),
			Message: fmt.Sprintf("%s is paired with no other RDMA NIC, so nothing about it was checked", p.Fabric.Name(nic)),
			Fixes:   advise("correct its address, VLAN or VRF, or give it `rdma: false`"),
		})
	}
}
