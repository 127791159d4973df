package discover

import (
	"cmp"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/sluice-fabric/sluice/internal/base/diag"
	"github.com/sluice-fabric/sluice/internal/base/natural"
	"github.com/sluice-fabric/sluice/internal/base/source"
	"github.com/sluice-fabric/sluice/internal/input/cabling"
	"github.com/sluice-fabric/sluice/internal/input/host"
	"github.com/sluice-fabric/sluice/internal/input/ibdump"
	"github.com/sluice-fabric/sluice/internal/input/manifest"
	"github.com/sluice-fabric/sluice/internal/model"
	"github.com/sluice-fabric/sluice/internal/nos"
)

// A sorter hands files to devices.
type sorter struct {
	*Inventory
	diags       *diag.List
	parts       map[*input]*cablingPart
	switchNamed map[string]*Switch
	hostNamed   map[string]*Host
}

// A cablingPart keeps its file's errors until that is known to be live.
type cablingPart struct {
	*cabling.Cabling
	diags diag.List
}

func (v *Inventory) sort(inputs []*input, diags *diag.List) {
	s := sorter{
		Inventory: v, diags: diags,
		parts: map[*input]*cablingPart{}, switchNamed: map[string]*Switch{}, hostNamed: map[string]*Host{},
	}
	s.takeSubnetFiles(inputs)
	parts := s.takeCabling(unsettled(inputs))
	inputs = slices.DeleteFunc(inputs, func(in *input) bool { return in.isSettled() && (in.ReadAs != asCabling || !in.hasSettings()) })
	s.names.learn(inputs, parts, v.Manifest)
	inputs = s.splitByHost(inputs)
	s.findWrongHostNames(inputs, parts)
	inputs = s.chooseVersions(inputs)

	// Files that make a device go before those that only join one.
	var rest []*input
	for _, in := range inputs {
		if in.os != nil {
			s.addConfig(in)
		}
	}
	for _, in := range inputs {
		switch {
		case in.os != nil || s.addCompanion(in):
		case in.host == nos.Sure || s.isBlankHostFile(in):
			s.addHostFile(in)
		case !in.isCabling:
			rest = append(rest, in)
		}
	}
	for _, in := range rest {
		s.addOther(in)
	}
	s.doubtLoneCopies(inputs)
	s.doubtPlans(inputs)
	s.doubtStandIns(inputs)
	s.nameJobLogs()
	if len(parts) > 0 {
		v.Cabling = cabling.Merge(parts, s.names.stated, diags)
	}
}

func (c claims) hasSettings() bool {
	return c.os != nil || len(c.companions) > 0 || c.host != nos.NotMine
}

func those(inputs []*input, wanted func(*input) bool) []*input {
	return slices.DeleteFunc(slices.Clone(inputs), func(in *input) bool { return !wanted(in) })
}

func asItIs(path string) string { return path }

// chooseByName is chooseLive for files of which there may be thousands, and of which only namesakes can be rivals.
func (s *sorter) chooseByName(what string, inputs []*input) {
	namesakes := groupBy(inputs, func(in *input) [2]string {
		stem, _, _ := strings.Cut(originalName(path.Base(in.path)), ".")
		return [2]string{stem, cmp.Or(in.owner, s.names.deviceOfCopy(in.path))}
	})
	for _, group := range namesakes {
		chooseLive(what, group, asItIs, s.diags)
	}
}

func (s *sorter) takeSubnetFiles(inputs []*input) {
	inputs = those(inputs, func(in *input) bool { return in.isSubnet })
	s.chooseByName("one InfiniBand file", inputs)
	var dumps []*source.File
	for _, in := range unsettled(inputs) {
		in.readAs(asInfiniBand, "")
		if ibdump.Recognise(in.text) {
			dumps = append(dumps, in.text)
		} else {
			s.SubnetManager = append(s.SubnetManager, in.text)
			if strings.HasPrefix(path.Base(in.path), "ibnetdiscover") {
				s.addUnread("", unreadLines([]diag.Pos{in.text.Pos(1)}, "this file is named as a dump, but holds something else; run ibnetdiscover again"))
			}
		}
	}
	s.Dumps = ibdump.Read(dumps, s.diags)
	for _, c := range s.Dumps.Cables {
		s.names.know(c.Ends[0].Node.Name)
		s.names.know(c.Ends[1].Node.Name)
	}
}

func (s *sorter) takeCabling(inputs []*input) (parts []*cabling.Cabling) {
	inputs = those(inputs, func(in *input) bool { return in.isCabling })
	for _, in := range inputs {
		part := &cablingPart{}
		part.Cabling, s.parts[in] = cabling.Read(in.owner, in.text, &part.diags), part
		in.isObserved = slices.ContainsFunc(part.Links, func(l cabling.Link) bool { return l.Observed })
	}
	chooseLive("the cabling", those(inputs, func(in *input) bool { return !in.isObserved }), asItIs, s.diags)
	s.chooseByName("a device's neighbours", those(inputs, func(in *input) bool { return in.isObserved }))
	for _, in := range unsettled(inputs) {
		in.readAs(asCabling, "")
		parts = append(parts, s.parts[in].Cabling)
		s.diags.Merge(&s.parts[in].diags)
		// A terminal log may show a device's settings as well as its neighbours.
		if in.isObserved && in.bundle == nil {
			in.claims = recogniseSettings(in.text)
			in.isCabling, in.isObserved = true, true
		}
	}
	return parts
}

