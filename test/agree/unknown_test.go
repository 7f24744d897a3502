package agree

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/capz-guard/capz-guard/internal/engine"
	"github.com/capz-guard/capz-guard/internal/fieldpath"
	"github.com/capz-guard/capz-guard/internal/graph"
	"github.com/capz-guard/capz-guard/internal/policy"
)

// eachField visits the maps, lists and plain values at and below a path.
func eachField(path fieldpath.Path, value any, visit func(fieldpath.Path, any)) {
	visit(path, value)
	for i, item := range fieldpath.List(value) {
		eachField(path.Child(i), item, visit)
	}
	for _, key := range slices.Sorted(maps.Keys(fieldpath.Map(value))) {
		eachField(path.Child(key), fieldpath.At(value, key), visit)
	}
}

// Upstream accepts the flavours, so a refusal can only come of the field that is made unknown.
func TestAnUnknownValueIsNeverRefused(t *testing.T) {
	e, tried := builtinEngine(t, "upstream-"), 0
	for _, f := range loadFlavours(t) {
		if !strings.HasSuffix(f.name, "-full") {
			continue
		}
		g, options := graph.New(), graph.Options{FromFile: true, Validate: true, Template: true}
		for _, o := range f.objects {
			g.Put(graph.NewObject(o.DeepCopy().Object, options))
		}
		for _, o := range f.objects {
			known := g.Get(keyOf(o))
			eachField(fieldpath.Path{"spec"}, o.Object["spec"], func(path fieldpath.Path, _ any) {
				unknown := graph.NewObject(edit{f, o, path, "${UNKNOWN}"}.edited().Object, options)
				for _, q := range []engine.Request{
					{Operation: policy.Create, Object: unknown},
					{Operation: policy.Update, Object: unknown, Old: known},
					{Operation: policy.Update, Object: known, Old: unknown},
				} {
					q.Stage, tried = engine.Check, tried+1
					for _, found := range e.Admit(t.Context(), g, q).Findings {
						t.Errorf("%s %s with %s unknown: %s", q.Operation, known.Key, path, found.Message)
					}
				}
			})
		}
	}
	if tried < 1000 {
		t.Errorf("only %d requests were tried", tried)
	}
}
