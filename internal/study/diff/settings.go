package diff

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sluice-fabric/sluice/internal/base/parallel"
	"github.com/sluice-fabric/sluice/internal/model"
)

// A Setting is one change of an effective setting, on all the like ports of all the like devices.
type Setting struct {
	Devices []string `json:"devices"` // none: it is of the whole fabric
	Ports   []string `json:"ports"`   // or interfaces; none: it is of the whole device
	Key     string   `json:"key"`
	Indexes []int    `json:"indexes"` // of groups, queues or map entries
	// Before is nil for a setting that is new, and After for one that is gone.
	Before *Value `json:"before"`
	After  *Value `json:"after"`
	// NowAssumed says that a file stated the value, and none does now. The value itself may be the same.
	NowAssumed bool `json:"now_assumed"`
}

// A Value is one side of a change.
type Value struct {
	Text    string          `json:"value"`
	Origins []*model.Origin `json:"origins"`
}

func valueOf(text string, origin *model.Origin) Value {
	if origin == nil {
		return Value{text, []*model.Origin{}}
	}
	return Value{text, []*model.Origin{origin}}
}

// compareSettings pairs devices by name, in any letter case.
func compareSettings(before, after *model.Fabric) []*Setting {
	fabrics := [2]*model.Fabric{before, after}
	type deviceChanges struct {
		name    string
		changes []*Setting
	}
	var devices []*deviceChanges
	versions, unread := map[string][2]*model.Device{}, [2]map[string][]model.UnreadLine{{}, {}}
	for side, f := range slices.Backward(fabrics[:]) {
		for _, d := range f.Devices {
			name := strings.ToLower(d.Name)
			pair, known := versions[name]
			if !known {
				devices = append(devices, &deviceChanges{name: d.Name})
			}
			pair[side] = d
			versions[name] = pair
		}
		for _, line := range f.Unread {
			name := strings.ToLower(line.Device)
			unread[side][name] = append(unread[side][name], line)
		}
	}
	changes := compareSheets(sheetOfFabric(before), sheetOfFabric(after))
	parallel.Each(devices, func(d *deviceChanges) {
		key := strings.ToLower(d.name)
		pair := versions[key]
		d.changes = compareSheets(sheetOf(before, pair[0], pair[1], unread[0][key]), sheetOf(after, pair[1], pair[0], unread[1][key]))
	})
	for _, d := range devices {
		for _, c := range d.changes {
			c.Devices, changes = []string{d.name}, append(changes, c)
		}
	}
	changes = fold(changes, func(s *Setting) string { return fmt.Sprint(s.Ports, s.Indexes) },
		func(into, s *Setting) { into.Devices = slices.Compact(append(into.Devices, s.Devices...)) })
	for _, c := range changes {
		c.Before.dropRepeatedOrigins()
		c.After.dropRepeatedOrigins()
	}
	derived := slices.DeleteFunc(slices.Clone(changes), func(s *Setting) bool { return !s.IsDerived() })
	return append(slices.DeleteFunc(changes, (*Setting).IsDerived), derived...)
}

// IsDerived says that the value changed though the line or default that gives it did not, as a pool does with the ports in use.
func (s *Setting) IsDerived() bool {
	if s.Before == nil || s.After == nil || len(s.Before.Origins) == 0 || len(s.After.Origins) == 0 {
		return false
	}
	was, is := s.Before.Origins[0], s.After.Origins[0]
	return was.Kind == is.Kind && was.Pos.Text == is.Pos.Text && was.Note == is.Note
}

// IsOfCable says that a Cable tells the same.
func (s *Setting) IsOfCable() bool {
	return s.Key == "link" || s.Key == "link.state" || strings.HasPrefix(s.Key, "link.") && (s.Before == nil || s.After == nil)
}

