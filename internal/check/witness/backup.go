package witness

import (
	"cmp"
	"slices"

	"github.com/sluice-fabric/sluice/internal/base/unit"
	"github.com/sluice-fabric/sluice/internal/check/survey"
	"github.com/sluice-fabric/sluice/internal/model"
)

// BackUp fills the buffer at the end of a hop, and expects a drop as the hop's frames arrive or are queued.
func (s *Stager) BackUp(hop *survey.Hop, alsoAtEgress bool) *Witness {
	return s.backUpOver(s.backsUpTo(hop), hop, alsoAtEgress)
}

// BackUpNarrowly is BackUp for headroom that lacks no more than a frame. Whether that frame comes depends on where in
// the stream the threshold falls, so it takes many pauses, each at another place in a stream without gaps.
func (s *Stager) BackUpNarrowly(hop *survey.Hop) *Witness {
	if s.Buffers.Ingress(hop).Limit.Value.Kind == model.Static { // it falls at the same place each time
		return nil
	}
	return s.backUpOver(func(r *survey.Route) bool {
		upTo, _ := split(r, hop)
		return s.backsUpTo(hop)(r) && (len(upTo) == 1 || s.backlog(upTo) >= 2*s.Buffers.PauseLoopOf(hop).Needed())
	}, hop, false)
}

func (s *Stager) backUpOver(accept func(*survey.Route) bool, hop *survey.Hop, alsoAtEgress bool) *Witness {
	overflows := func(r *survey.Route) bool {
		upTo, after := split(r, hop)
		return accept(r) && (alsoAtEgress || s.bursts(upTo, after) && (len(after) == 0 || !s.queueFillsFirst(hop, after[0]) && !s.drainsInTime(hop, after)))
	}
	r := s.Survey.RouteThrough(overflows, hop)
	if r == nil {
		return nil
	}
	if !alsoAtEgress && !s.fills(r, hop) { // a burst from a backlog is the less sure way
		r = cmp.Or(s.Survey.RouteThrough(func(r *survey.Route) bool { return s.fills(r, hop) && overflows(r) }, hop), r)
	}
	sites := []model.End{hop.To}
	if _, after := split(r, hop); alsoAtEgress && len(after) > 0 {
		sites = append(sites, after[0].From)
	}
	return s.backUp([]*survey.Route{r}, sites...)
}

// fills says that no link of a route is slower than a hop, on the way to it.
func (s *Stager) fills(r *survey.Route, hop *survey.Hop) bool {
	upTo, _ := split(r, hop)
	return s.feeds(upTo)
}

func (s *Stager) feeds(hops []*survey.Hop) bool {
	return s.Buffers.Slowest(hops) == s.Buffers.Speed(hops[len(hops)-1])
}

// backlog is what waits behind the last of two or more hops while it is paused.
func (s *Stager) backlog(hops []*survey.Hop) unit.Bytes {
	last := len(hops) - 1
	return min(s.Buffers.Hold(hops[last-1:last]).Together, s.Buffers.DropPointOf(hops[last], 0).Bytes)
}

// queueFillsFirst says that a queue drops before its one input has run out of headroom.
func (s *Stager) queueFillsFirst(in, out *survey.Hop) bool {
	return s.Buffers.Hold([]*survey.Hop{in}).Together+s.Buffers.WithinSharedHeadroom(in.To.Device, s.Buffers.HeadroomTaken(in)) > s.Buffers.DropPointOf(out, 0).Bytes
}

// bursts says that the last of a route's hops runs at its full speed for as long as a pause takes: because no link
// before it is slower, or from what has backed up behind it.
func (s *Stager) bursts(hops, after []*survey.Hop) bool {
	last := len(hops) - 1
	if s.feeds(hops) && !s.stutters(hops) {
		return true
	}
	room := s.Buffers.Ingress(hops[last]).XONOffset.Value
	if len(after) > 0 { // each time that the next link resumes, it drains until its own pause acts
		room = max(room, min(s.Buffers.Hold(hops[last:]).Together, s.Buffers.PauseLoopOf(after[0]).Needed()))
	}
	overflow := s.Buffers.HeadroomOf(hops[last]).Value + room + 2*hops[last].Frame
	return s.backlog(hops) >= min(2*s.Buffers.PauseLoopOf(hops[last]).Needed(), overflow+overflow/4)
}

// stutters says that a faster link earlier on resumes too late to keep the last one busy, and that the gaps may
// make up for what the last one's headroom lacks.
func (s *Stager) stutters(hops []*survey.Hop) bool {
	last := hops[len(hops)-1]
	speed := s.Buffers.Speed(last)
	if 2*s.Buffers.HeadroomOf(last).Value < s.Buffers.PauseLoopOf(last).Needed() {
		return false
	}
	return slices.ContainsFunc(hops, func(hop *survey.Hop) bool {
		left := s.Buffers.Hold([]*survey.Hop{hop}).Together - s.Buffers.Ingress(hop).XONOffset.Value
		return s.Buffers.Speed(hop) > speed && left < speed.BytesIn(s.Buffers.PauseLoopOf(hop).Delay())
	})
}

// drainsInTime says that a hop pauses for a slower link further on, which meanwhile takes what its headroom lacks.
func (s *Stager) drainsInTime(hop *survey.Hop, after []*survey.Hop) bool {
	k := slices.IndexFunc(after, func(next *survey.Hop) bool { return s.Buffers.Speed(next) < s.Buffers.Speed(hop) })
	if k < 0 {
		return false
	}
	kept := 1 - float64(s.Buffers.Speed(after[k]))/float64(s.Buffers.Speed(hop))
	return kept*float64(s.Buffers.PauseLoopOf(hop).Needed()) <= float64(s.Buffers.HeadroomOf(hop).Value)
}
