package check

import (
	"fmt"

	"github.com/sluice-fabric/sluice/internal/base/diag"
	"github.com/sluice-fabric/sluice/internal/base/unit"
	"github.com/sluice-fabric/sluice/internal/check/buffers"
	"github.com/sluice-fabric/sluice/internal/check/survey"
	"github.com/sluice-fabric/sluice/internal/check/witness"
	"github.com/sluice-fabric/sluice/internal/model"
)

var headroomShort = &Rule{
	ID: "headroom-short",
	Doc: prose(`A lossless priority has too little headroom for what arrives after it pauses.

A pause takes time to act: the port's own latency, the pause frame, the cable both
ways, and the peer's response. All that the peer sends meanwhile must fit in the
headroom, in whole cells. The finding shows this sum, the bytes missing and the
longest cable that would be safe.

It is an error where a stream of full RDMA frames overflows the headroom. It is a
warning, with the margin, where only the worst case does: packets of the size that
wastes most of a cell, the slowest peer that IEEE 802.3 allows, and a pause that
waits behind a frame of the MTU. Vendors size for less than that on purpose.

A shared headroom pool is an error where an ordinary incast overflows it: every
input of one queue sends full frames, and all pause at once. A pool that holds
that, but not the worst case on every port, is named by the verdict.

Pauses so short that each lapses before it is renewed are an error. It is a warning
where one lapses only if the next must wait behind a long frame.

Fix: raise the headroom or the configured cable length, or use a shorter cable.`),
	FollowsPaths: true,
	Run: func(p *Pass) {
		overflows := map[model.DeviceID]bool{}
		for _, o := range p.Buffers.EgressQueues() {
			if p.overflowsSharedHeadroom(o) {
				overflows[o.From.Device] = true
				p.reportSharedHeadroom(o)
			}
		}
		for _, hop := range p.Survey.Data.Hops {
			if hop.Lossless {
				p.judgeHeadroom(hop, overflows[hop.To.Device])
				p.judgePauseTime(hop)
				p.doubtDeepBuffer(hop)
			}
		}
		for _, d := range p.Fabric.Devices {
			if shared := d.Buffer.SharedHeadroom.Value; shared > 0 && p.Buffers.Load(d.ID).Headroom > shared {
				p.Caveat(Caveat{SharedHeadroomCaveat, "so many ports pause at once that they exhaust their shared headroom", []string{d.Name}})
			}
		}
	},
}

// judgeHeadroom does not warn of the worst case for a shared pool that already has an error.
func (p *Pass) judgeHeadroom(hop *survey.Hop, poolOverflows bool) {
	loop, headroom := p.Buffers.PauseLoopOf(hop), p.Buffers.HeadroomOf(hop)
	has, needed, worst := headroom.Value/loop.Cell*loop.Cell, loop.Needed(), loop.WorstCase()
	if has >= worst || has >= needed && poolOverflows && headroom != p.Buffers.Ingress(hop).Headroom {
		return
	}
	port := p.Fabric.Port(hop.To)
	f := Finding{
		Loss: UnderCongestion, Place: p.At(hop.To, headroom.Origin, port.PFC.Sends.Origin), Hops: []*survey.Hop{hop},
		Related: []Related{
			{"the headroom", headroom.Origin}, {"the cable's length", p.Buffers.Link(hop).Length.Origin},
			{"the peer's response", p.Fabric.Port(hop.From).PauseResponse.Origin},
		},
		Fixes: fixAt(hop.To, model.SetHeadroom{Priority: hop.Priority, Group: hop.Group, Headroom: max(worst, port.Groups[hop.Group].Headroom.Value)}),
	}
	if shared := p.Fabric.Devices[hop.To.Device].Buffer.SharedHeadroom.Value; 0 < shared && shared < worst {
		f.Fixes = append(f.Fixes, p.growSharedHeadroom(hop.To.Device)...)
	}
	if !p.canSpare(hop.To.Device, worst-p.Buffers.Ingress(hop).Headroom.Value) {
		f.Fixes = advise("use a shorter cable or a lower speed: the switch's buffer cannot spare this much headroom")
	}
	subject := fmt.Sprintf("priority %d of %s has %d bytes of headroom", hop.Priority, p.Fabric.Name(hop.To), int64(has))
	if has < needed {
		f.Severity, f.Cause = diag.Error, fmt.Sprint(has, loop.Speed, loop.Cable)
		f.Message = fmt.Sprintf("%s, %d short of the %d that %v over %v needs; %s",
			subject, int64(needed-has), int64(needed), loop.Speed, loop.Cable, safeCable(loop.LongestCable(has, buffers.PauseLoop.Needed)))
		if lawful := model.LawfulResponse(loop.Speed); loop.Response > lawful {
			f.Message += fmt.Sprintf(", since %s takes %v to obey a pause, where the standard allows %v", p.Fabric.Name(hop.From), loop.Response, lawful)
		}
		f.Stage = func() *witness.Witness {
			if needed-has <= hop.Frame.RoundUp(loop.Cell) {
				return p.Stage.BackUpNarrowly(hop)
			}
			return p.Stage.BackUp(hop, false)
		}
	} else {
		f.Severity, f.Cause = diag.Warning, "worst case"
		f.Message = fmt.Sprintf("%s: %d to spare with full frames, but %d short in the worst case, for which %s",
			subject, int64(has-needed), int64(worst-has), safeCable(loop.LongestCable(has, buffers.PauseLoop.WorstCase)))
	}
	f.Detail = loop.Arithmetic()
	p.Report(f)
}

// canSpare says that a device's pools outlast this much more headroom.
func (p *Pass) canSpare(id model.DeviceID, more unit.Bytes) bool {
	d := p.Fabric.Devices[id]
	var spare unit.Bytes
	for _, pool := range d.Buffer.Ingress {
		spare += pool.Size.Value
	}
	return d.Kind == model.Host || d.Buffer.SharedHeadroom.Value > 0 || more < spare
}

func safeCable(longest unit.Length) string {
	if longest < 1 {
		return "no cable is short enough"
	}
	return fmt.Sprintf("the longest safe cable is %v", longest)
}

// judgePauseTime takes it that a pause is renewed halfway through, after any frame that is being sent.
func (p *Pass) judgePauseTime(hop *survey.Hop) {
	loop, quanta := p.Buffers.PauseLoopOf(hop), p.Fabric.Port(hop.To).PauseQuanta
	wait := loop.Longest + loop.Framing.Pause + 2*loop.Framing.Gap
	least := int(2*wait/unit.QuantumBytes) + 1
	if !quanta.IsSet() || quanta.Value >= least {
		return
	}
	f := Finding{
		Severity: diag.Warning, Loss: UnderCongestion, Place: p.At(hop.To, quanta.Origin), Cause: "quanta", Hops: []*survey.Hop{hop},
		Message: fmt.Sprintf("pauses from %s last %d quanta, so one can lapse while the next waits behind a frame", p.Fabric.Name(hop.To), quanta.Value),
		Fixes:   fixAt(hop.To, model.Advice(fmt.Sprintf("pause for at least %d quanta; 65535 is usual", least))),
	}
	// Even on an idle link, the second half of a pause must outlast the frame that renews it.
	if unit.Bytes(quanta.Value)*unit.QuantumBytes/2 < loop.Framing.Pause+loop.Framing.Gap {
		f.Severity, f.Stage = diag.Error, func() *witness.Witness { return p.Stage.BackUp(hop, false) }
		f.Message = fmt.Sprintf("pauses from %s last %d quanta, so each lapses before the next has been sent", p.Fabric.Name(hop.To), quanta.Value)
	}
	p.Report(f)
}
