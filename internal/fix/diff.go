package fix

import (
	"fmt"
	"path/filepath"

	"github.com/aymanbagabas/go-udiff"

	"github.com/capz-guard/capz-guard/internal/manifest"
	"github.com/capz-guard/capz-guard/internal/report"
	"github.com/capz-guard/capz-guard/internal/source"
)

// Diff returns a unified diff, in UTF-8. It has less context where that would show a credential, so that it can
// still be applied. Only a changed line that holds one is cut short.
func (c Change) Diff(variables manifest.Options) (string, error) {
	old, edited := source.NewFile(c.File, c.Before), source.NewFile(c.File, c.After)
	// To patch(1), a UTF-8 byte order mark is part of the first line.
	before, after := old.UTF8Mark()+string(old.Text), edited.UTF8Mark()+string(edited.Text)
	name, edits := filepath.ToSlash(report.Plain(c.File)), udiff.Lines(before, after)
	oldLines, newLines := manifest.NewSource(c.File, old.Text, variables), manifest.NewSource(c.File, edited.Text, variables)
	for context := udiff.DefaultContextLines; ; context-- {
		diff, err := udiff.ToUnifiedDiff(name, name, before, edits, context)
		if err != nil {
			return "", fmt.Errorf("comparing %s: %w", c.File, err)
		}
		if cut := cutLines(diff, oldLines, newLines, udiff.Equal); cut && context > 0 {
			continue
		}
		// What is only added comes from a rule or an add-on of ours, and not from the file.
		if cutLines(diff, oldLines, newLines, udiff.Delete) {
			cutLines(diff, oldLines, newLines, udiff.Insert)
		}
		return diff.String(), nil
	}
}

// cutLines leaves of the lines of one kind what may be shown, and reports whether it has cut any.
func cutLines(diff udiff.UnifiedDiff, before, after *manifest.Source, kind udiff.OpKind) (cut bool) {
	grown := 0
	for _, hunk := range diff.Hunks {
		next := hunk.FromLine
		for i, line := range hunk.Lines {
			file, number := before, next
			switch line.Kind {
			case udiff.Insert:
				file, number = after, next+grown
				grown++
			case udiff.Delete:
				next, grown = next+1, grown-1
			case udiff.Equal:
				next++
			}
			if line.Kind != kind {
				continue
			}
			if shown, whole := file.Shown(number); !whole {
				hunk.Lines[i].Content, cut = shown+"\n", true
			}
		}
	}
	return cut
}
