package eos

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/sluice-fabric/sluice/internal/base/unit"
	"github.com/sluice-fabric/sluice/internal/model"
	"github.com/sluice-fabric/sluice/internal/nos"
	"github.com/sluice-fabric/sluice/internal/nos/kit/cli"
	"github.com/sluice-fabric/sluice/internal/nos/kit/ioslike"
)

// renderFix writes on the interface, whose lines beat those of its profile.
func renderFix(r *ioslike.Fixes, p *model.Port, edit model.Edit) bool {
	switch e := edit.(type) {
	case model.MapDSCP:
		r.Global.Addf("qos map dscp %d to traffic-class %d", e.DSCP, classOf(e.Priority))
	case model.MapPCP:
		if e.PCP != e.Priority && slices.ContainsFunc(r.Device.Ports, func(p *model.Port) bool { return p.PFC.On().Has(e.PCP) }) {
			return false // a no-drop priority must stay in its class
		}
		r.Global.Addf("qos map cos %d to traffic-class %d", e.PCP, classOf(e.Priority))
	case model.MapQueue:
		r.Global.Addf("qos map traffic-class %d to %s %d", classOf(e.Priority), queueMapKeyword(r.Config), e.Queue)
	case model.SetRemark:
		marking := map[bool]string{true: "cos", false: "dscp"}[e.PCP]
		r.Global.Addf("qos map traffic-class %d to %s %d", classOf(e.Priority), marking, e.Value)
	case model.KeepTunnelDSCP:
		for _, line := range []string{copyDSCPLine, copyECNLine, classifyLine} {
			r.Interfaces.Of("Vxlan1").Addf("%s", line)
		}
	case model.SetFilterRemark:
		// The shared fix writes the priority, which is not the number of classes 0 and 1.
		return e.Value < 2 && fixClass(r, e)
	default:
		return fixBuffer(r, p, edit) || p != nil && fixPort(r, p, edit)
	}
	return true
}

func fixClass(r *ioslike.Fixes, e model.SetFilterRemark) bool {
	for _, policy := range r.System.All(ioslike.PolicyMap) {
		for _, class := range policy.Inside().All(ioslike.PolicyClass) {
			if st := class.Inside().Get(setClass); st != nil && st.At("class") == e.Line.Pos {
				r.Views.Of(r.Line(policy)).Addf("%s\n\tset traffic-class %d", r.Line(class), classOf(e.Value))
				return true
			}
		}
	}
	return false
}

// A portFix is the lines for one port.
type portFix struct {
	*ioslike.Fixes
	*nos.Patch
	port *model.Port
	now  layers
}

func fixPort(r *ioslike.Fixes, p *model.Port, edit model.Edit) bool {
	carrier := r.Carrier(p)
	f := portFix{r, r.Interfaces.Of(p.Name), p, withProfiles(r.Config, r.Section(p.Name), r.Section(carrier))}
	switch e := edit.(type) {
	case model.SetLossless:
		f.lossless(e.Priorities)
	case model.SetWatchdog:
		f.watchdog()
	case model.SetTrust:
		r.Interfaces.Of(carrier).Addf("%s", cmp.Or(map[model.Trust]string{model.TrustPCP: "qos trust cos", model.TrustPort: "no qos trust"}[e.Trust], "qos trust dscp"))
	case model.SetDCBXVersion:
		if e.Version == model.DCBXCIN {
			return false
		}
		f.Addf("dcbx mode %v", cmp.Or(e.Version, model.DCBXIEEE))
	case model.SetMTU:
		return f.frameLimit(e.MTU)
	case model.SetECN:
		f.ecn(e)
	case model.SetStrict:
		f.strict(int(e.Queue))
	case model.SetWeight:
		f.weights()
	default:
		return false
	}
	return true
}

func (f portFix) lossless(wanted model.Priorities) {
	if f.System.Get(pfcAllOff) != nil {
		f.Global.Addf("no priority-flow-control all off")
	}
	if f.now.get(pfcOn) == nil {
		f.Addf("priority-flow-control on")
	}
	for priority := range uint8(model.NumPriorities) {
		switch has := classLine(f.now, priority).Has("no-drop"); {
		case wanted.Has(priority) && !has:
			f.Addf("priority-flow-control priority %d no-drop", priority)
		case !wanted.Has(priority) && has:
			f.Addf("priority-flow-control priority %d drop", priority)
		}
	}
}

func (f portFix) watchdog() {
	if f.System.Get(watchdogTimeout) == nil {
		f.Global.Addf(watchdog + " default timeout 0.2")
	}
	if f.System.Get(watchdogAction) == nil {
		f.Global.Addf(watchdog + " action drop")
	}
	if f.now.last(portWatchdog).IsUndone() {
		f.Addf(watchdog)
	}
}

