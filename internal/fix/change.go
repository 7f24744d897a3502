package fix

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"github.com/google/renameio/v2/maybe"

	"github.com/capz-guard/capz-guard/internal/manifest"
	"github.com/capz-guard/capz-guard/internal/report"
	"github.com/capz-guard/capz-guard/internal/schema"
	"github.com/capz-guard/capz-guard/internal/source"
)

// Change is one file, before and after.
type Change struct {
	File          string
	Before, After []byte
}

// Write replaces the file in one step. It keeps the mode, and a symbolic link stays one.
func (c Change) Write() error {
	path, err := filepath.EvalSymlinks(c.File)
	if err != nil {
		return err
	}
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return errors.New(`it is not a regular file; pass "-" to mend a stream`)
	case info.Mode().Perm()&0o200 == 0:
		return errors.New("it is read-only")
	}
	if current, err := os.ReadFile(path); err != nil || !bytes.Equal(current, c.Before) {
		return errors.Join(err, errors.New("it has changed since it was read"))
	}
	return maybe.WriteFile(path, c.After, info.Mode().Perm())
}

var bootstrapToken = regexp.MustCompile(`\b[a-z0-9]{6}\.[a-z0-9]{16}\b`)

const hidden = "(hidden)"

// Diff returns a unified diff, in UTF-8. The lines of Secrets, and bootstrap tokens, are hidden.
func (c Change) Diff(variables manifest.Options) (string, error) {
	old, edited := source.NewFile(c.File, c.Before), source.NewFile(c.File, c.After)
	// To patch(1), a UTF-8 byte order mark is part of the first line.
	before, after := old.UTF8Mark()+string(old.Text), edited.UTF8Mark()+string(edited.Text)
	name := filepath.ToSlash(report.Plain(c.File))
	diff, err := udiff.ToUnifiedDiff(name, name, before, udiff.Lines(before, after), udiff.DefaultContextLines)
	if err != nil {
		return "", fmt.Errorf("comparing %s: %w", c.File, err)
	}
	secretBefore, secretAfter := secretLines(old.Text, variables), secretLines(edited.Text, variables)
	grown := 0
	for _, hunk := range diff.Hunks {
		number := hunk.FromLine
		for i := range hunk.Lines {
			line := &hunk.Lines[i]
			secret := secretBefore[number]
			switch line.Kind {
			case udiff.Insert:
				secret = secretAfter[number+grown]
				grown++
			case udiff.Delete:
				number, grown = number+1, grown-1
			default:
				number++
			}
			if secret {
				line.Content = hidden + "\n"
			}
			line.Content = bootstrapToken.ReplaceAllString(line.Content, hidden)
		}
	}
	return diff.String(), nil
}

// secretLines returns the numbers of the lines that hold a Secret, or a document that could not be read.
func secretLines(text []byte, variables manifest.Options) map[int]bool {
	lines := map[int]bool{}
	hide := func(first, last int) {
		for line := first; line <= last; line++ {
			lines[line] = true
		}
	}
	documents, errs := manifest.Parse("", text, variables)
	for i, d := range documents {
		if !holdsSecret(d.Object) {
			continue
		}
		first, _ := d.Source.Position(d.Start)
		last, _ := d.Source.Position(d.End - 1)
		if len(d.Root) > 0 && !bytes.ContainsRune(d.Source.Text[d.Start:d.End], '&') { // With anchors, its values may be anywhere in the List.
			first, _ = d.Position(nil)
			if i+1 < len(documents) && documents[i+1].Start == d.Start {
				last, _ = documents[i+1].Position(nil)
			}
		}
		hide(first, last)
	}
	for _, e := range errs {
		first := 1 + bytes.Count(text[:max(bytes.Index(text, e.Text), 0)], []byte("\n"))
		hide(first, first+bytes.Count(bytes.TrimSuffix(e.Text, []byte("\n")), []byte("\n")))
	}
	return lines
}

// holdsSecret also finds a Secret inside another object, as a value or as the text of a manifest.
func holdsSecret(value any) bool {
	switch value := value.(type) {
	case map[string]any:
		if value["kind"] == schema.Secret.Name && (value["data"] != nil || value["stringData"] != nil) {
			return true
		}
		for _, child := range value {
			if holdsSecret(child) {
				return true
			}
		}
	case []any:
		return slices.ContainsFunc(value, holdsSecret)
	case string:
		return strings.Contains(value, "kind: "+schema.Secret.Name+"\n")
	}
	return false
}
