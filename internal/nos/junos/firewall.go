package junos

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice-fabric/sluice/internal/model"
	"github.com/sluice-fabric/sluice/internal/nos"
	"github.com/sluice-fabric/sluice/internal/nos/kit/acl"
	"github.com/sluice-fabric/sluice/internal/nos/kit/ranges"
	"github.com/sluice-fabric/sluice/internal/wire"
)

var etherTypes = map[string]uint16{"inet": wire.EtherTypeIPv4, "inet6": wire.EtherTypeIPv6}

// convertFilters takes what is on lo0 for the filter of the switch's own traffic.
func (v *converter) convertFilters() {
	for _, name := range slices.Sorted(maps.Keys(v.units)) {
		u := v.units[name]
		isControl := u.model.Kind == model.Loopback
		for _, family := range []string{"inet", "inet6", "ethernet-switching"} {
			attached := u.config.Get("family", family, "filter")
			in := v.filter(attached.Value("input"), family, isControl)
			switch {
			case isControl && name == "lo0.0":
				v.device.ControlFilters = append(v.device.ControlFilters, in...)
			case isControl && in != nil:
				v.unread(attached, "sluice models a filter of the switch's own traffic only on lo0.0")
			case !isControl:
				u.model.FiltersIn = append(u.model.FiltersIn, in...)
				u.model.FiltersOut = append(u.model.FiltersOut, v.filter(attached.Value("output"), family, false)...)
			}
		}
	}
}

// filter gives none or one.
func (v *converter) filter(name *node, family string, isControl bool) []*model.Filter {
	if name == nil {
		return nil
	}
	section, path := v.root.Get("firewall", "family", family), "firewall family "+family
	if family == "inet" && section.Get("filter", name.Word) == nil {
		section, path = v.root.Get("firewall"), "firewall"
	}
	n := v.resolve(name, section, "filter")
	if n == nil {
		return nil
	}
	if v.filters[n] == nil {
		var all model.Match
		if etherType, ok := etherTypes[family]; ok {
			all.EtherType = valueAt(n, etherType)
		}
		f := &model.Filter{Name: n.Word}
		for _, term := range n.Ordered("term") {
			rule := v.filterAction(term, isControl)
			for _, action := range []string{"forwarding-class", "dscp"} {
				if value := term.Value("then", action); value != nil {
					v.actions[value.Origin.Pos] = path + spell(" filter %s term %s then %s", n.Word, term.Word, action)
				}
			}
			matches := v.filterMatches(term.Get("from"), all)
			if term.Get("from").Partial() && (rule.Drop || rule.SetPriority.IsSet() || rule.SetDSCP.IsSet()) {
				continue // without its unread condition it would take all traffic, and be blamed for that
			}
			for _, m := range matches {
				rule.When = []model.Condition{{Match: m}}
				f.Rules = append(f.Rules, rule)
			}
		}
		f.Rules = append(f.Rules, model.FilterRule{Origin: n.Origin, When: []model.Condition{{Match: all}}, Drop: true})
		v.filters[n] = f
	}
	return []*model.Filter{v.filters[n]}
}

func (v *converter) filterAction(term *node, isControl bool) model.FilterRule {
	then := term.Get("then")
	for _, idle := range []string{"accept", "log", "syslog", "loss-priority"} {
		then.Value(idle)
	}
	if isControl {
		then.Value("policer")
	}
	rule := model.FilterRule{Origin: term.Origin, Drop: cmp.Or(then.Get("discard"), then.Get("reject")) != nil}
	if name := then.Value("forwarding-class"); name != nil {
		rule.SetPriority = valueAt(name, v.priority(v.unicastClass(name)))
	}
	if n := then.Value("dscp"); n != nil {
		value, ok := v.fieldValue(n, dscp.aliases, 63)
		if ok {
			rule.SetDSCP = valueAt(n, uint8(value.Low))
		}
	}
	return rule
}

var (
	protocolNumbers = with(acl.ProtocolNames, map[string]int{"icmp6": 58, "esp": 50, "ah": 51, "pim": 103, "vrrp": 112})
	portNumbers     = with(acl.PortNames, map[string]int{"dhcp": 67, "http": 80, "https": 443, "ldp": 646, "radius": 1812, "radacct": 1813})
	icmpTypes       = map[string]int{"echo-reply": 0, "unreachable": 3, "echo-request": 8, "time-exceeded": 11}
)

func with(names, more map[string]int) map[string]int {
	maps.Copy(more, names)
	return more
}