// findWrongHostNames goes by a config's place where it has the host name of another switch that has its own config,
// or a name that the cabling lacks while it has the place's.
func (s *sorter) findWrongHostNames(inputs []*input, parts []*cabling.Cabling) {
	cabled := map[string]bool{}
	for _, part := range parts {
		for _, n := range part.Nodes {
			cabled[withoutDomain(n.Name)] = true
		}
	}
	configs := groupBy(those(inputs, func(in *input) bool { return in.os != nil && in.device != "" }), func(in *input) string { return natural.Fold(in.device) })
	for _, group := range configs {
		stated := group[0].device
		for _, in := range group {
			place := s.names.deviceOfCopy(in.path)
			isAnother := s.names.isKnown(place) || natural.Stem(place) == natural.Stem(stated)
			isStale := cabled[withoutDomain(place)] && !cabled[withoutDomain(stated)] && !s.isAssigned(place)
			if len(group) == 1 && !isStale || in.bundle != nil || natural.Fold(place) == natural.Fold(stated) || !isAnother {
				continue
			}
			in.owner = place
			s.names.rename(place)
			line := 1 + max(0, slices.IndexFunc(in.text.Lines, func(line string) bool { return strings.Contains(line, in.device) && !strings.HasPrefix(line, "#") }))
			s.Misnamed = append(s.Misnamed, model.Misnamed{Device: place, Stated: in.device, Origin: model.At(in.text.Pos(line))})
		}
	}
}

func withoutDomain(name string) string {
	short, _, _ := strings.Cut(natural.Fold(name), ".")
	return short
}

// chooseVersions leaves one source of truth for each device.
func (s *sorter) chooseVersions(inputs []*input) []*input {
	owner := func(in *input) string {
		name := s.names.deviceOf(in)
		if in.os == nil && in.host == nos.Sure && !s.isHostsOwn(in, name) {
			return ""
		}
		return natural.Fold(name)
	}
	for _, group := range groupBy(those(inputs, func(in *input) bool { return in.hasSettings() }), owner) {
		name := s.names.deviceOf(group[0])
		switch {
		case owner(group[0]) == "":
			chooseLive("the hosts' settings", group, asItIs, s.diags)
		case !s.isAssigned(name):
			chooseLive(name, group, s.names.without, s.diags)
		}
	}
	return those(inputs, func(in *input) bool { return in.ReadAs != asCopy })
}

func (s *Switch) add(in *input) {
	s.Files = append(s.Files, in.text)
	in.readAs(s.OS.Name(), s.Name)
}

func (s *sorter) addConfig(in *input) {
	name := s.names.deviceOf(in)
	c := s.switchNamed[natural.Fold(name)]
	if c == nil {
		c = &Switch{Name: name, Pos: in.pos(), OS: in.os}
		s.switchNamed[natural.Fold(name)], s.Switches = c, append(s.Switches, c)
		s.names.state(name)
	}
	if c.OS != in.os && !s.isAssigned(name) {
		s.diags.Errorf(in.pos(), "this %s config and the %s config %s both belong to %s", in.os.Name(), c.OS.Name(), c.Pos.File, name).
			Hintf("remove one, or correct its host name")
	}
	c.Named = c.Named || in.device != ""
	s.give(c, in)
}

func (s *sorter) give(c *Switch, in *input) {
	if s.isAssigned(c.Name) {
		in.setAside(asCopy, manifest.FileName+" lists other files for "+c.Name)
	} else {
		c.add(in)
	}
}

// addCompanion gives a file such as frr.conf to its switch. A platform's table may serve all the switches below it.
func (s *sorter) addCompanion(in *input) (added bool) {
	if len(in.companions) == 0 {
		return false
	}
	if c := s.switchNamed[natural.Fold(s.names.deviceOf(in))]; c != nil {
		if !slices.Contains(in.companions, c.OS) {
			return false
		}
		s.give(c, in)
		return true
	}
	for _, c := range s.Switches {
		below, err := filepath.Rel(filepath.Dir(in.Path), c.Pos.File)
		if hasEnding(in.path, []string{".ini"}) && err == nil && filepath.IsLocal(below) && slices.Contains(in.companions, c.OS) {
			c.Files, added = slices.Insert(c.Files, 0, in.text), true
			in.readAs(c.OS.Name(), "")
		}
	}
	return added
}

// isBlankHostFile finds an interfaces file with nothing in it, which still shows that its device is a Linux host.
func (s *sorter) isBlankHostFile(in *input) bool {
	return in.host == nos.Companion && path.Base(in.path) == "interfaces" && s.names.isKnown(s.names.deviceOf(in))
}

var (
	hostLikeName = regexp.MustCompile(`\d[a-z]?$`)
	addressLine  = regexp.MustCompile(`(?m)^\s*(address\s|addresses:)`)
)

