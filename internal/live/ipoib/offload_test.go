package ipoib

import (
	"bytes"
	"fmt"
	"net/netip"
	"slices"
	"testing"
	"time"

	"github.com/sluice-fabric/sluice/internal/wire"
)

func TestSum(t *testing.T) {
	// The example of RFC 1071.
	if got := wire.Sum([]byte{0x00, 0x01, 0xf2, 0x03, 0xf4, 0xf5, 0xf6, 0xf7}, 0); got != 0xddf2 {
		t.Errorf("got %#x", got)
	}
	for _, b := range [][]byte{randomBytes(1, 300), bytes.Repeat([]byte{0xff}, 300), make([]byte, 300)} {
		for n := range b {
			if got, want := wire.Sum(b[:n], 0xfe01), plainSum([]byte{0xfe, 0x01}, b[:n]); got != want {
				t.Fatalf("%x: got %#x, want %#x", b[:n], got, want)
			}
		}
	}
}

func TestUDPNeverGetsAZeroChecksum(t *testing.T) {
	s := families[0]
	s.udp, s.data = true, []byte{0, 0}
	copy(s.data, s.bytes()[26:28]) // which cancels the rest
	p := s.open()
	completeChecksum(p.Data[20:], 6)
	if be.Uint16(p.Data[26:]) != 0xffff || view(p.Data).verify() != intact {
		t.Errorf("got %x", p.Data)
	}
}

func TestNoFlippedBitIsVouchedFor(t *testing.T) {
	for _, s := range families {
		for _, s.udp = range []bool{false, true} {
			s.data = randomBytes(2, 33)
			if view(s.bytes()).verify() != intact {
				t.Errorf("%+v is not intact", s)
			}
			for bit := range 8 * len(s.bytes()) {
				b := s.bytes()
				b[bit/8] ^= 1 << (bit % 8)
				uncovered := s.from.Is6() && (bit/8 < 4 || bit/8 == 7) // IPv6 has no checksum of its header
				if p, ok := parseIP(b); ok && !uncovered && p.verify() == intact {
					t.Errorf("bit %d of %x", bit, b)
				}
			}
		}
	}
}

func TestSegmentsAreWhatTCPWouldHaveSent(t *testing.T) {
	const size, cwr, finAndPush = 1000, 0x80, 0x09
	for _, whole := range families {
		whole.id, whole.sequence, whole.flags, whole.options, whole.data = 0xffff, 0xffffff00, cwr|finAndPush, timestamp(1, 2), randomBytes(3, 2501)
		large, _ := newLargeSend(view(whole.open().Data), size)
		if large.segments() != 3 {
			t.Fatal(large.segments())
		}
		for n, flags := range []uint8{cwr, 0, finAndPush} {
			want := whole
			want.id, want.sequence, want.flags = whole.id+uint16(n), whole.sequence+uint32(n*size), flags
			want.data = whole.data[n*size : min((n+1)*size, len(whole.data))]
			got := large.segment(n, nil)
			got.seal(tcpChecksumAt)
			if !bytes.Equal(got.b, want.bytes()) {
				t.Errorf("segment %d is\n%x, want\n%x", n, got.b[:72], want.bytes()[:72])
			}
		}
	}
}

// merged passes packets through a worker in one batch.
func merged(packets ...[]byte) (out []Packet) {
	i := &Interface{workers: []*worker{{verify: true, merges: true}}}
	for _, b := range packets {
		i.workers[0].pending = append(i.workers[0].pending, arrival{ip: view(b)})
	}
	i.Poll(0, func(p Packet) {
		p.Data = bytes.Clone(p.Data)
		out = append(out, p)
	})
	return out
}

// run gives consecutive segments of 100 bytes.
func run(s sample, n int) (segments []sample) {
	for at := range n {
		s.sequence, s.ack, s.options, s.data = uint32(100*at-150), 7, timestamp(50, 60), randomBytes(byte(at), 100)
		segments = append(segments, s)
	}
	return segments
}

