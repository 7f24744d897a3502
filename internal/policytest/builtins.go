package policytest

import (
	"errors"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/rego"
	"github.com/open-policy-agent/opa/v1/tester"
	"github.com/open-policy-agent/opa/v1/types"

	"github.com/capz-guard/capz-guard/internal/engine"
	"github.com/capz-guard/capz-guard/internal/fieldpath"
	"github.com/capz-guard/capz-guard/internal/graph"
	"github.com/capz-guard/capz-guard/internal/regovalue"
	"github.com/capz-guard/capz-guard/internal/settings"
	"github.com/capz-guard/capz-guard/internal/upstream"
)

var errUnknownKind = errors.New("the object has no apiVersion and kind that capz-guard knows")

// inputBuiltins lets a test build a rule's input from manifests, with the code that builds the real one.
func inputBuiltins() []*tester.Builtin {
	return []*tester.Builtin{
		inputBuiltin("guard.input", graph.Options{}),
		inputBuiltin("guard.template_input", graph.Options{Template: true}),
		diagnosisInputBuiltin(),
		upstreamBuiltin(),
	}
}

// upstreamBuiltin builds the input of a rule that predicts upstream from a manifest, and its earlier version or null.
// A value that holds a ${VARIABLE} is unknown.
func upstreamBuiltin() *tester.Builtin {
	const name = "guard.upstream_input"
	signature := types.NewFunction(types.Args(types.A, types.A), types.A)
	read := func(manifest *ast.Term) *graph.Object {
		return graph.NewObject(fieldpath.Map(regovalue.ToGo(manifest.Value)), graph.Options{FromFile: true, Template: true})
	}
	build := func(call rego.BuiltinContext, object, old *ast.Term) (*ast.Term, error) {
		review := upstream.Review{Graph: graph.New(), Object: read(object), Old: read(old)}
		if review.Object == nil {
			return nil, rego.NewHaltError(errUnknownKind)
		}
		return regovalue.Expand(regovalue.ToTerm(map[string]any{"object": review.Object.Term(), "upstream": review.Input(call.Context)})), nil
	}
	return &tester.Builtin{
		Decl: &ast.Builtin{Name: name, Decl: signature},
		Func: rego.Function2(&rego.Function{Name: name, Decl: signature}, build),
	}
}

func inputBuiltin(name string, options graph.Options) *tester.Builtin {
	signature := types.NewFunction(types.Args(types.A, types.NewArray(nil, types.A)), types.A)
	build := func(call rego.BuiltinContext, object, others *ast.Term) (*ast.Term, error) {
		g := graph.New()
		manifests, _ := regovalue.ToGo(others.Value).([]any)
		var o *graph.Object
		for _, manifest := range append(manifests, regovalue.ToGo(object.Value)) {
			content, _ := manifest.(map[string]any)
			if o = graph.NewObject(content, options); o != nil {
				g.Put(o)
			}
		}
		if o == nil {
			return nil, rego.NewHaltError(errUnknownKind)
		}
		e, err := engine.New(&settings.Settings{}, engine.Options{})
		if err != nil {
			return nil, err
		}
		return regovalue.Expand(e.Inputs(call.Context, g, o, "")[0].Document), nil
	}
	return &tester.Builtin{
		Decl: &ast.Builtin{Name: name, Decl: signature},
		Func: rego.Function2(&rego.Function{Name: name, Decl: signature}, build),
	}
}
