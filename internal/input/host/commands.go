package host

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/sluice-fabric/sluice/internal/base/diag"
	"github.com/sluice-fabric/sluice/internal/base/shell"
	"github.com/sluice-fabric/sluice/internal/base/source"
	"github.com/sluice-fabric/sluice/internal/model"
	"github.com/sluice-fabric/sluice/internal/model/library"
)

// A session hears the commands of one script or terminal log.
type session struct {
	*host
	last shell.Command
}

var commands = map[string]func(*host, shell.Command){
	"mlnx_qos":        (*host).mlnxQoS,
	"cma_roce_tos":    (*host).cma,
	"cma_roce_mode":   (*host).cma,
	"mlxconfig":       (*host).mlxconfig,
	"mstconfig":       (*host).mlxconfig,
	"mlxreg":          (*host).mlxreg,
	"mstreg":          (*host).mlxreg,
	"doca_spcx_cc":    (*host).spectrumXDaemon,
	"ethtool":         (*host).ethtool,
	"dcb":             (*host).dcb,
	"lldptool":        (*host).lldptool,
	"ip":              (*host).ip,
	"nmcli":           (*host).nmcli,
	"route":           (*host).routeCommand,
	"ifconfig":        (*host).ifconfig,
	"vconfig":         (*host).vconfig,
	"modprobe":        (*host).modprobe,
	"sysctl":          (*host).sysctlCommand,
	"systemctl":       (*host).service,
	"service":         (*host).service,
	"bnxt_setupcc.sh": (*host).broadcomTool,
	"bnxtqos":         (*host).broadcomTool,
	"niccli":          (*host).broadcomTool,
	"tee":             (*host).tee,
}

// unitLine finds the command in a line of a systemd unit or a udev rule.
var unitLine = regexp.MustCompile(`^\s*(?:ExecStart(?:Pre|Post)?\s*=\s*[-+!]*|Environment\s*=\s*)(.*)|^[^#]*\bRUN\+?="([^"]*)"`)

func unitCommand(line string) string {
	if !strings.Contains(line, "=") {
		return ""
	}
	m := unitLine.FindStringSubmatch(line)
	if m == nil {
		return ""
	}
	return unitSpecifier.ReplaceAllString(m[1]+m[2], "$$1")
}

// unitSpecifier stands for the device that a template unit or a rule is run for, as a script's argument does.
var unitSpecifier = regexp.MustCompile(`%[iIk]|\$(name|kernel)\b`)

