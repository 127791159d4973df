// Package host reads the settings of Linux hosts: interfaces and netplan files, scripts, env files and terminal logs.
package host

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice-fabric/sluice/internal/base/diag"
	"github.com/sluice-fabric/sluice/internal/base/shell"
	"github.com/sluice-fabric/sluice/internal/base/source"
	"github.com/sluice-fabric/sluice/internal/input/host/broadcom"
	"github.com/sluice-fabric/sluice/internal/input/host/netconf"
	"github.com/sluice-fabric/sluice/internal/model"
	"github.com/sluice-fabric/sluice/internal/nos"
	"github.com/sluice-fabric/sluice/internal/nos/ifupdown"
	"github.com/sluice-fabric/sluice/internal/nos/registry"
)

// A fileKind is also the order in which files apply: what is set at boot, then by scripts, then what was seen.
type fileKind uint8

const (
	otherFile fileKind = iota
	emptyFile
	systemFile // of Windows, ESXi or Kubernetes
	hostnameFile
	interfacesFile
	netplanFile
	profileFile
	tableNamesFile
	sysctlFile
	ipoibFile
	unitFile
	imageFile
	scriptFile
	composeFile
	transcriptFile
)

var (
	// Only a switch has these, and its interfaces file or `ip link` output is otherwise just like a host's.
	switchSign = regexp.MustCompile(`(?i)^\s*((iface|auto|\d+:)\s+swp\d|(Settings for|Slave Interface:) (swp|Ethernet)\d|clagd?-|(nv|net) (set|add) |[\d./]+ dev (swp\d|(?-i:Ethernet|Vlan|PortChannel)\d)\S* proto kernel)`)
	hostSign   = regexp.MustCompile(`(^|[;&|]|\b(do|then|sudo|(ba)?sh))\s*(\S*/)?(mlnx_qos\s|cma_roce_(tos|mode)\s|mlx(config|reg)\s|doca_spcx_cc\s|ibdev2netdev|` +
		`(bnxt_setupcc\.sh|bnxtqos|niccli|nicctl)\s|` +
		`ethtool\s+(-A|--pause|-[KCL]\s+ib\S+)\s|dcb\s+(pfc|app)\s|lldptool\s|ip\s+(-\w+\s+)*(link|addr|address|route|rule)\s+(add|set|replace)\s|` +
		`nmcli\s+(-\S+\s+)*c\w*\s+(add|mod\w*)\s)|` +
		`(>|\btee\s)\s*["']?/sys/(class/(infiniband|net)|kernel/config/rdma_cm)/|` +
		`(^|\b(export|env)\s|(^|\s)(-[xe]|--env)\s|--(env|export)=\S*?)\s*["']?(NCCL|RCCL|UCX|NVSHMEM)_\w+\s*=`)
	hostWords = []string{
		"mlnx_qos", "cma_roce_", "mlxconfig", "ibdev2netdev", "ethtool", "dcb ", "lldptool", "ip ", "ip\t", "/sys/", "CCL_", "UCX_", "NVSHMEM_",
		"mlxreg", "doca_spcx_cc", "nmcli", "bnxt", "nicc",
	}
	sysctlLine = regexp.MustCompile(`^\s*-?(net[./][\w./*-]+)\s*=\s*(.*)$`)
)

func kindOf(f *source.File) fileKind {
	if IsStateLog(f) {
		return transcriptFile
	}
	name := strings.ToLower(filepath.Base(f.Path))
	blank := !slices.ContainsFunc(f.Lines, func(line string) bool { return !isComment(line) })
	switch {
	case blank && name == "interfaces", broadcom.IsSetupScript(f):
		return emptyFile
	case isSystemFile(f):
		return systemFile
	case blank || strings.HasSuffix(name, ".md") || strings.HasSuffix(name, ".py") || strings.Contains(f.Text, "\n```"):
		return otherFile
	case isImage(f):
		return imageFile
	case isCompose(f):
		return composeFile
	case name == "hostname" && len(strings.Fields(f.Text)) == 1:
		return hostnameFile
	case IsJobScript(f) && !slices.ContainsFunc(f.Lines, isTyped):
		return scriptFile
	case writesDocument(f) && (ifupdown.Recognise(f) || isNetplan(f) || netconf.Mentions(f.Text)):
		return scriptFile
	case ifupdown.Recognise(f):
		return interfacesFile
	case isNetplan(f):
		return netplanFile
	case isIPoIBFile(f):
		return ipoibFile
	case netconf.Recognise(f):
		return profileFile
	case strings.Contains(f.Path, "rt_tables"):
		return tableNamesFile
	case slices.ContainsFunc(f.Lines, func(line string) bool { return hostSign.MatchString(unitCommand(line)) }),
		slices.Contains(f.Lines, "[Service]") && kindOfLines(f.Lines) == scriptFile && !writesDocument(f):
		return unitFile
	}
	return kindOfLines(f.Lines)
}

