package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// branch follows what runs under a condition. One that chooses, by comparing values, may well end the script early.
// Others only ask whether a file or a tool is there, which it is taken to be.
func (in *Interpreter) branch(chooses bool, run func()) {
	outer := in.chosen
	in.chosen = outer || chooses
	in.maybe(run)
	in.chosen = outer
}

var comparisons = strings.Fields("= == != =~ -eq -ne -lt -le -gt -ge")

// compares passes over tests of a script's arguments, which lead to its usage.
func compares(s *syntax.Stmt) bool {
	found, ofArguments := false, false
	syntax.Walk(s, func(node syntax.Node) bool {
		switch n := node.(type) {
		case *syntax.BinaryTest:
			found = found || slices.Contains(comparisons, n.Op.String())
		case *syntax.Lit:
			found = found || slices.Contains(comparisons, n.Value)
		case *syntax.ParamExp:
			ofArguments = ofArguments || isArgument(n)
		}
		return true
	})
	return found && !ofArguments
}

func isArgument(p *syntax.ParamExp) bool {
	return slices.Contains([]string{"1", "#", "opt", "OPT"}, nameOf(p))
}

// caseClause takes a script that has a branch for `start`, and no known argument, to have been started.
func (in *Interpreter) caseClause(c *syntax.CaseClause) {
	ofArgument := false
	syntax.Walk(c.Word, func(node syntax.Node) bool {
		p, ok := node.(*syntax.ParamExp)
		ofArgument = ofArgument || ok && isArgument(p)
		return true
	})
	start := slices.IndexFunc(c.Items, func(item *syntax.CaseItem) bool {
		return slices.ContainsFunc(item.Patterns, func(w *syntax.Word) bool { return w.Lit() == "start" })
	})
	if ofArgument && start >= 0 && (in.arguments == nil || slices.Equal(in.arguments, []string{"start"})) {
		in.block(c.Items[start].Stmts)
		return
	}
	in.substitutions(c.Word)
	for _, item := range c.Items {
		in.fields(item.Patterns)
		in.branch(!ofArgument, func() { in.block(item.Stmts) })
	}
}
