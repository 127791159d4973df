package sonic

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"

	"github.com/sluice-fabric/sluice/internal/model"
)

// SONiC's traffic class is the model's priority.
const (
	maxClass = 15
	maxDSCP  = 63
)

var (
	unclassified = model.Assumed("A SONiC port with no dscp_to_tc_map or dot1p_to_tc_map puts all traffic in class 0; " +
		"bind a map in PORT_QOS_MAP.")
	unmapped = model.Assumed("A SONiC port with PFC but no tc_to_queue_map or tc_to_pg_map uses the queue or group " +
		"of each class's own number; bind both in PORT_QOS_MAP.")
)

func (c *converter) classify(p *model.Port) {
	qos := c.db["PORT_QOS_MAP"][p.Name]
	byDSCP := qos.get("dscp_to_tc_map").or(c.db["PORT_QOS_MAP"][globalKey].get("dscp_to_tc_map"))
	byPCP := qos.get("dot1p_to_tc_map")
	p.Classifier = model.Classifier{
		PortPriority: byDefault[uint8](0),
		FromDSCP:     c.dscpMap(c.follow(byDSCP, "DSCP_TO_TC_MAP", "DSCP map")),
		FromPCP:      c.priorityMap(byPCP, "DOT1P_TO_TC_MAP", c.class),
		GroupOf:      c.priorityMap(qos.get("tc_to_pg_map"), "TC_TO_PRIORITY_GROUP_MAP", c.index),
		QueueOf:      c.priorityMap(qos.get("tc_to_queue_map"), "TC_TO_QUEUE_MAP", c.index),
	}
	switch dscp, pcp := p.Classifier.FromDSCP != nil, p.Classifier.FromPCP != nil; {
	case dscp && pcp:
		p.Classifier.Trust = model.Set(model.TrustBoth, byDSCP.origin)
	case dscp:
		p.Classifier.Trust = model.Set(model.TrustDSCP, byDSCP.origin)
	case pcp:
		p.Classifier.Trust = model.Set(model.TrustPCP, byPCP.origin)
	default:
		p.Classifier.Trust = model.Set(model.TrustPort, unclassified)
	}
	remark := model.Remark{
		PCP: c.priorityMap(qos.get("tc_to_dot1p_map"), "TC_TO_DOT1P_MAP", c.index),
		DSCP: c.priorityMap(qos.get("tc_to_dscp_map"), "TC_TO_DSCP_MAP", func(f field) model.Setting[uint8] {
			return number[uint8](c.config, f, 0, maxDSCP)
		}),
	}
	if remark != (model.Remark{}) {
		p.Remark = &remark
	}
}

// fill reads a map's entries. What the map leaves out is 0.
func (c *converter) fill(entries []model.Setting[uint8], r *row, value func(field) model.Setting[uint8]) {
	for i := range entries {
		entries[i] = model.Set[uint8](0, r.origin)
	}
	for f := range r.all() {
		key := number[int](c.config, field{"the map's key", f.name, f.origin}, 0, int64(max(len(entries)-1, maxClass)))
		if key.IsSet() && key.Value < len(entries) {
			f.name = "the map's entry"
			entries[key.Value] = value(f).Or(entries[key.Value])
		}
	}
}

func (c *converter) dscpMap(r *row) *model.DSCPMap {
	if r != nil && c.dscpMaps[r] == nil {
		c.dscpMaps[r] = new(model.DSCPMap)
		c.fill(c.dscpMaps[r][:], r, c.class)
	}
	return c.dscpMaps[r]
}

func (c *converter) priorityMap(ref field, table string, value func(field) model.Setting[uint8]) *model.PriorityMap {
	r := c.follow(ref, table, table)
	if r != nil && c.priorityMaps[r] == nil {
		c.priorityMaps[r] = new(model.PriorityMap)
		c.fill(c.priorityMaps[r][:], r, value)
	}
	return c.priorityMaps[r]
}

// index reads the number of a queue, a group or a priority.
func (c *converter) index(f field) model.Setting[uint8] {
	n := number[uint8](c.config, f, 0, maxClass)
	if n.Value >= model.NumPriorities {
		c.unread(f.origin, "sluice models queues and groups 0 to 7; map this to one of them")
		return model.Setting[uint8]{}
	}
	return n
}

// class reads a traffic class. One above 7 becomes a lower one that every port treats alike.
func (c *converter) class(f field) model.Setting[uint8] {
	class := number[uint8](c.config, f, 0, maxClass)
	if class.Value < model.NumPriorities {
		return class
	}
	for twin := range uint8(model.NumPriorities) {
		if c.treatedAlike(class.Value, twin) {
			return model.Set(twin, f.origin)
		}
	}
	c.unread(f.origin, "sluice models traffic classes 0 to 7, and none of them is treated as this one is; map this to one of them")
	return model.Setting[uint8]{}
}

