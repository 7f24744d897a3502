package engine_test

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/capz-guard/capz-guard/internal/engine"
	"github.com/capz-guard/capz-guard/internal/fieldpath"
	"github.com/capz-guard/capz-guard/internal/graph"
	"github.com/capz-guard/capz-guard/internal/manifest"
	"github.com/capz-guard/capz-guard/internal/policy"
	"github.com/capz-guard/capz-guard/internal/settings"
)

var builtinRules = sync.OnceValues(policy.Builtin)

// customRule wraps Rego in a package with the given `custom` metadata.
func customRule(id, custom, body string) policy.Sources {
	return policy.Sources{id + ".rego": fmt.Appendf(nil, "# METADATA\n# title: T\n# custom: {%s}\npackage rules.custom[%q]\n%s\n", custom, id, body)}
}

// engineWith has the given custom rules, or else the built-in ones.
func engineWith(t testing.TB, configured string, custom ...policy.Sources) *engine.Engine {
	t.Helper()
	e, err := tryEngine(configured, custom...)
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func tryEngine(configured string, custom ...policy.Sources) (*engine.Engine, error) {
	s, err := settings.Parse("settings.yaml", []byte(configured))
	if err != nil {
		return nil, err
	}
	var sets []*policy.Set
	for _, sources := range custom {
		set, err := policy.Compile(sources)
		if err != nil {
			return nil, err
		}
		sets = append(sets, set)
	}
	if sets == nil {
		set, err := builtinRules()
		if err != nil {
			return nil, err
		}
		sets = append(sets, set)
	}
	return engine.New(s, engine.Options{}, sets...)
}

// correctCluster returns the example cluster's graph, and the first object of each kind.
func correctCluster(t testing.TB) (*graph.Graph, map[string]*graph.Object) {
	t.Helper()
	data, err := os.ReadFile("../../examples/clusters/correct.yaml")
	if err != nil {
		t.Fatal(err)
	}
	documents, problems := manifest.Parse("correct.yaml", data, manifest.Options{})
	if len(problems) > 0 {
		t.Fatal(problems[0])
	}
	g, byKind := graph.New(), map[string]*graph.Object{}
	for _, document := range documents {
		o := graph.NewObject(document.Object, graph.Options{})
		if g.Put(o); byKind[o.Kind.Name] == nil {
			byKind[o.Kind.Name] = o
		}
	}
	return g, byKind
}

// changed returns a copy of an object with the field at a dotted path set.
func changed(o *graph.Object, path string, value any) *graph.Object {
	content := o.Map()
	fieldpath.FromPointer("/"+strings.ReplaceAll(path, ".", "/"), content).Set(content, value)
	return graph.NewObject(content, graph.Options{})
}

// verdicts writes a result as "action rule Kind" for each finding, then "error rule" for each error.
func verdicts(result engine.Result) string {
	var lines []string
	for _, f := range result.Findings {
		lines = append(lines, fmt.Sprintf("%s %s %s", f.Action, f.Rule, f.Object.Kind.Name))
	}
	for _, e := range result.Errors {
		lines = append(lines, "error "+e.Rule)
	}
	return strings.Join(lines, ", ")
}

func expect(t *testing.T, what string, result engine.Result, want string) {
	t.Helper()
	if got := verdicts(result); got != want {
		t.Errorf("%s: %q, want %q %v", what, got, want, result.Errors)
	}
}
