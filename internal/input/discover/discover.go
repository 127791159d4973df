// Package discover sorts the files of a folder: which kind each is, whose it is, and which of two versions is live.
// Every file ends up read, known to be irrelevant, or unread.
package discover

import (
	"io/fs"
	"slices"
	"strings"

	"github.com/sluice-fabric/sluice/internal/base/diag"
	"github.com/sluice-fabric/sluice/internal/base/natural"
	"github.com/sluice-fabric/sluice/internal/base/source"
	"github.com/sluice-fabric/sluice/internal/input/cabling"
	"github.com/sluice-fabric/sluice/internal/input/host/joblog"
	"github.com/sluice-fabric/sluice/internal/input/ibdump"
	"github.com/sluice-fabric/sluice/internal/input/manifest"
	"github.com/sluice-fabric/sluice/internal/model"
	"github.com/sluice-fabric/sluice/internal/nos"
)

// An Inventory says whose each file of a folder is.
type Inventory struct {
	Manifest     *manifest.Manifest
	ManifestPath string // as shown; "" without one

	Switches []*Switch
	Hosts    []*Host
	// SharedHostFiles, such as a lone nccl.env, are named after no device and apply to every host.
	SharedHostFiles []*source.File
	Cabling         *cabling.Cabling // nil without a cabling file
	Dumps           *ibdump.Dumps
	SubnetManager   []*source.File
	Misnamed        []model.Misnamed
	// Scenario has the names and globs by which the folder's scenarios choose their hosts.
	Scenario []manifest.Pattern
	// Templates are the paths of those that were not rendered.
	Templates []string

	// unread is what may change a device in files that no reader takes, by its folded name. Under "" nothing says which.
	unread map[string][]model.UnreadLine
	folder folder
	inputs []*input
	names  *namer
}

// A Switch is the files of one switch.
type Switch struct {
	Name  string
	Pos   diag.Pos
	OS    nos.OS
	Files []*source.File
	Named bool // by one of its files
}

// A Host is the files of one host.
type Host struct {
	Name  string
	Pos   diag.Pos
	Files []*source.File
}

// A File is what became of one file.
type File struct {
	Path   string `json:"path"`
	ReadAs string `json:"read_as"`
	Device string `json:"device,omitempty"`
	// Matters says that the verdict rests on it, or would if it were read.
	Matters bool   `json:"matters"`
	Why     string `json:"why,omitempty"`
}

// The values of File.ReadAs, beside the name of a switch OS.
const (
	asManifest   = "manifest"
	asScenario   = "scenario"
	asCabling    = "cabling"
	asHost       = "host"
	asInfiniBand = "infiniband"
	asCounters   = "counters"
	asArchive    = "archive"
	asCopy       = "copy"
	asTemplate   = "template"
	asIrrelevant = "irrelevant"
	asUnread     = "unread"
)

// An input is a file on its way to being sorted.
type input struct {
	File
	path    string // from the top of the folder
	archive *input // that holds it, if one does
	data    []byte // of a file in an archive
	lifted  bool   // its archive is the whole fabric
	text    *source.File
	claims
	// owner is the device that its bundle is of, or that its place gives it in spite of its text.
	owner  string
	bundle *bundle
	// jobLog is what NCCL printed in it, and loggedOn the host that the file is named after.
	jobLog   joblog.Log
	loggedOn string
}

func (in *input) pos() diag.Pos { return diag.Pos{File: in.Path} }

func (in *input) isSettled() bool { return in.ReadAs != "" }

func (in *input) readAs(kind, device string) { in.ReadAs, in.Device, in.Matters = kind, device, true }

func (in *input) setAside(kind, why string) { in.ReadAs, in.Why = kind, why }

func unsettled(inputs []*input) []*input {
	return slices.DeleteFunc(slices.Clone(inputs), (*input).isSettled)
}

// Take sorts the file or folder at a path of fsys, whose root messages call shownAs.
func Take(fsys fs.FS, shownAs, top string, diags *diag.List) *Inventory {
	v := &Inventory{Manifest: &manifest.Manifest{}, folder: folder{fsys, shownAs}, unread: map[string][]model.UnreadLine{}}
	v.names = newNamer(v.folder.name())
	v.inputs = v.folder.unpack(v.folder.list(top, diags), top, diags)
	findBundles(v.inputs, v.folder.name())
	setAsideByName(v.inputs, top)
	v.readManifest(diags)
	v.readScenarios()
	v.folder.findSnapshots(v.inputs)
	v.sort(v.folder.read(unsettled(v.inputs), diags), diags)
	return v
}

// Files gives what became of every file, those in archives too.
func (v *Inventory) Files() []File {
	files := make([]File, len(v.inputs))
	for k, in := range v.inputs {
		files[k] = in.File
	}
	return files
}

// Paths lists every file on disk, used or not, so that no output need overwrite one.
func (v *Inventory) Paths() []string {
	var paths []string
	for _, in := range v.inputs {
		if in.archive == nil {
			paths = append(paths, in.Path)
		}
	}
	return paths
}

// Unusable gives the files that are named after a device and hold nothing that sluice reads, as after a backup that failed.
func (v *Inventory) Unusable(device string) (paths []string) {
	for _, in := range v.inputs {
		if in.ReadAs == asIrrelevant && in.text != nil && len(statements(in.text)) < 3 && strings.EqualFold(v.names.fromPath(in.path), device) {
			paths = append(paths, in.Path)
		}
	}
	return paths
}

// Shown gives the path by which the user knows a file of the folder.
func (v *Inventory) Shown(path string) string { return v.folder.shown(path) }

// Unread gives what may change a device in files that no reader takes, and for "" what is of no device in particular.
func (v *Inventory) Unread(device string) []model.UnreadLine { return v.unread[natural.Fold(device)] }

func (v *Inventory) addUnread(device string, lines []model.UnreadLine) {
	v.unread[natural.Fold(device)] = append(v.unread[natural.Fold(device)], lines...)
}
