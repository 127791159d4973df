package host

import (
	"cmp"
	"net/netip"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/sluice-fabric/sluice/internal/base/diag"
	"github.com/sluice-fabric/sluice/internal/base/shell"
	"github.com/sluice-fabric/sluice/internal/base/source"
	"github.com/sluice-fabric/sluice/internal/input/host/state"
	"github.com/sluice-fabric/sluice/internal/input/host/symptom"
	"github.com/sluice-fabric/sluice/internal/model"
	"github.com/sluice-fabric/sluice/internal/nos/registry"
)

// A transcript reads commands and what they printed. The commands may be missing, as in a saved `mlnx_qos -i eth1`.
type transcript struct {
	session
	shell   *shell.Interpreter
	pos     diag.Pos
	device  string  // the one that the output is about, or "" if nothing says
	link    *netdev // the one that `ip link` is listing
	class   int     // the traffic class that mlnx_qos is listing, or -1
	inTable bool    // of mlxconfig
	listing listing
	matches map[string]match // by line
	// queued are the further devices that one line of commands has asked mlnx_qos about.
	queued []string
	// listsAddresses says that `ip addr` is printing all of each device's, and unshown has those that other files gave link.
	listsAddresses bool
	unshown        []model.Setting[netip.Prefix]
	traced         bool // the script that was run printed its commands

	symptoms                 symptom.Reader
	state                    *state.Reader
	reportsTaken, bondsTaken int
}

var (
	tracedLine  = regexp.MustCompile(`^\++ (.*)$`)
	deviceInUse = regexp.MustCompile(`mlx5_(?:bond_)?\d+`)
	portInName  = regexp.MustCompile(`(?:^|[-_.])((?:eth|bond|en[opsx]|rdma)\d[0-9a-z]*)(?:[-_.]|$)`)
)

// typedCommand gives what follows a prompt, or the "+" of `set -x`, and else the line itself.
func typedCommand(line string) (string, bool) {
	if p, ok := registry.ShellPrompt(line); ok {
		return p.Command, true
	}
	return tracedCommand(line)
}

func tracedCommand(line string) (string, bool) {
	if strings.HasPrefix(line, "+") {
		if m := tracedLine.FindStringSubmatch(line); m != nil {
			return m[1], true
		}
	}
	return line, false
}

// deviceOfPath takes mlx5_0 from a copy of sysfs, or eth4 from mlnx_qos-eth4.txt.
func deviceOfPath(path string) string {
	if m := portInName.FindStringSubmatch(filepath.Base(path)); m != nil {
		return m[1]
	}
	return deviceInUse.FindString(path)
}

func (h *host) readTranscript(f *source.File) {
	t := &transcript{session: session{host: h}, device: deviceOfPath(f.Path), class: -1, matches: map[string]match{}}
	t.shell, t.state = h.interpreter(t, h.followed), state.NewReader(t.device)
	defer t.takeReports()
	machine := ""
	for n := 1; n <= len(f.Lines); n++ {
		t.pos = f.Pos(n)
		line := strings.TrimSpace(t.pos.Text)
		p, typed := registry.ShellPrompt(line)
		if typed && p.Device != "" {
			machine = cmp.Or(machine, p.Device)
			if !strings.EqualFold(machine, p.Device) {
				h.log.Errorf(t.pos, "this log began on %s, and goes on on %s", machine, p.Device).Hintf("call each host as the cabling does, or keep its output in a file of its own")
				return
			}
		}
		command := p.Command
		if !typed {
			command, typed = tracedCommand(line)
		}
		if bare := strings.TrimPrefix(line, "# "); !typed && startsWithTool(bare) { // root's prompt, or none
			command, typed = bare, true
		}
		if !typed {
			t.output(line)
			continue
		}
		for ; n < len(f.Lines) && n-t.pos.Line < mostContinuations && continues(command, f.Lines[n]); n++ {
			command += "\n" + secondPrompt.ReplaceAllString(f.Lines[n], "")
		}
		t.traced = n < len(f.Lines) && tracedLine.MatchString(f.Lines[n]) && !tracedLine.MatchString(line)
		if t.traced { // the script's own commands follow
			open := t.shell.Open
			t.shell.Open = nil
			t.shell.RunLine(t.pos, command)
			t.shell.Open = open
			continue
		}
		t.shell.RunLine(t.pos, command)
	}
	t.endJSON()
	t.endAddresses()
	h.job.Symptoms = append(h.job.Symptoms, t.symptoms.Symptoms()...)
}

const mostContinuations = 200

var (
	secondPrompt = regexp.MustCompile(`^>( |$)`)
	opensBlock   = regexp.MustCompile(`<<|\b(for|while|if|case)\s|[{|&]\s*(\n|$)`)
)

