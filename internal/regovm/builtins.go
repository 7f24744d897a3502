package regovm

import (
	"cmp"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/topdown"

	"github.com/capz-guard/capz-guard/internal/regovalue"
)

// builtin is one of OPA's, which knows no Record.
type builtin struct {
	call topdown.BuiltinFunc
	// shortcut, if set, answers for operands that need then not be expanded. It is nil where it has no answer.
	shortcut func(operands []*ast.Term) *ast.Term
	// blind marks one that never looks into an object.
	blind bool
}

func newBuiltin(name string) *builtin {
	b := &builtin{call: topdown.GetBuiltin(name)}
	switch name {
	case "is_array", "is_boolean", "is_number", "is_string", "array.concat", "array.flatten", "array.reverse", "array.slice":
		b.blind = true
	case "equal", "neq":
		b.shortcut = func(o []*ast.Term) *ast.Term { return truth(regovalue.Equal(o[0], o[1]) == (name == "equal")) }
	case "is_object":
		b.shortcut = func(o []*ast.Term) *ast.Term { return truth(isObject(o[0])) }
	case "count":
		b.shortcut = func(o []*ast.Term) *ast.Term { return length(o[0]) }
	case "object.get":
		b.shortcut = objectGet
	case "object.keys":
		b.shortcut = objectKeys
	case "object.remove":
		b.shortcut = objectRemove
	case "object.union":
		b.shortcut = func(o []*ast.Term) *ast.Term { return union(o[0], o[1]) }
	case "object.union_n":
		b.shortcut = objectUnionN
	case "internal.member_2":
		b.shortcut = member
	}
	return b
}

func truth(holds bool) *ast.Term { return ast.InternedTerm(holds) }

func isObject(t *ast.Term) bool {
	switch t.Value.(type) {
	case *regovalue.Record, ast.Object:
		return true
	}
	return false
}

// length is nil for what is no collection.
func length(t *ast.Term) *ast.Term {
	if collection, ok := t.Value.(interface{ Len() int }); ok {
		return ast.InternedTerm(collection.Len())
	}
	return nil
}

func get(collection, key *ast.Term) *ast.Term {
	if record, isRecord := collection.Value.(*regovalue.Record); isRecord {
		return record.Get(key)
	}
	return collection.Get(regovalue.Expand(key))
}

func objectGet(operands []*ast.Term) *ast.Term {
	value, key, fallback := operands[0], operands[1], operands[2]
	if !isObject(value) {
		return nil
	}
	path, isPath := key.Value.(*ast.Array)
	if !isPath {
		return cmp.Or(get(value, key), fallback)
	}
	for i := 0; i < path.Len() && value != nil; i++ {
		value = get(value, path.Elem(i))
	}
	return cmp.Or(value, fallback)
}

func objectKeys(operands []*ast.Term) *ast.Term {
	record, isRecord := operands[0].Value.(*regovalue.Record)
	if !isRecord {
		return nil
	}
	keys := ast.NewSetWithCapacity(record.Len())
	for name := range record.All() {
		keys.Add(regovalue.Text(name))
	}
	return ast.NewTerm(keys)
}

func objectRemove(operands []*ast.Term) *ast.Term {
	record, isRecord := operands[0].Value.(*regovalue.Record)
	keys, isList := operands[1].Value.(*ast.Array)
	if !isRecord || !isList || keys.Len() > largestDraft {
		return nil
	}
	kept := operands[0]
	for i := range keys.Len() {
		if key := keys.Elem(i); record.Get(key) != nil {
			kept = regovalue.With(kept, string(key.Value.(ast.String)), nil)
		}
	}
	return kept
}

func objectUnionN(operands []*ast.Term) *ast.Term {
	objects, isList := operands[0].Value.(*ast.Array)
	if !isList || objects.Len() < 2 || objects.Len() > largestDraft {
		return nil
	}
	merged := objects.Elem(0)
	for i := 1; i < objects.Len() && merged != nil; i++ {
		merged = union(merged, objects.Elem(i))
	}
	return merged
}

func member(operands []*ast.Term) *ast.Term {
	list, isList := operands[1].Value.(*ast.Array)
	if !isList {
		return nil
	}
	return truth(list.Until(func(item *ast.Term) bool { return regovalue.Equal(operands[0], item) }))
}
