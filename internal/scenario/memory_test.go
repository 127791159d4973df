package scenario

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/sluice-fabric/sluice/internal/base/diag"
	"github.com/sluice-fabric/sluice/internal/base/source"
)

// heapLate gives the bytes in use once nine tenths of a workload have run, and its result.
func heapLate(t *testing.T, dir, workload string) (inUse int64, r *Result) {
	t.Helper()
	var diags diag.List
	open := func(name string) source.Place { return source.Place{FS: os.DirFS(dir), Name: name, ShownAs: name} }
	plan := Read(source.FromText("s.yaml", "workloads: [{"+workload+"}]"), open, &diags).Plan(starOf(16, 1, &diags), &diags)
	if plan == nil {
		t.Fatal(diags.String())
	}
	plan.Spec.Progress = func(done float64) {
		if done > 0.9 && inUse == 0 {
			var stats runtime.MemStats
			runtime.GC()
			runtime.ReadMemStats(&stats)
			inUse = int64(stats.HeapAlloc)
		}
	}
	r, err := plan.Run(t.Context())
	if err != nil || inUse == 0 {
		t.Fatal(workload, " gave no progress: ", err)
	}
	return inUse, r
}

func TestMemoryFollowsLiveOperations(t *testing.T) {
	dir := t.TempDir()
	const shortChain, longChain = 7000, 28000
	for _, length := range []int{shortChain, longChain} {
		var chain, text strings.Builder
		for op := range length {
			fmt.Fprintf(&chain, "l%d: calc 1000\n", op)
			if op > 0 {
				fmt.Fprintf(&chain, "l%d requires l%d\n", op, op-1)
			}
		}
		text.WriteString("num_ranks 16\n")
		for rank := range 16 {
			fmt.Fprintf(&text, "rank %d {\n%s}\n", rank, &chain)
		}
		if err := os.WriteFile(filepath.Join(dir, fmt.Sprint(length)), []byte(text.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	const training = "kind: training, model: {layers: 4, hidden: 512}, pp: 2, global-batch: 16, utilisation: 0.01, iterations: "
	for _, pair := range [][2]string{{fmt.Sprint("kind: trace, file: ", shortChain), fmt.Sprint("kind: trace, file: ", longChain)}, {training + "20", training + "80"}} {
		short, _ := heapLate(t, dir, pair[0])
		long, r := heapLate(t, dir, pair[1])
		// Packed, the further operations of the trace alone would take 4 MB.
		if long > short+500_000 {
			t.Errorf("%s takes %d bytes, and a quarter of it %d", pair[1], long, short)
		}
		if strings.Contains(pair[1], "trace") && *r.Jobs[0].IterationNS != longChain*1000 {
			t.Errorf("%d microseconds of compute take %v ns", longChain, *r.Jobs[0].IterationNS)
		}
	}
}
