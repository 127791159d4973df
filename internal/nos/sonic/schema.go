package sonic

import "strings"

// globalKey stands in a table of ports for the whole switch.
const globalKey = "global"

type keyKind uint8

const (
	plainKey     keyKind = iota
	interfaceKey         // "Vlan10|Ethernet0", "Ethernet0|192.0.2.0/31"
	portsKey             // "Ethernet0,Ethernet4"
	indexedKey           // "Ethernet0,Ethernet4|3-4"
)

// A schema lists the fields of a table that are modelled or irrelevant; any other is unread.
// "name=a/b" is a field that is harmless only with those values, and "name:a/b" one of which SONiC knows no others.
type schema struct {
	key    keyKind
	fields map[string]fieldValues // nil: its converter accounts for every field
}

// Either list is nil for a field that is not restricted in that way.
type fieldValues struct {
	harmless, known []string
}

func with(key keyKind, fields ...string) schema {
	s := schema{key, map[string]fieldValues{}}
	for spec := range strings.FieldsSeq(strings.Join(fields, " ")) {
		if name, values, ok := strings.Cut(spec, "="); ok {
			s.fields[name] = fieldValues{harmless: strings.Split(values, "/")}
		} else if name, values, ok := strings.Cut(spec, ":"); ok {
			s.fields[name] = fieldValues{known: strings.Split(values, "/")}
		} else {
			s.fields[spec] = fieldValues{}
		}
	}
	return s
}

const (
	boolean        = ":true/false/True/False"
	switchportMode = " mode:routed/access/trunk"
	evenHashes     = "=CRC/XOR/CRC_32LO/CRC_32HI/CRC_CCITT/CRC_XOR"
)

const layer3Fields = "vrf_name scope family secondary ipv6_use_link_local_only:enable/disable mac_addr nat_zone=0 mpls=disable " +
	"loopback_action=forward admin_status description"

