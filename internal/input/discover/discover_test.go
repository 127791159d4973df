package discover

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/ulikunitz/xz"

	"github.com/sluice-fabric/sluice/internal/base/diag"
)

const (
	lossless = "nv set system hostname leaf1\nnv set interface swp1-2 bridge domain br_default access 10\nnv set qos roce mode lossless\n"
	saved1   = "- header:\n    model: SN3700\n- set:\n    system:\n      hostname: leaf1\n    qos:\n      roce:\n        mode: lossy\n"
	script   = "#!/bin/sh\nip link set eth1 mtu 9000\nmlnx_qos -i eth1 --pfc 0,0,0,1,0,0,0,0\ncma_roce_tos -d mlx5_0 -t 106\n"
	plan     = "graph { gpu1:eth1 -- leaf1:swp1\n gpu2:eth1 -- leaf1:swp2 }\n"
	database = `{"DEVICE_METADATA": {"localhost": {"hostname": "tor1"}}, "PORT": {"Ethernet0": {"mtu": "9100"}}}`
)

var (
	lossy   = strings.Replace(lossless, "lossless", "lossy", 1)
	saved2  = strings.Replace(saved1, "lossy", "lossless", 1)
	script2 = strings.Replace(script, "0,0,0,1", "0,0,0,0", 1)
)

type files map[string]string

