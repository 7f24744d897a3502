package edit

import (
	"bytes"
	"reflect"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
	"github.com/capz-guard/capz-guard/internal/manifest"
)

// A piece is a range of the file that is edited by itself: a document, or one item of a List. Between head and
// tail an item is a List of one, so that editing every item costs no more than editing as many documents.
type piece struct {
	at         [2]int
	head, tail []byte
}

func (p piece) wrap(text []byte) []byte { return slices.Concat(p.head, text, p.tail) }

func (p piece) unwrap(text []byte) ([]byte, bool) {
	text, headKept := bytes.CutPrefix(text, p.head)
	text, tailKept := bytes.CutSuffix(text, p.tail)
	return text, headKept && tailKept
}

// pieceOf returns the piece that holds an object, and the object's place in it as the file was read.
func (e *Editor) pieceOf(d *manifest.Document) (piece, fieldpath.Path) {
	whole := piece{at: [2]int{d.Start, d.End}}
	if len(d.Root) == 0 {
		return whole, nil
	}
	items, split := e.lists[d.Start]
	if !split {
		items = e.splitList(d)
		e.lists[d.Start] = items
	}
	if items == nil {
		return whole, d.Root
	}
	return items[d.Root[1].(int)], fieldpath.Path{"items", 0}.Child(d.Root[2:]...)
}

// splitList returns a piece for each item, or nil where they cannot stand alone, as when they share an anchor.
func (e *Editor) splitList(d *manifest.Document) []piece {
	text := e.source.Text[d.Start:d.End]
	tree, value, ok := e.source.Reread(text, d.JSON)
	if !ok {
		return nil
	}
	l := layout{tree}
	_, list := manifest.FindKey(l.Root, "items")
	if holdsAnchor(l.Root) || list.Kind != yaml.SequenceNode {
		return nil
	}
	bounds := func(i int) (start, end int) {
		item := entry{parent: list, index: i}
		if end = l.end(item.value()); !l.isFlow(list) {
			end = l.skip(restOfLine, end)
		}
		return l.Original(l.entryStart(item)), l.Original(end)
	}
	first, _ := bounds(0)
	_, last := bounds(len(list.Content) - 1)
	pieces := make([]piece, len(list.Content))
	for i, want := range fieldpath.List(value, "items") {
		start, end := bounds(i)
		pieces[i] = piece{at: [2]int{d.Start + start, d.Start + end}, head: text[:first], tail: text[last:]}
		_, alone, ok := e.source.Reread(pieces[i].wrap(text[start:max(start, end)]), d.JSON)
		if !ok || !reflect.DeepEqual(fieldpath.List(alone, "items"), []any{want}) {
			return nil
		}
	}
	return pieces
}

func holdsAnchor(node *yaml.Node) bool {
	return node.Anchor != "" || slices.ContainsFunc(node.Content, holdsAnchor)
}

// shifted returns where an object stands now that others have been inserted in its piece, at the given places.
func shifted(root fieldpath.Path, inserted []fieldpath.Path) fieldpath.Path {
	root = slices.Clone(root)
	for _, at := range inserted {
		last := len(at) - 1
		if root.HasPrefix(at[:last]) && root[last].(int) >= at[last].(int) {
			root[last] = root[last].(int) + 1
		}
	}
	return root
}
