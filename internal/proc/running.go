package proc

import "sync"

// running holds the groups of all trees, so that they can be suspended together.
var running = groupSet{groups: map[*group]bool{}}

type groupSet struct {
	mu     sync.Mutex
	groups map[*group]bool
}

func (s *groupSet) add(g *group) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.groups[g] = true
}

func (s *groupSet) remove(g *group) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.groups, g)
}
