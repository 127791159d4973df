package sim

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/sluice-fabric/sluice/internal/forward"
	"github.com/sluice-fabric/sluice/internal/model"
)

// A Remark says why a run did not do what its reader may have expected, or what it was lucky not to do.
type Remark struct {
	Kind    RemarkKind    `json:"kind"`
	Device  string        `json:"device"`
	Port    string        `json:"port"`
	Message string        `json:"message"`
	Origin  *model.Origin `json:"origin"`
}

type RemarkKind string

const (
	Unprotected  RemarkKind = "unprotected"
	NoMarks      RemarkKind = "no-marks"
	NoPauses     RemarkKind = "no-pauses"
	Reordering   RemarkKind = "reordering"
	MissedEvents RemarkKind = "missed-events"
	BridgeLoop   RemarkKind = "bridge-loop"
	NoReaction   RemarkKind = "no-reaction"
	EarlyTimeout RemarkKind = "early-timeout"
)

var RemarkKinds = []RemarkKind{Unprotected, NoMarks, NoPauses, NoReaction, Reordering, BridgeLoop, MissedEvents, EarlyTimeout}

func (p *port) remark(kind RemarkKind, origin *model.Origin, format string, args ...any) Remark {
	return Remark{kind, p.node.device.Name, p.config.Name, fmt.Sprintf(format, args...), origin}
}

// noteExposures finds the switch ports at which a flow's data is not protected by pauses.
func (s *simulation) noteExposures(c *connection) {
	if !c.service.IsRDMA() || c.sender.port.lanes != nil || s.fabric.Lossy.Value {
		return
	}
	for _, input := range c.path.allInputs() {
		if in := input.in; input.carriesData && in.nic == nil && in.stats.unprotected == nil && in.node.dropOf(input.label) == nil {
			in.stats.unprotected = exposureAt(input)
		}
	}
}

func exposureAt(input *hopInput) *Remark {
	in, upstream := input.in, input.in.peer
	switch crossing := forward.Cross(upstream.config, input.upstreamQueue, in.config, input.priority); crossing.Gap {
	case forward.NotPaused:
		return new(in.remark(Unprotected, in.whyLossy(&input.hopFacts), "RDMA arrives without PFC: %s",
			forward.DescribeClass(&in.config.Classifier, &input.header.Layer)))
	case forward.PauseIgnored:
		return new(upstream.remark(Unprotected, crossing.Origin,
			"it ignores the pauses that %s sends for priority %d", in.name(), input.priority))
	case forward.QueueUnpaused:
		return new(in.remark(Unprotected, input.priorityFrom,
			"its pauses for priority %d do not stop queue %d of %s, which sends the RDMA", input.priority, input.upstreamQueue, upstream.name()))
	default:
		return nil
	}
}

func (s *simulation) remarks() []Remark {
	remarks := []Remark{}
	var deepest *port
	for _, p := range s.ports {
		if p.stats.unprotected != nil {
			remarks = append(remarks, *p.stats.unprotected)
		}
		if p.nic == nil && (deepest == nil || p.deepestBytes() > deepest.deepestBytes()) {
			deepest = p
		}
	}
	for _, noted := range []*Remark{s.bridgeLoop, cmp.Or(s.reordering, s.needless)} {
		if noted != nil {
			remarks = append(remarks, *noted)
		}
	}
	if i := slices.IndexFunc(s.changes, func(c Change) bool { return c.What != "" }); i >= 0 {
		remarks = append(remarks, Remark{Kind: MissedEvents,
			Message: fmt.Sprintf("the run was over before %v, when %s", s.changes[i].At, s.changes[i].What)})
	}
	totals := &s.result.Totals
	switch {
	case deepest == nil || deepest.lanes != nil || totals.Drops > 0 && !deepest.wasCongested():
		return remarks
	case !deepest.wasCongested() && totals.PauseFrames+totals.ECNMarked == 0:
		return append(remarks, Remark{Kind: NoPauses,
			Message: "no switch port was given more than it could send, so there was nothing to mark or pause"})
	case totals.PauseFrames == 0 && len(remarks) == 0 && totals.Drops == 0:
		remarks = append(remarks, deepest.remark(NoPauses, nil,
			"this was the deepest queue, at %v, and none of its inputs reached a pause threshold", deepest.deepestBytes()))
	}
	if deepest.marks() == 0 && deepest.wasCongested() {
		remarks = append(remarks, deepest.whyNoMarks())
	}
	if s.ignoredCNPs != nil {
		remarks = append(remarks, *s.ignoredCNPs)
	}
	return remarks
}

func (p *port) whyNoMarks() Remark {
	queue, depth := p.stats.deepestQueue, p.deepestBytes()
	w := &p.config.Queues[queue].WRED
	switch {
	case !w.ECN.Value:
		return p.remark(NoMarks, w.ECN.Origin, "queue %d reached %v, but it has no ECN", queue, depth)
	case depth <= w.Min.Value:
		return p.remark(NoMarks, w.Min.Origin, "queue %d reached %v, and marking starts at %v", queue, depth, w.Min.Value)
	case w.Exponent.Value > 0 && !p.queues[queue].wred.passedMin:
		return p.remark(NoMarks, w.Exponent.Origin, "queue %d reached %v, but its average over 2^%d packets stayed below %v",
			queue, depth, w.Exponent.Value, w.Min.Value)
	}
	return p.remark(NoMarks, w.Min.Origin, "queue %d reached %v, but its packets were not ECN-capable, or too few passed %v for one to be picked",
		queue, depth, w.Min.Value)
}

// noteIgnoredCNPs keeps the NIC that was most often told of congestion and did not slow down.
func (s *simulation) noteIgnoredCNPs(c *connection) {
	if p := c.sender.port; c.receiver.cnps > s.mostIgnored && c.sender.congestion == nil {
		s.mostIgnored = c.receiver.cnps
		s.ignoredCNPs = new(p.remark(NoReaction, nicOf(p).CongestionControl.Origin, "it has no congestion control, so CNPs do not slow it"))
	}
}

// noteReordering keeps the first switch whose choice of a path for each packet cost a flow that lost nothing.
func (s *simulation) noteReordering(c *connection, r *FlowResult) {
	wasted := r.Retransmits > 0 || r.Status == Finished && r.DeliveredBytes < int64(c.flow.Size)
	if !wasted || r.Drops > 0 || c.receiver.anyOrder {
		return
	}
	for note := range c.notes() {
		if s.reordering == nil && note.in.node.hops[note.label].action == choosePath {
			s.reordering = new(note.in.remark(Reordering, note.in.node.device.Hardware.Balance.Origin,
				"packets of %s took different paths and overtook each other, which only RC with out-of-order placement or selective repeat accepts", c.flow.Name))
		}
	}
}

// noteEarlyTimeout keeps the first NIC that sent packets again though none was lost.
func (s *simulation) noteEarlyTimeout(c *connection, r *FlowResult) {
	if s.needless != nil || r.Retransmits == 0 || r.Drops > 0 {
		return
	}
	requester := c.requester()
	wait := requester.transport.Timeout
	if adaptiveTries(requester.transport) > 0 {
		wait = requester.transport.FirstTimeout
	}
	if c.receiver.anyOrder && s.origin+s.now-c.began < wait.Value { // a late packet was taken for a lost one
		return
	}
	s.needless = new(requester.port.remark(EarlyTimeout, wait.Origin,
		"%s lost nothing, but waited over %v for an answer, and so sent packets again", c.flow.Name, wait.Value))
}
