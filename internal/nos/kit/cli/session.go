package cli

import (
	"regexp"
	"slices"
	"strings"

	"github.com/sluice-fabric/sluice/internal/base/diag"
	"github.com/sluice-fabric/sluice/internal/model"
	"github.com/sluice-fabric/sluice/internal/nos"
	"github.com/sluice-fabric/sluice/internal/nos/kit/syntax"
)

// A Session is one switch's running config, and the views that its command line is in.
type Session struct {
	Dialect *Dialect
	Log     *nos.Log
	System  *Section
	Views   []Frame // outermost first; none in user view
	seq     int

	listsDefaults bool // the lines being read are a config with its defaults written out
	reported      map[string]bool
}

// NewSession gives a switch with a blank config.
func (d *Dialect) NewSession(log *nos.Log) *Session {
	return &Session{Dialect: d, Log: log, System: &Section{}, reported: map[string]bool{}}
}

// Hostname gives the name that the config gives its switch, or "".
func (c *Session) Hostname() string { return c.System.Get(c.Dialect.Hostname).Text("name") }

// A Frame is an open view. In an interface range it edits several sections at once.
type Frame struct {
	View       View
	Sections   []*Section
	Interfaces []Interface // whose sections they are
	indent     int         // of the line that opened it
	indented   bool        // its lines stand further in than that one
}

func (c *Session) ToSystemView() {
	c.Views = []Frame{{View: SystemView, Sections: []*Section{c.System}, indent: -1}}
}

func (c *Session) leaveTo(depth int) { c.Views = c.Views[:max(depth, 0)] }

func (c *Session) Innermost() *Frame { return &c.Views[len(c.Views)-1] }

// leaveIndented closes the views that a line at this indent stands outside of.
func (c *Session) leaveIndented(indent int) {
	for len(c.Views) > 1 && c.Innermost().indented && indent <= c.Innermost().indent {
		c.leaveTo(len(c.Views) - 1)
	}
}

// Command applies one line. Scripts often leave out the command that enters system view, so it is implied.
func (c *Session) Command(line diag.Pos) {
	if len(c.Views) == 0 {
		c.ToSystemView()
	}
	words := nos.Words(line.Text)
	switch {
	case len(words) == 0:
	case len(words) == 1 && words[0].Text == c.Dialect.BlockEnd:
		c.endBlock(words[0].Col - 1)
	case strings.IndexByte(c.Dialect.Comments, words[0].Text[0]) < 0:
		if c.Dialect.IndentLeaves {
			c.leaveIndented(words[0].Col - 1)
		}
		if at := slices.IndexFunc(words, func(w nos.Token) bool { return w.Text == c.Dialect.CommentTail }); at > 0 && c.Dialect.CommentTail != "" {
			words = words[:at]
		}
		c.execute(line, words, words[0].Col-1)
	}
}

// endBlock takes a lone BlockEnd, which closes the views that were opened at its indent or further in.
func (c *Session) endBlock(indent int) {
	for len(c.Views) > 1 && (indent == 0 || c.Innermost().indent >= indent) {
		c.leaveTo(len(c.Views) - 1)
	}
}

// execute runs a command in the innermost view that has it, and leaves the views inside that one.
func (c *Session) execute(line diag.Pos, words []nos.Token, indent int) {
	line = line.At(words[0].Col)
	first, undo := words[0].Text, false
	if len(words) > 1 {
		words, undo = c.Dialect.CutUndo(words)
	}
	match, failure := c.Dialect.match(words, undo, c.Views)
	if failure != nil {
		c.reject(line, words, indent, failure)
		return
	}
	if match.Set > 0 && c.Innermost().View == UnmodelledView && match.Command.In&^SystemView != 0 {
		c.Log.Unread(line, inUnreadView)
		return
	}
	if c.staysInView(match, indent) {
		match.Set = 0
	}
	c.leaveTo(len(c.Views) - match.Set)
	top := c.Innermost()
	top.indented = top.indented || indent > top.indent
	c.seq++
	c.apply(&Statement{Command: match.Command, Args: match.Args, Pos: withoutSecret(line, match.Args), Seq: c.seq, Undone: undo,
		Reset: undo && strings.EqualFold(first, c.Dialect.Default)}, indent)
}

// staysInView keeps a view open at an indented line that only looks like a command of an outer one, and would store nothing there.
func (c *Session) staysInView(match syntax.Result[*Command], indent int) bool {
	cmd := match.Command
	return c.Dialect.IndentLeaves && indent > c.Innermost().indent && cmd.Opens == 0 && cmd != c.Dialect.Exec &&
		(cmd.Role == Irrelevant || cmd.Role == Unmodelled || cmd.Role == Clearing)
}

