package enterprisesonic

import (
	"github.com/sluice-fabric/sluice/internal/nos/kit/cli"
	"github.com/sluice-fabric/sluice/internal/nos/kit/ioslike"
)

// These commands bear on neither unicast forwarding nor QoS.
var _ = table.
	Ignore(cli.SystemView,
		"{ login | factory default | auditd-system | auto-breakout | crypto | kdump | core | ztp | ldap-server | mac address-table aging-time } ...",
		"ip { arp timeout | drop-neighbor | reserve | rest | telemetry | load-share hash } ...", "ipv6 { drop-neighbor | nd cache } ...",
		"{ ip | ipv6 } anycast-address enable", "mclag gateway-mac ...", "port-group <word> speed ...",
		"priority-flow-control watchdog { polling-interval ... | counter-poll }").
	Ignore(cli.SystemView, "lldp { timer | multiplier | system-name | system-description | tlv-select } ...", "{ ip | ipv6 } dhcp-relay ...").
	// A policy does nothing until it is attached, and the line that attaches it is unread.
	IgnoreViews(cli.SystemView, "hardware", "tam", "bfd", "switch-resource", "evpn esi-multihoming", "interface CPU",
		"{ class-map | policy-map | copp-action } ...").
	Ignore(cli.IrrelevantView, "access-list", "counters ...", "drop-monitor ...", "tcam", "service-policy type qos in ...",
		"{ startup-delay | mac-holdtime | neigh-holdtime | df-election-time } ...").
	Ignore(ioslike.RoutedViews, "{ ip | ipv6 } { dhcp-relay | attached-host } ...", "link state track ...", "service-policy type monitoring ...").
	Ignore(cli.ManagementView, "service-policy ...").
	Ignore(segmentView, "df-preference ...").
	Ignore(vrrpView, "{ priority | preempt | adv-interval | version | use-v2-checksum | track-interface } ...").
	Ignore(cli.EthernetView|cli.ManagementView, "{ unreliable-los | link-training | autoneg | lldp | standalone-link-training } ...").
	Ignore(ioslike.PortChannelView, "fast_rate").
	Ignore(ioslike.SVIView, "neigh-suppress", "mclag-separate-ip", "mclag-peer-gateway", "autostate").
	Ignore(ioslike.RoutedViews, "ipv6 nd ...").
	Ignore(mclagView, "{ source-ip | keepalive-interval | session-timeout | session-vrf | delay-restore | backup-keepalive } ...").
	Ignore(vtepView, "suppress ...").
	Ignore(arsView, "enable", "port-load-current", "{ algorithm | algo | sampling-interval | random-seed | max-flows | load-scaling-factor } ...",
		"{ port-load-past-weight | port-load-future-weight | port-load-exponent | load-past-weight | load-future-weight } ...",
		"{ load-past-min-val | load-past-max-val | load-future-min-val | load-future-max-val | load-current-min-val | load-current-max-val } ...")

// Link state tracking shuts ports only once their switch has lost its uplinks. To leave them up then can only look worse.
var (
	_ = table.Add(cli.Command{In: cli.SystemView, Syntax: "link state track <word>", Role: cli.Irrelevant, Opens: trackView})
	_ = table.Ignore(trackView, "{ timeout | downstream | threshold | description } ...")
)

var _ = table.Unmodelled(ioslike.RoutedViews, "service-policy ...", "a flow-based policy is not modelled").
	Unmodelled(cli.SystemView, "vlan ...", "this is another system's command, and a VLAN is made here with `interface Vlan NUMBER`")