func compareSheets(before, after *sheet) []*Setting {
	changed := map[place][][2]*Value{}
	for at, is := range after.values {
		// A password cannot be compared with its ciphertext, or with the mask that clone leaves.
		alike := before.secrets[at].Encrypted == after.secrets[at].Encrypted
		if was, had := before.values[at]; had && was.Text == is.Text && alike && before.secrets[at] != after.secrets[at] {
			is.Text += " (changed)"
			after.values[at] = is
		}
	}
	for at, was := range before.values {
		if is, kept := after.values[at]; !kept {
			changed[at] = [][2]*Value{{new(was), nil}}
		} else if is.Text != was.Text && !isRedrawnAddress(at, was, is) || isNowAssumed(&was, &is) {
			changed[at] = [][2]*Value{{new(was), new(is)}}
		}
	}
	for at, is := range after.values {
		if _, had := before.values[at]; !had {
			changed[at] = [][2]*Value{{nil, new(is)}}
		}
	}
	for _, s := range []*sheet{before, after} {
		for at := range s.lists {
			changed[at] = compareLists(before.lists[at], after.lists[at], s.ordered[at])
		}
	}
	var changes []*Setting
	for _, at := range slices.SortedFunc(maps.Keys(changed), comparePlaces) {
		for _, values := range changed[at] {
			changes = append(changes, at.change(values[0], values[1]))
		}
	}
	changes = fold(changes, func(s *Setting) string { return fmt.Sprint(s.Ports) },
		func(into, s *Setting) { into.Indexes = append(into.Indexes, s.Indexes...) })
	return fold(changes, func(s *Setting) string { return fmt.Sprint(s.Indexes, len(s.Ports)) },
		func(into, s *Setting) { into.Ports = append(into.Ports, s.Ports...) })
}

// isRedrawnAddress is true where sluice made up both addresses, which one more host can shift.
func isRedrawnAddress(at place, was, is Value) bool {
	return at.key == "interface.addresses" && was.comes(model.FromAssumption) && is.comes(model.FromAssumption)
}

func isNowAssumed(was, is *Value) bool {
	return was.comes(model.FromFile) && is.comes(model.FromAssumption)
}

// comes is safe on nil.
func (v *Value) comes(from model.OriginKind) bool {
	return v != nil && len(v.Origins) > 0 && v.Origins[0].Kind == from
}

// compareLists gives the items that went and came. Where order matters, an item that moved did both.
func compareLists(before, after []Value, ordered bool) (changes [][2]*Value) {
	positions := map[string][]int{}
	for i, v := range after {
		positions[v.Text] = append(positions[v.Text], i)
	}
	kept, next := make([]bool, len(after)), 0
	for _, was := range before {
		k := slices.IndexFunc(positions[was.Text], func(i int) bool { return !kept[i] && (!ordered || i >= next) })
		if k < 0 {
			changes = append(changes, [2]*Value{new(was), nil})
			continue
		}
		i := positions[was.Text][k]
		kept[i], next = true, i+1
	}
	for i, is := range after {
		if !kept[i] {
			changes = append(changes, [2]*Value{nil, new(is)})
		}
	}
	return changes
}

// comparePlaces puts swp2 before swp10.
func comparePlaces(a, b place) int {
	return cmp.Or(cmp.Compare(a.key, b.key), cmp.Compare(len(a.port), len(b.port)), cmp.Compare(a.port, b.port), cmp.Compare(a.index, b.index))
}

func (p place) change(before, after *Value) *Setting {
	s := &Setting{Devices: []string{}, Ports: []string{}, Key: p.key, Indexes: []int{}, Before: before, After: after, NowAssumed: isNowAssumed(before, after)}
	if p.port != "" {
		s.Ports = []string{p.port}
	}
	if p.indexed {
		s.Indexes = []int{p.index}
	}
	return s
}

// fold joins the changes of one key, between the same two values, whose scopes are equal.
func fold(changes []*Setting, scope func(*Setting) string, join func(into, s *Setting)) []*Setting {
	type likeness struct {
		key, before, after, scope string
		nowAssumed                bool
	}
	folded, first := []*Setting{}, map[likeness]*Setting{}
	for _, s := range changes {
		like := likeness{s.Key, s.Before.String(), s.After.String(), scope(s), s.NowAssumed}
		into := first[like]
		if into == nil {
			first[like], folded = s, append(folded, s)
			continue
		}
		join(into, s)
		if s.Before != nil {
			into.Before.Origins = append(into.Before.Origins, s.Before.Origins...)
		}
		if s.After != nil {
			into.After.Origins = append(into.After.Origins, s.After.Origins...)
		}
	}
	return folded
}

// String gives "" for nil.
func (v *Value) String() string {
	if v == nil {
		return ""
	}
	return v.Text
}

func (v *Value) dropRepeatedOrigins() {
	if v == nil {
		return
	}
	seen := map[string]bool{}
	v.Origins = slices.DeleteFunc(v.Origins, func(o *model.Origin) bool {
		repeated := seen[o.String()]
		seen[o.String()] = true
		return repeated
	})
}
