package host

import (
	"cmp"
	"math/bits"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice-fabric/sluice/internal/input/host/state"
	"github.com/sluice-fabric/sluice/internal/input/host/symptom"
	"github.com/sluice-fabric/sluice/internal/model"
)

// An output is a kind of line that a tool prints. One without read is known to say nothing that matters.
type output struct {
	pattern *regexp.Regexp
	read    func(t *transcript, m []string)
	when    func(t *transcript) bool
}

var (
	trustLine     = regexp.MustCompile(`^Priority trust state:\s*(\w+)$`)
	pfcLine       = regexp.MustCompile(`^enabled((?:\s+\d+){8})$`)
	tclassLine    = regexp.MustCompile(`^Global tclass=(\d+)$`)
	pauseLine     = regexp.MustCompile(`^Pause parameters for ([\w.-]+):$`)
	linkLine      = regexp.MustCompile(`^\d+:\s+([\w.-]+)(?:@([\w.-]+))?:\s+<([^>]*)>\s+mtu (\d+)(.*)$`)
	firmwareTitle = regexp.MustCompile(`^Configurations:\s.*Next Boot`)
	kernelLine    = regexp.MustCompile(`^(/sys/(?:class/(?:net|infiniband)/[^/]+/(?:ecn|tc|qos)|kernel/config/rdma_cm)/\S+?):\s*(.+)$`)

	// Any one of these marks a file as a host's.
	telltales     = []*regexp.Regexp{trustLine, pfcLine, dcbPFCLine, tclassLine, pauseLine, linkLine, firmwareTitle, kernelLine}
	telltaleWords = []string{"trust state", "enabled", "prio-pfc", "tclass", "Pause", " mtu ", "Next Boot", "/sys/"}
)

func isTelltaleOutput(line string) bool {
	line = strings.TrimSpace(line)
	return state.Opens(line) || symptom.Opens(line) || slices.ContainsFunc(telltaleWords, func(word string) bool { return strings.Contains(line, word) }) &&
		slices.ContainsFunc(telltales, func(pattern *regexp.Regexp) bool { return pattern.MatchString(line) })
}

var outputs = slices.Concat(registerOutputs, mlnxQoSOutputs, deviceOutputs, netToolsOutputs, ipOutputs, routingOutputs, otherOutputs, dcbOutputs)

// asOption reads a line of mlnx_qos as the option that would have set it.
func asOption(name string) func(*transcript, []string) {
	return func(t *transcript, m []string) { t.qos(name, strings.Join(strings.Fields(m[1]), ",")) }
}

func (t *transcript) qos(name, value string) {
	t.tune(t.device, t.pos, t.qosSetting(option{name, value}, t.pos))
}

var mlnxQoSOutputs = []output{
	{pattern: regexp.MustCompile(`^(dscp2prio mapping:|default priority:|PFC configuration:|priority(\s+\d){8}|Priority trust state: none|` +
		`Buffers commands are not supported on your system|(skprio|up):.*)$`)},
	{pattern: trustLine, read: asOption("trust")},
	{pattern: pfcLine, read: asOption("pfc")},
	{pattern: regexp.MustCompile(`^buffer((?:\s+\d+){8})$`), read: asOption("prio2buffer")},
	{pattern: regexp.MustCompile(`^Cable len:\s*(\d+)$`), read: asOption("cable_len")},
	{pattern: regexp.MustCompile(`^Receive buffer size \(bytes\):\s*(\d+(?:,\d+){7})`), read: asOption("buffer_size")},
	{pattern: regexp.MustCompile(`^DCBX mode:\s*(OS|Firmware) controlled$`), read: func(t *transcript, m []string) {
		if len(t.queued) > 0 { // the first line of each device's output
			t.device, t.queued = cmp.Or(t.queued[0], t.device), t.queued[1:]
		}
		t.qos("dcbx", map[string]string{"OS": "os", "Firmware": "fw"}[m[1]])
	}},
	{pattern: regexp.MustCompile(`^prio:(\d)\s+dscp:([\d,]+)$`), read: (*transcript).dscpsOfPriority},
	{pattern: regexp.MustCompile(`^tc:\s*([0-7])\s+ratelimit:\s*([^,]+),\s*tsa:\s*(vendor|strict|ets)(?:,\s*bw:\s*(\d{1,3})%)?$`), read: (*transcript).trafficClass},
	{pattern: regexp.MustCompile(`^priority:\s*([0-7])$`), when: func(t *transcript) bool { return t.class >= 0 }, read: func(t *transcript, m []string) {
		queue := model.Set(uint8(t.class), model.At(t.pos))
		t.tune(t.device, t.pos, func(n *nic) { setEntry(&n.Classifier.QueueOf, m[1][0]-'0', queue) })
	}},
	{pattern: regexp.MustCompile(`WARNING: lldpad service is running`), read: func(t *transcript, _ []string) {
		t.lldpad = model.Set(true, model.At(t.pos))
	}},
}

