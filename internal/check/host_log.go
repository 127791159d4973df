package check

import (
	"fmt"
	"net/netip"
	"slices"

	"github.com/sluice-fabric/sluice/internal/base/diag"
	"github.com/sluice-fabric/sluice/internal/model"
	"github.com/sluice-fabric/sluice/internal/model/library"
)

var hostLog = &Rule{
	ID: "host-log",
	Doc: prose(`What a host printed shows that RDMA fails there, or is held back.

These make the verdict ´unknown´, unless another rule finds an error:

- perftest, ´rping´ or a ping-pong failed. Where it names its two GIDs, that pair is checked.
- ´ping´ or ARP got no answer from another RDMA NIC.
- ´ibv_devinfo´ or its like found no RDMA device.
- ´ulimit´ allows 64 KiB of locked memory or less, or up to 64 MiB where a library is in use.
- A device has no node GUID, and programs connect by RDMA-CM or the port is InfiniBand's.

These are only warnings:

- A NIC's PCIe link is slower than it could be, and than the host's ports. Where the output names no device, a link that has lost lanes counts.
- PCIe ACS is on, unless the files show that the job uses neither NCCL nor NVSHMEM.

Where a log has one command twice, only its last run counts.

Fix: follow the finding's advice, and run the command again.`),
	Run: func(p *Pass) {
		var addresses map[netip.Addr]bool
		for _, j := range p.jobHosts() {
			for _, s := range j.job.Symptoms {
				if s.OfPeer && addresses == nil {
					addresses = p.rdmaAddresses()
				}
				if !s.OfPeer || addresses[s.Remote] {
					j.judgeSymptom(s)
				}
			}
		}
		for nic := range p.Fabric.CabledNICs() {
			p.judgeGUID(nic)
		}
	},
}

func (p *Pass) rdmaAddresses() map[netip.Addr]bool {
	addresses := map[netip.Addr]bool{}
	for _, nic := range append(p.Fabric.RDMANICs(), p.functions()...) {
		if home := p.Network.Home(nic); home != nil {
			for _, a := range home.Addresses {
				addresses[a.Value.Addr()] = true
			}
		}
	}
	return addresses
}

func (j jobHost) judgeSymptom(s model.Symptom) {
	isHeldBack := slices.ContainsFunc(j.Ports, func(port *model.Port) bool {
		return port.Link != model.NoLink && port.NIC.RDMA.Value && s.Ceiling < j.Fabric.Links[port.Link].Speed.Value
	})
	libraries := library.Sending(j.job)
	mayUseGPUs := len(libraries) == 0 || library.NCCL.Sends(j.job) || library.NVSHMEM.Sends(j.job)
	if s.Ceiling > 0 && !isHeldBack || s.OfGPUs && !mayUseGPUs {
		return
	}
	f := j.warning(s.Origin, s.Meaning, s.Advice)
	if s.Fatal && (!s.OfLibraries || len(libraries) > 0) {
		f.Doubt = failingHost(s.Advice)
	}
	j.Report(f)
}

func failingHost(advice string) Doubt {
	return Doubt{"a host's own output shows that RDMA may fail there", advice + "; then run the command again, and replace its output"}
}

func (p *Pass) judgeGUID(nic model.End) {
	port := p.Fabric.Port(nic)
	noGUID := port.NIC.Reported.NoGUID
	if noGUID == nil || !port.NIC.RDMA.Value || port.IB == nil && port.NIC.UsesCM == nil {
		return
	}
	const advice = "give the virtual function a node GUID, as with `ip link set PORT vf N node_guid`, or on Ethernet a MAC address; then bind its driver again"
	p.Report(Finding{
		Severity: diag.Warning, Place: p.At(nic, noGUID), Cause: "no GUID", Hosts: p.hostNames([]model.End{nic}), Fixes: advise(advice), Doubt: failingHost(advice),
		Message: fmt.Sprintf("%s has no node GUID, by which a subnet manager and RDMA-CM know a device", p.Fabric.Name(nic)),
	})
}
