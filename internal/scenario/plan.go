package scenario

import (
	"github.com/sluice-fabric/sluice/internal/base/diag"
	"github.com/sluice-fabric/sluice/internal/fabric"
	"github.com/sluice-fabric/sluice/internal/model"
	"github.com/sluice-fabric/sluice/internal/scenario/workload"
	"github.com/sluice-fabric/sluice/internal/sim"
)

// A Plan is a scenario held against a fabric, ready to run.
type Plan struct {
	Twin *fabric.Twin // as the scenario amends it, before any event
	// Spec may be given threads, taps and a progress function.
	Spec sim.Spec

	scenario  *Scenario
	groups    []workload.Group
	unread    []model.UnreadLine
	flowNamed map[string]int // made when an expectation first asks
	leftOut   []LeftOut
	doubts    []Doubt
	// assumptions are those of its workloads.
	assumptions []string
}

// Plan reports all that does not fit the fabric. It gives nil if diags then holds any error.
func (s *Scenario) Plan(folder *fabric.Folder, diags *diag.List) *Plan {
	twin := folder.Build(fabric.Changes{Amendments: &s.Amendments}, diags)
	if twin == nil {
		return nil
	}
	return s.planOn(folder, twin, diags)
}

func (s *Scenario) planOn(folder *fabric.Folder, twin *fabric.Twin, diags *diag.List) *Plan {
	plan := &Plan{
		Twin: twin, scenario: s, unread: twin.Model.Doubtful(),
		Spec: sim.Spec{Network: twin.Network, Duration: s.Duration, Warmup: s.Warmup.Value, Seed: s.Seed},
	}
	sent := workload.Expand(&s.File, twin, diags)
	plan.Spec.Flows, plan.Spec.Jobs, plan.groups, plan.assumptions = sent.Flows, sent.Jobs, sent.Groups, sent.Assumptions
	plan.Spec.Changes = plan.timeline(diags).converge(folder)
	if diags.HasErrors() {
		return nil // a name that an expectation misses may be missing only because of the errors
	}
	for _, e := range s.expectations {
		e.CheckNames(plan.subject(nil).Lookup, diags)
	}
	if diags.HasErrors() {
		return nil
	}
	return plan
}
