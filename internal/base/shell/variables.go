package shell

import (
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// emptyVariable is a name that no script can set.
const emptyVariable = "<empty>"

func text(value string) expand.Variable {
	return expand.Variable{Set: true, Kind: expand.String, Str: value}
}

func list(values ...string) expand.Variable {
	return expand.Variable{Set: true, Kind: expand.Indexed, List: values}
}

func sizeOf(v expand.Variable) int {
	size := len(v.Str)
	for _, element := range v.List {
		size += 1 + len(element)
	}
	return size
}

// An environment shows the variables to package expand.
type environment struct{ in *Interpreter }

func (e environment) Get(name string) expand.Variable { return e.in.get(name) }

func (e environment) Each(func(string, expand.Variable) bool) {}

func (e environment) Set(name string, v expand.Variable) error {
	e.in.store(name, v)
	return nil
}

func (in *Interpreter) isSet(name string) bool {
	n, err := strconv.Atoi(name)
	if err == nil {
		return n > 0 && n <= len(in.arguments)
	}
	_, ok := in.variables[name]
	return ok
}

// get gives Unknown for a variable that the script has not set, since its caller may have.
func (in *Interpreter) get(name string) expand.Variable {
	v, ok := in.variables[name]
	n, notPositional := strconv.Atoi(name)
	switch {
	case name == "IFS" && (!ok || strings.Contains(v.Str, Unknown)), name == emptyVariable:
		return expand.Variable{}
	case ok:
		return v
	case name == "HOME" || strings.HasPrefix(name, "HOME "): // or expand would ask this machine for the user's directory
		return text("~" + strings.TrimSpace(name[len("HOME"):]))
	case (name == "@" || name == "*") && in.arguments == nil:
		return list(Unknown)
	case name == "@" || name == "*":
		return list(in.arguments...)
	case notPositional == nil && n > 0 && n <= len(in.arguments):
		return text(in.arguments[n-1])
	}
	return text(Unknown)
}

// store forgets the value if the change may not happen.
func (in *Interpreter) store(name string, v expand.Variable) {
	old := in.get(name)
	if sizeOf(v) > longestValue || in.uncertain() && (old.Str != v.Str || !slices.Equal(old.List, v.List)) {
		v = text(Unknown)
	}
	in.variables[name] = v
}

func (in *Interpreter) assign(name string, v expand.Variable) {
	if !in.captured {
		in.handler.Assign(in.pos, name, unmarked(v.Str+strings.Join(v.List, " ")), in.uncertain())
	}
	in.store(name, v)
}

func (in *Interpreter) assignment(a *syntax.Assign) {
	name := a.Name.Value
	old := in.get(name)
	switch {
	case a.Index != nil:
		in.substitutions(a)
		in.assign(name, text(Unknown))
	case a.Array != nil:
		var values []string
		if a.Append {
			values = slices.Clone(old.List)
		}
		if a.Append && old.Kind == expand.String {
			values = []string{old.Str}
		}
		for _, element := range a.Array.Elems {
			if element.Index != nil || element.Value == nil {
				in.substitutions(element)
				values = append(values, Unknown)
				continue
			}
			values = append(values, in.fields([]*syntax.Word{element.Value})...)
		}
		in.assign(name, list(values...))
	case a.Append:
		in.assign(name, text(old.String()+in.value(a.Value)))
	default:
		in.assign(name, text(in.value(a.Value)))
	}
}

// declare follows export, local and their kin.
func (in *Interpreter) declare(c *syntax.DeclClause) {
	for _, a := range c.Args {
		if a.Name == nil {
			in.assignWords(in.fields([]*syntax.Word{a.Value}))
			continue
		}
		_, hidden := in.shadowed[a.Name.Value]
		if c.Variant.Value == "local" && in.shadowed != nil && !hidden {
			in.shadowed[a.Name.Value] = in.variables[a.Name.Value]
		}
		if !a.Naked {
			in.assignment(a)
		}
	}
}

// assignWords follows the NAME=VALUE among the arguments of export or env.
func (in *Interpreter) assignWords(words []string) {
	for _, word := range words {
		name, value, ok := strings.Cut(word, "=")
		switch {
		case strings.Contains(name, Unknown):
			in.handler.Lost(in.pos, "which variable this sets is known only when the script runs; write out its name and value")
		case ok:
			in.assign(name, text(value))
		}
	}
}

// restore puts back variables that were saved. One that was not set is the zero Variable.
func (in *Interpreter) restore(saved map[string]expand.Variable) {
	for name, v := range saved {
		in.variables[name] = v
		if !v.Set {
			delete(in.variables, name)
		}
	}
}

// forgetAssigned makes Unknown each variable that something may assign any number of times.
func (in *Interpreter) forgetAssigned(root syntax.Node) {
	syntax.Walk(root, func(node syntax.Node) bool {
		name := assignedBy(node)
		if name != "" {
			in.Set(name, Unknown)
		}
		return true
	})
}

func assignedBy(node syntax.Node) string {
	var target syntax.ArithmExpr
	switch n := node.(type) {
	case *syntax.Assign:
		if n.Name != nil && !n.Naked {
			return n.Name.Value
		}
	case *syntax.UnaryArithm:
		if n.Op == syntax.Inc || n.Op == syntax.Dec {
			target = n.X
		}
	case *syntax.BinaryArithm:
		compares := n.Op == syntax.Eql || n.Op == syntax.Neq || n.Op == syntax.Leq || n.Op == syntax.Geq
		if strings.HasSuffix(n.Op.String(), "=") && !compares {
			target = n.X
		}
	}
	word, ok := target.(*syntax.Word)
	if !ok {
		return ""
	}
	return word.Lit()
}