func (t *transcript) dscpsOfPriority(m []string) {
	priority, ok := t.number(t.pos, "priority", m[1], 0, maxPriority)
	if !ok {
		return
	}
	var dscps uint64
	for text := range strings.SplitSeq(strings.Trim(m[2], ","), ",") {
		if dscp, ok := t.number(t.pos, "DSCP", text, 0, maxDSCP); ok {
			dscps |= 1 << dscp
		}
	}
	origin := model.At(t.pos)
	t.tune(t.device, t.pos, func(n *nic) {
		for rest := dscps; rest != 0; rest &= rest - 1 {
			n.addDSCPEntry(bits.TrailingZeros64(rest), priority, origin)
		}
	})
}

func (t *transcript) trafficClass(m []string) {
	class, origin := int(m[1][0]-'0'), model.At(t.pos)
	share, _ := strconv.Atoi(m[4])
	t.class = class
	if m[2] != "unlimited" {
		t.unreadOn(t.pos, t.device, rateLimited)
	}
	t.tune(t.device, t.pos, func(n *nic) {
		n.algorithms[class] = model.Set(algorithm(slices.Index(algorithmNames, m[3])), origin)
		n.shares[class] = model.Set(share, origin)
	})
}

func inLink(t *transcript) bool { return t.link != nil }

var ipOutputs = []output{
	{pattern: linkLine, read: (*transcript).linkHeading},
	{pattern: regexp.MustCompile(`^link/infiniband `), when: inLink, read: (*transcript).ipoibLink},
	{pattern: regexp.MustCompile(`^ipoib\s+pkey\s+(\w+)\s+mode\s+(\w+)`), when: inLink, read: (*transcript).ipoibDetails},
	{pattern: regexp.MustCompile(`^bond_slave state (ACTIVE|BACKUP) `), when: inLink, read: func(t *transcript, m []string) {
		t.reportLink("ip's bond_slave", t.link.Name, map[string]model.PortState{"BACKUP": model.PortUnbundled}[m[1]])
	}},
	{pattern: regexp.MustCompile(`^(link/|valid_lft |altname |alias |bond_slave |addrgenmode |vf \d|ingress-qos-map )`), when: inLink},
	{pattern: regexp.MustCompile(`^inet6?\s+(\S+)(?: metric (\d+))?`), when: inLink, read: func(t *transcript, m []string) { t.shownAddress(t.link, m[1], m[2]) }},
	{pattern: regexp.MustCompile(`^vlan protocol 802\.1Q id (\d+)`), when: inLink, read: func(t *transcript, m []string) { t.setVLAN(t.link, m[1], t.pos) }},
	{pattern: regexp.MustCompile(`^bond mode (\S+)`), when: inLink, read: func(t *transcript, m []string) { t.setBondMode(t.link, m[1], t.pos) }},
	{pattern: regexp.MustCompile(`^egress-qos-map \{([^}]*)\}`), when: inLink, read: func(t *transcript, m []string) {
		for _, pair := range strings.Fields(m[1]) {
			t.setEgress(t.link, pair, t.pos)
		}
	}},
	// Neighbours that ARP found, and the queues that Linux makes by itself.
	{pattern: regexp.MustCompile(`^[\d.:a-f]+ dev \S+ +(lladdr \S+ )?(router )?(REACHABLE|STALE|DELAY|PROBE|INCOMPLETE)$`)},
	{pattern: regexp.MustCompile(`^qdisc (mq|noqueue|fq_codel|fq|pfifo_fast) 0: `)},
	{pattern: regexp.MustCompile(`^([\w.-]+)(?:@\S+)?\s+(UP|DOWN|LOWERLAYERDOWN|UNKNOWN)(?:((?:\s+[\da-f.:]+/\d+)*)|\s+[\da-f:]*\s*<[\w,-]*>)$`), read: func(t *transcript, m []string) {
		t.reportCarrier(m[1], strings.HasSuffix(m[2], "DOWN"))
		n := t.netdev(m[1], model.At(t.pos))
		for _, address := range strings.Fields(m[3]) {
			t.shownAddress(n, address, "")
		}
	}},
}

