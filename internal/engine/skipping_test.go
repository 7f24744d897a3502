package engine

import (
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
	"github.com/capz-guard/capz-guard/internal/graph"
	"github.com/capz-guard/capz-guard/internal/manifest"
	"github.com/capz-guard/capz-guard/internal/policy"
	"github.com/capz-guard/capz-guard/internal/settings"
	"github.com/capz-guard/capz-guard/policies"
)

func fieldsOf(value any, at fieldpath.Path) (paths []fieldpath.Path) {
	switch node := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(node)) {
			paths = append(append(paths, at.Child(key)), fieldsOf(node[key], at.Child(key))...)
		}
	case []any:
		for i, item := range node {
			paths = append(paths, fieldsOf(item, at.Child(i))...)
		}
	}
	return paths
}

func describeAll(found map[identity]bool) (lines []string) {
	for id := range found {
		lines = append(lines, fmt.Sprintf("%s on %s (%s)", id.rule, id.object, id.key))
	}
	return lines
}

// Admit skips the rules that cannot notice a change, or lack what they need, and reads frozen objects. Its answer must be
// that of running every rule on every object, before and after, but that a template's first use may repeat its findings.
// The changes add, remove or overwrite a field of each rule's bad example, or create an object.
func TestSkippingRulesChangesNoVerdict(t *testing.T) {
	engineWith := func(edit func(*policy.Rule)) *Engine {
		set, err := policy.Builtin()
		if err != nil {
			t.Fatal(err)
		}
		for _, rule := range set.Rules {
			edit(rule)
		}
		e, err := New(&settings.Settings{}, Options{}, set)
		if err != nil {
			t.Fatal(err)
		}
		return e
	}
	e, thorough := engineWith(func(*policy.Rule) {}), engineWith(func(rule *policy.Rule) { rule.Needs = "" })
	random, added := rand.New(rand.NewPCG(5, 6)), 0
	compare := func(file string, g, frozen *graph.Graph, q Request) {
		before, after := g.Overlay(), g.Overlay(q.Object)
		if before.Delete(q.Object.Key); q.Old != nil {
			before.Put(q.Old)
		}
		everything := func(g *graph.Graph) map[identity]bool {
			found := map[identity]bool{}
			for _, o := range g.Objects() {
				if !o.Kind.Judged() || o.FromTemplate && o.Key != q.Object.Key {
					continue
				}
				ev := thorough.newEvaluation(t.Context(), Admission, &q)
				ev.amongNeighbours, ev.before = o.Key != q.Object.Key, before
				for _, f := range ev.result(g, ev.findings(g, o, everyRule)).Findings {
					if !ev.amongNeighbours || !e.rules[f.Rule].HasFleetKeys() { // the request hears of a clash with another cluster once
						found[f.identity()] = true
					}
				}
			}
			return found
		}
		want, old := everything(after), everything(before)
		got := map[identity]bool{}
		for _, f := range e.Admit(t.Context(), frozen, q).Findings {
			id := f.identity()
			firstUse := f.Object.Key != q.Object.Key && f.Object.Kind.Template() && !q.Object.SameLinks(q.Old) && want[id]
			got[id] = (!old[id] || !firstUse) && (f.Object.Key == q.Object.Key || !e.rules[f.Rule].HasFleetKeys())
		}
		maps.DeleteFunc(got, func(_ identity, counts bool) bool { return !counts })
		maps.DeleteFunc(want, func(id identity, _ bool) bool { return old[id] })
		if added += len(want); !maps.Equal(got, want) {
			t.Errorf("%s, %s of %s: got %v, want %v", file, q.Operation, q.Object.Key, describeAll(got), describeAll(want))
		}
	}

	files, _ := fs.Glob(policies.FS(), "*/*/bad.yaml")
	for _, file := range files {
		data, _ := fs.ReadFile(policies.FS(), file)
		documents, _ := manifest.Parse(file, data, manifest.Options{})
		g, frozen := graph.New(), graph.New()
		for _, document := range documents {
			if o := graph.NewObject(document.Object, graph.Options{}); o != nil {
				g.Put(o)
				frozen.Put(o.Frozen())
			}
		}
		for _, o := range g.Objects() {
			if !o.Kind.Judged() {
				continue
			}
			compare(file, g, frozen, Request{Operation: policy.Create, Object: o})
			paths := slices.DeleteFunc(fieldsOf(o.Map(), nil), func(p fieldpath.Path) bool {
				return len(p) == 1 || len(p) == 2 && p[0] == "metadata" && p[1] != "labels" && p[1] != "annotations"
			})
			for _, i := range random.Perm(len(paths))[:min(len(paths), 5)] {
				content := runtime.DeepCopyJSON(o.Map())
				paths[i].Set(content, nil)
				without := graph.NewObject(content, graph.Options{})
				compare(file, g, frozen, Request{Operation: policy.Update, Object: o, Old: without})
				compare(file, g, frozen, Request{Operation: policy.Update, Object: without, Old: o})
				if value, _ := o.Get(paths[i]...); paths[i][0] == "spec" && fieldpath.Text(value) != "" {
					content = o.Map()
					paths[i].Set(content, "${OTHER}")
					compare(file, g, frozen, Request{Operation: policy.Update, Object: graph.NewObject(content, graph.Options{}), Old: o})
				}
			}
		}
	}
	if added < 100 {
		t.Errorf("only %d findings were added, which proves little", added)
	}
}
