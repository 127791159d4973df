package junos

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/sluice-fabric/sluice/internal/base/unit"
	"github.com/sluice-fabric/sluice/internal/model"
	"github.com/sluice-fabric/sluice/internal/nos"
)

// What RoCE usually has, for a port that says nothing yet.
const (
	usualDSCP     = 26
	usualPriority = 3
	newName       = "roce"
)

// classFor gives the class of a priority, and defines it if the config does not. Evolved may lack the default lossless ones.
func (x *fixer) classFor(priority uint8) *class {
	queue := x.queueOf[priority].Value
	c := x.classOn(queue)
	if c != nil && (c.queue.Origin.InFile() || !c.noLoss.Value) {
		return c
	}
	c = &class{name: fmt.Sprint("queue", queue), queue: model.Set(queue, junosDefault)}
	x.setCoS("forwarding-classes class %s queue-num %d", c.name, queue)
	return c
}

// classifier gives the name of a port's, and attaches one if it has none.
func (x *fixer) classifier(l *link, m *marking) string {
	if name := x.classifierOf(l, m); name != nil && name.Word != "default" {
		return name.Word
	}
	name := newName
	if defined := x.cos.Keys("classifiers", m.name); len(defined) == 1 {
		name = defined[0].Word
	} else if x.cos.Get("classifiers", m.name, name) == nil {
		x.setCoS("classifiers %s %s import default", m.name, name)
	}
	x.attach(l, name, "classifiers", m.name)
	return name
}

func (x *fixer) mapPoint(l *link, m *marking, point int, priority uint8) {
	name, c := x.classifier(l, m), x.classFor(priority)
	for _, entry := range x.cos.Keys("classifiers", m.name, name, "forwarding-class") {
		for _, loss := range entry.Keys("loss-priority") {
			for _, n := range loss.Keys("code-points") {
				if value, _ := x.codePoint(m, n); value == point && entry.Word != c.name {
					x.delete("class-of-service classifiers %s %s forwarding-class %s loss-priority %s code-points %s", m.name, name, entry.Word, loss.Word, n.Word)
				}
			}
		}
	}
	x.setCoS("classifiers %s %s forwarding-class %s loss-priority low code-points %s", m.name, name, c.name, m.spell(point))
}

// pauseFor adds a DSCP to the profiles that pause its new class, on every port that shares the classifier.
func (x *fixer) pauseFor(mapped *link, point int, priority uint8) {
	shared := x.classifierOf(mapped, dscp)
	for _, p := range x.device.Ports {
		l := x.link(p.Name)
		if l == nil || shared == nil || !p.PFC.Sends.Value.Has(priority) {
			continue
		}
		own, profile := x.classifierOf(l, dscp), x.profileOf(l)
		if own != nil && own.Word == shared.Word && profile.Get("input", dscp.name) != nil {
			x.addPoint(profile.Word, dscp, point)
		}
	}
}

func (x *fixer) setTrust(l *link, trust model.Trust) bool {
	switch {
	case trust == model.TrustPort, x.unitSetting(l, "forwarding-class") != nil:
		return false
	case trust == model.TrustPCP:
		x.classifier(l, ieee)
		return x.classifierOf(l, dscp) == nil
	}
	name := x.classifier(l, dscp)
	if _, isMapped := x.remapped[usualDSCP]; x.cos.Get("classifiers", dscp.name, name) == nil && !isMapped {
		x.mapPoint(l, dscp, usualDSCP, usualPriority)
	}
	if own := x.profileOf(l); own.Get("input", ieee.name) != nil {
		x.pauseByDSCP(l, own)
	}
	return true
}

// pauseByDSCP gives a port a profile like its own but by DSCP, since others may still need PFC by 802.1p.
func (x *fixer) pauseByDSCP(l *link, own *node) {
	name := own.Word + "-dscp"
	x.attach(l, name, profiles)
	if own.Get("pfc-watchdog") != nil {
		x.setCoS(profiles+" %s pfc-watchdog", name)
	}
	if length := own.Int("input", "cable-length"); length.IsSet() {
		x.cables[name] = max(x.cables[name], length.Value)
	}
	for _, point := range x.pausedPoints(own, ieee) {
		priority := uint8(point.value)
		x.addPriority(name, priority, dscp, x.pointsOf(l, dscp, priority))
	}
}

// profileName is that of a port's profile, or of the one that its fixes will make.
func (x *fixer) profileName(l *link, priorities model.Priorities) string {
	if name := x.portSetting(l, profiles); name != nil {
		return name.Word
	}
	return cmp.Or(x.attached[l.carrier()][profiles], "pfc-"+strings.ReplaceAll(priorities.String(), ",", "-"))
}

