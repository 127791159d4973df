package shell

import (
	"io"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

const (
	longestValue = 1 << 16
	longestRange = 1024
)

// config has no ReadDir, so a pattern stays as it is written.
func (in *Interpreter) config() *expand.Config {
	return &expand.Config{Env: environment{in}, ExtGlob: true, CmdSubst: func(w io.Writer, c *syntax.CmdSubst) error {
		_, err := io.WriteString(w, in.capture(c.Stmts))
		return err
	}}
}

// fields expands words as the shell does before it runs a command.
func (in *Interpreter) fields(words []*syntax.Word) []string {
	var fields []string
	for _, word := range words {
		if in.steps > maxSteps {
			return append(fields, Unknown)
		}
		for field, err := range expand.FieldsSeq(in.config(), in.masked(word)) {
			in.steps += 1 + len(field)/bytesPerStep
			if err != nil || len(field) > longestValue || in.steps > maxSteps {
				fields = append(fields, Unknown)
				break
			}
			fields = append(fields, field)
		}
	}
	return fields
}

// value expands a word without splitting it.
func (in *Interpreter) value(word *syntax.Word) string {
	if word == nil {
		return ""
	}
	return in.bounded(expand.Literal(in.config(), in.masked(word)))
}

func (in *Interpreter) document(word *syntax.Word) string {
	return in.bounded(expand.Document(in.config(), in.masked(word)))
}

func (in *Interpreter) bounded(value string, err error) string {
	in.steps += len(value) / bytesPerStep
	if err != nil || len(value) > longestValue {
		return Unknown
	}
	return value
}

// masked puts Unknown for each part of a word that is computed from something unknown.
func (in *Interpreter) masked(word *syntax.Word) *syntax.Word {
	return &syntax.Word{Parts: in.maskedParts(word.Parts)}
}

func (in *Interpreter) maskedParts(parts []syntax.WordPart) []syntax.WordPart {
	parts = slices.Clone(parts)
	for i, part := range parts {
		parts[i] = in.maskedPart(part)
	}
	return parts
}

func (in *Interpreter) maskedPart(part syntax.WordPart) syntax.WordPart {
	unknown := &syntax.Lit{Value: Unknown}
	switch p := part.(type) {
	case *syntax.DblQuoted:
		return &syntax.DblQuoted{Parts: in.maskedParts(p.Parts)}
	case *syntax.ProcSubst:
		in.capture(p.Stmts)
		return unknown
	case *syntax.ArithmExp:
		n, known := in.arithmetic(p.X)
		if !known {
			return unknown
		}
		return &syntax.Lit{Value: strconv.Itoa(n)}
	case *syntax.ParamExp:
		in.steps += sizeOf(in.get(nameOf(p))) / bytesPerStep
		if hasDefault(p) && !in.isSet(nameOf(p)) {
			value := in.value(p.Exp.Word)
			if p.Exp.Op == syntax.AssignUnset || p.Exp.Op == syntax.AssignUnsetOrNull {
				in.assign(nameOf(p), text(value))
			}
			return literalParameter(value)
		}
		if isPlain(p) && in.isNeverSet(nameOf(p)) {
			return &syntax.Lit{Value: selection}
		}
		if in.steps > maxSteps || !isPlain(p) && !in.computable(p) {
			in.substitutions(p)
			return unknown
		}
	}
	return part
}

// literalParameter gives a part that splits into fields as a variable with that value does.
func literalParameter(value string) syntax.WordPart {
	word := &syntax.Word{Parts: []syntax.WordPart{&syntax.SglQuoted{Value: value}}}
	return &syntax.ParamExp{Param: &syntax.Lit{Value: emptyVariable}, Exp: &syntax.Expansion{Op: syntax.DefaultUnsetOrNull, Word: word}}
}

func nameOf(p *syntax.ParamExp) string {
	if p.Param == nil {
		return ""
	}
	return p.Param.Value
}

func hasDefault(p *syntax.ParamExp) bool {
	defaults := []syntax.ParExpOperator{syntax.DefaultUnset, syntax.DefaultUnsetOrNull, syntax.AssignUnset, syntax.AssignUnsetOrNull}
	return p.Exp != nil && !p.Excl && slices.Contains(defaults, p.Exp.Op)
}

// isPlain is true of $x and ${x[@]}, which give a value as it is.
func isPlain(p *syntax.ParamExp) bool {
	index, _ := p.Index.(*syntax.Word)
	whole := p.Index == nil || index != nil && (index.Lit() == "@" || index.Lit() == "*")
	return whole && !p.Excl && !p.Length && p.Slice == nil && p.Repl == nil && p.Exp == nil
}

// computable tells whether everything that an expression reads is known, and small.
func (in *Interpreter) computable(expression syntax.Node) bool {
	ok := true
	known := func(name string) bool {
		v := in.get(name)
		return sizeOf(v) <= longestRange && !strings.Contains(v.Str+strings.Join(v.List, ""), Unknown)
	}
	syntax.Walk(expression, func(node syntax.Node) bool {
		switch n := node.(type) {
		case *syntax.CmdSubst, *syntax.ProcSubst:
			ok = false
		case *syntax.Lit:
			ok = ok && len(n.Value) <= longestRange && !strings.Contains(n.Value, Unknown)
		case *syntax.ArithmExp:
			ok = ok && in.numeric(n.X)
		case *syntax.ParamExp:
			indirect := n.Excl && n.Index == nil
			transforms := n.Exp != nil && n.Exp.Op == syntax.OtherParamOps
			nested := n != expression && n.Repl != nil // replacements within replacements grow without bound
			ok = ok && known(nameOf(n)) && !indirect && !transforms && !nested && (isPlain(n) || in.numeric(n.Index))
			ok = ok && (n.Slice == nil || in.numeric(n.Slice.Offset) && in.numeric(n.Slice.Length))
		}
		return ok
	})
	return ok
}

// numeric tells whether each operand of an arithmetic expression is known.
func (in *Interpreter) numeric(expression syntax.ArithmExpr) bool {
	switch e := expression.(type) {
	case nil:
		return true
	case *syntax.ParenArithm:
		return in.numeric(e.X)
	case *syntax.UnaryArithm:
		return in.numeric(e.X) && (e.Op != syntax.Inc && e.Op != syntax.Dec || assignedBy(e) != "")
	case *syntax.BinaryArithm:
		if e.Op == syntax.Assgn {
			return assignedBy(e) != "" && in.numeric(e.Y)
		}
		return in.numeric(e.X) && in.numeric(e.Y)
	case *syntax.Word:
		in.steps++
		if in.steps > maxSteps || !in.computable(e) {
			return false
		}
		operand := in.value(e)
		if syntax.ValidName(operand) {
			operand = in.get(operand).String()
		}
		_, err := strconv.ParseInt(operand, 0, 64)
		return err == nil || operand == "@" || operand == "*"
	}
	return false
}

func (in *Interpreter) arithmetic(expression syntax.ArithmExpr) (n int, known bool) {
	if expression == nil {
		return 0, false
	}
	if !in.numeric(expression) {
		in.substitutions(expression)
		in.forgetAssigned(expression)
		return 0, false
	}
	n, err := expand.Arithm(in.config(), expression)
	return n, err == nil
}

// substitutions follows the commands within something whose value is not needed.
func (in *Interpreter) substitutions(root syntax.Node) {
	syntax.Walk(root, func(node syntax.Node) bool {
		switch n := node.(type) {
		case *syntax.CmdSubst:
			in.capture(n.Stmts)
		case *syntax.ProcSubst:
			in.capture(n.Stmts)
		default:
			return true
		}
		return false
	})
}

// capture follows the commands of a $(...), and gives what they print.
func (in *Interpreter) capture(list []*syntax.Stmt) (printed string) {
	in.subshell(func() {
		in.captured, in.input = true, Unknown
		printed = in.block(list)
	})
	return printed
}

// sequence gives what `seq [FIRST [STEP]] LAST` prints.
func sequence(args []string) string {
	var numbers []int
	for _, arg := range args {
		n, err := strconv.ParseInt(arg, 10, 32)
		if err != nil {
			return Unknown
		}
		numbers = append(numbers, int(n))
	}
	first, step := 1, 1
	switch len(numbers) {
	case 1:
	case 2:
		first = numbers[0]
	case 3:
		first, step = numbers[0], numbers[1]
	default:
		return Unknown
	}
	last := numbers[len(numbers)-1]
	if step < 1 || last < first || (last-first)/step >= longestRange {
		return Unknown
	}
	var lines []string
	for n := first; n <= last; n += step {
		lines = append(lines, strconv.Itoa(n))
	}
	return strings.Join(lines, "\n")
}
