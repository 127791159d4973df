package sim

import (
	"github.com/sluice-fabric/sluice/internal/base/unit"
	"github.com/sluice-fabric/sluice/internal/model"
	"github.com/sluice-fabric/sluice/internal/telemetry"
)

// boundless is more cells than any buffer holds, and leaves room to add in an int32.
const boundless = 1 << 29

// cellSize divides by multiplying, which is exact for every frame size.
type cellSize struct {
	bytes      unit.Bytes
	reciprocal uint64
}

func newCellSize(bytes unit.Bytes) cellSize {
	bytes = max(1, bytes)
	return cellSize{bytes, 1<<40/uint64(bytes) + 1}
}

// holding is how many cells a frame takes.
func (c cellSize) holding(size uint16) int32 {
	return int32((uint64(size) + uint64(c.bytes) - 1) * c.reciprocal >> 40)
}

// within is how many whole cells fit in n bytes.
func (c cellSize) within(n unit.Bytes) int32 { return int32(min(n/c.bytes, boundless)) }

// cellBytes is the unit in which a port counts what it holds. InfiniBand counts blocks, whatever the device's cell.
func (p *port) cellBytes() unit.Bytes {
	if p.lanes != nil {
		return model.CreditBlock
	}
	return p.node.cells.bytes
}

// A pool is shared space, in cells.
type pool struct {
	free int32
}

// An account is one group's or queue's use of the buffer, in cells: first its reserve, then a pool.
type account struct {
	used, reserved int32
	static         int32
	alpha          int32 // in 65536ths
	pool           *pool
}

// configure charges what is in use to a pool that has just been made empty.
func (a *account) configure(from *pool, reserved unit.Bytes, limit model.Limit, cells cellSize) {
	*a = account{used: a.used, reserved: cells.within(reserved), static: boundless, alpha: 1 << 30, pool: from}
	switch limit.Kind {
	case model.Static:
		a.static = cells.within(limit.Bytes)
	case model.Dynamic:
		a.alpha = int32(min(limit.Alpha*(1<<16), 1<<30))
	case model.Unlimited:
	}
	from.free -= a.shared()
}

func (a *account) shared() int32 { return max(0, a.used-a.reserved) }

// threshold is the most that the account may now hold of its pool.
func (a *account) threshold() int64 {
	return min(int64(a.static), int64(a.alpha)*int64(a.pool.free)>>16)
}

func (a *account) fits(cells int32) bool {
	shared := a.used + cells - a.reserved
	return shared <= 0 || int64(shared) <= a.threshold() && min(shared, cells) <= a.pool.free
}

func (a *account) take(cells int32) {
	a.used += cells
	a.pool.free -= min(cells, a.shared())
}

func (a *account) give(cells int32) {
	a.pool.free += min(cells, a.shared())
	a.used -= cells
}

// A group holds the frames of some priorities from their arrival on a port until they start to leave the node.
type group struct {
	account
	headroomUsed, headroom int32
	xonOffset              int32
	lossless               bool
	pausing                bool
	priorities             uint8 // those that its pause frames name
	// egressPorts has a bit for each egress port (modulo 64) that it has queued to since it was last empty.
	egressPorts uint64
	_           [16]byte
}

// A queue holds frames that wait for a port.
type queue struct {
	account
	packets fifo
	wred    *wred // nil where it is off
	// calmBelow is a length under which WRED need not look at a packet.
	calmBelow int32
	limited   bool
}

// overflow takes a frame that its group has no room for: a lossless group pauses the peer and uses headroom.
// It gives the cause of the drop if the frame cannot be kept.
func (p *port) overflow(group uint8, cells int32) telemetry.DropCause {
	g, n := &p.groups[group], p.node
	if !g.lossless {
		return telemetry.IngressFull
	}
	if !g.pausing {
		p.startPausing(group)
	}
	switch {
	case g.headroomUsed+cells > g.headroom:
		return telemetry.HeadroomFull
	case cells > n.headroomFree:
		return telemetry.SharedHeadroomFull
	}
	g.headroomUsed += cells
	n.headroomFree -= cells
	if g.headroomUsed > g.headroom-g.headroom/16 || n.headroomFree < n.sharedHeadroom/4 {
		n.nearDrops++
	}
	return ""
}

// release frees a frame's cells at ingress: headroom first, then the pool, then the reserve.
func (n *node) release(account uint16, cells int32) {
	in := &n.ports[account>>groupBits]
	g := &in.groups[account&7]
	if g.headroomUsed > 0 {
		freed := min(cells, g.headroomUsed)
		g.headroomUsed -= freed
		n.headroomFree += freed
		cells -= freed
	}
	g.give(cells)
	if g.pausing && g.mayResume() {
		in.stopPausing(uint8(account & 7))
	}
}

func (g *group) mayResume() bool {
	shared := g.shared()
	return g.headroomUsed == 0 && (shared == 0 || int64(shared+g.xonOffset) <= g.threshold())
}
