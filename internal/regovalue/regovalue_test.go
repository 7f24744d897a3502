package regovalue

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"runtime"
	"testing"

	"github.com/open-policy-agent/opa/v1/ast"
)

func randomValue(random *rand.Rand, depth int) any {
	switch kind := random.IntN(6); {
	case kind == 0 && depth > 0:
		list := make([]any, random.IntN(3))
		for i := range list {
			list[i] = randomValue(random, depth-1)
		}
		return list
	case kind < 3 && depth > 0:
		fields := map[string]any{}
		for range random.IntN(4) {
			fields[fmt.Sprint(random.IntN(4))] = randomValue(random, depth-1)
		}
		return fields
	}
	return []any{nil, true, false, int64(0), int64(1), 1.5, "", "1", "true", fmt.Sprint(random.IntN(1 << 15))}[random.IntN(10)]
}

// There are many more values than slots, so every kind of collision occurs.
func TestSharingNeverChangesAValue(t *testing.T) {
	for stream := range uint64(2) {
		t.Run(fmt.Sprint(stream), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(3, stream))
			for range 20000 {
				want := randomValue(random, 4)
				if got := ToGo(ToTerm(want).Value); !reflect.DeepEqual(got, want) {
					t.Fatalf("%#v became %#v", want, got)
				}
			}
		})
	}
}

func TestRecordsAreWhatOPAMakesOfTheSameValues(t *testing.T) {
	random, equal := rand.New(rand.NewPCG(4, 0)), 0
	for i := range 20000 {
		a, b := randomValue(random, 2), randomValue(random, 2)
		ours, theirs := ToTerm(a), ast.NewTerm(ast.MustInterfaceToValue(a))
		if i%5000 == 0 {
			Expand(ours)
			runtime.GC() // it drops what has been expanded
		}
		if got := Expand(ours); !got.IsGround() || !theirs.Equal(got) || got.Hash() != theirs.Hash() {
			t.Fatalf("%v became %v", theirs, got)
		}
		other := ast.NewTerm(ast.MustInterfaceToValue(b))
		want := theirs.Equal(other)
		if Equal(ours, ToTerm(b)) != want || Equal(ours, other) != want || Equal(other, ours) != want || !Equal(theirs, ours) {
			t.Fatalf("Equal(%v, %v) is not %v", theirs, other, want)
		}
		if want {
			equal++
		}
	}
	if equal < 100 {
		t.Errorf("only %d pairs were equal", equal)
	}
}

func TestFieldsOfALargeRecord(t *testing.T) {
	content := map[string]any{}
	for i := range 100 {
		content[fmt.Sprint(i)] = int64(i)
	}
	record := ToTerm(content)
	for name, want := range content {
		if got := ToGo(At(record, name).Value); got != want {
			t.Errorf("%s is %v", name, got)
		}
	}
	if At(record, "100") != nil || At(With(record, "7", nil), "7") != nil || At(record, "7") == nil {
		t.Error("a field is there that should not be, or With has changed the original")
	}
}
