package regovalue

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"runtime"
	"strings"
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

func TestFreezingNeverChangesAValue(t *testing.T) {
	random := rand.New(rand.NewPCG(6, 0))
	for i := range 20000 {
		want := map[string]any{"": randomValue(random, 4), "long": strings.Repeat("é\x00", random.IntN(2)*random.IntN(sharedWeight)), "labels": map[string]any{"a": "b"}}
		var frozen, again Frozen
		frozen.Set(With(ToTerm(want), "labels", ToTerm(map[string]string{"a": "b"})))
		if i%5000 == 0 {
			frozen.Term()
			runtime.GC() // it drops what has been thawed
		}
		if got := ToGo(frozen.Term().Value); !reflect.DeepEqual(got, want) {
			t.Fatalf("%#v became %#v", want, got)
		}
		other := maps.Clone(want)
		other[""] = randomValue(random, 1)
		if again.Set(ToTerm(other)); again.Same(&frozen) != reflect.DeepEqual(want, other) {
			t.Fatalf("Same is wrong of %#v and %#v", want, other)
		}
	}
}

func TestWhatIsThawedOrExpandedIsNotKept(t *testing.T) {
	var frozen Frozen
	record := ToTerm(map[string]any{"text": strings.Repeat("a", sharedWeight)})
	frozen.Set(record)
	if thawed, expanded := frozen.Term(), Expand(record); frozen.Term() != thawed || Expand(record) != expanded {
		t.Error("a value that is in use was made again")
	}
	runtime.GC()
	if frozen.thawed.get() != nil || record.Value.(*Record).expanded.get() != nil {
		t.Error("a value has outlasted a collection")
	}
}
