package host

import (
	"math/bits"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice-fabric/sluice/internal/base/diag"
	"github.com/sluice-fabric/sluice/internal/base/unit"
	"github.com/sluice-fabric/sluice/internal/model"
)

const (
	minMTU, maxMTU = 68, 65536
	maxVLAN        = 4094
	maxPriority    = model.NumPriorities - 1
	maxDSCP        = 63
	maxToS         = 255
	maxCount       = 1<<31 - 1
	maxMetric      = 1<<32 - 1
	maxNetdevs     = 4096
	maxSpeedMbps   = 1_600_000
)

// A netdev is a Linux network device: a port, a bond or a VLAN.
type netdev struct {
	model.Interface
	wasShut         bool // `ip` has shown it so
	cabled          bool
	listed          *model.Origin // where `ip` has listed it
	addressesListed bool          // with all its addresses
	virtual         bool          // a VRF, or the like of docker0: no part of the data plane
	speed           model.Setting[unit.Rate]
	egress          map[int]model.Setting[uint8] // a VLAN's PCP for each socket priority

	master    model.Setting[string] // a VRF, a bridge, or what has yet to show itself as one
	vrfTable  string                // of a VRF
	shares    model.Setting[string] // the port that it is a function of, or a macvlan on
	mac       string
	functions map[int]*virtualFunction

	infiniBand bool // it is an InfiniBand port, or an IPoIB interface
	ipoib      model.IPoIB
}

var (
	vlanName    = regexp.MustCompile(`^(.+)\.(\d{1,4})$`)
	virtualName = regexp.MustCompile(`^(docker\d|virbr\d|veth|br-[0-9a-f]{12}$|cni\d|cali|flannel|tunl?\d|tailscale|usb\d|tmfifo)`)
)

// netdev finds a device, adding it if it is new. Its name may say what it is, as with eth1.100.
func (h *host) netdev(name string, origin *model.Origin) *netdev {
	const longestName = 64
	h.changes++
	name = withoutAlias(name, origin)
	if n := h.byName[strings.ToLower(name)]; n != nil {
		if n.Origin == nil {
			n.Origin = origin
		}
		return n
	}
	n := &netdev{Interface: model.Interface{Name: name, Origin: origin}, virtual: virtualName.MatchString(name)}
	if origin != nil && (len(h.netdevs) >= maxNetdevs || name == "" || len(name) > longestName) {
		h.log.Errorf(origin.Pos, "this interface has no usable name, or the host has over %d", maxNetdevs).
			Hintf("give a name of up to %d characters", longestName)
		return n
	}
	h.netdevs, h.byName[strings.ToLower(name)] = append(h.netdevs, n), n
	if origin != nil && h.nameIPoIB(n) {
		return n
	}
	if m := vlanName.FindStringSubmatch(name); m != nil && origin != nil {
		h.setVLAN(n, m[2], origin.Pos)
		n.Parent = h.netdev(m[1], origin).Name
	} else if name == "lo" {
		n.Kind = model.Loopback
	}
	return n
}

// withoutAlias turns a file's eth1:0, which only holds a further address, into eth1.
func withoutAlias(name string, origin *model.Origin) string {
	if base, _, isAlias := strings.Cut(name, ":"); isAlias && origin != nil {
		return base
	}
	return name
}

func (h *host) find(name string) *netdev { return h.byName[strings.ToLower(name)] }

func (h *host) setMTU(n *netdev, text string, pos diag.Pos) {
	if mtu, ok := h.number(pos, "MTU", text, minMTU, maxMTU); ok {
		n.MTU = model.Set(unit.Bytes(mtu), model.At(pos))
	}
}

func (h *host) setSpeed(n *netdev, megabits string, pos diag.Pos) {
	if speed, ok := h.number(pos, "speed in Mb/s", megabits, 1, maxSpeedMbps); ok {
		n.speed = model.Set(unit.Rate(speed)*unit.Mbps, model.At(pos))
	}
}

