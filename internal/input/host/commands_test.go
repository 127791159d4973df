package host

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/sluice-fabric/sluice/internal/base/source"
	"github.com/sluice-fabric/sluice/internal/nos"
)

const healthyStart = "mlnx_qos -i eth1 --trust dscp --pfc 0,0,0,1,0,0,0,0\nip link set eth2 up\n"

func TestEverydayLinesRaiseNoDoubt(t *testing.T) {
	for line := range strings.SplitSeq(`set -euo pipefail; sudo apt-get install -y perftest && ls -l /sys/class/infiniband
		systemctl status openibd; systemctl enable --now nvidia-fabricmanager; service irqbalance stop
		mpirun -np 16 -x NCCL_DEBUG=INFO ./all_reduce_perf -b 8 | tee $OUT/run.log
		ib_write_bw -d mlx5_0 --report_gbits peer > /tmp/bw 2>&1
		modprobe nvidia_peermem; modprobe 8021q; modprobe nvidia NVreg_EnableGpuFirmware=0
		echo performance | tee /sys/devices/system/cpu/cpu*/cpufreq/scaling_governor
		echo "192.0.2.1 gpu1" >> /etc/hosts; echo net.core.rmem_max=1 >> /etc/sysctl.conf; sysctl -p
		wget -O /opt/x.tgz https://example.com/etc/x.tgz; tar xzf /opt/x.tgz -C /opt; source /opt/v/bin/activate
		H=$(scontrol show hostnames | head -1); ssh gpu2 ibstat; ip neigh flush all; tc qdisc show; ethtool -G eth1 rx 8192
		ip rule add from 192.0.2.1 table 101 priority 5`, "\n") {
		_, log := read(healthyStart + line)
		if len(mattering(log)) > 0 || log.HasErrors() {
			t.Errorf("%s: %v %s", line, log.UnreadLines, log)
		}
	}
}

// Each line gives the ports that the doubt is confined to.
func TestWhatMayChangeRDMAIsADoubt(t *testing.T) {
	for line, want := range map[string]string{
		"ethtool --set-priv-flags eth1 dropless_rq on": "[eth1]", "ethtool -s eth2 lanes 2": "[eth2]", "mlnx_qos -i eth1 --cable_len 9": "[eth1]",
		"X=$(niccli -i 1 set_pfc)": "[]", "iptables -t mangle -A OUTPUT -j DSCP --set-dscp 0": "[]", "Disable-NetAdapterQos -Name x": "[]",
		"ip -batch cmds": "[]", "ip link set eth1 name rail0": "[]", "ip rule add from all nat 192.0.2.9": "[]", "sysctl -w $S": "[]", "sysctl -p /opt/a.conf": "[]",
		"ethtool -A eth1 $FLAGS": "[]", "cma_roce_tos $ARGS": "[]", "mlxconfig -d x set $P": "[]", "mlxconfig -d x set NUM_OF_PFC_P1=0": "[]",
		"systemctl restart irqbalance openibd": "[]", "modprobe -r mlx5_ib": "[]", "modprobe mlx5_core prof_sel=0": "[]", ". ./absent.sh": "[]",
		"cp a /etc/netplan/": "[]", "netplan apply": "[]", "ip a > /lib/udev/x": "[]", "cat a > /etc/netplan/a.yaml": "[]", "sbatch absent.sh": "[]",
		"ssh gpu2 mlnx_qos -i eth1 --trust pcp": "[]", "export NCCL_NET=FasTrak": "[]", "mpirun --mca btl_openib_ib_service_level 1 a": "[]",
		"echo 'options mlx5_core a=1' > /etc/modprobe.d/m.conf": "[]", "docker run --env-file e img": "[]",
		"mlxconfig -d eth1 set LLDP_NB_DCBX_P1=1 LLDP_NB_RX_MODE_P1=0": "[eth1]",
	} {
		_, log := read(healthyStart + line)
		doubts := mattering(log)
		if len(doubts) != 1 || doubts[0].Pos.Line != 3 || fmt.Sprint(doubts[0].Interfaces) != want || !strings.Contains(doubts[0].Why, "; ") {
			t.Errorf("%s: want a doubt on %s with a next step, got %v", line, want, doubts)
		}
	}
}

func TestASettingThatMayMissAPortIsADoubt(t *testing.T) {
	const set = "mlnx_qos -i $dev --trust dscp"
	for script, doubts := range map[string]int{
		"for dev in $(ls /sys/class/net | grep -v lo); do " + set + "; done":                     0,
		"for dev in $(ibdev2netdev | grep mlx5_ | awk '{print $5}'); do " + set + "; done":       0,
		"for dev in $(ls /sys/class/net | tail -n +2 | grep 'eth[0-9]'); do " + set + "; done":   0,
		"dev=$1; " + set + "; mlnx_qos -i $IFACE --trust dscp; echo $TYPO > /tmp/$OTHER":         0,
		"for dev in $(ls /sys/class/net | grep -v eth2); do " + set + "; done":                   1,
		"dev=$(ibdev2netdev | head -1 | awk '{print $5}'); " + set:                               1,
		"for dev in $(ibdev2netdev | grep mlx5_0 | cut -d' ' -f5); do " + set + "; done":         1,
		"ls /sys/class/net | grep -v eth2 | xargs -I{} mlnx_qos -i {} --trust dscp":              1,
		"for nic in eth1 eth2; do " + set + "; done":                                             1,
		"ib=mlx5_0; echo 106 > /sys/class/infiniband/$id/tc/1/traffic_class":                     1,
		"for d in $(ls /sys/class/infiniband | tail -1); do cma_roce_tos -d \"$d\" -t 106; done": 1,
	} {
		_, log := read(healthyStart + script)
		if got := mattering(log); len(got) != doubts || doubts > 0 && got[0].Why != mayMissPorts {
			t.Errorf("%s: want %d doubts, got %v", script, doubts, got)
		}
	}
}

