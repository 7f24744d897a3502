package policytest

import (
	"errors"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/rego"
	"github.com/open-policy-agent/opa/v1/tester"
	"github.com/open-policy-agent/opa/v1/types"

	"github.com/capz-guard/capz-guard/internal/engine"
	"github.com/capz-guard/capz-guard/internal/graph"
	"github.com/capz-guard/capz-guard/internal/regovalue"
	"github.com/capz-guard/capz-guard/internal/settings"
)

// inputBuiltins lets a test build a rule's input from manifests, with the code that builds the real one.
func inputBuiltins() []*tester.Builtin {
	return []*tester.Builtin{
		inputBuiltin("guard.input", graph.Options{}),
		inputBuiltin("guard.template_input", graph.Options{Template: true}),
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
			return nil, rego.NewHaltError(errors.New("the object has no apiVersion and kind that capz-guard knows"))
		}
		e, err := engine.New(&settings.Settings{}, engine.Options{})
		if err != nil {
			return nil, err
		}
		return e.Inputs(call.Context, g, o, "")[0].Document, nil
	}
	return &tester.Builtin{
		Decl: &ast.Builtin{Name: name, Decl: signature},
		Func: rego.Function2(&rego.Function{Name: name, Decl: signature}, build),
	}
}
