package host

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/sluice-fabric/sluice/internal/base/diag"
	"github.com/sluice-fabric/sluice/internal/base/source"
	"github.com/sluice-fabric/sluice/internal/model"
	"github.com/sluice-fabric/sluice/internal/nos"
)

// statesOrder matches a name such as 10-roce.sh, which says when its file runs.
var statesOrder = regexp.MustCompile(`^\d+[-_.]`)

// LogConflicts doubts two scripts or units of a host that set one thing differently, and two logs that show it so,
// where nothing says which is the later.
func LogConflicts(files []*source.File, cabled []string, log *nos.Log) {
	if len(files) < 2 {
		return
	}
	var scripts, logs []knownFile
	for _, f := range inOrder(files) {
		switch {
		case f.kind == scriptFile || f.kind == unitFile || isSystemScript(f):
			scripts = append(scripts, f)
		case f.kind == transcriptFile:
			logs = append(logs, f)
		}
	}
	logConflicts(scripts, cabled, log, "%s:%d sets the %s of %s otherwise, and nothing says which runs last; remove one of the two")
	logConflicts(logs, cabled, log, "%s:%d shows the %s of %s otherwise, and nothing says which is the later; remove the older")
}

func logConflicts(scripts []knownFile, cabled []string, log *nos.Log, format string) {
	if len(scripts) < 2 {
		return
	}
	type key struct{ port, setting string }
	type statement struct {
		value string
		pos   diag.Pos
		file  *source.File
	}
	first := map[key]statement{}
	for _, f := range scripts {
		for _, p := range Read("", []*source.File{f.File}, cabled, &nos.Log{}).Ports {
			for _, s := range gravestSettings(p) {
				earlier, known := first[key{p.Name, s.name}]
				switch {
				case !s.origin.InFile():
				case !known:
					first[key{p.Name, s.name}] = statement{s.value, s.origin.Pos, f.File}
				case earlier.value != s.value && earlier.pos.File != s.origin.Pos.File && !areOrdered(earlier.file, f.File):
					log.Unread(s.origin.Pos, fmt.Sprintf(format, earlier.pos.File, earlier.pos.Line, s.name, p.Name))
				}
			}
		}
	}
}

func areOrdered(a, b *source.File) bool {
	nameA, nameB := filepath.Base(a.Path), filepath.Base(b.Path)
	return statesOrder.MatchString(nameA) && statesOrder.MatchString(nameB) || strings.Contains(a.Text, nameB) || strings.Contains(b.Text, nameA)
}

type namedSetting struct {
	name, value string
	origin      *model.Origin
}

// gravestSettings leaves out a library's marking, since every job may have its own.
func gravestSettings(p *model.Port) []namedSetting {
	settings := []namedSetting{
		{"PFC", p.PFC.On().String(), p.PFC.Sends.Origin},
		{"trust", p.Classifier.Trust.Value.String(), p.Classifier.Trust.Origin},
		{"MTU", p.MTU.Value.String(), p.MTU.Origin},
	}
	if dscp := p.NIC.Data.DSCP; dscp.Origin.InFile() && !libraryVariable.MatchString(dscp.Origin.Pos.Text) {
		settings = append(settings, namedSetting{"marking", fmt.Sprint(dscp.Value), dscp.Origin})
	}
	return settings
}
