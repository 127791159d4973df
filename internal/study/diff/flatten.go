package diff

import (
	"cmp"
	"fmt"
	"net/netip"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/sluice-fabric/sluice/internal/model"
)

// A flattener turns the parts of the model that have no key in sluice.yaml (interfaces, routing, overlays, ACLs)
// into keys and values. It goes by reflection, so that no new field of the model can hide a change.
type flattener struct {
	sheet *sheet
	// listed has the ACLs and route policies already on the sheet, by pointer and by content.
	listed map[any]bool
}

// walk puts a value on the sheet. Origin is that of the nearest thing around it that has one.
func (f flattener) walk(at place, v reflect.Value, origin *model.Origin) {
	origin = cmp.Or(originOf(v), origin)
	switch {
	case isComposite(v):
		v = reflect.Indirect(v)
		for field, value := range v.Fields() {
			if !isImplied(v.Type(), field, value) {
				f.walk(at.in(keyOf(field)), value, origin)
			}
		}
	case v.Kind() == reflect.Array && v.Len() == int(model.NumFamilies):
		for family := range model.NumFamilies {
			f.walk(at.in(family.String()), v.Index(int(family)), origin)
		}
	case v.Kind() == reflect.Slice && v.Len() > 0 && isComposite(v.Index(0)):
		for _, item := range v.Seq2() {
			f.walkItem(at, item, cmp.Or(originOf(item), origin))
		}
	default:
		f.sheet.put(at, f.text(v), origin)
		f.noteSecret(at, v)
	}
}

// noteSecret lets a change of password show, though the text of every password is the same.
func (f flattener) noteSecret(at place, v reflect.Value) {
	switch s := v.Interface().(type) {
	case model.Setting[model.Secret]:
		f.sheet.secrets[at] = s.Value
	case model.Setting[model.OSPFAuthentication]:
		f.sheet.secrets[at] = s.Value.Key
	}
}

// walkItem puts an item of a list under its name, or if it has none as one line.
func (f flattener) walkItem(list place, item reflect.Value, origin *model.Origin) {
	name, named := nameOf(item.Interface())
	if !named {
		f.sheet.add(list, f.text(item), origin)
		return
	}
	if name != defaultVRF {
		f.sheet.put(list.in(name), present, origin)
	}
	f.walk(list.in(name), item, origin)
}

const defaultVRF = "default"

func nameOf(item any) (string, bool) {
	switch item := item.(type) {
	case *model.VRF:
		return cmp.Or(item.Name, defaultVRF), true
	case *model.VNI:
		return fmt.Sprint(item.ID), true
	case *model.OSPF:
		return fmt.Sprint(item.Process), true
	case *model.BGPNeighbor:
		return item.Name(), true
	}
	return "", false
}

// text writes a value on one line. It gives "" for one that is off, empty or unset.
func (f flattener) text(v reflect.Value) string {
	if s, ok := v.Interface().(setting); ok && s.IsSet() && v.Field(0).Kind() != reflect.Bool {
		return cmp.Or(f.text(v.Field(0)), zeroText(v.Field(0)))
	} else if ok {
		v = v.Field(0)
	}
	if v.IsZero() {
		return ""
	}
	if name, ok := f.listPolicy(v); ok {
		return name
	}
	switch value := v.Interface().(type) {
	case bool:
		return "on"
	case fmt.Stringer:
		return value.String()
	}
	switch v.Kind() {
	case reflect.Pointer:
		return f.text(v.Elem())
	case reflect.Struct:
		return f.fieldsText(v)
	case reflect.Slice, reflect.Array:
		return f.listText(v)
	default:
		return fmt.Sprint(v)
	}
}

// zeroText writes a number that is 0 on purpose, as a DSCP may be.
func zeroText(v reflect.Value) string {
	if v.CanInt() || v.CanUint() {
		return fmt.Sprint(v)
	}
	return ""
}

func (f flattener) fieldsText(v reflect.Value) string {
	var words []string
	for field, value := range v.Fields() {
		if isImplied(v.Type(), field, value) {
			continue
		}
		switch text := f.text(value); {
		case field.Name == "Permit" && text == "":
			words = append(words, "deny")
		case text == "":
		case field.Anonymous:
			words = append(words, text)
		case value.Kind() == reflect.Bool:
			words = append(words, keyOf(field))
		default:
			words = append(words, keyOf(field)+" "+text)
		}
	}
	return strings.Join(words, ", ")
}

