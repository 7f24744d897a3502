package regovalue

import "github.com/open-policy-agent/opa/v1/ast"

// Expand returns a value with each Record in it replaced by OPA's own object.
func Expand(t *ast.Term) *ast.Term {
	if t == nil || t.Value.IsGround() {
		return t
	}
	switch value := t.Value.(type) {
	case *ast.Array:
		items := make([]*ast.Term, value.Len())
		for i := range items {
			items[i] = Expand(value.Elem(i))
		}
		return ast.ArrayTerm(items...)
	case *Record:
		return value.expand()
	}
	return t
}

func (r *Record) expand() *ast.Term {
	if t := r.expanded.get(); t != nil {
		return t
	}
	items := make([][2]*ast.Term, 0, 12)
	for name, value := range r.All() {
		items = append(items, ast.Item(Text(name), Expand(value)))
	}
	t := ast.ObjectTerm(items...)
	if r.term.Location == nil { // regovm marks what a rule builds, which may still change and is soon gone
		r.expanded.set(t)
	}
	return t
}

// IsGround is false, since an array passes that on. Expand then sees at once whether an array holds a Record.
func (r *Record) IsGround() bool { return false }

// Hash is a poor one: an array asks for it, and only a set would use it.
func (r *Record) Hash() int { return len(r.names) }

// Compare orders values as OPA does.
func (r *Record) Compare(other ast.Value) int {
	return Expand(&r.term).Value.Compare(Expand(ast.NewTerm(other)).Value)
}

// Find returns the value at a path.
func (r *Record) Find(path ast.Ref) (ast.Value, error) { return Expand(&r.term).Value.Find(path) }

func (r *Record) String() string { return Expand(&r.term).String() }

// StringLength returns the length of String.
func (r *Record) StringLength() int { return len(r.String()) }
