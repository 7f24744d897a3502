package plan

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/capz-guard/capz-guard/internal/check"
	"github.com/capz-guard/capz-guard/internal/engine"
	"github.com/capz-guard/capz-guard/internal/fieldpath"
	"github.com/capz-guard/capz-guard/internal/graph"
)

var topologyVariables = fieldpath.Path{"spec", "topology", "variables"}

// keepDefaults gives each Cluster the variables that the earlier defaults of its class have written into it. They stay
// there unless an apply replaces the whole list.
func (p *planner) keepDefaults(earlier map[*check.Entry]*check.Entry) {
	replaced := false
	for _, e := range p.head.Entries {
		before := earlier[e]
		if before == nil || !e.Object.Topology || !before.Object.Topology || blueprint(e) || e.Object.Unknown(topologyVariables) {
			continue
		}
		old, class := engine.ClassOf(before.Graph, before.Object), engine.ClassOf(e.Graph, e.Object)
		if old == nil || class == nil || old.Equal(class) {
			continue
		}
		written, now := variablesOf(e.Object), defaultsOf(class)
		if len(written) > 0 && !e.Root.MergesLists() {
			continue
		}
		said, kept := slices.Concat(written, variablesOf(before.Object)), written
		for _, variable := range declared(old) {
			name, value := fieldpath.Text(variable, "name"), defaultOf(variable)
			next, stays := now[name]
			if value != nil && stays && !reflect.DeepEqual(value, next) && !slices.ContainsFunc(said, func(v any) bool { return fieldpath.Text(v, "name") == name }) {
				kept = append(kept, map[string]any{"name": name, "value": value})
				p.noteDefault(class, name)
			}
		}
		if len(kept) > len(written) {
			content := e.Object.Unmasked()
			topologyVariables.Set(content, kept)
			e.Object, replaced = graph.NewObject(content, e.Object.Options), true
			p.holders[e.Object] = e
		}
	}
	if replaced {
		p.head.Arrange()
	}
}

func (p *planner) noteDefault(class *graph.Object, name string) {
	note := p.holders[class].Origin.Place(fieldpath.Path{"spec", "variables"}).Message(
		fmt.Sprintf("running Clusters keep the earlier default of %s, which Cluster API has written into them; set the variable in each to change it", name))
	if !slices.Contains(p.head.Notes, note) {
		p.head.Notes = append(p.head.Notes, note)
	}
}

func variablesOf(cluster *graph.Object) []any {
	return fieldpath.List(cluster.Unmasked(), "spec", "topology", "variables")
}

func declared(class *graph.Object) []any { return fieldpath.List(class.Map(), "spec", "variables") }

func defaultOf(variable any) any {
	return fieldpath.At(variable, "schema", "openAPIV3Schema", "default")
}

// defaultsOf holds nil for a variable that has none.
func defaultsOf(class *graph.Object) map[string]any {
	defaults := map[string]any{}
	for _, variable := range declared(class) {
		defaults[fieldpath.Text(variable, "name")] = defaultOf(variable)
	}
	return defaults
}
