package regovalue

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
)

// Record is a Rego object whose keys are strings. It takes a third of the memory of OPA's, each of which holds a map.
// OPA's own code does not know it: give that only what Expand returns. So a Record lies in Records and arrays alone.
type Record struct {
	term ast.Term
	// names is in order, and is shared between records.
	names    []string
	values   []*ast.Term
	expanded untilCollected
}

// Field is a name with its value.
type Field struct {
	Name  string
	Value *ast.Term
}

// newRecord returns one with no values yet, and room for that many. A small one takes a single allocation.
func newRecord(names []string, room int) (r *Record) {
	switch {
	case room <= 2:
		both := new(withRoom[[2]*ast.Term])
		r, both.values = &both.Record, both.room[:0]
	case room <= 6:
		both := new(withRoom[[6]*ast.Term])
		r, both.values = &both.Record, both.room[:0]
	default:
		r = &Record{values: make([]*ast.Term, 0, room)}
	}
	r.term.Value, r.names = r, names
	return r
}

type withRoom[T [2]*ast.Term | [6]*ast.Term] struct {
	Record
	room T
}

// Object returns a Record of those fields that have a value. It changes the slice.
func Object(fields ...Field) *ast.Term {
	fields = slices.DeleteFunc(fields, func(f Field) bool { return f.Value == nil })
	slices.SortFunc(fields, byName)
	return recordOf(fields)
}

func byName(a, b Field) int { return cmp.Compare(a.Name, b.Name) }

func recordOf(sorted []Field) *ast.Term {
	r := newRecord(sharedNames(sorted), len(sorted))
	for _, f := range sorted {
		r.values = append(r.values, f.Value)
	}
	return &r.term
}

// With returns a copy of a Record with one field set, or left out if the value is nil.
func With(record *ast.Term, name string, value *ast.Term) *ast.Term {
	fields := append(make([]Field, 0, 12), Field{name, value})
	for other, kept := range record.Value.(*Record).All() {
		if other != name {
			fields = append(fields, Field{other, kept})
		}
	}
	return Object(fields...)
}

// At returns the value under a path of names, or nil.
func At(t *ast.Term, path ...string) *ast.Term {
	for i := 0; i < len(path) && t != nil; i++ {
		if r, isRecord := t.Value.(*Record); isRecord {
			t = r.Field(path[i])
		} else {
			t = t.Get(Text(path[i]))
		}
	}
	return t
}

// Draft returns a copy that can be added to.
func (r *Record) Draft() *ast.Term {
	draft := newRecord(slices.Clip(r.names), len(r.values)+3)
	draft.values = append(draft.values, r.values...)
	return &draft.term
}

// Set changes a Record from Draft that no one else has seen yet.
func (r *Record) Set(name string, value *ast.Term) {
	if i, found := slices.BinarySearch(r.names, name); found {
		r.values[i] = value
	} else {
		r.values = slices.Insert(r.values, i, value)
		r.names = slices.Insert(slices.Grow(r.names, cap(r.values)-len(r.names)), i, name)
	}
}

// Field returns the value with a name, or nil.
func (r *Record) Field(name string) *ast.Term {
	if len(r.names) > 16 {
		if i, found := slices.BinarySearch(r.names, name); found {
			return r.values[i]
		}
	} else if i := slices.Index(r.names, name); i >= 0 {
		return r.values[i]
	}
	return nil
}

// Get is Field for ast.Term's Get.
func (r *Record) Get(key *ast.Term) *ast.Term {
	if name, isText := key.Value.(ast.String); isText {
		return r.Field(string(name))
	}
	return nil
}

// Len returns the count of fields.
func (r *Record) Len() int { return len(r.names) }

// All returns the fields in the order of their names.
func (r *Record) All() iter.Seq2[string, *ast.Term] {
	return func(yield func(string, *ast.Term) bool) {
		for i, name := range r.names {
			if !yield(name, r.values[i]) {
				return
			}
		}
	}
}

// Mentions reports whether any string in a value from ToTerm holds the text.
func Mentions(t *ast.Term, text string) bool {
	switch value := t.Value.(type) {
	case ast.String:
		return strings.Contains(string(value), text)
	case *ast.Array:
		return value.Until(func(item *ast.Term) bool { return Mentions(item, text) })
	case *Record:
		return slices.ContainsFunc(value.values, func(item *ast.Term) bool { return Mentions(item, text) })
	}
	return false
}