// frameLimit removes the limits on frames that are too low. It says that nothing else is needed, as on a port that bridges.
func (f portFix) frameLimit(wanted unit.Bytes) (done bool) {
	for _, name := range []string{f.port.Name, f.Carrier(f.port)} {
		for _, st := range f.Section(name).All(frameLimit) {
			if unit.Bytes(st.Number("size"))-frameHeader < wanted {
				f.Interfaces.Of(name).Addf("no l2 %s", st.Choice("mtu", "mru"))
				done = f.Device.Carrier(f.port.Name).Switchport != nil
			}
		}
	}
	return done
}

func (f portFix) inQueue(q int, lines ...string) {
	text := fmt.Sprint(queueKeyword(f.Config), " ", q)
	for _, line := range lines {
		text += "\n\t" + line
	}
	f.Addf("%s", text)
}

func (f portFix) ecn(e model.SetECN) {
	now := f.port.Queues[e.Queue].WRED
	line := fmt.Sprintf("random-detect ecn minimum-threshold %d bytes maximum-threshold %d bytes", int64(e.Min), int64(e.Max))
	if percent := cmp.Or(e.Percent, int(math.Round(100*now.Probability.Value))); percent > 0 {
		line += fmt.Sprint(" max-mark-probability ", percent)
	}
	if now.ECN.Value && now.Exponent.Value != 0 {
		line += fmt.Sprint(" weight ", now.Exponent.Value)
	}
	if now.Drop.Value {
		f.inQueue(int(e.Queue), "no random-detect drop", line)
		return
	}
	f.inQueue(int(e.Queue), line)
}

// strict also changes the higher queues, since none below a queue of the round robin is strict.
func (f portFix) strict(lowest int) {
	for q := lowest; q < model.NumPriorities; q++ {
		if f.now.queue(q).last(strict).IsUndone() {
			f.inQueue(q, "priority strict")
		}
	}
	if below := lowest - 1; below >= 0 && !f.port.Queues[below].Strict() && !f.now.queue(below).last(strict).IsUndone() {
		f.inQueue(below, "no priority")
	}
}

// weights states the share of every queue that has one, so that they add up to no more than the port.
func (f portFix) weights() {
	var stated [model.NumPriorities]int
	for q := range stated {
		if !f.port.Queues[q].Strict() {
			stated[q] = f.now.queue(q).get(bandwidth).Number("percent")
		}
	}
	weights, total := nos.Reweighed(f.port, stated, f.All), 0
	for _, weight := range weights {
		total += weight
	}
	if total > 100 {
		weights = nos.Percentages(weights)
	}
	for q, weight := range weights {
		if weight > 0 && weight != stated[q] {
			f.inQueue(q, "no priority", fmt.Sprint("bandwidth percent ", weight))
		}
	}
}

// fixBuffer changes only lines that the applied profile has, since which of them a chip takes is not known.
func fixBuffer(r *ioslike.Fixes, p *model.Port, edit model.Edit) bool {
	profile := r.System.Find(mmuProfile, "name", r.System.Get(mmuApply).Text("name"))
	retype := func(old *cli.Statement, format string, args ...any) bool {
		if old != nil {
			r.Views.Of(r.Line(profile)).Addf(format, args...)
		}
		return old != nil
	}
	switch e := edit.(type) {
	case model.SetSharedHeadroom:
		r.Global.Addf(mmuPrefix+"headroom-pool limit bytes %d", int64(e.Headroom))
		return true
	case model.SetHeadroom:
		if p.PFC.On() == 0 { // the profile is for PFC, not for global pause
			return false
		}
		size := largestHeadroom(r.All)
		return fitsEveryPort(r.Device, size) && retype(profile.Inside().Get(ingressHeadroom), "ingress headroom bytes %d", int64(size))
	case model.LiftEgressLimit:
		return retype(profile.Inside().Find(egressThreshold, "queue", int(e.Queue)), "no egress unicast queue %d threshold", e.Queue)
	case model.SetXOFF:
		alpha := fmt.Sprint(e.Limit.Alpha)
		if e.Limit.Alpha < 1 {
			alpha = fmt.Sprint("1/", 1/e.Limit.Alpha)
		}
		return alphaSpelling.MatchString(alpha) && retype(profile.Inside().Get(ingressThreshold), "ingress threshold %s", alpha)
	}
	return false
}

// fitsEveryPort says that the buffer has room to give each lossless priority a headroom, and half of itself to share.
func fitsEveryPort(d *model.Device, headroom unit.Bytes) bool {
	var total unit.Bytes
	for _, p := range d.Ports {
		for range p.PFC.On().All() {
			total += headroom
		}
	}
	return d.Buffer.SharedHeadroom.Value > 0 || 2*total <= d.Buffer.Size.Value
}

// largestHeadroom is what one line must give, as it is for every port.
func largestHeadroom(fixes []model.Fix) unit.Bytes {
	sizes := []unit.Bytes{0}
	for _, fix := range fixes {
		if e, ok := fix.Edit.(model.SetHeadroom); ok {
			sizes = append(sizes, e.Headroom)
		}
	}
	return slices.Max(sizes)
}
