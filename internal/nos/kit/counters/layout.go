// Package counters reads what show commands print, by patterns that look like the output itself.
//
// A pattern is words, which must stand side by side somewhere in a line. Colons, commas, bars and brackets count as spaces.
//
//	^ and $            the start and the end of the line
//	<rx-packets>       a count, by the name of its observed.Counter; "N/A" and "-" match, and give no reading
//	<pause-rx/queue>   eight of them, one for each priority, queue or group
//	<port>             the port that this and the following counts are of
//	<queue>            likewise the lane, as 3 or UC3; also <priority>, <group> and <port:queue>
//	<_>                any word
package counters

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/sluice-fabric/sluice/internal/telemetry/observed"
)

// A Layout is how one system prints its counters.
type Layout struct {
	// Command matches a command that prints counters, and nothing that a config says.
	Command *regexp.Regexp
	// Signs are texts of which a file with counters has at least one.
	Signs []string
	// Advice has the commands to ask a user for.
	Advice observed.Commands

	Lines  []Line
	Tables []Table
	// Columns is for tables whose headings are single words, in any order. It gives the pattern of each heading's cells.
	// The first heading must be among them, and so must one of counts.
	Columns map[string]string

	compile sync.Once
	index
}

// A Line is a pattern for any line, the command's own included.
type Line struct {
	Pattern string
	// In limits it to the section that an earlier line Opens. A new port ends the section.
	In, Opens string
	// Its counts are of Lane, unless it names a lane itself, or is InLane: in the one that an earlier line has named.
	Lane   observed.Lane
	InLane bool
	// Ends says that what follows is of no port, or of no lane that sluice knows.
	EndsPort, EndsLane bool
	// EveryPort says that what follows is of all the switch's ports.
	EveryPort bool
}

// A Table has its Rows tried in order, from its Heading to the next line of words alone.
type Table struct {
	In, Heading string
	Rows        []string
	// Sparse tables leave out the rows that would be all 0.
	Sparse bool
}

// NetstatColumns are those of `netstat -i`, which several systems have taken over.
func NetstatColumns(more map[string]string) map[string]string {
	columns := map[string]string{
		"IFACE": "<port>", "Iface": "<port>", "Interface": "<port>",
		"RX_OK": "<rx-packets>", "RX_ERR": "<rx-errors>", "RX_DRP": "<rx-drops>", "TX_OK": "<tx-packets>", "TX_DRP": "<tx-drops>",
	}
	maps.Copy(columns, more)
	return columns
}

// An index has a layout's patterns compiled, by their first plain word.
type index struct {
	byWord map[string][]*rule
	// wordless rules have only placeholders.
	wordless []*rule
	columns  map[string]element
}

// A rule is a Line, or a Table's heading.
type rule struct {
	Line
	pattern
	keyAt int // the place of its first plain word
	table *table
}

type table struct {
	rows   []pattern
	sparse bool
}

func (l *Layout) build() {
	l.byWord, l.columns = map[string][]*rule{}, map[string]element{}
	for _, line := range l.Lines {
		l.add(&rule{Line: line, pattern: compile(line.Pattern, line.In)})
	}
	for _, t := range l.Tables {
		rows := make([]pattern, len(t.Rows))
		for k, row := range t.Rows {
			rows[k] = compile("^ "+row, t.In+t.Heading)
		}
		l.add(&rule{Line: Line{In: t.In}, pattern: compile(t.Heading, ""), table: &table{rows, t.Sparse}})
	}
	for heading, cell := range l.Columns {
		l.columns[heading] = compile(cell, heading).elements[0]
	}
}

func (l *Layout) add(r *rule) {
	r.keyAt = slices.IndexFunc(r.elements, func(e element) bool { return e.kind == literal })
	if r.keyAt < 0 {
		r.keyAt = 0
		l.wordless = append(l.wordless, r)
		return
	}
	word := r.elements[r.keyAt].text
	l.byWord[word] = append(l.byWord[word], r)
}

// tableOfColumns gives nil unless the words are the headings of a table of counts.
func (l *Layout) tableOfColumns(headings []word) *table {
	if first, known := l.columns[headings[0].text]; !known || first.kind == count {
		return nil
	}
	row := pattern{atStart: true, atEnd: true}
	for _, heading := range headings {
		cell, known := l.columns[heading.text]
		if !known {
			cell = element{kind: anyWord}
		}
		row.elements = append(row.elements, cell)
	}
	if !slices.ContainsFunc(row.elements, func(e element) bool { return e.kind == count }) {
		return nil
	}
	return &table{rows: []pattern{row}}
}

// MayRead is a quick test of a whole file.
func (l *Layout) MayRead(text string) bool {
	return slices.ContainsFunc(l.Signs, func(sign string) bool { return strings.Contains(text, sign) })
}

// Shows says that a typed command is one of the layout's.
func (l *Layout) Shows(command string) bool {
	return l.Command.MatchString(strings.TrimPrefix(strings.TrimPrefix(command, "sudo "), "do "))
}
