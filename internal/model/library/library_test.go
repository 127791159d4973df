package library

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/sluice-fabric/sluice/internal/model"
	"github.com/sluice-fabric/sluice/internal/testkit/labtest"
)

func environment(text string) model.Environment {
	e := model.Environment{}
	for assignment := range strings.FieldsSeq(text) {
		name, value, _ := strings.Cut(assignment, "=")
		e[name] = labtest.Set(value)
	}
	return e
}

// The expected lists follow matchIfList in NCCL, ucp_is_resource_in_device_list in UCX, and NVSHMEM's strcmp.
func TestListsOfDevices(t *testing.T) {
	devices := []string{"mlx5_0", "mlx5_1", "mlx5_10", "bnxt_re0"}
	for text, want := range map[string]string{
		"NCCL_DEBUG=INFO":                   "mlx5_0 mlx5_1 mlx5_10 bnxt_re0",
		"NCCL_IB_HCA=mlx5":                  "mlx5_0 mlx5_1 mlx5_10",
		"NCCL_IB_HCA=mlx5_1":                "mlx5_1 mlx5_10",
		"NCCL_IB_HCA==mlx5_1":               "mlx5_1",
		"NCCL_IB_HCA=^mlx5_1":               "mlx5_0 bnxt_re0",
		"NCCL_IB_HCA=^=mlx5_1":              "mlx5_0 mlx5_10 bnxt_re0",
		"NCCL_IB_HCA=mlx5_0:2,bnxt:1,":      "bnxt_re0",
		"NCCL_IB_HCA==^mlx5_1":              "",
		"UCX_NET_DEVICES=mlx5_[0-1]:1":      "mlx5_0 mlx5_1",
		"UCX_NET_DEVICES=all":               "mlx5_0 mlx5_1 mlx5_10 bnxt_re0",
		"NVSHMEM_HCA_LIST=mlx5_1":           "mlx5_1",
		"NVSHMEM_HCA_LIST=^mlx5_1:1":        "mlx5_0 mlx5_10 bnxt_re0",
		"NVSHMEM_HCA_PE_MAPPING=mlx5_0:1:8": "mlx5_0",
	} {
		s := Reading(text).Selection(environment(text))
		got := slices.DeleteFunc(slices.Clone(devices), func(name string) bool { return !s.Takes(name, 1) })
		if strings.Join(got, " ") != want {
			t.Errorf("%s takes %v, want %s", text, got, want)
		}
	}
}

// triangle cables three hosts in a ring, each link in a subnet of its own.
func triangle(variables string) *labtest.Lab {
	l := &labtest.Lab{}
	for k := range 3 {
		a, b := fmt.Sprintf("h%d:eth1", k), fmt.Sprintf("h%d:eth2", (k+1)%3)
		l.Cable(a, b)
		l.Address(a, fmt.Sprintf("10.0.%d.1/24", k))
		l.Address(b, fmt.Sprintf("10.0.%d.2/24", k))
	}
	for _, d := range l.Devices {
		d.Job.Environment = environment(variables)
	}
	return l
}

func TestSubnetAwareRoutingFindsEveryCable(t *testing.T) {
	// Of 3 x 2 ordered pairs of hosts on 2 rails, none has a cable between like-numbered NICs.
	for variables, want := range map[string]int{
		"NCCL_DEBUG=INFO": 0, "NCCL_IB_SUBNET_AWARE_ROUTING=1": 12, "NCCL_IB_SUBNET_AWARE_ROUTING=1 NCCL_IB_SUBNET_PREFIX_LEN=16": 0,
	} {
		l, cabled := triangle(variables), 0
		for _, from := range l.Devices {
			for _, to := range l.Devices {
				for rail := 0; rail < 2 && from != to; rail++ {
					a, b := Connect(NewNode(&l.Fabric, from.ID), NewNode(&l.Fabric, to.ID), rail)
					if peer, _ := l.Peer(a); peer == b {
						cabled++
					}
				}
			}
		}
		if cabled != want {
			t.Errorf("with %s, %d connections have a cable, want %d", variables, cabled, want)
		}
	}
}

func TestNICsAreInOrderAndUp(t *testing.T) {
	l := triangle("NCCL_IB_HCA=mlx5")
	names := func() (list []string) {
		for _, nic := range Ends(NCCL.Takes(&l.Fabric, l.Device("h0").ID)) {
			list = append(list, l.Port(nic).Name)
		}
		return list
	}
	l.PortOf("h0:eth1").NIC.Reported.Device, l.PortOf("h0:eth2").NIC.Reported.Device = labtest.Set("mlx5_10"), labtest.Set("mlx5_2")
	if got := names(); !slices.Equal(got, []string{"eth2", "eth1"}) {
		t.Errorf("the order is %v", got)
	}
	l.Cut("h0:eth2")
	if got := names(); !slices.Equal(got, []string{"eth1"}) {
		t.Errorf("with a port down the NICs are %v", got)
	}
}

func TestKeys(t *testing.T) {
	table := []model.Setting[model.PKey]{labtest.Set[model.PKey](0x7fff), labtest.Set[model.PKey](0x0005), labtest.Set[model.PKey](0x8021)}
	for text, want := range map[string]model.PKey{
		"NCCL_DEBUG=INFO": 0x7fff, "NCCL_IB_PKEY=2": 0x8021, "NCCL_IB_PKEY=0x21": 0, "UCX_TLS=rc": 0x8021, "UCX_IB_PKEY=0x5": 5, "NVSHMEM_DEBUG=1": 0x7fff,
	} {
		if got := Reading(text).Key(environment(text), table); got.Value != want {
			t.Errorf("%s takes %v, want %v", text, got.Value, want)
		}
	}
}

// The expected rows follow ncclUpdateGidIndex.
func TestGIDSearch(t *testing.T) {
	table := model.GIDTable{Whole: labtest.Line()}
	for k, address := range []string{"fe80::1", "192.0.2.1", "2001:db8::1", "198.51.100.1"} {
		for version := 1; version <= 2; version++ {
			table.Rows = append(table.Rows, model.GID{Index: 2*k + version - 1, Addr: netip.MustParseAddr(address), RoCE: version, Origin: labtest.Line()})
		}
	}
	for text, want := range map[string]int{
		"NCCL_DEBUG=INFO": 3, "NCCL_IB_ROCE_VERSION_NUM=1": 2, "NCCL_IB_ADDR_FAMILY=AF_INET6": 5, "NVSHMEM_IB_ADDR_RANGE=198.51.100.0/24": 7,
		"NCCL_IB_ADDR_RANGE=10.0.0.0/8": 0, "NCCL_IB_ADDR_RANGE=2001:db8::/32": 3,
	} {
		if got := Reading(text).searchGIDs(environment(text), table); got != want {
			t.Errorf("%s takes row %d, want %d", text, got, want)
		}
	}
	old := &model.Job{Log: &model.JobLog{Version: labtest.Set(22005)}}
	if got := NCCL.GID(old, table, ""); !got.IsSet() || got.Value != 0 {
		t.Errorf("NCCL 2.20.5 takes %+v, want row 0", got)
	}
}
