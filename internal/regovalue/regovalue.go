// Package regovalue converts decoded YAML and JSON to small Rego values, and back.
package regovalue

import (
	"fmt"
	"hash/maphash"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/open-policy-agent/opa/v1/ast"
)

// sharedWeight is the most that a shared value may weigh, in rough bytes. It bounds what the table can keep alive.
const sharedWeight = 2048

// recent holds the latest value with each hash. The objects of a fleet repeat one another in nearly all
// but their names, so that sharing equal parts saves most of their memory, and the time to build them.
// It is only a cache: values never change, and a miss costs a copy.
var (
	recent [1 << 13]atomic.Pointer[ast.Term]
	// recentNames does the same for the names of Records.
	recentNames [1 << 12]atomic.Pointer[[]string]
	seed        = maphash.MakeSeed()
)

// converted is a Rego value with the hash and the weight of its content.
type converted struct {
	term   *ast.Term
	hash   uint64
	weight int
}

// ToTerm converts decoded YAML or JSON to a Rego value, in which each map is a Record.
func ToTerm(value any) *ast.Term { return convert(value).term }

// Text is ToTerm for a string.
func Text(s string) *ast.Term { return convertString(s).term }

// Shared returns the string itself or a recent copy, so that many objects can hold one.
func Shared(s string) string { return string(Text(s).Value.(ast.String)) }

func convert(value any) converted {
	switch v := value.(type) {
	case string:
		return convertString(v)
	case []any:
		return convertList(v)
	case map[string]any:
		return convertMap(v)
	case *ast.Term:
		return converted{term: v, weight: sharedWeight}
	}
	scalar, err := ast.InterfaceToValue(value)
	if err != nil { // NaN and the infinities, which JSON cannot hold
		scalar = ast.Null{}
	}
	c := converted{hash: maphash.Comparable(seed, scalar.Hash()), weight: 16}
	switch scalar.(type) {
	case ast.Null, ast.Boolean, ast.Number:
	default: // a typed map or list, which has not been weighed
		c.weight = sharedWeight
	}
	return c.share(func(known ast.Value) bool { return known == scalar }, func() *ast.Term { return ast.NewTerm(scalar) })
}

// share sets the term to the recent one if that is the same, else to a new one.
func (c converted) share(same func(ast.Value) bool, build func() *ast.Term) converted {
	slot := &recent[c.hash%uint64(len(recent))]
	if c.term = slot.Load(); c.term == nil || c.weight >= sharedWeight || !same(c.term.Value) {
		if c.term = build(); c.weight < sharedWeight {
			slot.Store(c.term)
		}
	}
	return c
}

func convertString(s string) converted {
	return converted{hash: maphash.String(seed, s), weight: 16 + len(s)}.share(
		func(known ast.Value) bool { text, ok := known.(ast.String); return ok && string(text) == s },
		func() *ast.Term { return ast.StringTerm(s) })
}

func convertList(list []any) converted {
	var c converted
	items := make([]*ast.Term, 0, 8)
	for _, value := range list {
		item := convert(value)
		items, c.hash, c.weight = append(items, item.term), maphash.Comparable(seed, [2]uint64{c.hash, item.hash}), c.weight+item.weight+8
	}
	return c.share(func(known ast.Value) bool {
		array, same := known.(*ast.Array)
		same = same && array.Len() == len(items)
		for i := 0; same && i < len(items); i++ {
			same = Equal(array.Elem(i), items[i])
		}
		return same
	}, func() *ast.Term { return ast.ArrayTerm(slices.Clone(items)...) })
}

func convertMap(content map[string]any) converted {
	c := converted{hash: 1}
	fields := make([]Field, 0, 12)
	for name, value := range content {
		item := convert(value)
		fields = append(fields, Field{name, item.term})
		c.hash += (maphash.String(seed, name) | 1) * item.hash // a sum, since maps have no order
		c.weight += 16 + len(name) + item.weight
	}
	slices.SortFunc(fields, byName)
	return c.share(func(known ast.Value) bool {
		r, same := known.(*Record)
		return same && areNamesOf(r.names, fields) && slices.EqualFunc(r.values, fields, func(v *ast.Term, f Field) bool { return Equal(v, f.Value) })
	}, func() *ast.Term { return recordOf(fields) })
}

func areNamesOf(names []string, fields []Field) bool {
	return slices.EqualFunc(names, fields, func(name string, f Field) bool { return name == f.Name })
}

func sharedNames(fields []Field) []string {
	hash, weight := uint64(0), 0
	for _, f := range fields {
		hash, weight = hash+maphash.String(seed, f.Name), weight+16+len(f.Name)
	}
	slot := &recentNames[hash%uint64(len(recentNames))]
	if known := slot.Load(); known != nil && areNamesOf(*known, fields) {
		return *known
	}
	names := make([]string, len(fields))
	for i, f := range fields {
		names[i] = strings.Clone(f.Name)
	}
	if weight < sharedWeight {
		slot.Store(&names)
	}
	return names
}

// ToGo converts a Rego value to what decoding its JSON would give. A set becomes a sorted list.
func ToGo(value ast.Value) any {
	switch v := value.(type) {
	case ast.String:
		return string(v)
	case ast.Boolean:
		return bool(v)
	case ast.Number:
		if i, ok := v.Int64(); ok {
			return i
		}
		f, _ := v.Float64()
		return f
	case ast.Set:
		return ToGo(v.Sorted())
	case *ast.Array:
		items := make([]any, v.Len())
		for i := range items {
			items[i] = ToGo(v.Elem(i).Value)
		}
		return items
	case *Record:
		items := make(map[string]any, v.Len())
		for name, item := range v.All() {
			items[name] = ToGo(item.Value)
		}
		return items
	case ast.Object:
		items := make(map[string]any, v.Len())
		v.Foreach(func(key, item *ast.Term) {
			name, isText := key.Value.(ast.String)
			if !isText {
				name = ast.String(fmt.Sprint(ToGo(key.Value)))
			}
			items[string(name)] = ToGo(item.Value)
		})
		return items
	}
	return nil
}
