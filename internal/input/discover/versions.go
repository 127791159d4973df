package discover

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/sluice-fabric/sluice/internal/base/diag"
	"github.com/sluice-fabric/sluice/internal/base/source"
	"github.com/sluice-fabric/sluice/internal/input/host"
	"github.com/sluice-fabric/sluice/internal/input/host/system"
	"github.com/sluice-fabric/sluice/internal/input/manifest"
	"github.com/sluice-fabric/sluice/internal/nos"
)

// copyMark matches what people add to the name of a file or a folder when they keep an old one: a date, or a word.
var copyMark = regexp.MustCompile(`(?i)(^|[-_. @]+)(` +
	`(19|20)\d\d[-_.]?[01]\d[-_.]?[0-3]\d([-_.T ]?[0-2]\d([-_.:]?[0-5]\d){1,2}Z?)?|[0-3]?\d[-_.][0-3]?\d[-_.]20\d\d|20\d\d-[01]\d|1\d{9}|` +
	`(old|bak|bk|bkp|backups?|orig|original|copy( of)?|prev|previous|archived?|stale|dpkg-\w+|rpmsave|rpmnew)\d*|\(\d+\))($|[-_. ]+)`)

// originalName gives a path without the marks of a copy.
func originalName(name string) string {
	var kept []string
	for part := range strings.SplitSeq(name, "/") {
		for m := copyMark.FindStringSubmatchIndex(part); m != nil; m = copyMark.FindStringSubmatchIndex(part) {
			after := m[len(m)-2]
			if m[0] == 0 {
				after = m[1]
			}
			part = part[:m[0]] + part[after:]
		}
		if part != "" {
			kept = append(kept, part)
		}
	}
	return strings.Join(kept, "/")
}

func isCopyName(name string) bool { return originalName(name) != name }

// setAsideCopies settles, unread, each file whose name is that of another with the mark of a copy.
func setAsideCopies(inputs []*input) {
	byPath := make(map[string]*input, len(inputs))
	for _, in := range inputs {
		byPath[in.path] = in
	}
	for _, in := range inputs {
		if original := byPath[originalName(in.path)]; original != nil && original != in {
			in.setAside(asCopy, "it is a dated or renamed copy of "+original.Path)
		}
	}
}

// A standing is how good a claim a file has to be the live one.
type standing int

const (
	copied standing = iota
	packed
	saved
	running
)

var (
	runningName    = regexp.MustCompile(`(?i)(^|[-_./ ])(running\w*|current|live|applied|config[-_. ]show|show[-_. ]run\w*)([-_./ ]|$)`)
	earlierName    = regexp.MustCompile(`(?i)(^|[-_./ ])(pre|pre-?(check|change)s?|before|baseline|golden)([-_./ ]|$)|(^|/)(19|20)\d\d/`)
	runningCommand = regexp.MustCompile(`\b(config show|show run\w*|dis\w* cu[\w-]*)\b`)
)

// standingOf takes a file's path without the name of its device, which may well be "backup01".
func standingOf(in *input, name string) standing {
	isRunning := in.os != nil && (runningName.MatchString(name) || slices.ContainsFunc(typedCommands(in.text), printsRunning))
	switch {
	case in.bundle != nil, isRunning && (isCopyName(name) || earlierName.MatchString(name)): // the state of its day, which may be later than a file beside it
		return saved
	case isCopyName(name):
		return copied
	case in.isPacked():
		return packed
	case isRunning:
		return running
	}
	return saved
}

func printsRunning(command diag.Pos) bool { return runningCommand.MatchString(command.Text) }

// A version is a file that may have rivals.
type version struct {
	*input
	standing standing
	// shapes are its lines without their values, and subjects the names in them, such as eth1.
	shapes, subjects map[string]bool
	interfaces       map[string]bool // the subjects without RDMA devices
}