var schemas = map[string]schema{
	"DEVICE_METADATA": with(plainKey,
		"hostname hwsku platform type bgp_asn bgp_router_id default_bgp_status:up/down buffer_model:dynamic/traditional",
		"docker_routing_config_mode:separated/unified/split/split-unified default_pfcwd_status:enable/disable",
		"frr_mgmt_framework_config"+boolean, "bgp_adv_lo_prefix_as_128"+boolean, "switch_type=switch/npu sub_role=none",
		"downstream_subrole supporting_bulk_counter_groups use_template_render_for_restore dpu_auto_recovery",
		"mac deployment_id region cloudtype cluster resource_type synchronous_mode timezone yang_config_validation",
		"create_only_config_db_buffers suppress-fib-pending async_swss_rec asic_id asic_name switch_id rack_mgmt_map",
		"intf_naming_mode default_config_profile dhcp_server has_sonic_dhcpv4_relay nexthop_group zebra_nexthop",
		"ring_thread_enabled orch_northbond_dash_zmq_enabled orch_northbond_route_zmq_enabled mgmt_type",
		"storage_device chassis_hostname slice_type location_type syslog_with_osversion syslog_counter"),
	"FEATURE": {}, "VERSIONS": {}, "COPP_GROUP": {}, "COPP_TRAP": {}, "MIRROR_SESSION": {},
	"NEIGH":              {key: interfaceKey},
	"PORT_STORM_CONTROL": with(interfaceKey, "kbps"),
	"NAT_GLOBAL":         with(plainKey, "admin_mode=disabled nat_timeout nat_tcp_timeout nat_udp_timeout"),
	"SWITCH_HASH":        with(plainKey, "ecmp_hash lag_hash", "ecmp_hash_algorithm"+evenHashes, "lag_hash_algorithm"+evenHashes),
	"ARS_PROFILE": with(plainKey, "algorithm ars_nhg_mode ars_nhg_path_selector_mode default_ars_object max_flows sampling_interval",
		"past_load_min_value past_load_max_value past_load_weight future_load_min_value future_load_max_value future_load_weight",
		"current_load_min_value current_load_max_value ipv4_enable=true ipv6_enable"),
	"ARS_OBJECT": arsObject, "ARS_NEXTHOP_GROUP": arsObject,
	"ARS_INTERFACE":   with(portsKey, "scaling_factor ars_obj_name ars_nhg_name"),
	"ARS_NEXTHOPS":    with(plainKey, "ars_obj_name role=primary_path"),
	"DEVICE_NEIGHBOR": with(portsKey, "name port mgmt_addr local_port type"),
	"PORT": with(portsKey, "speed mtu admin_status alias lanes index pfc_asym tpid=0x8100 role=ext description fec",
		"autoneg:on/off/1/0 link_training:on/off adv_speeds adv_interface_types interface_type subport valid_speeds",
		"parent_port asic_port_name"+switchportMode,
		"dom_polling laser_freq tx_power dhcp_rate_limit unreliable_los mux_cable=false fast_linkup"),
	"CABLE_LENGTH": {},

	"PORT_QOS_MAP": with(portsKey, "dscp_to_tc_map dot1p_to_tc_map tc_to_queue_map tc_to_pg_map pfc_to_queue_map",
		"pfc_to_pg_map tc_to_dscp_map tc_to_dot1p_map pfc_enable pfcwd_sw_enable"),
	"DSCP_TO_TC_MAP": {}, "DOT1P_TO_TC_MAP": {}, "TC_TO_QUEUE_MAP": {}, "TC_TO_PRIORITY_GROUP_MAP": {},
	"MAP_PFC_PRIORITY_TO_QUEUE": {}, "PFC_PRIORITY_TO_PRIORITY_GROUP_MAP": {}, "TC_TO_DSCP_MAP": {}, "TC_TO_DOT1P_MAP": {},
	"QUEUE":     with(indexedKey, "scheduler wred_profile"),
	"SCHEDULER": with(plainKey, "type weight priority meter_type:packets/bytes cir=0 pir=0 cbs pbs"),
	// Only a policer colours packets, and policers are unread, so every packet is green.
	"WRED_PROFILE": with(plainKey, "ecn wred_green_enable green_min_threshold green_max_threshold green_drop_probability",
		"wred_yellow_enable"+boolean, "wred_red_enable"+boolean, "yellow_min_threshold yellow_max_threshold yellow_drop_probability",
		"red_min_threshold red_max_threshold red_drop_probability"),
	"PFC_WD": with(portsKey, "action detection_time restoration_time poll_interval pfc_stat_history big_red_switch=disable"),

	"BUFFER_POOL": with(plainKey, "type mode:dynamic/static size xoff percentage"),
	"BUFFER_PROFILE": with(plainKey, "pool size dynamic_th static_th xon xon_offset xoff headroom_type:dynamic/static",
		"packet_discard_action=drop", "mode"), // orchagent ignores a mode here, and takes the pool's
	"BUFFER_PG":                         with(indexedKey, "profile"),
	"BUFFER_QUEUE":                      with(indexedKey, "profile"),
	"BUFFER_PORT_INGRESS_PROFILE_LIST":  with(portsKey, "profile_list"),
	"BUFFER_PORT_EGRESS_PROFILE_LIST":   with(portsKey, "profile_list"),
	"DEFAULT_LOSSLESS_BUFFER_PARAMETER": with(plainKey, "default_dynamic_th over_subscribe_ratio"),
	"LOSSLESS_TRAFFIC_PATTERN":          with(plainKey, "mtu small_packet_percentage"),

	"PORTCHANNEL": with(interfaceKey, "admin_status mtu members min_links lacp_key description tpid=0x8100"+switchportMode,
		"fallback"+boolean, "fast_rate"+boolean, "static"+boolean),
	"PORTCHANNEL_MEMBER": with(interfaceKey),
	"VLAN": with(interfaceKey, "vlanid members mtu admin_status alias description dhcp_servers dhcpv6_servers mac",
		"autostate host_ifname"),
	"VLAN_MEMBER":           with(interfaceKey, "tagging_mode"),
	"INTERFACE":             with(interfaceKey, layer3Fields),
	"PORTCHANNEL_INTERFACE": with(interfaceKey, layer3Fields),
	"LOOPBACK_INTERFACE":    with(interfaceKey, layer3Fields),
	"VLAN_SUB_INTERFACE":    with(interfaceKey, layer3Fields, "vlan mtu"),
	"VLAN_INTERFACE":        with(interfaceKey, layer3Fields, "static_anycast_gateway"+boolean, "grat_arp proxy_arp=disabled"),
	"SAG":                   with(interfaceKey, "gateway_mac gwip"),
	"SAG_GLOBAL":            with(plainKey, "gwmac ipv4=enable ipv6"),
	"MCLAG_DOMAIN":          with(plainKey, "peer_link peer_ip source_ip mclag_system_mac keepalive_interval session_timeout"),
	"MCLAG_INTERFACE":       with(interfaceKey, "if_type"),
	"VRF":                   with(plainKey, "vni fallback=false"),
	"VXLAN_TUNNEL":          with(plainKey, "src_ip dst_ip ttl_mode"),
	"VXLAN_TUNNEL_MAP":      with(plainKey, "vlan vni"),
	"VXLAN_EVPN_NVO":        with(plainKey, "source_vtep"),
	"ACL_TABLE":             with(plainKey, "type stage ports policy_desc services"),
	"ACL_RULE":              {},

	"STATIC_ROUTE":      with(plainKey, "nexthop ifname distance nexthop-vrf blackhole advertise bfd=false"),
	"BGP_NEIGHBOR":      {},
	"BGP_PEER_RANGE":    with(plainKey, "name ip_range peer_asn src_address"),
	"BGP_BBR":           with(plainKey, "status:enabled/disabled"),
	"BGP_DEVICE_GLOBAL": with(plainKey, "tsa_enabled=false wcmp_enabled=false idf_isolation_state=unisolated"),

	"BGP_GLOBALS": {}, "BGP_GLOBALS_AF": {}, "BGP_GLOBALS_AF_NETWORK": {}, "BGP_GLOBALS_AF_AGGREGATE_ADDR": {},
	"BGP_GLOBALS_LISTEN_PREFIX": {}, "BGP_PEER_GROUP": {}, "BGP_PEER_GROUP_AF": {}, "BGP_NEIGHBOR_AF": {},
	"ROUTE_REDISTRIBUTE": {}, "ROUTE_MAP": {}, "PREFIX": {},
}

