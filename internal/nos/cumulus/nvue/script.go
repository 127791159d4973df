package nvue

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/sluice-fabric/sluice/internal/base/diag"
	"github.com/sluice-fabric/sluice/internal/base/source"
)

// commandStart finds nv wherever a command may stand on a line, short of a comment.
const commandStart = `^(?:[^#]*(?:[;&|({]|\b(?:do|then|else)\s))?\s*(?:[$>]\s+)?(?:sudo\s+)?(?:/usr/bin/)?nv\s+`

var (
	prompt          = regexp.MustCompile(`^\s*[\w.-]+@([\w.-]+):(?:[\w-]+:)?[~/]\S*[$#](?:\s+|$)`)
	setCommand      = regexp.MustCompile(`^\s*(?:\$\s+)?(?:sudo\s+)?nv\s+(?:un)?set\s`)
	laterSetCommand = regexp.MustCompile(commandStart + `(?:un)?set\s`)
	exitCommand     = regexp.MustCompile(`^exit\b`)
	scriptHostname  = regexp.MustCompile(commandStart + `set\s+system\s+hostname\s+["']?([\w.-]+)`)
)

// IsPrompt says that a line starts with a shell's prompt, such as "cumulus@leaf01:mgmt:~$".
func IsPrompt(line string) bool {
	_, _, found := CutPrompt(line)
	return found
}

// CutPrompt splits a line into the host that its prompt names and what follows the prompt.
func CutPrompt(line string) (host, rest string, found bool) {
	if strings.Contains(line, "@") {
		if m := prompt.FindStringSubmatch(line); m != nil {
			return m[1], line[len(m[0]):], true
		}
	}
	return "", line, false
}

// IsScript recognises `nv set` commands, bare or as pasted from a terminal. A document that quotes some is not one,
// nor is a provisioning script that sets up no interface.
func IsScript(f *source.File) bool {
	if slices.Contains([]string{".md", ".rst", ".html", ".py"}, path.Ext(f.Path)) || strings.Contains(f.Text, "\n```") {
		return false
	}
	if strings.Contains(f.Text, "CUMULUS-AUTOPROVISIONING") && !strings.Contains(f.Text, "nv set interface") {
		return false
	}
	// A playbook may hold a line of shell without being a script.
	isData := slices.Contains([]string{".yml", ".yaml", ".json"}, path.Ext(f.Path))
	return strings.Contains(f.Text, "nv") && slices.ContainsFunc(f.Lines, func(line string) bool {
		_, command, _ := CutPrompt(line)
		if isData {
			return strings.Contains(command, "nv") && setCommand.MatchString(command)
		}
		return hasSetCommand(command)
	})
}

func hasSetCommand(line string) bool {
	return strings.Contains(line, "nv") && (setCommand.MatchString(line) || laterSetCommand.MatchString(line))
}

// ScriptHostname gives the last name that a script sets, else the one in its prompts.
func ScriptHostname(f *source.File) string {
	set, prompted := "", ""
	for _, line := range f.Lines {
		host, command, _ := CutPrompt(line)
		if host != "" && host != "cumulus" && host != "switch" {
			prompted = host
		}
		if !strings.Contains(command, "hostname") {
			continue
		}
		if m := scriptHostname.FindStringSubmatch(command); m != nil {
			set = m[1]
		}
	}
	if set != "" {
		return set
	}
	return prompted
}

// ReadScript applies a file of commands. In a pasted session, a line with no prompt is the output of a command,
// unless it is itself `nv set`.
func (t *Tree) ReadScript(f *source.File) {
	inSession, runner := false, newRunner(t)
	for i := 0; i < len(f.Lines); i++ {
		pos := f.Pos(i + 1)
		_, text, prompted := CutPrompt(pos.Text)
		inSession = inSession || prompted
		if !prompted && !setCommand.MatchString(text) && (inSession || isLoginBanner(f.Lines, i)) {
			t.checkOutput(pos)
			continue
		}
		if !inSession && strings.HasPrefix(text, "exit") && exitCommand.MatchString(text) && slices.ContainsFunc(f.Lines[i:], hasSetCommand) {
			t.log.Unread(pos, "the script ends here, so the commands below may never have run; remove them, or this line")
		}
		if runner.runPlain(pos, text) {
			continue
		}
		statement, more := continued(text, f.Lines[i+1:], inSession)
		if !inSession && opensBlock.MatchString(statement) {
			runner.runFrom(f, i+1)
			return
		}
		runner.runText(pos, statement)
		i += more
	}
}

// DoubtUnapplied is for a session beside a saved config. What it set after its last `nv config apply` is only pending.
func (t *Tree) DoubtUnapplied(f *source.File) {
	for i, line := range slices.Backward(f.Lines) {
		switch _, text, prompted := CutPrompt(line); {
		case !prompted:
		case strings.Contains(text, "config apply"):
			return
		case hasSetCommand(text):
			t.log.Unread(f.Pos(i+1), "no `nv config apply` follows this command; give sluice the output of `nv config show -r applied` instead")
			return
		}
	}
}

// isLoginBanner says that the first prompt of a session comes soon after line i, with no command between.
func isLoginBanner(lines []string, i int) bool {
	const longestBanner = 100
	for _, line := range lines[i:min(i+longestBanner, len(lines))] {
		if IsPrompt(line) {
			return true
		}
		if hasSetCommand(line) {
			return false
		}
	}
	return false
}

// checkOutput notices the switch refusing something, since what the session typed is then not what it runs.
func (t *Tree) checkOutput(pos diag.Pos) {
	for _, refusal := range []string{"Error:", "Invalid config", "Invalid Command", "Unable to reload"} {
		if strings.HasPrefix(strings.TrimSpace(pos.Text), refusal) {
			t.log.Unread(pos, "the switch refused a command of this session; give sluice the output of `nv config show` instead")
		}
	}
}

// Command applies one line as if typed.
func (t *Tree) Command(line diag.Pos) {
	_, text, _ := CutPrompt(line.Text)
	runner := newRunner(t)
	if !runner.runPlain(line, text) {
		runner.runText(line, text)
	}
}