var hereDocument = regexp.MustCompile(`^\s*(sudo\s+)?(cat|tee)\s.*<<`)

// writesDocument tells a script that holds a file's text from that file.
func writesDocument(f *source.File) bool {
	return strings.Contains(f.Text, "<<") && slices.ContainsFunc(f.Lines, hereDocument.MatchString)
}

func kindOfLines(lines []string) fileKind {
	var commands, session, sysctls, others bool
	for _, line := range lines {
		if isComment(line) {
			continue
		}
		command, typed := typedCommand(line)
		if !typed && (isTelltaleOutput(line) || isListing(line) || broadcom.IsOutput(line)) {
			return transcriptFile
		}
		if typed && asksOfPort.MatchString(command) { // what it prints may have lost its headings to grep
			return transcriptFile
		}
		session = session || typed
		commands = commands || slices.ContainsFunc(hostWords, func(w string) bool { return strings.Contains(command, w) }) && hostSign.MatchString(command)
		sysctls = sysctls || strings.Contains(line, "net.") && sysctlLine.MatchString(line)
		others = others || !strings.Contains(line, "=")
	}
	switch {
	case commands && session:
		return transcriptFile
	case commands:
		return scriptFile
	case sysctls && !others:
		return sysctlFile
	}
	return otherFile
}

func isComment(line string) bool {
	line = strings.TrimSpace(line)
	return line == "" || line[0] == '#'
}

// Recognise judges a file by its content. It refuses a Cumulus switch's interfaces file, which names swp ports.
// A Companion, such as /etc/hostname, could be a switch's as well.
func Recognise(f *source.File) nos.Claim {
	if IsStateLog(f) {
		first, _ := registry.ShellPrompt(f.Lines[0])
		return nos.Claim{Strength: nos.Sure, Device: first.Device}
	}
	switch kind := kindOf(f); {
	case kind == otherFile || slices.ContainsFunc(f.Lines, switchSign.MatchString):
		return nos.Claim{}
	case kind == hostnameFile:
		return nos.Claim{Strength: nos.Companion, Device: strings.TrimSpace(f.Text)}
	case kind == emptyFile || kind == sysctlFile || kind == tableNamesFile || kind == transcriptFile && listsOnlyPolicy(f):
		return nos.Claim{Strength: nos.Companion}
	}
	claim := nos.Claim{Strength: nos.Sure}
	for _, line := range f.Lines {
		if p, ok := registry.ShellPrompt(line); ok {
			claim.Device = cmp.Or(claim.Device, p.Device)
		}
	}
	return claim
}

// A host gathers what the files of one host say.
type host struct {
	log             *nos.Log
	cabled          []string
	interfacesFiles []*ifupdown.File
	files           []knownFile
	followed        map[*source.File]bool // the scripts that another has run
	written         []string              // the base names of the files that scripts wrote
	kindsRead       map[fileKind]bool
	// readText is read. The tables of tools lead to it and it to them, and Go refuses such a cycle of names.
	readText   func(*source.File, fileKind)
	portDoubts []portDoubt

	netdevs []*netdev
	byName  map[string]*netdev // in lower case
	routing
	profiles   netconf.Profiles
	netplanIDs map[string][]string // the interfaces behind those that are only labels
	forwarding model.Setting[bool]
	everyIPoIB model.IPoIB // what the driver's options give each interface

	netdevOf    map[string]string // by RDMA device or PCI address
	tunings     []tuning
	job         model.Job
	exported    model.Environment // what a job inherits: its variables, less those given to one launch
	fromConf    model.Environment // by nccl.conf
	inJobScript bool
	underSlurm  bool // the script being read is a batch job
	lldpad      model.Setting[bool]
	nics        map[*netdev]*nic // once the files are read

	sightings   []sighting
	usesCM      *model.Origin
	linksListed *model.Origin // where `ip` has begun a list of every interface

	others otherSystems

	changes int // counts settings, to tell a command that sets something from one that only looks
}

