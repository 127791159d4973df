package host

import (
	"cmp"
	"net/netip"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice-fabric/sluice/internal/base/diag"
	"github.com/sluice-fabric/sluice/internal/base/shell"
	"github.com/sluice-fabric/sluice/internal/base/source"
	"github.com/sluice-fabric/sluice/internal/model"
)

// A listing is what `ip route` or `ip rule` is printing. One that is whole replaces what the host's other files say.
type listing struct {
	line          int    // of its commands
	table, device string // that its lines leave out, since the command named them
	ipv6          bool
	partial       bool // a selector or a pipe leaves some lines out
	ambiguous     bool // one prompt asked for several tables
	hasMetrics    bool // the columns of `route -n` do, and those of `netstat -rn` do not
	asked         bool
	cleared       map[tableID]bool
	rulePriority  int // of the last rule
	rulesBegun    int // how many lists of rules have begun

	multipath    *route // that `nexthop` lines belong to
	multipathPos diag.Pos
	json         []string
	jsonPos      diag.Pos
}

var (
	routeLine = regexp.MustCompile(`^(?:(?:unicast|local|broadcast|multicast|anycast|blackhole|unreachable|prohibit|throw) +)?` +
		`(?:default|\d+\.[\d./]+|[\da-f]*:[\da-f:./]+)(?: +(?:via|dev|proto|table|metric|scope|nhid|src|pref) .*)?$`)
	ruleLine       = regexp.MustCompile(`^(\d+):\s+((?:not )?from .*)`)
	kernelRoute    = regexp.MustCompile(`^\d+\.[\d./]+ dev \S+ +(table \S+ +)?proto kernel `)
	jsonListing    = regexp.MustCompile(`"ifindex": ?\d|"src": ?"all"|"protocol": ?"kernel"|"dst": ?"default"`)
	tableInName    = regexp.MustCompile(`table[-_. ]([a-zA-Z0-9]+)`)
	routingOutputs = []output{
		{pattern: ruleLine, read: (*transcript).shownRule},
		{pattern: routeLine, when: func(t *transcript) bool {
			return t.listing.asked || strings.Contains(t.pos.Text, " dev ") || len(t.last.Args) == 0
		}, read: (*transcript).shownRoute},
		{pattern: regexp.MustCompile(`^nexthop (via|dev) .*`), when: func(t *transcript) bool { return t.listing.multipath != nil }, read: (*transcript).shownNextHop},
		{pattern: regexp.MustCompile(`^(/proc/sys/net/\S+?):\s*(\d+)$`), read: func(t *transcript, m []string) { t.write(m[1], m[2], t.pos) }},
		{pattern: regexp.MustCompile(`^([\w.-]+)\s+(\d+)$`), when: listsVRFs, read: func(t *transcript, m []string) {
			t.makeVRF(t.netdev(m[1], model.At(t.pos)), m[2])
		}},
		{pattern: regexp.MustCompile(`^(Name\s+Table|No VRF has been configured)$`), when: listsVRFs},
		// NetworkManager and networkd say these of a port without a link.
		{pattern: regexp.MustCompile(`^(?:([\w.-]+)\s+(?:ethernet|bond)\s+unavailable\s+--|\d+ +([\w.-]+) +(?:ether|bond) +no-carrier .*)$`), read: func(t *transcript, m []string) {
			t.reportLink("its network manager", m[1]+m[2], model.PortDown)
		}},
		{pattern: regexp.MustCompile(`^\S+\s+[a-z0-9-]+\s+unavailable\s+--$`)},
		// nmcli's lists of devices and profiles hold no setting.
		{pattern: regexp.MustCompile(`^(DEVICE\s+TYPE\s+STATE|NAME\s+UUID|\S+\s+[a-z-]+\s+(connected|disconnected|unmanaged)|` +
			`.*\s[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}\s+[a-z-]+\s+\S+$|Connection .*successfully )`), when: func(t *transcript) bool {
			return len(t.last.Args) > 0 && t.last.Args[0] == "nmcli"
		}},
		// What `ip route get` prints only follows from the rest.
		{pattern: regexp.MustCompile(`^(cache( .*)?|(local )?[\da-f.:]+ (from \S+ )?(via \S+ )?dev \S+ .*uid \d+)$`)},
	}
)

func listsVRFs(t *transcript) bool {
	return len(t.last.Args) > 1 && t.last.Args[0] == "ip" && t.last.Args[1] == "vrf"
}

