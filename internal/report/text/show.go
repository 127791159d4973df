package text

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/sluice-fabric/sluice/internal/base/diag"
	"github.com/sluice-fabric/sluice/internal/base/lists"
	"github.com/sluice-fabric/sluice/internal/base/prose"
	"github.com/sluice-fabric/sluice/internal/base/table"
	"github.com/sluice-fabric/sluice/internal/model"
	"github.com/sluice-fabric/sluice/internal/report"
)

// Show prints each device's ports, interfaces and effective settings.
func Show(w io.Writer, s *report.Shown) {
	for i, d := range s.Devices {
		if i > 0 {
			fmt.Fprintln(w)
		}
		fmt.Fprintf(w, "%s: %s %s, from %s\n", diag.Printable(d.Name), d.OS, d.Kind, diag.Printable(report.PlaceOf(d.Origin)))
		writePorts(w, &d)
		writeInterfaces(w, &d)
		writeSettings(w, &d)
	}
	writeUnread(w, s.Unread, len(s.Unread))
	writeUndefined(w, s.Undefined)
}

// writeSection prints a table under a heading, unless it has no rows.
func writeSection(w io.Writer, heading string, columns []string, rows [][]string) {
	if len(rows) == 0 {
		return
	}
	fmt.Fprintf(w, "\n%s\n", heading)
	if columns != nil {
		rows = slices.Insert(rows, 0, columns)
	}
	table.Write(w, rows)
}

func writePorts(w io.Writer, d *report.ShownDevice) {
	var rows [][]string
	var idle []string
	for _, p := range d.Ports {
		if p.Peer == "" {
			idle = append(idle, p.Name)
			continue
		}
		row := []string{p.Name, p.Peer, fmt.Sprintf("%gG", p.SpeedGbps), ""}
		if p.InfiniBand != nil {
			row[2] = p.InfiniBand.Rate
		}
		if !p.Up {
			row[2] += ", down"
		}
		if x := p.DCBX; x != nil {
			row[3] = fmt.Sprintf("DCBX %s: PFC %s, configured %s; %s", x.Outcome, orNone(prose.FoldNumbers(p.Lossless)), orNone(prose.FoldNumbers(x.Configured)), x.Reason)
		}
		rows = append(rows, row)
	}
	if len(idle) > 0 {
		rows = append(rows, []string{prose.FoldNames(idle), "no cable"})
	}
	writeSection(w, "Ports", nil, rows)
}

func orNone(text string) string {
	if text == "" {
		return "none"
	}
	return text
}

func writeInterfaces(w io.Writer, d *report.ShownDevice) {
	var alike rowFolder
	for _, i := range d.Interfaces {
		if summary := interfaceSummary(&i); summary != "" {
			alike.add(i.Name, summary)
		}
	}
	writeSection(w, "Interfaces", nil, alike.table())
	var control [][]string
	if len(d.ControlACLs) > 0 {
		control = append(control, []string{"ACLs", strings.Join(d.ControlACLs, ", ")})
	}
	if len(d.Passwords) > 0 {
		control = append(control, []string{"BGP password", prose.FoldNames(d.Passwords)})
	}
	writeSection(w, "Control plane", nil, control)
}

func writeSettings(w io.Writer, d *report.ShownDevice) {
	var rows [][]string
	// Ports that have one value, each from a line of its own, share a row.
	alike := lists.GroupBy(d.Settings, func(k int) string {
		s := d.Settings[k]
		if !s.Origin.InFile() || len(s.Ports) == 0 {
			return fmt.Sprint(k)
		}
		return fmt.Sprintln(s.Key, s.Indexes, s.Value, s.Origin.Pos.File)
	})
	for _, settings := range alike {
		first, names := settings[0], []string{}
		for _, s := range settings {
			names = append(names, s.Ports...)
		}
		ports, from := prose.FoldNames(names), report.OriginText(first.Origin)
		if len(names) == len(d.Ports) && len(names) > 1 {
			ports = "all"
		}
		if len(settings) > 1 {
			from += " (and " + prose.Counted(len(settings)-1, "like line") + ")"
		}
		rows = append(rows, []string{prose.IndexedKey(first.Key, first.Indexes), first.Value, ports, from})
	}
	columns := []string{"KEY", "VALUE", "PORTS", "FROM"}
	if len(d.Ports) == 1 {
		columns = slices.Delete(columns, 2, 3)
		for i := range rows {
			rows[i] = slices.Delete(rows[i], 2, 3)
		}
	}
	writeSection(w, "Settings, with the group, queue or map entry in brackets", columns, rows)
}

// writeUnread prints the lines that matter first, and at most so many.
func writeUnread(w io.Writer, lines []model.UnreadLine, most int) {
	var matter, harmless [][]string
	for _, line := range lines {
		row := []string{line.Pos.At(0).String(), strings.TrimSpace(line.Pos.Text), "(" + line.Why + ")"}
		if line.Matters {
			matter = append(matter, row)
		} else {
			harmless = append(harmless, row)
		}
	}
	writeSection(w, "Unread lines that could affect forwarding or QoS", nil, FirstRows(matter, most))
	writeSection(w, "Unread lines that cannot", nil, FirstRows(harmless, most))
}

func FirstRows(rows [][]string, most int) [][]string {
	if len(rows) <= most+1 {
		return rows
	}
	return append(rows[:most:most], []string{fmt.Sprintf("and %s more", prose.Grouped(len(rows)-most))})
}

func writeUndefined(w io.Writer, references []report.ShownReference) {
	var rows [][]string
	for _, r := range references {
		rows = append(rows, []string{fmt.Sprintf("%s:%d", r.File, r.Line), r.Kind + " " + r.Name})
	}
	writeSection(w, "Named but not defined", nil, rows)
}

// interfaceSummary says what the interface does, or gives "" for a port with nothing on it.
func interfaceSummary(i *report.ShownInterface) string {
	var parts []string
	add := func(label, value string) {
		if value != "" {
			parts = append(parts, strings.TrimSpace(label+" "+value))
		}
	}
	add("bond of", prose.FoldNames(i.Members))
	if i.VLAN != nil {
		add("VLAN", fmt.Sprint(*i.VLAN))
	}
	if i.PVID != 0 {
		add("untagged VLAN", fmt.Sprint(i.PVID))
	}
	add("tagged", i.Tagged)
	add("VRF", i.VRF)
	add("", strings.Join(i.Addresses, " "))
	add("virtual", strings.Join(i.Virtual, " "))
	add("gateway", strings.Join(i.Gateways, " "))
	add("FEC", i.FEC)
	add("mode", i.LACP)
	if i.LACPFallback {
		add("", "LACP fallback")
	}
	if i.BPDUGuard {
		add("", "BPDU guard")
	}
	add("OSPF authentication", i.OSPFAuthentication)
	add("inbound", strings.Join(i.ACLsIn, " and "))
	add("outbound", strings.Join(i.ACLsOut, " and "))
	if i.Down {
		add("", "shut down")
	}
	return strings.Join(parts, ", ")
}
