package discover

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sluice-fabric/sluice/internal/base/diag"
	"github.com/sluice-fabric/sluice/internal/base/progress"
	"github.com/sluice-fabric/sluice/internal/base/source"
	"github.com/sluice-fabric/sluice/internal/input/evidence"
)

// Limits, far above real use, that stop a scan of the wrong folder.
const (
	maxFiles = 500_000
	maxDepth = 32
)

type folder struct {
	fsys    fs.FS
	shownAs string
}

func (f folder) shown(path string) string { return filepath.Join(f.shownAs, filepath.FromSlash(path)) }

func (f folder) name() string {
	absolute, _ := filepath.Abs(f.shownAs)
	return filepath.Base(absolute)
}

// list gives every file at or below a path, following links to folders unless they lead back up.
func (f folder) list(top string, diags *diag.List) []*input {
	s := scanner{folder: f, diags: diags}
	s.walk(top, nil)
	return s.inputs
}

type scanner struct {
	folder
	diags  *diag.List
	inputs []*input
	seen   int
}

func (s *scanner) walk(name string, parents []fs.FileInfo) {
	in := &input{File: File{Path: s.shown(name)}, path: name}
	s.seen++
	if s.seen == maxFiles+1 {
		s.diags.Errorf(diag.Pos{File: s.shownAs}, "the folder holds over %d files", maxFiles).Hintf("give a folder that holds one fabric")
	}
	if s.seen > maxFiles {
		return
	}
	info, err := fs.Stat(s.fsys, name)
	switch {
	case err != nil || !info.IsDir():
		s.inputs = append(s.inputs, in)
	case len(parents) > 0 && isHiddenFolder(path.Base(name)):
	case slices.ContainsFunc(parents, func(parent fs.FileInfo) bool { return os.SameFile(parent, info) }):
		s.diags.Notef(in.pos(), "passed over: it links back to a folder above it")
	case len(parents) > maxDepth:
		s.diags.Errorf(in.pos(), "folders nest deeper than %d levels", maxDepth).Hintf("give a folder that holds one fabric")
	default:
		entries, err := fs.ReadDir(s.fsys, name)
		if err != nil {
			s.diags.Errorf(in.pos(), "cannot read the folder: %v", errors.Unwrap(err))
		}
		for _, e := range entries {
			s.walk(path.Join(name, e.Name()), append(parents, info))
		}
	}
}

func isHiddenFolder(name string) bool {
	return strings.HasPrefix(name, ".") || name == "__MACOSX" || name == "CVS"
}

func (f folder) open(in *input) (*source.File, error) {
	if in.archive != nil {
		return source.New(in.Path, in.data)
	}
	if hasEnding(in.path, captureEndings) { // which would take several times its size as text
		return nil, errors.New("a packet capture, which only `sluice diagnose` reads")
	}
	return source.Read(f.fsys, in.path, in.Path)
}

// read reads and recognises files. It gives those that are left to sort, some of them without text.
func (f folder) read(inputs []*input, diags *diag.List) []*input {
	type reading struct {
		*input
		diags diag.List
	}
	readings := make([]*reading, len(inputs))
	for k, in := range inputs {
		readings[k] = &reading{input: in}
	}
	progress.Each("reading files", readings, func(r *reading) { f.readOne(r.input, &r.diags) })
	for _, r := range readings {
		diags.Merge(&r.diags)
	}
	return unsettled(chooseInBundles(inputs, diags))
}

func (f folder) readOne(in *input, diags *diag.List) {
	text, err := f.open(in)
	in.data = nil
	switch {
	case errors.Is(err, fs.ErrPermission):
		diags.Errorf(in.pos(), "cannot read it: %v", err).Hintf("make it readable, or move it out of the folder")
		in.setAside(asUnread, err.Error())
	case err != nil:
		in.Why = err.Error()
	case isOwnOutput(text):
		in.setAside(asIrrelevant, "sluice wrote it")
	case in.bundle == nil && evidence.IsOnlyCounters(text):
		in.text = text
		in.readAs(asCounters, "")
	default:
		in.text = unwrap(withoutOwnOutput(text), diags)
		if in.liftJobLog() {
			return
		}
		in.claims = recognise(in.text)
		in.countConfigs(diags)
	}
}