func TestAnRDMAPortThatIPDoesNotShowReadyIsADoubt(t *testing.T) {
	const (
		lo   = "1: lo: <LOOPBACK,UP,LOWER_UP> mtu 65536 qdisc noqueue state UNKNOWN\n    inet 127.0.0.1/8 scope host lo\n"
		eth1 = "2: eth1: <BROADCAST,UP,LOWER_UP> mtu 9000 qdisc mq state UP\n    inet6 fe80::1/64 scope link\n"
	)
	for listing, want := range map[string]string{
		"$ ip a\n" + lo + eth1 + "    inet 192.0.2.1/24 scope global eth1\n": "",
		"$ ip link\n" + strings.Split(eth1, "\n")[0]:                         "",
		"$ ip a show lo\n" + lo:                                              "",
		"$ ip a | head -2\n" + lo:                                            "",
		"$ ip a\n" + lo + eth1:                                               "has no address",
		"$ ip a\n" + lo:                                                      "eth1 is not among them",
	} {
		_, log := read(healthyStart, listing)
		doubts := mattering(log)
		if want == "" && len(doubts) > 0 || want != "" && (len(doubts) != 1 || !strings.Contains(doubts[0].Why, want)) {
			t.Errorf("%s: want %q, got %v", listing, want, doubts)
		}
	}
}

func TestWhatScriptsLeaveSet(t *testing.T) {
	for text, want := range map[string]string{
		"mlnx_qos -i eth1 --pfc 0,0,0,0,1,0,0,0 --trust dscp --dscp2prio set,9,4": "eth1 trust=pcp, eth1 pfc=4",
		"export UCX_TLS=rc,sm": "eth1 dscp=26", // ToS 106 / 4
		"export UCX_TLS=rc; echo 160 > /sys/class/infiniband/eth1/tc/1/traffic_class":                                                        "eth1 dscp=40, eth1 pcp=0, eth1 UCX_IB_TRAFFIC_CLASS=40",
		"export NCCL_IB_TC=96 UCX_TLS=tcp; mlnx_qos -i eth1 --trust dscp":                                                                    "eth1 dscp=24, eth1 pcp=0",
		"M=4200\ncat <<E | sudo tee /etc/netplan/a.yaml\nnetwork:\n  ethernets:\n    eth1: {mtu: $M}\nE\nnetplan apply\nip link set eth2 up": "eth1 mtu=4200",
		"cat >> /etc/nccl.conf <<E\nNCCL_DEBUG=WARN\nNCCL_IB_TC=160\nE":                                                                      "eth1 dscp=40",
		"$ ip link set eth2 up\n$ for i in 1; do\n> ip link set eth$i mtu 4200\n> done\n$ ip rule\n0:\tfrom all lookup local":                "eth1 mtu=4200",
	} {
		d, log := read(text)
		got := strings.Join(facts(d), ", ")
		if !strings.Contains(got, want) || len(log.UnreadLines) > 0 || strings.Contains(text, "=tcp") && strings.Contains(got, "UCX") {
			t.Errorf("%s\n got %s\nwant %s\n%v", text, got, want, log.UnreadLines)
		}
	}
}

func TestWrittenFileIsBlamedByTheScriptsLine(t *testing.T) {
	d, _ := read(healthyStart + "cat > /etc/netplan/a.yaml <<E\nnetwork:\n  ethernets:\n    eth1:\n      mtu: 4200\nE")
	if got := d.Port("eth1").MTU.Origin.Pos.Line; got != 7 {
		t.Errorf("the MTU is set on line 7, not %d", got)
	}
}

func TestScriptRunsWhereAnotherCallsIt(t *testing.T) {
	log := &nos.Log{}
	d := Read("h", []*source.File{
		source.FromText("h/a.sh", "bash port.sh eth2\n. ./z.sh\nexport NCCL_IB_TC=$LOW"),
		source.FromText("h/port.sh", "mlnx_qos -i $1 --pfc 0,1,0,0,0,0,0,0; exit"),
		source.FromText("h/z.sh", "LOW=32\nexport NCCL_IB_TC=106"),
	}, []string{"eth1", "eth2"}, log)
	got := facts(d)
	if !slices.Contains(got, "eth2 pfc=1") || slices.Contains(got, "eth1 pfc=1") || !slices.Contains(got, "eth2 dscp=8") || len(log.UnreadLines) > 0 {
		t.Errorf("got %v %v", got, log.UnreadLines)
	}
}
