package schema

// KindSet is a set of kinds. It has a bit for each kind of the list, however long that grows.
type KindSet [(len(kinds) + 63) / 64]uint64

// AllKinds returns the set of every kind.
func AllKinds() (s KindSet) {
	for i := range s {
		s[i] = ^uint64(0)
	}
	return s
}

// With returns the set with one more kind.
func (s KindSet) With(k *Kind) KindSet {
	s[k.index/64] |= 1 << (k.index % 64)
	return s
}

// Has reports whether the set holds the kind.
func (s KindSet) Has(k *Kind) bool { return s[k.index/64]&(1<<(k.index%64)) != 0 }

// Union returns the kinds that are in either set.
func (s KindSet) Union(other KindSet) KindSet {
	for i := range s {
		s[i] |= other[i]
	}
	return s
}

// Intersection returns the kinds that are in both sets.
func (s KindSet) Intersection(other KindSet) KindSet {
	for i := range s {
		s[i] &= other[i]
	}
	return s
}
