package cumulus

import (
	"slices"
	"strings"

	"github.com/sluice-fabric/sluice/internal/base/diag"
	"github.com/sluice-fabric/sluice/internal/base/source"
	"github.com/sluice-fabric/sluice/internal/model"
	"github.com/sluice-fabric/sluice/internal/nos"
	"github.com/sluice-fabric/sluice/internal/nos/cumulus/flat"
	"github.com/sluice-fabric/sluice/internal/nos/cumulus/nvue"
	"github.com/sluice-fabric/sluice/internal/nos/frr"
	"github.com/sluice-fabric/sluice/internal/nos/kit/routing"
)

// A Config is one switch.
type Config struct {
	log    *nos.Log
	tree   *nvue.Tree
	flat   *flat.Files
	origin *model.Origin

	nvueFiles    []*source.File
	lastNVUEFile string // "" on a switch that has only flat files
	// A typed line of a flat file may bear on any before it, so all this is then read again.
	files    []*source.File
	typed    flat.Typed
	commands []diag.Pos
	stale    bool
}

// Load applies flat files, then saved NVUE configs, then scripts. Of each kind, the one that names the switch is first.
func (c *Config) Load(files []*source.File) {
	var saved, scripts, others []*source.File
	for _, f := range files {
		switch {
		case nvue.IsYAML(f) && nvue.YAMLHostname(f) != "":
			saved = slices.Insert(saved, 0, f)
		case nvue.IsYAML(f):
			saved = append(saved, f)
		case nvue.IsScript(f) && strings.Contains(f.Text, "nv set system hostname"):
			scripts = slices.Insert(scripts, 0, f)
		case nvue.IsScript(f):
			scripts = append(scripts, f)
		default:
			others = append(others, f)
		}
	}
	if len(saved) > 0 {
		others = slices.DeleteFunc(others, flat.WrittenByNVUE)
		for _, f := range scripts {
			c.tree.DoubtUnapplied(f)
		}
	}
	if all := slices.Concat(saved, scripts, others); len(all) > 0 {
		c.origin = model.At(diag.Pos{File: all[0].Path, Line: 1})
	}
	c.nvueFiles = slices.Concat(saved, scripts)
	for _, f := range c.nvueFiles {
		c.lastNVUEFile = f.Path
	}
	var later *nvue.Tree
	if len(others) > 0 {
		later = nvue.New(&nos.Log{})
		readNVUE(later, saved, scripts)
	}
	c.files, c.flat = others, flat.Read(others, c.tree, later, c.log)
	readNVUE(c.tree, saved, scripts)
}

func readNVUE(tree *nvue.Tree, saved, scripts []*source.File) {
	for _, f := range saved {
		tree.ReadYAML(f)
	}
	for _, f := range scripts {
		tree.ReadScript(f)
	}
}

// Command takes `nv set` and `nv unset`, whatever form the config was loaded from.
// A switch that has only flat files also takes their keys and stanzas.
func (c *Config) Command(line diag.Pos) {
	if c.lastNVUEFile == "" && c.typed.Take(line) {
		c.stale = true
		return
	}
	c.commands = append(c.commands, line)
	if words := strings.Fields(line.Text); c.flat.Routing().Configured() && slices.Contains(words, "unset") && slices.Contains(words, "router") {
		c.log.Unread(line, "`nv unset` cannot remove what frr.conf has set; edit frr.conf instead")
	}
	c.tree.Command(line)
}

func (c *Config) refresh() {
	if !c.stale {
		return
	}
	c.stale, c.tree = false, nvue.New(c.log)
	c.flat = flat.Read(append(slices.Clone(c.files), c.typed.File()), c.tree, nil, c.log)
	for _, line := range c.commands {
		c.tree.Command(line)
	}
}

// A converter turns the tree into a device, once.
type converter struct {
	root   *nvue.Node
	log    *nos.Log
	env    nos.Env
	asic   asic
	device *model.Device
	frr    *routing.Config

	interfaces  map[string]*iface
	order       []*iface
	bridges     map[string]*bridge
	mainBridge  *bridge
	extraDomain model.VLAN // the next one free

	controlChains map[string]*model.Filter // by type of ACL
}

func (c *Config) Device(env nos.Env) *model.Device {
	c.refresh()
	platform := c.Platform()
	if env.Platform == "" {
		env.Platform = platform.Value
	}
	name := c.tree.Root.Text("system", "hostname")
	v := &converter{
		root: c.tree.Root, log: c.log, env: env, asic: asicOf(env),
		device:        &model.Device{Name: name.Value, OS: OS{}.Name(), Origin: c.origin, Platform: platform},
		frr:           frr.New(c.log),
		interfaces:    map[string]*iface{},
		bridges:       map[string]*bridge{},
		controlChains: map[string]*model.Filter{},
		extraDomain:   model.FirstUntaggedDomain,
	}
	v.frr.Datacenter = model.Set(true, byDefault)
	c.flat.Routing().Load(v.frr)

	v.convertInterfaces()
	v.convertBridges()
	v.convertMLAG()
	v.convertVXLAN()
	v.convertQoS()
	v.convertBalancing()
	v.convertRouting()
	v.frr.Apply(v.device)
	v.convertACLs()
	v.checkGuards()
	v.device.VRF(managementVRF).Management = true

	c.tree.Account()
	c.log.Items = c.log.Sorted() // drops what an earlier call has already said
	return v.device
}
