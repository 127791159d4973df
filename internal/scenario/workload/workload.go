// Package workload turns a scenario's flows and workloads into the flows of a run, between the NICs of a fabric.
package workload

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"slices"

	"github.com/sluice-fabric/sluice/internal/base/diag"
	"github.com/sluice-fabric/sluice/internal/base/unit"
	"github.com/sluice-fabric/sluice/internal/fabric"
	"github.com/sluice-fabric/sluice/internal/input/scenariofile"
	"github.com/sluice-fabric/sluice/internal/model"
	"github.com/sluice-fabric/sluice/internal/model/traffic"
	"github.com/sluice-fabric/sluice/internal/scenario/nccl"
)

// MaxFlows is the most flows in one run.
const MaxFlows = 10_000_000

// A kind is the meaning of a kind of workload. Package scenariofile has its keys.
type kind struct {
	expand func(*planner, *scenariofile.Workload, *Group)
	// pair lists who sends to whom, without making the flows.
	pair func(*pairer, *scenariofile.Workload)
}

var kinds = map[string]kind{
	"bandwidth":   {(*planner).bandwidth, (*pairer).pairTwo},
	"latency":     {(*planner).latency, (*pairer).pairTwo},
	"incast":      {(*planner).incast, (*pairer).pairWithTarget},
	"permutation": {(*planner).permutation, (*pairer).pairAll},
	"poisson":     {(*planner).poisson, (*pairer).pairAll},
	"csv":         {(*planner).table, (*pairer).pairRows},
	"training":    {(*planner).train, (*pairer).pairGPUs},
	"trace":       {(*planner).replay, (*pairer).pairGPUs},
}

func kindOf(w *scenariofile.Workload) kind {
	if w.IsCollective() {
		return kind{(*planner).collective, (*pairer).pairRails}
	}
	return kinds[w.Kind]
}

// A Group is the flows that one workload became, and what is needed to sum them up.
type Group struct {
	Name, Kind string
	First, End int // in the run's flows
	// Job is its place among the run's jobs, if it is a program or has to do with an `after`.
	Job int
	// Of a collective. Under NCCL it has an operation for each size.
	Ranks      int
	Sizes      []unit.Bytes
	Operations []*nccl.Operation
	BusFactor  float64
	// GPUs are those of a training job or a trace.
	GPUs       int
	Iterations int
}

const NoJob = -1

func (g *Group) IsCollective() bool { return g.Ranks > 0 }

// IsProgram says that its flows are only queue pairs, on which a job sends what it likes.
func (g *Group) IsProgram() bool { return g.GPUs > 0 || g.Operations != nil }

// Traffic is all that a scenario sends.
type Traffic struct {
	Flows  []traffic.Flow
	Jobs   []traffic.Job
	Groups []Group // by workload
	// Assumptions are those that the fabric alone does not need.
	Assumptions []string
}

type planner struct {
	Traffic
	scenario *scenariofile.File
	twin     *fabric.Twin
	diags    *diag.List

	// named has the flows that the scenario lists. Those of workloads are too many, and are numbered.
	named      map[string]bool
	domains    map[model.DeviceID]model.DeviceID
	jobsOn     map[model.DeviceID]int
	full       bool
	warnedLate bool
}

func newPlanner(s *scenariofile.File, twin *fabric.Twin, diags *diag.List) *planner {
	return &planner{named: map[string]bool{}, scenario: s, twin: twin, diags: diags, jobsOn: map[model.DeviceID]int{}}
}

func Expand(s *scenariofile.File, twin *fabric.Twin, diags *diag.List) Traffic {
	p := newPlanner(s, twin, diags)
	for i := range s.Flows {
		p.addFlow(&s.Flows[i], fmt.Sprintf("flow%d", i+1))
	}
	for i := range s.Workloads {
		p.addWorkload(&s.Workloads[i])
	}
	if !diags.HasErrors() {
		p.joinWorkloads()
	}
	return p.Traffic
}

func (p *planner) addFlow(t *scenariofile.Flow, fallbackName string) {
	f := t.Flow
	var ok bool
	f.From, f.To, ok = p.ends(t)
	if ok {
		f.Name, f.FromName, f.ToName = cmp.Or(t.Name.Value, fallbackName), p.twin.ShortName(f.From), p.twin.ShortName(f.To)
		p.add(f, t.Pos)
		p.named[f.Name] = true
	}
}

func (p *planner) addWorkload(w *scenariofile.Workload) {
	g := Group{Name: cmp.Or(w.Name.Value, w.Kind), Kind: w.Kind, First: len(p.Flows), Job: NoJob}
	if slices.ContainsFunc(p.Groups, func(other Group) bool { return other.Name == g.Name }) {
		p.diags.Errorf(w.Pos, "another workload is named %q", g.Name).Hintf("give each its own `name`")
		return
	}
	before := len(p.diags.Items)
	kindOf(w).expand(p, w, &g)
	p.checkPartitions(w, &g)
	g.End = len(p.Flows)
	if g.End == g.First && !g.IsProgram() && len(p.diags.Items) == before {
		p.diags.Errorf(w.Pos, "this workload makes no flow").Hintf("give it more hosts, time or rows")
	}
	p.Groups = append(p.Groups, g)
}

func (p *planner) add(f traffic.Flow, pos diag.Pos) {
	duration := p.scenario.Duration
	switch {
	case p.full:
		return
	case len(p.Flows) == MaxFlows:
		p.refuse(pos)
	case p.named[f.Name]:
		p.diags.Errorf(pos, "another flow is named %q", f.Name).Hintf("give each its own `name`")
	case f.Size == traffic.Unlimited && duration == 0 && !p.scenario.Background:
		p.diags.Errorf(pos, "unlimited traffic would never end").Hintf("give the scenario a `duration`, or this a size")
	case duration > 0 && f.Start >= duration && !p.warnedLate:
		p.warnedLate = true
		p.diags.Warnf(pos, "this traffic starts after the run has ended, at %v", duration)
	}
	p.Flows = append(p.Flows, f)
}

func (p *planner) refuse(pos diag.Pos) {
	p.full = true
	p.diags.Errorf(pos, "the scenario has over %d flows", MaxFlows).Hintf("use fewer hosts, a lower load or a shorter time")
}

// hasRoom refuses a workload of about so many flows, before any is made.
func (p *planner) hasRoom(w *scenariofile.Workload, flows float64) bool {
	if !p.full && float64(len(p.Flows))+flows > MaxFlows {
		p.refuse(w.Pos)
	}
	return !p.full
}

// randomFor gives each workload a stream of its own, so that adding one does not change another.
func (p *planner) randomFor(g *Group) *rand.Rand {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(g.Name))
	return rand.New(rand.NewPCG(p.scenario.Seed, hash.Sum64()))
}

// bounded reports a workload whose steps would never end.
func (p *planner) bounded(w *scenariofile.Workload) bool {
	if w.Size == traffic.Unlimited {
		p.diags.Errorf(w.Pos, "a workload of kind %s cannot be unlimited", w.Kind).Hintf("give a size such as 64MiB")
	}
	return w.Size != traffic.Unlimited
}

// stepwise reports a workload that waits for each step's data, and whose transport could not be waited on.
func (p *planner) stepwise(w *scenariofile.Workload) bool {
	if w.Transport != traffic.RC || w.Op == traffic.Read {
		p.diags.Errorf(w.Pos, "a workload of kind %s needs RC writes or sends", w.Kind).Hintf("remove `transport` and `op`")
		return false
	}
	return p.bounded(w)
}
