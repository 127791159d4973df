package assumptions

import (
	"github.com/sluice-fabric/sluice/internal/model"
)

// The customary marking of RoCE.
const (
	roceDSCP     = 26
	rocePriority = 3
)

func SuitMarking(p, peer *model.Port) {
	data := &p.NIC.Data
	p.Classifier.Trust.Fill(model.Set(suitedTrust(data, peer), suitedMarking))
	priority := uint8(rocePriority)
	if data.DSCP.IsSet() {
		priority = p.Classifier.FromDSCP.Lookup(data.DSCP.Value).Value
		data.PCP.Fill(model.Set(priority, suitedMarking))
	} else if data.PCP.IsSet() {
		priority = data.PCP.Value
	} else if lossless := firstOf(p.PFC.On()&peer.PFC.On(), peer.PFC.On(), p.PFC.On()); lossless != 0 && !lossless.Has(priority) {
		for priority = range lossless.All() {
			break
		}
	}
	data.PCP.Fill(model.Set(keyFor(priority, priority, model.NumPriorities, peer.Classifier.FromPCP.Lookup), suitedMarking))
	// Guessing a good DSCP for a NIC that is known to go by PCP would hide a switch that trusts DSCP.
	if p.Classifier.Trust.Value == model.TrustPCP && (p.Classifier.Trust.Origin.InFile() || data.PCP.Origin.InFile()) {
		data.DSCP.Fill(noDSCP)
	}
	if data.DSCP.IsSet() {
		return
	}
	const dscps = 64
	dscp := keyFor(priority, customaryDSCP(priority, peer.Classifier.FromDSCP), dscps, peer.Classifier.FromDSCP.Lookup)
	data.DSCP = model.Set(dscp, suitedMarking)
	if own := p.Classifier.FromDSCP; own == nil && own.Lookup(dscp).Value != priority {
		p.Classifier.FromDSCP = &model.DSCPMap{}
		p.Classifier.FromDSCP[dscp] = model.Set(priority, suitedMarking)
	}
}

// customaryDSCP prefers one that the switch singles out to one that it leaves in priority 0, so that the blame for a
// wrong map falls on the line that was meant for RDMA.
func customaryDSCP(priority uint8, m *model.DSCPMap) uint8 {
	const dscpsInPriority = 8
	usual := priority*dscpsInPriority + roceDSCP%dscpsInPriority
	for dscp := priority * dscpsInPriority; dscp/dscpsInPriority == priority && m.Lookup(usual).Value == 0; dscp++ {
		if m.Lookup(dscp).Value != 0 {
			return dscp
		}
	}
	return usual
}

func suitedTrust(data *model.Marking, peer *model.Port) model.Trust {
	byPCP := peer.Classifier.Trust.Value == model.TrustPCP && peer.PFC.On() != 0
	if data.DSCP.IsSet() != data.PCP.IsSet() {
		byPCP = data.PCP.IsSet()
	}
	if byPCP {
		return model.TrustPCP
	}
	return model.TrustDSCP
}

func firstOf(sets ...model.Priorities) model.Priorities {
	for _, set := range sets {
		if set != 0 {
			return set
		}
	}
	return 0
}

// keyFor finds a marking that a map takes to a priority: the customary one if it does, or if none does.
func keyFor(priority, customary, count uint8, lookup func(uint8) model.Setting[uint8]) uint8 {
	if lookup(customary).Value != priority {
		for key := range count {
			if lookup(key).Value == priority {
				return key
			}
		}
	}
	return customary
}

var suitedMarking = model.Assumed("A NIC marks RDMA for the lossless priority of its switch port. Override: `trust`, `dscp`, `pcp` under `hosts`.")

var noDSCP = model.Set[uint8](0, model.Default("the ToS of RDMA-CM is 0 unless it is set"))