// setLossless attaches a profile that already does it, or else completes the port's own, or else makes one.
func (x *fixer) setLossless(l *link, p *model.Port, wanted model.Priorities) {
	if p.DCBX.PFCAuto.Value {
		x.set("protocols dcbx interface %s priority-flow-control no-auto-negotiation", p.Name)
	}
	own := x.profileOf(l)
	for _, profile := range append([]*node{own}, x.cos.Keys(profiles)...) {
		if profile != own && profile.Get("input", ieee.name) != nil && p.Classifier.Trust.Value == model.TrustDSCP {
			continue // PFC by 802.1p may miss what this port classifies
		}
		pfc := x.pfcUnder(profile, l, p)
		if profile != nil && pfc.Sends.Value == wanted && pfc.Obeys.Value == wanted {
			if profile != own {
				x.attach(l, profile.Word, profiles)
			}
			return
		}
	}
	name := x.profileName(l, wanted)
	if own == nil || x.pfcUnder(own, l, p).On()&^wanted != 0 {
		name = "pfc-" + strings.ReplaceAll(wanted.String(), ",", "-")
		x.setCoS(profiles+" %s pfc-watchdog", name)
		x.attach(l, name, profiles)
	}
	m, other := dscp, ieee
	if p.Classifier.Trust.Value == model.TrustPCP && len(x.remapped) == 0 && x.attached[l.carrier()]["classifiers dscp"] == "" {
		m, other = ieee, dscp
	}
	if x.cos.Get(profiles, name, "input", other.name) != nil {
		x.delete("class-of-service "+profiles+" %s input %s", name, other.name)
	}
	for priority := range wanted.All() {
		x.addPriority(name, priority, m, x.pointsOf(l, m, priority))
	}
}

// pointsOf gives the code points that a port will put in a priority.
func (x *fixer) pointsOf(l *link, m *marking, priority uint8) (points []int) {
	if m == ieee {
		return []int{int(priority)}
	}
	classifier := cmp.Or(x.cos.Get("classifiers", m.name, x.attached[l.carrier()]["classifiers "+m.name]), x.classifierOf(l, m))
	for point, c := range x.classify(m, classifier) {
		given, isRemapped := x.remapped[point]
		if isRemapped && given == priority || !isRemapped && x.priority(c.Value) == priority {
			points = append(points, point)
		}
	}
	switch {
	case points != nil:
		return points
	case classifier == nil && len(x.cos.Keys("classifiers", m.name)) == 1:
		x.classifier(l, m) // the one that other ports use, which may have the priority already
		return x.pointsOf(l, m, priority)
	case priority == usualPriority:
		x.mapPoint(l, m, usualDSCP, priority)
		return []int{usualDSCP}
	}
	x.mapPoint(l, m, int(priority)*8, priority)
	return []int{int(priority) * 8}
}

func (x *fixer) addPriority(profile string, priority uint8, m *marking, points []int) {
	queue := x.queueOf[priority].Value
	switch c := x.classOn(queue); {
	case m == ieee && c != nil && c.noLoss.Value:
	case m == ieee:
		x.setCoS("forwarding-classes class %s queue-num %d no-loss", x.classFor(priority).name, queue)
	case c == nil || !c.noLoss.Value || !c.pfcPriority.IsSet():
		x.setCoS("forwarding-classes class %s queue-num %d no-loss pfc-priority %d", x.classFor(priority).name, queue, priority)
	}
	for _, point := range points {
		x.addPoint(profile, m, point)
	}
	stopped := x.cos.Get(profiles, profile, "output", ieee.name, "code-point", ieee.spell(int(priority)), "flow-control-queue")
	if stopped.Get(fmt.Sprint(queue)) != nil {
		return
	}
	if stopped != nil {
		x.delete("class-of-service "+profiles+" %s output ieee-802.1 code-point %s", profile, ieee.spell(int(priority)))
	}
	x.setCoS(profiles+" %s output ieee-802.1 code-point %s flow-control-queue %d", profile, ieee.spell(int(priority)), queue)
}

func (x *fixer) addPoint(profile string, m *marking, point int) {
	if x.cos.Get(profiles, profile, "input", m.name, "code-point", m.spell(point), "pfc") == nil {
		x.setCoS(profiles+" %s input %s code-point %s pfc mru %d", profile, m.name, m.spell(point), nos.RoCEFrame)
	}
}

// setHeadroom states a longer cable, which is the only way to ask Junos for more.
func (x *fixer) setHeadroom(l *link, p *model.Port, e model.SetHeadroom) bool {
	const stockCable = 100
	if p.PFC.On() == 0 && p.SendsGlobalPause.Value {
		return false // only a profile of PFC has a cable's length
	}
	if x.pools.headroom.size.Value < e.Headroom {
		x.growHeadroom(e.Headroom * unit.Bytes(len(x.device.Ports)))
	}
	told := float64(p.HeadroomCable.Or(model.Set[unit.Length](stockCable, junosDefault)).Value)
	perMetre := float64(max(1, p.Speed.Value.BytesIn(2*unit.Length(1).Delay())))
	length := told + float64(e.Headroom-p.Groups[e.Group].Headroom.Value)/perMetre
	if p.Link != model.NoLink && float64(x.fabric.PauseDistance(p)) > told {
		length = float64(x.fabric.PauseDistance(p))
	}
	if length <= 0 {
		return x.hasPartitions // no cable is short enough for so little
	}
	name := x.profileName(l, p.PFC.On())
	x.cables[name] = max(x.cables[name], int(math.Ceil(length)))
	return true
}

func (x *fixer) setCables() {
	for _, name := range slices.Sorted(maps.Keys(x.cables)) {
		x.setCoS(profiles+" %s input cable-length %d", name, x.cables[name])
	}
}
