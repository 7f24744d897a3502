package fix

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/capz-guard/capz-guard/internal/check"
	"github.com/capz-guard/capz-guard/internal/fieldpath"
	"github.com/capz-guard/capz-guard/internal/manifest"
	"github.com/capz-guard/capz-guard/internal/manifest/edit"
	"github.com/capz-guard/capz-guard/internal/settings"
	"github.com/capz-guard/capz-guard/internal/source"
)

// asWritten returns the text of a field of a document before any variable is replaced.
func asWritten(d *manifest.Document, path ...string) string {
	fragments, _ := manifest.ParseFragments("", d.Source.Text[d.Start:d.End])
	if len(fragments) == 0 {
		return ""
	}
	object, _ := d.Root.Get(fragments[0].Value)
	return fieldpath.Text(object, path...)
}

// requireNoVariable refuses to write out a name that the file takes from a variable, since the file has other uses.
func requireNoVariable(entry *check.Entry, operations []edit.Operation) (err error) {
	d := entry.Document
	if !strings.Contains(string(d.Source.Text[d.Start:d.End]), "${") {
		return nil
	}
	content := entry.Object.Map()
	for _, path := range [][]string{{"metadata", "name"}, {"metadata", "namespace"}, {"spec", "clusterName"}} {
		written, value := asWritten(d, path...), fieldpath.Text(content, path...)
		if !strings.Contains(written, "${") || strings.Contains(value, "${") || value == "" {
			continue
		}
		for _, operation := range operations {
			fieldpath.Walk(operation.Value, func(_ fieldpath.Path, part any) {
				if text, _ := part.(string); text == value || strings.HasPrefix(text, value+"-") {
					err = fmt.Errorf("the value follows from a variable; write it with %s in place of %s", written, value)
				}
			})
		}
	}
	return err
}

// requireOwnNamespace refuses a patch that the settings may make differ by namespace, in a document that others may put into theirs.
func (f *fixer) requireOwnNamespace(entry *check.Entry, rule string, d *manifest.Document) error {
	if !slices.ContainsFunc(f.settings.Namespaces, func(n settings.Namespace) bool { return len(n.Rules[rule].Params) > 0 }) {
		return nil
	}
	root, namespace := entry.Root, entry.Object.Namespace
	switch {
	case root.Name != "" && namespace != "default" && !source.Within(f.paths[d.File], root.Path) && asWritten(d, "metadata", "namespace") != namespace:
		return fmt.Errorf("its settings differ by namespace, and other overlays may take %s; mend %s with a patch", filepath.Base(d.File), root.Name)
	case namespace == "default" && f.namespace == "" && entry.Origin.Namespace == "" && d == entry.Document && asWritten(d, "metadata", "namespace") == "":
		return fmt.Errorf("its settings differ by namespace, and %s has none; give it with -n", entry.Object)
	}
	return nil
}
