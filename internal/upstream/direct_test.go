package upstream

import (
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
	"github.com/capz-guard/capz-guard/internal/graph"
)

func TestEveryKindCanBeCalledDirectly(t *testing.T) {
	for kind, a := range admitters {
		if a.webhooks().accepts == nil {
			t.Errorf("%s has no direct call", kind)
		}
	}
}

func TestWhatIsPlainlyAcceptedPassesTheHandlers(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	values := []any{"", "A b", strings.Repeat("x", 70), "1.33", int64(-1), int64(0), int64(2), map[string]any{}, []any{}}
	counts := map[bool]int{}
	for _, file := range []string{"../../examples/clusters/correct.yaml", "../../test/e2e/testdata/class.yaml"} {
		data, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for text := range strings.SplitSeq(string(data), "\n---\n") {
			written := parse(t, text)
			o := graph.NewObject(runtime.DeepCopyJSON(written), graph.Options{})
			a, found := admitterOf(o.Kind, o.APIVersion)
			if !found {
				continue
			}
			var paths []fieldpath.Path
			fieldpath.Walk(written, func(path fieldpath.Path, _ any) {
				if len(path) > 1 {
					paths = append(paths, slices.Clone(path))
				}
			})
			slices.SortFunc(paths, func(a, b fieldpath.Path) int { return strings.Compare(a.String(), b.String()) })
			for range 150 {
				content, path, value := runtime.DeepCopyJSON(written), paths[random.IntN(len(paths))], values[random.IntN(len(values))]
				path.Set(content, value)
				ctx, cancel := withView(t.Context(), Review{Graph: graph.New(), Object: o}, true)
				accepted := a.plainlyAccepted(ctx, content)
				if err := a.throughHandlers(ctx, content, nil); accepted && err != nil {
					t.Errorf("%s with %s = %#v: %v", o, path, value, err)
				}
				cancel()
				counts[accepted]++
			}
		}
	}
	if min(counts[true], counts[false]) < 100 {
		t.Errorf("too few edits are accepted, or refused: %v", counts)
	}
}