// isListing knows a line that only `ip route`, `ip rule`, `ip -j`, ifconfig or route prints.
func isListing(line string) bool {
	line = strings.TrimSpace(line)
	switch {
	case strings.Contains(line, ": flags="):
		return ifconfigHeading.MatchString(line)
	case strings.Contains(line, "from "):
		return ruleLine.MatchString(line)
	case strings.Contains(line, " dev "):
		return kernelRoute.MatchString(line) || strings.HasPrefix(line, "default via ") && routeLine.MatchString(line)
	}
	return line == "Kernel IP routing table" || (strings.HasPrefix(line, `[{"`) || strings.HasPrefix(line, `"`)) && jsonListing.MatchString(line)
}

// listsOnlyPolicy knows bare output that shows no interface's subnet, and so could as well be a switch's.
func listsOnlyPolicy(f *source.File) bool {
	return !slices.ContainsFunc(f.Lines, func(line string) bool {
		line = strings.TrimSpace(line)
		return !isComment(line) && (kernelRoute.MatchString(line) || !ruleLine.MatchString(line) && !routeLine.MatchString(line))
	})
}

// beginListing notes what a command is about to list.
func (t *transcript) beginListing(c shell.Command) {
	t.endJSON()
	l := &t.listing
	if l.line != c.Pos.Line {
		*l = listing{line: c.Pos.Line, partial: strings.Contains(c.Pos.Text, "|")}
	}
	object, verb, words, ipv6, ok := ipArguments(c.Args[1:])
	if c.Args[0] != "ip" || !ok || !c.LooksOnly() {
		return
	}
	t.applyProfiles()
	switch {
	case abbreviates(object, "route") && !abbreviates(verb, "get"):
		table := cmp.Or(after(words, "table"), after(words, "tab"), after(words, "t"))
		if vrf := after(words, "vrf"); vrf != "" {
			n := t.netdev(vrf, model.At(c.Pos))
			t.makeVRF(n, cmp.Or(n.vrfTable, vrf))
			table = n.vrfTable
		}
		l.ambiguous = l.ambiguous || l.asked && l.table != t.table(table) && table != "all" && l.table != "all"
		l.partial = l.partial || len(words) > 2 || len(words) > 0 && table == ""
		l.table, l.device, l.asked, l.ipv6 = t.table(table), after(words, "dev"), true, ipv6
		if !l.partial && l.table != model.MainTable && l.table != "all" { // it may well print nothing
			t.markListed(tableID{l.table, ipv6})
		}
	case abbreviates(object, "rule"):
		l.ipv6, l.partial = ipv6 && l.rulesBegun == 0, l.partial || len(words) > 0
	}
}

func (h *host) markListed(id tableID) {
	if h.listed == nil {
		h.listed = map[tableID]bool{}
	}
	h.listed[id] = true
}

func (h *host) isListed(table string, ipv6 bool) bool {
	return h.listed[tableID{table, ipv6}] || h.listed[tableID{"all", ipv6}]
}

// shownAddress takes an address from `ip addr`. Its `noprefixroute` only means that NetworkManager adds the route itself.
func (t *transcript) shownAddress(n *netdev, text, metric string) {
	p, isNew := t.assign(n, text, t.pos)
	t.unshown = slices.DeleteFunc(t.unshown, func(a model.Setting[netip.Prefix]) bool { return a.Value == p })
	wasConfigured := t.configured
	if distance, _ := strconv.Atoi(metric); isNew && !t.isListed(t.tableOf(n.Name), p.Addr().Is6()) {
		t.connect(n, p, distance, t.pos)
	}
	t.configured, t.shown = wasConfigured, t.shown || isNew
}

func (t *transcript) shownRoute(m []string) {
	l, words := &t.listing, strings.Fields(m[0])
	if slices.Contains(words, "uid") {
		return
	}
	l.multipath = nil
	r, ok := t.parseRoute(words, l.ipv6 && slices.Contains(words, "metric") || slices.Contains(words, "pref"), t.pos)
	if l.ambiguous && r.table == "" {
		t.log.Unread(t.pos, "one prompt lists several tables, so this route's is not known; save the output of `ip route show table all` instead")
		return
	}
	if m := tableInName.FindStringSubmatch(filepath.Base(t.pos.File)); m != nil && len(t.last.Args) == 0 {
		l.table = t.table(m[1])
	}
	showsAll := l.table == "all" || r.table == model.LocalTable && l.table == ""
	if r.table == "" && !showsAll {
		r.table = l.table
	}
	r.table, r.device = t.table(r.table), cmp.Or(r.device, l.device)
	to, _ := r.prefix()
	if showsAll && !l.partial {
		t.markListed(tableID{"all", to.Addr().Is6()})
	}
	if !ok || r.table == model.LocalTable || r.kind == "local" || to.Addr().Is6() && to.Addr().IsLinkLocalUnicast() {
		return
	}
	t.replaceTable(tableID{r.table, to.Addr().Is6()})
	if r.via == "" && r.device == "" && r.kind == "" {
		l.multipath, l.multipathPos = &r, t.pos
		return
	}
	if r.connected && slices.Contains(words, "linkdown") {
		t.reportCarrier(r.device, true)
	}
	if source, err := netip.ParseAddr(after(words, "src")); err == nil && r.connected && to.Contains(source) {
		t.addressOfRoute(t.netdev(r.device, model.At(t.pos)), netip.PrefixFrom(source, to.Bits()))
	}
	t.addRoute(r, t.pos)
}

