// Package filled keeps the record of the fields that capz-guard has filled in an object, so that
// applying the same manifest again does not blank them.
//
// The record is the annotation capz-guard.dev/filled: field paths with a space between them, such as
//
//	spec.subscriptionID metadata.labels["example.com/cni"] spec.networkSpec.subnets[0].name
//
// An item that was appended to a list is the list's path and a hash, as in spec.preKubeadmCommands[+5d41402abc4b].
// It holds no values: those are in the stored object. Later releases read this format.
package filled

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gomodules.xyz/jsonpatch/v2"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
)

// Annotation is the key of the record.
const Annotation = "capz-guard.dev/filled"

// A record can be written by anyone who can write the object, so only this much of it is read.
const (
	maxPaths = 1024
	maxDepth = 32
)

// segment matches what fieldpath.Path.String writes for a list position, a quoted key, a plain key or an appended item.
var segment = regexp.MustCompile(`^(?:\[(\d{1,9})\]|\[("(?:[^"\\]|\\.)*")\]|\.?([^\s.\[\]"]+)|\[(\+[0-9a-f]+)\])`)

// Patch changes a decoded object, and collects the RFC 6902 operations that do the same.
type Patch struct {
	Object     map[string]any
	Operations []jsonpatch.Operation
	// Paths are the fields that have been set, the record aside.
	Paths []fieldpath.Path
}

// Fill sets a field that is absent, null or "", and reports whether it did.
func (p *Patch) Fill(path fieldpath.Path, value any) bool {
	if !blank(path, p.Object) || !p.set(path, value) {
		return false
	}
	p.Paths = append(p.Paths, path)
	return true
}

// Record adds the fields that have been set to the object's record.
func (p *Patch) Record() {
	text, _ := record(p.Object)
	recorded, grown := parse(text), text
	for _, path := range p.Paths {
		if !slices.ContainsFunc(recorded, func(other fieldpath.Path) bool { return slices.Equal(other, path) }) {
			grown += " " + path.String()
		}
	}
	if grown != text {
		p.set(recordPath(), strings.TrimSpace(grown))
	}
}

// Restore gives an update the old object's values in the recorded fields that it would blank, and the
// record itself if it would drop that. An update that rewrites the record releases the fields it leaves out.
func Restore(old, updated map[string]any) *Patch {
	p := &Patch{Object: updated}
	text, _ := record(old)
	if _, kept := record(updated); !kept && text != "" {
		p.set(recordPath(), text)
	}
	for _, path := range parse(text) {
		if mark, isItem := path[len(path)-1].(appended); isItem && restorable(path) {
			p.restoreItem(old, path[:len(path)-1], mark)
		} else if value, _ := path.Get(old); restorable(path) && !blank(path, old) {
			if now := moved(path, old, updated); now != nil {
				p.Fill(now, value)
			}
		}
	}
	p.Record()
	return p
}

// moved returns where a field of the old object is in the updated one, whose lists may be in another order.
// It is nil if an item on the way has gone.
func moved(path fieldpath.Path, old, updated map[string]any) (now fieldpath.Path) {
	for depth, segment := range path {
		if position, isPosition := segment.(int); isPosition {
			item, _ := path[:depth+1].Get(old)
			list, _ := now.Get(updated)
			there, _ := now.Child(position).Get(updated)
			if i := fieldpath.IndexOf(fieldpath.List(list), item); i >= 0 {
				segment = i
			} else if fieldpath.Named(item) && fieldpath.Named(there) {
				return nil
			}
		}
		now = now.Child(segment)
	}
	return now
}

// restorable leaves out status, and metadata such as finalizers, whose return could keep an object from going away.
func restorable(path fieldpath.Path) bool {
	return path[0] == "spec" || len(path) > 1 && path[0] == "metadata" && (path[1] == "labels" || path[1] == "annotations")
}

// set adds one operation, at the first part of the path that has no value.
func (p *Patch) set(path fieldpath.Path, value any) bool {
	depth := 1
	existing, exists := path[:depth].Get(p.Object)
	for existing != nil && depth < len(path) {
		depth++
		existing, exists = path[:depth].Get(p.Object)
	}
	if !path.Set(p.Object, runtime.DeepCopyJSONValue(value)) {
		return false
	}
	verb := "add"
	if exists {
		verb = "replace"
	}
	value, _ = path[:depth].Get(p.Object)
	p.Operations = append(p.Operations, jsonpatch.NewOperation(verb, path[:depth].Pointer(), runtime.DeepCopyJSONValue(value)))
	return true
}

func blank(path fieldpath.Path, object map[string]any) bool {
	value, _ := path.Get(object)
	return value == nil || value == ""
}

func recordPath() fieldpath.Path { return fieldpath.Path{"metadata", "annotations", Annotation} }

func record(object map[string]any) (string, bool) {
	value, _ := recordPath().Get(object)
	text, found := value.(string)
	return text, found
}

// parse reads a record up to its first fault.
func parse(text string) []fieldpath.Path {
	var paths []fieldpath.Path
	var path fieldpath.Path
	for text = strings.TrimSpace(text); len(paths) < maxPaths && len(path) < maxDepth; {
		match := segment.FindStringSubmatch(text)
		if match == nil {
			break
		}
		if position, err := strconv.Atoi(match[1]); err == nil {
			path = append(path, position)
		} else if key, err := strconv.Unquote(match[2]); err == nil {
			path = append(path, key)
		} else if match[4] != "" {
			path = append(path, appended(match[4]))
		} else {
			path = append(path, match[3])
		}
		rest := text[len(match[0]):]
		if text = strings.TrimSpace(rest); text == "" || text != rest {
			paths, path = append(paths, path), nil
		}
	}
	return paths
}
