package host

import (
	"github.com/sluice-fabric/sluice/internal/model"
)

// An algorithm is how a traffic class shares the link.
type algorithm uint8

const (
	vendorAlgorithm algorithm = iota
	strictAlgorithm
	etsAlgorithm
)

// A nic is a port, with those settings that mean something only once all the others are known.
type nic struct {
	*model.Port
	netdev       *netdev
	rdmaOn       *netdev // the port, or the bond or VLAN over it
	usesMlnxQoS  bool
	states       portStates
	hasExactRate bool
	lldpOff      *model.Origin // the firmware does not send LLDP, or does not hear it
	pfcDoubt     *portDoubt    // a command that may have turned PFC off since it was last set

	ownMarking model.Marking // what the driver or another system chooses

	forcedToS, cmaToS model.Setting[uint8]
	reacts, notifies  [model.NumPriorities]model.Setting[bool]
	algorithms        [model.NumPriorities]model.Setting[algorithm]
	shares            [model.NumPriorities]model.Setting[int]
	dcbx              struct {
		byOS, firmware, firmwareWilling, ieee, cee, lldpadWilling model.Setting[bool]
	}
}

var (
	connectXDefault = model.Default("ConnectX default")
	lldpadIsWilling = model.Assumed("lldpad is willing, so the switch's DCBX replaces the host's PFC; set `dcbx` for the host in sluice.yaml if it is not.")
)

func (n *nic) setPFC(priority uint8, on bool, origin *model.Origin) {
	set := n.PFC.Sends.Value &^ model.PrioritiesOf(priority)
	if on {
		set |= model.PrioritiesOf(priority)
	}
	n.replacePFC(model.Set(set, origin))
}

func (n *nic) replacePFC(priorities model.Setting[model.Priorities]) {
	n.PFC, n.pfcDoubt = model.BothWays(priorities), nil
}

func (n *nic) mapDSCP(dscp, priority int, origin *model.Origin) {
	if n.Classifier.FromDSCP == nil {
		n.Classifier.FromDSCP = &model.DSCPMap{}
	}
	n.Classifier.FromDSCP[dscp] = model.Set(uint8(priority), origin)
}

func (h *host) finish(n *nic) {
	// A script that sets up QoS and leaves these out leaves them at their defaults, which is a common fault.
	if n.lldpOff != nil && n.dcbx.firmware.Value {
		h.unreadOn(n.lldpOff.Pos, n.Name, "the firmware's DCBX needs LLDP both ways; set LLDP_NB_RX_MODE and LLDP_NB_TX_MODE to 2")
	}
	if n.usesMlnxQoS {
		n.Classifier.Trust.Fill(model.Set(model.TrustPCP, connectXDefault))
		if !n.PFC.Sends.IsSet() {
			n.PFC = model.BothWays(model.Set(model.Priorities(0), connectXDefault))
		}
	}
	n.schedule()
	h.chooseAgent(n)
	if n.NIC.RDMA.Value {
		h.doubtListing(n)
		h.chooseGIDs(n)
		h.mark(n)
		n.markAsSystemDoes()
		h.findCM(n)
		h.settleECN(n)
	}
	h.settleBuffers(n)
	if n.pfcDoubt != nil {
		h.portDoubts = append(h.portDoubts, *n.pfcDoubt)
	}
}

func (n *nic) schedule() {
	for class, a := range n.algorithms {
		switch q := &n.Queues[class]; a.Value {
		case strictAlgorithm:
			q.Level = model.Set(model.StrictLevel(class), a.Origin)
		case etsAlgorithm:
			q.Level = model.Set(0, a.Origin)
			if share := n.shares[class]; share.IsSet() { // a share of 0 still gets what the others leave
				q.Weight = model.Set(max(1, share.Value), share.Origin)
			}
		case vendorAlgorithm:
		}
	}
}

// chooseAgent finds who speaks DCBX for the port: the firmware, lldpad, or both.
func (h *host) chooseAgent(n *nic) {
	d := &n.dcbx
	if d.firmware.Value && !d.byOS.Value {
		n.NIC.DCBXAgents = append(n.NIC.DCBXAgents, model.Set("firmware", d.firmware.Origin))
		n.DCBX.Enabled, n.DCBX.Willing = d.firmware, d.firmwareWilling.Or(model.Set(true, connectXDefault))
		switch {
		case d.ieee.IsSet() && !d.ieee.Value:
			n.DCBX.Version = model.Set(model.DCBXCEE, d.ieee.Origin)
		case d.cee.IsSet() && !d.cee.Value:
			n.DCBX.Version = model.Set(model.DCBXIEEE, d.cee.Origin)
		}
	}
	if h.lldpad.Value {
		n.NIC.DCBXAgents = append(n.NIC.DCBXAgents, model.Set("lldpad", h.lldpad.Origin))
		n.DCBX.Enabled, n.DCBX.Willing = h.lldpad, d.lldpadWilling.Or(model.Set(true, lldpadIsWilling))
	}
	if len(n.NIC.DCBXAgents) > 1 {
		h.log.Unread(h.lldpad.Origin.Pos, "both lldpad and the NIC's firmware speak DCBX, so negotiation may never settle; keep one")
	}
}

// priorities gives the one that RDMA takes in the NIC, or all of them if the files do not settle it.
func (n *nic) priorities() model.Priorities {
	switch trust, data := n.Classifier.Trust, n.NIC.Data; {
	case trust.Value != model.TrustPCP && data.DSCP.IsSet():
		return model.PrioritiesOf(n.Classifier.FromDSCP.Lookup(data.DSCP.Value).Value)
	case trust.Value != model.TrustDSCP && data.PCP.IsSet():
		return model.PrioritiesOf(data.PCP.Value)
	case n.PFC.On() != 0:
		return n.PFC.On()
	}
	return ^model.Priorities(0)
}

// settleECN reads the ECN switches of RDMA's priority. Where that is in doubt, any that is off counts.
func (h *host) settleECN(n *nic) {
	control := &n.NIC.CongestionControl
	mayReact := func() bool { return !control.IsSet() || n.NIC.ObeysCNPs() }
	for p := range n.priorities().All() {
		switch reacts := n.reacts[p]; {
		case !reacts.IsSet() || !mayReact():
		case !reacts.Value:
			*control = model.Set(model.CongestionNone, reacts.Origin)
		case control.Value != model.CongestionRTT:
			*control = model.Set(model.CongestionDCQCN, reacts.Origin)
		}
	}
	for p := range n.priorities().All() {
		if notifies := n.notifies[p]; notifies.IsSet() && !notifies.Value && mayReact() {
			h.log.Unread(notifies.Origin.Pos, "a NIC that obeys CNPs but sends none is not modelled; give roce_np and roce_rp the same priorities")
		}
	}
}