// irrelevantTables are of management and monitoring, or only declare what another table puts to use.
var irrelevantTables = setOf(`
	AAA TACPLUS TACPLUS_SERVER RADIUS RADIUS_SERVER LDAP LDAP_SERVER PASSW_HARDENING SSH_SERVER SERIAL_CONSOLE FIPS USER
	BANNER_MESSAGE NTP NTP_SERVER NTP_KEY DNS_NAMESERVER DNS_OPTIONS SYSLOG_SERVER SYSLOG_CONFIG SYSLOG_CONFIG_FEATURE
	LOGGER SNMP SNMP_COMMUNITY SNMP_USER SNMP_AGENT_ADDRESS_CONFIG SNMP_TRAP_CONFIG SNMP_SERVER TELEMETRY
	TELEMETRY_CLIENT GNMI GNMI_CLIENT_CERT RESTAPI REST_SERVER KUBERNETES_MASTER ZTP KDUMP MEMORY_STATISTICS
	AUTO_TECHSUPPORT AUTO_TECHSUPPORT_FEATURE COREDUMP CONTAINER_FEATURE WARM_RESTART SYSTEM_DEFAULTS
	CONFIG_DB_INITIALIZED MGMT_INTERFACE MGMT_PORT MGMT_VRF_CONFIG CONSOLE_PORT CONSOLE_SWITCH
	CRM FLEX_COUNTER_TABLE FLOW_COUNTER_ROUTE_PATTERN WATERMARK_TABLE DEBUG_COUNTER DEBUG_COUNTER_DROP_REASON
	SFLOW SFLOW_COLLECTOR SFLOW_SESSION WJH WJH_CHANNEL BMP BGP_MONITORS BFD_PROFILE LLDP LLDP_PORT
	DHCP_SERVER DHCP_RELAY DHCPV4_RELAY DHCP_SERVER_IPV4 DHCP_SERVER_IPV4_PORT DHCP_SERVER_IPV4_RANGE
	DHCP_SERVER_IPV4_CUSTOMIZED_OPTIONS XCVRD_LOG ASIC_SENSORS HEARTBEAT STORMOND_CONFIG SUPPRESS_ASIC_SDK_HEALTH_EVENT
	HIGH_FREQUENCY_TELEMETRY_PROFILE HIGH_FREQUENCY_TELEMETRY_GROUP
	DEVICE_NEIGHBOR_METADATA BREAKOUT_CFG BREAKOUT_PORTS SUPPRESS_VLAN_NEIGH NEIGH_SUPPRESS MCLAG_UNIQUE_IP
	LOOPBACK ACL_TABLE_TYPE PREFIX_SET ROUTE_MAP_SET`)

func setOf(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}