func (f flattener) listText(v reflect.Value) string {
	var texts []string
	for _, item := range v.Seq2() {
		texts = append(texts, f.text(item))
	}
	switch v.Interface().(type) {
	case []string, []model.Setting[string], []model.Setting[netip.Addr], []model.Setting[netip.Prefix]:
		slices.Sort(texts) // these are sets
	}
	return strings.Join(texts, " ")
}

// listPolicy gives the name of an ACL or a route policy, and puts its rules on the sheet once, however often it is used.
func (f flattener) listPolicy(v reflect.Value) (name string, ok bool) {
	kind, ok := policyKinds[v.Type()]
	if !ok {
		return "", false
	}
	name = cmp.Or(v.Elem().Field(0).String(), "(unnamed)")
	if f.listed[v.Interface()] {
		return name, true
	}
	f.listed[v.Interface()] = true
	var rules []Value
	content := kind + " " + name
	for _, rule := range v.Elem().Field(1).Seq2() {
		text := cmp.Or(f.text(rule), "pass")
		rules, content = append(rules, valueOf(text, originOf(rule))), content+"\n"+text
	}
	if at := (place{key: kind + "." + name}); !f.listed[content] {
		f.listed[content], f.sheet.ordered[at] = true, true
		f.sheet.lists[at] = append(f.sheet.lists[at], rules...)
	}
	return name, true
}

// policyKinds are structs of a name and of rules whose order matters.
var policyKinds = map[reflect.Type]string{
	reflect.TypeFor[*model.Filter]():      "acl",
	reflect.TypeFor[*model.RouteMap]():    "route-map",
	reflect.TypeFor[*model.PrefixList]():  "prefix-list",
	reflect.TypeFor[*model.PatternList](): "pattern-list",
}

// setting is any model.Setting, whose first field is its value.
type setting interface{ IsSet() bool }

// isComposite says that a value's fields are settings of their own.
func isComposite(v reflect.Value) bool {
	switch v.Interface().(type) {
	case setting, fmt.Stringer:
		return false
	}
	return reflect.Indirect(v).Kind() == reflect.Struct && policyKinds[v.Type()] == ""
}

// originOf gives the origin of a struct that has one, or of a list's first item.
func originOf(v reflect.Value) *model.Origin {
	v = reflect.Indirect(v)
	switch {
	case v.Kind() == reflect.Slice && v.Len() > 0:
		return originOf(v.Index(0))
	case v.Kind() == reflect.Struct && v.FieldByName("Origin").IsValid():
		origin, _ := reflect.TypeAssert[*model.Origin](v.FieldByName("Origin"))
		return origin
	}
	return nil
}

// namingFields are already in the key of what they name.
var namingFields = []string{
	"Interface.Name", "VRF.Name", "OSPF.Process", "BGPNeighbor.Address", "BGPNeighbor.Interface", "BGPNeighbor.Range",
}

// meaningOfUnset has the numbers that the model takes an unset field for.
var meaningOfUnset = map[string]int{
	"STP.Priority": 32768, "MLAG.Priority": 32768, "BGPFamily.MaxPathsEBGP": 1, "BGPFamily.MaxPathsIBGP": 1,
	"OSPF.ReferenceMbps": 100, "OSPFInterface.Hello": 10, "OSPFInterface.Dead": 40,
}

// isImplied says that a field adds nothing to what the fabric does.
func isImplied(of reflect.Type, field reflect.StructField, value reflect.Value) bool {
	name := of.Name() + "." + field.Name
	if unset, ok := meaningOfUnset[name]; ok {
		return value.Field(0).Int() == int64(unset)
	}
	return !field.IsExported() || field.Name == "Origin" || field.Name == "Description" || slices.Contains(namingFields, name)
}

var wordStart = regexp.MustCompile(`([a-z])([A-Z])|([A-Z])([A-Z][a-rt-z])`)

var fieldKeys sync.Map

// keyOf writes MaxPathsEBGP as max-paths-ebgp, and VRFs as vrfs.
func keyOf(field reflect.StructField) string {
	if field.Name == "Families" {
		return ""
	}
	known, _ := fieldKeys.Load(field.Name)
	key, isKnown := known.(string)
	if !isKnown {
		key = strings.ToLower(wordStart.ReplaceAllString(field.Name, "$1$3-$2$4"))
		fieldKeys.Store(field.Name, key)
	}
	return key
}
