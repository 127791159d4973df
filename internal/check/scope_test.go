package check_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sluice-fabric/sluice/internal/check"
)

func leaf(name, mode, rest string) string {
	return fmt.Sprintf("nv set system hostname %s\nnv set interface swp1-2,swp9 bridge domain br_default access 10\nnv set bridge domain br_default vlan 10,20\n"+
		"nv set qos roce enable on\nnv set qos roce mode %s\n%s\n", name, mode, rest)
}

func twoLeaves(second string, cables ...string) files {
	return files{
		"leaf1.sh": leaf("leaf1", "lossless", ""), "leaf2.sh": second,
		"plan.dot": "graph {\n gpu1:eth1 -- leaf1:swp1\n gpu2:eth1 -- leaf1:swp2\n gpu3:eth1 -- leaf2:swp1\n gpu4:eth1 -- leaf2:swp2\n leaf1:swp9 -- leaf2:swp9\n" +
			strings.Join(cables, "\n") + "\n}\n",
	}
}

// nexus puts DSCP 24 in a QoS group, and pauses one CoS for group 3.
func nexus(group, cos int) string {
	return fmt.Sprintf(`class-map type qos match-all RDMA
  match dscp 24
policy-map type qos IN
  class RDMA
    set qos-group %d
  class class-default
    set qos-group 0
policy-map type network-qos NET
  class type network-qos c-8q-nq3
    pause pfc-cos %d
system qos
  service-policy type network-qos NET
interface Ethernet1/1-2
  switchport
  no shutdown
  service-policy type qos input IN
  priority-flow-control mode on
`, group, cos)
}