// Read makes a host of its files. cabled names its data-plane ports; other ports are kept only if they have settings.
// infiniBand names those of the cabled ports that are InfiniBand's. What the files do not say is left unset.
func Read(name string, files []*source.File, cabled []string, log *nos.Log, infiniBand ...string) *model.Device {
	return ReadWithJobLog(name, files, nil, cabled, log, infiniBand...)
}

// ReadWithJobLog is Read for a host of which NCCL's log may speak too.
func ReadWithJobLog(name string, files []*source.File, jobLog *model.JobLog, cabled []string, log *nos.Log, infiniBand ...string) *model.Device {
	h := load(files, cabled, log, infiniBand...).withSystems(name)
	h.settleVariables(jobLog)
	d := h.device()
	d.Name = name
	if len(files) > 0 {
		d.Origin = model.At(files[len(files)-1].Pos(1))
	}
	return d
}

func load(files []*source.File, cabled []string, log *nos.Log, infiniBand ...string) *host {
	h := &host{log: log, cabled: cabled, byName: map[string]*netdev{}, netdevOf: map[string]string{}}
	h.job.Environment, h.exported, h.fromConf = model.Environment{}, model.Environment{}, model.Environment{}
	for _, port := range cabled {
		n := h.netdev(port, nil)
		n.cabled, n.infiniBand = true, slices.Contains(infiniBand, port)
	}
	h.files, h.followed, h.kindsRead = inOrder(files), map[*source.File]bool{}, map[fileKind]bool{}
	h.readText = h.read
	h.readFiles()
	h.finishProfiles()
	ifupdown.CheckSources(h.interfacesFiles, log)
	return h
}

type knownFile struct {
	*source.File
	kind fileKind
}

func inOrder(files []*source.File) []knownFile {
	var known []knownFile
	for _, f := range files {
		known = append(known, withoutPrintedFiles(f)...)
		if last := &known[len(known)-1]; last.kind == otherFile && shell.IsScript(f.Path, f.Text) {
			last.kind = scriptFile
		} else if last.kind == otherFile && IsSession(f) {
			last.kind = transcriptFile
		}
	}
	slices.SortStableFunc(known, func(a, b knownFile) int { return cmp.Compare(a.kind, b.kind) })
	return known
}

func (h *host) read(f *source.File, kind fileKind) {
	h.kindsRead[kind] = true
	if kind != profileFile {
		h.applyProfiles()
	}
	switch kind {
	case emptyFile, hostnameFile, systemFile:
	case interfacesFile:
		h.readInterfaces(f)
		h.readTyped(f)
	case netplanFile:
		h.readNetplan(f)
		h.readTyped(f)
	case sysctlFile:
		h.readSysctls(f)
	case ipoibFile:
		h.readIPoIBFile(f)
	case transcriptFile:
		h.readTranscript(f)
	case scriptFile:
		h.readScript(f)
	case imageFile:
		h.readImage(f)
	case composeFile:
		h.readCompose(f)
	case unitFile:
		h.readUnit(f)
	case profileFile:
		h.profiles.Add(f)
		h.readTyped(f)
	case tableNamesFile:
		h.readTableNames(f)
	case otherFile:
		h.log.Unread(f.Pos(1), "this is not a kind of host file that sluice reads; "+showInstead)
	}
}

// number reads a whole number, in decimal or with 0x. It logs one that is out of range, or that a script computes.
func (h *host) number(pos diag.Pos, what, text string, lowest, highest int) (int, bool) {
	if !h.known(pos, text) {
		return 0, false
	}
	digits, base := strings.TrimSpace(text), 10
	if hex, ok := strings.CutPrefix(strings.ToLower(digits), "0x"); ok {
		digits, base = hex, 16
	}
	n, err := strconv.ParseInt(digits, base, 64)
	if err != nil || n < int64(lowest) || n > int64(highest) {
		h.log.Errorf(pos, "invalid %s", what).Hintf("write a whole number from %d to %d", lowest, highest)
		return 0, false
	}
	return int(n), true
}

// known logs text that holds a value which only running the script would give.
func (h *host) known(pos diag.Pos, text string) bool {
	if strings.Contains(text, shell.Unknown) {
		h.log.Unread(pos, "a value here is known only when the script runs; write the value out, or "+showInstead)
		return false
	}
	return true
}