// isHostsOwn takes a name with a number for some one host's, even if no link has it. Nor can addresses be shared.
func (s *sorter) isHostsOwn(in *input, name string) bool {
	if in.declaresCluster() {
		return s.names.isKnown(name) && name != s.names.root
	}
	return s.names.isKnown(name) || in.device != "" || name != s.names.root && hostLikeName.MatchString(name) && !host.IsJobScript(in.text) || addressLine.MatchString(in.text.Text)
}

func (s *sorter) host(name string, in *input) *Host {
	if s.hostNamed[natural.Fold(name)] == nil {
		s.hostNamed[natural.Fold(name)] = &Host{Name: name, Pos: in.pos()}
		s.Hosts = append(s.Hosts, s.hostNamed[natural.Fold(name)])
		s.names.state(name)
	}
	return s.hostNamed[natural.Fold(name)]
}

func (h *Host) add(in *input) {
	h.Files = append(h.Files, in.text)
	in.readAs(asHost, h.Name)
}

func (s *sorter) addHostFile(in *input) {
	name := s.names.deviceOf(in)
	c := s.switchNamed[natural.Fold(name)]
	switch {
	case c != nil && name != s.names.root && path.Base(in.path) == "interfaces":
		in.setAside(asIrrelevant, "it sets up only the management port of "+name)
	case in.declaresCluster() && (c != nil || !s.isHostsOwn(in, name)):
		s.SharedHostFiles = append(s.SharedHostFiles, in.text)
		in.readAs(asHost, "*")
	case c != nil && name != s.names.root:
		s.account(in, name, true)
	case c == nil && s.isHostsOwn(in, name):
		s.host(name, in).add(in)
	default:
		s.SharedHostFiles = append(s.SharedHostFiles, in.text)
		in.readAs(asHost, "*")
		s.diags.Notef(in.pos(), "it is named after no host, so it applies to all of them")
	}
}

// ansibleWords show an inventory or a playbook, which is about many devices wherever it lies.
var ansibleWords = regexp.MustCompile(`\bansible(_(host|user|network_os)\s*[=:]|\.builtin\.)`)

// addOther places, or accounts for, a file that no reader is sure of.
func (s *sorter) addOther(in *input) {
	name := s.names.deviceOf(in)
	c, h, isDevice := s.switchNamed[natural.Fold(name)], s.hostNamed[natural.Fold(name)], s.names.isKnown(name)
	if in.template != 0 {
		s.Templates = append(s.Templates, in.Path)
	}
	switch {
	case in.template != 0 && s.isRendered(in, c):
		in.setAside(asTemplate, "what it renders to is in the folder")
	case h != nil && (in.host == nos.Companion || len(in.companions) > 0):
		h.add(in) // a host's routing config is not read, and its reader will say so
	case h != nil && in.text != nil && in.template == 0 && host.IsSession(in.text) && !notesName.MatchString(path.Base(in.path)):
		h.add(in)
	case in.host != nos.NotMine:
		in.setAside(asIrrelevant, "it belongs to no host that has other files")
	case in.text != nil && looksLikeManifest(in):
		s.diags.Warnf(in.pos(), "passed over: the fabric's settings are read only from %s", manifest.FileName).Hintf("rename the file, if it holds them")
		in.setAside(asCopy, "only "+manifest.FileName+" holds the fabric's settings")
	case in.text != nil && (ansibleWords.MatchString(in.text.Text) || isProgram(in.text) && name == s.names.root):
		s.account(in, "", false)
	case c != nil && (name != s.names.root || in.text != nil && (isScript(in.text) || len(changingLines(in, false)) > 0)):
		s.account(in, name, true)
	case len(in.companions) > 0:
		in.setAside(asUnread, "it is part of a switch's config, but "+name+" has no main config; name the file or its folder after its switch")
		in.Matters = true
		s.addUnread("", unreadLines([]diag.Pos{in.text.Pos(1)}, in.Why))
	case c != nil || !isDevice:
		s.account(in, "", false)
	case in.text != nil && in.template == 0 && !isProvisioning(in.text) && (TunesRDMA(in.text) || tunesRDMA.MatchString(in.path) || isScript(in.text)):
		s.host(name, in).add(in) // for its reader to follow, or to log as unread
	default:
		s.account(in, name, false)
	}
}

// isRendered says that a template's output is here: a file of its name, or the whole config of its switch.
func (s *sorter) isRendered(template *input, c *Switch) bool {
	output := strings.TrimSuffix(path.Base(template.path), path.Ext(template.path))
	return c != nil && c.Named && hasEnding(template.path, templateEndings) ||
		slices.ContainsFunc(s.inputs, func(in *input) bool { return in.Matters && in.template == 0 && path.Base(in.path) == output })
}

var manifestKey = regexp.MustCompile(`(?m)^(links|devices|hosts):`)

func looksLikeManifest(in *input) bool {
	text := in.text.Text
	return strings.HasPrefix(strings.ToLower(path.Base(in.path)), manifest.FileName) ||
		slices.Contains(in.text.Lines, "version: 1") && manifestKey.MatchString(text) && !scenarioKey.MatchString(text)
}
