package windows

import (
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/sluice-fabric/sluice/internal/base/unit"
	"github.com/sluice-fabric/sluice/internal/input/host/system"
	"github.com/sluice-fabric/sluice/internal/model"
	"github.com/sluice-fabric/sluice/internal/nos"
)

var plainWord = regexp.MustCompile(`^[A-Za-z]\w*$`)

func quote(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", "''") + "'"
}

// A fixRenderer has the fixes of one port.
type fixRenderer struct {
	*reader
	*nos.Patch
	port    *model.Port
	adapter *adapter
	intent  *intent
}

func (r *reader) RenderFixes(f *model.Fabric, fixes []model.Fix, patch *nos.Patch) []model.Fix {
	patch.File = r.file.Path
	if r.form == system.Declaration || strings.Contains(strings.ToLower(r.file.Text), "\nexit") {
		patch.File = filepath.Join(filepath.Dir(r.file.Path), r.host.Name()+"-rdma.ps1")
	}
	for _, fix := range fixes {
		p := system.PortOf(f, fix)
		if p == nil {
			patch.Advise(fix.Edit)
			continue
		}
		s := fixRenderer{r, patch, p, r.adapter(p.Name, r.first), r.intentOf(p.Name)}
		if !s.spellAdapter(fix.Edit) && !s.spellQoS(fix.Edit) {
			patch.Advise(fix.Edit)
		}
	}
	return nil
}

func (s fixRenderer) spellQoS(edit model.Edit) bool {
	switch e := edit.(type) {
	case model.SetLossless:
		if s.intent != nil {
			return s.spellIntentPFC(e.Priorities)
		}
		s.spellPFC(e.Priorities)
		if now := s.port.NIC.Data.PCP.Value; e.Priorities != 0 && !e.Priorities.Has(now) && s.port.PFC.On().Has(now) {
			s.spellPriority(slices.Collect(e.Priorities.All())[0]) // RDMA goes with its lossless priority
		}
	case model.SetMarking:
		if e.CNP || s.intent != nil && e.PCP == s.port.NIC.Data.PCP.Value {
			return false
		}
		if s.intent != nil {
			return s.spellIntentPFC(model.PrioritiesOf(e.PCP))
		}
		s.spellPriority(e.PCP)
		if p := s.rdmaPolicy(); p != nil && p.DSCP.IsSet() {
			s.Addf("Set-NetQosPolicy -Name %s -DSCPAction %d", quote(p.name), e.DSCP)
		}
	default:
		return false
	}
	return true
}

func (s fixRenderer) spellPFC(on model.Priorities) {
	scope := ""
	if s.adapter.own.pfc.IsSet() {
		scope = " -InterfaceAlias " + quote(s.port.Name)
	}
	if willing := s.adapter.own.willing; willing.Value {
		s.Addf("Set-NetQosDcbxSetting -Willing $false -InterfaceAlias %s -Confirm:$false", quote(s.port.Name))
	} else if s.global.willing.Value || !s.global.willing.IsSet() {
		s.Addf("Set-NetQosDcbxSetting -Willing $false -Confirm:$false")
	}
	if on != 0 {
		s.Addf("Enable-NetQosFlowControl -Priority %v%s", on, scope)
	}
	if ^on != 0 {
		s.Addf("Disable-NetQosFlowControl -Priority %v%s", ^on, scope)
	}
	s.enableQoS()
	if s.rdmaPolicy() == nil && s.adapter.shown.priority.Value != 0 { // only the adapter showed it
		s.spellPriority(s.adapter.shown.priority.Value)
	}
}

func (s fixRenderer) enableQoS() {
	if qos := s.adapter.qos; qos.IsSet() && !qos.Value {
		s.Addf("Enable-NetAdapterQos -Name %s", quote(s.port.Name))
	}
}

