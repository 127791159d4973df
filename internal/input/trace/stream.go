package trace

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"io"
	"os"
	"slices"

	"github.com/sluice-fabric/sluice/internal/model/traffic"
)

// A Stream is a rank's operations in about a dozen bytes each. They are sorted by the last operation that each waits for,
// so a replay need not unpack one before that has started.
type Stream struct {
	Len int
	// data is nil once the stream has been moved to a file.
	data    []byte
	spooled *io.SectionReader
}

// mostHeld is how many bytes of a trace's streams stay in memory.
const mostHeld = 1 << 20

// A spool is a file without a name, which holds the streams of a long trace and is gone once nothing reads it.
type spool struct {
	file       *os.File
	held, size int64
}

func (sp *spool) keep(s Stream) (Stream, error) {
	length := int64(len(s.data))
	if sp.held+length <= mostHeld {
		sp.held += length
		return s, nil
	}
	if sp.file == nil {
		file, err := os.CreateTemp("", "sluice-trace-")
		if err != nil {
			return s, err
		}
		_ = os.Remove(file.Name()) // Windows refuses while it is open
		sp.file = file
	}
	_, err := sp.file.Write(s.data)
	sp.size += length
	return Stream{Len: s.Len, spooled: io.NewSectionReader(sp.file, sp.size-length, length)}, err
}

// A Wait is for the operation so many places earlier: for its end, or with ForStart its start.
type Wait struct {
	Back     int
	ForStart bool
}

// A Cursor is at one operation of a stream, until its Index is the stream's length.
type Cursor struct {
	Index int
	Op
	Waits []Wait
	// Trigger is the index of the last operation that it waits for, or -1.
	Trigger int

	rest io.ByteReader
	left int
}

func (s Stream) Begin() Cursor {
	c := Cursor{Index: -1, rest: bytes.NewReader(s.data), left: s.Len}
	if s.spooled != nil {
		const readAhead = 1024
		c.rest = bufio.NewReaderSize(io.NewSectionReader(s.spooled, 0, s.spooled.Size()), readAhead)
	}
	c.Advance()
	return c
}

func (c *Cursor) Advance() {
	c.Index, c.Waits, c.Trigger = c.Index+1, c.Waits[:0], -1
	if c.left == 0 {
		return
	}
	c.left--
	head := c.number()
	c.Op = Op{Kind(head & 7), traffic.Collective(head >> 3), c.number(), int32(c.number()), c.number(), uint64(c.number())}
	for range c.number() {
		wait := c.number()
		c.Waits, c.Trigger = append(c.Waits, Wait{int(wait >> 1), wait&1 == 1}), max(c.Trigger, c.Index-int(wait>>1))
	}
}

func (c *Cursor) number() int64 {
	n, err := binary.ReadVarint(c.rest)
	if err != nil {
		panic(err) // only this process can reach the spool
	}
	return n
}

// A graph is a rank's operations in the order of their file.
type graph struct {
	ops   []Op
	edges []edge
}

type edge struct {
	first, then int32
	onStart     bool
}

// edgesBy gives the edges at each operation, by one of their ends.
func (g *graph) edgesBy(end func(edge) int32) func(op int32) []edge {
	sorted, starts := slices.Clone(g.edges), make([]int32, len(g.ops)+1)
	slices.SortStableFunc(sorted, func(a, b edge) int { return int(end(a) - end(b)) })
	for _, e := range sorted {
		starts[end(e)+1]++
	}
	for i := range g.ops {
		starts[i+1] += starts[i]
	}
	return func(op int32) []edge { return sorted[starts[op]:starts[op+1]] }
}

// pack gives an operation that waits for itself, if there is one.
func (g *graph) pack() (s Stream, cyclic *Op) {
	slices.SortStableFunc(g.edges, func(a, b edge) int { return int(a.then - b.then) })
	from, into := g.edgesBy(func(e edge) int32 { return e.first }), g.edgesBy(func(e edge) int32 { return e.then })
	order, waiting, index := make([]int32, 0, len(g.ops)), make([]int32, len(g.ops)), make([]int64, len(g.ops))
	for op := range int32(len(g.ops)) {
		waiting[op] = int32(len(into(op)))
		if waiting[op] == 0 {
			order = append(order, op)
		}
	}
	for next := 0; next < len(order); next++ {
		at := order[next]
		op := &g.ops[at]
		index[at] = int64(next)
		for _, n := range [...]int64{int64(op.Kind) | int64(op.Collective)<<3, op.Amount, int64(op.With), op.Tag, int64(op.Place), int64(len(into(at)))} {
			s.data = binary.AppendVarint(s.data, n)
		}
		for _, e := range into(at) {
			wait := (index[at] - index[e.first]) << 1
			if e.onStart {
				wait++
			}
			s.data = binary.AppendVarint(s.data, wait)
		}
		for _, e := range from(at) {
			waiting[e.then]--
			if waiting[e.then] == 0 {
				order = append(order, e.then)
			}
		}
	}
	if len(order) == len(g.ops) {
		return Stream{Len: len(order), data: slices.Clone(s.data)}, nil
	}
	// Whatever is left waits for something that is left, so going back far enough ends on a cycle.
	at, seen := int32(slices.IndexFunc(waiting, func(n int32) bool { return n > 0 })), map[int32]bool{}
	for !seen[at] {
		seen[at] = true
		at = into(at)[slices.IndexFunc(into(at), func(e edge) bool { return waiting[e.first] > 0 })].first
	}
	return Stream{}, &g.ops[at]
}