// chooseLive leaves, of the files of one owner, one of each set of rivals. Where nothing says which, it asks.
func chooseLive(owner string, inputs []*input, unnamed func(path string) string, diags *diag.List) {
	var versions []*version
	for _, in := range inputs {
		if in.text != nil && len(inputs) > 1 {
			versions = append(versions, &version{input: in, standing: standingOf(in, unnamed(in.path))})
		}
	}
	slices.SortStableFunc(versions, func(a, b *version) int {
		return cmp.Or(cmp.Compare(b.standing, a.standing), cmp.Compare(len(a.path), len(b.path)))
	})
	var live []*version
	for _, v := range versions {
		at := slices.IndexFunc(live, v.isRivalOf)
		switch {
		case at < 0:
			live = append(live, v)
		case live[at].standing > v.standing || v.extends(live[at]):
			supersede(v.input, live[at].input, diags)
		case sameConfig(v.input, live[at].input):
			v.setAside(asCopy, "it says the same as "+live[at].Path)
		default:
			askWhichIsLive(owner, live[at].input, v.input, diags)
		}
	}
}

func supersede(loser, winner *input, diags *diag.List) {
	loser.setAside(asCopy, winner.Path+" is the live one")
	if !sameConfig(loser, winner) {
		diags.Notef(loser.pos(), "passed over: it differs from %s, which is taken for the live one", winner.Path)
	}
}

func askWhichIsLive(owner string, a, b *input, diags *diag.List) {
	b.setAside(asCopy, "it is another version of "+a.Path)
	d := diags.Errorf(b.pos(), "this and %s are two versions of %s, and nothing says which is live", a.Path, owner)
	d.Hintf("remove the other, or end its name with .old; if both apply, join them in one file")
	if a.os != nil {
		d.Hintf("remove the other, or end its name with .old; or list the files that apply, in order, in %s: devices: {%q: {config: [%q]}}",
			manifest.FileName, owner, a.path)
	}
}

// sameConfig compares two configs by what their OS makes of them, and other files by their text.
func sameConfig(a, b *input) bool {
	if a.text.Text == b.text.Text || a.os == nil || a.os != b.os {
		return a.text.Text == b.text.Text
	}
	printed := func(in *input) (text string) {
		var log nos.Log
		config := in.os.New(&log)
		config.Load([]*source.File{in.text})
		printer, ok := config.(nos.Printer)
		if !ok || log.HasErrors() || len(log.UnreadLines) > 0 {
			return in.text.Text
		}
		for _, f := range printer.Running("") {
			text += f.Text
		}
		return text
	}
	return printed(a) == printed(b)
}

// extends says that a file's name is another's with a further ending, as roce.sh.2 is.
func (v *version) extends(other *version) bool {
	rest, ok := strings.CutPrefix(v.path, other.path)
	return ok && rest != "" && !strings.Contains(rest, "/") && path.Ext(other.path) != "" && strings.ContainsAny(rest[:1], ".-_")
}

func (v *version) isRivalOf(other *version) bool {
	sameName := originalName(path.Base(v.path)) == originalName(path.Base(other.path))
	switch {
	case v.bundle != nil && v.bundle == other.bundle:
		return false
	case v.whole && other.whole, v.text.Text == other.text.Text && v.isSelfContained():
		return true
	case v.isCabling != other.isCabling || v.isSubnet != other.isSubnet:
		return false
	case v.extends(other) && (v.os == nil) == (other.os == nil) && v.host == other.host,
		sameName && v.standing != other.standing && (v.standing == copied || (v.os == nil) == (other.os == nil)):
		return true
	case sameName && v.bundle != nil && other.bundle != nil, v.standing == copied && originalName(v.path) == originalName(other.path):
		return true
	}
	return v.isSelfContained() && other.isSelfContained() && v.resembles(other)
}

var launcher = regexp.MustCompile(`\b(mpirun|mpiexec|srun|torchrun|deepspeed)\b|#SBATCH`)

