package fabric

import (
	"slices"
	"strings"

	"github.com/sluice-fabric/sluice/internal/base/diag"
	"github.com/sluice-fabric/sluice/internal/base/natural"
	"github.com/sluice-fabric/sluice/internal/base/source"
	"github.com/sluice-fabric/sluice/internal/base/unit"
	"github.com/sluice-fabric/sluice/internal/input/ibdump"
	"github.com/sluice-fabric/sluice/internal/input/manifest"
	"github.com/sluice-fabric/sluice/internal/model"
	"github.com/sluice-fabric/sluice/internal/model/platform"
	"github.com/sluice-fabric/sluice/internal/nos"
)

// A node is a device while it is being built.
type node struct {
	name string
	pos  diag.Pos
	kind model.Kind
	// guessed marks a host that only a link of the manifest names.
	guessed bool
	// assumed marks a host that stands for whatever is on an edge port.
	assumed    bool
	infiniBand bool         // of a switch
	dumped     *ibdump.Node // of a switch

	config      *switchConfig // nil for a generic switch
	hostFiles   []*source.File
	sharedFiles int // how many of those are for every host
	jobLog      *model.JobLog
	entries     []*manifest.Entry
	commands    []diag.Pos

	cabled  []string          // canonical port names
	cableAt map[string]*cable // by folded port name

	// hasNetworkFiles says that a host's files give its addresses or bonds, so what they leave out is not there.
	hasNetworkFiles bool

	device   *model.Device
	log      *nos.Log
	platform model.Setting[string]
	// profiles fill a switch, the first before the second. A host's are by port.
	profiles []*platform.Profile
	ports    []portState
	diags    diag.List
	// masked are the lines of its files that an entry for many hosts has replaced.
	masked []model.UnreadLine
}

type portState struct {
	entries         []*manifest.Entry
	profiles        []*platform.Profile
	configuredSpeed model.Setting[unit.Rate]
}

// portGlob respells a glob on port names, such as WGE1/0/*, so that it matches canonical ones.
func portGlob(c *switchConfig, glob manifest.Glob) manifest.Glob {
	text := string(glob)
	if name, ok := c.canonicalPort(text); ok && glob.IsName() {
		return manifest.Glob(name)
	}
	const numberStart = "0123456789*?["
	kindEnds := strings.IndexAny(text, numberStart)
	if kindEnds <= 0 {
		return glob
	}
	for _, number := range []string{"1", "1/0/1"} {
		if name, ok := c.canonicalPort(text[:kindEnds] + number); ok {
			return manifest.Glob(strings.TrimSuffix(name, number) + text[kindEnds:])
		}
	}
	return glob
}

// matchEntries gives each port the entries that bear on it, and lists the entries that found their ports.
func (n *node) matchEntries() (matched []*manifest.Entry) {
	n.ports = make([]portState, len(n.device.Ports))
	byName := map[string]model.PortID{}
	if slices.ContainsFunc(n.entries, func(e *manifest.Entry) bool { return e.Pattern.Port != "" }) {
		for _, p := range n.device.Ports {
			byName[natural.Fold(p.Name)] = p.ID
		}
	}
	for _, e := range n.entries {
		glob, candidates := portGlob(n.config, e.Pattern.Port), n.device.Ports
		if id, named := byName[natural.Fold(string(glob))]; named {
			candidates = candidates[id : id+1]
		}
		found := glob == ""
		for _, p := range candidates {
			if glob == "" || glob.Matches(p.Name) {
				n.ports[p.ID].entries, found = append(n.ports[p.ID].entries, e), true
			}
		}
		if found {
			matched = append(matched, e)
		}
	}
	return matched
}

// lastSet gives the value from the last of the entries that has one.
func lastSet[T any](entries []*manifest.Entry, value func(*manifest.Entry) model.Setting[T]) model.Setting[T] {
	for _, e := range slices.Backward(entries) {
		if setting := value(e); setting.IsSet() {
			return setting
		}
	}
	return model.Setting[T]{}
}

// lastListed gives the last of the entries whose list is not empty, or an empty entry.
func lastListed[T any](entries []*manifest.Entry, list func(*manifest.Entry) []T) *manifest.Entry {
	for _, e := range slices.Backward(entries) {
		if len(list(e)) > 0 {
			return e
		}
	}
	return &manifest.Entry{}
}

func profileOf(e *manifest.Entry) model.Setting[string] { return e.Profile }

func portNames(d *model.Device) []string {
	names := make([]string, len(d.Ports))
	for i, p := range d.Ports {
		names[i] = p.Name
	}
	return names
}
