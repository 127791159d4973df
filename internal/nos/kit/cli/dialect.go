// Package cli reads line-oriented configs, scripts and terminal logs, such as Comware's and Cisco's.
//
// An OS declares its commands in a Table, in the notation of package syntax, and describes the rest in a Dialect. A Session
// matches each line against the open views and stores it in a tree of Sections, as the switch does. Conversion reads that tree.
//
//	var table cli.Table
//	var mtu = table.Setting(cli.EthernetView, "mtu ( <mtu:68-9216> )")
//	session := (&cli.Dialect{Table: &table, Types: cli.Types(nil), Undo: "no", Comments: "!"}).NewSession(log)
//	session.Read(file)
//	port.MTU = cli.Scaled(section.Get(mtu), "mtu", unit.Bytes(1))
package cli

import (
	"strings"

	"github.com/sluice-fabric/sluice/internal/nos"
	"github.com/sluice-fabric/sluice/internal/nos/kit/syntax"
)

// A Dialect is what sets one command line apart. Its functions and regular expressions may be nil.
type Dialect struct {
	Table *Table
	Types map[string]syntax.Type // that the table's notation may name

	Undo        string // negates a line, however it is abbreviated
	UndoAlias   string
	Default     string // undoes a line too, and sets Statement.Reset
	Comments    string // each of these characters starts one
	CommentTail string // as a word of its own, it starts one after a command
	BlockEnd    string // alone on a line, it closes the views that were opened at its indent or further in
	// IndentLeaves says that a line which is less indented than a view's others is outside that view.
	IndentLeaves bool
	// BlockWords start the commands that open views. What follows such a line is unread if the line itself is.
	BlockWords []string

	Hostname  *Command // its parameter is <name>
	Interface *Command // "interface <interface>"
	Exec      *Command // matches whatever only prints or acts on files, such as show and ping
	Bonds     View     // the views of aggregations
	// OnInterface sees each line of an interface's view before it is applied.
	OnInterface func(c *Session, name Interface, st *Statement)

	Terminal Terminal
	Layout   Layout
}

// CutUndo takes the word that negates a line from its start.
func (d *Dialect) CutUndo(words []nos.Token) (rest []nos.Token, undo bool) {
	if len(words) == 0 {
		return words, false
	}
	first := words[0].Text
	if syntax.Abbreviates(first, d.Undo) || strings.EqualFold(first, d.UndoAlias) || strings.EqualFold(first, d.Default) {
		return words[1:], true
	}
	return words, false
}
