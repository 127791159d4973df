package bridge

import (
	"fmt"
	"math/bits"

	"github.com/sluice-fabric/sluice/internal/model"
)

// An Entry is where an arriving frame belongs: to a routed interface, or to a domain of the bridge.
type Entry struct {
	Interface *Interface
	Bridged   bool
	VLAN      model.VLAN
	KeepsTag  bool // the tag stays on the frame, as payload
	Origin    *model.Origin
}

// Admit applies a port's ingress rules to a frame with this tag. Untagged and priority-tagged frames have tag 0.
func (t *Topology) Admit(at model.End, tag model.VLAN) (Entry, *Refusal) {
	if refusal := t.PortRefusal(at); refusal != nil {
		return Entry{}, refusal
	}
	owner := t.Owner(at)
	entry, ok := owner.admit(tag)
	switch {
	case !ok:
		return entry, t.filtered(owner, tag)
	case !entry.Interface.Up:
		return entry, t.WhyDown(entry.Interface)
	case entry.Bridged && owner.Blocked:
		return entry, t.blocked(owner)
	}
	return entry, nil
}

// PortRefusal says why a port carries nothing. It is nil if the port works.
func (t *Topology) PortRefusal(at model.End) *Refusal {
	d := &t.devices[at.Device]
	switch p := d.ports[at.Port]; {
	case p.refusal != nil:
		return p.refusal
	case d.Unsupported:
		return refuse(Unsupported, d.Origin, "%s runs %s, whose config sluice cannot read", d.Name, d.OS)
	case d.Ports[at.Port].Link == model.NoLink:
		return refuse(Down, d.Ports[at.Port].Origin, "%s has no cable", t.fabric.Name(at))
	case p.owner == nil:
		return refuse(Down, first(d.Ports[at.Port].Origin, d.Origin), "%s has neither a VLAN nor an address", t.fabric.Name(at))
	}
	return nil
}

// WhyDown explains an interface that is not up.
func (t *Topology) WhyDown(i *Interface) *Refusal {
	if i.Down.Value {
		return refuse(Down, i.Down.Origin, "%s is shut down", t.Name(i))
	}
	for _, p := range i.cabled {
		if refusal := t.PortRefusal(model.End{Device: i.Device, Port: p}); refusal != nil {
			return refusal
		}
	}
	if i.Kind == model.SVI {
		return refuse(Down, i.Origin, "%s is down, since no working port carries its VLAN", t.Name(i))
	}
	return refuse(Down, i.Origin, "%s has no working port", t.Name(i))
}

func (t *Topology) blocked(i *Interface) *Refusal {
	return refuse(Blocked, t.devices[i.Device].STP.Enabled.Origin, "spanning tree blocks %s", t.Name(i))
}

func (t *Topology) filtered(i *Interface, vlan model.VLAN) *Refusal {
	origin := i.Origin
	if s := i.Switchport; s != nil {
		origin = first(s.Tagged.Origin, s.PVID.Origin, s.Untagged.Origin, origin)
		if !origin.InFile() { // a default is no line to mend
			origin = first(i.Origin, origin)
		}
	}
	if vlan == 0 {
		return refuse(Filtered, origin, "%s does not take untagged frames", t.Name(i))
	}
	return refuse(Filtered, origin, "%s is not allowed on %s", DomainName(vlan), t.Name(i))
}

// DomainName gives "VLAN 10", or words for a domain that has no tag.
func DomainName(vlan model.VLAN) string {
	if vlan >= model.FirstUntaggedDomain {
		return fmt.Sprintf("bridge domain %d", vlan)
	}
	return fmt.Sprintf("VLAN %d", vlan)
}

func (i *Interface) admit(tag model.VLAN) (Entry, bool) {
	for _, sub := range i.subs {
		if tag != 0 && sub.VLAN.Value == tag {
			return Entry{Interface: sub, Origin: first(sub.VLAN.Origin, sub.Origin)}, true
		}
	}
	if i.transparent {
		return Entry{Interface: i, Bridged: true, KeepsTag: true}, true
	}
	if c := i.circuitFor(tag); c != nil {
		return Entry{Interface: i, Bridged: true, VLAN: c.Domain, KeepsTag: c.KeepsTag, Origin: c.Origin}, true
	}
	s := i.Switchport
	if s == nil {
		return Entry{Interface: i, Origin: i.Origin}, tag == 0 && i.Routed()
	}
	if tag == 0 {
		_, _, ok := s.Carries(s.PVID.Value)
		return Entry{Interface: i, Bridged: true, VLAN: s.PVID.Value, Origin: s.PVID.Origin}, ok
	}
	_, origin, ok := s.Carries(tag)
	return Entry{Interface: i, Bridged: true, VLAN: tag, Origin: origin}, ok
}

func (i *Interface) circuitFor(tag model.VLAN) *model.Circuit {
	var rest *model.Circuit
	for k := range i.Circuits {
		c := &i.Circuits[k]
		if tag == 0 && c.Untagged || tag != 0 && c.Tags.Has(tag) {
			return c
		}
		if c.Any && rest == nil {
			rest = c
		}
	}
	return rest
}

// A Tag is what an interface adds to the frames that it sends.
type Tag struct {
	Pushed bool
	VLAN   model.VLAN
	Origin *model.Origin
}

// push gives the tag that frames of a domain get here, or false if they may not leave here.
// A frame that kept a tag as payload cannot take a second one.
func (i *Interface) push(vlan, kept model.VLAN) (Tag, bool) {
	if i.transparent {
		return Tag{}, true
	}
	for _, c := range i.Circuits {
		switch {
		case c.Domain != vlan:
		case c.KeepsTag || c.Untagged || c.Tags == nil:
			return Tag{Origin: c.Origin}, true
		case kept == 0:
			return Tag{Pushed: true, VLAN: lowest(c.Tags), Origin: c.Origin}, true
		}
	}
	if i.Switchport == nil {
		return Tag{}, false
	}
	tagged, origin, ok := i.Switchport.Carries(vlan)
	if tagged {
		return Tag{Pushed: true, VLAN: vlan, Origin: origin}, kept == 0
	}
	return Tag{Origin: origin}, ok
}

// ownTag is the tag of a routed interface.
func (i *Interface) ownTag() Tag {
	if i.Kind != model.SubInterface {
		return Tag{}
	}
	return Tag{Pushed: true, VLAN: i.VLAN.Value, Origin: first(i.VLAN.Origin, i.Origin)}
}

// receiver is the interface that admits frames for this one. An interface that only adds priority tags
// shares its frames with its parent.
func (i *Interface) receiver() *Interface {
	if i.parent != nil && i.VLAN.Value == 0 {
		return i.parent
	}
	return i
}

func lowest(tags *model.VLANs) model.VLAN {
	for word, set := range tags {
		if set != 0 {
			return model.VLAN(word*64 + bits.TrailingZeros64(set))
		}
	}
	return 0
}
