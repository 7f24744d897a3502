package policy

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/metrics"
	"github.com/open-policy-agent/opa/v1/topdown"

	"github.com/capz-guard/capz-guard/internal/regovalue"
	"github.com/capz-guard/capz-guard/internal/regovm"
)

const resultVar = ast.Var("result")

// Query is one evaluation's input, and how it is run.
type Query struct {
	Input *ast.Term
	// Cache holds what the library has worked out from the input. It may be nil, and serves one Set only.
	Cache  *Cache
	Cancel topdown.Cancel
	// Unknowns says that the input holds unknown values, for which a builtin has no answer rather than an error.
	Unknowns bool
}

// Cache holds the values of rules for one input. The zero value is empty.
type Cache struct {
	compiled    regovm.Memory
	interpreted topdown.VirtualCache
}

// Forget empties the cache, and keeps its room.
func (c *Cache) Forget() {
	c.compiled.Forget()
	c.interpreted = nil
}

// Set returns the set that the rule was compiled in.
func (r *Rule) Set() *Set { return r.set }

// Findings returns the value of the rule's `findings`, or nil where that is undefined.
func (r *Rule) Findings(ctx context.Context, q Query) (ast.Value, error) {
	return r.set.eval(ctx, r.findings, q)
}

// Library returns the value at a path under data.lib, or nil where that is undefined.
func (s *Set) Library(ctx context.Context, q Query, path ...string) (ast.Value, error) {
	return s.eval(ctx, documentAt("data.lib."+strings.Join(path, ".")), q)
}

// document is a rule that can be asked for its value.
type document struct {
	path  string
	query func() ast.Body
}

func documentAt(path string) *document {
	return &document{path, sync.OnceValue(func() ast.Body {
		return ast.NewBody(ast.Equality.Expr(ast.NewTerm(ast.MustParseRef(path)), ast.NewTerm(resultVar)))
	})}
}

func (s *Set) eval(ctx context.Context, d *document, q Query) (ast.Value, error) {
	if q.Cache == nil {
		q.Cache = &Cache{}
	}
	if s.program == nil {
		return s.interpret(ctx, d.query(), q)
	}
	value, err := s.program.Eval(ctx, d.path, regovm.Query{Input: q.Input, Memory: &q.Cache.compiled, Cancel: q.Cancel, Lenient: q.Unknowns})
	if !errors.Is(err, regovm.ErrUndecided) {
		return value, err
	}
	interpreted, err := s.interpreted()
	if err != nil {
		return nil, err
	}
	return interpreted.interpret(ctx, d.query(), q)
}

func (s *Set) interpret(ctx context.Context, body ast.Body, q Query) (value ast.Value, err error) {
	if q.Cache.interpreted == nil {
		q.Cache.interpreted = topdown.NewVirtualCache()
	}
	if s.builtins != nil {
		ctx = withBudget(ctx)
	}
	err = topdown.NewQuery(body).WithCompiler(s.compiler).WithStore(s.store).WithTransaction(s.reading).
		WithInput(regovalue.Expand(q.Input)).WithVirtualCache(q.Cache.interpreted).WithBaseCache(noCache{}).WithCancel(q.Cancel).WithMetrics(metrics.NoOp()).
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