func allBytes(samples []sample) (packets [][]byte) {
	for _, s := range samples {
		packets = append(packets, s.bytes())
	}
	return packets
}

func TestLROMakesOnePacketOfARun(t *testing.T) {
	for _, family := range families {
		s := run(family, 3)
		s[1].flags, s[2].ack, s[2].options, s[2].data = flagPSH, 9, timestamp(51, 61), s[2].data[:33]
		want := s[0]
		want.flags, want.ack, want.options, want.data = flagPSH, 9, timestamp(50, 61), slices.Concat(s[0].data, s[1].data, s[2].data)
		got := merged(allBytes(s)...)
		if len(got) != 1 || !bytes.Equal(completed(got[0]), want.bytes()) || got[0].SegmentSize != 100 || got[0].HeaderLen != len(want.bytes())-233 {
			t.Errorf("got %+v", got)
		}
	}
}

func TestLRORefuses(t *testing.T) {
	changes := map[string]func(*sample){
		"IP options":             func(s *sample) { s.ipOptions = true },
		"an unaligned timestamp": func(s *sample) { s.options = append(s.options[2:], 1, 1) },
		"a SACK":                 func(s *sample) { s.options = append(s.options, 1, 1, 5, 10, 0, 0, 0, 1, 0, 0, 0, 2) },
		"no timestamp":           func(s *sample) { s.options = nil },
		"an older timestamp":     func(s *sample) { s.options = timestamp(49, 60) },
		"an older ACK":           func(s *sample) { s.ack-- },
		"a gap":                  func(s *sample) { s.sequence++ },
		"no data":                func(s *sample) { s.data = nil },
		"more data":              func(s *sample) { s.data = append(s.data, 0) },
		"a congestion mark":      func(s *sample) { s.class = 3 },
		"another hop limit":      func(s *sample) { s.hops++ },
		"another port":           func(s *sample) { s.port++ },
		"another sender":         func(s *sample) { s.from = s.from.Prev() },
		"UDP":                    func(s *sample) { s.udp = true },
		"a fragment":             func(s *sample) { s.fragment, s.ipOptions = moreFragments, s.from.Is6() },
	}
	for name, flag := range map[string]uint8{"FIN": 1, "SYN": 2, "RST": 4, "URG": 0x20, "ECE": 0x40, "CWR": 0x80} {
		changes[name] = func(s *sample) { s.flags = flag }
	}
	for name, change := range changes {
		for _, family := range families {
			s := run(family, 2)
			change(&s[1])
			got := merged(allBytes(s)...)
			if len(got) != 2 || !bytes.Equal(got[0].Data, s[0].bytes()) || !bytes.Equal(got[1].Data, s[1].bytes()) {
				t.Errorf("%s, from %v: the packets did not come as they were, and in order", name, family.from)
			}
		}
	}
}

