package shell

import (
	"maps"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

func (in *Interpreter) block(list []*syntax.Stmt) (printed string) {
	for _, s := range list {
		printed = in.statement(s)
	}
	if len(list) != 1 {
		return Unknown
	}
	return printed
}

// maybe follows what may or may not run.
func (in *Interpreter) maybe(run func()) {
	outer := in.conditional
	in.conditional = true
	run()
	in.conditional = outer
}

func (in *Interpreter) uncertain() bool { return in.conditional || in.mayLeave || in.mayHaveEnded }

// subshell follows what changes the machine as any other commands do, but not the shell.
func (in *Interpreter) subshell(run func()) {
	outer := in.scope
	in.variables, in.shadowed = maps.Clone(in.variables), nil
	in.steps += len(in.variables) / bytesPerStep
	run()
	in.scope = outer
}

// proceeds counts a step, and reports the one that passes a limit.
func (in *Interpreter) proceeds() bool {
	in.steps++
	if !in.spent && (in.steps > maxSteps || in.depth > maxDepth) {
		in.spent = true
		in.handler.Lost(in.pos, "the script loops or nests too much to be followed from here; write out the commands that it runs")
	}
	return !in.spent && in.leaving == ""
}

// statement follows one statement, and gives what it prints.
func (in *Interpreter) statement(s *syntax.Stmt) string {
	outerPos, outerInput := in.pos, in.input
	in.pos = in.script.at(int(s.Pos().Line()))
	in.depth++
	defer func() { in.depth, in.pos, in.input = in.depth-1, outerPos, outerInput }()
	if !in.proceeds() {
		return Unknown
	}
	r := in.redirect(s.Redirs)
	var printed string
	call, isCall := s.Cmd.(*syntax.CallExpr)
	if isCall {
		printed = in.simple(call, &r)
	} else {
		printed = in.compound(s.Cmd)
	}
	for _, w := range append(r.others, r.output) {
		if w.file != "" {
			in.handler.Run(in.command([]string{":"}, w))
		}
	}
	if r.diverted {
		return Unknown
	}
	return printed
}

func (in *Interpreter) compound(command syntax.Command) (printed string) {
	printed = Unknown
	switch c := command.(type) {
	case nil:
	case *syntax.BinaryCmd:
		printed = in.binary(c)
	case *syntax.Block:
		printed = in.block(c.Stmts)
	case *syntax.Subshell:
		in.subshell(func() { printed = in.block(c.Stmts) })
	case *syntax.IfClause:
		in.block(c.Cond)
		in.branch(slices.ContainsFunc(c.Cond, compares), func() {
			in.block(c.Then)
			for branch := c.Else; branch != nil; branch = branch.Else {
				in.block(slices.Concat(branch.Cond, branch.Then))
			}
		})
	case *syntax.CaseClause:
		in.caseClause(c)
	case *syntax.WhileClause:
		in.forgetAssigned(c)
		in.block(c.Cond)
		in.maybe(func() { in.iterate(c.Do) })
	case *syntax.ForClause:
		in.forLoop(c)
	case *syntax.FuncDecl:
		if c.Name != nil {
			in.functions[c.Name.Value] = function{c.Body, in.script}
		}
	case *syntax.DeclClause:
		in.declare(c)
	case *syntax.TimeClause:
		if c.Stmt != nil {
			printed = in.statement(c.Stmt)
		}
	case *syntax.CoprocClause:
		in.statement(c.Stmt)
	case *syntax.TestClause, *syntax.ArithmCmd, *syntax.LetClause:
		in.substitutions(c)
		in.forgetAssigned(c)
	default:
		in.handler.Lost(in.pos, notShell)
	}
	return printed
}

func (in *Interpreter) binary(c *syntax.BinaryCmd) string {
	in.depth-- // a long chain is no deep nesting
	defer func() { in.depth++ }()
	if c.Op == syntax.Pipe || c.Op == syntax.PipeAll {
		piped, printed := Unknown, Unknown
		in.subshell(func() { piped = in.statement(c.X) })
		in.subshell(func() {
			in.input = piped
			printed = in.statement(c.Y)
		})
		return printed
	}
	in.statement(c.X)
	switch {
	case c.Op == syntax.OrStmt && isFileTest(c.X) && programOf(c.Y) == "continue": // it skips only a pattern that matched no file
	case c.Op == syntax.OrStmt || in.isTest(c.X):
		in.branch(compares(c.X), func() { in.statement(c.Y) })
	default:
		in.statement(c.Y)
	}
	return Unknown
}

func programOf(s *syntax.Stmt) string {
	call, ok := s.Cmd.(*syntax.CallExpr)
	if !ok || len(call.Args) == 0 {
		return ""
	}
	return call.Args[0].Lit()
}

var (
	tests     = strings.Fields("[ test grep egrep fgrep false which command type hash pgrep pidof cmp diff ping ls stat")
	fileTests = []string{"-e", "-d", "-f"}
)

// isTest tells a command that is run for its status from one that is expected to succeed.
func (in *Interpreter) isTest(s *syntax.Stmt) bool {
	switch c := s.Cmd.(type) {
	case *syntax.BinaryCmd:
		return s.Negated || in.isTest(c.Y) || c.Op == syntax.AndStmt && in.isTest(c.X)
	case *syntax.CallExpr:
		_, isFunction := in.functions[programOf(s)]
		return s.Negated || isFunction || slices.Contains(tests, programOf(s))
	case *syntax.Block:
		return s.Negated || slices.ContainsFunc(c.Stmts, in.isTest)
	case *syntax.Subshell:
		return s.Negated || slices.ContainsFunc(c.Stmts, in.isTest)
	case *syntax.DeclClause:
		return s.Negated
	}
	return true
}

func isFileTest(s *syntax.Stmt) bool {
	switch c := s.Cmd.(type) {
	case *syntax.CallExpr:
		return len(c.Args) > 2 && len(c.Args) < 5 && slices.Contains(fileTests, c.Args[1].Lit())
	case *syntax.TestClause:
		test, ok := c.X.(*syntax.UnaryTest)
		return ok && slices.Contains(fileTests, test.Op.String())
	}
	return false
}

// iterate follows a loop's body once, and tells whether the loop goes on.
func (in *Interpreter) iterate(body []*syntax.Stmt) bool {
	outer := in.mayLeave
	in.block(body)
	left := in.leaving
	if left == "break" || left == "continue" {
		in.leaving = ""
	}
	in.mayLeave = outer
	return left != "break" && in.proceeds()
}

func (in *Interpreter) forLoop(c *syntax.ForClause) {
	switch loop := c.Loop.(type) {
	case *syntax.WordIter:
		values := in.get("@").List
		if loop.InPos.IsValid() {
			values = in.fields(loop.Items)
		}
		outer := in.conditional
		in.conditional = outer || c.Select || breaks(c)
		for _, value := range values {
			in.Set(loop.Name.Value, value)
			if !in.iterate(c.Do) {
				break
			}
		}
		in.conditional = outer
	case *syntax.CStyleLoop:
		in.countedLoop(c, loop)
	}
}

func (in *Interpreter) countedLoop(c *syntax.ForClause, loop *syntax.CStyleLoop) {
	in.arithmetic(loop.Init)
	for !breaks(c) {
		goesOn, known := in.arithmetic(loop.Cond)
		if !known {
			break
		}
		if goesOn == 0 || !in.iterate(c.Do) {
			return
		}
		in.arithmetic(loop.Post)
	}
	in.forgetAssigned(c)
	in.maybe(func() { in.iterate(c.Do) })
}

// breaks tells whether a loop may end before its last round.
func breaks(c *syntax.ForClause) bool {
	found := false
	syntax.Walk(c, func(node syntax.Node) bool {
		s, ok := node.(*syntax.Stmt)
		found = found || ok && programOf(s) == "break"
		return !found
	})
	return found
}
