package diagnose_test

import (
	"bytes"
	"cmp"
	"flag"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/sluice-fabric/sluice/internal/base/diag"
	"github.com/sluice-fabric/sluice/internal/base/source"
	"github.com/sluice-fabric/sluice/internal/cli"
	"github.com/sluice-fabric/sluice/internal/fabric"
	"github.com/sluice-fabric/sluice/internal/live/console"
	"github.com/sluice-fabric/sluice/internal/model"
	"github.com/sluice-fabric/sluice/internal/scenario"
	"github.com/sluice-fabric/sluice/internal/study/diagnose"
	"github.com/sluice-fabric/sluice/internal/telemetry"
	"github.com/sluice-fabric/sluice/internal/testkit/crosscheck"
	"github.com/sluice-fabric/sluice/internal/testkit/servetest"
)

var (
	stagedCases = flag.Int("staged", 40, "how many random faults to stage")
	firstSeed   = flag.Int("from", 0, "the seed of the first")
)

// A staging is a fabric that has had an old fault, and then one of a kind that is to be found.
type staging struct {
	*rand.Rand
	t   *testing.T
	dir string
	// folder is the fabric that is run, which may have drifted from the one in dir.
	folder *fabric.Folder
	files  map[string]string
	model  *model.Fabric
	nics   []model.End

	head          string
	flows, events []string
	// guilty are the devices that a right answer may name.
	guilty []string
}

// The first snapshot is taken once the old fault's timeouts have passed, just before the new traffic and its fault begin.
const rested, began, probed, ended = "999ms", "1s", "1000050us", "1001200us"

func initFabric(tb testing.TB, args ...string) string {
	dir := filepath.Join(tb.TempDir(), "fabric")
	var errs bytes.Buffer
	if cli.Main(slices.Concat([]string{"init", args[0], dir}, args[1:]), io.Discard, &errs) != 0 {
		tb.Fatal(errs.String())
	}
	return dir
}

func newStaging(t *testing.T, seed uint64, infiniBand bool) *staging {
	s := &staging{Rand: rand.New(rand.NewPCG(seed, 20)), t: t}
	if infiniBand {
		s.dir = initFabric(t, "fat-tree", "--leaves", fmt.Sprint(3+s.IntN(3)))
	} else {
		s.files = crosscheck.Mixed(seed)
		s.files["sluice.yaml"] = spraying.ReplaceAllString(s.files["sluice.yaml"], "load-balancing: ecmp")
		s.dir = servetest.Folder(t, s.files)
	}
	var diags diag.List
	s.folder = fabric.Open(s.dir, &diags)
	s.model = s.folder.Build(fabric.Changes{}, &diags).Model
	s.nics = slices.Clone(s.model.RDMANICs())
	s.Shuffle(len(s.nics), func(i, j int) { s.nics[i], s.nics[j] = s.nics[j], s.nics[i] })
	return s
}

// alter changes one file of the fabric that is run, and not of the one that is diagnosed.
func (s *staging) alter(name, old, changed string) {
	if !strings.Contains(s.files[name], old) {
		s.t.Fatalf("%s lacks %q", name, old)
	}
	s.files[name] = strings.Replace(s.files[name], old, changed, 1)
	s.folder = fabric.Open(servetest.Folder(s.t, s.files), &diag.List{})
}

func (s *staging) device(e model.End) string { return s.model.Devices[e.Device].Name }

func (s *staging) send(from, to model.End, keys string) {
	s.flows = append(s.flows, fmt.Sprintf("{from: %q, to: %q, size: unlimited, start: %s%s}", s.model.Name(from), s.model.Name(to), began, keys))
}

// ring has each NIC from the first given send to the next, at a share of the slowest link.
func (s *staging) ring(first int, share float64) {
	slowest := slices.MinFunc(s.model.Links, func(a, b model.Link) int { return int(a.Speed.Value - b.Speed.Value) }).Speed.Value
	for k := first; k < len(s.nics); k++ {
		s.send(s.nics[k], s.nics[(k+1)%len(s.nics)], fmt.Sprintf(", rate: %.0fM", share*float64(slowest)/1e6))
	}
}