func TestLROKeepsACorruptSegmentApart(t *testing.T) {
	packets := allBytes(run(families[0], 5))
	packets[2][60]++
	var got []string
	for _, p := range merged(packets...) {
		got = append(got, fmt.Sprint(len(p.Data)-52, p.NeedsChecksum || p.ChecksumValid))
	}
	if want := []string{"200 true", "100 false", "200 true"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestLROLimits(t *testing.T) {
	// 52 bytes of headers and 654 segments are 65452 bytes, and one more would pass 65535.
	if got := merged(allBytes(run(families[0], 700))...); len(got) != 2 || len(got[0].Data) != 65452 {
		t.Errorf("%d packets, the first of %d bytes", len(got), len(got[0].Data))
	}
	for flows, want := range map[int]int{maxSessions: maxSessions, maxSessions + 1: 2 * (maxSessions + 1)} {
		var packets [][]byte
		for _, s := range run(families[0], 2) {
			for s.port = range uint16(flows) {
				packets = append(packets, s.bytes())
			}
		}
		if got := merged(packets...); len(got) != want {
			t.Errorf("%d flows in turn make %d packets, want %d", flows, len(got), want)
		}
	}
}

// The values are from Microsoft's "Verifying the RSS Hash Calculation".
func TestFlowHash(t *testing.T) {
	for _, c := range []struct {
		from, to         string
		addresses, ports uint32
	}{
		{"66.9.149.187:2794", "161.142.100.80:1766", 0x323e8fc2, 0x51ccc178},
		{"199.92.111.2:14230", "65.69.140.83:4739", 0xd718262a, 0xc626b0ea},
		{"[3ffe:2501:200:1fff::7]:2794", "[3ffe:2501:200:3::1]:1766", 0x2cc18cd5, 0x40207d3d},
	} {
		from, to := netip.MustParseAddrPort(c.from), netip.MustParseAddrPort(c.to)
		hash := func(s sample) uint32 {
			s.from, s.to, s.port = from.Addr(), to.Addr(), from.Port()
			p := view(s.bytes())
			be.PutUint16(p.payload()[2:], to.Port())
			return p.flowHash()
		}
		if tcp, udp := hash(sample{}), hash(sample{udp: true}); tcp != c.ports || udp != c.addresses {
			t.Errorf("%s: TCP %#x, UDP %#x", c.from, tcp, udp)
		}
		if got := hash(sample{fragment: moreFragments}); from.Addr().Is4() && got != c.addresses {
			t.Errorf("%s: a fragment has %#x", c.from, got)
		}
	}
}

func TestBalance(t *testing.T) {
	for _, c := range []struct{ loads, want []uint64 }{
		{[]uint64{10, 10, 10, 10}, []uint64{20, 20}},
		{[]uint64{100}, []uint64{100, 0}}, // moving the only flow gains nothing
		{[]uint64{50, 30, 20}, []uint64{50, 50}},
	} {
		var table queueTable
		var load [buckets]uint64
		copy(load[:], c.loads)
		table.balance(&load, 2)
		got := make([]uint64, 2)
		for bucket, queue := range table {
			got[queue] += load[bucket]
		}
		if !slices.Equal(got, c.want) || table.balance(&load, 2) != 0 {
			t.Errorf("%v: got %v, want %v and no more moves", c.loads, got, c.want)
		}
	}
}

// FuzzPackets takes any bytes through all that reads a packet.
func FuzzPackets(f *testing.F) {
	for _, s := range families {
		s.data, s.ipOptions = randomBytes(4, 90), true
		f.Add(s.bytes())
		f.Add(run(s, 1)[0].bytes())
	}
	f.Add(discovery{sender: families[1].from, target: families[1].to}.nd(false).b)
	f.Fuzz(func(t *testing.T, b []byte) {
		parseARP(b)
		p, ok := parseIP(b)
		if !ok {
			return
		}
		p.flowHash()
		p.memberships(func(netip.Addr, bool) {})
		merged(b, b)
		if p.isND() {
			parseND(p)
		}
		if large, ok := newLargeSend(p, 7); ok {
			view(large.segment(large.segments()-1, nil).b)
		}
		view(tooBig(p, minMTU).b)
		if p.is4() {
			for piece := range p.fragments(minMTU) {
				if len(piece.b) > minMTU {
					t.Fatalf("a fragment of %d bytes", len(piece.b))
				}
			}
		}
	})
}

func BenchmarkSum(b *testing.B) {
	data := randomBytes(5, 2044)
	b.SetBytes(int64(len(data)))
	for b.Loop() {
		wire.Sum(data, 0)
	}
}

func TestCountersHoldWhatTheOSHasBeenGiven(t *testing.T) {
	l := newLab(t, "", "", "")
	a, b := l.host("h1"), l.host("h2")
	a.meet(b)
	before := b.count("rx_csum_good")
	b.sleeping = true
	a.Transmit(families[0].open())
	l.wait(time.Millisecond)

	counted := make(chan int, 1)
	for queue := range b.workers {
		b.Poll(queue, func(Packet) {
			go func() { counted <- b.count("rx_csum_good") }()
			time.Sleep(10 * time.Millisecond) // the worker loses its core
		})
	}
	if got := <-counted; got != before+1 {
		t.Errorf("rx_csum_good went from %d to %d", before, got)
	}
}