// isSelfContained leaves out what a device printed, whose subject may be only in the file's name, and jobs, of which many may run.
func (v *version) isSelfContained() bool {
	switch {
	case v.isSubnet || v.isObserved:
		return false
	case v.form != nil:
		return *v.form == system.Script
	case v.host == nos.Sure:
		return !launcher.MatchString(v.text.Text) && !host.IsTranscript(v.text)
	}
	return v.os != nil || v.isCabling || len(v.companions) > 0
}

// resembles says that two files mostly set the same things, for the same interfaces.
func (v *version) resembles(other *version) bool {
	v.outline()
	other.outline()
	// A copy keeps its original's name in its own. So may a file for another NIC, which adds such a word as eth2.
	stem := strings.TrimSuffix(path.Base(other.path), path.Ext(other.path))
	keepsName := strings.Contains(path.Base(v.path), stem)
	areNamesakes := keepsName && !slices.ContainsFunc(strings.FieldsFunc(v.path, isNameBreak), func(word string) bool {
		return v.subjects[word] && !strings.Contains(other.path, word)
	})
	haveOneSubject := isSubset(v.subjects, other.subjects) || isSubset(other.subjects, v.subjects) || v.device != "" && other.device != ""
	// Scripts for the same interfaces are rivals even if they disagree on the RDMA devices.
	haveOneSubject = haveOneSubject || len(v.interfaces) > 0 && maps.Equal(v.interfaces, other.interfaces)
	if !haveOneSubject && !areNamesakes && !v.isCabling {
		return false
	}
	shared := 0
	for shape := range v.shapes {
		if other.shapes[shape] {
			shared++
		}
	}
	size := max(len(v.shapes), len(other.shapes))
	if keepsName { // the original may since have lost most of its lines
		size = len(other.shapes)
	}
	return shared > 0 && 2*shared > size
}

func isNameBreak(r rune) bool { return strings.ContainsRune("/-. ", r) }

func isSubset(a, b map[string]bool) bool {
	for key := range a {
		if !b[key] {
			return false
		}
	}
	return true
}

var (
	wordOfLine   = regexp.MustCompile(`[A-Za-z]\w*(?:/\d+)*|\d[\w.,:/]*`)
	subjectWord  = regexp.MustCompile(`^[A-Za-z]\w*\d(/\d+)*$`)
	constantWord = regexp.MustCompile(`^[A-Z]+(_\d+)+$`)
	rdmaDevice   = regexp.MustCompile(`^[a-z]+\d_\d+$`)
	valueWord    = regexp.MustCompile(`^(\d.*|on|off|yes|no|true|false|up|down)$`)
)

func (v *version) outline() {
	if v.shapes != nil {
		return
	}
	v.shapes, v.subjects = map[string]bool{}, map[string]bool{}
	for _, line := range statements(v.text) {
		words := wordOfLine.FindAllString(line.Text, -1)
		if v.isCabling { // only its links, which name ports and devices
			words = slices.DeleteFunc(words, func(word string) bool { return !strings.ContainsAny(word, "0123456789") })
			if len(words) < 3 {
				continue
			}
		} else {
			words = slices.DeleteFunc(words, valueWord.MatchString)
		}
		for _, word := range words {
			if subjectWord.MatchString(word) && !constantWord.MatchString(word) {
				v.subjects[word] = true
			}
		}
		if len(words) > 0 {
			v.shapes[strings.Join(words, " ")] = true
		}
	}
	v.interfaces = maps.Clone(v.subjects)
	maps.DeleteFunc(v.interfaces, func(name string, _ bool) bool { return rdmaDevice.MatchString(name) })
}

// groupBy keeps the order in which keys first appear.
func groupBy[K comparable](inputs []*input, key func(*input) K) (groups [][]*input) {
	index := map[K]int{}
	for _, in := range inputs {
		k := key(in)
		if _, known := index[k]; !known {
			index[k], groups = len(groups), append(groups, nil)
		}
		groups[index[k]] = append(groups[index[k]], in)
	}
	return groups
}
