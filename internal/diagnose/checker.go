package diagnose

import (
	"context"
	"maps"
	"slices"

	"github.com/capz-guard/capz-guard/internal/engine"
	"github.com/capz-guard/capz-guard/internal/graph"
	"github.com/capz-guard/capz-guard/internal/schema"
)

// findingLimit bounds the findings that are shown with one cause.
const findingLimit = 3

// Finding is a mistake in a manifest, as check reports it.
type Finding struct {
	Rule    string `json:"rule"`
	Object  Object `json:"object"`
	Message string `json:"message"`
	Fix     string `json:"fix"`
}

// Checker judges the manifests of a stuck cluster. Its functions are called only when a cause names rules,
// from several goroutines, and may return nil.
type Checker struct {
	Engine func() *engine.Engine
	Graph  func() *graph.Graph
}

// Graph returns the snapshot's objects as rules see them.
func (s *Snapshot) Graph() *graph.Graph {
	g := graph.New()
	for _, stored := range s.objects {
		if schema.Lookup(stored.text("apiVersion"), stored.kind) == nil {
			continue
		}
		if o := graph.NewObject(copyOf(stored.content).(map[string]any), graph.Options{}); o != nil && !o.FromTemplate {
			g.Put(o)
		}
	}
	return g
}

// copyOf takes whatever YAML can hold, unlike runtime.DeepCopyJSON.
func copyOf(value any) any { return mapText(value, func(text string) string { return text }) }

// mapText returns a copy of a document, with each of its strings and keys changed. It visits keys in order.
func mapText(value any, change func(string) string) any {
	switch v := value.(type) {
	case string:
		return change(v)
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = mapText(item, change)
		}
		return items
	case map[string]any:
		fields := make(map[string]any, len(v))
		for _, name := range slices.Sorted(maps.Keys(v)) {
			fields[change(name)] = mapText(v[name], change)
		}
		return fields
	}
	return value
}

// explain returns the findings of some rules in a cluster: those on the object itself, if it has any.
func (k *Checker) explain(ctx context.Context, c *cluster, on Object, rules []string) []Finding {
	if len(rules) == 0 {
		return nil
	}
	e, g := k.Engine(), k.Graph()
	if e == nil || g == nil {
		return nil
	}
	var own, all []Finding
	for _, member := range c.sorted() {
		kind := schema.Lookup(member.text("apiVersion"), member.kind)
		if kind == nil || !kind.Judged() {
			continue
		}
		o := g.Get(graph.Key{Kind: kind, Namespace: member.namespace, Name: member.name})
		if o == nil {
			continue
		}
		for _, f := range e.Judge(ctx, g, o, engine.Check).Findings {
			found := Finding{f.Rule, Object{member.kind, member.namespace, member.name}, clip(f.Message), clip(f.Fix)}
			if !slices.Contains(rules, f.Rule) {
				continue
			}
			if all = append(all, found); found.Object == on {
				own = append(own, found)
			}
		}
	}
	if own != nil {
		all = own
	}
	return all[:min(len(all), findingLimit)]
}