func (s fixRenderer) spellPriority(priority uint8) {
	s.enableQoS()
	p := s.rdmaPolicy()
	if p == nil || !p.netDirect {
		s.Addf("New-NetQosPolicy -Name SMBDirect -NetDirectPortMatchCondition %d -PriorityValue8021Action %d", smbDirectPort, priority)
		return
	}
	s.Addf("Set-NetQosPolicy -Name %s -PriorityValue8021Action %d", quote(p.name), priority)
	for _, c := range s.global.classes {
		if c.priorities == model.PrioritiesOf(p.PCP.Value) && priority != p.PCP.Value {
			s.Addf("Set-NetQosTrafficClass -Name %s -Priority %d", quote(c.name), priority)
		}
	}
}

var overrideNames = map[string]string{
	"priorityvalue8021action_cluster": "PriorityValue8021Action_Cluster",
	"bandwidthpercentage_smb":         "BandwidthPercentage_SMB",
	"bandwidthpercentage_cluster":     "BandwidthPercentage_Cluster",
}

// spellIntentPFC can give only one priority, as Network ATC has PFC on SMB's alone.
func (s fixRenderer) spellIntentPFC(on model.Priorities) bool {
	priorities := slices.Collect(on.All())
	if len(priorities) != 1 {
		return false
	}
	overrides := fmt.Sprint("-PriorityValue8021Action_SMB ", priorities[0])
	for _, name := range slices.Sorted(maps.Keys(overrideNames)) {
		if value := s.intent.qos[name]; value != nil {
			overrides += fmt.Sprintf(" -%s %s", overrideNames[name], value.Text())
		}
	}
	s.Addf("Set-NetIntent -Name %s -QoSPolicyOverrides (New-NetIntentQoSPolicyOverrides %s)", quote(s.intent.name), overrides)
	return true
}

func (s fixRenderer) spellAdapter(edit model.Edit) bool {
	const roomForHeaders, roceV1, roceV2 = 104, 3, 4
	switch e := edit.(type) {
	case model.StopGlobalPause:
		s.property("FlowControl", 0)
	case model.SetMTU:
		s.spellMTU(e.MTU)
	case model.SetRDMAMTU:
		s.spellMTU(e.Payload + roomForHeaders)
	case model.SetRoCE:
		s.property("NetworkDirectTechnology", []int{1: roceV1, 2: roceV2}[e.Version])
	case model.TagVLAN:
		return s.spellVLAN(e.VLAN)
	default:
		return false
	}
	return true
}

func (s fixRenderer) property(keyword string, value int) {
	if s.intent != nil {
		s.Addf("Set-NetIntent -Name %s -AdapterPropertyOverrides (New-NetIntentAdapterPropertyOverrides -%s %d)", quote(s.intent.name), keyword, value)
		return
	}
	s.Addf("Set-NetAdapterAdvancedProperty -Name %s -RegistryKeyword '*%s' -RegistryValue %d", quote(s.port.Name), keyword, value)
}

func (s fixRenderer) spellMTU(mtu unit.Bytes) {
	const largest = 9000 // that every vendor's driver takes
	size := int(min(mtu, largest)) + ethernetHeader
	s.property("JumboPacket", size)
	for _, v := range s.carriers(s.adapter) {
		s.Addf("Set-NetAdapterAdvancedProperty -Name %s -RegistryKeyword '*JumboPacket' -RegistryValue %d", quote(v.Device), size)
	}
}

func (s fixRenderer) spellVLAN(vlan model.VLAN) bool {
	carriers := s.carriers(s.adapter)
	switch {
	case vlan == 0 || s.intent != nil:
		return false
	case len(carriers) > 0:
		s.Addf("Set-VMNetworkAdapterVlan -ManagementOS -VMNetworkAdapterName %s -Access -VlanId %d", quote(carriers[0].vNIC), vlan)
	default:
		s.Addf("Set-NetAdapter -Name %s -VlanID %d -Confirm:$false", quote(s.port.Name), vlan)
	}
	return true
}
