package sim

// disjointSets divides the places of a list.
type disjointSets []int

func newDisjointSets(n int) disjointSets {
	p := make(disjointSets, n)
	for i := range p {
		p[i] = i
	}
	return p
}

func (p disjointSets) root(i int) int {
	for ; p[i] != i; i = p[i] {
		p[i] = p[p[i]]
	}
	return i
}

func (p disjointSets) join(i, j int) { p[p.root(i)] = p.root(j) }

func (p disjointSets) joinFollowers(flows []*connection) {
	places := make(map[*connection]int, len(flows))
	for i, c := range flows {
		places[c] = i
	}
	for i, c := range flows {
		for _, f := range c.receiver.followers {
			if place, isOpen := places[f.sender.connection]; isOpen {
				p.join(i, place)
			}
		}
	}
}

// joinAt joins a place to the first that came with the same port.
func (p disjointSets) joinAt(firstAt map[*port]int, shared *port, i int) {
	if _, taken := firstAt[shared]; !taken {
		firstAt[shared] = i
	}
	p.join(i, firstAt[shared])
}

func divide[T any](p disjointSets, list []T) (sets [][]T) {
	places := map[int]int{}
	for i, item := range list {
		place, known := places[p.root(i)]
		if !known {
			place, places[p.root(i)], sets = len(sets), len(sets), append(sets, nil)
		}
		sets[place] = append(sets[place], item)
	}
	return sets
}
