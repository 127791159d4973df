package fabric

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/sluice-fabric/sluice/internal/base/diag"
	"github.com/sluice-fabric/sluice/internal/base/natural"
	"github.com/sluice-fabric/sluice/internal/base/source"
	"github.com/sluice-fabric/sluice/internal/input/discover"
	"github.com/sluice-fabric/sluice/internal/input/manifest"
	"github.com/sluice-fabric/sluice/internal/model"
)

type unreadKey struct {
	pos diag.Pos
	why string
}

// gatherLog lists what was not read of a device.
func (b *builder) gatherLog(n *node, listed map[unreadKey]bool) {
	lines := b.files.Unread(n.name)
	if n.device != nil && n.device.Unsupported && !n.device.Source.HasFiles && len(lines) == 0 {
		for _, path := range b.files.Unusable(n.name) {
			lines = append(lines, model.UnreadLine{Pos: diag.Pos{File: path, Line: 1}, Matters: true, OfUnreadFile: true, Why: "this file is named after the switch, but holds no config"})
		}
	}
	if n.log != nil {
		b.diags.Merge(&n.log.List)
		lines = slices.Concat(n.log.UnreadLines, lines)
		for _, reference := range n.log.References {
			reference.Device = n.name
			b.model.Undefined = append(b.model.Undefined, reference)
		}
		for _, pitfall := range n.log.Pitfalls {
			pitfall.Device = model.DeviceID(slices.Index(b.nodes, n))
			b.model.Pitfalls = append(b.model.Pitfalls, pitfall)
		}
	}
	for _, line := range lines {
		key := unreadKey{line.Pos, line.Why}
		// The line of a host file that all share is listed for the first.
		if n.kind == model.Host && listed[key] {
			continue
		}
		listed[key] = true
		line.Device, line.QoS = n.name, line.Matters && n.speaksOfQoS(line)
		line.Shared = slices.ContainsFunc(b.files.SharedHostFiles, func(f *source.File) bool { return f.Path == line.Pos.File })
		b.model.Unread = append(b.model.Unread, line)
	}
}

// speaksOfQoS looks at a line, and at those that open the sections which it is indented under.
func (n *node) speaksOfQoS(line model.UnreadLine) bool {
	reason, _, _ := strings.Cut(line.Why, ";") // the rest is advice
	if discover.SpeaksOfQoS(reason) || aboutQueues.MatchString(line.Pos.Text) || discover.SpeaksOfQoS(line.Pos.Text) {
		return true
	}
	files := n.hostFiles
	if n.config != nil {
		files = n.config.files
	}
	at := slices.IndexFunc(files, func(f *source.File) bool {
		return f.Path == line.Pos.File && 0 < line.Pos.Line && line.Pos.Line <= len(f.Lines)
	})
	if at < 0 {
		return line.OfUnreadFile
	}
	lines := files[at].Lines[:line.Pos.Line]
	indent := func(text string) int { return len(text) - len(strings.TrimLeft(text, " \t")) }
	depth := indent(lines[len(lines)-1])
	for k := len(lines) - 1; k >= 0 && depth > 0; k-- {
		if text := lines[k]; strings.TrimSpace(text) != "" && indent(text) < depth {
			if aboutQueues.MatchString(text) || discover.SpeaksOfQoS(text) {
				return true
			}
			depth = indent(text)
		}
	}
	return false
}

// aboutQueues has the words that mean QoS in a config, though not in any file.
var aboutQueues = regexp.MustCompile(`(?i)buffer|queue|schedul|shap(e|ing)|polic(er|e)\b|priority|remark|congestion|trust|traffic`)

// unplaced gives the settings that may be meant for a device with cables, but have come to none.
func (b *builder) unplaced() []model.UnreadLine {
	lines := slices.Clone(b.files.Unread(""))
	for k := range lines {
		lines[k].QoS = true
	}
	if len(b.cables) == 0 {
		return lines
	}
	blank := slices.IndexFunc(b.nodes, func(n *node) bool {
		return n.kind == model.Host && len(n.cableAt) > 0 && len(b.filesOfHost[natural.Fold(n.name)]) == 0
	})
	for _, n := range b.nodes {
		own := b.filesOfHost[natural.Fold(n.name)]
		k := -1
		if len(n.cableAt) == 0 && blank >= 0 {
			k = slices.IndexFunc(own, discover.TunesRDMA)
		}
		switch {
		case n.config != nil && !n.config.named && len(n.config.files) > 0 && len(n.entries) == 0 && b.isAdrift(n):
			lines = append(lines, strayLine(n.config.files[0], "the file names no switch, and is not named after one that has a link; name it after its switch"))
		case k < 0:
		case b.nodes[blank].assumed:
			far := b.nodes[blank].cableAt[natural.Fold(b.nodes[blank].cabled[0])].plugs[1]
			lines = append(lines, strayLine(own[k], fmt.Sprintf(
				"nothing says which port this host is on; list each host's cable in %s, as in links: [{endpoints: [\"%s:eth1\", \"%v\"]}]", manifest.FileName, n.name, far)))
		default:
			lines = append(lines, strayLine(own[k], "no link reaches this host, while another that has links has no files; use one name in both"))
		}
	}
	return lines
}

// isAdrift says that a switch has no cable but assumed ones, while another has a name of its own or a real cable.
func (b *builder) isAdrift(n *node) bool {
	isReal := func(c *cable) bool { return c.Origin != assumedNIC }
	return !slices.ContainsFunc(n.cabled, func(port string) bool { return isReal(plug{n, port}.cable()) }) &&
		(slices.ContainsFunc(b.cables, isReal) || slices.ContainsFunc(b.switches, func(c *switchConfig) bool { return c.named }))
}

func strayLine(f *source.File, why string) model.UnreadLine {
	pos := f.Pos(1)
	pos.Text = diag.Redact(pos.Text)
	return model.UnreadLine{Pos: pos, Matters: true, Why: why, OfUnreadFile: true, QoS: true}
}

func (b *builder) markWaived() {
	for k := range b.model.Unread {
		line := &b.model.Unread[k]
		line.Waived = slices.ContainsFunc(b.model.Waivers, func(w model.Waiver) bool { return manifest.CoversUnread(&w, line) })
	}
}
