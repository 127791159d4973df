package kubernetes

import (
	"encoding/json"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/sluice-fabric/sluice/internal/input/host/system"
	"github.com/sluice-fabric/sluice/internal/model"
	"github.com/sluice-fabric/sluice/internal/model/library"
	"github.com/sluice-fabric/sluice/internal/nos"
)

// An operation is one of a JSON patch (RFC 6902).
type operation struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value any    `json:"value"`
}

var (
	escape   = strings.NewReplacer("~", "~0", "/", "~1")
	unescape = strings.NewReplacer("~1", "/", "~0", "~")
)

type fixRenderer struct {
	*reader
	fabric  *model.Fabric
	patched []*object
	changes map[*object][]operation
}

// RenderFixes leaves to Linux what no resource here decides.
func (r *reader) RenderFixes(f *model.Fabric, fixes []model.Fix, patch *nos.Patch) (others []model.Fix) {
	s := &fixRenderer{reader: r, fabric: f, changes: map[*object][]operation{}}
	for _, fix := range fixes {
		if p := system.PortOf(f, fix); p == nil || !s.spell(p, fix.Edit) {
			others = append(others, fix)
		}
	}
	for _, o := range s.patched {
		namespace := ""
		if o.namespace != "" {
			namespace = " -n " + nos.Quote(o.namespace)
		}
		operations, _ := json.Marshal(s.changes[o]) // of strings, numbers and maps
		patch.Addf("kubectl patch %s %s%s --type json -p %s", nos.Quote(strings.ToLower(o.kind)), nos.Quote(o.name), namespace, nos.Quote(string(operations)))
		if len(others) == 0 {
			patch.File = o.Pos.File
		}
	}
	return others
}

func (s *fixRenderer) change(o *object, op, pointer string, value any) {
	if s.changes[o] == nil {
		s.patched = append(s.patched, o)
	}
	next := operation{op, pointer, value}
	if !slices.ContainsFunc(s.changes[o], func(old operation) bool { return fmt.Sprint(old) == fmt.Sprint(next) }) {
		s.changes[o] = append(s.changes[o], next)
	}
}

// isOurs says that a setting comes from a resource, or from nowhere.
func (s *fixRenderer) isOurs(origin *model.Origin) bool {
	return !origin.InFile() || slices.ContainsFunc(s.objects, func(o *object) bool { return o.Pos.File == origin.Pos.File })
}

func (s *fixRenderer) spell(p *model.Port, edit model.Edit) bool {
	const roomForHeaders = 104
	switch e := edit.(type) {
	case model.SetLossless:
		flags := make([]string, model.NumPriorities)
		for priority := range flags {
			flags[priority] = fmt.Sprint(uint8(e.Priorities) >> priority & 1)
		}
		return s.isOurs(p.PFC.Sends.Origin) && s.setQoS("pfc", strings.Join(flags, ","))
	case model.SetTrust:
		trust := "pfc"
		if e.Trust >= model.TrustDSCP {
			trust = "dscp"
		}
		return s.isOurs(p.Classifier.Trust.Origin) && s.setQoS("trust", trust)
	case model.StopGlobalPause:
		return s.isOurs(p.SendsGlobalPause.Origin) && s.setQoS("pauseFrames", map[string]bool{"enabled": false})
	case model.SetHeadroom:
		return p.Link != model.NoLink && s.setQoS("cableLen", int(math.Ceil(float64(s.fabric.Links[p.Link].Length.Value))))
	case model.SetMarking:
		return s.spellMarking(p, e)
	case model.SetMTU:
		return s.isOurs(p.MTU.Origin) && s.setMTU(p, int(e.MTU))
	case model.SetRDMAMTU:
		return s.isOurs(p.MTU.Origin) && s.setMTU(p, int(e.Payload)+roomForHeaders)
	case model.TagVLAN:
		return e.VLAN != 0 && s.setInNetworks(p, map[string]int{"vlan": int(e.VLAN), "vlanQoS": int(p.NIC.Data.PCP.Value)})
	case model.SetRoCE:
		if s.template == nil || at(s.template.node, "spec", "template", roceKey, "roceMode") == nil {
			return false
		}
		s.change(s.template, "add", rocePointer+"/roceMode", e.Version)
		return true
	}
	return false
}

const rocePointer = "/spec/template/" + roceKey

