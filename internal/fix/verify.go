package fix

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/capz-guard/capz-guard/internal/check"
	"github.com/capz-guard/capz-guard/internal/fieldpath"
	"github.com/capz-guard/capz-guard/internal/manifest"
	"github.com/capz-guard/capz-guard/internal/manifest/edit"
)

// expectation is an object that a root must render once a patch is in.
type expectation struct {
	patch   attempt
	root    string
	content map[string]any
}

// await notes what must become of each rendered object that is made from an edited document. None is changed again in this round.
func (r *round) await(id attempt, d *manifest.Document, operations []edit.Operation) {
	for _, entry := range r.sharing(d) {
		if entry.Root.Name == "" {
			continue
		}
		content := entry.Origin.Content
		if theirs, _, err := aim(entry, operations); err == nil && documentOf(theirs) == documentOf(d) {
			content, _ = edit.Applied(content, operations...) // No root renders nothing.
		}
		r.expectations, r.changed[documentOf(entry.Document)] = append(r.expectations, expectation{id, entry.Root.Name, content}), true
	}
}

// verify holds a new rendering against the patches of the round before, and reports whether all did just what was meant.
// The editor sees one document, and so neither an overlay that counts list items nor a tool that substitutes variables.
func (f *fixer) verify(set *check.Set, expectations []expectation) bool {
	identify := func(root string, content map[string]any) [3]string {
		return [3]string{root, fieldpath.Text(content, "kind"), fieldpath.Text(content, "metadata", "name")}
	}
	rendered := map[[3]string][]map[string]any{}
	for _, root := range set.Roots {
		for _, o := range root.Objects {
			rendered[identify(root.Name, o.Content)] = append(rendered[identify(root.Name, o.Content)], o.Content)
		}
	}
	failed := map[attempt]string{}
	for _, e := range expectations {
		if !slices.ContainsFunc(rendered[identify(e.root, e.content)], func(content map[string]any) bool { return reflect.DeepEqual(content, e.content) }) {
			failed[e.patch] = e.root
		}
	}
	for id, root := range failed {
		if f.escaped[id] || !f.holdsVariable[id] {
			f.refused[id] = fmt.Errorf("with this edit, %s would not render just that change", root)
		}
		f.escaped[id] = true
	}
	return len(failed) == 0
}

// escape spells each "${" of some operations so that Flux leaves it, and reports whether there is one.
func escape(operations []edit.Operation) (escaped []edit.Operation, found bool) {
	for _, operation := range operations {
		if text, _ := json.Marshal(operation.Value); strings.Contains(string(text), "${") { // It came from Rego.
			operation.Value, found = json.RawMessage(strings.ReplaceAll(string(text), "${", "$${")), true
		}
		escaped = append(escaped, operation)
	}
	return escaped, found
}