func TestScopeAndDoubt(t *testing.T) {
	const (
		hash   = "nv set system forwarding ecmp-hash ingress-interface on"
		uplink = "nv set router bgp autonomous-system 65001\nnv set vrf default router bgp neighbor swp5 remote-as external\nnv set interface swp5 type swp"
		router = "\nnv set interface vlan10 ip address 192.0.2.1/24"
		broad  = "waive: [{rule: unread-line, at: leaf2, why: hash}]"
	)
	second := func(rest string) string { return leaf("leaf2", "lossless", rest) }
	far := twoLeaves(second(""), "leaf2:swp7 -- edge1:swp1")
	for name, c := range map[string]struct {
		lab     files
		verdict check.Verdict
		text    string
	}{
		"a lossy leaf stays in":   {twoLeaves(leaf("leaf2", "lossy", "")), check.NotLossless, "6 pairs of 4 RDMA NICs"},
		"hosts are told":          {twoLeaves(second("")), check.Lossless, "gpu[1-4] must run PFC on priority 3, trust dscp, mark RDMA with DSCP 26 (ToS 106)"},
		"hosts are told of a map": {files{"n9k.cfg": nexus(3, 4)}, check.Lossless, "mark RDMA with DSCP 24 (ToS 98), map that DSCP to priority 4"},
		"a class that misses PFC": {files{"n9k.cfg": nexus(2, 3)}, check.NotLossless, "DSCP 24 is priority 2"},
		"a slow NIC is named":     {twoLeaves(second("nv set interface swp3 link speed 1G"), "cam:eth0 -- leaf2:swp3"), check.Lossless, "(cam:eth0): on a link below 10G"},
		"one config":              {files{"leaf1.sh": leaf("leaf1", "lossless", "")}, check.Lossless, "3 pairs of 3 RDMA NICs"},
		"one lossy config":        {files{"leaf1.sh": leaf("leaf1", "lossy", "")}, check.NotLossless, "priority-lost"},
		"an uplink is a boundary": {files{"leaf1.sh": leaf("leaf1", "lossless", uplink)}, check.Lossless, "leaf1:swp5: uplinks whose far ends are not known"},
		"a lossy spine, uncabled": {
			files{"leaf1.sh": leaf("leaf1", "lossless", uplink+router), "spine1.sh": "nv set system hostname spine1\n" + uplink},
			check.Unknown, "on spine1, save the output of `sudo lldpctl`",
		},
		"a lossy spine that no router leads to": {
			files{"leaf1.sh": leaf("leaf1", "lossless", uplink), "spine1.sh": "nv set system hostname spine1\n" + uplink},
			check.Lossless, "spine1: switches that no link reaches",
		},
		"links from descriptions": {
			files{"leaf1.sh": leaf("leaf1", "lossless", "nv set interface swp9 description 'to leaf2'"), "leaf2.sh": second("nv set interface swp9 description 'leaf1 link'")},
			check.Lossless, "6 pairs of 4 RDMA NICs",
		},
		"a neighbour off the path": {far, check.Lossless, "edge1: switches without a readable config"},
		"a leaf without a config":  {twoLeaves(second(""), "leaf2:swp7 -- leaf3:swp9", "gpu5:eth1 -- leaf3:swp1"), check.Unknown, "save the running config of leaf3"},
		"a line off the path":      {far.with("edge1.sh", "nv set system hostname edge1\n"+hash), check.Lossless, "lab/edge1.sh:2: lines that were not read"},
		"a line on the path":       {twoLeaves(second(hash)), check.Unknown, `{rule: unread-line, at: "leaf2", line: "` + hash},
		"its waiver":               {twoLeaves(second(hash)).with("sluice.yaml", `waive: [{rule: unread-line, line: "* ecmp-hash *", why: x}]`), check.Lossless, "waived:"},
		"a broad waiver":           {twoLeaves(second(hash)).with("sluice.yaml", broad), check.Lossless, `line: "` + hash + `", why: "hash"}`},
		"a broad waiver and QoS":   {twoLeaves(second("nv set qos frobnicate on")).with("sluice.yaml", broad), check.Unknown, "were not read"},
		"an unread file's waiver":  {twoLeaves(second("")).with("x.cfg", "frobnicate pfc priority 3").with("sluice.yaml", "waive: [{rule: unread-line, file: x.cfg, why: x}]"), check.Lossless, "waived:"},
		"a leaf in the wrong VLAN": {twoLeaves(second("nv set interface swp1-2 bridge domain br_default access 20")), check.Unknown, "[islands]"},
		"a stated isolation": {
			twoLeaves(second("nv set interface swp1-2 bridge domain br_default access 20")).with("sluice.yaml", `policy: [{hosts: "gpu[12]", isolated-from: "gpu[34]"}]`),
			check.Lossless, "2 pairs of 4",
		},
		"a leaf that the plan lacks": {twoLeaves(second("")).with("leaf3.sh", leaf("leaf3", "lossy", "")), check.Unknown, "no link reaches leaf3"},
		"hosts that the plan lacks": {
			twoLeaves(second("")).replacing("plan.dot", "gpu3:eth1 -- leaf2:swp1\n gpu4:eth1 -- leaf2:swp2", "").with("leaf2.sh", "nv set qos roce mode lossy"),
			check.Unknown, "leaf2:swp1 has no cable",
		},
		"scripts that disagree": {
			twoLeaves(second("")).with("all/gpu1/roce.sh", "mlnx_qos -i eth1 --trust dscp --pfc 0,0,0,1,0,0,0,0\ncma_roce_tos -d mlx5_0 -t 106",
				"all/gpu1/etc/rc.local", "#!/bin/sh\nmlnx_qos -i eth1 --pfc 0,0,0,0,0,0,0,0"),
			check.Unknown, "nothing says which runs last",
		},
		"a stale host name":  {twoLeaves(leaf("spare", "lossy", "")), check.NotLossless, "the config of leaf2 gives its name as spare"},
		"a copied host name": {twoLeaves(leaf("leaf1", "lossless", "")), check.Lossless, "leaf2.sh:1: warning: the config of leaf2 gives its name as leaf1"},
		"ports counted from 1": {
			sonicSwitch().replacing("topology.dot", "Ethernet0", "swp1").replacing("topology.dot", "Ethernet4", "eth2"),
			check.Lossless, "1 pair of 2 RDMA NICs",
		},
	} {
		if r := c.lab.check(t, check.Options{}); r.Verdict != c.verdict || !strings.Contains(r.String(), c.text) {
			t.Errorf("%s: want %s with %q, got:\n%s", name, c.verdict, c.text, r)
		}
	}
}

func TestLoneLeafWithALossyUplinkDoesNotPass(t *testing.T) {
	const leaf = reportingSwitch + bridgedPorts + `nv set interface vlan10 ip address 10.0.1.1/24
nv set router bgp autonomous-system 65001
nv set vrf default router bgp neighbor swp31 remote-as external
`
	const short = "nv set interface swp31 link mtu 1500\n"
	for want, lab := range map[check.Verdict]files{
		check.Unknown:  {"sw.sh": leaf + short},
		check.Lossless: {"sw.sh": leaf + "nv set interface swp31 link mtu 9216\n"},
	} {
		if got := lab.check(t, check.Options{}); got.Verdict != want {
			t.Errorf("want %s, got:\n%s", want, got)
		}
	}
}
