package sim

import "math"

// share slows down the users of a transfer's ports, or sends it to packets if one of those could come to harm.
// It speeds none up, since congestion control gives a rate back only slowly.
func (r *rateMode) share(t *transfer) {
	for i := range t.uses {
		p := t.uses[i].port
		l := &r.loads[p.id]
		if t.uses[i].streams > 0 && l.isContended(p) && !r.contend(p, t) {
			r.fearHarm(t)
			r.toPackets(t)
			return
		}
		if level := l.fairLevel(); level < unbounded {
			for _, user := range l.users {
				if speed := user.speedAt(level); speed < user.transfer.speed {
					r.setSpeed(user.transfer, speed, p)
				}
			}
		}
	}
}

// isContended says that a queue could build. A NIC has none: it serves its queue pairs in turn.
func (l *portLoad) isContended(p *port) bool {
	return l.senders > 1 && l.peak > 1+roundingError && p.nic == nil
}

const unbounded = math.MaxFloat64

// room is the share of the port that its users can have together.
func (l *portLoad) room() float64 {
	if l.contention == nil {
		return 1
	}
	return l.contention.efficiency
}

// fairLevel is the share of the port that each stream can have. Queue pairs take turns, and what one leaves goes to the others.
func (l *portLoad) fairLevel() float64 {
	room := l.room()
	if len(l.users) < 2 || l.mean <= room {
		return unbounded
	}
	for level := 0.0; ; {
		left, streams := room, int32(0)
		for _, user := range l.users {
			if user.speedAt(level) < 1 {
				streams += user.use.streams
			} else {
				left -= user.transfer.meanOf(user.use)
			}
		}
		if streams == 0 {
			return unbounded
		}
		next := max(left, room*roundingError) / float64(streams)
		if next <= level {
			return level
		}
		level = next
	}
}

// speedAt is the share of its own speed that a user has, if each stream gets so much of the port. ACKs alone never wait.
func (user portUser) speedAt(level float64) float64 {
	if user.use.streams == 0 || level == unbounded {
		return 1
	}
	return min(1, level*float64(user.use.streams)/user.transfer.meanOf(user.use))
}

func (r *rateMode) speedUp(t *transfer) {
	var slowest *port
	speed := 1.0
	for i := range t.uses {
		use := &t.uses[i]
		if own := (portUser{t, use}).speedAt(r.loads[use.port.id].fairLevel()); own < speed {
			slowest, speed = use.port, own
		}
	}
	r.setSpeed(t, speed, slowest)
}

func (r *rateMode) setSpeed(t *transfer, speed float64, slowest *port) {
	t.catchUp(r.j.now)
	t.speed, t.slowest = speed, slowest
	if slowest != nil {
		t.crowded = slowest
	}
	r.scheduleEnd(t)
}
