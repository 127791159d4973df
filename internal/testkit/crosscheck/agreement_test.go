package crosscheck

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/sluice-fabric/sluice/internal/base/diag"
	"github.com/sluice-fabric/sluice/internal/base/source"
	"github.com/sluice-fabric/sluice/internal/check"
	"github.com/sluice-fabric/sluice/internal/fabric/remedy"
	"github.com/sluice-fabric/sluice/internal/model"
	"github.com/sluice-fabric/sluice/internal/scenario"
	"github.com/sluice-fabric/sluice/internal/telemetry"
)

// A tally counts what the trials came to, since a property that never applies holds too.
type tally map[string]int

func TestCheckerAndSimulatorAgree(t *testing.T) {
	counts := tally{}
	eachFabric(t, func(t *trial) {
		result := t.check(t.loaded)
		counts[string(result.Verdict)]++
		if result.Verdict == check.Lossless {
			t.wantNoLoss(result, counts)
			t.wantIncastHeld(result, counts)
		}
		for _, f := range result.Findings {
			t.wantWitnessed(f, counts)
			t.wantMended(f, counts)
		}
	})
	for _, what := range slices.Sorted(maps.Keys(counts)) {
		t.Logf("%6d %s", counts[what], what)
	}
	for _, what := range []string{"lossless", "lossless, and paused", "ordinary incasts that paused", "witnesses", "fixes"} {
		if *fabrics >= usualFabrics && counts[what] < int(*fabrics/10) {
			t.Errorf("only %d of %d fabrics count towards %q", counts[what], *fabrics, what)
		}
	}
}

// In the first, headroom lacks under a frame behind a short backlog. In the second, a buffer has no room for more PFC.
func TestMarginalFabricsAgree(t *testing.T) {
	for _, seed := range []uint64{1996, 5606} {
		try(t, fmt.Sprint(seed), newDesign(seed, ""), func(t *trial) {
			for _, f := range t.check(t.loaded).Findings {
				t.wantWitnessed(f, tally{})
				t.wantMended(f, tally{})
			}
		})
	}
}

func (t *trial) check(l loaded) *check.Result {
	result, err := check.Run(t.Context(), l.twin.Network, check.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func (t *trial) run(name, text string) *scenario.Result {
	t.Helper()
	path := "scenarios/" + name + ".yaml"
	t.files[path] = text
	var diags diag.List
	s := scenario.Read(source.FromText(path, text), nil, &diags)
	t.wantNoErrors(&diags)
	plan := s.Plan(t.folder, &diags)
	t.wantNoErrors(&diags)
	plan.Spec.Threads = 1
	result, err := plan.Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// excuses gives the caveats of a verdict that allow each cause of a drop, under small packets or slow receivers.
var excuses = map[telemetry.DropCause][]string{
	telemetry.HeadroomFull:       {"headroom-short"},
	telemetry.SharedHeadroomFull: {"headroom-short", check.SharedHeadroomCaveat},
	telemetry.QueueFull:          {"drop-before-pause"},
	telemetry.WatchdogDrop:       {check.WatchdogCaveat},
}

// CNPs are lossy by design. They have this priority to themselves in every design.
const ofCNPs = "priority 6"

func (t *trial) wantNoLoss(verdict *check.Result, counts tally) {
	result := t.run("traffic", t.traffic())
	if result.Totals.PauseFrames > 0 {
		counts["lossless, and paused"]++
	}
	if len(result.Deadlocks) > 0 {
		t.Errorf("check says lossless, but the traffic deadlocks: %+v", result.Deadlocks[0])
	}
	if result.Totals.RDMADrops == 0 {
		return
	}
	for _, site := range result.DropSites {
		if strings.Contains(site.Why, ofCNPs) {
			counts["sites that dropped CNPs"]++
			continue
		}
		counts["sites that dropped by a named cause"]++
		if !slices.ContainsFunc(verdict.Caveats, func(c check.Caveat) bool {
			return slices.Contains(excuses[site.Cause], c.Cause) && slices.Contains(c.Devices, site.Device)
		}) {
			t.Errorf("check says lossless, but %s:%s drops %d packets: %s: %s", site.Device, site.Port, site.Packets, site.Cause, site.Why)
		}
	}
}

// wantIncastHeld allows no excuse for the loss of data, and for that of CNPs only a finding.
func (t *trial) wantIncastHeld(verdict *check.Result, counts tally) {
	result := t.run("incast", t.incast())
	if result.Totals.PauseFrames > 0 {
		counts["ordinary incasts that paused"]++
	}
	for _, site := range result.DropSites {
		warned := slices.ContainsFunc(verdict.Caveats, func(c check.Caveat) bool {
			return c.Cause == "cnp-unprotected" && slices.Contains(c.Devices, site.Device)
		})
		if !warned || !strings.Contains(site.Why, ofCNPs) {
			t.Errorf("check says lossless, but in an ordinary incast %s:%s drops %d packets: %s: %s", site.Device, site.Port, site.Packets, site.Cause, site.Why)
		}
	}
}

func describe(f *check.Finding) string {
	return fmt.Sprintf("%s at %v (%s)", f.Rule, f.Place, f.Message)
}

func (t *trial) wantWitnessed(f *check.Finding, counts tally) {
	if f.Unwitnessed() {
		counts["no witness: "+f.Rule]++
	}
	if f.Witness == nil {
		return
	}
	counts["witnesses"]++
	result := t.run(f.Rule, f.WitnessFile(t.twin.Model))
	shows := func(end model.End) bool {
		return slices.ContainsFunc(result.DropSites, func(site telemetry.DropSite) bool { return site.Device+":"+site.Port == t.twin.Model.Name(end) })
	}
	if !result.Passed || len(result.Deadlocks) == 0 && !slices.ContainsFunc(f.Witness.Sites, shows) {
		t.Errorf("the witness of %s shows nothing there; drops: %+v", describe(f), result.DropSites)
	}
}

func (t *trial) wantMended(f *check.Finding, counts tally) {
	rendered := remedy.Render(t.twin, f.Fixes)
	if !isComplete(rendered) {
		counts["advice: "+f.Rule]++
		return
	}
	counts["fixes"]++
	t.tell("\nthe fix of %s:\n%v", f.Rule, rendered)
	for _, left := range t.check(t.load(t.patched(rendered))).Findings {
		samePlace := func(p check.Place) bool {
			return slices.ContainsFunc(f.Places, func(q check.Place) bool { return p.String() == q.String() })
		}
		if left.Rule == f.Rule && left.Cause == f.Cause && slices.ContainsFunc(left.Places, samePlace) {
			t.Errorf("the fix of %s leaves %s", describe(f), describe(left))
			return
		}
	}
	t.story = t.story[:len(t.story)-1]
}
