package engine

import (
	"slices"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
	"github.com/capz-guard/capz-guard/internal/policy"
	"github.com/capz-guard/capz-guard/internal/regovalue"
)

// templateDepth is the length of the path spec.template.spec.
const templateDepth = 3

// withoutSamples holds back the findings at sample values of a template that nothing uses yet, since a class may be
// going to patch them. The request that puts the template to use gets them: see firstUse.
func (ev *evaluation) withoutSamples(t target, findings []Finding) []Finding {
	if len(findings) == 0 || t.rendered || !t.object.Kind.Template() || t.graph.Used(t.object) {
		return findings
	}
	input := regovalue.Object(regovalue.Field{Name: "object", Value: t.object.Term()})
	value, err := ev.library.Library(ev.ctx, policy.Query{Input: input, Unknowns: true}, "templates", "samples")
	if value == nil || err != nil {
		return findings
	}
	var samples []fieldpath.Path
	for _, item := range fieldpath.List(regovalue.ToGo(value)) {
		if path := fieldpath.Path(fieldpath.List(item)); normalise(path) == nil {
			samples = append(samples, path)
		}
	}
	return slices.DeleteFunc(findings, func(f Finding) bool {
		waits := !ev.rules[f.Rule].AsWritten && !predictsUpstream(ev.rules[f.Rule]) && len(f.Path) > templateDepth &&
			slices.ContainsFunc(samples, func(sample fieldpath.Path) bool { return f.Path.HasPrefix(sample) || sample.HasPrefix(f.Path) })
		ev.awaitsUse = ev.awaitsUse || waits
		return waits
	})
}