// fieldValue reads a name, a number or a range.
func (v *converter) fieldValue(n *node, names map[string]int, highest int) (model.PortRange, bool) {
	low, high, ok := ranges.Span(n.Word)
	if number, err := strconv.Atoi(n.Word); err == nil {
		low, high, ok = number, number, true
	}
	if number, isName := names[n.Word]; isName {
		low, high, ok = number, number, true
	}
	if !ok || low < 0 || high > highest {
		v.log.Unread(n.Origin.Pos, "sluice does not know a value here; write its number")
		return model.PortRange{}, false
	}
	return model.PortRange{Low: uint16(low), High: uint16(high)}, true
}

// A narrowing adds one value of a field to a match.
type narrowing func(*model.Match)

// filterMatches gives a match for each combination of a term's values.
func (v *converter) filterMatches(from *node, all model.Match) []model.Match {
	matches := []model.Match{all}
	for _, field := range v.filterFields(from) {
		if len(matches)*len(field) > nos.MaxRange {
			v.unread(from, "this term has too many combinations of values")
			return nil
		}
		var narrowed []model.Match
		for _, m := range matches {
			for _, narrow := range field {
				narrowed = append(narrowed, m)
				narrow(&narrowed[len(narrowed)-1])
			}
		}
		matches = narrowed
	}
	return matches
}

// filterFields gives the alternatives of each field that a term tests.
func (v *converter) filterFields(from *node) (fields [][]narrowing) {
	field := func(values []*node, alternatives func(n *node) []narrowing) {
		var list []narrowing
		for _, n := range values {
			list = append(list, alternatives(n)...)
		}
		if len(values) > 0 {
			fields = append(fields, list)
		}
	}
	numeric := func(keyword string, names map[string]int, highest int, sets ...func(*model.Match, model.PortRange, *node)) {
		field(from.Ordered(keyword), func(n *node) (list []narrowing) {
			value, ok := v.fieldValue(n, names, highest)
			if ok && value.Low != value.High && !strings.HasSuffix(keyword, "port") {
				v.log.Unread(n.Origin.Pos, "sluice does not model a range here; list its values")
			}
			for _, set := range sets {
				list = append(list, func(m *model.Match) { set(m, value, n) })
			}
			return list
		})
	}
	field(v.filterPrefixes(from, "source"), func(n *node) []narrowing { return []narrowing{func(m *model.Match) { m.Source = n.Prefix().Masked() }} })
	field(v.filterPrefixes(from, "destination"), func(n *node) []narrowing {
		return []narrowing{func(m *model.Match) { m.Destination = n.Prefix().Masked() }}
	})
	field(from.Ordered("destination-mac-address"), func(n *node) []narrowing {
		if !strings.HasPrefix(n.Word, "01:") && !strings.HasPrefix(n.Word, "33:33:") {
			v.unread(n, "sluice does not know the MAC addresses of hosts")
		}
		return nil // a group address, which no unicast frame has
	})
	source := func(m *model.Match, ports model.PortRange, _ *node) { m.SourcePorts = &ports }
	destination := func(m *model.Match, ports model.PortRange, _ *node) { m.DestinationPorts = &ports }
	numeric("port", portNumbers, 65535, source, destination)
	numeric("source-port", portNumbers, 65535, source)
	numeric("destination-port", portNumbers, 65535, destination)
	numeric("protocol", protocolNumbers, 255, func(m *model.Match, r model.PortRange, n *node) { m.Protocol = valueAt(n, uint8(r.Low)) })
	numeric("icmp-type", icmpTypes, 255, func(m *model.Match, r model.PortRange, n *node) { m.ICMPType = valueAt(n, uint8(r.Low)) })
	numeric("dscp", dscp.aliases, 63, func(m *model.Match, r model.PortRange, n *node) { m.DSCPs = valueAt(n, uint64(1)<<r.Low) })
	if n := from.Get("tcp-established"); n != nil {
		fields = append(fields, []narrowing{func(m *model.Match) { m.TCPFlags = valueAt(n, model.TCPFlags{Mask: model.TCPACK, Value: model.TCPACK}) }})
	}
	return fields
}

func (v *converter) filterPrefixes(from *node, end string) []*node {
	prefixes := from.Ordered(end + "-address")
	for _, name := range from.Ordered(end + "-prefix-list") {
		listed := v.resolve(name, v.root.Get("policy-options"), "prefix-list").Ordered()
		if len(listed) == 0 {
			v.unread(name, "sluice finds no prefix in this list")
		}
		prefixes = append(prefixes, listed...)
	}
	return prefixes
}
