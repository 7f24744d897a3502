package policies_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/capz-guard/capz-guard/internal/policy"
	"github.com/capz-guard/capz-guard/internal/regovalue"
	"github.com/capz-guard/capz-guard/internal/regovm"
	"github.com/capz-guard/capz-guard/policies"
)

// questions holds each input that the Rego tests give to a rule, by the rule's file.
type questions struct {
	sync.Mutex
	byFile map[string][]*ast.Term
}

func (q *questions) add(file string, input *ast.Term) {
	q.Lock()
	defer q.Unlock()
	if file = strings.TrimPrefix(file, "policies/"); strings.HasSuffix(file, "/rule.rego") && !slices.ContainsFunc(q.byFile[file], input.Equal) {
		q.byFile[file] = append(q.byFile[file], input)
	}
}

// compareCompiled holds the compiled rules against OPA's interpreter. The tests reach nearly every line of each rule,
// and each rule also gets a share of the inputs of others.
func (q *questions) compareCompiled(t *testing.T) {
	_, text, _ := strings.Cut(policies.Compiled(), "\n\n")
	program, rules := regovm.Load(text), must(policy.Interpreted()).Rules
	compared, found := 0, 0
	for _, rule := range rules {
		inputs := slices.Clone(q.byFile[rule.File])
		for _, other := range rules {
			if theirs := q.byFile[other.File]; len(theirs) > 0 && slices.ContainsFunc(other.Kinds, func(kind string) bool { return slices.Contains(rule.Kinds, kind) }) {
				inputs = append(inputs, theirs[compared%len(theirs)])
			}
		}
		for name, interpret := range map[string]func(context.Context, policy.Query) (ast.Value, error){"findings": rule.Findings, "fleet_keys": rule.FleetKeys} {
			path := ast.MustParseRef("data.rules").Append(ast.StringTerm(rule.Category)).Append(ast.StringTerm(rule.ID)).Append(ast.StringTerm(name)).String()
			for i := 0; i < 2*len(inputs) && (name == "findings" || rule.HasFleetKeys()); i++ {
				input, lenient := inputs[i/2], i%2 == 0
				want, wantErr := interpret(t.Context(), policy.Query{Input: input, Unknowns: lenient})
				got, err := program.Eval(t.Context(), path, regovm.Query{Input: regovalue.ToTerm(regovalue.ToGo(input.Value)), Lenient: lenient})
				// Only an input with unknown values may need the interpreter, and the engine is lenient with those.
				if err != nil && wantErr == nil && !lenient && strings.Contains(input.String(), "null") {
					continue
				}
				if (err != nil) != (wantErr != nil) || err == nil && fmt.Sprint(got) != fmt.Sprint(want) {
					t.Fatalf("%s, lenient %v: compiled gives %v (%v), and interpreted %v (%v), for %v", path, lenient, got, err, want, wantErr, input)
				}
				if compared++; want != nil && want.String() != "set()" {
					found++
				}
			}
		}
	}
	if t.Logf("%d answers were compared, %d with findings", compared, found); found < 10*len(rules) {
		t.Error("that proves little")
	}
}
