package render

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
	"github.com/capz-guard/capz-guard/internal/manifest"
	"github.com/capz-guard/capz-guard/internal/schema"
	"github.com/capz-guard/capz-guard/internal/source"
)

// sveltos renders the ConfigMaps of a profile that hold Cluster API objects. Wherever those go is a management cluster.
func (r *renderer) sveltos(d deployer) []*Root {
	var holders []*Object
	for _, ref := range fieldpath.List(d.spec(), "policyRefs") {
		if fieldpath.Text(ref, "kind") != schema.ConfigMap.Name {
			continue
		}
		o := r.find(d, schema.ConfigMap.Name, cmp.Or(fieldpath.Text(ref, "namespace"), d.namespace()), fieldpath.Text(ref, "name"))
		if o != nil && slices.ContainsFunc(slices.Collect(maps.Values(data(o))), func(v variable) bool { return source.MayBeOurs([]byte(v.value)) }) {
			holders = append(holders, o)
		}
	}
	if len(holders) == 0 {
		return nil
	}
	return []*Root{r.deploy(d, contents(holders), func(root *Root) {
		root.Name = "Sveltos " + root.Name
		for _, holder := range holders {
			keys := data(holder)
			for _, key := range slices.Sorted(maps.Keys(keys)) {
				root.Objects = append(root.Objects, unpack(root, holder, keys[key])...)
			}
		}
	})}
}

// unpack returns the objects in one key of a ConfigMap. In a Sveltos template, each action that gives a value is unknown.
func unpack(root *Root, holder *Object, key variable) (objects []*Object) {
	text, templated := key.value, false
	if _, isTemplate := fieldpath.Map(holder.Content, "metadata", "annotations")["projectsveltos.io/template"]; isTemplate {
		for line := range strings.Lines(text) {
			if strings.HasPrefix(strings.TrimLeft(line, " -"), "{{") {
				root.gap(Unrendered, key.place(), "skipped a Sveltos template that builds its objects from the cluster's").Clusters = clustersIn([]byte(text))
				return nil
			}
		}
		text = action.ReplaceAllStringFunc(text, func(written string) string {
			templated = true
			return openUnknown + strings.Trim(notInVariable.ReplaceAllString(written, "_"), "_") + closeUnknown
		})
	}
	fragments, errs := embedded(text, key.place)
	for _, e := range errs {
		root.fail(key.place().Message(fmt.Sprintf("in line %d of this text: %s", e.Line, e.Message)), e.Text)
	}
	for _, f := range fragments {
		if content, _ := restoreUnknown(f.value).(map[string]any); content["kind"] != nil {
			objects = append(objects, &Object{
				Content: content, Document: &manifest.Document{File: key.place().Source.Name}, Template: holder.Template || templated,
				file: holder.file, trace: f.place,
			})
		}
	}
	return objects
}
