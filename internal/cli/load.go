package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"slices"

	"github.com/sluice-fabric/sluice/internal/base/diag"
	"github.com/sluice-fabric/sluice/internal/fabric"
	"github.com/sluice-fabric/sluice/internal/input/scenariofile"
)

// load reads a fabric and converges it. Where it gives no twin, the diagnostics say why.
func load(dir string, diags *diag.List) (*fabric.Folder, *fabric.Twin) {
	folder := fabric.Open(dir, diags)
	if folder == nil {
		return nil, nil
	}
	defer spareMemory(folder)()
	return folder, folder.Build(fabric.Changes{}, diags)
}

// collectAt sets the garbage collector's pace, unless the user has, and gives what undoes that.
func collectAt(percent int) (undo func()) {
	if os.Getenv("GOGC") != "" {
		return func() {}
	}
	before := debug.SetGCPercent(percent)
	return func() { debug.SetGCPercent(before) }
}

// freeLargeHeap gives back what loading has left behind. A small heap is not worth the page faults that would follow.
func freeLargeHeap() {
	const large = 256 << 20
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	if stats.HeapSys > large {
		debug.FreeOSMemory()
	}
}

// spareMemory keeps the heap of a fabric of thousands of configs, which is gigabytes, from doubling while it is built.
func spareMemory(folder *fabric.Folder) (undo func()) {
	const manyFiles, percent = 2000, 40
	if folder == nil || len(folder.Inputs()) < manyFiles {
		return func() {}
	}
	return collectAt(percent)
}

// orDefaultScenario gives "" if no scenario is named, and the fabric has no default one.
func orDefaultScenario(dir, name string) string {
	if name == "" && slices.Contains(scenariofile.List(dir), scenariofile.DefaultName) {
		return scenariofile.DefaultName
	}
	return name
}
