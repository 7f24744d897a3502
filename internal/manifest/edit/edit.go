// Package edit changes fields of a YAML or JSON file, and keeps every other byte.
package edit

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
	"github.com/capz-guard/capz-guard/internal/manifest"
)

// Operation is one of RFC 6902, or "set": an "add" that creates the mappings above it and
// replaces a list item. Path and From are JSON pointers into the object.
type Operation struct {
	Op, Path, From string
	Value          any
}

// Why an edit is refused.
var (
	errVariable = errors.New("the value comes from a variable; change it where the variable is set")
	errShared   = errors.New("the value is shared through a YAML anchor, so an edit would change other fields too")
	errLayout   = errors.New("the YAML is laid out in a way that cannot be edited safely")
	errNoField  = errors.New("the file has no such field")
)

// Editor changes the documents of one file, and only the bytes that it must. It reads each result
// again, and keeps it only if it holds exactly the expected values.
type Editor struct {
	source *manifest.Source
	edited map[[2]int][]byte // by the range that the text replaces
	// lists holds the pieces of each List, by its start, and inserted the places of the items that were added to a piece.
	lists    map[int][]piece
	inserted map[[2]int][]fieldpath.Path
}

// New returns an editor of a parsed file.
func New(source *manifest.Source) *Editor {
	return &Editor{source: source, edited: map[[2]int][]byte{}, lists: map[int][]piece{}, inserted: map[[2]int][]fieldpath.Path{}}
}

// Bytes returns the file's text with every edit so far.
func (e *Editor) Bytes() []byte {
	var text []byte
	copied := 0
	for _, at := range slices.SortedFunc(maps.Keys(e.edited), func(a, b [2]int) int { return slices.Compare(a[:], b[:]) }) {
		text = append(append(text, e.source.Text[copied:at[0]]...), e.edited[at]...)
		copied = at[1]
	}
	return append(text, e.source.Text[copied:]...)
}

// Apply makes all of the changes to the object, or none.
func (e *Editor) Apply(d *manifest.Document, operations ...Operation) error {
	p, root := e.pieceOf(d)
	return e.apply(p, d.JSON, shifted(root, e.inserted[p.at]), operations)
}

// Applied returns a copy of an object with the changes.
func Applied(object map[string]any, operations ...Operation) (map[string]any, error) {
	text := []byte(renderJSON(object, "  "))
	w := &draft{json: true, source: manifest.NewSource("", text, manifest.Options{})}
	if !w.read(text) {
		return nil, errLayout
	}
	for _, operation := range operations {
		if err := w.do(operation, fieldpath.FromPointer(operation.Path, w.value), nil); err != nil {
			return nil, err
		}
	}
	return fieldpath.Map(w.value), nil
}

func (e *Editor) apply(p piece, isJSON bool, root fieldpath.Path, operations []Operation) error {
	text, found := e.edited[p.at]
	if !found {
		text = e.source.Text[p.at[0]:p.at[1]]
	}
	w := &draft{json: isJSON, source: e.source}
	if !w.read(p.wrap(text)) {
		return errors.New("the document has errors of its own")
	}
	for _, operation := range operations {
		path := fieldpath.FromPointer(root.Pointer()+operation.Path, w.value)
		if !strings.HasPrefix(operation.Path, "/") {
			return fmt.Errorf("%q is not the JSON pointer of a field", operation.Path)
		}
		if err := w.do(operation, path, root); err != nil {
			return fmt.Errorf("%s: %w", path[len(root):], err)
		}
	}
	text, confined := p.unwrap(w.text)
	if !confined {
		return errLayout
	}
	e.edited[p.at] = text
	return nil
}

func (e *Editor) insertItem(d *manifest.Document, object map[string]any) error {
	p, root := e.pieceOf(d)
	root = shifted(root, e.inserted[p.at])
	if err := e.apply(p, d.JSON, nil, []Operation{{Op: "add", Path: root.Pointer(), Value: object}}); err != nil {
		return err
	}
	e.inserted[p.at] = append(e.inserted[p.at], root)
	return nil
}

// fileHeader matches comments that a blank line sets apart from what follows.
var fileHeader = regexp.MustCompile(`^(?:(?:[ \t]*#.*\n)*[ \t]*\r?\n)*`)

// InsertBefore adds an object, given as YAML, ahead of a document: as a document of its own, or as
// an item of the same List.
func (e *Editor) InsertBefore(d *manifest.Document, object string) error {
	documents, errs := manifest.Parse(d.File, []byte(object), manifest.Options{})
	if len(errs) > 0 || len(documents) != 1 {
		return errors.New("the text to insert is not one object")
	}
	if len(d.Root) > 0 {
		return e.insertItem(d, documents[0].Object)
	}
	text := e.source.Text[d.Start:d.End]
	if d.JSON {
		object = renderJSON(documents[0].Object, "  ") + "\n"
	} else {
		object += "---\n"
	}
	at := [2]int{d.Start, d.Start}
	if _, inserted := e.edited[at]; !inserted {
		// The header stays on top: it moves from the document's text into the insertion.
		whole := [2]int{d.Start, d.End}
		if edited, found := e.edited[whole]; found {
			text = edited
		}
		header := fileHeader.Find(text)
		e.edited[at], e.edited[whole] = slices.Clone(header), text[len(header):]
	}
	e.edited[at] = append(e.edited[at], strings.ReplaceAll(object, "\n", lineBreak(e.source.Text, d.Start))...)
	return nil
}

// lineBreak returns the end of the line at the offset, or else of the line before it.
func lineBreak(text []byte, offset int) string {
	i := bytes.LastIndexByte(text, '\n')
	if next := bytes.IndexByte(text[offset:], '\n'); next >= 0 {
		i = offset + next
	}
	if i > 0 && text[i-1] == '\r' {
		return "\r\n"
	}
	return "\n"
}