func (t *transcript) linkHeading(m []string) {
	name, parent, flags, mtu, rest := m[1], m[2], m[3], m[4], m[5]
	t.endAddresses()
	t.link = t.netdev(name, model.At(t.pos))
	t.link.listed = model.At(t.pos)
	if t.link.Kind == model.Loopback && listsAllLinks(t.last) {
		t.linksListed = t.link.listed
	}
	if t.link.virtual || t.link.Kind == model.Loopback {
		return
	}
	t.beginAddresses()
	t.setMTU(t.link, mtu, t.pos)
	t.link.Down = model.Set(!slices.Contains(strings.Split(flags, ","), "UP"), model.At(t.pos))
	t.link.wasShut = t.link.wasShut || t.link.Down.Value
	t.reportCarrier(name, strings.Contains(flags, "NO-CARRIER") || strings.Contains(rest, " state DOWN"))
	if id := numberedVLAN.FindStringSubmatch(name); id != nil {
		t.setVLAN(t.link, id[1], t.pos)
	}
	if parent != "" && parent != "NONE" && !peerIndex.MatchString(parent) {
		t.setParent(t.link, parent, t.pos)
	}
	if master := after(strings.Fields(rest), "master"); master != "" && strings.Contains(flags, "SLAVE") {
		t.enslave(t.netdev(master, model.At(t.pos)), name, t.pos)
	} else if master != "" {
		t.setMaster(t.link, master, t.pos)
	}
}

// peerIndex follows the name of a container's end of a veth pair.
var peerIndex = regexp.MustCompile(`^if\d+$`)

var otherOutputs = []output{
	{pattern: tclassLine, read: func(t *transcript, m []string) { t.setParameter(t.device, "traffic_class", m[1], t.pos) }},
	{pattern: kernelLine, read: func(t *transcript, m []string) { t.write(m[1], m[2], t.pos) }},
	{pattern: sysctlLine, read: func(t *transcript, m []string) { t.sysctl(m[1], m[2], t.pos) }},
	{pattern: regexp.MustCompile(`^((?:NCCL|RCCL|UCX|NVSHMEM)_\w+)=(.*)$`), read: func(t *transcript, m []string) { t.setVariable(m[1], m[2], t.pos) }},

	{pattern: pauseLine, read: func(t *transcript, m []string) { t.device = m[1] }},
	{pattern: regexp.MustCompile(`^(RX|TX):\s+(on|off)$`), read: func(t *transcript, m []string) { t.setPause(t.device, strings.ToLower(m[1]), m[2], t.pos) }},
	{pattern: regexp.MustCompile(`^(Autonegotiate|[RT]X negotiated):\s+(on|off)$`)},

	{pattern: regexp.MustCompile(`^(Device #\d+:|-+$|(Device type|Name|Description):|The '\*' shows|Apply new Configuration\?|Applying\.\.\. Done|-I- )`)},
	{pattern: regexp.MustCompile(`^(?:PCI device|Device):\s+(\S+)$`), read: func(t *transcript, m []string) { t.device = m[1] }},
	{pattern: firmwareTitle, read: func(t *transcript, _ []string) { t.inTable = true }},
	{pattern: regexp.MustCompile(`^(?:\*|RO\s)?\s*([A-Z][A-Z0-9]*_[\w\[\].]+)\s+(\S.*)$`), read: (*transcript).firmwareRow, when: func(t *transcript) bool {
		return t.inTable || len(t.last.Args) > 0 && strings.HasSuffix(t.last.Args[0], "config")
	}},
}

// firmwareRow takes "Current" from "Default, Current, Next Boot", "New" from "Next Boot, New", or the only value.
func (t *transcript) firmwareRow(m []string) {
	values := strings.Fields(m[2])
	t.setFirmware(t.device, m[1], values[min(1, len(values)-1)], t.pos)
}
