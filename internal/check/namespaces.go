package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/capz-guard/capz-guard/internal/engine"
	"github.com/capz-guard/capz-guard/internal/fieldpath"
	"github.com/capz-guard/capz-guard/internal/graph"
	"github.com/capz-guard/capz-guard/internal/schema"
	"github.com/capz-guard/capz-guard/internal/settings"
)

// SettingsUnknown reports whether the settings that apply to the entry depend on the labels of a Namespace that is not in sight.
func (e *Entry) SettingsUnknown(s *settings.Settings) bool {
	namespace := e.Object.Namespace
	return slices.ContainsFunc(s.Namespaces, func(n settings.Namespace) bool {
		return n.Selector != nil && !slices.ContainsFunc(n.Names, func(name settings.Pattern) bool { return name.Match(namespace) })
	}) && e.Graph.Get(graph.Key{Kind: schema.Namespace, Name: namespace}) == nil
}

// requireNamespaces makes an error of each such Namespace. One that only a template or a chart's defaults name cannot be added.
func (r *Result) requireNamespaces(rules *engine.Engine) {
	reported := map[string]bool{}
	for _, e := range r.Set.Entries {
		namespace := e.Object.Namespace
		if reported[namespace] || !rules.Judges(e.Object.Kind) || !e.SettingsUnknown(rules.Settings()) ||
			strings.Contains(namespace, "${") || e.Root.OnlyDefaults() || e.foreign() {
			continue
		}
		reported[namespace] = true
		r.Errors = append(r.Errors, e.Origin.Place(fieldpath.Path{"metadata", "namespace"}).Message(fmt.Sprintf(
			"the settings choose by the labels of a Namespace, and %q is not among the files: add that Namespace, or name its file with --with", namespace)))
	}
}

// noteUnlabelled tells of the custom rules that ask for the labels of a Namespace that is not in sight, and so may miss what the webhook finds.
func (r *Result) noteUnlabelled(rules *engine.Engine) {
	for _, rule := range rules.Rules() {
		if !rule.Custom || !rule.Reads.NamespaceLabels() {
			continue
		}
		i := slices.IndexFunc(r.Set.Entries, func(e *Entry) bool {
			return rule.Names(e.Object.Kind) && !e.Root.OnlyDefaults() && e.Graph.Get(graph.Key{Kind: schema.Namespace, Name: e.Object.Namespace}) == nil
		})
		if i >= 0 {
			e := r.Set.Entries[i]
			r.Set.Notes = append(r.Set.Notes, e.Origin.Place(fieldpath.Path{"metadata", "namespace"}).Message(fmt.Sprintf(
				"the rule %s reads the labels of a Namespace, and %q is not among the files: add that Namespace, or name its file with --with", rule.ID, e.Object.Namespace)))
		}
	}
}