// incast has all other NICs send to the first.
func (s *staging) incast() {
	for _, from := range s.nics[1:] {
		s.send(from, s.nics[0], "")
	}
}

func (s *staging) run(duration string) (*scenario.Result, map[string][]byte) {
	text := fmt.Sprintf("version: 1\nduration: %s\n%sflows: [%s]\nevents: [%s]\n", duration, s.head, strings.Join(s.flows, ", "), strings.Join(s.events, ", "))
	var diags diag.List
	plan := scenario.Read(source.FromText("staged", text), nil, &diags).Plan(s.folder, &diags)
	if diags.HasErrors() {
		s.t.Fatal(scenario.FirstError(&diags), text)
	}
	plan.Spec.KeepCounters = true
	result, err := plan.Run(s.t.Context())
	servetest.Must(s.t, err)
	files, err := console.CountersAfter(s.folder, plan, result)
	servetest.Must(s.t, err)
	return result, files
}

// busyLink picks a link that the flows so far use.
func (s *staging) busyLink() model.Link {
	result, _ := s.run(probed)
	var busy []string
	for _, p := range result.Ports {
		if p.TxPackets > 3 {
			busy = append(busy, p.Device+":"+p.Port)
		}
	}
	name := busy[s.IntN(len(busy))]
	return s.model.Links[slices.IndexFunc(s.model.Links, func(l model.Link) bool { return s.model.Name(l.Ends[0]) == name || s.model.Name(l.Ends[1]) == name })]
}

// addOldFaults leaves errors, resends and pauses in the counters.
func (s *staging) addOldFaults() {
	from, to := s.nics[s.IntN(len(s.nics)-1)], s.nics[len(s.nics)-1]
	s.flows = append(s.flows, fmt.Sprintf("{from: %q, to: %q, size: 4MB}", s.model.Name(from), s.model.Name(to)))
	s.events = append(s.events, fmt.Sprintf("{at: 0us, for: 200us, link: %q, packet-error-rate: 0.02}", s.model.Name(from)),
		fmt.Sprintf("{at: 0us, for: 500us, slow: %s, rate: 5G}", s.device(to)))
}

var stagedFaults = []struct {
	name         string
	ethernetOnly bool
	stage        func(*staging)
}{
	{"healthy", false, func(s *staging) { s.ring(0, 0.2) }},
	{"busy", false, func(s *staging) { s.ring(0, 1) }},
	{"damaged cable", false, func(s *staging) {
		s.ring(0, 0.2+0.3*s.Float64())
		link := s.busyLink()
		s.events = append(s.events, fmt.Sprintf("{at: %s, link: %q, packet-error-rate: %.4f}", began, s.model.Name(link.Ends[0]), 0.005+0.02*s.Float64()))
		s.guilty = []string{s.device(link.Ends[0]), s.device(link.Ends[1])}
	}},
	{"slow host", false, func(s *staging) {
		s.ring(0, 0.5+0.5*s.Float64())
		s.guilty = []string{s.device(s.nics[0])}
		s.events = append(s.events, fmt.Sprintf("{at: %s, slow: %s, rate: %dG}", began, s.guilty[0], 1+s.IntN(5)))
	}},
	{"stalled host", false, func(s *staging) {
		s.ring(0, 0.5+0.5*s.Float64())
		s.guilty = []string{s.device(s.nics[0])}
		s.events = append(s.events, fmt.Sprintf("{at: %s, stall: %s}", began, s.guilty[0]))
	}},
	{"wrong priority", true, func(s *staging) {
		s.ring(1, 0.2+0.3*s.Float64())
		s.send(s.nics[0], s.nics[1], ", dscp: 0, pcp: 0")
		s.guilty = []string{s.device(s.nics[0])}
	}},
	{"PFC turned off", true, func(s *staging) {
		s.incast()
		s.guilty = []string{s.device(s.nics[1])}
		script := s.guilty[0] + "/setup.sh"
		s.alter(script, pfcOption.FindString(s.files[script]), "--pfc 0,0,0,0,0,0,0,0")
	}},
	{"short headroom", true, func(s *staging) {
		s.incast()
		probe, _ := s.run(probed)
		s.guilty = []string{slices.MaxFunc(probe.Ports, func(a, b telemetry.PortResult) int { return cmp.Compare(a.MaxQueueBytes, b.MaxQueueBytes) }).Device}
		entry := s.guilty[0] + "*: {"
		s.alter("sluice.yaml", entry, entry+"xoff: 10KB, headroom: 1KB, ")
	}},
}