// addressOfRoute gives a device the address that its connected route shows.
func (t *transcript) addressOfRoute(n *netdev, address netip.Prefix) {
	if !slices.ContainsFunc(n.Addresses, func(a model.Setting[netip.Prefix]) bool { return a.Value.Addr() == address.Addr() }) {
		t.assign(n, address.String(), t.pos)
		t.shown = true
	}
}

// replaceTable forgets what a table held, at the first line of a listing that shows it whole.
func (t *transcript) replaceTable(id tableID) {
	l := &t.listing
	if l.partial || l.cleared[id] {
		return
	}
	if l.cleared == nil {
		l.cleared = map[tableID]bool{}
	}
	l.cleared[id] = true
	t.markListed(id)
	// Output without its command may have been cut short, so the subnets that it leaves out stay.
	t.routes = slices.DeleteFunc(t.routes, func(r model.StaticRoute) bool {
		return r.Table == id.name && r.Prefix.Addr().Is6() == id.ipv6 && (l.asked || !r.Connected || strings.Contains(t.text(), r.Prefix.String()+" dev "+r.Interface+" "))
	})
}

func (t *transcript) text() string {
	for _, f := range t.files {
		if f.Path == t.pos.File {
			return f.Text
		}
	}
	return ""
}

// shownNextHop adds one to the route above, whose line is the origin of them all.
func (t *transcript) shownNextHop(m []string) {
	hop, ok := t.parseRoute(strings.Fields(m[0]), false, t.pos)
	r := *t.listing.multipath
	if r.nextHops = hop.nextHops; !ok {
		return
	}
	for _, s := range t.convertRoute(r, t.listing.multipathPos) {
		if last := len(t.routes) - 1; len(t.listing.multipath.nextHops) > 0 && last >= 0 {
			s.Origin = t.routes[last].Origin
		}
		t.routes, t.listing.multipath.nextHops = append(t.routes, s), hop.nextHops
	}
}

// shownRule takes a second list at one prompt for IPv6's, as from `ip rule; ip -6 rule`.
func (t *transcript) shownRule(m []string) {
	l := &t.listing
	priority, _ := strconv.Atoi(m[1])
	begins := l.rulesBegun == 0 || priority < l.rulePriority
	if l.rulePriority = priority; begins {
		l.rulesBegun++
	}
	ipv6 := l.rulesBegun > 1 || l.ipv6 && strings.Count(t.last.Pos.Text, "ip ") == 1 || len(t.last.Args) == 0 && strings.Contains(filepath.Base(t.pos.File), "-6")
	rule, ok := t.parseRule(strings.Fields(m[2]), ipv6, t.pos)
	if !ok {
		return
	}
	rules := t.rulesOf(rule.IPv6)
	if t.isFull(len(*rules), maxRules, "rules", t.pos) {
		return
	}
	if rule.Priority = priority; begins && !l.partial {
		// The stock rules stay until the list shows that it has them, since people paste only their own.
		*rules = slices.DeleteFunc(*rules, func(r model.RouteRule) bool { return r.Origin != nil })
		t.rulesListed = true
	}
	*rules = slices.DeleteFunc(*rules, func(r model.RouteRule) bool {
		return r.Origin == nil && (r.Action == model.LookUpVRF && rule.Action == r.Action || r.Action == model.LookUp && r.Table == rule.Table && isUnconditional(&rule))
	})
	t.addRule(rule)
	t.shownRules = append(t.shownRules, rule)
}

func isUnconditional(r *model.RouteRule) bool {
	return *r == model.RouteRule{Priority: r.Priority, IPv6: r.IPv6, Origin: r.Origin, Table: r.Table}
}
