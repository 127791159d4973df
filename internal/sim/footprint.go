package sim

import (
	"slices"

	"github.com/sluice-fabric/sluice/internal/base/unit"
	"github.com/sluice-fabric/sluice/internal/model/traffic"
)

// A footprint is what a transfer asks of the ports, on the present routes.
type footprint struct {
	*traffic.Transfer
	paths []*flowPath // by stream
	rates []float64   // what each stream gets of its NIC, in bits a second
	// slowed has, by stream, any link that is slower than its NIC. It is nil if none has one.
	slowed     []slowLink
	uses       []portUse
	busiest    *portUse
	fastestNIC unit.Rate
	// plain says that nothing on its way needs real packets.
	plain      bool
	pauseProof *bool // nil until asked

	rehearsed *outcome // nil until rate mode asks
	// fallbacks counts the times in a row that it went from rate mode to packets, and barred those that it now starts as packets.
	fallbacks, barred int
	// Skipped steps: those that are not yet in the counters, and those that are.
	owedSteps, paidSteps int64
}

// A slowLink leaves a stream so much of its rate.
type slowLink struct {
	port  *port
	share float64
}

// A portUse is what one step of a transfer sends by one port.
type portUse struct {
	port *port
	// busy is in picoseconds.
	busy, packets, dataPackets, bytes float64
	// peak is the share of the port that its data would take, if every NIC sent at its full rate.
	peak float64
	// kinds has one digest for the streams that come alike: from like NICs, by like ports, with like windows.
	kinds []digest
	// streams counts those whose data leaves by the port. The first has it as this hop of its path.
	streams, stream, hop int32
	manyNICs, sprayed    bool
}

// footprints keeps the paths and footprints that have been worked out since the fabric last changed.
type footprints struct {
	s         *simulation
	paths     []*flowPath // by flow
	known     map[*traffic.Transfer]*footprint
	classes   portClasses
	places    []int32 // by port: where it stands in the list that is being made, counted from 1
	tier      []int32 // by node; nil until asked
	mostCells map[switchAndFrame][2]int64
}

func newFootprints(s *simulation) footprints {
	return footprints{
		s: s, paths: make([]*flowPath, len(s.spec.Flows)), known: map[*traffic.Transfer]*footprint{}, mostCells: map[switchAndFrame][2]int64{},
		classes: newPortClasses(len(s.ports)), places: make([]int32, len(s.ports)),
	}
}

func (all *footprints) of(t *traffic.Transfer) *footprint {
	if f := all.known[t]; f != nil {
		return f
	}
	f := &footprint{Transfer: t, plain: true, paths: make([]*flowPath, len(t.Streams))}
	for i := range t.Streams {
		f.paths[i] = all.pathOf(t.Streams[i].Flow)
		f.plain = f.plain && f.paths[i].plain
	}
	for i, path := range f.paths {
		all.use(f, path.data[0].port).bytes += float64(t.Streams[i].Size)
	}
	atNIC := make([]float64, len(f.uses))
	for i := range f.uses {
		atNIC[i], f.uses[i].bytes = f.uses[i].bytes, 0
	}
	for i, path := range f.paths {
		nic := path.data[0].port
		f.fastestNIC = max(f.fastestNIC, nic.rate)
		f.rates = append(f.rates, float64(nic.rate)*float64(t.Streams[i].Size)/atNIC[all.places[nic.id]-1])
		all.addStream(f, i)
	}
	all.findSlowLinks(f)
	f.busiest = &f.uses[0]
	for i := range f.uses {
		use := &f.uses[i]
		all.places[use.port.id] = 0
		if use.busy > f.busiest.busy*1.02 { // so that a few ACKs do not take the blame from a NIC
			f.busiest = use
		}
	}
	if !t.Once {
		all.known[t] = f
	}
	return f
}

