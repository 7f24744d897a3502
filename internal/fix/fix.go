// Package fix applies the patches of findings, and missing add-ons, to files.
package fix

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/capz-guard/capz-guard/internal/check"
	"github.com/capz-guard/capz-guard/internal/engine"
	"github.com/capz-guard/capz-guard/internal/report"
	"github.com/capz-guard/capz-guard/internal/settings"
)

// maxRounds stops rules whose patches keep causing new findings.
const maxRounds = 100

// Options says what to add, and how to judge.
type Options struct {
	// CNI is one of CNIs, or empty to add none.
	CNI      string
	Complete bool
}

// Outcome is what fixing would do. Nothing has been written.
type Outcome struct {
	Changes []Change
	Mended  []report.Message
	// Report is the verdict on the mended files. Its notes say why a patch was not applied.
	Report *report.Report
}

// Run judges and patches in rounds, until nothing is left to patch. A round changes each object
// once, since one patch can move the list items that another counts on.
func Run(ctx context.Context, e *engine.Engine, in check.Input, o Options) (*Outcome, error) {
	if o.CNI != "" && !slices.Contains(CNIs(), o.CNI) {
		return nil, fmt.Errorf("there is no add-on for the CNI %q: use calico or cilium", o.CNI)
	}
	f := &fixer{
		cni: o.CNI, namespace: in.Namespace, settings: e.Settings(), editable: editableFiles(in), paths: map[string]string{},
		refused: map[attempt]error{}, escaped: map[attempt]bool{}, holdsVariable: map[attempt]bool{},
	}
	for _, file := range in.Files {
		f.paths[file.Name] = file.Path
	}
	for range maxRounds {
		if outcome, err := f.settle(ctx, e, in, o); !errors.Is(err, errStartAgain) {
			return outcome, err
		}
	}
	return nil, fmt.Errorf("more than %d patches in turn had to be taken back, so nothing was changed", maxRounds)
}

// errStartAgain says that a patch has turned out wrong. The fixer then knows better.
var errStartAgain = errors.New("start again")

func (f *fixer) settle(ctx context.Context, e *engine.Engine, in check.Input, o Options) (*Outcome, error) {
	original := in.Files
	in.Files, f.tried, f.mended = slices.Clone(original), maps.Clone(f.refused), nil
	var expectations []expectation
	for range maxRounds {
		set := check.Load(in)
		if len(expectations) > 0 && !f.verify(set, expectations) {
			return nil, errStartAgain
		}
		result, err := set.Judge(ctx, e, check.Options{Complete: o.Complete})
		if err != nil {
			return nil, err
		}
		refused := len(f.refused)
		r := f.round(result)
		if len(f.refused) > refused {
			return nil, errStartAgain
		}
		for i, file := range in.Files {
			if editor := r.editors[file.Name]; editor != nil {
				in.Files[i] = file.WithText(editor.Bytes())
			}
		}
		if expectations = r.expectations; len(r.changed) > 0 {
			continue
		}
		outcome := &Outcome{Mended: f.mended, Report: result.Report()}
		outcome.Report.Notes = slices.Concat(outcome.Report.Notes, r.notes, f.unusedCNI(result))
		for i, file := range in.Files {
			if !bytes.Equal(file.Data, original[i].Data) {
				outcome.Changes = append(outcome.Changes, Change{File: file.Name, Before: original[i].Data, After: file.Data})
			}
		}
		return outcome, nil
	}
	return nil, fmt.Errorf("the patches have not settled after %d rounds, so nothing was changed; the last was %s", maxRounds, f.mended[len(f.mended)-1])
}

// fixer is what lasts from round to round.
type fixer struct {
	cni, namespace string
	settings       *settings.Settings
	// editable tells, by name, whether each file that was given may be changed.
	editable map[string]bool
	paths    map[string]string // of those files, by name
	// tried holds why each patch is not to be applied again, and refused why one had to be taken back.
	tried, refused map[attempt]error
	// holdsVariable marks the patches with a "${" in a value, and escaped those in which a tool would replace it.
	holdsVariable, escaped map[attempt]bool
	mended                 []report.Message
}
