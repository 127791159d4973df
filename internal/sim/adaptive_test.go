package sim_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/sluice-fabric/sluice/internal/scenario"
	"github.com/sluice-fabric/sluice/internal/sim"
)

// Both carry 100 Gb/s. Of that, a payload of 4096 bytes has this much.
const (
	ethernet, infiniBand         = "100G", "4xEDR"
	ethernetRate, infiniBandRate = 100.0 * 4096 / (4096 + 82), 100.0 * 4096 / (4096 + 28)
)

// fatTree has four leaves l0 to l3 below four spines. Hosts h0 to h15 are on ports p1 to p4 of the leaves, in order.
func fatTree(speed, leafKeys string) string {
	var text strings.Builder
	fmt.Fprintf(&text, "devices: {\"l?\": {%s}, \"s?\": {}}\nlinks:\n", leafKeys)
	for leaf := range 4 {
		for i := range 4 {
			fmt.Fprintf(&text, "  - {endpoints: [\"h%d:eth0\", \"l%d:p%d\"], speed: %s}\n", 4*leaf+i, leaf, i+1, speed)
			fmt.Fprintf(&text, "  - {endpoints: [\"l%d:p%d\", \"s%d:p%d\"], speed: %s}\n", leaf, i+5, i, leaf+1, speed)
		}
	}
	return text.String()
}

// transpose is the permutation in which the hosts of a leaf all send to one place on the others. Routes by destination put them on one uplink.
func transpose(op string) string {
	text := "flows:\n"
	for from := range 16 {
		if to := from%4*4 + from/4; to != from {
			text += fmt.Sprintf("  - {from: h%d, to: h%d, size: 2MiB, op: %s}\n", from, to, op)
		}
	}
	return text
}

func slowestGbps(r *scenario.Result) float64 {
	least := r.Flows[0].GoodputGbps
	for _, f := range r.Flows {
		least = min(least, f.GoodputGbps)
	}
	return least
}

func TestAdaptiveRoutingFillsAFatTree(t *testing.T) {
	for name, fabric := range map[string]string{
		"Ethernet":              fatTree(ethernet, "load-balancing: adaptive"),
		"InfiniBand":            fatTree(infiniBand, "") + "opensm: {routing_engine: ar_ftree}\n",
		"InfiniBand by default": fatTree(infiniBand, ""),
	} {
		for _, traffic := range []string{transpose("write"), transpose("read"), "workloads: [{kind: permutation, size: 2MiB}]"} {
			r := run(t, fabric, traffic)
			if slowest := slowestGbps(r); slowest < 90 || r.Totals.Retransmits+r.Totals.Drops > 0 {
				t.Errorf("%s: the slowest flow has %.1f Gb/s, with %+v under\n%s", name, slowest, r.Totals, traffic)
			}
		}
	}
}

// Every host's link is full both ways, so a few more ACKs for some flows than for others would fill the buffers in time.
func TestAdaptiveRoutingKeepsUpALongPermutation(t *testing.T) {
	r := run(t, fatTree(infiniBand, ""), "workloads: [{kind: permutation, size: 120MB}]")
	if slowest := slowestGbps(r); slowest < 95 || r.Totals.Retransmits > 0 {
		t.Errorf("the slowest flow has %.1f Gb/s, with %+v", slowest, r.Totals)
	}
}

func TestOnlyTrafficThatAsksIsRoutedAdaptively(t *testing.T) {
	for _, setting := range []string{
		"opensm: {routing_engine: ftree}",
		"opensm: {routing_engine: ar_ftree, ar_mode: 0}",
		"opensm: {routing_engine: ar_ftree, ar_sl_mask: 0xfffe}",
		`hosts: {"*": {nic: connectx-4}}`,
		`hosts: {"*": {transport: {out-of-order: false}}}`,
	} {
		r := run(t, fatTree(infiniBand, "")+setting+"\n", transpose("write"))
		near(t, "with "+setting+" the slowest flow, of three on an uplink,", slowestGbps(r), infiniBandRate/3, 0.02)
		if r.Totals.Retransmits > 0 {
			t.Errorf("with %s packets were reordered", setting)
		}
	}
}

func TestPerPacketBalancingReordersWhateverTheNICs(t *testing.T) {
	const flows = "flows: [{from: h1, to: h2, size: 1MB}]\n"
	for keys, wasteful := range map[string]bool{
		`devices: {"s*": {load-balancing: per-packet}}`:                                                            true,
		`devices: {"s*": {load-balancing: per-packet}}` + "\n" + `hosts: {"*": {transport: {out-of-order: true}}}`: false,
		`devices: {"s*": {load-balancing: adaptive}}` + "\n" + `hosts: {"*": {transport: {out-of-order: false}}}`:  false,
		`devices: {"s*": {load-balancing: flowlet}}`:                                                               false,
	} {
		r := run(t, uneven, flows+keys)
		remarked := slices.ContainsFunc(r.Remarks, func(remark sim.Remark) bool { return remark.Kind == sim.Reordering })
		if (r.Totals.Retransmits > 0) != wasteful || remarked != wasteful {
			t.Errorf("%s: %d retransmits, and remarks %v", keys, r.Totals.Retransmits, r.Remarks)
		}
	}
}

func TestALostPacketIsSentAgainUnderAdaptiveRouting(t *testing.T) {
	for _, op := range []string{"write", "read"} {
		r := run(t, fatTree(infiniBand, ""), fmt.Sprintf(`flows: [{from: h0, to: h4, size: 2MiB, op: %s}]
events: [{at: 20us, link: "l0:p5", packet-error-rate: 0.2}, {at: 40us, link: "l0:p5", packet-error-rate: 0}]`, op))
		if f := r.Flows[0]; f.Status != sim.Finished || f.Retransmits == 0 || f.Retransmits > f.Drops {
			t.Errorf("a %s should resend no more than was lost: %+v", op, f)
		}
	}
}

// Four flows leave l0, each 100 µs after the last. A flowlet goes to the best port, and never moves while it is busy.
func TestFlowletsTakeIdlePortsAndStay(t *testing.T) {
	flows := "duration: 700us\nwarmup: 400us\nflows:\n"
	for i := range 4 {
		flows += fmt.Sprintf("  - {from: h%d, to: h%d, size: unlimited, start: %dus}\n", i, i+4, 100*i)
	}
	for seed := range 3 {
		r := run(t, fatTree(ethernet, "load-balancing: flowlet"), fmt.Sprintf("seed: %d\n%s", seed, flows))
		near(t, "the slowest flow", slowestGbps(r), ethernetRate, 0.01)
	}

	// At 100 Mb/s its packets are 328 µs apart.
	for gap, want := range map[string]bool{"300us": true, "350us": false} {
		r := run(t, fatTree(ethernet, "load-balancing: flowlet, flowlet-gap: "+gap), "flows: [{from: h0, to: h4, size: 200KB, rate: 100Mbps}]")
		used := 0
		for _, uplink := range []string{"l0:p5", "l0:p6", "l0:p7", "l0:p8"} {
			used += int(min(1, port(t, r, uplink).TxPackets))
		}
		if moved := used > 1; moved != want {
			t.Errorf("with a gap of %s the flow used %d uplinks", gap, used)
		}
	}
}
