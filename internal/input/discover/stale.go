package discover

import (
	"path"
	"regexp"
	"strings"

	"github.com/sluice-fabric/sluice/internal/base/diag"
)

func (in *input) configuresDevice() bool {
	return in.Matters && in.Device != "" && in.hasSettings() && in.ReadAs != asUnread
}

// doubtLoneCopies questions a dated file that has no original, where other such devices have undated ones.
// A folder of backups alone is the best that there is.
func (s *sorter) doubtLoneCopies(inputs []*input) {
	read := those(inputs, func(in *input) bool { return in.configuresDevice() && in.bundle == nil })
	for _, group := range groupBy(read, func(in *input) [2]bool { return [2]bool{in.ReadAs == asHost, in.Device == "*"} }) {
		copies := those(group, func(in *input) bool { return isCopyName(s.names.without(in.path)) })
		if len(copies) == len(group) {
			continue
		}
		for _, in := range copies {
			unread := unreadLines([]diag.Pos{in.text.Pos(1)}, "this is named as a dated or old copy, and may not be live; if it is, rename it to "+originalName(in.path))
			s.addUnread(strings.TrimPrefix(in.Device, "*"), unread)
		}
	}
}

var planName = regexp.MustCompile(`(?i)(^|[-_./ ])(propos(ed|als?)|to-?do|planned|drafts?|wip|pending|candidate|roll-?back|back-?out|undo)([-_./ ]|$)`)

// doubtPlans questions commands that are named as yet to be run, where they lie beside a config that is not.
func (s *sorter) doubtPlans(inputs []*input) {
	isPlan := func(in *input) bool { return planName.MatchString(s.names.without(in.path)) }
	for _, group := range groupBy(those(inputs, (*input).configuresDevice), func(in *input) string { return in.Device }) {
		plans := those(group, isPlan)
		if len(plans) == len(group) || s.isAssigned(group[0].Device) {
			continue
		}
		for _, in := range plans {
			const why = "this is named as a plan, and may not have been applied; move it out of the folder, or if it has been, rename it"
			s.addUnread(strings.TrimPrefix(in.Device, "*"), unreadLines([]diag.Pos{in.text.Pos(1)}, why))
		}
	}
}

var configEndings = []string{".cfg", ".conf", ".txt", ".log", ".sh", ".yaml", ".yml", ".json", ".ini", ".set"}

// doubtStandIns questions a config such as frr.conf.working that is read, since frr.conf itself holds something else.
func (s *sorter) doubtStandIns(inputs []*input) {
	exists := map[string]bool{}
	for _, in := range s.inputs {
		exists[in.path] = in.text != nil
	}
	for _, in := range inputs {
		original, isConfig := strings.TrimSuffix(in.path, path.Ext(in.path)), in.os != nil || len(in.companions) > 0
		if in.Matters && isConfig && original != in.path && exists[original] && !hasEnding(in.path, configEndings) && !s.isAssigned(in.Device) {
			s.addUnread(in.Device, unreadLines([]diag.Pos{in.text.Pos(1)}, "this is named as a copy of "+path.Base(original)+", which holds something else; keep the one that is live"))
		}
	}
}