// setQoS first writes out the operator's defaults, which go as soon as there is a qos.
func (s *fixRenderer) setQoS(key string, value any) bool {
	if s.template == nil || isTrue(s.template.node, "spec", "resetToDefault") {
		return false
	}
	roce := at(s.template.node, "spec", "template", roceKey)
	if !isTrue(roce, "enabled") {
		s.change(s.template, "add", rocePointer+"/enabled", true)
	}
	if len(entries(roce, "qos")) == 0 {
		s.change(s.template, "add", rocePointer+"/qos", map[string]string{"trust": "dscp", "pfc": "0,0,0,1,0,0,0,0"})
	}
	s.change(s.template, "add", rocePointer+"/qos/"+key, value)
	return true
}

func (s *fixRenderer) setFirmware(name string, value uint8) {
	list := items(s.template.node, "spec", "template", "rawNvConfig")
	if len(list) == 0 {
		s.change(s.template, "add", "/spec/template/rawNvConfig", []any{})
	}
	for _, name := range []string{name + "_P1", name + "_P2"} {
		if at := slices.IndexFunc(list, func(p *node) bool { return text(p, "name") == name }); at >= 0 {
			s.change(s.template, "add", fmt.Sprint("/spec/template/rawNvConfig/", at, "/value"), fmt.Sprint(value))
		} else {
			s.change(s.template, "add", "/spec/template/rawNvConfig/-", map[string]string{"name": name, "value": fmt.Sprint(value)})
		}
	}
}

func (s *fixRenderer) spellMarking(p *model.Port, e model.SetMarking) (spelled bool) {
	const ecnCapable = 2
	if e.CNP {
		if s.template == nil || !s.isOurs(p.NIC.CNP.DSCP.Origin) {
			return false
		}
		s.setFirmware("CNP_DSCP", e.DSCP)
		s.setFirmware("CNP_802P_PRIO", e.PCP)
		return true
	}
	if e.Source == "" && !s.isOurs(p.NIC.Data.DSCP.Origin) {
		return false
	}
	tos := int(e.DSCP)<<2 | ecnCapable
	for _, l := range library.All {
		for _, w := range s.workloads {
			usesIt := slices.ContainsFunc(w.variables, func(v variable) bool { return library.Reading(v.Name) == l })
			if usesIt && (e.Source == l.Class || e.Source == "") {
				spelled = s.setVariable(w, l.Class, tos) || spelled
			}
		}
	}
	hasToS := s.template != nil && at(s.template.node, "spec", "template", roceKey, "qos", "tos") != nil
	if e.Source == "" && (hasToS || !spelled) {
		spelled = s.setQoS("tos", tos) || spelled
	}
	if pcp := p.NIC.Data.PCP; pcp.Value != e.PCP && pcp.Origin.InFile() && slices.ContainsFunc(s.networks, func(n *network) bool { return n.pcp.IsSet() }) {
		spelled = s.setInNetworks(p, map[string]int{"vlanQoS": int(e.PCP)}) || spelled
	}
	return spelled
}

func (s *fixRenderer) setVariable(w *workload, name string, value int) bool {
	written, isStated := fmt.Sprint(value), false
	for _, v := range w.variables {
		switch {
		case v.Name != name:
			continue
		case v.whole == "":
			s.change(v.owner, "replace", v.pointer, written)
		default:
			old := regexp.MustCompile(`\b` + name + `=("[^"]*"|'[^']*'|[^\s;"'\\]*)`)
			s.change(v.owner, "replace", v.pointer, old.ReplaceAllLiteralString(v.whole, name+"="+written))
		}
		isStated = true
	}
	switch entry := map[string]string{"name": name, "value": written}; {
	case isStated:
	case w.home == "":
		return false
	case w.homeHasEnv:
		s.change(w.object, "add", w.home+"/env/-", entry)
	default:
		s.change(w.object, "add", w.home+"/env", []any{entry})
	}
	return true
}

func covers(ports []string, p *model.Port) bool {
	return slices.ContainsFunc(ports, func(port string) bool { return port == p.Name || port == "" || strings.Contains(port, ":") })
}

func (s *fixRenderer) setMTU(p *model.Port, mtu int) (spelled bool) {
	for _, policy := range s.policies {
		if policy.isRDMA && covers(policy.ports, p) {
			s.change(policy.object, "add", "/spec/mtu", mtu)
			spelled = true
		}
	}
	return spelled
}

func (s *fixRenderer) setInNetworks(p *model.Port, values map[string]int) (spelled bool) {
	for _, n := range s.networks {
		if ports, _ := s.portsOf(n); n.kind != "SriovNetwork" || !covers(ports, p) {
			continue
		}
		for _, key := range []string{"vlan", "vlanQoS"} {
			if value, ok := values[key]; ok {
				s.change(n.object, "add", "/spec/"+key, value)
			}
		}
		spelled = true
	}
	return spelled
}
