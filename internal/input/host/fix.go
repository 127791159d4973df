package host

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sluice-fabric/sluice/internal/base/source"
	"github.com/sluice-fabric/sluice/internal/base/unit"
	"github.com/sluice-fabric/sluice/internal/model"
	"github.com/sluice-fabric/sluice/internal/model/library"
	"github.com/sluice-fabric/sluice/internal/nos"
)

// Files are those of one host. They spell its fixes as shell commands.
type Files []*source.File

type fixRenderer struct {
	*host
	nos.Patch
	fabric  *model.Fabric
	fixes   []model.Fix
	device  *model.Device
	reloads []string // the commands that put written files into effect
}

// RenderFixes reads the files again, to learn which tools and libraries the host uses.
func (files Files) RenderFixes(f *model.Fabric, fixes []model.Fix) nos.Patch {
	d := f.Devices[fixes[0].Device]
	var cabled []string
	for _, p := range d.Ports {
		if p.Link != model.NoLink {
			cabled = append(cabled, p.Name)
		}
	}
	s := &fixRenderer{host: load(files, cabled, &nos.Log{}).withSystems(d.Name), fabric: f, fixes: fixes, device: d}
	s.settleVariables(d.Job.Log)
	s.host.device()
	s.File = files.lastScript(d.Name)
	fixes = s.spellInSystems(fixes)
	for _, fix := range fixes {
		if e, ok := fix.Edit.(model.SetMTU); ok && e.Interface != "" {
			s.Commandf("ip link set dev %s mtu %d", e.Interface, int64(e.MTU))
		} else if s.spellRouting(fix.Edit) {
			continue
		} else if fix.Port == model.NoPort || !s.spell(f.Port(fix.End), fix.Edit) {
			s.Advise(fix.Edit)
		}
	}
	s.keepQoS(fixes)
	s.askForNetdevs(cabled)
	s.reload()
	s.File = cmp.Or(s.jobFile(), s.File)
	return s.Patch
}

// askForNetdevs is for cabling that calls a port by its RDMA device, which ip, ethtool and mlnx_qos do not know.
func (s *fixRenderer) askForNetdevs(cabled []string) {
	for _, name := range cabled {
		isUsed := slices.ContainsFunc(s.Lines, func(line string) bool {
			return strings.Contains(line, " dev "+name+" ") || strings.Contains(line, " -i "+name+" ") || strings.Contains(line, " -A "+name+" ")
		})
		if isUsed && rdmaDevice.MatchString(name) {
			s.Addf("# for %s, write the interface that `ibdev2netdev` shows beside it", name)
		}
	}
}

// lastScript is the file that applies last if it can hold commands, or else a new one beside it.
func (files Files) lastScript(host string) string {
	ordered := inOrder(files)
	last := ordered[len(ordered)-1]
	if last.kind >= scriptFile && !isNCCLConf(last.Path) && !last.Shared && last.kind != composeFile {
		return last.Path
	}
	return filepath.Join(filepath.Dir(last.Path), host+"-rdma.sh")
}

func (s *fixRenderer) mlnxQoS(p *model.Port, format string, args ...any) {
	s.Addf("mlnx_qos -i %s %s", nos.Quote(p.Name), fmt.Sprintf(format, args...))
}

// eight lists a value for each priority, class or buffer.
func eight[T any](value func(uint8) T) string {
	var list []string
	for i := range uint8(model.NumPriorities) {
		list = append(list, fmt.Sprint(value(i)))
	}
	return strings.Join(list, ",")
}

func (s *fixRenderer) spell(p *model.Port, edit model.Edit) bool {
	switch e := edit.(type) {
	case model.SetLossless:
		s.stopDCBX(p)
		s.mlnxQoS(p, "--pfc %s", pfcFlags(e.Priorities))
	case model.StopGlobalPause:
		s.Commandf("ethtool -A %s rx off tx off", p.Name)
	case model.SetTrust:
		s.mlnxQoS(p, "--trust %s", trustWord(e.Trust))
	case model.MapDSCP:
		s.mlnxQoS(p, "--dscp2prio set,%d,%d", e.DSCP, e.Priority)
	case model.MapQueue:
		s.mlnxQoS(p, "--prio_tc %s", eight(func(priority uint8) uint8 {
			if priority == e.Priority {
				return e.Queue
			}
			return p.Classifier.QueueOf.Lookup(priority).Value
		}))
	case model.SetStrict, model.SetWeight:
		s.spellSchedule(p)
	case model.SetHeadroom:
		s.spellHeadroom(p, e)
	case model.SetMTU:
		s.spellMTU(p, e.MTU)
	case model.SetRDMAMTU:
		s.spellRDMAMTU(p, e.Payload)
	case model.TagVLAN:
		return s.spellTag(p, e.VLAN)
	case model.SetMarking:
		s.spellMarking(p, e)
	case model.SetDCQCN:
		point := "roce_rp"
		if e.Parameter == "min_time_between_cnps" {
			point = "roce_np"
		}
		s.Commandf("echo %d > /sys/class/net/%s/ecn/%s/%s", e.Value, p.Name, point, e.Parameter)
	case model.SetRoCE:
		s.spellRoCE(p, e.Version)
	default:
		return false
	}
	return true
}

