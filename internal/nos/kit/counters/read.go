package counters

import (
	"slices"
	"strings"
	"time"

	"github.com/sluice-fabric/sluice/internal/base/source"
	"github.com/sluice-fabric/sluice/internal/telemetry/observed"
)

// An Output is what one command printed, or a whole file that has no prompts.
type Output struct {
	File    *source.File
	Device  string
	Command string // "" if it is not known
	At      time.Time
	// Lines are without any prefix that a parallel shell has added. First is the number of the first.
	Lines []string
	First int
}

// A Sheet gathers the samples of one Output.
type Sheet struct {
	*Output
	Samples []*observed.Sample
	address observed.Address
	open    *observed.Sample
}

// Begin starts a new sample, which is of the Output's device unless the address names one.
func (s *Sheet) Begin(address observed.Address) {
	if address.Device == "" && address.GUID == 0 && address.LID == 0 {
		address.Device = s.Device
	}
	s.address, s.open = address, nil
}

// Continue is Begin, unless the current sample is of the same port.
func (s *Sheet) Continue(address observed.Address) {
	was, open := s.address, s.open
	s.Begin(address)
	if s.address == was {
		s.open = open
	}
}

// Add takes a reading from one of the Lines, by its index.
func (s *Sheet) Add(line int, r observed.Reading) {
	if s.open == nil {
		s.open = &observed.Sample{Address: s.address, File: s.File, At: s.At}
		s.Samples = append(s.Samples, s.open)
	}
	r.Line = int32(s.First + line)
	s.open.Readings = append(s.open.Readings, r)
}

type reader struct {
	*Layout
	Sheet
	line    int
	section string
	table   *table
	lane    observed.Lane
	// Counts are passed over while they are of no port, or of no lane, that sluice knows.
	noPort, noLane bool
}

// Read gives the samples in an output. Their ports are named as printed.
func (l *Layout) Read(o *Output) []*observed.Sample {
	l.compile.Do(l.build)
	r := reader{Layout: l, Sheet: Sheet{Output: o}, line: -1}
	r.Begin(observed.Address{})
	words := split(nil, o.Command)
	r.applyLines(words)
	for k, line := range o.Lines {
		r.line, words = k, split(words[:0], line)
		if len(words) > 0 && !r.applyRow(words) {
			r.applyLines(words)
		}
	}
	return r.Samples
}

func (r *reader) applyRow(words []word) bool {
	if r.table == nil {
		return false
	}
	for k := range r.table.rows {
		if row := &r.table.rows[k]; row.matchesAt(words, 0) {
			r.take(row, words)
			return true
		}
	}
	if strings.Trim(words[0].text, "-=+") == "" {
		return true
	}
	if !slices.ContainsFunc(words, func(w word) bool { return isDigit(w.text[0]) }) {
		r.table, r.section, r.lane, r.noLane = nil, "", observed.Lane{}, false
	}
	return false
}

func (r *reader) applyLines(words []word) {
	if len(words) == 0 {
		return
	}
	r.applyRules(r.wordless, words, 0)
	for at, w := range words {
		if !isDigit(w.text[0]) {
			r.applyRules(r.byWord[w.text], words, at)
		}
	}
	if r.table == nil {
		r.startTable(r.tableOfColumns(words))
	}
}

func (r *reader) applyRules(rules []*rule, words []word, at int) {
	for _, rule := range rules {
		start := at - rule.keyAt
		if rule.In != "" && rule.In != r.section || !rule.matchesAt(words, start) {
			continue
		}
		r.table = nil
		if !rule.InLane {
			r.lane, r.noLane = rule.Lane, false
		}
		if rule.EveryPort {
			r.enterPort(observed.EveryPort)
		}
		r.take(&rule.pattern, words[start:])
		r.startTable(rule.table)
		r.noPort, r.noLane = r.noPort || rule.EndsPort, r.noLane || rule.EndsLane
		if rule.Opens != "" {
			r.section = rule.Opens
		}
	}
}

func (r *reader) startTable(t *table) {
	if t != nil {
		r.table, r.lane, r.noLane = t, observed.Lane{}, false
		r.Begin(r.address)
	}
}

func (r *reader) take(p *pattern, words []word) {
	for k := range p.elements {
		switch e, w := &p.elements[k], words[k]; e.kind {
		case portName:
			r.enterPort(w.text)
		case portAndLane:
			cut := max(0, strings.LastIndexByte(w.text, ':'))
			r.enterPort(w.text[:cut])
			r.enterLane(e.lane.Kind, w.text[cut+1:])
		case laneIndex:
			r.enterLane(e.lane.Kind, w.text)
		case count:
			r.takeCount(e, w)
		case literal, anyWord:
		}
	}
}

func (r *reader) enterPort(name string) {
	r.lane, r.noPort, r.noLane = observed.Lane{}, false, false
	if r.table != nil {
		r.Continue(observed.Address{Port: name})
		return
	}
	r.section = ""
	r.Begin(observed.Address{Port: name})
}

func (r *reader) enterLane(kind observed.LaneKind, text string) {
	index, known := laneNumber(text)
	r.lane, r.noLane = observed.Lane{Kind: kind, Index: index}, !known
}

func (r *reader) takeCount(e *element, w word) {
	value, known := e.value(w)
	if !known || r.noPort || r.noLane || r.line < 0 {
		return
	}
	reading := observed.Reading{Name: e.text, Counter: e.counter, Lane: r.lane, Value: value, Sparse: r.table != nil && r.table.sparse}
	if e.lane.Kind != observed.WholePort {
		reading.Lane = e.lane
	}
	r.Add(r.line, reading)
}
