package survey

import (
	"encoding/binary"
	"net/netip"
	"slices"

	"github.com/sluice-fabric/sluice/internal/base/prefixes"
	"github.com/sluice-fabric/sluice/internal/control/routing/rib"
)

// A rack is NICs that are attached alike to the same switches.
type rack struct {
	nics []*endpoint
	// prefixes are those that any of their hosts route by, numbered from 1.
	prefixes prefixes.Table[int]
}

func newRack(nics []*endpoint) *rack {
	r := &rack{nics: nics}
	for _, e := range nics {
		for _, prefix := range e.prefixes {
			if _, known := r.prefixes.Get(prefix); !known {
				r.prefixes.Insert(prefix, r.prefixes.Size()+1)
			}
		}
	}
	return r
}

// A view is all that the hosts of a rack can see of a distant receiver. Each treats receivers of one view alike.
type view struct {
	rack    *rack
	details string
}

// A senderGroup is senders whose frames, under one view, have been seen to meet in the same visits at their first switches.
// They will for every receiver of that view, so only the leader need be walked.
type senderGroup struct {
	leader    *endpoint
	hops      []*Hop     // the leader's, in the order that it takes them
	followers []follower // the others
	next      []bitset   // for each of hops, where the leader's frames have gone on to
	// frames are the leader's as they last left for addressee, and visits where they went.
	// They are set if its host has no more to say about another receiver than the address.
	frames    []waiting
	visits    []*visit
	addressee *endpoint
}

type follower struct {
	*endpoint
	hops []*Hop
}

// A departure is how one sender's frames leave it.
type departure struct {
	hops    []*Hop
	visits  []*visit
	frames  []waiting // only in the walk to a whole class
	refused bool      // some do not
}

// sendRack walks from every NIC of a rack to a distant receiver.
func (w *walker) sendRack(r *rack, receiver *endpoint, looks int) {
	if !r.nics[0].ordinary || !receiver.ordinary {
		for _, sender := range r.nics {
			w.send(sender, receiver)
		}
		return
	}
	details := w.detailsOf(r, receiver, looks)
	senderGroups, known := w.senderGroups[view{r, string(details)}]
	if !known {
		w.senderGroups[view{r, string(details)}] = w.groupSenders(r, receiver)
	}
	for _, c := range senderGroups {
		w.sendGroup(c, receiver)
	}
}

// looksOf numbers what every distant sender and every filter can see of a receiver.
func (w *walker) looksOf(receiver *endpoint) int {
	if !receiver.ordinary {
		return -1
	}
	looks := []byte(receiver.shape)
	for _, a := range receiver.home.Addresses {
		looks = longestMatch(&w.atoms.destinations, a.Value.Addr()).AppendTo(append(looks, ' '))
	}
	return intern(w.looks, string(looks))
}

// detailsOf gives those of a view. They last until the next call.
func (w *walker) detailsOf(r *rack, receiver *endpoint, looks int) []byte {
	w.details = binary.AppendUvarint(w.details[:0], uint64(looks))
	add := func(a netip.Addr) {
		_, number, _ := r.prefixes.Longest(rib.Host(a))
		w.details = binary.AppendUvarint(w.details, uint64(number))
	}
	add(receiver.home.LinkLocal())
	for _, a := range receiver.home.Addresses {
		add(a.Value.Addr())
	}
	if w.net.Bridging.Reaches(r.nics[0].home, receiver.home) {
		w.details = append(w.details, '=')
	}
	return w.details
}

func (w *walker) groupSenders(r *rack, receiver *endpoint) (senderGroups []*senderGroup) {
	var visits [][]*visit // of each senderGroup; nil if it can have no follower
	for _, sender := range r.nics {
		d := w.send(sender, receiver)
		if k := slices.IndexFunc(visits, func(v []*visit) bool { return v != nil && slices.Equal(v, d.visits) }); k >= 0 && !d.refused {
			senderGroups[k].followers = append(senderGroups[k].followers, follower{sender, slices.Clone(d.hops)})
			continue
		}
		senderGroups = append(senderGroups, &senderGroup{leader: sender, hops: slices.Clone(d.hops), next: make([]bitset, len(d.hops))})
		visits = append(visits, append([]*visit{}, d.visits...))
		if d.refused {
			visits[len(visits)-1] = nil
		} else if w.isReusable(d, sender, receiver) {
			c := senderGroups[len(senderGroups)-1]
			c.frames, c.visits, c.addressee = slices.Clone(d.frames), slices.Clone(d.visits), receiver
		}
	}
	w.allGroups = append(w.allGroups, senderGroups...)
	return senderGroups
}

// isReusable says that frames are for the first switch's router, or for the receiver by way of generic switches.
// In neither case has the receiver's answer to ARP any part that its view does not show.
func (w *walker) isReusable(d *departure, sender, receiver *endpoint) bool {
	isIdeal := w.allGeneric && w.net.Bridging.Reaches(sender.home, receiver.home)
	return !slices.ContainsFunc(d.visits, func(v *visit) bool { return v.table == nil && (!isIdeal || !v.key.toReceiver) })
}

// resend is send for a leader whose frames are known.
func (w *walker) resend(c *senderGroup, receiver *endpoint) departure {
	for k := range c.frames {
		frame, next := &c.frames[k], c.visits[k]
		readdress(&frame.header, c.addressee, receiver)
		w.traffic, w.payload = frame.traffic, frame.payload
		w.traffic.To = receiver.End
		w.retrace(frame.hop, next, &frame.header, 1)
	}
	c.addressee = receiver
	return departure{hops: c.hops, visits: c.visits}
}

func (w *walker) sendGroup(c *senderGroup, receiver *endpoint) {
	var d departure
	if c.addressee != nil {
		d = w.resend(c, receiver)
	} else {
		d = *w.send(c.leader, receiver)
	}
	if d.refused || !slices.Equal(d.hops, c.hops) || slices.ContainsFunc(d.visits, func(v *visit) bool { return len(v.drops) > 0 }) {
		for _, f := range c.followers {
			w.send(f.endpoint, receiver)
		}
		return
	}
	for k, v := range d.visits {
		c.next[k].addAll(v.outs)
	}
}

// settle gives followers the ways on that their leader found.
func (c *senderGroup) settle() {
	for _, f := range c.followers {
		for k, hop := range f.hops {
			hop.next.addAll(c.next[k])
		}
	}
}
