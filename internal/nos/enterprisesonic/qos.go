package enterprisesonic

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/sluice-fabric/sluice/internal/base/unit"
	"github.com/sluice-fabric/sluice/internal/model"
	"github.com/sluice-fabric/sluice/internal/nos/kit/cli"
	"github.com/sluice-fabric/sluice/internal/nos/kit/ioslike"
	"github.com/sluice-fabric/sluice/internal/nos/sonic"
)

// A mapKind is one kind of "qos map", with its table in CONFIG_DB and its field in PORT_QOS_MAP.
type mapKind struct {
	word, from, to, table, field string

	define, entry, attach *cli.Command
}

var (
	dscpMap  = &mapKind{word: "dscp-tc", from: "dscp", to: "traffic-class", table: "DSCP_TO_TC_MAP", field: "dscp_to_tc_map"}
	dot1pMap = &mapKind{word: "dot1p-tc", from: "dot1p", to: "traffic-class", table: "DOT1P_TO_TC_MAP", field: "dot1p_to_tc_map"}
	queueMap = &mapKind{word: "tc-queue", from: "traffic-class", to: "queue", table: "TC_TO_QUEUE_MAP", field: "tc_to_queue_map"}
	groupMap = &mapKind{word: "tc-pg", from: "traffic-class", to: "priority-group", table: "TC_TO_PRIORITY_GROUP_MAP", field: "tc_to_pg_map"}

	mapKinds = declareMaps(dscpMap, dot1pMap, queueMap, groupMap,
		&mapKind{word: "tc-dscp", from: "traffic-class", to: "dscp", table: "TC_TO_DSCP_MAP", field: "tc_to_dscp_map"},
		&mapKind{word: "tc-dot1p", from: "traffic-class", to: "dot1p", table: "TC_TO_DOT1P_MAP", field: "tc_to_dot1p_map"},
		&mapKind{word: "pfc-priority-queue", from: "pfc-priority", to: "queue", table: "MAP_PFC_PRIORITY_TO_QUEUE", field: "pfc_to_queue_map"},
		&mapKind{word: "pfc-priority-pg", from: "pfc-priority", to: "pg", table: "PFC_PRIORITY_TO_PRIORITY_GROUP_MAP", field: "pfc_to_pg_map"},
	)
)

func declareMaps(kinds ...*mapKind) []*mapKind {
	for n, kind := range kinds {
		view, from, to := firstMapView<<n, "priorities", "priority"
		if kind.from == "dscp" {
			from = "dscps"
		} else if kind.to == "dscp" {
			to = "dscp"
		}
		kind.define = table.Opener(cli.SystemView, "qos map "+kind.word+" <name>", view)
		kind.entry = table.Add(cli.Command{In: view, Each: "from", Syntax: fmt.Sprintf("%s <from:%s> ( %s <to:%s> )", kind.from, from, kind.to, to)})
		kind.attach = table.Setting(cli.EthernetView, "qos-map "+kind.word+" ( <name> )")
	}
	return kinds
}

var (
	roce       = table.Setting(cli.SystemView, "roce enable ( [ force-defaults | pfc-priority <priorities> ]* )")
	bufferInit = table.Setting(cli.SystemView, "( [ qos ] ) buffer init ( [ lossless ] )")

	wredPolicy = table.Opener(cli.SystemView, "qos wred-policy <name>", wredView)
	wredCurve  = table.Setting(wredView, "green ( minimum-threshold <min:1-12480> maximum-threshold <max:1-12480> drop-probability <percent> )")
	wredECN    = table.Setting(wredView, "ecn ( green | all | none )")
	applyWRED  = table.Setting(cli.EthernetView, "queue <queue:priority> wred-policy ( <name> )")

	schedulerPolicy = table.Opener(cli.SystemView, "qos scheduler-policy <name>", schedulerView)
	schedulerQueue  = table.Opener(schedulerView, "queue <queue:0-47>", queueView)
	queueType       = table.Setting(queueView, "type ( dwrr | wrr | strict )")
	queueWeight     = table.Setting(queueView, "weight ( <weight:1-100> )")
	applyScheduler  = table.Setting(cli.EthernetView, "scheduler-policy ( <name> )")
	queueShaper     = table.Setting(queueView, "pir ( <rate:word> )")
	_               = table.Ignore(queueView, "{ cir | cbs | pbs | meter-type } ...") // a guaranteed rate only reorders service

	pfcPriority     = table.Setting(cli.EthernetView, "priority-flow-control priority <priority>")
	pfcAsymmetric   = table.Setting(cli.EthernetView, "priority-flow-control asymmetric")
	watchdogAction  = table.Setting(cli.EthernetView, "priority-flow-control watchdog action ( drop | forward | alert )")
	watchdogDetect  = table.Setting(cli.EthernetView, "priority-flow-control watchdog ( on detect-time <ms:100-5000> | off )")
	watchdogRestore = table.Setting(cli.EthernetView, "priority-flow-control watchdog restore-time ( <ms:100-60000> )")
	cableLength     = table.Setting(cli.EthernetView, "cable-length ( 5m | 40m | 300m )")

	arsProfile = table.Opener(cli.SystemView, "ars port-profile <name>", arsView)
	arsObject  = table.Opener(cli.SystemView, "ars { profile | object } <name>", arsView)
	arsIdle    = table.Setting(arsView, "idle-time ( <us:1-1000000> )")
	arsMode    = table.Setting(arsView, "mode ( fixed | flowlet-quality | flowlet-random | packet-quality | packet-random )")
	_          = table.Setting(cli.SystemView, "ars bind profile ( <name> )")
	arsBind    = table.Setting(cli.EthernetView, "ars bind ( <name> )")
)

