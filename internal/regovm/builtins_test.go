package regovm

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/topdown"

	"github.com/capz-guard/capz-guard/internal/regovalue"
)

// randomTerm mixes Records with OPA's objects, as evaluations do.
func randomTerm(random *rand.Rand, depth int) *ast.Term {
	kind := random.IntN(8)
	if depth == 0 || kind > 5 {
		return regovalue.ToTerm([]any{nil, true, int64(0), int64(1), "a", "b", "c"}[random.IntN(7)])
	}
	items := make([]*ast.Term, random.IntN(4))
	for i := range items {
		items[i] = randomTerm(random, depth-1)
	}
	if kind < 2 {
		return ast.ArrayTerm(items...)
	}
	var pairs []*ast.Term
	for _, item := range items {
		pairs = append(pairs, regovalue.Text(string(rune('a'+random.IntN(3)))), item)
	}
	if kind == 2 && random.IntN(3) == 0 {
		return regovalue.Expand(objectOf(pairs))
	}
	return objectOf(pairs)
}

func TestBuiltinsAnswerAsOPAsDoOnItsOwnValues(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 0))
	for _, builtin := range ast.DefaultBuiltins {
		name := builtin.Name
		b, answered := newBuiltin(name), 0
		if b.shortcut == nil && !b.blind {
			continue
		}
		for range 4000 {
			var operands, expanded []*ast.Term
			in := &instruction{op: opBuiltin, builtin: b}
			for i := range builtin.Decl.Arity() {
				operands = append(operands, randomTerm(random, random.IntN(4)))
				expanded, in.arguments = append(expanded, regovalue.Expand(operands[i])), append(in.arguments, operand(i)) //nolint:gosec // it is small
			}
			before := fmt.Sprint(expanded)
			var want *ast.Term
			wantErr := b.call(topdown.BuiltinContext{}, expanded, func(t *ast.Term) error { want = t; return nil })
			m := machines.New().(*machine)
			got := m.invoke(in, operands, nil)
			if (m.err != nil) != (wantErr != nil) || !want.Equal(regovalue.Expand(got)) {
				t.Fatalf("%s%s gives %v (%v), and OPA %v (%v)", name, before, got, m.err, want, wantErr)
			}
			for i := range operands {
				if !regovalue.Equal(operands[i], expanded[i]) {
					t.Fatalf("%s%s has changed an operand", name, before)
				}
			}
			if got != nil {
				answered++
			}
		}
		if answered == 0 {
			t.Errorf("%s answered only %d times", name, answered)
		}
	}
}

func TestAnObjectHoldsEveryKeyWhateverItsForm(t *testing.T) {
	record := regovalue.ToTerm(map[string]any{"a": "b"})
	for _, last := range []*ast.Term{ast.StringTerm("z"), ast.IntNumberTerm(1), record} {
		for _, size := range []int{0, 3, largestDraft, 2 * largestDraft} {
			got, want := regovalue.Object(), ast.NewObject()
			for i := range size + 1 {
				key := ast.StringTerm(fmt.Sprint(i * 37 % 101))
				if i == size {
					key = last
				}
				insert(&got, key, record)
				want.Insert(regovalue.Expand(key), regovalue.Expand(record))
			}
			if !ast.NewTerm(want).Equal(regovalue.Expand(got)) || !regovalue.Equal(get(got, last), record) {
				t.Errorf("got %v, want %v", got, want)
			}
		}
	}
}
