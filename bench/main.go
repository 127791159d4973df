//go:build unix

// Bench compares sluice with another simulator on one workload, or with itself on generated fabrics.
// See docs/reference/performance.md.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
)

type options struct {
	sluice, htsim, ns3, workload, job, study string
	runs                                     int
}

func main() {
	var o options
	flag.StringVar(&o.sluice, "sluice", "sluice", "the sluice `binary`")
	flag.StringVar(&o.htsim, "htsim", "", "the htsim_roce `binary`")
	flag.StringVar(&o.ns3, "ns3", "", "the `binary` of HPCC's scratch/third")
	flag.StringVar(&o.workload, "workload", "", "a `folder` with ns-3's config.txt and the files that it names, and for htsim flows.cm")
	flag.StringVar(&o.job, "job", "", "with -ns3, a `scenario` whose jobs take the place of the workload's flows")
	flag.StringVar(&o.study, "study", "", "run sluice alone, in the `study` of that name: "+strings.Join(slices.Sorted(maps.Keys(studies)), ", "))
	flag.IntVar(&o.runs, "runs", 5, "how many times to run each simulator")
	flag.Parse()
	compares := o.workload != "" && (o.htsim == "") != (o.ns3 == "")
	if compares == (studies[o.study] != nil) || o.job != "" && o.ns3 == "" || o.runs < 1 || flag.NArg() > 0 {
		fmt.Fprintln(os.Stderr, "bench: give -study, or -workload with one of -htsim and -ns3")
		flag.Usage()
		os.Exit(2)
	}
	if err := run(o); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(o options) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()

	// The peers write beside their input, so everything runs in a copy.
	dir, err := os.MkdirTemp("", "sluice-bench")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	for _, binary := range []*string{&o.sluice, &o.htsim, &o.ns3} {
		*binary, err = resolve(*binary)
		if err != nil {
			return err
		}
	}
	if trials := studies[o.study]; trials != nil {
		return study(ctx, os.Stdout, &workload{dir: dir}, o.sluice, trials(), o.runs)
	}
	if err := os.CopyFS(dir, os.DirFS(o.workload)); err != nil {
		return fmt.Errorf("cannot copy %s: %w", o.workload, err)
	}
	w, err := prepare(ctx, o.sluice, dir)
	if err != nil {
		return err
	}
	ours, peer := w.sluice(o.sluice), w.htsim(o.htsim)
	if o.ns3 != "" {
		peer = w.ns3(o.ns3)
	}
	if o.job != "" {
		job, err := filepath.Abs(o.job)
		if err != nil {
			return err
		}
		if err := w.takeJob(ctx, job); err != nil {
			return err
		}
		ours = w.sluiceOnJob(o.sluice, job)
	}
	return compare(ctx, os.Stdout, w, ours, peer, o.runs)
}

// resolve gives a path that still works from another folder.
func resolve(binary string) (string, error) {
	if binary == "" {
		return "", nil
	}
	path, err := exec.LookPath(binary)
	if err != nil {
		return "", err
	}
	return filepath.Abs(path)
}
