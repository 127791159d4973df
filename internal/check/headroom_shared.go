package check

import (
	"fmt"
	"slices"

	"github.com/sluice-fabric/sluice/internal/base/diag"
	"github.com/sluice-fabric/sluice/internal/check/buffers"
	"github.com/sluice-fabric/sluice/internal/check/survey"
	"github.com/sluice-fabric/sluice/internal/check/witness"
	"github.com/sluice-fabric/sluice/internal/model"
)

// overflowsSharedHeadroom says that a queue's inputs, in an ordinary incast, need more than the pool has.
func (p *Pass) overflowsSharedHeadroom(o *buffers.EgressQueue) bool {
	pool := p.Fabric.Devices[o.From.Device].Buffer.SharedHeadroom.Value
	if pool == 0 {
		return false
	}
	load := p.Buffers.IncastAt(o)
	// A pool too small for one port is reported at that port.
	failsAlone := slices.ContainsFunc(load.Inputs, func(hop *survey.Hop) bool { return p.Buffers.PauseLoopOf(hop).Needed() > pool })
	return load.Headroom > pool && !failsAlone
}

func (p *Pass) reportSharedHeadroom(o *buffers.EgressQueue) {
	d, load := p.Fabric.Devices[o.From.Device], p.Buffers.IncastAt(o)
	pool := d.Buffer.SharedHeadroom
	var doubt Doubt
	if isAssumed(pool.Origin) && isAssumed(d.Platform.Origin) {
		doubt = Doubt{
			"the shared headroom of " + d.Name + " is that of a model which is only a guess",
			fmt.Sprintf("state it in sluice.yaml, as in devices: {%q: {platform: %s}}, or with `shared-headroom`", d.Name, d.Platform.Value),
		}
	}
	p.Report(Finding{
		Doubt: doubt, Severity: diag.Error, Loss: UnderCongestion, Place: p.At(o.From, pool.Origin), Cause: fmt.Sprint("shared ", pool.Value), Hops: o.Hops,
		Message: fmt.Sprintf("%s shares %d bytes of headroom, but an incast to %s pauses %d ports at once, which need %d",
			d.Name, int64(pool.Value), p.Fabric.Port(o.From).Name, len(load.Inputs), int64(load.Headroom)),
		Detail: []string{fmt.Sprintf("full frames: %d bytes arrive after the pauses, and %d leave meanwhile",
			int64(load.Headroom+load.Drained), int64(load.Drained))},
		Fixes: p.growSharedHeadroom(d.ID), Stage: func() *witness.Witness { return p.Stage.SharedHeadroom(o) },
	})
}

// growSharedHeadroom makes the pool hold full frames on all ports at once, and the worst case on any one.
func (p *Pass) growSharedHeadroom(d model.DeviceID) []model.Fix {
	load := p.Buffers.Load(d)
	return fixOn(d, model.SetSharedHeadroom{Headroom: max(load.FullFrames, load.WorstHeadroom)})
}
