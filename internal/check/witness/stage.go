package witness

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice-fabric/sluice/internal/base/lists"
	"github.com/sluice-fabric/sluice/internal/base/unit"
	"github.com/sluice-fabric/sluice/internal/check/survey"
	"github.com/sluice-fabric/sluice/internal/input/scenariofile"
	"github.com/sluice-fabric/sluice/internal/model"
)

const (
	// A slow receiver takes this small a part of its traffic. Unlike a stalled one it trips no watchdog,
	// and has every port on the way pause again and again.
	slowShare = 100
	// settling is added to the time that buffers need to fill, for some rounds of pausing.
	settling = 5 * unit.Millisecond
	// mostTurns bounds the ways out of a switch that are tried for one hop, and mostInputs an incast.
	MostTurns  = 6
	mostInputs = 128
)

// newWitness sends along some routes for a time, and expects a drop at one of some ports.
func (s *Stager) newWitness(routes []*survey.Route, duration unit.Time, sites ...model.End) *Witness {
	w := &Witness{Sites: sites}
	used := map[model.LinkID]bool{}
	var travel unit.Time
	for _, r := range routes {
		w.Flows = append(w.Flows, Flow{From: r.From, To: r.To, Marking: r.Marking, SourcePort: r.SrcPort, IPv6: r.IPv6, Unreliable: true})
		for _, hop := range r.Hops {
			used[s.Fabric.Port(hop.From).Link] = true
		}
		travel = max(travel, s.travel(r))
	}
	cut := map[model.LinkID]bool{}
	for _, r := range routes {
		for _, fork := range r.Forks {
			switch link := s.Fabric.Port(fork).Link; {
			case used[link]:
				w.Hashed = w.Hashed || s.Fabric.Devices[fork.Device].Hardware.Balance.Value != model.HashFiveTuple
			case !cut[link]:
				cut[link], w.Cut = true, append(w.Cut, fork)
			}
		}
	}
	if len(w.Cut) > 0 && slices.ContainsFunc(routes, s.isOneWay) {
		w.Cut, w.Hashed = nil, true // the answers to ARP need a link that would be cut
	}
	w.Duration = (duration + 4*travel + unit.Millisecond - 1) / unit.Millisecond * unit.Millisecond
	var at []string
	for _, site := range sites {
		at = append(at, fmt.Sprintf("port(%q).drops", s.Fabric.Name(site)))
	}
	w.Expect = []string{strings.Join(at, " + ") + " > 0"}
	return w
}

// isOneWay says that nothing comes back over some link of a route.
func (s *Stager) isOneWay(r *survey.Route) bool {
	return slices.ContainsFunc(r.Hops, func(hop *survey.Hop) bool { return len(s.Survey.Data.Leaving(hop.To)) == 0 })
}

// split gives a route's hops up to and with l, and those after it.
func split(r *survey.Route, hop *survey.Hop) (upTo, after []*survey.Hop) {
	k := slices.Index(r.Hops, hop) + 1
	return r.Hops[:k], r.Hops[k:]
}

// Delivers says that full frames get as far as the end of l.
func Delivers(r *survey.Route, hop *survey.Hop) bool {
	upTo, _ := split(r, hop)
	return !slices.ContainsFunc(upTo, func(hop *survey.Hop) bool { return hop.Short != nil })
}

// backsUpTo accepts the routes on which pauses spread from a slow receiver back to the end of l.
func (s *Stager) backsUpTo(hop *survey.Hop) func(*survey.Route) bool {
	return func(r *survey.Route) bool {
		_, after := split(r, hop)
		for k, next := range after {
			if !next.Lossless || next.Short != nil || k > 0 && s.Buffers.DropsAlone(after[k-1], next) {
				return false
			}
		}
		return Delivers(r, hop)
	}
}

// backUp makes the routes' receivers slow, for long enough to fill every buffer on the way.
func (s *Stager) backUp(routes []*survey.Route, sites ...model.End) *Witness {
	var filling unit.Time
	for _, r := range routes {
		filling = max(filling, s.filling(r))
	}
	w := s.newWitness(routes, filling+filling/4+settling, sites...)
	for _, r := range lists.DistinctBy(slices.Clone(routes), lastPort) {
		w.Events = append(w.Events, s.slowReceiver(r, s.Buffers.Slowest(r.Hops)/slowShare))
	}
	return w
}