const (
	// thresholdUnit is that of WRED's thresholds.
	thresholdUnit    = 1000
	assumedThreshold = "Enterprise SONiC's WRED thresholds are taken to count 1,000 bytes; set ecn under devices in sluice.yaml to override this."
)

// A translation writes the QoS commands as rows of CONFIG_DB.
type translation struct {
	*ioslike.Converter
	db *sonic.QoS
}

// convertBalance follows a port's `ars bind`. Flowlets are SAI's default mode.
func convertBalance(v *ioslike.Converter, bound *cli.Statement) {
	hardware := &v.Device.Hardware
	hardware.Balance = model.Set(model.Flowlet, bound.Origin())
	for _, object := range v.System.All(arsObject) {
		if idle := object.Inside().Get(arsIdle); idle != nil {
			hardware.FlowletGap = model.Set(unit.Time(idle.Number("us"))*unit.Microsecond, idle.Origin())
		}
		switch mode := object.Inside().Get(arsMode); {
		case mode.Has("packet-quality"):
			hardware.Balance = model.Set(model.PerPacket, mode.Origin())
		case mode.Has("packet-random"):
			hardware.Balance = model.Set(model.Spray, mode.Origin())
		case mode.Has("fixed"):
			hardware.FlowletGap = model.Set(model.NeverMoves, mode.Origin())
		}
	}
}

func convertQoS(v *ioslike.Converter) {
	t := translation{v, sonic.NewQoS(v.Log, "add `roce enable`, or give the port a `qos-map tc-pg`")}
	preset := t.addPreset()
	t.addMaps()
	t.addWRED()
	var ports []*model.Port
	for _, i := range v.FrontPorts() {
		t.addFlowControl(i, preset)
		t.addQueues(i)
		if st := i.Get(arsBind); st != nil {
			v.Resolve(st, "name", arsProfile, "ARS port profile")
			convertBalance(v, st)
		}
		ports = append(ports, i.Port)
	}
	t.db.Apply(ports)
	for _, i := range v.FrontPorts() {
		sizeHeadroom(v, i)
	}
}

// put sets a field if its line is there.
func (t translation) put(table, key, field string, value any, st *cli.Statement) {
	if st != nil {
		t.db.Set(table, key, field, fmt.Sprint(value), st.Origin())
	}
}

func (t translation) addMaps() {
	for _, kind := range mapKinds {
		for _, defined := range t.System.All(kind.define) {
			t.db.Add(kind.table, defined.Text("name"), defined.Origin())
			for _, st := range defined.Body.All(kind.entry) {
				t.put(kind.table, defined.Text("name"), strconv.Itoa(st.Number("from")), st.Number("to"), st)
			}
		}
		for _, i := range t.FrontPorts() {
			for _, st := range i.Typed(kind.attach) {
				t.put("PORT_QOS_MAP", i.Port.Name, kind.field, nameIn(st), st)
			}
		}
	}
}

// nameIn gives the name that a line attaches, which is "" if it is undone.
func nameIn(st *cli.Statement) string {
	if st.IsUndone() {
		return ""
	}
	return st.Text("name")
}

