package library

import (
	"cmp"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice-fabric/sluice/internal/base/natural"
	"github.com/sluice-fabric/sluice/internal/model"
)

// A Device is an RDMA port of a host, as a library sees it. One member of a bond stands for it.
type Device struct {
	model.End
	Name string // such as mlx5_0; "" if no file says
	Port int    // 0 if no file says
	// Down says that it has no working link, so that libraries pass over it.
	Down       bool
	InfiniBand bool
	Address    netip.Addr
	// Plane parts the ports that NCCL never connects to each other, even across rails.
	Plane string

	card string // the same for the ports of one adapter
}

var (
	// dumpedPort is a port of an InfiniBand dump, which is named after its device.
	dumpedPort = regexp.MustCompile(`^(\w+)(?:/(\d))?$`)
	// function ends the names that udev gives the ports of one adapter.
	function = regexp.MustCompile(`^(\w*s\d+)f\d+(np\d+)?$`)
)

// Devices lists a host's NICs that are in scope, in the order of their names, which is usually that of the PCI bus.
func Devices(f *model.Fabric, host model.DeviceID) (devices []Device) {
	d := f.Devices[host]
	bonds := map[string]int{}
	for _, p := range d.Ports {
		if p.NIC == nil || p.Link == model.NoLink || !p.NIC.RDMA.Value {
			continue
		}
		device := describe(f, model.End{Device: host, Port: p.ID})
		over := cmp.Or(p.NIC.Interface.Value, p.Name)
		if k, known := bonds[over]; !known {
			bonds[over], devices = len(devices), append(devices, device)
		} else if devices[k].Down {
			devices[k] = device
		}
	}
	allNamed := !slices.ContainsFunc(devices, func(device Device) bool { return device.Name == "" })
	slices.SortStableFunc(devices, func(a, b Device) int {
		if allNamed && a.Name != b.Name {
			return natural.Compare(a.Name, b.Name)
		}
		return natural.Compare(d.Ports[a.End.Port].Name, d.Ports[b.End.Port].Name)
	})
	return devices
}

func describe(f *model.Fabric, nic model.End) Device {
	p := f.Port(nic)
	device := Device{End: nic, Name: p.NIC.Reported.Device.Value, InfiniBand: p.IB != nil}
	device.Down = !f.Up(nic) || p.NIC.Reported.State.Value != model.PortActive
	if m := dumpedPort.FindStringSubmatch(p.Name); m != nil && deviceName.MatchString(m[1]) {
		device.Name = cmp.Or(device.Name, m[1])
		device.Port, _ = strconv.Atoi(m[2])
	}
	if device.Port == 0 && p.IB != nil && strings.HasPrefix(device.Name, "mlx5_") {
		device.Port = int(p.IB.Number)
	} else if strings.HasPrefix(device.Name, "mlx5_") && p.IB == nil { // each port of a ConnectX is a device of its own
		device.Port = 1
	}
	for _, name := range []string{p.Name, device.Name} {
		if m := function.FindStringSubmatch(name); m != nil {
			device.card = m[1]
		}
	}
	if i := f.Devices[nic.Device].Interface(cmp.Or(p.NIC.Interface.Value, p.Name)); i != nil {
		for _, a := range slices.Backward(i.Addresses) {
			if a.Value.Addr().Is4() || !device.Address.Is4() {
				device.Address = a.Value.Addr()
			}
		}
	}
	return device
}

// Takes gives the devices that the library would use on a host, in its order. Those that are down are left out.
// Where nothing is set, that is every NIC in scope.
func (l *Library) Takes(f *model.Fabric, host model.DeviceID) []Device {
	job := &f.Devices[host].Job
	if l.TurnedOff(job.Environment) != "" {
		return nil
	}
	devices := l.Selected(f, host)
	if l == NCCL {
		devices = asLogged(devices, job.Log)
		partPlanes(devices, job.Environment)
	}
	return slices.DeleteFunc(devices, func(d Device) bool { return d.Down })
}

// Selected gives the devices that the library's list lets it use, whether or not they are up.
func (l *Library) Selected(f *model.Fabric, host model.DeviceID) (selected []Device) {
	s, devices := l.Selection(f.Devices[host].Job.Environment), Devices(f, host)
	guessed := s.guess(len(devices))
	for k, d := range devices {
		if d.Name == "" && !guessed[k] || d.Name != "" && !s.Takes(d.Name, d.Port) {
			continue
		}
		if at := s.find(d.Name, d.Port); at >= 0 {
			d.Plane = s.Entries[at].Plane
		}
		selected = append(selected, d)
	}
	return selected
}

// asLogged keeps the devices that NCCL's log lists, in that order.
func asLogged(devices []Device, log *model.JobLog) []Device {
	if log == nil || !log.Devices.IsSet() || slices.ContainsFunc(devices, func(d Device) bool { return d.Name == "" }) {
		return devices
	}
	place := func(d Device) int { return slices.Index(log.Devices.Value, d.Name) }
	devices = slices.DeleteFunc(devices, func(d Device) bool { return place(d) < 0 })
	slices.SortStableFunc(devices, func(a, b Device) int { return cmp.Compare(place(a), place(b)) })
	return devices
}

// partPlanes follows NCCL in merging the ports of an adapter. It connects two merged devices port by port.
func partPlanes(devices []Device, e model.Environment) {
	if isOff(e, "NCCL_IB_MERGE_NICS") || e["NCCL_NET_MERGE_LEVEL"].Value == "LOC" {
		for k := range devices {
			devices[k].card = ""
		}
	}
	before := map[string]int{}
	for k, d := range devices {
		if d.card != "" && d.Plane == "" && before[d.card] > 0 {
			devices[k].Plane = "port " + strconv.Itoa(1+before[d.card])
		}
		before[d.card]++
	}
}

// Ends gives the NICs of some devices.
func Ends(devices []Device) []model.End {
	ends := make([]model.End, len(devices))
	for k, d := range devices {
		ends[k] = d.End
	}
	return ends
}

// NICWithAddress gives the NIC in scope that has an address, as a list of one, or nil.
func NICWithAddress(f *model.Fabric, address netip.Addr) []model.End {
	for _, d := range f.Devices {
		if !address.IsValid() || d.Kind != model.Host {
			continue
		}
		for _, device := range Devices(f, d.ID) {
			if device.Address == address {
				return []model.End{device.End}
			}
		}
	}
	return nil
}
