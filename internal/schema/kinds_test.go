package schema

import "testing"

func TestANamesakeOfAnotherGroupHidesNoKind(t *testing.T) {
	first, second := named("a.example", "Cluster", Context), named("b.example", "Cluster", Context)
	ids, groups := indexKinds([]*Kind{first, second})
	if ids["Cluster"] != first || ids["Cluster.b.example"] != second || len(groups) != 2 {
		t.Errorf("by id %v, by group %v", ids, groups)
	}
}

func TestEachKindHasItsOwnBit(t *testing.T) {
	for _, k := range kinds {
		for _, other := range kinds {
			if got := (KindSet{}).With(k).Has(other); got != (k == other) || !AllKinds().Has(other) {
				t.Errorf("the set of %s has %s: %v", k.ID, other.ID, got)
			}
		}
	}
}