func (c *Session) apply(st *Statement, indent int) {
	cmd, depth, targets := st.Command, len(c.Views), c.Innermost().Sections
	if cmd.Normalise != nil {
		st = cmd.Normalise(st)
	}
	for _, name := range c.Innermost().Interfaces {
		if c.Dialect.OnInterface != nil {
			c.Dialect.OnInterface(c, name, st)
		}
	}
	var bodies []*Section
	switch cmd.Role {
	case Irrelevant:
	case Unmodelled:
		if !c.listsAsUnused(st.Pos) {
			c.UnreadHere(st.Pos, cmd.Why+"; "+nos.RemoveOrWaive)
		}
	case Enters:
		c.ToSystemView()
	case Exits:
		c.leaveTo(depth - 1)
	case Ends:
		c.leaveTo(0)
	default:
		for _, in := range targets {
			bodies = append(bodies, c.Edit(in, st)...)
		}
	}
	if cmd.Opens != 0 && !st.Undone {
		opened := Frame{View: ViewOpenedBy(st), Sections: bodies}
		if cmd.Opens == InterfaceView {
			opened.Interfaces = Values[Interface](st, "interface")
		}
		c.Views = append(c.Views, opened)
	}
	if len(c.Views) > depth {
		c.Innermost().indent = indent
	}
}

// UnreadHere keeps the doubt to the interfaces whose view is open, if it is that of ports or aggregations.
func (c *Session) UnreadHere(pos diag.Pos, why string) {
	top := c.Innermost()
	if top.View&(EthernetView|ManagementView|c.Dialect.Bonds) == 0 || len(top.Interfaces) == 0 {
		c.Log.Unread(pos, why)
		return
	}
	for _, name := range top.Interfaces {
		c.Log.UnreadOn(pos, name.String(), why)
	}
}

// Edit applies a statement to one section, and gives the sections that it opens.
func (c *Session) Edit(in *Section, st *Statement) (bodies []*Section) {
	switch cmd := st.Command; {
	case cmd.Effect != nil:
		cmd.Effect(c, in, st)
	case cmd.Role == Clearing:
		in.Clear(st.Key())
	case cmd.Role == Journalled:
		bodies = append(bodies, in.record(st).Body)
	case cmd.Each != "":
		for _, item := range Value[[]int](st, cmd.Each) {
			bodies = append(bodies, in.Put(st.With(cmd.Each, item)).Body)
		}
	default:
		bodies = append(bodies, in.Put(st).Body)
	}
	return bodies
}

// ViewOpenedBy gives the view of the lines below st.
func ViewOpenedBy(st *Statement) View {
	if st.Command.Opens == InterfaceView {
		return Value[Interface](st, "interface").View()
	}
	return st.Command.Opens
}

const (
	inUnreadView = "it is in a view that is not read; deal with the line that opens the view"
	Incomplete   = "incomplete command; add the rest of it"
	RefusedHint  = "the switch would refuse this line; correct the value"
)

// Placeholder finds a template's variable or a masked address.
var Placeholder = regexp.MustCompile(`\$[{(A-Za-z]|\{[{%]|<[\w -]+>|(?i:[x*]+\.[\dx*]+\.|\.[x*]+\b)`)

// reject accounts for a line that is no command of any open view.
func (c *Session) reject(line diag.Pos, words []nos.Token, indent int, f *syntax.Failure) {
	top := *c.Innermost()
	switch {
	case top.View == IrrelevantView && indent > top.indent:
		c.Log.Harmless(line, "unknown command in a view that bears on neither forwarding nor QoS")
		return
	case top.View == ManagementView && indent > top.indent && f.Fault != syntax.BadValue:
		c.Log.Harmless(line, "this is not read, but the management port carries no RDMA")
	case f.Fault != syntax.BadValue && c.listsAsUnused(line):
		c.Log.Harmless(line, unusedFeature)
		return
	case top.View == UnmodelledView && (f.Word == 0 || indent > top.indent):
		c.Log.Unread(line, inUnreadView)
	case Placeholder.MatchString(line.Text):
		c.Log.Unread(line, "it holds an unexpanded variable or a masked value; fill in the real one")
	case f.Fault == syntax.BadValue:
		c.Log.Errorf(line.At(words[f.Word].Col), "%s %v", f.Name, f.Reason).Hintf(RefusedHint)
	case f.Fault == syntax.Incomplete:
		c.Log.Unread(line, Incomplete)
	case f.Fault == syntax.Ambiguous:
		c.Log.Unread(line.At(words[f.Word].Col), "ambiguous abbreviation; spell the word out")
	case c.listsDefaults:
		c.Log.Unread(line.At(words[f.Word].Col), unknownDefault)
	default:
		c.Log.Unread(line.At(words[f.Word].Col), "unknown command or option in this view; correct it, or else "+nos.RemoveOrWaive)
	}
	// The line may have opened a view, whose lines must not land in the one before it.
	c.leaveIndented(indent)
	if c.Dialect.opensBlock(words[0].Text) && (len(c.Views) == 1 || indent <= c.Views[1].indent) {
		c.Views = append(c.Views[:1], Frame{View: UnmodelledView, indent: indent})
	}
}

func (d *Dialect) opensBlock(word string) bool {
	return len(word) >= 3 && slices.ContainsFunc(d.BlockWords, func(keyword string) bool { return syntax.Abbreviates(word, keyword) })
}

// withoutSecret cuts a password from a line's text, however its keywords were abbreviated.
func withoutSecret(line diag.Pos, args []syntax.Arg) diag.Pos {
	text := []rune(line.Text)
	for _, a := range args {
		if secret, ok := a.Value.(model.Secret); ok {
			line.Text = string(text[:min(a.Col-1, len(text))]) + secret.String()
		}
	}
	return line
}
