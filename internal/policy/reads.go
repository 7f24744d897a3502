package policy

import (
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/capz-guard/capz-guard/internal/schema"
)

// Reads is what a rule can look at and hand back, from its code and all that it calls. It lets the
// engine skip a rule when nothing that it reads has changed.
type Reads struct {
	Parts Parts
	// Literals holds, in order, every string in the code that has no space. With AnyField, it also reads fields that it does not name.
	Literals []string
	AnyField bool

	// inputs holds, in order, each inputName in the code. Parts and the fields below follow from them.
	inputs []string
	// params lists the settings that the code names; anyParam tells that it may read others.
	params   []string
	anyParam bool
}

// Names reports whether the code holds the string.
func (r *Reads) Names(word string) bool {
	_, found := slices.BinarySearch(r.Literals, word)
	return found
}

// NamespaceLabels reports whether the code may read input.namespace.labels.
func (r *Reads) NamespaceLabels() bool {
	return slices.Contains(r.inputs, "namespace.") && r.Names("labels")
}

type analyser struct {
	compiler *ast.Compiler
	known    map[*ast.Rule]Reads
}

func (a analyser) of(definitions ...*ast.Rule) Reads {
	var total Reads
	for _, definition := range definitions {
		r, done := a.known[definition]
		if !done {
			r = a.analyse(definition)
			a.known[definition] = r
		}
		total.add(r)
	}
	return total
}

func (a analyser) analyse(definition *ast.Rule) Reads {
	var r Reads
	visit := func(term *ast.Term) bool {
		switch value := term.Value.(type) {
		case ast.String:
			if words := strings.Fields(string(value)); len(words) == 1 {
				r.add(Reads{Literals: words})
			}
		case ast.Var:
			r.AnyField = r.AnyField || value == "walk" || value == "json" || value == "yaml" // json.marshal and its like
		case ast.Ref:
			if value.HasPrefix(ast.InputRootRef) {
				r.note(inputName(value))
			} else if value.HasPrefix(ast.DefaultRootRef) {
				r.add(a.of(a.compiler.GetRulesDynamicWithOpts(value, ast.RulesOptions{})...))
			}
		}
		return false
	}
	ast.WalkTerms(definition, visit)
	return r
}

func (r *Reads) add(other Reads) {
	r.AnyField = r.AnyField || other.AnyField
	r.Literals = slices.Compact(slices.Sorted(slices.Values(slices.Concat(r.Literals, other.Literals))))
	for _, input := range other.inputs {
		r.note(input)
	}
}

// inputName returns the first two parts of a reference into the input, with a dot between them. One that is not fixed is empty.
func inputName(ref ast.Ref) string {
	var first, second string
	if len(ref) > 1 {
		first = segment(ref[1])
	}
	if len(ref) > 2 && (first == "cluster" || first == "params") {
		second = segment(ref[2])
	}
	return first + "." + second
}

// note records an inputName.
func (r *Reads) note(input string) {
	i, known := slices.BinarySearch(r.inputs, input)
	if known {
		return
	}
	r.inputs = slices.Insert(r.inputs, i, input)
	first, second, _ := strings.Cut(input, ".")
	switch kind := schema.Named(second); {
	case first == "":
		r.Parts, r.anyParam = AllParts(), true
	case first == "cluster" && kind != nil:
		r.Parts.Kinds = r.Parts.Kinds.With(kind)
	case first == "cluster":
		r.Parts.Kinds = schema.AllKinds()
	case first == "topology":
		r.Parts.Kinds = r.Parts.Kinds.With(schema.ClusterClass)
	case first == "params" && second == "":
		r.anyParam = true
	case first == "params":
		r.params = append(r.params, second)
	default:
		r.Parts.Fields |= inputFields[first]
	}
}
