package regovalue

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"testing"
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
