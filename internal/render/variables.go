package render

import (
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
	"github.com/capz-guard/capz-guard/internal/manifest"
	"github.com/capz-guard/capz-guard/internal/source"
)

func holdsDollar(o *Object) (found bool) {
	fieldpath.Walk(o.Content, func(path fieldpath.Path, value any) {
		text, _ := value.(string)
		key, _ := path[len(path)-1].(string)
		found = found || strings.Contains(text, "$") || strings.Contains(key, "$")
	})
	return found
}

// fillVariables does to a root's objects what the user asks for, as if they were piped through clusterctl.
// Where the user says nothing, and guess is set, it takes a root that looks like a template for one.
func (r *renderer) fillVariables(root *Root, guess bool) {
	options := r.Variables
	if options.Lookup == nil && !options.Template {
		if !guess || !source.IsTemplate(r.repository.Name(root.Path), contents(root.Objects)) {
			return
		}
		options = manifest.Options{Template: true, Lenient: true}
	}
	root.Objects = keep(root.Objects, func(_ int, o *Object) bool {
		if o.Template = o.Template || options.Template; o.known() == nil || !holdsDollar(o) {
			return true
		}
		text, _ := yaml.Marshal(o.Content) // It was decoded from YAML.
		documents, errs := manifest.Parse("", text, options)
		if len(errs) > 0 && isOurs(o) {
			root.fail(o.Place(firstUse(o, errs[0].Message)).Message(errs[0].Message), text)
		}
		if len(documents) == 1 {
			o.trace = o.with(o.Content).Place
			o.Content = documents[0].Object
		}
		return len(documents) == 1 || !isOurs(o)
	})
}

// firstUse returns the field that holds the variable which an error names, or nil.
func firstUse(o *Object, message string) (first fieldpath.Path) {
	fieldpath.Walk(o.Content, func(path fieldpath.Path, value any) {
		for _, match := range expression.FindAllStringSubmatch(asText(value), -1) {
			if strings.Contains(message, " "+match[1]+" ") && (first == nil || path.String() < first.String()) {
				first = slices.Clone(path)
			}
		}
	})
	return first
}