func pfcFlags(set model.Priorities) string {
	return eight(func(p uint8) uint8 { return uint8(set) >> p & 1 })
}

func trustWord(trust model.Trust) string {
	if trust >= model.TrustDSCP {
		return "dscp"
	}
	return "pcp"
}

// keepQoS restates the trust and PFC that were only assumed, as a port that mlnx_qos sets up has neither by default.
func (s *fixRenderer) keepQoS(fixes []model.Fix) {
	for _, fix := range fixes {
		if fix.Port == model.NoPort {
			continue
		}
		p := s.fabric.Port(fix.End)
		says := func(option string) bool {
			return slices.ContainsFunc(s.Lines, func(line string) bool { return strings.HasPrefix(line, "mlnx_qos -i "+nos.Quote(p.Name)+" "+option) })
		}
		if trust := p.Classifier.Trust; says("") && !says("--trust") && trust.Origin.Kind == model.FromAssumption {
			s.mlnxQoS(p, "--trust %s", trustWord(trust.Value))
		}
		if says("") && !says("--pfc") && p.PFC.Sends.Origin.Kind == model.FromAssumption {
			s.mlnxQoS(p, "--pfc %s", pfcFlags(p.PFC.On()))
		}
	}
}

func (s *fixRenderer) stopDCBX(p *model.Port) {
	for _, agent := range p.NIC.DCBXAgents {
		if agent.Value == "lldpad" {
			s.Commandf("systemctl disable --now lldpad")
		} else {
			s.mlnxQoS(p, "--dcbx os")
		}
	}
}

func (s *fixRenderer) spellSchedule(p *model.Port) {
	var weights [model.NumPriorities]int
	for q := range p.Queues {
		if !p.Queues[q].Strict() {
			weights[q] = p.Queues[q].Weight.Value
		}
	}
	weights = nos.Reweighed(p, weights, s.fixes)
	shares := nos.Percentages(weights)
	s.mlnxQoS(p, "--tsa %s --tcbw %s", eight(func(q uint8) string {
		if shares[q] == 0 {
			return "strict"
		}
		return "ets"
	}), eight(func(q uint8) int { return shares[q] }))
}

// lossless gives the PFC priorities of a port once the fixes are made.
func (s *fixRenderer) lossless(p *model.Port) model.Priorities {
	priorities := p.PFC.On()
	for _, fix := range s.fixes {
		e, ok := fix.Edit.(model.SetLossless)
		if ok && fix.Port != model.NoPort && s.fabric.Port(fix.End) == p {
			priorities = e.Priorities
		}
	}
	return priorities
}

// spellHeadroom tells the NIC its cable, from which it sizes headroom, and grows a buffer that is too small for that.
func (s *fixRenderer) spellHeadroom(p *model.Port, e model.SetHeadroom) {
	if p.Link != model.NoLink {
		// Without --pfc, some releases turn PFC off.
		s.mlnxQoS(p, "--pfc %s --cable_len %d", pfcFlags(s.lossless(p)), int(math.Ceil(float64(s.fabric.PauseDistance(p)))))
	}
	if size := p.NIC.Buffers[e.Group]; size.IsSet() && size.Value < 2*e.Headroom {
		s.mlnxQoS(p, "--buffer_size %s", eight(func(group uint8) int64 {
			if group == e.Group {
				return int64(2 * e.Headroom)
			}
			return int64(p.NIC.Buffers[group].Value)
		}))
	}
}

// rdmaInterface gives the port, or the bond or VLAN over it, that RDMA uses.
func (s *fixRenderer) rdmaInterface(p *model.Port) *model.Interface {
	return cmp.Or(s.device.Interface(p.NIC.Interface.Value), &model.Interface{Name: p.Name})
}

