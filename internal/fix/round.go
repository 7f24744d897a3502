package fix

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/capz-guard/capz-guard/internal/check"
	"github.com/capz-guard/capz-guard/internal/engine"
	"github.com/capz-guard/capz-guard/internal/fieldpath"
	"github.com/capz-guard/capz-guard/internal/graph"
	"github.com/capz-guard/capz-guard/internal/manifest"
	"github.com/capz-guard/capz-guard/internal/manifest/edit"
	"github.com/capz-guard/capz-guard/internal/report"
)

// attempt names a patch in terms that outlast edits.
type attempt struct {
	file   string
	object graph.Key
	// copy tells apart the copies of an object in one file.
	copy      int
	rule, key string
}

// patch is a list of operations on an object, or a new object to go before it.
type patch struct {
	key, summary string
	operations   []edit.Operation
	insert       string
	// done, if set, is called once the patch is in.
	done func()
}

type round struct {
	*fixer
	result  *check.Result
	editors map[string]*edit.Editor
	changed map[document]bool
	// nested holds the files in which YAML inside a block of text was edited, which allows no other edit.
	nested map[string]bool
	// findings holds those of each entry, and sharers the entries that are made from each document.
	findings map[*check.Entry][]engine.Finding
	sharers  map[document][]*check.Entry
	// added holds the label that each new HelmChartProxy selects.
	added        map[graph.Key]string
	notes        []report.Message
	expectations []expectation
}

var errIneffective = errors.New("its patch would leave the finding there")

func (f *fixer) round(result *check.Result) *round {
	r := &round{
		fixer: f, result: result, editors: map[string]*edit.Editor{},
		changed: map[document]bool{}, nested: map[string]bool{}, added: map[graph.Key]string{},
		findings: map[*check.Entry][]engine.Finding{},
	}
	findings := r.findings
	for _, finding := range result.Findings {
		findings[finding.Entry] = append(findings[finding.Entry], finding.Finding)
	}
	copies := map[attempt]int{}
	for _, entry := range result.Set.Entries {
		id := attempt{file: entry.Document.File, object: entry.Object.Key}
		copies[id]++
		id.copy = copies[id]
		for _, finding := range findings[entry] {
			if r.changed[documentOf(entry.Document)] {
				break
			}
			if err := r.mend(id, entry, finding); err != nil {
				note := entry.Origin.Place(finding.Path).Message(fmt.Sprintf("cannot mend [%s]: %v", finding.Rule, err))
				if !slices.Contains(r.notes, note) {
					r.notes = append(r.notes, note)
				}
			}
		}
	}
	return r
}

func (r *round) mend(id attempt, entry *check.Entry, finding engine.Finding) error {
	p, err := r.addonPatch(entry, finding)
	if p == nil && err == nil {
		p, err = rulePatch(entry, finding, r.findings[entry])
	}
	if p == nil || p.insert == "" && len(p.operations) == 0 {
		return err
	}
	id.rule, id.key = finding.Rule, p.key
	if err := r.tried[id]; err != nil {
		if errors.Is(err, errIneffective) {
			r.refused[id] = err
		}
		return err
	}
	if entry.SettingsUnknown(r.settings) {
		return fmt.Errorf("the settings of the namespace %s are not known", entry.Object.Namespace)
	}
	wanted := p.operations
	d, err := r.locate(entry, finding, p)
	if err == nil && r.mustWait(d) {
		return nil
	}
	if err == nil {
		err = cmp.Or(requireNoVariable(entry, wanted), r.requireOwnNamespace(entry, finding.Rule, d))
	}
	if escaped, found := escape(p.operations); found && r.escaped[id] {
		p.operations = escaped
	} else {
		r.holdsVariable[id] = found
	}
	if err == nil {
		err = r.apply(d, p)
	}
	if err != nil {
		r.tried[id] = err
		return err
	}
	if p.done != nil {
		p.done()
	}
	r.tried[id], r.changed[documentOf(entry.Document)], r.changed[documentOf(d)] = errIneffective, true, true
	r.nested[d.File] = d.Nested
	r.await(id, d, wanted)
	r.mended = append(r.mended, report.Message{File: d.File, Message: fmt.Sprintf("%s [%s] %s", id.object, finding.Rule, p.summary)})
	return nil
}

func (r *round) apply(d *manifest.Document, p *patch) error {
	if editable, given := r.editable[d.File]; !given {
		return errors.New("the file is not under the paths that were named")
	} else if !editable {
		return errors.New("the file is under --with")
	}
	if slices.ContainsFunc(r.result.Set.Errors, func(e report.Message) bool { return e.File == d.File }) {
		return errors.New("the file has errors; mend those first")
	}
	if written(d, fieldpath.Path{"sops", "mac"}) {
		return errors.New("the document is encrypted with SOPS, and an edit would break its checksum")
	}
	editor := r.editors[d.File]
	if editor == nil {
		editor = edit.New(d.Source)
	}
	var err error
	if p.insert == "" {
		err = editor.Apply(d, p.operations...)
	} else {
		err = editor.InsertBefore(d, p.insert)
	}
	if err == nil {
		r.editors[d.File] = editor
	}
	return err
}

// written reports whether the file spells out the last key of the path.
func written(d *manifest.Document, p fieldpath.Path) bool {
	line, column := d.Position(p)
	parentLine, parentColumn := d.Position(p[:len(p)-1])
	return line != parentLine || column != parentColumn
}

// rulePatch returns the fill or the rewrite of a finding, or nil.
func rulePatch(entry *check.Entry, finding engine.Finding, siblings []engine.Finding) (*patch, error) {
	if len(finding.Fill)+len(finding.Rewrite) == 0 {
		return nil, nil
	}
	if finding.Object != entry.Object {
		return nil, fmt.Errorf("%s is in no file", finding.Object.Key)
	}
	p := &patch{key: finding.Key, summary: finding.Path.String()}
	for _, rewrite := range finding.Rewrite {
		operation := edit.Operation{Op: rewrite.Op, Path: rewrite.Path, From: rewrite.From, Value: rewrite.Value}
		if _, seen := entry.Object.Get(fieldpath.FromPointer(rewrite.Path, entry.Object.Map())...); seen && rewrite.Op == "replace" {
			operation.Op = "set" // The rule may have seen a CRD default, which is not in the file.
		}
		p.operations = append(p.operations, operation)
	}
	agreed, conflicts := engine.Result{Findings: siblings}.Fills(entry.Object)
	content := entry.Object.Map()
	for _, fill := range finding.Fill {
		if slices.ContainsFunc(agreed, fill.Same) {
			p.operations = append(p.operations, fillOperation(fill, content))
			agreed = slices.DeleteFunc(agreed, fill.Same)
			fill.Apply(content)
		}
	}
	if len(p.operations) == 0 && len(conflicts) > 0 {
		return nil, conflicts[0].Err
	}
	return p, nil
}

func fillOperation(fill engine.Fill, content map[string]any) edit.Operation {
	switch list, _ := fill.Path.Get(content); {
	case !fill.Append:
		return edit.Operation{Op: "set", Path: fill.Path.Pointer(), Value: fill.Value}
	case list == nil:
		return edit.Operation{Op: "set", Path: fill.Path.Pointer(), Value: []any{fill.Value}}
	}
	return edit.Operation{Op: "add", Path: fill.Path.Pointer() + "/-", Value: fill.Value}
}
