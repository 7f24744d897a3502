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

// MayInstall returns the entries for a Cluster that the add-on only may select. They tell what the Cluster
// may get, and hold no version or value on which a finding could rest.
func (a *Addon) MayInstall() []*ast.Term {
	if len(a.charts) == 0 {
		return []*ast.Term{a.Unknown()}
	}
	entries := make([]*ast.Term, len(a.charts))
	for i, name := range a.charts {
		entries[i] = a.entry(namedChart(name))
	}
	return entries
}

// Adopt returns the entry of a ConfigMap that a ClusterResourceSet names, with the set as its source.
func (a *Addon) Adopt(configMap *Addon) *ast.Term {
	return regovalue.With(configMap.Installs[0], "source", a.source)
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

// namedChart is a chart of which only the name is known, if that.
func namedChart(name string) Contents {
	if name == "" {
		return unknownContents()
	}
	return Contents{"chart": name}.withValues(nil, false)
}

func (c Contents) chart() string {
	name, _ := c["chart"].(string)
	return name
}

func (c Contents) withValues(values any, complete bool) Contents {
	if values == nil {
		values = map[string]any{}
	}
	c["values"], c["valuesComplete"] = values, complete
	return c
}