func (h *host) setVLAN(n *netdev, id string, pos diag.Pos) {
	if tag, ok := h.number(pos, "VLAN id", id, 0, maxVLAN); ok {
		n.Kind, n.VLAN = model.SubInterface, model.Set(model.VLAN(tag), model.At(pos))
	}
}

func (h *host) setParent(n *netdev, parent string, pos diag.Pos) {
	n.Kind, n.Parent = model.SubInterface, h.netdev(parent, model.At(pos)).Name
}

// setEgress reads one "socket priority:PCP" of a VLAN's egress-qos-map.
func (h *host) setEgress(n *netdev, pair string, pos diag.Pos) {
	from, to, _ := strings.Cut(pair, ":")
	priority, okFrom := h.number(pos, "socket priority", from, 0, maxCount)
	pcp, okTo := h.number(pos, "PCP", to, 0, maxPriority)
	if okFrom && okTo {
		if n.egress == nil {
			n.egress = map[int]model.Setting[uint8]{}
		}
		n.egress[priority] = model.Set(uint8(pcp), model.At(pos))
	}
}

func (h *host) enslave(bond *netdev, member string, pos diag.Pos) {
	bond.Kind = model.Bond
	if name := h.netdev(member, model.At(pos)).Name; !slices.Contains(bond.Members, name) {
		bond.Members = append(bond.Members, name)
	}
}

func (h *host) setBondMode(n *netdev, mode string, pos diag.Pos) {
	n.Kind = model.Bond
	if !slices.Contains([]string{"802.3ad", "4", "balance-xor", "2"}, strings.ToLower(mode)) {
		h.unreadOn(pos, n.Name, "only bonds that hash flows over all their members (802.3ad, balance-xor) are modelled; "+waiveIfUnused)
	}
}

// parsePrefix takes a bare address as a prefix of full length, and a netmask as well as a length after "/".
func parsePrefix(text string) (netip.Prefix, bool) {
	address, length, hasLength := strings.Cut(text, "/")
	a, err := netip.ParseAddr(address)
	if err != nil || !hasLength {
		return netip.PrefixFrom(a, a.BitLen()), err == nil
	}
	if mask, err := netip.ParseAddr(length); err == nil && mask.Is4() {
		b := mask.As4()
		word := uint32(b[0])<<24 | uint32(b[1])<<16 | uint32(b[2])<<8 | uint32(b[3])
		return netip.PrefixFrom(a, bits.OnesCount32(word)), bits.OnesCount32(word) == bits.LeadingZeros32(^word)
	}
	n, err := strconv.Atoi(length)
	p := netip.PrefixFrom(a, n)
	return p, err == nil && p.IsValid()
}

const badAddress = "this is not a valid address; it may be masked, or a template's variable"

// addAddress gives a device an address, and the route to its subnet that comes with it.
func (h *host) addAddress(n *netdev, text string, pos diag.Pos) {
	if p, isNew := h.assign(n, text, pos); isNew {
		h.connect(n, p, 0, pos)
	}
}

func (h *host) assign(n *netdev, text string, pos diag.Pos) (p netip.Prefix, isNew bool) {
	p, ok := parsePrefix(text)
	switch {
	case !ok:
		h.log.Unread(pos, badAddress)
	case p.Addr().IsLoopback() || p.Addr().Is6() && p.Addr().IsLinkLocalUnicast():
	case !slices.ContainsFunc(n.Addresses, func(a model.Setting[netip.Prefix]) bool { return a.Value == p }):
		n.Addresses = append(n.Addresses, model.Set(p, model.At(pos)))
		return p, true
	}
	return p, false
}

// ports gives the physical ports under a device, or none unless all that is under it is a port.
func (h *host) ports(n *netdev) []*netdev {
	if n.Kind == model.SubInterface {
		n = h.find(n.Parent)
		if n == nil {
			return nil
		}
	}
	names := []string{n.Name}
	if n.Kind == model.Bond && !n.virtual {
		names = n.Members
	}
	var ports []*netdev
	for _, name := range names {
		p := h.find(name)
		if p == nil || p.Kind != model.Physical || p.virtual {
			return nil
		}
		ports = append(ports, p)
	}
	return ports
}
