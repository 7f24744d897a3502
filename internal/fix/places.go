package fix

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/capz-guard/capz-guard/internal/check"
	"github.com/capz-guard/capz-guard/internal/engine"
	"github.com/capz-guard/capz-guard/internal/fieldpath"
	"github.com/capz-guard/capz-guard/internal/manifest"
	"github.com/capz-guard/capz-guard/internal/manifest/edit"
	"github.com/capz-guard/capz-guard/internal/render"
)

// document names one, however often its file was parsed.
type document struct {
	file, item string
	start      int
}

func documentOf(d *manifest.Document) document { return document{d.File, d.Root.String(), d.Start} }

// editableFiles leaves out the files under --with, even those that a path leads to as well.
func editableFiles(in check.Input) map[string]bool {
	editable, seen := map[string]bool{}, map[string]bool{}
	for _, f := range in.With {
		editable[f.Name], seen[f.Path] = false, true
	}
	for _, f := range in.Files {
		editable[f.Name] = !seen[f.Path]
	}
	return editable
}

// mustWait reports whether an edit of this round is in the way, so that the next round has to make this one.
func (r *round) mustWait(d *manifest.Document) bool {
	return r.changed[documentOf(d)] || slices.ContainsFunc(r.sharing(d), func(e *check.Entry) bool { return r.changed[documentOf(e.Document)] }) ||
		r.nested[d.File] || d.Nested && r.editors[d.File] != nil
}

// locate returns the document to edit for a patch, and aims the patch at that. All the roots that take
// the edited value must want the same edit.
func (r *round) locate(entry *check.Entry, finding engine.Finding, p *patch) (*manifest.Document, error) {
	if entry.Root.Name == "" {
		return entry.Document, nil
	}
	wanted := p.operations
	d, operations, err := aim(entry, wanted)
	if err != nil {
		return nil, err
	}
	for _, other := range r.sharing(d) {
		if theirs, _, err := aim(other, wanted); other == entry || err != nil || documentOf(theirs) != documentOf(d) {
			continue
		}
		if !slices.ContainsFunc(r.findings[other], func(f engine.Finding) bool { return f.Rule == finding.Rule && r.wants(other, f, wanted) }) {
			return nil, fmt.Errorf("%s takes this too, and does not need the same change; mend %s with a patch", other.Root.Name, entry.Root.Name)
		}
	}
	for _, root := range r.result.Set.Roots {
		if len(root.Errors) > 0 && root.Name != "" && root.Uses(r.paths[d.File]) {
			return nil, fmt.Errorf("%s takes this file, and has errors; mend those first", root.Name)
		}
	}
	p.operations = operations
	return d, nil
}

// wants reports whether a finding of another entry asks for the same operations.
func (r *round) wants(entry *check.Entry, finding engine.Finding, operations []edit.Operation) bool {
	p, _ := r.addonPatch(entry, finding)
	if p == nil {
		p, _ = rulePatch(entry, finding, r.findings[entry])
	}
	return p != nil && reflect.DeepEqual(p.operations, operations) && !entry.SettingsUnknown(r.settings)
}

// aim turns operations on a rendered object into operations on the one document that gives it those fields.
func aim(entry *check.Entry, operations []edit.Operation) (d *manifest.Document, aimed []edit.Operation, err error) {
	follow := func(pointer string) string {
		var at render.Place
		if err == nil {
			at, err = entry.Origin.Editable(fieldpath.FromPointer(pointer, entry.Origin.Content))
		}
		if err == nil && d != nil && documentOf(d) != documentOf(at.Document) {
			err = errors.New("the fields to change are written in different places")
		}
		d = at.Document
		return at.Path.Pointer()
	}
	if len(operations) == 0 { // An object goes in beside this one.
		if follow("/kind"); err == nil && d.Nested {
			err = errors.New("the Cluster is inside a block of text")
		}
	}
	for _, operation := range operations {
		if operation.Path = follow(operation.Path); operation.From != "" {
			operation.From = follow(operation.From)
		}
		aimed = append(aimed, operation)
	}
	return d, aimed, err
}

// sharing returns the rendered entries that are made from a document.
func (r *round) sharing(d *manifest.Document) []*check.Entry {
	if r.sharers == nil {
		r.sharers = map[document][]*check.Entry{}
		for _, root := range r.result.Set.Roots {
			for _, entry := range root.Entries {
				for _, from := range entry.Origin.Documents() {
					r.sharers[documentOf(from)] = append(r.sharers[documentOf(from)], entry)
				}
			}
		}
	}
	return r.sharers[documentOf(d)]
}