var classMaps = map[string]string{
	"tc_to_queue_map": "TC_TO_QUEUE_MAP", "tc_to_pg_map": "TC_TO_PRIORITY_GROUP_MAP",
	"tc_to_dscp_map": "TC_TO_DSCP_MAP", "tc_to_dot1p_map": "TC_TO_DOT1P_MAP",
}

func (c *converter) treatedAlike(class, twin uint8) bool {
	entry := func(m *row, class uint8) int {
		n, _ := strconv.Atoi(m.get(strconv.Itoa(int(class))).text)
		return n
	}
	for _, qos := range c.db["PORT_QOS_MAP"] {
		if slices.Contains(qos.get("pfc_enable").list(), strconv.Itoa(int(twin))) {
			return false
		}
		for name, table := range classMaps {
			if m := c.db[table][referent(qos.get(name).text)]; entry(m, class) != entry(m, twin) {
				return false
			}
		}
	}
	return true
}

func (c *converter) flowControl(p *model.Port) {
	qos := c.db["PORT_QOS_MAP"][p.Name]
	enabled := c.priorities(qos.get("pfc_enable")).Or(byDefault[model.Priorities](0))
	p.PFC = model.BothWays(enabled)
	if asymmetric := c.flag(c.portField(p.Name, "pfc_asym"), "off", "on"); asymmetric.Value {
		p.PFC.Obeys = model.Set(^model.Priorities(0), asymmetric.Origin)
	}
	if enabled.Value != 0 {
		if p.Classifier.GroupOf == nil && enabled.Origin.InFile() { // a Trident 3 then puts every class in group 7
			c.unreadOn(enabled.Origin, p.Name, "without a tc_to_pg_map, the chip decides whether this priority reaches a lossless group; "+cmp.Or(c.bindGroups, "bind one in PORT_QOS_MAP"))
		}
		p.Classifier.GroupOf = orIdentity(p.Classifier.GroupOf)
		p.Classifier.QueueOf = orIdentity(p.Classifier.QueueOf)
	}
	pausedBy := c.priorityMap(qos.get("pfc_to_pg_map"), "PFC_PRIORITY_TO_PRIORITY_GROUP_MAP", c.index)
	stops := c.priorityMap(qos.get("pfc_to_queue_map"), "MAP_PFC_PRIORITY_TO_QUEUE", c.index)
	for priority := range enabled.Value.All() {
		// A class that is charged to a group other than its priority's never causes that priority's pause.
		if group := p.Classifier.GroupOf.Lookup(priority); group.Value != pausedBy.Lookup(priority).Value {
			p.PFC.Sends = model.Set(p.PFC.Sends.Value&^model.PrioritiesOf(priority), inFile(group.Origin, enabled.Origin))
		}
		if queue := p.Classifier.QueueOf.Lookup(priority); queue.Value != stops.Lookup(priority).Value {
			c.unreadOn(inFile(queue.Origin, enabled.Origin), p.Name,
				"sluice does not model a PFC priority whose pauses stop a queue other than that of the class with its number; "+
					"make tc_to_queue_map and pfc_to_queue_map agree")
		}
	}
	p.Watchdog = c.watchdog(c.db["PFC_WD"][p.Name], qos, enabled.Value)
}

func inFile(origin, fallback *model.Origin) *model.Origin {
	if origin.InFile() {
		return origin
	}
	return fallback
}

var identity = func() (m model.PriorityMap) {
	for i := range m {
		m[i] = model.Set(uint8(i), unmapped)
	}
	return m
}()

func orIdentity(m *model.PriorityMap) *model.PriorityMap {
	if m == nil {
		return &identity
	}
	return m
}

func (c *converter) watchdog(r, qos *row, lossless model.Priorities) model.Watchdog {
	detect := c.milliseconds(r.get("detection_time"))
	if !detect.IsSet() {
		return model.Watchdog{Priorities: byDefault[model.Priorities](0)}
	}
	watched := c.priorities(qos.get("pfcwd_sw_enable"))
	if c.predatesWatchedQueues() {
		watched.Fill(model.Set(lossless, r.origin))
	}
	watched.Fill(model.Set[model.Priorities](0, inFile(qos.get("pfc_enable").origin, r.origin)))
	watched.Value &= lossless
	action := c.choice(r.get("action"), "drop", "forward", "alert").Or(byDefault(0))
	restore := c.milliseconds(r.get("restoration_time"))
	return model.Watchdog{
		Priorities: watched, Detect: detect, Restore: restore, AwaitQuiet: byDefault(true),
		Action: model.Set(model.WatchdogAction(action.Value), action.Origin),
		Manual: model.Set(!restore.IsSet(), r.origin),
	}
}

// oldVersion matches the versions of the database up to 3_0_4, and none at all.
var oldVersion = regexp.MustCompile(`^(version_(unknown|[12]_\d+_\d+|3_0_[0-4]))?$`)

// predatesWatchedQueues says that SONiC's migrator fills in pfcwd_sw_enable, or that the release has no such field.
func (c *config) predatesWatchedQueues() bool {
	return oldVersion.MatchString(c.db["VERSIONS"]["DATABASE"].get("version").text)
}
