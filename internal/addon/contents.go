package addon

import (
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/capz-guard/capz-guard/internal/regovalue"
)

// Contents is one thing that an add-on installs: an entry of input.addons. docs/input.md lists the fields.
type Contents map[string]any

func unknownContents() Contents { return Contents{"unknown": true} }

func (a *Addon) entry(c Contents) *ast.Term {
	full := map[string]any{"source": a.source, "unknown": false, "images": []any{}, "workloads": []any{}}
	for field, value := range c {
		if value != nil && value != "" {
			full[field] = value
		}
	}
	return regovalue.ToTerm(full)
}

// Unknown returns an entry which says that the add-on may install anything.
func (a *Addon) Unknown() *ast.Term { return a.entry(unknownContents()) }

// Adopt returns the entry of a ConfigMap that a ClusterResourceSet names, with the set as its source.
func (a *Addon) Adopt(configMap *Addon) *ast.Term {
	content := configMap.Installs[0].Value.(ast.Object)
	items := make([][2]*ast.Term, 0, content.Len())
	content.Foreach(func(key, value *ast.Term) {
		if key.Value == ast.String("source") {
			value = a.source
		}
		items = append(items, ast.Item(key, value))
	})
	return ast.ObjectTerm(items...)
}

func readChart(name, version, valuesTemplate string) Contents {
	name = name[strings.LastIndex(name, "/")+1:]
	if name == "" || holdsVariable(name) {
		return unknownContents()
	}
	c := Contents{"chart": name}
	if !holdsVariable(version) {
		c["version"] = version
	}
	v := readValues(valuesTemplate)
	c["valuesReads"] = v.reads
	return c.withValues(v.values, v.complete)
}

func (c Contents) withValues(values any, complete bool) Contents {
	if values == nil {
		values = map[string]any{}
	}
	c["values"], c["valuesComplete"] = values, complete
	return c
}
