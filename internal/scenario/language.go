package scenario

import (
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/sluice-fabric/sluice/internal/base/diag"
	"github.com/sluice-fabric/sluice/internal/forward"
	"github.com/sluice-fabric/sluice/internal/model"
	"github.com/sluice-fabric/sluice/internal/scenario/expect"
	"github.com/sluice-fabric/sluice/internal/scenario/nccl"
	"github.com/sluice-fabric/sluice/internal/sim"
	"github.com/sluice-fabric/sluice/internal/telemetry"
)

// language is what expectations and metrics can say of a Result.
var language = &expect.Language{
	Result: reflect.TypeFor[Result](),
	Functions: map[string]reflect.Type{
		"flow":       reflect.TypeFor[sim.FlowResult](),
		"port":       reflect.TypeFor[telemetry.PortResult](),
		"workload":   reflect.TypeFor[WorkloadResult](),
		"collective": reflect.TypeFor[CollectiveResult](),
		"job":        reflect.TypeFor[JobResult](),
	},
	Enums: map[reflect.Type][]string{
		reflect.TypeFor[sim.Ending]():          words(sim.Endings),
		reflect.TypeFor[sim.FlowStatus]():      words(sim.FlowStatuses),
		reflect.TypeFor[sim.RemarkKind]():      words(sim.RemarkKinds),
		reflect.TypeFor[telemetry.EventKind](): words(telemetry.EventKinds),
		reflect.TypeFor[telemetry.DropCause](): append(words(telemetry.DropCauses), words(forward.Causes)...),
		reflect.TypeFor[FaultKind]():           words(FaultKinds),
		reflect.TypeFor[nccl.BoundKind]():      append(words(nccl.BoundKinds), ""),
	},
}

func words[T ~string](values []T) (texts []string) {
	for _, value := range values {
		texts = append(texts, string(value))
	}
	return texts
}

// subject may be given no result, if it is only to look names up.
func (p *Plan) subject(r *Result) expect.Subject {
	return expect.Subject{Result: r, Lookup: func(function, name string) (func() any, error) {
		switch function {
		case "port":
			end, err := p.Twin.CabledPort(name)
			return func() any { return p.portResult(r, end) }, err
		case "workload":
			i, err := p.groupIndex(function, name)
			return func() any { return r.Workloads[i] }, err
		case "collective":
			i, err := p.groupIndex(function, name)
			return func() any { return r.Collectives[i] }, err
		case "job":
			i, err := p.groupIndex(function, name)
			return func() any { return r.Jobs[i] }, err
		}
		p.nameFlows()
		i, ok := p.flowNamed[name]
		if !ok {
			return nil, unknown(function, name, slices.Sorted(maps.Keys(p.flowNamed)))
		}
		return func() any { return r.Flows[i] }, nil
	}}
}

func (p *Plan) nameFlows() {
	if p.flowNamed == nil {
		p.flowNamed = make(map[string]int, len(p.Spec.Flows))
		for i := range p.Spec.Flows {
			p.flowNamed[p.Spec.Flows[i].Name] = i
		}
	}
}

func (p *Plan) portResult(r *Result, end model.End) telemetry.PortResult {
	device, port := p.Twin.Model.Devices[end.Device].Name, p.Twin.Model.Port(end).Name
	return r.Ports[slices.IndexFunc(r.Ports, func(p telemetry.PortResult) bool { return p.Device == device && p.Port == port })]
}

// groupIndex gives a workload's row in a list of the result. That of a collective is its last size.
func (p *Plan) groupIndex(function, name string) (int, error) {
	var valid []string
	rows := 0
	for _, g := range p.groups {
		own := map[string]int{"workload": 1, "collective": len(g.Sizes), "job": min(1, g.GPUs)}[function]
		rows += own
		if own > 0 && g.Name == name {
			return rows - 1, nil
		} else if own > 0 {
			valid = append(valid, g.Name)
		}
	}
	return 0, unknown(function, name, valid)
}

func unknown(what, name string, valid []string) error {
	return fmt.Errorf("no %s is named %q; %s", what, name, diag.Suggest(name, valid))
}
