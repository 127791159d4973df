package shell

import (
	"path"
	"slices"
	"strings"
)

// A wrapper runs the command that follows its own flags and operands.
type wrapper struct {
	valued   string // the flags that take a value
	operands int
}

var wrappers = map[string]wrapper{
	"sudo":    {valued: "-u -g -p -C -r -t -T -U --user --group"},
	"doas":    {valued: "-u"},
	"env":     {valued: "-u --unset"},
	"exec":    {valued: "-a"},
	"time":    {valued: "-f"},
	"nice":    {valued: "-n"},
	"ionice":  {valued: "-c -n"},
	"stdbuf":  {valued: "-i -o -e"},
	"numactl": {valued: "-N -m -C -i -p"},
	"timeout": {valued: "-s -k --signal --kill-after", operands: 1},
	"taskset": {operands: 1},
	"chrt":    {operands: 1},
	"nohup":   {},
	"setsid":  {},
	"command": {},
	"builtin": {},
}

// afterFlags gives the arguments from the first that is neither a flag nor the value of one.
func afterFlags(args []string, valued string) []string {
	for len(args) > 0 && strings.HasPrefix(args[0], "-") {
		width := 1
		if slices.Contains(strings.Fields(valued), args[0]) {
			width = 2
		}
		args = args[min(width, len(args)):]
	}
	return args
}

// unwrap takes off sudo and the like, and the program's directory.
func (in *Interpreter) unwrap(args []string) []string {
	for len(args) > 0 {
		args[0] = path.Base(args[0])
		w, ok := wrappers[args[0]]
		if !ok || args[0] == "command" && len(args) > 1 && strings.EqualFold(args[1], "-v") {
			break
		}
		rest := afterFlags(args[1:], w.valued)
		if len(rest) == 0 && args[0] == "sudo" && unmarked(in.input) != Unknown {
			return []string{"sh"}
		}
		args = rest[min(w.operands, len(rest)):]
		for ; len(args) > 0 && strings.Contains(args[0], "="); args = args[1:] {
			in.assignWords(args[:1])
		}
	}
	return args
}

const sshValued = "-B -b -c -D -E -e -F -I -i -J -L -l -m -O -o -p -Q -R -S -W -w"

// delegate follows a command that runs a script or another command, and tells whether it could.
func (in *Interpreter) delegate(args []string, r *redirections) bool {
	here := script{in.pos}
	switch args[0] {
	case "sh", "bash", "dash", "ksh", "zsh", "su":
		return in.childShell(args, r)
	case "eval":
		in.followText(here, strings.Join(args[1:], " "))
	case "watch":
		in.subshell(func() { in.followText(here, strings.Join(afterFlags(args[1:], "-n --interval"), " ")) })
	case "trap":
		operands := afterFlags(args[1:], "")
		if len(operands) > 1 {
			in.subshell(func() { in.maybe(func() { in.followText(here, operands[0]) }) })
		}
	case "xargs":
		return in.xargs(args[1:])
	case "ssh":
		return in.ssh(args[1:], r)
	default:
		return false
	}
	return true
}

// include follows a script that is sourced or run, and tells whether Open had it.
func (in *Interpreter) include(args []string) bool {
	sourced := args[0] == "source" || args[0] == "."
	switch {
	case in.Open == nil || in.remote != "":
		return false
	case sourced:
		args = args[1:]
	case args[0] == "sh" || args[0] == "bash":
		args = afterFlags(args[1:], "-c -o")
	case path.Ext(args[0]) != ".sh":
		return false
	}
	if len(args) == 0 {
		return false
	}
	lines := script(in.Open(args[0]))
	if lines == nil {
		return false
	}
	run := func() {
		outer := in.arguments
		if !sourced || len(args) > 1 {
			in.arguments = args[1:]
		}
		in.followText(lines, strings.Join(lines.texts(), "\n"))
		in.arguments = outer
		if in.leaving == "return" {
			in.leaving = ""
		}
	}
	if sourced {
		run()
	} else {
		in.subshell(run)
	}
	return true
}

func isScriptFlag(arg string) bool {
	return strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "--") && strings.HasSuffix(arg, "c")
}

// childShell follows `sh -c SCRIPT NAME ARGUMENTS`, and a shell that reads a known input.
func (in *Interpreter) childShell(args []string, r *redirections) bool {
	flag := slices.IndexFunc(args, isScriptFlag)
	operands := afterFlags(args[1:], "-o -O -euo -eo")
	switch {
	case flag > 0 && flag+1 < len(args) && (args[0] == "su" || len(operands) == len(args)-flag-1):
		in.subshell(func() {
			in.arguments = args[min(flag+3, len(args)):]
			in.followText(script{in.pos}, args[flag+1])
		})
	case unmarked(in.input) != Unknown && (len(operands) == 0 || args[0] == "su" || slices.Contains(args, "-s")):
		in.subshell(func() {
			body, places := in.input, r.document
			if places == nil {
				places = script{in.pos}
			}
			in.input, in.arguments = Unknown, operands
			in.followText(places, body)
		})
	default:
		return false
	}
	return true
}

func (in *Interpreter) ssh(args []string, r *redirections) bool {
	operands := afterFlags(args, sshValued)
	if len(operands) == 0 {
		return false
	}
	command := afterFlags(operands[1:], sshValued)
	if len(command) == 0 && unmarked(in.input) == Unknown {
		return false
	}
	in.subshell(func() {
		clear(in.variables)
		in.remote = operands[0][strings.LastIndex(operands[0], "@")+1:]
		in.conditional, in.directory = true, ""
		if len(command) == 0 {
			in.childShell([]string{"sh"}, r)
			return
		}
		in.followText(script{in.pos}, strings.Join(command, " "))
	})
	return true
}

func (in *Interpreter) xargs(args []string) bool {
	command := afterFlags(args, "-I -n -P -L -d -a -s -E")
	flags := args[:len(args)-len(command)]
	placeholder, oneByOne, items := "", false, in.input
	for k, flag := range flags {
		if k+1 < len(flags) && slices.Contains([]string{"-I", "-n", "-L", "-P"}, flag) {
			flag += flags[k+1]
		}
		switch {
		case flag == "-i":
			placeholder = "{}"
		case strings.HasPrefix(flag, "-I"):
			placeholder = flag[2:]
		case flag == "-n1":
			oneByOne = true
		case strings.HasPrefix(flag, "-") && flag != "-r" && flag != "-t" && !strings.HasPrefix(flag, "-P"):
			items = Unknown
		}
	}
	if len(command) == 0 {
		return true // it echoes
	}
	batches := []string{items}
	switch {
	case placeholder != "":
		batches = strings.Split(items, "\n")
	case oneByOne:
		batches = strings.Fields(items)
	}
	for _, batch := range batches {
		words := slices.Concat(command, strings.Fields(batch))
		if placeholder != "" {
			words = slices.Clone(command)
			for k := range words {
				words[k] = in.bounded(strings.ReplaceAll(words[k], placeholder, batch[:min(len(batch), longestRange)]), nil)
			}
		}
		in.depth++
		if in.proceeds() {
			in.subshell(func() {
				in.input = Unknown
				in.dispatch(words, &redirections{})
			})
		}
		in.depth--
	}
	return true
}
