package check_test

import (
	"strings"
	"testing"

	"github.com/sluice-fabric/sluice/internal/check"
)

// Each row is a kind of output that people paste into bug reports.
func TestSymptomsInWhatHostsPrint(t *testing.T) {
	const (
		nccl     = "$ export NCCL_IB_TC=106\n"
		ucx      = "$ export UCX_IB_TRAFFIC_CLASS=106\n"
		acs      = "$ lspci -vvv | grep ACSCtl\nACSCtl:\tSrcValid+ TransBlk- ReqRedir+ CmpltRedir+ UpstreamFwd+\n"
		logged   = "n{n}:7:7 [0] NCCL "
		nic, gpu = "3b:00.0 Ethernet controller: Mellanox Technologies ConnectX-6\n", "17:00.0 3D controller: NVIDIA Corporation GA100\n"
		capable  = "\tLnkCap:\tPort #0, Speed 16GT/s, Width x16\n"
		clean    = ""
	)
	up := "$ ibstat\n" + ibstat("mlx5_0", "Active", "100", "Ethernet")
	for _, c := range []struct {
		name, printed string
		verdict       check.Verdict
		says          string
	}{
		// 8 GT/s on 4 lanes, 128 bits in 130, is 31.5 Gb/s.
		{"a NIC's narrow link", "$ lspci -vv\n" + nic + capable + "\tLnkSta:\tSpeed 8GT/s, Width x4\n", check.Lossless, "carries at most 31G"},
		{"a narrow link that still fills the port", "$ lspci -vv\n" + nic + capable + "\tLnkSta:\tSpeed 8GT/s, Width x16\n", check.Lossless, clean},
		{"an idle GPU", "$ lspci -vv\n" + gpu + capable + "\tLnkSta:\tSpeed 2.5GT/s (downgraded), Width x16\n", check.Lossless, clean},
		{"lost lanes, through grep", "$ lspci -vv | grep Lnk\n" + capable + "\tLnkSta:\tSpeed 16GT/s, Width x2\n", check.Lossless, "a device's PCIe link runs at 16 GT/s x2"},
		{"lost lanes, with no command", "0002:01:00.0  LnkSta: Speed 32GT/s, Width x2 (downgraded)\n", check.Lossless, "0002:01:00.0's PCIe link"},
		{"a slow link, through grep", "$ lspci -vv | grep Lnk\n" + capable + "\tLnkSta:\tSpeed 2.5GT/s (downgraded), Width x16\n", check.Lossless, clean},
		{"ACS with no job known", acs, check.Lossless, "PCIe ACS"},
		{"ACS under NCCL", nccl + acs, check.Lossless, "PCIe ACS"},
		{"ACS under UCX alone", ucx + acs, check.Lossless, clean},
		{"ACS after a command with no prompt", strings.TrimPrefix(acs, "$ "), check.Lossless, "PCIe ACS"},
		{"64 KiB of locked memory", "ulimit -a\nmax locked memory       (kbytes, -l) 64\n", check.Unknown, "only 64KiB"},
		{"8 MiB of it", "$ ulimit -l\n8192\n", check.Lossless, "only 8MiB"},
		{"8 MiB of it under NCCL", nccl + "$ ulimit -l\n8192\n", check.Unknown, "only 8MiB"},
		{"a limit that was then raised", "$ ulimit -l\n64\n$ ulimit -l\nunlimited\n", check.Lossless, clean},
		{"no devices", "$ ibv_devinfo\nNo IB devices found\n", check.Unknown, "no RDMA device"},
		{"perftest", "$ ib_write_bw 10.0.0.2\nFailed to modify QP 4711 to RTR\n", check.Unknown, "could not be connected"},
		{"a peer that is silent", "$ ping -c1 10.0.0.2\nPING 10.0.0.2 (10.0.0.2) 56(84) bytes of data.\n1 packets transmitted, 0 received, 100% packet loss, time 0ms\n", check.Unknown, "no answer from 10.0.0.2"},
		{"a stranger that is silent", "$ ping -c1 192.0.2.9\nPING 192.0.2.9 (192.0.2.9) 56(84) bytes of data.\n1 packets transmitted, 0 received, 100% packet loss, time 0ms\n", check.Lossless, clean},
		{"both link layers", logged + "INFO NET/IB : Using [0]mlx5_0:1/RoCE [1]mlx5_1:1/IB ; OOB eth0\n", check.Unknown, "both InfiniBand and RoCE"},
		{"retries", logged + "WARN NET/IB : Got completion with error 12, opcode 0, len 0, vendor err 129\n", check.Unknown, "ran out of retries"},
		{"a GID's type", logged + "WARN NET/IB: read failed in ncclIbRoceGetVersionNum: Invalid argument\n", check.Unknown, "NCCL_IB_GID_INDEX"},
		{"no route", logged + "WARN Call to ibv_modify_qp failed with 110 Connection timed out\n", check.Unknown, "no route or no neighbour"},
		{"TCP", logged + "INFO Using network Socket\n", check.Unknown, "fell back on TCP"},
		{"no GPUDirect", logged + "INFO NET/IB : GPU Direct RDMA Disabled for HCA 0 'mlx5_0'\n", check.Lossless, "does not use GPUDirect"},
	} {
		t.Run(c.name, func(t *testing.T) {
			lab := reporting("bridged", up, up)
			lab["n1/pasted.txt"] = strings.ReplaceAll(c.printed, "{n}", "1")
			got := lab.check(t, check.Options{})
			symptoms := len(got.of("host-log")) + len(got.of("job-log")) + len(got.of("unread-line"))
			if got.Verdict != c.verdict || !strings.Contains(got.String(), c.says) || c.says == clean && symptoms > 0 {
				t.Errorf("want %v and %q, got:\n%s", c.verdict, c.says, got)
			}
		})
	}
}
