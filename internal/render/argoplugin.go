package render

import (
	"path/filepath"
	"regexp"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
)

var (
	// vaultPath matches a placeholder of argocd-vault-plugin that can be nothing else.
	vaultPath = regexp.MustCompile(`<path:[^<>#]+#[^<>]+>`)
	// pluginPlaceholder matches its short one, and a variable that Argo CD gives to a plugin.
	pluginPlaceholder = regexp.MustCompile(`^<[\w.| -]+>$|\$ARGOCD_\w+`)
)

// argoPlugin returns what a config management plugin starts from. It may rewrite any of that, so nothing is an error.
func (r *renderer) argoPlugin(root *Root, s argoSource, folder, namespace string) (objects []*Object) {
	var part Root
	switch k := r.kustomizationAt(folder); {
	case r.repository.IsFile(filepath.Join(folder, chartFile)): // Its values are unknown, as for a chart that no release names.
	case k != nil:
		objects = r.kustomize(&part, k)
	default:
		objects = r.argoDirectory(&part, s, folder)
	}
	part.Errors = nil
	for i, gap := range part.Gaps {
		if gap.Reason == Failed {
			part.Gaps[i].Reason = Unrendered
		}
	}
	root.absorb(&part)
	for _, o := range objects {
		o.Template = true
		o.makeUnknown(pluginPlaceholder)
	}
	gap := root.gap(Plugin, s.at("plugin"), "the plugin of %s is not run, so what it does to the files is unknown", root.Name)
	gap.Namespace, gap.Alters = namespace, len(objects) > 0
	return objects
}

// makeUnknown turns the placeholders in an object's texts into variables.
func (o *Object) makeUnknown(placeholder *regexp.Regexp) {
	found := false
	fieldpath.Walk(o.Content, func(_ fieldpath.Path, value any) {
		text, _ := value.(string)
		found = found || placeholder.MatchString(text)
	})
	if found {
		o.trace, o.Template = o.with(o.Content).Place, true
		o.Content = fieldpath.Map(mapTexts(o.Content, nil, func(text string, _ fieldpath.Path) string { return placeholder.ReplaceAllStringFunc(text, unknown) }))
	}
}