func (s *fixRenderer) spellMTU(p *model.Port, mtu unit.Bytes) {
	i := s.rdmaInterface(p)
	for _, name := range []string{cmp.Or(s.device.Carrier(p.Name), i).Name, i.Name} {
		if s.find(name) != nil { // and not only assumed
			s.Commandf("ip link set dev %s mtu %d", name, int64(mtu))
		}
	}
}

func (s *fixRenderer) spellRDMAMTU(p *model.Port, payload unit.Bytes) {
	const roomForHeaders = 104
	if s.variable("UCX_IB_PATH_MTU").IsSet() {
		s.Commandf("export UCX_IB_PATH_MTU=%d", int64(payload))
		return
	}
	s.spellMTU(p, payload+roomForHeaders)
}

// spellTag moves the addresses of an untagged interface to a new VLAN on it.
func (s *fixRenderer) spellTag(p *model.Port, vlan model.VLAN) bool {
	old := s.rdmaInterface(p)
	if s.find(old.Name) == nil || old.Kind == model.SubInterface {
		return false
	}
	parent := old.Name
	name := fmt.Sprintf("%s.%d", parent, vlan)
	s.Commandf("ip link add link %s name %s type vlan id %d "+egressMap(p.NIC.Data.PCP.Value), parent, name, vlan)
	for _, address := range old.Addresses {
		if address.Origin.InFile() {
			s.Commandf("ip addr del %v dev %s", address.Value, old.Name)
			s.Commandf("ip addr add %v dev %s", address.Value, name)
		}
	}
	s.Commandf("ip link set dev %s up", name)
	return true
}

// egressMap covers every socket priority that a ToS can give.
func egressMap(pcp uint8) string {
	return fmt.Sprintf("egress-qos-map 0:%d 2:%[1]d 4:%[1]d 6:%[1]d", pcp)
}

// rdmaDevice names a port's RDMA device: as the files do, or else as reading them would.
func (s *fixRenderer) rdmaDevice(p *model.Port) string {
	port, r := s.find(p.Name), s.resolver()
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(s.netdevOf)), r.unmapped) {
		if ports, _ := r.resolve(tuning{device: name}); rdmaDevice.MatchString(name) && slices.Contains(ports, port) {
			return name
		}
	}
	return fmt.Sprint("mlx5_", max(0, slices.Index(r.candidates, port)))
}

// spellMarking changes the source that the edit names, or else the ones that mark RDMA's data.
func (s *fixRenderer) spellMarking(p *model.Port, e model.SetMarking) {
	const ecnCapable = 2
	if e.CNP {
		s.Commandf("echo %d > /sys/class/net/%s/ecn/roce_np/cnp_dscp", e.DSCP, p.Name)
		s.Commandf("echo %d > /sys/class/net/%s/ecn/roce_np/cnp_802p_prio", e.PCP, p.Name)
		return
	}
	tos, marker := e.DSCP<<2|ecnCapable, e.Source
	n := s.nics[s.find(p.Name)]
	if marker == "" && n != nil && n.forcedToS.IsSet() {
		s.Commandf("echo %d > /sys/class/infiniband/%s/tc/1/traffic_class", tos, s.rdmaDevice(p))
	}
	if marker == "" && n != nil && len(s.libraryMarkings(n)) > 0 {
		marker = s.libraryMarkings(n)[0].Source
	}
	switch l := library.Reading(marker); {
	case l != nil && l.Class == marker:
		s.Commandf("export %s=%d %s=%d", marker, tos, l.Level, e.PCP)
	case l != nil:
		s.Commandf("export %s=%d", marker, tos)
	default:
		s.Commandf("cma_roce_tos -d %s -t %d", s.rdmaDevice(p), tos)
		if i := s.rdmaInterface(p); i.Kind == model.SubInterface && s.find(i.Name) != nil {
			s.Commandf("ip link set dev %s type vlan "+egressMap(e.PCP), i.Name)
		}
	}
}

func (s *fixRenderer) spellRoCE(p *model.Port, version int) {
	if len(p.NIC.GIDChoices) == 0 {
		s.Commandf("cma_roce_mode -d %s -p 1 -m %d", s.rdmaDevice(p), version)
	}
	s.spellGIDs(p, version)
	if name := "NCCL_IB_ROCE_VERSION_NUM"; s.variable(name).IsSet() {
		s.Commandf("export %s=%d", name, version)
	}
}
