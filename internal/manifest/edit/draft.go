package edit

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/runtime"
	kubejson "k8s.io/apimachinery/pkg/util/json"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
	"github.com/capz-guard/capz-guard/internal/manifest"
)

// draft is one document on its way through a list of operations.
type draft struct {
	json   bool
	source *manifest.Source

	text   []byte
	layout layout
	value  any
}

func (w *draft) read(text []byte) bool {
	t, value, ok := w.source.Reread(text, w.json)
	if !ok || w.layout.Tree != nil && w.layout.JSON != t.JSON {
		return false
	}
	w.text, w.layout, w.value = text, layout{t}, value
	return true
}

func (w *draft) do(operation Operation, p, root fieldpath.Path) error {
	var value any
	data, err := kubejson.Marshal(operation.Value)
	if err == nil {
		err = kubejson.Unmarshal(data, &value) // to the types of a decoded object
	}
	if err != nil {
		return err
	}
	old, exists := p.Get(w.value)
	switch operation.Op {
	case "set":
		return w.set(p, value)
	case "add":
		return w.add(p, value)
	case "copy", "move":
		return w.transfer(fieldpath.FromPointer(root.Pointer()+operation.From, w.value), p, operation.Op == "move")
	case "replace", "remove", "test":
	default:
		return fmt.Errorf("%q is not an operation of RFC 6902", operation.Op)
	}
	switch {
	case !exists:
		return errNoField
	case operation.Op == "replace":
		return w.set(p, value)
	case operation.Op == "remove":
		return w.remove(p)
	case !reflect.DeepEqual(old, value):
		return errors.New("the file has another value than the patch expects")
	}
	return nil
}

func split(p fieldpath.Path) (parent fieldpath.Path, last any) { return p[:len(p)-1], p[len(p)-1] }

// set changes as little as it can: of a mapping or a list, only the entries that differ.
func (w *draft) set(p fieldpath.Path, value any) error {
	parent, last := split(p)
	old, exists := p.Get(w.value)
	if holder, _ := parent.Get(w.value); holder == nil {
		if key, isKey := last.(string); isKey {
			return w.set(parent, map[string]any{key: value})
		}
	}
	if !exists {
		return w.insert(p, value)
	}
	if reflect.DeepEqual(old, value) {
		return nil
	}
	at, err := w.layout.locate(p)
	if err != nil {
		return err
	}
	if at.index < 0 { // The key is merged in, and one written after it wins.
		return w.insert(p, value)
	}
	if node := at.value(); len(node.Content) > 0 {
		if object, ok := value.(map[string]any); ok && node.Kind == yaml.MappingNode && len(object) > 0 {
			return w.setEntries(p, old.(map[string]any), object)
		}
		if list, ok := value.([]any); ok && node.Kind == yaml.SequenceNode && len(list) > 0 {
			return w.setItems(p, old.([]any), list)
		}
	}
	return w.commit(at, w.with(p, value), w.layout.replace(at, value))
}

