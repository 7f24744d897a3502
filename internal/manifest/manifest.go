// Package manifest reads Kubernetes objects from YAML and JSON as kubectl and clusterctl do, and knows
// where each field stands in its file.
package manifest

import (
	"context"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"weak"

	"go.yaml.in/yaml/v3"
	"k8s.io/client-go/util/workqueue"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
)

// Document is one Kubernetes object of a file. Each item of a List is a Document of its own.
type Document struct {
	File   string
	Object map[string]any
	// Source is the whole file, and Source.Text[Start:End] the YAML or JSON document that holds the
	// object, without its "---" line.
	Source     *Source
	Start, End int
	// JSON is set when that range is strict JSON.
	JSON bool
	// Root is the object's place in that range: empty, or ("items", 3) for an item of a List.
	Root fieldpath.Path
	// Nested is set where that range is a block of text inside another document.
	Nested bool

	tree func() *Tree
}

// Error is a document, or a whole file, that could not be read. It never quotes a value.
type Error struct {
	File string
	// Line counts from 1. It is 0 when the cause has no place in the file.
	Line    int
	Message string
	// Text is what could not be read, so that a caller can tell whether it matters. It may hold secrets.
	Text []byte
	// NotObject is set for well-formed YAML that is no Kubernetes object.
	NotObject bool
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return e.File + ": " + e.Message
	}
	return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Message)
}

// Options says what becomes of ${VARIABLES}. The zero value substitutes nothing.
type Options struct {
	// Lookup gives the value of a variable. It may be called from several goroutines at once.
	Lookup func(name string) (value string, found bool)
	// Template keeps a variable that has no value as the text ${NAME}, whatever default it carries.
	// $NAME and Backstage's ${{ name }} become that text too.
	Template bool
	// Lenient leaves alone what clusterctl would refuse, since another program may be the one to fill the template.
	Lenient bool
}

// sharedOutBytes is the size of a file whose documents are worth reading on every core. Small files are read side by side instead.
const sharedOutBytes = 32 << 10

// Parse reads every object of a file's text, in order. Good documents survive a broken sibling. A document
// with a duplicate key is reported and also returned, with the last value, as kubectl reads it.
func Parse(name string, text []byte, o Options) ([]*Document, []*Error) {
	source := newSource(name, text)
	parts, errs := source.split()
	source.variables = newVariables(text, o)

	if len(text) < sharedOutBytes {
		for _, p := range parts {
			p.read(source.variables)
		}
	} else {
		workqueue.ParallelizeUntil(context.Background(), runtime.GOMAXPROCS(0), len(parts), func(i int) { parts[i].read(source.variables) })
	}

	var documents []*Document
	missing := map[string]bool{} // A variable without a value is reported at its first use only.
	for _, p := range parts {
		documents = append(documents, p.documents...)
		for _, err := range p.errs {
			if !missing[err.Message] {
				errs = append(errs, err)
			}
			missing[err.Message] = strings.HasSuffix(err.Message, noValue)
		}
		p.documents, p.errs = nil, nil
	}
	return documents, errs
}

// part is the range of one YAML or JSON document, and what reading it gave.
type part struct {
	source     *Source
	start, end int
	json       bool
	tree       atomic.Pointer[weak.Pointer[Tree]]

	documents []*Document
	errs      []*Error
}

func (p *part) text() []byte { return p.source.Text[p.start:p.end] }

// fail records an error at an offset into the part.
func (p *part) fail(offset int, message string) *Error {
	line, _ := p.source.Position(p.start + offset)
	err := &Error{File: p.source.Name, Line: line, Message: message, Text: p.text()}
	p.errs = append(p.errs, err)
	return err
}

func (p *part) read(vars *variables) {
	t, value := p.decode(vars)
	if value == nil {
		return
	}
	// The items of a List share one parse, or the cost would grow with the square of its length.
	reparse := p.reparse
	if _, isList := listItems(value); isList {
		reparse = sync.OnceValue(reparse)
	}
	p.flatten(value, nil, t, reparse)
}

// decode returns a nil value for a document that is empty or cannot be read.
func (p *part) decode(vars *variables) (*Tree, any) {
	t, problems := parseTree(p.text(), p.json, vars)
	for _, problem := range problems {
		_ = p.fail(problem.offset, problem.message)
	}
	if t == nil || t.Root == nil {
		return nil, nil
	}
	d := newDecoder(t, vars != nil && vars.Template)
	value := d.value(t.Root)
	for _, problem := range d.problems {
		_ = p.fail(problem.offset, problem.message)
	}
	if d.failed {
		return nil, nil
	}
	return t, value
}

