package symptom

import (
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice-fabric/sluice/internal/base/unit"
)

// The lowest and highest of the limits on locked memory that Linux, systemd and Docker come with.
// The lowest is too little for any program, and the others for a library's buffers.
const (
	smallestStockLimit = 64 * unit.KiB
	largestStockLimit  = 64 * unit.MiB
)

// shellLimit is a line of `ulimit -a`.
var shellLimit = regexp.MustCompile(`\(.*-[a-zA-Z]\)\s+(\d+|unlimited)$`)

func (r *Reader) limitLine(line string) bool {
	switch {
	case strings.HasPrefix(line, "max locked memory"), r.program() == "ulimit" && len(r.args) == 2 && slices.Contains([]string{"-l", "-Sl"}, r.args[1]):
		r.takeLockedMemory(line[strings.LastIndexAny(line, " \t")+1:], unit.KiB)
	case strings.HasPrefix(line, "Max locked memory "): // in /proc/PID/limits, where the soft limit comes first
		r.takeLockedMemory(strings.Fields(line)[3], 1)
	default:
		return strings.Contains(line, ") ") && shellLimit.MatchString(line)
	}
	return true
}

func (r *Reader) takeLockedMemory(text string, scale unit.Bytes) {
	r.forgetLastRun()
	count, err := strconv.ParseUint(text, 10, 32)
	if limit := unit.Bytes(count) * scale; err == nil && limit <= largestStockLimit {
		s := failure(fmt.Sprintf("a process may lock only %v of memory, and RDMA locks all that it sends and receives", limit),
			"set memlock to unlimited: in /etc/security/limits.conf, as LimitMEMLOCK=infinity for slurmd or containerd, or with `docker run --ulimit memlock=-1`")
		s.OfLibraries = limit > smallestStockLimit
		r.add(s)
	}
}

var noDevices = failure("programs find no RDMA device", "load the NIC's RDMA driver, and install rdma-core's providers; give a container /dev/infiniband, and the same providers")

// deviceLine reads what tools print where they find no RDMA device.
func (r *Reader) deviceLine(line string) bool {
	switch {
	case line == "No IB devices found", line == "0 HCAs found:", strings.HasPrefix(line, "Failed to get IB devices list"), line == "Did not detect devices",
		line == "n_gids_found=0" && len(r.args) < 2:
		r.add(noDevices)
	case r.program() != "ibv_devices":
		return strings.HasPrefix(line, "libibverbs: Warning: ") // of a provider, which the NICs may not need
	case strings.HasSuffix(line, "node GUID"): // until a row follows
		r.add(noDevices)
	case len(strings.Fields(line)) == 2 && line[0] != '-':
		r.forgetLastRun()
	default:
		return line[0] == '-'
	}
	return true
}

// A pingRun is one whose heading has been read.
type pingRun struct {
	target  netip.Addr
	tooLong bool // for the host's own MTU, so that nothing was sent
}

var pingHeading = regexp.MustCompile(`^PING [^(\s]+ ?\(([\da-f.:]+)\)`)

// peerLine reads ping, and the neighbours that ARP did not find.
func (r *Reader) peerLine(line string) bool {
	switch {
	case strings.HasPrefix(line, "PING "):
		r.ping = pingRun{}
		if m := pingHeading.FindStringSubmatch(line); m != nil {
			r.ping.target, _ = netip.ParseAddr(m[1])
		}
	case r.ping.target.IsValid() && strings.Contains(strings.ToLower(line), "message too long"):
		r.ping.tooLong = true
	case strings.Contains(line, " 100% packet loss"):
		if !r.ping.tooLong {
			r.missPeer(r.ping.target, "ping", "see that both ends and the switch ports have one VLAN and MTU, and that no firewall drops it")
		}
	case strings.HasSuffix(line, " FAILED") && strings.Contains(line, " dev "):
		address, _ := netip.ParseAddr(strings.Fields(line)[0])
		r.missPeer(address, "ARP", "see that both ends are in one VLAN, and that the peer's arp_ignore and rp_filter let it answer")
	default:
		return false
	}
	return true
}

func (r *Reader) missPeer(peer netip.Addr, by, advice string) {
	if peer.IsValid() {
		s := failure(fmt.Sprintf("%s got no answer from %v", by, peer), advice)
		s.Remote, s.OfPeer = peer, true
		r.add(s)
	}
}
