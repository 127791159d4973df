package sim

import "github.com/sluice-fabric/sluice/internal/base/unions"

// disjointSets divides the places of a list of connections or transfers.
type disjointSets struct{ unions.Forest }

func newDisjointSets(n int) disjointSets { return disjointSets{unions.New(n)} }

func (p disjointSets) joinFollowers(flows []*connection) {
	places := make(map[*connection]int, len(flows))
	for i, c := range flows {
		places[c] = i
	}
	for i, c := range flows {
		for _, f := range c.receiver.followers {
			if place, isOpen := places[f.sender.connection]; isOpen {
				p.Join(i, place)
			}
		}
	}
}

// joinAt joins a place to the first that came with the same port.
func (p disjointSets) joinAt(firstAt map[*port]int, shared *port, i int) {
	if _, taken := firstAt[shared]; !taken {
		firstAt[shared] = i
	}
	p.Join(i, firstAt[shared])
}

func divide[T any](p disjointSets, list []T) (sets [][]T) {
	places := map[int]int{}
	for i, item := range list {
		place, known := places[p.Find(i)]
		if !known {
			place, places[p.Find(i)], sets = len(sets), len(sets), append(sets, nil)
		}
		sets[place] = append(sets[place], item)
	}
	return sets
}
