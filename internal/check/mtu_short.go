package check

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/sluice-fabric/sluice/internal/base/diag"
	"github.com/sluice-fabric/sluice/internal/base/unit"
	"github.com/sluice-fabric/sluice/internal/check/survey"
	"github.com/sluice-fabric/sluice/internal/check/witness"
	"github.com/sluice-fabric/sluice/internal/model"
	"github.com/sluice-fabric/sluice/internal/wire"
)

var mtuShort = &Rule{
	ID: "mtu-short",
	Doc: prose(`A full RDMA packet is longer than some MTU on its path.

RoCE neither fragments nor discovers the path's MTU, so small messages pass and
large ones hang. The packet that is tried is the first of a write, at the smaller
of the two NICs' RDMA MTUs, with any VXLAN headers. This is an error.

It is also an error where NICs that should reach each other have different RDMA MTUs
and their files show programs that connect by RDMA-CM, which imposes the MTU of the end
that connects. Otherwise that is a warning: NCCL picks the smaller, but not all do.

Fix: raise the MTU to the size given, or lower the hosts' RDMA MTU.`),
	FollowsPaths: true,
	Run: func(p *Pass) {
		for _, hop := range p.Survey.Data.Hops {
			if hop.Short != nil {
				p.reportShortMTU(hop)
			}
		}
		p.warnOfMixedPayloads()
		p.compareFunctions()
	},
}

func (p *Pass) reportShortMTU(hop *survey.Hop) {
	short := hop.Short
	needed := short.Frame - wire.EthernetLen - wire.FCSLen
	if hop.Tagged {
		needed -= wire.TagLen
	}
	at := hop.From
	if from, to := p.Fabric.Port(hop.From).MTU, p.Fabric.Port(hop.To).MTU; to.Origin == short.Limit.Origin && to.Value < from.Value {
		at = hop.To
	}
	what := fmt.Sprintf("an RDMA payload of %d bytes needs an MTU of %d", int64(short.Payload), int64(needed))
	if short.Tunnelled {
		what += " with VXLAN"
	}
	what += fmt.Sprintf(", but only %d get through", int64(needed-short.Frame+short.Limit.Value))
	p.Report(Finding{
		Severity: diag.Error, Loss: Regardless, Place: p.At(at, short.Limit.Origin, p.Fabric.Port(at).Origin), Cause: what, Hops: []*survey.Hop{hop},
		Message: fmt.Sprintf("%s from %s to %s", what, p.Fabric.Name(hop.From), p.Fabric.Name(hop.To)),
		Related: []Related{{"the RDMA MTU is set here", p.Fabric.Port(short.Sample.From).NIC.Payload.Origin}},
		Fixes:   p.raiseMTUs(hop, needed), Stage: func() *witness.Witness { return p.Stage.LongFrame(hop) },
	})
}

func (p *Pass) raiseMTUs(hop *survey.Hop, needed unit.Bytes) (fixes []model.Fix) {
	isShort := func(mtu model.Setting[unit.Bytes]) bool { return 0 < mtu.Value && mtu.Value < needed }
	for _, e := range [...]model.End{hop.From, hop.To} {
		if isShort(p.Fabric.Port(e).MTU) {
			fixes = append(fixes, fixAt(e, model.SetMTU{MTU: needed})...)
		}
	}
	d, owner := p.Fabric.Devices[hop.From.Device], p.Network.Bridging.Owner(hop.From)
	for _, i := range d.Interfaces {
		own := i == owner.Interface
		limits := own || i.MTU.Origin == hop.Short.Limit.Origin && (i.Kind == model.SVI || i.Parent == owner.Name)
		if limits && isShort(i.MTU) && (i.Kind != model.Physical || !isShort(p.Fabric.Port(hop.From).MTU)) {
			fixes = append(fixes, fixOn(d.ID, model.SetMTU{Interface: i.Name, MTU: needed})...)
		}
	}
	return fixes
}

// warnOfMixedPayloads reports the NICs that are behind the largest RDMA MTU of those that they are paired with.
func (p *Pass) warnOfMixedPayloads() {
	payload := func(nic model.End) model.Setting[unit.Bytes] { return p.Fabric.Port(nic).NIC.Payload }
	for nics, partners := range p.Survey.Pairs.All() {
		if len(partners) == 0 {
			continue
		}
		largest := slices.MaxFunc(partners, func(a, b model.End) int {
			if payload(a).Value == payload(b).Value && p.Fabric.Port(a).NIC.UsesCM != nil && p.Fabric.Port(b).NIC.UsesCM == nil {
				return 1 // the graver case
			}
			return cmp.Compare(payload(a).Value, payload(b).Value)
		})
		for _, nic := range nics {
			own, most := payload(nic), payload(largest)
			if own.Value >= most.Value {
				continue
			}
			has := "has"
			if !most.Origin.InFile() && !p.Fabric.Port(largest).MTU.Origin.InFile() {
				has = "is assumed to have"
			}
			f := Finding{
				Severity: diag.Warning, Place: p.At(nic, own.Origin, p.Fabric.Port(nic).MTU.Origin), Cause: fmt.Sprint(own.Value, " and ", most.Value),
				Message: fmt.Sprintf("%s has an RDMA MTU of %d, but %s %s %d", p.Fabric.Name(nic), int64(own.Value), p.Fabric.Name(largest), has, int64(most.Value)),
				Hosts:   p.hostNames([]model.End{nic}), Fixes: advise("give all hosts the same MTU"),
			}
			if p.Fabric.Port(nic).IB == nil && p.Fabric.Devices[nic.Device].Source.HasFiles {
				f.Fixes = fixAt(nic, model.SetRDMAMTU{Payload: most.Value})
			}
			if cm := cmp.Or(p.Fabric.Port(largest).NIC.UsesCM, p.Fabric.Port(nic).NIC.UsesCM); cm != nil && !isAssumed(p.Fabric.Port(nic).MTU.Origin) {
				f.Severity, f.Loss, f.Related = diag.Error, Regardless, related("programs connect by RDMA-CM", cm)
				f.Detail = []string{"RDMA-CM takes the MTU of the end that connects, so full packets from the larger end are dropped"}
			}
			p.Report(f)
		}
	}
}