func (t translation) addWRED() {
	for _, policy := range t.System.All(wredPolicy) {
		key, curve, ecn := policy.Text("name"), policy.Body.Get(wredCurve), policy.Body.Get(wredECN)
		t.db.Add("WRED_PROFILE", key, policy.Origin())
		t.put("WRED_PROFILE", key, "ecn", "ecn_"+ecn.Choice("green", "all", "none"), ecn)
		if curve == nil {
			continue
		}
		t.put("WRED_PROFILE", key, "wred_green_enable", true, curve)
		t.put("WRED_PROFILE", key, "green_drop_probability", curve.Number("percent"), curve)
		for _, end := range []string{"min", "max"} {
			t.db.Set("WRED_PROFILE", key, "green_"+end+"_threshold", strconv.Itoa(curve.Number(end)*thresholdUnit), curve.Origin().Assuming(assumedThreshold))
		}
	}
}

func (t translation) addQueues(i *ioslike.Interface) {
	for _, st := range i.All(applyWRED) {
		t.put("QUEUE", fmt.Sprint(i.Port.Name, "|", st.Number("queue")), "wred_profile", st.Text("name"), st)
	}
	t.Resolve(i.Get(applyScheduler), "name", schedulerPolicy, "scheduler policy")
	policy := t.System.Find(schedulerPolicy, "name", schedulerName(t.Config, i.Section))
	for _, queue := range policy.Inside().All(schedulerQueue) {
		if queue.Number("queue") >= model.NumPriorities {
			continue // for multicast, or of the CPU
		}
		for _, st := range queue.Body.All(queueShaper) {
			t.Log.UnreadOn(st.Pos, i.Port.Name, "a queue's rate limit is not modelled; remove it, or waive it if RDMA does not use that queue")
		}
		key, kind, weight := fmt.Sprint(policy.Text("name"), "@", queue.Number("queue")), queue.Body.Get(queueType), queue.Body.Get(queueWeight)
		t.db.Add("SCHEDULER", key, queue.Origin())
		t.put("SCHEDULER", key, "type", strings.ToUpper(kind.Choice("dwrr", "wrr", "strict")), kind)
		t.put("SCHEDULER", key, "weight", weight.Number("weight"), weight)
		t.put("QUEUE", fmt.Sprint(i.Port.Name, "|", queue.Number("queue")), "scheduler", key, queue)
	}
}

func (t translation) addFlowControl(i *ioslike.Interface, preset model.Setting[model.Priorities]) {
	port, on := i.Port.Name, preset.Or(model.Set[model.Priorities](0, i.Port.Origin))
	for _, st := range i.Typed(pfcPriority) {
		on.Value &^= 1 << st.Number("priority")
		if st.InForce() {
			on.Value |= 1 << st.Number("priority")
		}
	}
	on.Origin = cli.OriginOr(i.Last(pfcPriority), on.Origin)
	t.db.Set("PORT_QOS_MAP", port, "pfc_enable", strings.TrimPrefix(on.Value.String(), "none"), on.Origin)
	t.put("PORT", port, "pfc_asym", "on", i.Get(pfcAsymmetric))
	if detect := i.Get(watchdogDetect); detect.Has("on") {
		action, restore := i.Get(watchdogAction), cmp.Or(i.Get(watchdogRestore), detect)
		t.put("PFC_WD", port, "detection_time", detect.Number("ms"), detect)
		t.put("PFC_WD", port, "restoration_time", restore.Number("ms"), restore)
		t.put("PFC_WD", port, "action", action.Choice("drop", "forward", "alert"), action)
	}
}

var cableLengths = map[string]unit.Length{"5m": 5, "40m": 40, "": 40, "300m": 300}

// sizeHeadroom passes on the cable-length, from which the switch sizes its own headroom.
func sizeHeadroom(v *ioslike.Converter, i *ioslike.Interface) {
	pfc, told := i.Port.PFC.Sends, i.Get(cableLength)
	if pfc.Value == 0 {
		return
	}
	if v.System.Get(roce) == nil && v.System.Get(bufferInit) == nil {
		v.Log.UnreadOn(model.PosOf(pfc.Origin), i.Port.Name, "nothing gives PFC its lossless buffers; add `roce enable` or `buffer init lossless`")
	}
	i.Port.HeadroomCable = model.Set(cableLengths[told.Choice("5m", "40m", "300m")], cli.OriginOr(told, factoryDefault))
}
