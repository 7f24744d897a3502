package policy

import (
	"context"
	"fmt"
	"sync"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/topdown"
	"github.com/open-policy-agent/opa/v1/types"
)

// memoryBudget is how much the builtins may return in one evaluation of a custom rule, in rough bytes.
const memoryBudget = 16 << 20

// budgetKey finds in a context what is left of it.
type budgetKey struct{}

func withBudget(ctx context.Context) context.Context {
	return context.WithValue(ctx, budgetKey{}, new(float64(memoryBudget)))
}

func meteredRef(name string) ast.Ref { return ast.Ref{ast.VarTerm("metered"), ast.StringTerm(name)} }

// metered has a stand-in for each builtin that makes a value, by the name under which a query looks it up.
var metered = sync.OnceValue(func() map[string]*topdown.Builtin {
	standIns := map[string]*topdown.Builtin{}
	for _, builtin := range Sandbox().Builtins {
		result, run := builtin.Decl.Result(), topdown.GetBuiltin(builtin.Name)
		handsOn := builtin.Relation || builtin.Name == ast.ObjectGet.Name
		if result == nil || run == nil || handsOn || types.Compare(result, types.B) == 0 {
			continue
		}
		declared := *builtin
		declared.CanSkipBctx = false
		standIns[meteredRef(builtin.Name).String()] = &topdown.Builtin{Decl: &declared, Func: meter(builtin.Name, run)}
	}
	return standIns
})

// meter stops a builtin before it makes what can be seen not to fit, and charges for what it has made.
func meter(name string, run topdown.BuiltinFunc) topdown.BuiltinFunc {
	return func(call topdown.BuiltinContext, operands []*ast.Term, next func(*ast.Term) error) error {
		left := call.Context.Value(budgetKey{}).(*float64)
		if foreseenSize(name, operands) > *left {
			return overBudget(name, call.Location)
		}
		return run(call, operands, func(result *ast.Term) error {
			if *left -= ownSize(result.Value); *left < 0 {
				return overBudget(name, call.Location)
			}
			return next(result)
		})
	}
}

// overBudget halts, since a plain error of a builtin would only leave it undefined beside an unknown value.
func overBudget(name string, where *ast.Location) error {
	message := fmt.Sprintf("%s would take the rule past the %d MiB that its builtins may return", name, memoryBudget>>20)
	return topdown.Halt{Err: &topdown.Error{Code: topdown.BuiltinErr, Message: message, Location: where}}
}

// useMetered has the compiled code of a set call the stand-ins. OPA's own table of builtins serves the whole process.
func (s *Set) useMetered() {
	s.builtins = metered()
	standIn := func(term *ast.Term) *ast.Term {
		if ref := meteredRef(term.String()); s.builtins[ref.String()] != nil {
			return &ast.Term{Value: ref, Location: term.Location}
		}
		return term
	}
	for _, module := range s.compiler.Modules {
		ast.WalkExprs(module, func(expr *ast.Expr) bool {
			if terms, isCall := expr.Terms.([]*ast.Term); isCall {
				terms[0] = standIn(terms[0])
			}
			for _, with := range expr.With {
				with.Target = standIn(with.Target)
			}
			return false
		})
	}
}