func (all *footprints) findSlowLinks(f *footprint) {
	for i, path := range f.paths {
		for _, hop := range path.data {
			if hop.port.rate >= path.data[0].port.rate {
				continue
			}
			if f.slowed == nil {
				f.slowed = slices.Repeat([]slowLink{{share: 1}}, len(f.paths))
			}
			if share := 1 / all.use(f, hop.port).peak; share < f.slowed[i].share {
				f.slowed[i] = slowLink{hop.port, share}
			}
		}
	}
}

// current gives a transfer's footprint again if the fabric has changed under it.
func (all *footprints) current(t *transfer) *footprint {
	if all.paths[t.Streams[0].Flow] == t.paths[0] {
		return t.footprint
	}
	return all.of(t.Transfer)
}

// roundingError is how far apart two sums of the same shares can be.
const roundingError = 1e-6

func (all *footprints) use(f *footprint, p *port) *portUse {
	if all.places[p.id] == 0 {
		f.uses = append(f.uses, portUse{port: p})
		all.places[p.id] = int32(len(f.uses))
	}
	return &f.uses[all.places[p.id]-1]
}

func (all *footprints) addStream(f *footprint, stream int) {
	path, size, rate := f.paths[stream], int64(f.Streams[stream].Size), f.rates[stream]
	packets := ceilDiv(size, path.payload)
	for i := range path.data {
		hop := &path.data[i]
		use := all.use(f, hop.port)
		use.add(hop, packets, size)
		use.dataPackets += float64(hop.share) * float64(packets)
		// A tunnel's headers make a stream faster on the link than it was at its NIC.
		peak := float64(hop.share) * rate / float64(hop.port.rate) * path.wireBytes(hop) / path.wireBytes(&path.data[0])
		use.peak += peak
		if kind := hop.likeness.with(uint64(size) * uint64(f.Window)); !slices.Contains(use.kinds, kind) {
			use.kinds = append(use.kinds, kind)
		}
		if use.streams == 0 {
			use.stream, use.hop = int32(stream), int32(i)
		}
		use.streams++
		use.manyNICs = use.manyNICs || f.paths[use.stream].data[0].port != path.data[0].port
		use.sprayed = use.sprayed || hop.share < 1
	}
	for i := range path.acks {
		all.use(f, path.acks[i].port).add(&path.acks[i], ceilDiv(packets, path.ackEvery), 0)
	}
}

func (use *portUse) add(hop *pathHop, packets, payload int64) {
	share, p := float64(hop.share), hop.port
	bytes := payload + packets*int64(hop.overhead)
	use.packets += share * float64(packets)
	use.bytes += share * float64(bytes)
	use.busy += share * float64(p.rate.TimeFor(unit.Bytes(bytes+packets*int64(p.gap))))
}

// signature is the same for transfers that must fare alike: the same messages over like paths, which meet in the same way.
func (f *footprint) signature() digest {
	meeting := map[*port]uint64{}
	for i := range f.uses {
		if use := &f.uses[i]; use.port.nic != nil || use.port.peer.nic != nil || use.peak > 1+roundingError {
			meeting[use.port] = 0
		}
	}
	d, met := digest(0).with(uint64(f.Steps), uint64(f.Window), uint64(f.Interval)), uint64(0)
	for i, path := range f.paths {
		stream := &f.Streams[i]
		d = d.with(uint64(path.likeness), uint64(stream.Size))
		for _, after := range stream.After {
			d = d.with(uint64(after.Flow), uint64(after.Lead), uint64(after.Delay))
		}
		for k := range path.data {
			p := path.data[k].port
			if number, meets := meeting[p]; meets && number == 0 {
				met++
				meeting[p] = met
			}
			d = d.with(meeting[p])
		}
	}
	return d
}

// crossing lists the streams whose data leaves by a port.
func (f *footprint) crossing(p *port) (streams []int) {
	for i, path := range f.paths {
		for k := range path.data {
			if path.data[k].port == p {
				streams = append(streams, i)
			}
		}
	}
	return streams
}
