package witness

import (
	"cmp"
	"slices"

	"github.com/sluice-fabric/sluice/internal/base/unit"
	"github.com/sluice-fabric/sluice/internal/check/buffers"
	"github.com/sluice-fabric/sluice/internal/check/survey"
	"github.com/sluice-fabric/sluice/internal/input/scenariofile"
	"github.com/sluice-fabric/sluice/internal/model"
	"github.com/sluice-fabric/sluice/internal/wire"
)

// FullQueue sends through as many inputs as overflow the queue, to slow receivers unless they overload its link.
func (s *Stager) FullQueue(o *buffers.EgressQueue) *Witness {
	point := s.dropsAt(o, manyFrames)
	var routes []*survey.Route
	var inputs []*survey.Hop
	backsUp := true
	for _, i := range o.Inputs[:min(len(o.Inputs), mostInputs)] {
		if !i.In.Lossless || len(inputs) > 1 && s.Buffers.Hold(inputs).Together > 2*point {
			continue
		}
		r := s.Survey.RouteThrough(func(r *survey.Route) bool {
			return Delivers(r, i.Out) && !slices.ContainsFunc(routes, func(other *survey.Route) bool { return other.From == r.From })
		}, i.In, i.Out)
		if r == nil {
			r = s.Survey.RouteThrough(func(r *survey.Route) bool { return Delivers(r, i.Out) }, i.In, i.Out)
		}
		if r != nil {
			routes, inputs, backsUp = append(routes, r), append(inputs, i.In), backsUp && s.backsUpTo(i.In)(r)
		}
	}
	switch {
	case s.Buffers.Hold(inputs).Together <= point:
		return cmp.Or(s.stageOverrun(o), s.stageInTurn(routes, inputs, o))
	case backsUp:
		return s.backUp(routes, o.From)
	}
	return s.overloadLink(routes, inputs, o.Hop)
}

// WRED seldom picks a frame low on its curve. These say how far up a witness must get, by how many frames it brings there.
const manyFrames, fewFrames = 0.25, 0.5

// dropsAt is a depth at which a queue is sure to drop.
func (s *Stager) dropsAt(o *buffers.EgressQueue, upTheCurve float64) unit.Bytes {
	point := s.Buffers.DropPointOf(o.Hop, 0)
	if point.ByWRED {
		return point.Bytes + unit.Bytes(upTheCurve*float64(o.Config.WRED.Max.Value-point.Bytes))
	}
	return point.Bytes
}

// stageOverrun is for a queue that an ordinary incast overflows with what arrives after its inputs have paused.
func (s *Stager) stageOverrun(o *buffers.EgressQueue) *Witness {
	routes, inputs := s.stageInputs(o)
	// Each input pauses up to a frame short of its threshold.
	held := s.Buffers.Hold(inputs).Together - unit.Bytes(len(inputs))*o.Frame
	held += s.Buffers.WithinSharedHeadroom(o.From.Device, s.sureOverrun(o, routes, inputs))
	if held <= s.dropsAt(o, fewFrames) || !s.backsUpAll(routes, inputs) {
		return nil
	}
	return s.backUp(routes, o.From)
}

// overloadLink gives nil unless the routes' senders together are faster than the link of out.
func (s *Stager) overloadLink(routes []*survey.Route, inputs []*survey.Hop, out *survey.Hop) *Witness {
	excess, senders := -s.Buffers.Speed(out), map[model.End]bool{}
	// A queue holds its inputs in proportion to their rates, so only the fastest are sure to reach their thresholds.
	var fastest []*survey.Hop
	var top unit.Rate
	for k, r := range routes {
		upTo, _ := split(r, inputs[k])
		rate := s.Buffers.Slowest(upTo)
		if senders[r.From] {
			continue
		}
		senders[r.From], excess = true, excess+rate
		if rate > top {
			top, fastest = rate, nil
		}
		if rate == top {
			fastest = append(fastest, inputs[k])
		}
	}
	if excess <= 0 || s.Buffers.Hold(fastest).Together <= s.Buffers.DropPointOf(out, 0).Bytes {
		return nil
	}
	return s.newWitness(routes, excess.TimeFor(s.Fabric.Devices[out.From.Device].Buffer.Size.Value)+settling, out.From)
}

// tinyMessage makes frames that leave most of a cell empty, and so take most headroom.
const tinyMessage unit.Bytes = 4

// tunnelHeaders is what VXLAN over IPv4 adds.
const tunnelHeaders = wire.EthernetLen + wire.IPv4Len + wire.UDPLen + wire.VXLANLen