func (h *host) readUnit(f *source.File) {
	commands := h.newSession()
	for i := 0; i < len(f.Lines); i++ {
		pos, command := f.Pos(i+1), unitCommand(f.Lines[i])
		for ; strings.HasSuffix(command, `\`) && i+1 < len(f.Lines) && i < pos.Line+mostContinuations; i++ {
			command += "\n" + f.Lines[i+1]
		}
		if strings.HasPrefix(strings.TrimSpace(pos.Text), "Environment") {
			command = "export " + command
		}
		commands.RunLine(pos, command)
	}
}

const mayNotRun = "this setting is made only under a condition that sluice cannot test; take it out of the condition, or " + showInstead

func (s *session) Run(c shell.Command) {
	s.last = c
	if c.Remote != "" {
		harmless := c.LooksOnly() || isEveryday(c) && shell.OrdinaryFile(c.Output)
		if !harmless {
			s.log.Unread(c.Pos, "this runs on another machine; move it to that machine's files")
		}
		return
	}
	if connectsByCM(c) {
		s.usesCM = model.At(c.Pos)
	}
	before, tuned := s.changes, len(s.tunings)
	if c.Output != "" && !s.isScratch(c) {
		s.write(c.Output, c.Echoed(), c.Pos)
	}
	c.Output = ""
	switch run := commands[c.Args[0]]; {
	case c.Args[0] != "tee" && c.LooksOnly(), isEveryday(c), s.appliesFiles(c):
	case run != nil:
		run(s.host, c)
	case isJob(c):
		s.launch(c)
		c.Conditional = c.Conditional && hostsOthers.MatchString(c.Args[0]) // a job that may run is checked as if it did
	case s.isJobsOwn(c):
	default:
		s.unreadOn(c.Pos, soleInterface(c), whyUnknown(c.Args[0]))
	}
	if c.Conditional && s.changes != before {
		s.log.Unread(c.Pos, mayNotRun)
	}
	if c.Selective && slices.ContainsFunc(s.tunings[tuned:], func(t tuning) bool { return isVague(t.device) }) {
		s.log.Unread(c.Pos, mayMissPorts)
	}
}

const mayMissPorts = "this may leave out some ports, since their names come through a filter or from a variable that nothing sets; write the names out, or " + showInstead

// appliesFiles is true of a command that only puts into effect files which have been read.
func (h *host) appliesFiles(c shell.Command) bool {
	switch line := strings.Join(c.Args, " "); {
	case line == "netplan apply", line == "netplan generate", line == "netplan try":
		return h.kindsRead[netplanFile]
	case c.Args[0] == "ifup", c.Args[0] == "ifreload":
		return h.kindsRead[interfacesFile] || h.kindsRead[profileFile]
	case reloadsProfiles.MatchString(line):
		return h.kindsRead[profileFile] || h.kindsRead[netplanFile]
	default:
		return strings.HasPrefix(line, "udevadm control ") || line == "udevadm settle"
	}
}

func (s *session) Assign(pos diag.Pos, name, value string, conditional bool) {
	before := s.changes
	if conditional && numbers[name] == 0 && value != "" && library.Reading(name) != nil {
		value = shell.Unknown
	}
	s.setVariable(name, value, pos)
	if conditional && s.changes != before {
		s.log.Unread(pos, mayNotRun)
	}
}

func (s *session) Lost(pos diag.Pos, why string) { s.log.Unread(pos, why) }

func (h *host) tee(c shell.Command) {
	for _, path := range c.Args[1:] {
		if !strings.HasPrefix(path, "-") {
			h.write(path, c.Input, c.Pos)
		}
	}
}

// service reads `systemctl VERB UNIT...` and `service UNIT VERB`.
func (h *host) service(c shell.Command) {
	words := slices.DeleteFunc(slices.Clone(c.Args[1:]), func(arg string) bool { return strings.HasPrefix(arg, "-") })
	if c.Args[0] == "service" {
		slices.Reverse(words)
	}
	if len(words) < 2 {
		h.log.Unread(c.Pos, unmodelledForm)
		return
	}
	stops := slices.Contains([]string{"stop", "disable", "mask"}, words[0])
	for _, word := range words[1:] {
		switch name := strings.TrimSuffix(word, ".service"); {
		case name == "lldpad":
			h.changes++
			h.lldpad = model.Set(!stops, model.At(c.Pos))
		case everydayService.MatchString(name), !stops && h.provides(name+".service"), stops && (name == "firewalld" || name == "ufw"):
		default:
			h.log.Unread(c.Pos, "sluice does not know what this service changes; add its unit file to the host's files, or "+waiveIfUnused)
		}
	}
}

// An option is a flag of a command, by its long name, with its value.
type option struct{ name, value string }

// options splits arguments as getopt does. short gives the long name of each one-letter flag that takes a value;
// every long flag takes one. The rest are returned as they are.
func options(args []string, short map[byte]string) (found []option, rest []string) {
	for i := 0; i < len(args); i++ {
		var (
			o        option
			hasValue bool
		)
		switch arg := args[i]; {
		case strings.HasPrefix(arg, "--"):
			o.name, o.value, hasValue = strings.Cut(arg[2:], "=")
		case len(arg) > 1 && arg[0] == '-' && short[arg[1]] != "":
			o, hasValue = option{short[arg[1]], arg[2:]}, len(arg) > 2
		default:
			rest = append(rest, arg)
			continue
		}
		if !hasValue && i+1 < len(args) {
			i++
			o.value = args[i]
		}
		found = append(found, o)
	}
	return found, rest
}

// valueOf gives the value of the last option with a name, or "".
func valueOf(list []option, name string) string {
	for _, o := range slices.Backward(list) {
		if o.name == name {
			return o.value
		}
	}
	return ""
}

// after gives the word that follows a keyword, or "".
func after(words []string, keyword string) string {
	if i := slices.Index(words, keyword); i >= 0 && i+1 < len(words) {
		return words[i+1]
	}
	return ""
}

// subject gives the device that a command is about, which is also the one that its output describes.
func subject(c shell.Command) string {
	for _, arg := range c.Args {
		if m := kernelFile.FindStringSubmatch(arg); m != nil {
			return m[1]
		}
	}
	found, _ := options(c.Args, map[byte]string{'i': "interface", 'd': "dev"})
	if len(c.Args) > 0 && c.Args[0] == "mlnx_qos" {
		return valueOf(found, "interface")
	}
	if len(c.Args) > 0 && c.Args[0] == "dcb" {
		return after(c.Args, "dev")
	}
	return cmp.Or(valueOf(found, "dev"), valueOf(found, "ib-dev"), valueOf(found, "device"))
}
