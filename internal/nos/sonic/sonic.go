// Package sonic reads SONiC: config_db.json and its fragments, the platform's lookup files, FRR's config and the
// commands that edit them. Files and commands fill a copy of CONFIG_DB, which Device converts.
package sonic

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/sluice-fabric/sluice/internal/base/diag"
	"github.com/sluice-fabric/sluice/internal/base/shell"
	"github.com/sluice-fabric/sluice/internal/base/source"
	"github.com/sluice-fabric/sluice/internal/nos"
	"github.com/sluice-fabric/sluice/internal/nos/frr"
)

// factoryName is the host name of every switch that has not been given one.
const factoryName = "sonic"

// savedName is the one file that the switch loads when it starts.
const savedName = "config_db.json"

// OS is SONiC.
type OS struct{}

func (OS) Name() string { return "sonic" }

func (OS) New(log *nos.Log) nos.Config { return &config{log: log, db: database{}} }

type fileKind uint8

// The kinds are in the order that they are loaded.
const (
	databaseFile fileKind = iota
	lookupFile
	portFile
	frrFile
	scriptFile
	otherFile
)

// An input is a file with what it was recognised as.
type input struct {
	file   *source.File
	kind   fileKind
	doc    *document
	device string
	whole  bool
}

func (OS) Recognise(f *source.File) nos.Claim {
	in := identify(f)
	if in.device == factoryName {
		in.device = ""
	}
	switch in.kind {
	case databaseFile:
		return nos.Claim{Strength: nos.Sure, Device: in.device, Whole: in.whole}
	case otherFile:
		return nos.Claim{}
	}
	return nos.Claim{Strength: nos.Companion, Device: in.device}
}

func identify(f *source.File) input {
	// A config may be pasted with its fence, but a document that quotes configs is not one.
	if !strings.HasPrefix(f.Text, "```json") && (strings.HasPrefix(f.Text, "```") || strings.Contains(f.Text, "\n```")) {
		return input{file: f, kind: otherFile}
	}
	if start, ok := objectStart(f); ok {
		if in := identifyJSON(f, start); in.kind == databaseFile || in.doc.err == nil {
			return in
		}
	}
	if hostname, ok := frr.Recognise(f); ok {
		return input{file: f, kind: frrFile, device: hostname}
	}
	switch {
	case isLookupFile(f):
		return input{file: f, kind: lookupFile}
	case portFileColumns(f) != nil:
		return input{file: f, kind: portFile}
	case slices.ContainsFunc(f.Lines, isCommand):
		return input{file: f, kind: scriptFile}
	}
	return input{file: f, kind: otherFile}
}

var tableName = regexp.MustCompile(`"([A-Z][A-Z0-9_]+)(?:\||"\s*:\s*\{)`)

// identifyJSON also claims a broken file that names a table, so that its error is reported.
func identifyJSON(f *source.File, start int) input {
	doc := parseDocument(f, start)
	isTable := func(name string) bool { _, ok := schemas[name]; return ok }
	mine := slices.ContainsFunc(doc.root.members, func(m *member) bool {
		name, _, _ := strings.Cut(m.name, "|")
		return isTable(name) && m.isObject
	})
	if !mine && doc.err != nil {
		mine = slices.ContainsFunc(tableName.FindAllStringSubmatch(f.Text, -1), func(m []string) bool { return isTable(m[1]) })
	}
	if !mine {
		return input{file: f, kind: otherFile, doc: doc}
	}
	in := input{file: f, kind: databaseFile, doc: doc}
	metadata := cmp.Or(doc.root.get("DEVICE_METADATA").get("localhost"), doc.root.get("DEVICE_METADATA|localhost"))
	metadata = cmp.Or(metadata.get("value"), metadata)
	hostname := metadata.get("hostname")
	if hostname != nil {
		in.device = hostname.text
	}
	saysWhichSwitch := cmp.Or(hostname, metadata.get("hwsku"), metadata.get("mac")) != nil
	in.whole = saysWhichSwitch && slices.ContainsFunc(doc.root.members, definesPorts)
	return in
}

func definesPorts(m *member) bool {
	return m.name == "PORT" && len(m.members) > 0 || strings.HasPrefix(m.name, "PORT|")
}

// A config is one switch.
type config struct {
	log *nos.Log
	db  database
	// bindGroups says how to give a port a map of priority groups, where that is not by editing CONFIG_DB.
	bindGroups string
	lookup     table // pg_profile_lookup.ini, as the profiles that SONiC makes of it
	ports      table // port_config.ini
	// FRR's lines are kept and replayed, because Device adds to them what SONiC renders from the database.
	frrFiles     [][]diag.Pos
	vtysh        []vtyshCall
	lastFile     string             // of those that may hold commands
	pending      [][]diag.Pos       // the scripts in files, which apply once all the JSON is in
	strays       []input            // JSON beside a whole config that nothing has loaded
	session      *shell.Interpreter // of Command
	portCommands []string           // those that set a port which no table defines
}

type vtyshCall struct {
	pos      diag.Pos
	commands []string
	typed    string // the shell's command
}

// Load applies the whole config and the JSON that sluice.yaml lists, or else all fragments in the order of their names,
// and last any commands.
func (c *config) Load(files []*source.File) {
	inputs := make([]input, len(files))
	for i, f := range files {
		inputs[i] = identify(f)
	}
	slices.SortStableFunc(inputs, loadOrder)
	for _, in := range inputs {
		if in.kind == databaseFile && inputs[0].whole && in.file != inputs[0].file && !in.file.Listed {
			c.strays = append(c.strays, in)
			continue
		}
		c.load(in)
		if in.kind == scriptFile || in.kind == databaseFile && (c.lastFile == "" || len(c.pending) > 0) {
			c.lastFile = in.file.Path
		}
	}
	for _, script := range c.pending {
		c.runScript(script)
	}
	c.pending = nil
	c.accountStrays()
}

func loadOrder(a, b input) int {
	rank := func(in input) int {
		isSaved := strings.EqualFold(path.Base(in.file.Path), savedName)
		switch {
		case in.whole && isSaved:
			return -3
		case in.whole:
			return -2
		case isSaved:
			return -1
		}
		return int(in.kind)
	}
	if rank(a) == rank(b) && (!a.file.Listed || !b.file.Listed) {
		return cmp.Compare(a.file.Path, b.file.Path)
	}
	return cmp.Compare(rank(a), rank(b))
}

func (c *config) load(in input) {
	switch in.kind {
	case databaseFile:
		c.loadDocument(in.doc)
	case lookupFile:
		c.loadLookup(in.file)
	case portFile:
		c.loadPortFile(in.file)
	case frrFile:
		c.frrFiles = append(c.frrFiles, linesOf(in.file))
	case scriptFile:
		c.pending = append(c.pending, linesOf(in.file))
	case otherFile:
		c.log.Errorf(diag.Pos{File: in.file.Path}, "this is not a file of SONiC's").
			Hintf("give config_db.json, a fragment of it, pg_profile_lookup.ini, port_config.ini or frr.conf")
	}
}

func linesOf(f *source.File) []diag.Pos {
	lines := make([]diag.Pos, len(f.Lines))
	for i := range lines {
		lines[i] = f.Pos(i + 1)
	}
	return lines
}

func (c *config) metadata(name string) field { return c.db["DEVICE_METADATA"]["localhost"].get(name) }
