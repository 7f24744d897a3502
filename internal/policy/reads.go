package policy

import (
	"maps"
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/capz-guard/capz-guard/internal/schema"
)

// Reads is what a rule can look at and hand back, from its code and all that it calls. It lets the
// engine skip a rule when nothing that it reads has changed.
type Reads struct {
	Parts Parts
	// Literals holds every string in the code. With AnyField, it also reads fields that it does not name.
	Literals map[string]bool
	AnyField bool

	// params lists the settings that the code names; anyParam tells that it may read others.
	params   []string
	anyParam bool
	// namesFleet tells input.fleet from a read of the whole input.
	namesFleet bool
}

type analyser struct {
	compiler *ast.Compiler
	known    map[*ast.Rule]Reads
}

func (a analyser) of(definitions ...*ast.Rule) Reads {
	total := Reads{Literals: map[string]bool{}}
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
	r := Reads{Literals: map[string]bool{}}
	visit := func(term *ast.Term) bool {
		switch value := term.Value.(type) {
		case ast.String:
			r.Literals[string(value)] = true
		case ast.Var:
			r.AnyField = r.AnyField || value == "walk" || value == "json" || value == "yaml" // json.marshal and its like
		case ast.Ref:
			if value.HasPrefix(ast.InputRootRef) {
				r.note(value)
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
	r.Parts = r.Parts.Union(other.Parts)
	r.anyParam, r.AnyField = r.anyParam || other.anyParam, r.AnyField || other.AnyField
	r.namesFleet = r.namesFleet || other.namesFleet
	maps.Copy(r.Literals, other.Literals)
	for _, name := range other.params {
		if !slices.Contains(r.params, name) {
			r.params = append(r.params, name)
		}
	}
}

// note records a reference into the input.
func (r *Reads) note(ref ast.Ref) {
	var first, second string
	if len(ref) > 1 {
		first = segment(ref[1])
	}
	if len(ref) > 2 {
		second = segment(ref[2])
	}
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
		r.add(Reads{params: []string{second}})
	default:
		r.Parts.Fields |= inputFields[first]
		r.namesFleet = r.namesFleet || first == "fleet"
	}
}