// continues tells whether the next line of a log is more of a command.
func continues(command, next string) bool {
	return strings.HasSuffix(command, `\`) || secondPrompt.MatchString(next) && opensBlock.MatchString(command)
}

// readTyped follows the commands around a file that was pasted from a terminal.
func (h *host) readTyped(f *source.File) {
	commands := h.newSession()
	for i, line := range f.Lines {
		if p, ok := registry.ShellPrompt(line); ok {
			commands.RunLine(f.Pos(i+1), p.Command)
		}
	}
}

func startsWithTool(line string) bool {
	program, args, _ := strings.Cut(strings.TrimSpace(strings.TrimPrefix(line, "sudo ")), " ")
	switch {
	case program == "echo", program == "cat", program == "export":
		return hostPath.MatchString(line)
	case slices.Contains(stateTools, program):
		return !strings.Contains(args, ": ")
	}
	return args != "" && commands[program] != nil
}

var stateTools = strings.Fields("ibdev2netdev ibstat ibstatus ibv_devinfo show_gids mlxlink rdma ulimit lspci")

var asksOfPort = regexp.MustCompile(`^(sudo )?(ibstat|ibstatus|ibv_dev(info|ices)|show_gids|rdma (-j )?link|ulimit -[la]$|ib_\w+_(bw|lat)|rping|cat /sys/class/infiniband/\S+/(state|rate|gids/\d+)|` +
	`(ethtool|mlxlink -d) (en\w+|eth[1-9]\d*|mlx5_\w+))( |$)`)

var hostPath = regexp.MustCompile(`/sys/|/proc/net/bonding/|(NCCL|UCX|NVSHMEM)_`)

// Run passes over a script whose own commands follow.
func (t *transcript) Run(c shell.Command) {
	piped := len(t.last.Args) > 0 && t.last.Pos == c.Pos && slices.Contains([]string{"grep", "egrep", "head", "tail"}, c.Args[0]) && c.LooksOnly()
	if piped {
		t.state.Filter(c.Args)
	}
	if t.traced || piped {
		return
	}
	c = outOfContainer(c)
	t.takeReports()
	t.endAddresses()
	if t.last.Pos != c.Pos {
		t.queued = nil
	}
	if c.Args[0] == "mlnx_qos" && c.LooksOnly() {
		t.queued = append(t.queued, subject(c))
	}
	t.listsAddresses = listsAllAddresses(c)
	if commands[c.Args[0]] != nil && !c.LooksOnly() {
		t.sightings = append(t.sightings, sighting{change: &c})
	}
	t.session.Run(c)
	t.beginListing(c)
	t.device, t.link, t.class = subject(c), nil, -1
	t.state.Command(c.Args, t.device)
	t.symptoms.Command(c.Args)
	if c.Args[0] == "dcb" && slices.Contains(c.Args, "app") && c.LooksOnly() { // it prints nothing under PCP trust
		t.tune(t.device, c.Pos, func(n *nic) { n.usesMlnxQoS = true })
	}
}

func (t *transcript) output(line string) {
	if isComment(line) || t.broadcomOutput(line) || t.gathersJSON(line) {
		return
	}
	if t.last.Remote != "" && (isTelltaleOutput(line) || isListing(line)) {
		t.log.Unread(t.pos, "another machine printed this; move it to that machine's files")
		return
	}
	if t.state.Line(t.pos, line) || t.state.Counter(line) || t.readOutput(line) || t.symptoms.Line(t.pos, line) || t.state.Idle(line) {
		return
	}
	if t.symptoms.Idle() || t.symptoms.InTest() && !complaint.MatchString(line) {
		t.log.Harmless(t.pos, unusedOutput)
		return
	}
	if t.state.Misread(line) || !t.answer(line) {
		t.log.Unread(t.pos, "this output is not understood; it may be an error, so mend that or take the line out")
	}
}

const unusedOutput = "sluice makes no use of this output"

var (
	plainValue = regexp.MustCompile(`^(-?\d+|0x[0-9a-fA-F]+|IB/RoCE v1|RoCE v2|dscp|pcp|connected|datagram)$`)
	complaint  = regexp.MustCompile(`(?i)no such|denied|not found|invalid|not supported|cannot|can't|failed|error\b|\bfault|unable|aborted`)
	aboutNICs  = regexp.MustCompile(`(?i)mlx|mellanox|bnxt|rdma|roce|infiniband|\bib|verbs|gid|eth|/sys/|/proc/|peermem`)
)

// settingsPrinters show what bears on RDMA, so each line that they print has to be understood.
var settingsPrinters = strings.Fields(`ip tc dcb bridge devlink ifconfig route ifquery netplan nmcli iptables iptables-save nft sysctl mlnx_qos mlxconfig`)

// answer takes a line that means something only after the command that printed it.
func (t *transcript) answer(line string) bool {
	if len(t.last.Args) == 0 {
		return false
	}
	program, lastArg := t.last.Args[0], t.last.Args[len(t.last.Args)-1]
	switch isValue := plainValue.MatchString(line); {
	case program == "cma_roce_tos" && isValue:
		t.setParameter(t.device, "default_roce_tos", line, t.pos)
	case program == "cma_roce_mode" && isValue:
		t.setParameter(t.device, "default_roce_mode", line, t.pos)
	case program == "cat" && strings.HasPrefix(lastArg, "/") && configFile.MatchString(lastArg):
		if !isValue || len(t.last.Args) != 2 {
			return false
		}
		t.write(lastArg, line, t.pos)
	case program == "tee":
		return isValue
	default:
		harmless := t.last.LooksOnly() || isEveryday(t.last) || isJob(t.last) || program == "ethtool" || program == "systemctl"
		if !harmless || slices.Contains(settingsPrinters, program) || t.complains(line) {
			return false
		}
		t.log.Harmless(t.pos, unusedOutput)
	}
	return true
}

// complains finds an error that may be about a NIC. The system's log, and tools that only look, have many others.
func (t *transcript) complains(line string) bool {
	isAside := (t.last.LooksOnly() || isEveryday(t.last)) && !aboutNICs.MatchString(line) && !aboutNICs.MatchString(strings.Join(t.last.Args, " "))
	return !isAside && complaint.MatchString(line)
}

// IsTranscript says that a file holds what a host printed, and not only what it is told.
func IsTranscript(f *source.File) bool { return kindOf(f) == transcriptFile }
