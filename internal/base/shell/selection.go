package shell

import (
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// An Unknown usually stands for each of a kind, as the variable of a loop over all ports does. This mark follows one
// that may stand for only some, or for none. Handlers never see it; they get Command.Selective.
const (
	selectiveMark = "\uE001"
	selection     = Unknown + selectiveMark
)

// hookVariable is the one that ifupdown gives its hooks, once for each interface.
const hookVariable = "IFACE"

func isSelective(text string) bool { return strings.Contains(text, selectiveMark) }

func unmarked(text string) string { return strings.ReplaceAll(text, selectiveMark, "") }

// isNeverSet finds a name that may be a slip, and would then expand to nothing.
func (in *Interpreter) isNeverSet(name string) bool {
	return syntax.ValidName(name) && !in.isSet(name) && name != hookVariable && in.get(name).Str == Unknown
}

var (
	driverName = regexp.MustCompile(`(?i)mlx[45](_core|_ib)?($|[^_\w]|_$|_[^0-9])|15b3|14e4|docker0|virbr0`)
	pastHeader = regexp.MustCompile(`^(-n)?\+\d$`)
)

// selects says that a filter picks out lines by their place, or by the name of one device.
func selects(args []string) bool {
	namesDevice := func(arg string) bool {
		return !strings.HasPrefix(arg, "-") && strings.ContainsAny(driverName.ReplaceAllString(strings.ReplaceAll(arg, "0-9", ""), ""), "0123456789")
	}
	switch args[0] {
	case "head":
		return true
	case "tail":
		return !slices.ContainsFunc(args, pastHeader.MatchString)
	case "grep", "egrep", "fgrep":
		return slices.ContainsFunc(args[1:], namesDevice)
	}
	return false
}
