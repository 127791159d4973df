package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/sluice-fabric/sluice/internal/base/atomicfile"
	"github.com/sluice-fabric/sluice/internal/base/diag"
	"github.com/sluice-fabric/sluice/internal/fabric"
	"github.com/sluice-fabric/sluice/internal/input/scenariofile"
	"github.com/sluice-fabric/sluice/internal/live/console"
	"github.com/sluice-fabric/sluice/internal/report/ci"
	"github.com/sluice-fabric/sluice/internal/report/csv"
	"github.com/sluice-fabric/sluice/internal/report/html"
	"github.com/sluice-fabric/sluice/internal/report/text"
	"github.com/sluice-fabric/sluice/internal/scenario"
	"github.com/sluice-fabric/sluice/internal/sim"
)

const (
	mostThreads  = 1024
	runGCPercent = 25
)

type runOptions struct {
	threads  int
	seed     uint64
	seeded   bool
	exact    bool
	captures []string
	counters string

	report, flowsCSV, portsCSV output
}

func (a *app) runCommand() *cobra.Command {
	var options runOptions
	cmd := &cobra.Command{
		Use:   "run FABRIC [SCENARIO]",
		Short: "Simulate traffic and AI jobs on a fabric",
		Long: `Simulate traffic and AI jobs on a fabric, packet by packet. A long run skips
the stretches in which nothing changes, unless you give --exact.

SCENARIO is a file, or a name under the fabric's scenarios/ folder. Without it
scenarios/default.yaml runs, and without that a built-in incast.
Ctrl-C stops the run and prints its results so far.

The run fails if it misses an expectation. It also fails on a failed flow, a
deadlock, or an RDMA drop on a lossless fabric, unless the scenario expects that
or lists it, as in "allow: [drops, failed-flows, deadlocks]".`,
		Example: `  sluice run examples/incast
  sluice run examples/incast pfc-only --format json
  sluice run examples/deadlock --report deadlock.html
  sluice run examples/incast --pcap storage:eth0=storage.pcap`,
		Args: arguments(1, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			if options.threads < 0 || options.threads > mostThreads {
				return fmt.Errorf("--threads takes a number from 1 to %d", mostThreads)
			}
			if cmd.Flags().Changed("counters") {
				if err := atomicfile.Vacant(options.counters); err != nil {
					return fmt.Errorf("--counters: %w", err)
				}
			}
			options.seeded = cmd.Flags().Changed("seed")
			return a.run(cmd.Context(), args[0], append(args, "")[1], options)
		},
	}
	cmd.Flags().IntVar(&options.threads, "threads", 0, "the most threads to use (default: by the fabric's size); results do not depend on it")
	cmd.Flags().Uint64Var(&options.seed, "seed", 1, "seed of hashing, marking and workloads, in place of the scenario's")
	addExactFlag(cmd, &options.exact)
	cmd.Flags().StringArrayVar(&options.captures, "pcap", nil, "capture both directions of a port, as `DEVICE:PORT=FILE`; may be repeated")
	cmd.Flags().StringVar(&options.counters, "counters", "", "also write each device's counters, as it would print them, to the new folder `DIR`")
	options.report.addReportFlag(cmd)
	options.flowsCSV.addFlag(cmd, "flows-csv", "also write every flow's results to `FILE`, as CSV")
	options.portsCSV.addFlag(cmd, "ports-csv", "also write every port's results to `FILE`, as CSV")
	return offering(cmd, formatJUnit)
}

func addExactFlag(cmd *cobra.Command, exact *bool) {
	cmd.Flags().BoolVar(exact, "exact", false, "simulate every packet, and skip no steady stretch")
}

func (a *app) run(ctx context.Context, dir, scenarioName string, options runOptions) error {
	folder := fabric.Open(dir, &a.diags)
	defer spareMemory(folder)()
	scenarioName = orDefaultScenario(dir, scenarioName)
	if scenarioName == "" {
		if folder == nil {
			return nil
		}
		return a.simulate(ctx, folder, scenario.PlanBuiltIn(folder, diag.Pos{File: dir}, options.seed, &a.diags), folder.Inputs(), options)
	}

	path, err := scenariofile.Locate(dir, scenarioName)
	if err != nil {
		return err
	}
	s := scenario.ReadPath(path, &a.diags)
	if folder == nil || s == nil {
		return nil
	}
	if options.seeded {
		s.Seed = options.seed
	}
	return a.simulate(ctx, folder, s.Plan(folder, &a.diags), slices.Concat(folder.Inputs(), s.Inputs), options)
}

var statusOf = map[scenario.Outcome]int{scenario.Passed: exitPassed, scenario.Failed: exitFailed, scenario.Unknown: exitUnknown}

// simulate does nothing without a plan: the diagnostics say why there is none.
func (a *app) simulate(ctx context.Context, folder *fabric.Folder, plan *scenario.Plan, inputs []string, options runOptions) error {
	if plan == nil {
		return nil
	}
	a.printDiagnostics()
	captures, err := openCaptures(plan, options.captures, inputs)
	defer captures.discard()
	if err != nil {
		return err
	}
	discard, err := openOutputs(inputs, &options.report, &options.flowsCSV, &options.portsCSV)
	defer discard()
	if err != nil {
		return err
	}
	if options.report.path != "" {
		plan.Spec.Recorder = sim.NewRecorder()
	}
	// Most of what a run allocates it keeps, so collecting often costs little and keeps the peak near what is in use.
	defer collectAt(runGCPercent)()
	freeLargeHeap()
	plan.Spec.Threads, plan.Spec.Exact = options.threads, options.exact
	plan.Spec.KeepCounters = options.counters != ""
	defer time.AfterFunc(worthWaitingFor, func() { a.windsUp.Store(true) }).Stop()
	result, err := a.runWithProgress(ctx, plan)
	if err != nil {
		return err
	}
	a.status = statusOf[result.Outcome]
	junit := writers{formatJUnit: writerOf(ci.RunJUnit, result)}
	if err := a.writeAny(result, func(w io.Writer) { text.Run(w, result) }, junit); err != nil {
		return err
	}
	return errors.Join(
		captures.commit(),
		writeCounters(options.counters, folder, plan, result),
		options.flowsCSV.write(func(w io.Writer) error { return csv.Flows(w, result.Flows) }),
		options.portsCSV.write(func(w io.Writer) error { return csv.Ports(w, result.Ports) }),
		options.report.write(func(w io.Writer) error {
			return html.RunPage(plan.Twin.Model, result, plan.Spec.Recorder.Recording()).Write(w)
		}),
	)
}

func writeCounters(dir string, folder *fabric.Folder, plan *scenario.Plan, result *scenario.Result) error {
	if dir == "" {
		return nil
	}
	files, err := console.CountersAfter(folder, plan, result)
	if err != nil {
		return fmt.Errorf("--counters: %w", err)
	}
	return atomicfile.WriteFolder(dir, files)
}
