package witness

import (
	"slices"

	"github.com/sluice-fabric/sluice/internal/base/unit"
	"github.com/sluice-fabric/sluice/internal/check/survey"
	"github.com/sluice-fabric/sluice/internal/model"
)

// Overload shows that a hop without flow control drops at its far end: by plain traffic if it can.
func (s *Stager) Overload(hop *survey.Hop) *Witness {
	stride := max(1, len(hop.Next)/MostTurns)
	for k := 0; k < len(hop.Next); k += stride {
		if w := s.stageIncast(hop, hop.Next[k]); w != nil {
			return w
		}
	}
	return s.BackUp(hop, true)
}

// An incast is flows that meet at one port of a switch, and share no link before it.
type incast struct {
	routes []*survey.Route
	used   map[model.End]bool
}

func newIncast() *incast { return &incast{used: map[model.End]bool{}} }

// addToIncast gives the rate that the new flow comes in at, which is 0 if none is found.
func (s *Stager) addToIncast(i *incast, in, out *survey.Hop) unit.Rate {
	if i.used[in.From] {
		return 0
	}
	r := s.Survey.RouteThrough(func(r *survey.Route) bool {
		upTo, _ := split(r, in)
		if _, after := split(r, out); out.Lossless && len(i.routes) > 0 && len(after) > 0 && s.Buffers.Slowest(after) < s.Buffers.Speed(out) {
			return false // it would be paused from further on, and leave the link to the others
		}
		return Delivers(r, out) && !slices.ContainsFunc(upTo, func(hop *survey.Hop) bool { return i.used[hop.From] })
	}, in, out)
	if r == nil {
		return 0
	}
	upTo, _ := split(r, in)
	for _, hop := range upTo {
		i.used[hop.From] = true
	}
	i.routes = append(i.routes, r)
	return s.Buffers.Slowest(upTo)
}

// stageIncast sends more to the queue of out, through hops that cannot be paused, than the queue can send on.
func (s *Stager) stageIncast(in, out *survey.Hop) *Witness {
	i := newIncast()
	offered, served := s.addToIncast(i, in, out), s.Buffers.Speed(out)
	if offered == 0 {
		return nil
	}
	for _, rival := range s.Survey.Data.Leaving(out.From) {
		for _, feeder := range rival.Feeders[:min(len(rival.Feeders), mostInputs)] {
			switch share := s.shareLeftBy(out, rival); {
			case offered > served+served/4:
			case rival.Queue == out.Queue && s.isBounded(feeder) && !s.isBounded(in): // it would take the drops itself
			case rival.Queue == out.Queue && !feeder.Lossless:
				offered += s.addToIncast(i, feeder, rival)
			case share < served:
				served = min(served, max(share, s.Buffers.Speed(out)-s.addToIncast(i, feeder, rival)))
			}
		}
	}
	// Where inputs have limits of their own, a faster one may take all the drops.
	if offered <= served+served/20 || s.isBounded(in) && s.isOutrun(i, in, out) {
		return nil
	}
	filling := (offered - served).TimeFor(s.Fabric.Devices[in.To.Device].Buffer.Size.Value)
	sites := []model.End{in.To, out.From}
	if !out.Lossless && s.Fabric.Port(out.To).PFC.Sends.Value.Has(out.Priority) {
		sites = append(sites, out.To) // which takes the frames for lossless again, and cannot stop them
	}
	return s.newWitness(i.routes, filling+filling/4, sites...)
}

func (s *Stager) isBounded(hop *survey.Hop) bool {
	return s.Buffers.Ingress(hop).Limit.Value.Kind != model.Unlimited
}

// isOutrun says that another flow of an incast comes in faster than the first.
func (s *Stager) isOutrun(i *incast, in, out *survey.Hop) bool {
	own, _ := split(i.routes[0], in)
	return slices.ContainsFunc(i.routes[1:], func(r *survey.Route) bool {
		k := slices.IndexFunc(r.Hops, func(hop *survey.Hop) bool { return hop.From == out.From })
		return r.Hops[k].Queue == out.Queue && s.Buffers.Slowest(r.Hops[:k]) > s.Buffers.Slowest(own)
	})
}

// shareLeftBy is the rate that a hop's queue keeps when another queue of its port is as busy as it can be.
func (s *Stager) shareLeftBy(hop, rival *survey.Hop) unit.Rate {
	queues := &s.Fabric.Port(hop.From).Queues
	own, other := &queues[hop.Queue], &queues[rival.Queue]
	switch {
	case own == other || own.Level.Value > other.Level.Value:
		return s.Buffers.Speed(hop)
	case own.Level.Value < other.Level.Value:
		return 0
	}
	weight := unit.Rate(max(1, own.Weight.Value))
	return s.Buffers.Speed(hop) / (weight + unit.Rate(max(1, other.Weight.Value))) * weight
}
