package discover

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/sluice-fabric/sluice/internal/base/diag"
	"github.com/sluice-fabric/sluice/internal/base/shell"
	"github.com/sluice-fabric/sluice/internal/base/source"
	"github.com/sluice-fabric/sluice/internal/model"
	"github.com/sluice-fabric/sluice/internal/nos/registry"
)

const scenariosFolder = "scenarios"

var (
	// Files with these endings are not opened.
	documentEndings = []string{
		".md", ".rst", ".html", ".pdf", ".png", ".jpg", ".jpeg", ".svg", ".gif", ".drawio", ".vsdx", ".docx", ".pptx",
		".pcap", ".pcapng", ".sarif", ".go", ".pem", ".pub", ".crt",
	}
	backupEndings = []string{"~", ".bak", ".old", ".orig", ".sav", ".save", ".swp", ".rej", ",v"}
	// The only hidden files that are read. They are where people set NCCL_IB_TC.
	environmentFiles = []string{".nccl.conf", ".rccl.conf", ".env", ".deepspeed_env", ".bashrc", ".bash_profile", ".profile"}
	proseName        = regexp.MustCompile(`(?i)^((readme|licen[cs]e|changelog|notice|authors)(\.txt)?|makefile|router\.db)$`)
	// Notes may quote commands that were run, or that are yet to be.
	notesName = regexp.MustCompile(`(?i)^(todo|notes?)(\.txt)?$`)
	systemLog = regexp.MustCompile(`(^|/)(var/log/|(syslog|messages|dmesg|kern\.log)(\.\d+)?(\.gz|\.txt|\.log)?$)`)
)

func hasEnding(name string, endings []string) bool {
	name = strings.ToLower(name)
	return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(name, ending) })
}

// reasonToSkip gives "" unless a file's path alone shows that it cannot describe the fabric.
func reasonToSkip(name string) string {
	folders, base := strings.Split(path.Dir(name), "/"), path.Base(name)
	isHidden := strings.HasPrefix(base, ".") && !slices.Contains(environmentFiles, base)
	switch {
	case isHidden, folders[0] != "." && slices.ContainsFunc(folders, isHiddenFolder):
		return "it is hidden"
	case hasEnding(base, documentEndings), proseName.MatchString(base):
		return "it is a document, an image or a capture"
	case systemLog.MatchString(name):
		return "it is a system log"
	}
	return ""
}

// setAsideByName settles the files that need not be opened. The one that the user named is always read.
func setAsideByName(inputs []*input, top string) {
	for _, in := range unsettled(inputs) {
		switch why := reasonToSkip(in.path); {
		case in.path == top:
		case why != "":
			in.setAside(asIrrelevant, why)
		case slices.Contains(strings.Split(path.Dir(in.path), "/"), scenariosFolder):
			in.setAside(asScenario, "")
		case hasEnding(in.path, backupEndings):
			in.setAside(asCopy, "it is a backup")
		}
	}
	setAsideCopies(unsettled(inputs))
}

var (
	ownText = regexp.MustCompile(`^(Verdict: (lossless|not-lossless|unknown)\b|(PASSED|FAILED|UNKNOWN): .*(\.ya?ml\)|scenario|regression)|` +
		`Add DEVICE or DEVICE:PORT to see|.*` + "`sluice show` lists" + `|\S+: \S+ (switch|host), from \S+$|\S+ to \S+: (un)?reachable\b|` +
		`<testsuites name="sluice"|\S+:\d+: (error|warning): .* \[[a-z0-9-]+\]$)`)
	ownWords     = []string{"Verdict: ", "PASSED", "FAILED", "UNKNOWN", "sluice", "DEVICE:PORT", ", from ", "reachable", "error: ", "warning: "}
	scenarioKey  = regexp.MustCompile(`(?m)^(flows|workloads|expect|events):`)
	ownHeader    = regexp.MustCompile(`^(name,from,to,status,|device,port,tx_packets,|[^\n]*,[\w.]+_(ns|gbps)(_\w+)?[,\n])`)
	runningOwn   = regexp.MustCompile(`^(\S*/)?sluice\s`)
	explanation  = regexp.MustCompile(`^(Rules\n  priority-lost  |[a-z0-9-]+: [A-Z].*\.\n\n(?s:.*)\nFix: )`)
	ownSchemaKey = regexp.MustCompile(`^\{\s*"(schema":\s*\d|\$schema":\s*"[^"]*sarif)`)
)

