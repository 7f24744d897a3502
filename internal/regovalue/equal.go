package regovalue

import (
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"
)

// Equal is ast.Term's Equal for values that may hold Records.
func Equal(a, b *ast.Term) bool {
	if a == b || a == nil || b == nil {
		return a == b
	}
	switch x := a.Value.(type) {
	case *Record:
		return x.equal(b)
	case *ast.Array:
		y, same := b.Value.(*ast.Array)
		same = same && x.Len() == y.Len()
		for i := 0; same && i < x.Len(); i++ {
			same = Equal(x.Elem(i), y.Elem(i))
		}
		return same
	}
	if y, isRecord := b.Value.(*Record); isRecord {
		return y.equal(a)
	}
	return a.Equal(b)
}

func (r *Record) equal(other *ast.Term) bool {
	switch y := other.Value.(type) {
	case *Record:
		return slices.Equal(r.names, y.names) && slices.EqualFunc(r.values, y.values, Equal)
	case ast.Object:
		return y.Len() == r.Len() && !y.Until(func(key, value *ast.Term) bool { return !Equal(r.Get(key), value) })
	}
	return false
}
