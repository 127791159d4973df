package witness

import (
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