// isOwnOutput knows sluice's results and scenarios. They quote configs and commands, which must not be taken for the fabric's.
func isOwnOutput(f *source.File) bool {
	if ownSchemaKey.MatchString(f.Text) || ownHeader.MatchString(f.Text) || explanation.MatchString(f.Text) || model.IsWitness(f.Text) {
		return true
	}
	if !slices.ContainsFunc(ownWords, func(word string) bool { return strings.Contains(f.Text, word) }) {
		return false
	}
	return slices.ContainsFunc(f.Lines, ownText.MatchString) && !slices.ContainsFunc(f.Lines, isShellPrompt)
}

func isShellPrompt(line string) bool {
	_, typed := registry.ShellPrompt(line)
	return typed
}

// withoutOwnOutput blanks, in a terminal's log, what sluice printed.
func withoutOwnOutput(f *source.File) *source.File {
	if !strings.Contains(f.Text, "sluice ") {
		return f
	}
	lines, printing := slices.Clone(f.Lines), false
	for k, line := range lines {
		if p, typed := registry.ShellPrompt(line); typed {
			printing = runningOwn.MatchString(p.Command)
		}
		if printing {
			lines[k] = ""
		}
	}
	return source.FromText(f.Path, strings.Join(lines, "\n")+"\n")
}

func typedCommands(f *source.File) (commands []diag.Pos) {
	for k, line := range f.Lines {
		if p, typed := registry.Prompt(line); typed && p.Command != "" {
			commands = append(commands, diag.Pos{File: f.Path, Line: k + 1, Text: p.Command})
		}
	}
	return commands
}

var (
	// These are the names that people give to what a device prints of its state, and to Linux's files that are not about networking.
	reportName = regexp.MustCompile(`(?i)(^|[-_. ])(version|inventory|uptime|environment|sensors|counters?|stats|statistics|perfquery|ibqueryerrors|` +
		`lscpu|lspci|uname|os-release|motd|passwd|resolv|ntp|chrony|snmpd|sshd?|hosts|fstab|ptp4l)([-_. ]|$)`)
	showName    = regexp.MustCompile(`(?i)(^|[-_. ])(show|display|dis)[-_. ]`)
	showCommand = regexp.MustCompile(`^(sudo\s+)?(sh(ow?)?|dis(p|play)?|screen-length|terminal|quit)\b`)
	counterLine = regexp.MustCompile(`^\s*[A-Za-z][\w.\[\]-]*:[ .]*\d+$`)
)

// reasonToIgnore gives "" unless a file that no reader takes is of a kind that sets nothing.
// What a switch prints of its settings only repeats its config.
func reasonToIgnore(in *input, ofSwitch bool) string {
	base, typed := path.Base(in.path), typedCommands(in.text)
	onlyShows := len(typed) > 0 && !slices.ContainsFunc(typed, func(c diag.Pos) bool {
		return !showCommand.MatchString(c.Text) && len(shell.Changes([]diag.Pos{c})) > 0
	})
	switch {
	case len(statements(in.text)) == 0:
		return "it is empty"
	case isCounters(in.text):
		return "it holds counters"
	case onlyShows && (ofSwitch || len(linesAboutQoS(in.text)) == 0), ofSwitch && len(typed) == 0 && showName.MatchString(base):
		return "it is the output of commands that only look"
	case reportName.MatchString(base) && (ofSwitch || len(linesAboutQoS(in.text)) == 0):
		return "it is about other things than networking"
	}
	return ""
}

// isCounters knows the lists that `ethtool -S` and perfquery print.
func isCounters(f *source.File) bool {
	lines := statements(f)
	counters := 0
	for _, line := range lines {
		if counterLine.MatchString(line.Text) {
			counters++
		}
	}
	isData := hasEnding(f.Path, dataEndings)
	return !isData && counters > 0 && (strings.Contains(f.Text, "statistics:") || counters > 5) && 10*counters >= 8*len(lines)-10
}

// statements gives the lines that are neither blank nor comments.
func statements(f *source.File) (lines []diag.Pos) {
	for k, line := range f.Lines {
		if text := strings.TrimSpace(line); text != "" && text[0] != '#' && text[0] != '!' {
			lines = append(lines, f.Pos(k+1))
		}
	}
	return lines
}