// reparse serves Position: node trees are many times the size of their text, so none is kept past a garbage collection.
func (p *part) reparse() *Tree {
	if known := p.tree.Load(); known != nil {
		if t := known.Value(); t != nil {
			return t
		}
	}
	t, _ := parseTree(p.text(), p.json, p.source.variables)
	p.tree.Store(new(weak.Make(t)))
	return t
}

func (p *part) document(object map[string]any, root fieldpath.Path, tree func() *Tree) *Document {
	return &Document{File: p.source.Name, Object: object, Source: p.source, Start: p.start, End: p.end, JSON: p.json, Root: root, tree: tree}
}

func (p *part) flatten(value any, root fieldpath.Path, t *Tree, reparse func() *Tree) {
	object, _ := value.(map[string]any)
	if items, isList := listItems(value); isList {
		for i, item := range items {
			inheritType(item, object)
			p.flatten(item, root.Child("items", i), t, reparse)
		}
		return
	}
	if cause := notObject(value); cause != "" {
		p.fail(t.offset(t.find(root)), "not a Kubernetes object: "+cause).NotObject = true
		return
	}
	p.documents = append(p.documents, p.document(object, root, reparse))
}

func listItems(value any) ([]any, bool) {
	object, _ := value.(map[string]any)
	kind, _ := object["kind"].(string)
	items, isList := object["items"].([]any)
	return items, strings.HasSuffix(kind, "List") && (isList || object["items"] == nil)
}

// inheritType types the items of a list such as SecretList, which the API server leaves bare.
func inheritType(item any, list map[string]any) {
	object, _ := item.(map[string]any)
	kind, _ := list["kind"].(string)
	if object != nil && object["kind"] == nil && object["apiVersion"] == nil && kind != "List" {
		object["apiVersion"], object["kind"] = list["apiVersion"], strings.TrimSuffix(kind, "List")
	}
}

func notObject(value any) string {
	switch value := value.(type) {
	case map[string]any:
		for _, key := range []string{"apiVersion", "kind"} {
			if text, _ := value[key].(string); text == "" {
				return key + " is not set"
			}
		}
		return ""
	case []any:
		return `it is a list; separate objects with "---", or put them under the items of a "kind: List"`
	default:
		return "it is a single value, with no apiVersion or kind"
	}
}

// Position returns the line and column, counted from 1, of the key of the deepest part of p that
// exists. For the empty path it is where the object starts.
func (d *Document) Position(p fieldpath.Path) (line, column int) {
	offset := 0
	if d.tree == nil {
		return 0, 0
	}
	if t := d.tree(); t != nil {
		offset = t.offset(t.find(d.Root.Child(p...)))
	}
	return d.Source.Position(d.Start + offset)
}

// find returns the node that stands for the deepest part of p that exists: a key or a list item.
func (t *Tree) find(p fieldpath.Path) *yaml.Node {
	found, _, _ := t.descend(p)
	return found
}

// descend is find, with the node of the value too, and whether all of p exists.
func (t *Tree) descend(p fieldpath.Path) (found, node *yaml.Node, whole bool) {
	found, node = t.Root, t.Root
	for _, segment := range p {
		if node.Kind == yaml.AliasNode {
			node = node.Alias
		}
		var key, value *yaml.Node
		switch segment := segment.(type) {
		case string:
			key, value = FindKey(node, segment)
		case int:
			if node.Kind == yaml.SequenceNode && segment >= 0 && segment < len(node.Content) {
				key, value = node.Content[segment], node.Content[segment]
			}
		}
		if key == nil {
			return found, node, false
		}
		found, node = key, value
	}
	return found, node, true
}

// FindKey returns the entry that gives a mapping its value for name, following merge keys.
func FindKey(mapping *yaml.Node, name string) (key, value *yaml.Node) {
	if mapping.Kind == yaml.AliasNode {
		mapping = mapping.Alias
	}
	if mapping.Kind != yaml.MappingNode {
		return nil, nil
	}
	for i := len(mapping.Content) - 2; i >= 0; i -= 2 {
		key, value := mapping.Content[i], mapping.Content[i+1]
		if key.Tag != mergeTag {
			if restoreVariables(key.Value) == name {
				return key, value
			}
			continue
		}
		for _, merged := range mergeSources(value) {
			if key, value := FindKey(merged, name); key != nil {
				return key, value
			}
		}
	}
	return nil, nil
}