// filling is the time in which one flow fills every buffer on its route.
func (s *Stager) filling(r *survey.Route) unit.Time {
	var space unit.Bytes
	for _, hop := range r.Hops {
		space += s.Fabric.Devices[hop.To.Device].Buffer.Size.Value
	}
	return s.Buffers.Slowest(r.Hops).TimeFor(space)
}

// travel is the delay of a route's cables.
func (s *Stager) travel(r *survey.Route) (delay unit.Time) {
	for _, hop := range r.Hops {
		delay += s.Buffers.Link(hop).Length.Value.Delay()
	}
	return delay
}

// lastPort is the receiver's, and of a bond the member that the flow takes.
func lastPort(r *survey.Route) model.End { return r.Hops[len(r.Hops)-1].To }

func (s *Stager) slowReceiver(r *survey.Route, rate unit.Rate) scenariofile.Event {
	return SlowHost(s.Fabric.Name(lastPort(r)), 0, 0, rate)
}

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

// Refusal sends a flow to where forwarding drops it.
func (s *Stager) Refusal(drop *survey.Drop) *Witness {
	r := s.Survey.Pin(drop.Sample, func(r *survey.Route) bool {
		if len(r.Hops) > 0 {
			last := r.Hops[len(r.Hops)-1]
			return r.Drop != nil && last.To == drop.At && Delivers(r, last)
		}
		return r.Drop != nil && r.From == drop.At && s.Fabric.Up(r.From) // without a link it sends nothing
	})
	if r == nil {
		return nil
	}
	return s.newWitness([]*survey.Route{r}, unit.Millisecond, drop.At)
}

// FurtherOn is for a hop whose switch cannot be congested. Its frames go on without their class, and are
// lost at the end of the last link that does not pause them.
func (s *Stager) FurtherOn(hop *survey.Hop) *Witness {
	last := hop
	r := s.Survey.RouteThrough(func(r *survey.Route) bool {
		_, after := split(r, hop)
		k := slices.IndexFunc(after, func(next *survey.Hop) bool { return next.Lossless })
		if k < 0 {
			k = len(after)
		}
		if k == 0 {
			return false
		}
		last = after[k-1]
		return s.backsUpTo(last)(r)
	}, hop)
	if r == nil {
		return nil
	}
	sites := []model.End{last.To}
	if _, after := split(r, last); len(after) > 0 {
		sites = append(sites, after[0].From)
	}
	w := s.backUp([]*survey.Route{r}, sites...)
	w.FurtherOn = true
	return w
}

// LongFrame expects the drop where the frame would leave a switch: by the hop, or after it if a NIC sent it.
func (s *Stager) LongFrame(hop *survey.Hop) *Witness {
	r := s.Survey.Pin(hop.Short.Sample, func(r *survey.Route) bool {
		return r.Drop == nil && slices.IndexFunc(r.Hops, func(hop *survey.Hop) bool { return hop.Short != nil }) == slices.Index(r.Hops, hop) &&
			slices.Contains(r.Hops, hop)
	})
	if r == nil {
		return nil
	}
	sites := []model.End{hop.From, hop.To}
	if _, after := split(r, hop); s.Fabric.IsHost(hop.From) && len(after) > 0 {
		sites = append(sites, after[0].From)
	}
	w := s.newWitness([]*survey.Route{r}, unit.Millisecond, sites...)
	w.Flows[0].Unreliable = false
	return w
}

// SlowHost is an event in which a host takes packets at a rate, or with a rate of 0 stalls. A span of 0 has no end.
func SlowHost(host string, at, span unit.Time, rate unit.Rate) scenariofile.Event {
	e := scenariofile.Event{At: at, Span: span, Verb: "slow", Target: scenariofile.Text{Value: host}, Rate: rate}
	if rate == 0 {
		e.Verb = "stall"
	}
	return e
}
