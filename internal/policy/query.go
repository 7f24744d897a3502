package policy

import (
	"context"
	"errors"
	"fmt"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/metrics"
	"github.com/open-policy-agent/opa/v1/topdown"
)

const resultVar = ast.Var("result")

// Query is one evaluation's input, and how it is run.
type Query struct {
	Input *ast.Term
	// Cache holds what the library has worked out from the input. It may be nil, and serves one Set only.
	Cache  topdown.VirtualCache
	Cancel topdown.Cancel
	// Unknowns says that the input holds unknown values, for which a builtin has no answer rather than an error.
	Unknowns bool
}

// Set returns the set that the rule was compiled in.
func (r *Rule) Set() *Set { return r.set }

// Findings returns the value of the rule's `findings`, or nil where that is undefined.
func (r *Rule) Findings(ctx context.Context, q Query) (ast.Value, error) {
	if r.deferred != nil {
		compiled, err := r.deferred()
		if err != nil {
			return nil, err
		}
		return compiled.Findings(ctx, q)
	}
	return r.set.eval(ctx, r.query, q)
}

// Library returns the value at a path under data.lib, or nil where that is undefined.
func (s *Set) Library(ctx context.Context, q Query, path ...string) (ast.Value, error) {
	document := ast.DefaultRootRef.Append(ast.StringTerm("lib"))
	for _, name := range path {
		document = document.Append(ast.StringTerm(name))
	}
	return s.eval(ctx, queryFor(document), q)
}

func queryFor(document ast.Ref) ast.Body {
	return ast.NewBody(ast.Equality.Expr(ast.NewTerm(document), ast.NewTerm(resultVar)))
}

func (s *Set) eval(ctx context.Context, body ast.Body, q Query) (value ast.Value, err error) {
	if s.builtins != nil {
		ctx = withBudget(ctx)
	}
	err = topdown.NewQuery(body).WithCompiler(s.compiler).WithStore(s.store).WithTransaction(s.reading).
		WithInput(q.Input).WithVirtualCache(q.Cache).WithBaseCache(noCache{}).WithCancel(q.Cancel).WithMetrics(metrics.NoOp()).
		WithStrictBuiltinErrors(!q.Unknowns).WithBuiltins(s.builtins).
		Iter(ctx, func(result topdown.QueryResult) error {
			value = result[resultVar].Value
			return nil
		})
	if failure, ok := errors.AsType[*topdown.Error](err); ok && failure.Location != nil && !topdown.IsCancel(err) {
		return nil, errorAt(failure.Location, "%s", failure.Message)
	}
	if err == nil && s.builtins != nil && value != nil && writtenSize(ast.NewTerm(value)) > memoryBudget {
		return nil, fmt.Errorf("its answer is over %d MiB", memoryBudget>>20)
	}
	return value, err
}

// noCache stands in for OPA's cache of stored documents, which the store holds ready to use.
type noCache struct{}

func (noCache) Get(ast.Ref) ast.Value  { return nil }
func (noCache) Put(ast.Ref, ast.Value) {}
