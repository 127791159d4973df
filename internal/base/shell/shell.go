// Package shell follows a shell script far enough to list the commands that it would run. It runs nothing and opens no file.
// What it cannot work out it marks, and never guesses.
package shell

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/sluice-fabric/sluice/internal/base/diag"
)

// Unknown stands, within a word, for what only running the script would tell: an argument, or a command's output.
// It is a private-use character, so it survives being parsed again by `eval` or `sh -c`.
const Unknown = "\uE000"

const (
	maxSteps     = 200_000
	bytesPerStep = 64
	maxDepth     = 64
)

// A Command is a simple command with its variables expanded, and without sudo and the like.
// A write that belongs to no one command, such as a loop's output or `2>file`, is the command ":" with that Output.
type Command struct {
	Pos         diag.Pos
	Args        []string // Args[0] is the program, without its directory
	Input       string   // its here-document or what an echo pipes into it, without the last newline; else Unknown
	Output      string   // the file that it writes to, if any
	Appends     bool     // to Output
	Conditional bool     // it may not run, or not on this machine
	Captured    bool     // it stands in $(...)
	Selective   bool     // an Unknown in it comes through a filter such as `head`, or from a variable that nothing sets
	Remote      string   // the machine that ssh runs it on, if any
}

// Echoed gives what the command prints, if it is an echo or a printf or passes on its input, and else Unknown.
func (c Command) Echoed() string {
	program, args := c.Args[0], c.Args[1:]
	switch {
	case program == "tee", program == "cat" && (len(args) == 0 || slices.Equal(args, []string{"-"})):
		return c.Input
	case program == "echo":
		return echo(args)
	case program == "printf" && len(args) > 0:
		return printf(args[0], args[1:])
	}
	return Unknown
}

var (
	echoFlag  = regexp.MustCompile(`^-[neE]+$`)
	wideField = regexp.MustCompile(`%[-+ ]?\d{4}`)
)

func echo(args []string) string {
	escapes := false
	for ; len(args) > 0 && echoFlag.MatchString(args[0]); args = args[1:] {
		escapes = escapes || strings.Contains(args[0], "e")
	}
	text := strings.Join(args, " ")
	if escapes {
		return printf("%b", []string{text})
	}
	return text
}

func printf(format string, args []string) string {
	unknownArgument := strings.Contains(strings.Join(args, ""), Unknown)
	if wideField.MatchString(format) || unknownArgument && strings.Count(format, "%") != strings.Count(format, "%s") {
		return Unknown
	}
	var out strings.Builder
	for {
		text, used, err := expand.Format(&expand.Config{}, format, args)
		if err != nil || out.Len() > longestValue {
			return Unknown
		}
		out.WriteString(text)
		args = args[used:]
		if used == 0 || len(args) == 0 {
			return strings.TrimSuffix(out.String(), "\n")
		}
	}
}

// A Handler hears what a script does.
type Handler interface {
	Run(c Command)
	Assign(pos diag.Pos, name, value string, conditional bool)
	// Lost reports a line that could not be followed.
	Lost(pos diag.Pos, why string)
}

// An Interpreter keeps variables and functions from one call to the next, as a terminal session does.
type Interpreter struct {
	// Open, if set, gives the lines of a script that another sources or runs, or nil if it has none of that name.
	Open func(name string) []diag.Pos

	handler   Handler
	functions map[string]function
	steps     int
	depth     int
	spent     bool     // the limit of steps or depth was reached, and reported
	pos       diag.Pos // of the statement that is running
	scope
}

// A scope is what a subshell may change without its parent seeing it.
type scope struct {
	script      script
	variables   map[string]expand.Variable
	shadowed    map[string]expand.Variable // what the running function's local variables hide
	arguments   []string                   // of the running function, after its name; nil if they are unknown
	directory   string                     // where the last cd went
	input       string
	remote      string
	conditional bool
	chosen      bool // the condition compares values
	captured    bool
	leaving     string // exit, return, break or continue, while it skips statements
	mayLeave    bool   // a break, continue or return may have skipped the rest of the loop or function
	// mayHaveEnded says that an exit may have skipped the rest of the script.
	mayHaveEnded bool
}

type function struct {
	body   *syntax.Stmt
	script script
}

func New(h Handler) *Interpreter {
	return &Interpreter{handler: h, functions: map[string]function{}, scope: scope{variables: map[string]expand.Variable{}, input: Unknown}}
}

// Set gives a variable a value.
func (in *Interpreter) Set(name, value string) { in.variables[name] = text(value) }

// RunScript follows the Text of the lines as one script.
func (in *Interpreter) RunScript(lines []diag.Pos) { in.start(lines, script(lines).texts()) }

// RunLine follows a script that is part of the line at pos, such as what was typed at a prompt.
func (in *Interpreter) RunLine(pos diag.Pos, script string) {
	in.start([]diag.Pos{pos}, strings.Split(script, "\n"))
}

// start allows for the script's own length, so that only loops and calls use up the steps.
func (in *Interpreter) start(s script, texts []string) {
	for _, line := range texts {
		in.steps -= 2 + len(line)/2
	}
	in.leaving, in.spent, in.mayHaveEnded = "", false, false
	in.follow(s, texts)
}

var shebang = regexp.MustCompile(`^#!.*\b(ba|da|k|z)?sh\b`)

// IsScript goes by a file's first line, or else by its name.
func IsScript(name, text string) bool {
	if strings.HasPrefix(text, "#!") {
		return shebang.MatchString(text)
	}
	return path.Ext(name) == ".sh" || path.Ext(name) == ".bash"
}