func (f files) take(top string) (*Inventory, *diag.List) {
	fsys, diags := fstest.MapFS{}, &diag.List{}
	for name, text := range f {
		fsys[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return Take(fsys, "lab", top, diags), diags
}

func (f files) tar(t *testing.T, compress func(io.Writer) io.WriteCloser) string {
	var b bytes.Buffer
	packed := compress(&b)
	w := tar.NewWriter(packed)
	f.write(t, func(name string, size int) (io.Writer, error) {
		return w, w.WriteHeader(&tar.Header{Name: name, Size: int64(size)})
	})
	if err := errors.Join(w.Close(), packed.Close()); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

func (f files) zip(t *testing.T) string {
	var b bytes.Buffer
	w := zip.NewWriter(&b)
	f.write(t, func(name string, _ int) (io.Writer, error) { return w.Create(name) })
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

func (f files) write(t *testing.T, create func(name string, size int) (io.Writer, error)) {
	for _, name := range slices.Sorted(maps.Keys(f)) {
		w, err := create(name, len(f[name]))
		if err == nil {
			_, err = io.WriteString(w, f[name])
		}
		if err != nil {
			t.Fatal(err)
		}
	}
}

func gzipped(w io.Writer) io.WriteCloser { return gzip.NewWriter(w) }

func xzipped(w io.Writer) io.WriteCloser {
	packed, _ := xz.NewWriter(w) // it fails only on a bad config
	return packed
}

// A fate is ReadAs, then the device, and "!" after a file that was not read and matters.
func fates(v *Inventory) map[string]string {
	all := map[string]string{}
	for _, f := range v.Files() {
		fate := strings.TrimSpace(f.ReadAs + " " + f.Device)
		if f.Matters && f.Why != "" {
			fate += "!"
		}
		all[strings.TrimPrefix(filepath.ToSlash(f.Path), "lab/")] = fate
	}
	return all
}

func TestEveryFileHasAFate(t *testing.T) {
	const cl, dump = "cl_support_leaf1_20260102_101500/", "sonic_dump_tor1_20260102_101500/"
	support := files{
		cl + "Support/nv.config.show": saved1, cl + "etc/nvue.d/startup.yaml": saved2, cl + "var/log/switchd.log": "pfc storm",
		cl + "etc/rc.local": "#!/bin/sh\n/opt/tune.sh\n", cl + "etc/profile.d/vi.sh": "#!/bin/sh\numask 022\n/usr/bin/fortune\n",
	}
	techsupport := files{dump + "dump/CONFIG_DB.json": database, dump + "etc/sonic/config_db.json": database, dump + "dump/APPL_DB.json": database}
	for name, c := range map[string]struct{ files, want files }{
		"dated and renamed copies": {
			files{"leaf1.sh": lossy, "leaf1.sh.20260101": lossless, "old/leaf1.sh": lossless, "leaf1 (1).sh": lossless, "leaf1.sh.works": lossless},
			files{"leaf1.sh": "cumulus leaf1", "leaf1.sh.20260101": "copy", "old/leaf1.sh": "copy", "leaf1 (1).sh": "copy", "leaf1.sh.works": "copy"},
		},
		"running state":        {files{"leaf1/startup.yaml": saved2, "leaf1/running.yaml": saved1}, files{"leaf1/startup.yaml": "copy", "leaf1/running.yaml": "cumulus leaf1"}},
		"backups alone":        {files{"backup/leaf1-2026-01-01.sh": lossy}, files{"backup/leaf1-2026-01-01.sh": "cumulus leaf1"}},
		"a change beside":      {files{"leaf1.sh": lossy, "leaf1-fix.sh": "nv set qos roce mode lossless\n"}, files{"leaf1-fix.sh": "cumulus leaf1"}},
		"a script to each NIC": {files{"plan.dot": plan, "gpu1/a.sh": script, "gpu1/b.sh": strings.NewReplacer("eth1", "eth2", "_0", "_1").Replace(script)}, files{"gpu1/a.sh": "host gpu1", "gpu1/b.sh": "host gpu1"}},
		"a copied host name":   {files{"leaf1.sh": lossy, "leaf2.sh": lossless}, files{"leaf1.sh": "cumulus leaf1", "leaf2.sh": "cumulus leaf2"}},
		"unknown files": {
			files{
				"leaf1.sh": lossy, "plan.dot": plan, "gpu1/dcb.ps1": "Enable-NetQosFlowControl -Priority 4\n", "gpu2/blob": "x y z\n",
				"nic.yaml": "spec:\n  roceOptimized: true\n", "rota.txt": "Monday: the process owner\n", "leaf1/show_version.txt": "Cumulus Linux 5.9\n",
				"gpu1/ethtool.txt": "NIC statistics:\n  rx_prio3_pause: 4\n", "leaf1/post.sh": "#!/bin/sh\ncd /opt && ./undo\n", "leaf1/look.sh": "#!/bin/sh\ncd /tmp; nv show qos\n",
			},
			files{
				"gpu1/dcb.ps1": "host gpu1", "gpu2/blob": "unread gpu2!", "nic.yaml": "unread!", "rota.txt": "irrelevant", "plan.dot": "cabling",
				"leaf1/show_version.txt": "irrelevant leaf1", "gpu1/ethtool.txt": "counters gpu1", "leaf1/post.sh": "unread leaf1!", "leaf1/look.sh": "irrelevant leaf1",
			},
		},
		"own output": {
			files{"leaf1.sh": lossy, "out.txt": "  fix:     # on leaf1\n           nv set qos roce mode lossless\n\nVerdict: not-lossless (1 error)\n"},
			files{"out.txt": "irrelevant"},
		},
		"a rule's explanation": {
			files{"leaf1.sh": lossy, "why.txt": "pfc-mismatch: The ends of a link disagree on PFC.\n\nRDMA is then dropped.\n\nFix: enable PFC at both.\n"},
			files{"why.txt": "irrelevant"},
		},
		"templates": {
			files{"leaf1.sh": lossy, "t/leaf1.sh.j2": lossless, "t/qos.j2": "nv set qos roce mode {{ mode }}\n", "t/spine.cfg": "nv set system hostname {{ name }}\nnv set qos roce\n"},
			files{"t/leaf1.sh.j2": "template", "t/qos.j2": "template!", "t/spine.cfg": "template!"},
		},
		"a support bundle": {support, files{
			cl + "Support/nv.config.show": "cumulus leaf1", cl + "etc/nvue.d/startup.yaml": "copy", cl + "var/log/switchd.log": "irrelevant",
			cl + "etc/rc.local": "unread leaf1!", cl + "etc/profile.d/vi.sh": "irrelevant",
		}},
		"a renamed bundle": {
			files{"case7/Support/nv.config.show": saved1, "case7/etc/nvue.d/startup.yaml": saved2, "case7/etc/lldpd.d/x.conf": "configure dcbx\n"},
			files{"case7/Support/nv.config.show": "cumulus leaf1", "case7/etc/lldpd.d/x.conf": "irrelevant"},
		},
		"packed bundles": {
			files{"a.txz": support.tar(t, xzipped), "b.zip": files{"b.tar.gz": techsupport.tar(t, gzipped)}.zip(t)},
			files{
				"a.txz": "archive", "a.txz/" + cl + "Support/nv.config.show": "cumulus leaf1",
				"b.zip/b.tar.gz/" + dump + "dump/CONFIG_DB.json": "sonic tor1", "b.zip/b.tar.gz/" + dump + "dump/APPL_DB.json": "irrelevant",
			},
		},
		"an archive of the folder": {
			files{"leaf1.sh": lossy, "sluice.yaml": "version: 1\n", "all.zip": files{"leaf1.sh": lossless, "sluice.yaml": "intent: lossy\n"}.zip(t)},
			files{"leaf1.sh": "cumulus leaf1", "all.zip/leaf1.sh": "copy", "all.zip/sluice.yaml": "copy"},
		},
		"RANCID": {files{"configs/sw1": "!RANCID-CONTENT-TYPE: h3c\n!\n!Slot 1: HPE 5945\n#\n sysname sw1\n#\n", "router.db": "sw1;h3c;up\n"}, files{"configs/sw1": "comware sw1", "router.db": "irrelevant"}},
	} {
		v, diags := c.files.take(".")
		if diags.HasErrors() {
			t.Errorf("%s: %v", name, diags)
		}
		got := fates(v)
		for path, want := range c.want {
			if got[path] != want {
				t.Errorf("%s: %s is %q, want %q", name, path, got[path], want)
			}
		}
		for path, fate := range got {
			if fate == "" {
				t.Errorf("%s: nothing became of %s", name, path)
			}
		}
	}
}

func TestWhatCannotBeSortedIsRefused(t *testing.T) {
	var header bytes.Buffer
	if err := tar.NewWriter(&header).WriteHeader(&tar.Header{Name: "huge", Size: 9 << 30}); err != nil {
		t.Fatal(err)
	}
	nested := files{"c.zip": files{"leaf1.sh": lossy}.zip(t)}.zip(t)
	for name, c := range map[string]struct {
		files files
		want  string
	}{
		"two configs":     {files{"a/startup.yaml": saved1, "b/startup.yaml": saved2}, `nothing says which is live`},
		"two forms":       {files{"leaf1.yaml": saved1, "leaf1.sh": lossless}, `devices: {"leaf1": {config: ["leaf1.sh"]}}`},
		"two scripts":     {files{"plan.dot": plan, "gpu1/roce.sh": script, "gpu1/setup.sh": script2}, `nothing says which is live`},
		"two in one file": {files{"all.sh": lossy + strings.Replace(lossless, "leaf1", "leaf2", 1)}, `more than one config`},
		"a dated capture": {files{"leaf1/startup.yaml": saved2, "leaf1/running-20270102.yaml": saved1}, `nothing says which is live`},
		"two dated dumps": {files{"opensm-20260101.conf": "qos TRUE\nrouting_engine minhop\n", "opensm-20260201.conf": "qos FALSE\nrouting_engine updn\n"}, `nothing says which is live`},
		"two dated":       {files{"leaf1-20260101.sh": lossy, "leaf1-20260201.sh": lossless}, `nothing says which is live`},
		"a broken one":    {files{"x.tgz": "no gzip"}, `cannot read the archive`},
		"a huge member":   {files{"x.tar": header.String()}, `more than the limit of 8GiB`},
		"deep nesting":    {files{"a.zip": files{"b.zip": nested}.zip(t)}, `nest deeper than 2`},
	} {
		if _, diags := c.files.take("."); !diags.HasErrors() || !strings.Contains(diags.String(), c.want) {
			t.Errorf("%s: want an error with %q, got\n%v", name, c.want, diags)
		}
	}
}

func TestALoneCopyAmongLiveFilesIsADoubt(t *testing.T) {
	v, _ := files{"gpu1/roce.sh": script, "gpu2/roce.sh.20260101": script}.take(".")
	if len(v.Unread("gpu1")) != 0 || len(v.Unread("gpu2")) != 1 {
		t.Errorf("gpu1 has %v and gpu2 %v", v.Unread("gpu1"), v.Unread("gpu2"))
	}
}

func TestAnArchiveMayBeTheWholeFabric(t *testing.T) {
	v, diags := files{"lab.tgz": files{"lab/sluice.yaml": "intent: lossy\n", "lab/leaf1.sh": lossy}.tar(t, gzipped)}.take("lab.tgz")
	if diags.HasErrors() || !v.Manifest.Lossy.Value || len(v.Switches) != 1 {
		t.Errorf("%v: %v", fates(v), diags)
	}
}

func TestOxidizedKeepsTheLinesOfEachConfig(t *testing.T) {
	backup := "\n###### THE HOSTNAME ######\nleaf9\n\n###### THE HOSTS ######\n127.0.0.1 localhost\n\n###### THE INTERFACES ######\n" +
		"interfaces:auto swp1\ninterfaces:iface swp1\ninterfaces:    mtu 9000\n\n###### PASSWD ######\nroot:x:0:0\n"
	v, _ := files{"10.0.0.9": backup}.take(".")
	if len(v.Switches) != 1 || v.Switches[0].Name != "leaf9" {
		t.Fatalf("%v", fates(v))
	}
	if f := v.Switches[0].Files[0]; f.Pos(11).Text != "    mtu 9000" || strings.Contains(f.Text, "root") {
		t.Errorf("got\n%s", f.Text)
	}
}