var (
	pfcOption = regexp.MustCompile(`--pfc [\d,]+`)
	// spraying reorders packets, which is a fault of its own.
	spraying = regexp.MustCompile(`load-balancing: (spray|per-packet)`)
)

// diagnoseFrom saves the snapshots of all devices but some.
func (s *staging) diagnoseFrom(snapshots map[string]map[string][]byte, missing []string) *diagnose.Result {
	dir := s.t.TempDir()
	for when, files := range snapshots {
		servetest.Must(s.t, os.Mkdir(filepath.Join(dir, when), 0o755))
		for name, text := range files {
			if !slices.Contains(missing, name) {
				servetest.Must(s.t, os.WriteFile(filepath.Join(dir, when, name), text, 0o644))
			}
		}
	}
	return diagnoseOf(s.t, s.dir, dir)
}

func (s *staging) isAmongFirst(r *diagnose.Result, n int) bool {
	return slices.ContainsFunc(r.Causes[:min(n, len(r.Causes))], func(c *diagnose.Cause) bool { return c.Fault && slices.Contains(s.guilty, c.Device) })
}

func summary(r *diagnose.Result) (lines []string) {
	for _, c := range r.Causes[:min(3, len(r.Causes))] {
		lines = append(lines, fmt.Sprintf("[%s %v %s]", c.Kind, c.Fault, c.Message))
	}
	return lines
}

func TestStagedFaultsAreFoundFromTheFilesAlone(t *testing.T) {
	var mu sync.Mutex
	var faults, first, amongThree, healthy int
	t.Run("seed", func(t *testing.T) {
		for seed := *firstSeed; seed < *firstSeed+*stagedCases; seed++ {
			t.Run(fmt.Sprint(seed), func(t *testing.T) {
				t.Parallel()
				fault := stagedFaults[seed%len(stagedFaults)]
				infiniBand := seed/len(stagedFaults)%3 == 0 && !fault.ethernetOnly
				s := newStaging(t, uint64(seed), infiniBand)
				fault.stage(s)
				s.addOldFaults()
				_, before := s.run(rested)
				_, after := s.run(ended)
				snapshots, names := map[string]map[string][]byte{"before": before, "after": after}, slices.Sorted(maps.Keys(after))
				s.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
				whole, partial := s.diagnoseFrom(snapshots, nil), s.diagnoseFrom(snapshots, names[:len(names)/3])

				mu.Lock()
				defer mu.Unlock()
				if s.guilty == nil {
					if healthy++; whole.Fault {
						t.Errorf("a fabric that is %s (InfiniBand: %v) has a fault: %v", fault.name, infiniBand, summary(whole))
					}
					return
				}
				faults++
				tally := func(count *int, r *diagnose.Result, n int) {
					if s.isAmongFirst(r, n) {
						*count++
					} else {
						t.Logf("%s (InfiniBand: %v): %v is not in the first %d: %v", fault.name, infiniBand, s.guilty, n, summary(r))
					}
				}
				tally(&first, whole, 1)
				tally(&amongThree, partial, 3)
			})
		}
	})
	t.Logf("%d without a fault. Of %d with one, %d are first, and %d among three when a third of the files are missing", healthy, faults, first, amongThree)
	if first*100 < 95*faults || amongThree*100 < 90*faults {
		t.Error("that is below 95% or 90%")
	}
}
