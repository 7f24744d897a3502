package regovm

import (
	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/capz-guard/capz-guard/internal/regovalue"
)

// building is the location of each collection that an evaluation has made, and may still add to.
var building = &ast.Location{}

// largestDraft bounds the objects that are built as Records, which take longer for each key that they have.
const largestDraft = 32

// own replaces a constant in a local by a copy that can be added to.
func own(local **ast.Term) *ast.Term {
	if (*local).Location == building {
		return *local
	}
	switch value := (*local).Value.(type) {
	case *ast.Array:
		elements := make([]*ast.Term, value.Len(), value.Len()+4)
		for i := range elements {
			elements[i] = value.Elem(i)
		}
		*local = ast.ArrayTerm(elements...)
	case ast.Set:
		*local = ast.SetTerm(value.Slice()...)
	case *regovalue.Record:
		*local = value.Draft()
	case ast.Object:
		object := ast.NewObject()
		value.Foreach(object.Insert)
		*local = ast.NewTerm(object)
	default: // the value of a conflicting rule, on which insert fails
		return *local
	}
	(*local).Location = building
	return *local
}

// insert sets a key of the object in a local, and reports whether that is an object.
func insert(local **ast.Term, key, value *ast.Term) bool {
	if record, isRecord := own(local).Value.(*regovalue.Record); isRecord {
		if name, isText := key.Value.(ast.String); isText && record.Len() < largestDraft {
			record.Set(string(name), value)
			return true
		}
		*local = regovalue.Expand(*local)
		(*local).Location = building
	}
	object, isObject := (*local).Value.(ast.Object)
	if isObject {
		object.Insert(regovalue.Expand(key), regovalue.Expand(value))
	}
	return isObject
}

// objectOf returns an object of keys and values, which alternate.
func objectOf(items []*ast.Term) *ast.Term {
	object := regovalue.Object()
	for i := 0; i < len(items); i += 2 {
		insert(&object, items[i], items[i+1])
	}
	object.Location = nil
	return object
}

// union is object.union for two Records. It is nil for other values, and where it would have to merge such objects.
func union(a, b *ast.Term) *ast.Term {
	base, isRecord := a.Value.(*regovalue.Record)
	over, isRecordToo := b.Value.(*regovalue.Record)
	switch {
	case !isRecord || !isRecordToo || over.Len() > largestDraft:
		return nil
	case over.Len() == 0:
		return a
	case base.Len() == 0:
		return b
	}
	merged := base.Draft()
	for name, value := range over.All() {
		if under := base.Field(name); under != nil && isObject(under) && isObject(value) {
			if value = union(under, value); value == nil {
				return nil
			}
		}
		merged.Value.(*regovalue.Record).Set(name, value)
	}
	merged.Location = building
	return merged
}