func (w *draft) setEntries(p fieldpath.Path, old, object map[string]any) error {
	for _, key := range slices.Sorted(maps.Keys(object)) {
		if err := w.set(p.Child(key), object[key]); err != nil {
			return err
		}
	}
	for _, key := range slices.Sorted(maps.Keys(old)) {
		if _, kept := object[key]; !kept {
			if err := w.remove(p.Child(key)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *draft) setItems(p fieldpath.Path, old, list []any) (err error) {
	for len(old) > 0 && len(list) > 0 && reflect.DeepEqual(old[len(old)-1], list[len(list)-1]) {
		old, list = old[:len(old)-1], list[:len(list)-1]
	}
	for i := 0; i < max(len(old), len(list)) && err == nil; i++ {
		switch {
		case i >= len(list):
			err = w.remove(p.Child(len(list)))
		case i >= len(old):
			err = w.insert(p.Child(i), list[i])
		default:
			err = w.set(p.Child(i), list[i])
		}
	}
	return err
}

// add creates missing mappings above p as well: a rule sees CRD defaults that the file does not spell out.
func (w *draft) add(p fieldpath.Path, value any) error {
	if _, isIndex := p[len(p)-1].(int); isIndex {
		return w.insert(p, value)
	}
	return w.set(p, value)
}

func (w *draft) insert(p fieldpath.Path, value any) error {
	parent, last := split(p)
	holder, _ := parent.Get(w.value)
	key, isKey := last.(string)
	object, isObject := holder.(map[string]any)
	list, isList := holder.([]any)
	switch index, _ := last.(int); {
	case isObject && isKey:
		object = maps.Clone(object)
		object[key] = value
		holder = object
	case isList && !isKey && index >= 0 && index <= len(list):
		holder = slices.Insert(slices.Clone(list), index, value)
	default:
		return errNoField
	}
	at, err := w.layout.locate(p)
	if err != nil {
		return err
	}
	if at.count() == 0 && len(parent) > 0 {
		return w.set(parent, holder)
	}
	return w.commit(at, w.with(parent, holder), w.layout.insert(at, last, value)...)
}

func (w *draft) remove(p fieldpath.Path) error {
	parent, last := split(p)
	holder, _ := parent.Get(runtime.DeepCopyJSONValue(w.value))
	if index, isIndex := last.(int); isIndex {
		holder = slices.Delete(holder.([]any), index, index+1)
	} else {
		delete(holder.(map[string]any), last.(string))
	}
	at, err := w.layout.locate(p)
	switch {
	case err != nil:
		return err
	case at.index < 0:
		return errShared
	case at.count() == 1 && len(parent) > 0 && reflect.ValueOf(holder).Len() == 0:
		return w.set(parent, holder)
	}
	return w.commit(at, w.with(parent, holder), w.layout.remove(at))
}

func (w *draft) transfer(from, to fieldpath.Path, move bool) error {
	value, exists := from.Get(w.value)
	if !exists || len(from) == 0 || move && len(to) > len(from) && to.HasPrefix(from) {
		return errNoField
	}
	at, err := w.layout.locate(from)
	if err != nil || slices.Equal(from, to) && move {
		return err
	}
	if at.index < 0 {
		return errShared
	}
	parent, _ := split(from)
	key, isKey := to[len(to)-1].(string)
	if _, taken := to.Get(w.value); move && isKey && !taken && slices.Equal(parent.Child(key), to) && at.key() != nil {
		renamed := w.with(to, value)
		holder, _ := parent.Get(renamed)
		delete(holder.(map[string]any), from[len(from)-1].(string))
		return w.commit(at, renamed, w.layout.rename(at, key))
	}
	if w.layout.substituted(splice{from: w.layout.entryStart(at), to: w.layout.end(at.value())}) {
		return errVariable
	}
	if move {
		if err := w.remove(from); err != nil {
			return err
		}
	}
	return w.add(to, value)
}

// with returns a copy of the document's value that has another value at p.
func (w *draft) with(p fieldpath.Path, value any) any {
	if len(p) == 0 {
		return value
	}
	changed := runtime.DeepCopyJSONValue(w.value)
	p.Set(changed, value)
	return changed
}

// commit takes the first of the ways whose result reads as the wanted value.
func (w *draft) commit(at entry, want any, ways ...[]splice) error {
	refusal := errLayout
	if at.anchored {
		refusal = errShared
	}
	for _, splices := range ways {
		if slices.ContainsFunc(splices, w.layout.substituted) {
			refusal = errVariable
			continue
		}
		var text bytes.Buffer
		copied := 0
		for _, s := range splices {
			from := max(copied, w.layout.Original(s.from))
			text.Write(w.text[copied:from])
			text.WriteString(strings.ReplaceAll(s.text, "\n", lineBreak(w.text, from)))
			copied = max(from, w.layout.Original(s.to))
		}
		text.Write(w.text[copied:])
		if next := *w; next.read(text.Bytes()) && reflect.DeepEqual(next.value, want) && !bytes.Contains(text.Bytes(), []byte("\n---")) {
			*w = next
			return nil
		}
	}
	return refusal
}
