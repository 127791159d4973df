package host

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sluice-fabric/sluice/internal/base/shell"
)

// listsAllAddresses knows an `ip addr` that no family, selector or pipe narrows.
func listsAllAddresses(c shell.Command) bool {
	object, _, words, _, ok := ipArguments(c.Args[1:])
	isNarrowed := slices.ContainsFunc(c.Args, func(arg string) bool { return slices.Contains([]string{"-4", "-6", "-f", "-family"}, arg) })
	return c.Args[0] == "ip" && ok && abbreviates(object, "address") && c.LooksOnly() && !isNarrowed && !strings.Contains(c.Pos.Text, "|") &&
		(len(words) < 2 || len(words) == 2 && words[0] == "dev")
}

func (t *transcript) beginAddresses() {
	for _, a := range t.link.Addresses {
		if t.listsAddresses && a.Origin.InFile() && a.Origin.Pos.File != t.pos.File {
			t.unshown = append(t.unshown, a)
		}
	}
}

// endAddresses doubts those that the host's files set, and that it does not have.
func (t *transcript) endAddresses() {
	for _, a := range t.unshown {
		t.unreadOn(a.Origin.Pos, t.link.Name, fmt.Sprintf("`ip addr` in %s does not show %v on %s; apply this file, or correct it", t.pos.File, a.Value, t.link.Name))
	}
	t.unshown = nil
}
