package render

import (
	"cmp"
	"errors"
	"reflect"
	"slices"
	"sync"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
	"github.com/capz-guard/capz-guard/internal/manifest"
	"github.com/capz-guard/capz-guard/internal/report"
	"github.com/capz-guard/capz-guard/internal/source"
)

// Place is where a field of a rendered object is written.
type Place struct {
	Source       *manifest.Source
	Line, Column int
	// Document and Path say the same in terms of YAML. Document is nil in a file that is not YAML.
	Document *manifest.Document
	Path     fieldpath.Path
	// Secret is set in a Secret.
	Secret bool
	// Doubt says how far values that we lack could change the field.
	Doubt Doubt

	// written is the value at the place, and locked why no edit can be made there.
	written any
	locked  string
	// whole is set where the value is all the text of the file.
	whole bool
}

// Doubt says what is certain of a field of a chart that was rendered without some of its values.
type Doubt int

const (
	// None is a field that is what it seems.
	None Doubt = iota
	// FixedLine is a field whose key and value the template spells out.
	FixedLine
	// FixedKey is a field whose key the template spells out.
	FixedKey
	// Open is any other.
	Open
)

// Message returns a message about the place.
func (p Place) Message(text string) report.Message {
	if p.Source == nil {
		return report.Message{Message: text}
	}
	return report.Message{File: p.Source.Name, Line: p.Line, Message: text}
}

func (p Place) lock(reason string) Place {
	p.locked = reason
	return p
}

func placeIn(d *manifest.Document, value any, path fieldpath.Path) Place {
	p := Place{Source: d.Source, Document: d, Path: path}
	p.Line, p.Column = d.Position(path)
	p.written, _ = path.Get(value)
	return p
}

// placeOf returns the place of a file as a whole.
func placeOf(f source.File) Place {
	return Place{Source: manifest.NewSource(f.Name, f.Text, manifest.Options{})}
}

// asWritten returns the object of a document.
func asWritten(d *manifest.Document, file string) *Object {
	return &Object{Content: d.Object, Document: d, file: file}
}

// Place returns the line to edit for a field: the patch, value or variable that set it, else the base or template.
func (o *Object) Place(path fieldpath.Path) Place {
	if o.trace == nil {
		return placeIn(o.Document, o.Content, path)
	}
	return o.trace(path)
}

func (o *Object) at(path ...any) Place { return o.Place(path) }

// below returns the places of the fields under a path.
func (o *Object) below(prefix ...any) func(fieldpath.Path) Place {
	return func(path fieldpath.Path) Place { return o.Place(fieldpath.Path(prefix).Child(path...)) }
}

// Editable returns the place where an edit changes the field in just the same way, or says why there is none.
func (o *Object) Editable(path fieldpath.Path) (Place, error) {
	p := o.Place(path)
	if o.trace == nil {
		return p, nil
	}
	if value, _ := path.Get(o.Content); p.locked != "" || p.Document == nil || !reflect.DeepEqual(value, p.written) {
		return p, errors.New(cmp.Or(p.locked, "rendering changes the value that is written here"))
	}
	return p, nil
}

// Documents returns those that the object is made from: the first, and its patches.
func (o *Object) Documents() []*manifest.Document {
	documents := []*manifest.Document{o.Document}
	for _, p := range o.patches {
		if d := p.document(); d != nil {
			documents = append(documents, d)
		}
	}
	return documents
}

// fragment is YAML that goes into rendering and is no object of its own: a patch, or values.
type fragment struct {
	value any
	place func(fieldpath.Path) Place
}

func fileFragments(f source.File) ([]fragment, []*manifest.Error) {
	parsed, errs := manifest.ParseFragments(f.Name, f.Text)
	fragments := make([]fragment, len(parsed))
	for i, p := range parsed {
		fragments[i] = fragment{p.Value, func(path fieldpath.Path) Place { return placeIn(p.Document, p.Value, path) }}
	}
	return fragments, errs
}

// embedded reads YAML that is the text of a field. The lines of its errors count from the start of that text.
func embedded(text string, host func() Place) ([]fragment, []*manifest.Error) {
	parsed, errs := manifest.ParseFragments("", []byte(text))
	locate := sync.OnceValues(func() (Place, []manifest.Fragment) {
		switch p := host(); {
		case p.whole:
			inFile, _ := manifest.ParseFragments(p.Source.Name, p.Source.Text)
			return p, inFile
		case p.Document != nil:
			return p, p.Document.Block(p.Path)
		default:
			return p, nil
		}
	})
	fragments := make([]fragment, len(parsed))
	for i, p := range parsed {
		fragments[i] = fragment{p.Value, func(path fieldpath.Path) Place {
			outer, inFile := locate()
			if len(inFile) != len(parsed) {
				return outer.lock(`the value is inside a string; write that as a block, after "|"`)
			}
			inner := placeIn(inFile[i].Document, inFile[i].Value, path)
			inner.Secret = outer.Secret
			return inner
		}}
	}
	return fragments, errs
}

// realign turns a path into one value into that of the same field in another, whose lists may have gained or lost items.
func realign(path fieldpath.Path, from, to any) fieldpath.Path {
	path = slices.Clone(path)
	for i, segment := range path {
		from, _ = fieldpath.Path{segment}.Get(from)
		next, _ := fieldpath.Path{segment}.Get(to)
		if list, isList := to.([]any); isList && !reflect.DeepEqual(from, next) {
			if j := slices.IndexFunc(list, func(item any) bool { return reflect.DeepEqual(from, item) }); j >= 0 {
				path[i], next = j, list[j]
			}
		}
		to = next
	}
	return path
}

// existing returns the longest start of a path that leads somewhere.
func existing(path fieldpath.Path, value any) fieldpath.Path {
	for ; len(path) > 0; path = path[:len(path)-1] {
		if _, found := path.Get(value); found {
			break
		}
	}
	return path
}
