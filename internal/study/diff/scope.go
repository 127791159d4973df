package diff

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/sluice-fabric/sluice/internal/base/diag"
	"github.com/sluice-fabric/sluice/internal/check"
	"github.com/sluice-fabric/sluice/internal/fabric"
	"github.com/sluice-fabric/sluice/internal/model"
	"github.com/sluice-fabric/sluice/internal/scenario"
)

// outOfScope names the RDMA NICs of another version that this one has and cables, but does not take for RDMA NICs.
func (v *Version) outOfScope(other *Version) (names []string) {
	for _, nic := range other.Twin.Model.RDMANICs() {
		if !v.hosts[strings.ToLower(other.Twin.Model.Devices[nic.Device].Name)] {
			continue
		}
		name := other.Twin.Model.Name(nic)
		end, err := v.Twin.NIC(name)
		if err != nil {
			continue
		}
		if own := v.Twin.Model.Port(end).NIC; own == nil || !own.RDMA.Value {
			names = append(names, name)
		}
	}
	return names
}

// vanished names the RDMA NICs of an earlier version that only a switch's config showed, where that switch is still there.
// No cabling says that they were unplugged.
func (v *Version) vanished(earlier *Version) (names []string) {
	was := earlier.Twin.Model
	if was.HasCablingFile || v.Twin.Model.HasCablingFile {
		return nil
	}
	for _, nic := range was.RDMANICs() {
		peer, _ := was.Peer(nic)
		origin := was.Links[was.Port(nic).Link].Origin
		if origin.InFile() && origin.Pos.File == was.Manifest || v.hosts[strings.ToLower(was.Devices[nic.Device].Name)] {
			continue
		}
		if d := v.Twin.FindDevice(was.Devices[peer.Device].Name); d != nil && !isCabled(d, was.Port(peer).Name) {
			names = append(names, was.Name(nic))
		}
	}
	return names
}

func isCabled(d *model.Device, name string) bool {
	port := d.Port(name)
	return port != nil && port.Link != model.NoLink
}

// check judges the version with some further NICs in scope, and keeps the result that it has without them.
func (v *Version) check(ctx context.Context, further []string, options Options, diags *diag.List) error {
	var err error
	v.alone, err = v.checkTwin(ctx, options, diags)
	v.Checked = v.alone
	if err != nil || len(further) == 0 {
		return err
	}
	var repeated diag.List
	wider := v.folder.Build(fabric.Changes{InScope: further}, &repeated)
	if wider == nil {
		diags.Merge(&repeated)
		return nil
	}
	v.Twin = wider
	v.Checked, err = v.checkTwin(ctx, options, &repeated)
	return err
}

func (v *Version) checkTwin(ctx context.Context, options Options, diags *diag.List) (*check.Result, error) {
	files := v.scenarioFiles()
	load := func(name string, diags *diag.List) *scenario.Scenario { return v.readScenario(files[name], diags) }
	if len(options.Scenarios) > 0 {
		diags = &diag.List{} // running a scenario reports its mistakes
	}
	reach := scenario.Pairs(v.Twin, slices.Sorted(maps.Keys(files)), load, diags)
	return check.Run(ctx, v.Twin.Network, check.Options{Failures: options.Failures, FindPort: v.Twin.Port, Reach: reach})
}