// stageInTurn is for a queue that holds its inputs as they fill together. Behind a stalled receiver nothing drains,
// so each input can fill while the pool is emptiest, and keep what arrives in its headroom.
func (s *Stager) stageInTurn(routes []*survey.Route, inputs []*survey.Hop, o *buffers.EgressQueue) *Witness {
	out := o.Hop
	routes, inputs = apart(routes, inputs)
	s.slowestFirst(routes, inputs)
	if len(routes) == 0 || !s.backsUpTo(inputs[0])(routes[0]) {
		return nil
	}
	buffer := &s.Fabric.Devices[out.From.Device].Buffer
	var late unit.Bytes
	starts := make([]unit.Time, len(routes)+1)
	for k, r := range routes {
		upTo, after := split(r, inputs[k])
		if k == 0 && s.Buffers.Slowest(upTo) > s.Buffers.Slowest(after) {
			// It pauses and resumes while the buffers beyond fill, and the stall may find it at its lowest.
			late -= s.Buffers.Ingress(inputs[k]).XONOffset.Value
		} else {
			late += s.arrivesAfterPause(inputs[k], s.Buffers.Slowest(upTo))
		}
		if k == 0 { // the first also fills the buffers beyond the queue
			starts[1] = s.filling(r)
		} else {
			starts[k+1] = starts[k] + s.Buffers.Slowest(upTo).TimeFor(buffer.Size.Value)
		}
		starts[k+1] = (starts[k+1] + s.travel(r)*4 + unit.Microsecond) / unit.Microsecond * unit.Microsecond
	}
	held := s.Buffers.Hold(inputs).InTurn + s.Buffers.WithinSharedHeadroom(out.From.Device, late)
	w := s.newWitness(routes, starts[len(routes)], out.From)
	if held-held/50 <= s.dropsAt(o, fewFrames) || slices.ContainsFunc(routes, func(r *survey.Route) bool { return s.tripsWithin(r, w.Duration) }) {
		return nil
	}
	for k := range w.Flows {
		w.Flows[k].Start, w.Flows[k].Message = starts[k], tinyMessage
	}
	w.Events = []scenariofile.Event{s.slowReceiver(routes[0], 0)}
	return w
}

// slowestFirst moves the route that comes in slowest to the front, with its input.
func (s *Stager) slowestFirst(routes []*survey.Route, inputs []*survey.Hop) {
	rate := func(k int) unit.Rate {
		upTo, _ := split(routes[k], inputs[k])
		return s.Buffers.Slowest(upTo)
	}
	for k := range routes {
		if rate(k) < rate(0) && s.backsUpTo(inputs[k])(routes[k]) {
			routes[0], routes[k] = routes[k], routes[0]
			inputs[0], inputs[k] = inputs[k], inputs[0]
		}
	}
}

// apart keeps the routes that share no link up to their inputs, so that a pause of one holds up no other.
func apart(routes []*survey.Route, inputs []*survey.Hop) (keptRoutes []*survey.Route, keptInputs []*survey.Hop) {
	used := map[model.End]bool{}
	for k, r := range routes {
		upTo, _ := split(r, inputs[k])
		if slices.ContainsFunc(upTo, func(hop *survey.Hop) bool { return used[hop.From] }) {
			continue
		}
		for _, hop := range upTo {
			used[hop.From] = true
		}
		keptRoutes, keptInputs = append(keptRoutes, r), append(keptInputs, inputs[k])
	}
	return keptRoutes, keptInputs
}

// arrivesAfterPause is the least headroom that tiny messages take when they come in at a rate.
func (s *Stager) arrivesAfterPause(hop *survey.Hop, rate unit.Rate) unit.Bytes {
	loop := s.Buffers.PauseLoopOf(hop)
	frame := hop.Headers + unit.Bytes((wire.UC | wire.WriteOnly).Overhead()) + tinyMessage
	frames := rate.BytesIn(loop.Delay()) / (frame + tunnelHeaders + loop.Framing.Gap) // an earlier link may tunnel them
	return min(frames*frame.RoundUp(loop.Cell), s.Buffers.HeadroomOf(hop).Value)
}

// tripsWithin says that a watchdog on a route, or its receiver's own, would end a stall in so long.
func (s *Stager) tripsWithin(r *survey.Route, stall unit.Time) bool {
	if timeout := s.Fabric.Port(lastPort(r)).NIC.StormTimeout.Value; 0 < timeout && timeout <= stall {
		return true
	}
	return slices.ContainsFunc(r.Hops, func(hop *survey.Hop) bool {
		watchdog := &s.Fabric.Port(hop.From).Watchdog
		return watchdog.Priorities.Value != 0 && watchdog.Detect.Value <= stall
	})
}
