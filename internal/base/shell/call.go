package shell

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// simple follows a simple command, and gives what it prints.
func (in *Interpreter) simple(call *syntax.CallExpr, r *redirections) string {
	args := in.fields(call.Args)
	saved := map[string]expand.Variable{}
	for _, a := range call.Assigns {
		saved[a.Name.Value] = in.variables[a.Name.Value]
		in.assignment(a)
	}
	if len(args) == 0 || !in.proceeds() {
		return Unknown
	}
	defer in.restore(saved)
	return in.dispatch(args, r)
}

func (in *Interpreter) command(args []string, w write) Command {
	c := Command{
		Pos: in.pos, Input: unmarked(in.input), Output: unmarked(w.file), Appends: w.appends,
		Conditional: in.uncertain(), Captured: in.captured, Remote: in.remote,
		Selective: isSelective(w.file) || slices.ContainsFunc(args, isSelective),
	}
	for _, arg := range args {
		c.Args = append(c.Args, unmarked(arg))
	}
	return c
}

// fileWriters change the files that their operands name.
var fileWriters = strings.Fields("tee cp mv rm ln touch install")

func (in *Interpreter) dispatch(args []string, r *redirections) string {
	f, isFunction := in.functions[args[0]]
	if isFunction {
		return in.call(f, args[1:])
	}
	args = in.unwrap(args)
	if len(args) == 0 || in.steer(args) || in.include(args) || in.delegate(args, r) {
		return Unknown
	}
	in.noteBuiltin(args)
	if slices.Contains(fileWriters, args[0]) {
		for k, arg := range args[1:] {
			if !strings.HasPrefix(arg, "-") {
				args[k+1] = in.locate(arg)
			}
		}
	}
	c := in.command(args, r.output)
	r.output = write{}
	if args[0] == "seq" && in.captured && c.Output == "" {
		return sequence(args[1:])
	}
	in.handler.Run(c)
	printed := c.Echoed()
	if c.Selective || isSelective(in.input) || selects(args) {
		return strings.ReplaceAll(printed, Unknown, selection)
	}
	return printed
}

func (in *Interpreter) call(f function, args []string) string {
	outer := in.scope
	in.script, in.arguments, in.shadowed = f.script, args, map[string]expand.Variable{}
	printed := in.statement(f.body)
	in.restore(in.shadowed)
	in.script, in.arguments, in.shadowed = outer.script, outer.arguments, outer.shadowed
	in.mayLeave = outer.mayLeave
	if in.leaving == "return" {
		in.leaving = ""
	}
	return printed
}

// steer follows a command that changes only the shell's own course, and tells whether args is one.
func (in *Interpreter) steer(args []string) bool {
	switch program := args[0]; program {
	case "cd", "pushd":
		directory := "~"
		if len(args) > 1 {
			directory = in.locate(args[len(args)-1])
		}
		if in.uncertain() && in.directory != directory && !OrdinaryFile(path.Join(in.directory, "file")) || args[len(args)-1] == "-" {
			directory = Unknown
		}
		in.directory = directory
	case "popd":
		in.directory = ""
	case "exit", "return", "break", "continue":
		switch {
		case !in.uncertain():
			in.leaving = program
		case program == "break" || program == "continue" || program == "return" && in.shadowed != nil && !reportsFailure(args):
			in.mayLeave = true
		case in.chosen && !reportsFailure(args):
			in.mayHaveEnded = true
		}
	case "export":
		in.assignWords(args[1:])
	default:
		return false
	}
	return true
}

// reportsFailure tells a guard such as `|| return 1`, which is taken not to fire.
func reportsFailure(args []string) bool { return len(args) > 1 && args[1] != "0" }

// noteBuiltin follows what a command does to variables and arguments. The handler hears of it too.
func (in *Interpreter) noteBuiltin(args []string) {
	program, operands := args[0], args[1:]
	switch {
	case program == "shift" && len(operands) == 0 && len(in.arguments) > 0 && !in.uncertain() && !slices.Contains(in.arguments, Unknown):
		in.arguments = in.arguments[1:]
	case program == "shift", program == "set" && len(operands) > 0 && (slices.Contains(operands, "--") || !strings.ContainsAny(operands[0], "-+")):
		in.arguments = nil
	case program == "printf" && len(operands) > 1 && operands[0] == "-v":
		in.assign(operands[1], text(Unknown))
	case program == "unset":
		for _, name := range operands {
			if syntax.ValidName(name) {
				in.assign(name, text(""))
			}
		}
	case program == "read" || program == "mapfile" || program == "readarray" || program == "getopts":
		for _, name := range operands {
			if syntax.ValidName(name) {
				in.assign(name, text(Unknown))
			}
		}
	}
}
