package filled

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"gomodules.xyz/jsonpatch/v2"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
)

// appended ends a recorded path to a list. It stands for the item that was added, wherever that has moved since.
type appended string

func markOf(item any) appended {
	sum := sha256.Sum256([]byte(fieldpath.ItemID(item)))
	return appended(fmt.Sprintf("+%x", sum[:6]))
}

// Append adds an item to the end of a list that lacks it, and reports whether it did.
func (p *Patch) Append(path fieldpath.Path, item any) bool {
	value, _ := path.Get(p.Object)
	list, _ := value.([]any)
	switch {
	case fieldpath.IndexOf(list, item) >= 0:
		return false
	case value == nil && p.set(path, []any{item}):
	case value != nil && path.Append(p.Object, runtime.DeepCopyJSONValue(item)):
		p.Operations = append(p.Operations, jsonpatch.NewOperation("add", path.Pointer()+"/-", item))
	default:
		return false
	}
	p.Paths = append(p.Paths, path.Child(markOf(item)))
	return true
}

// restoreItem gives a list back the item that the old one had.
func (p *Patch) restoreItem(old map[string]any, path fieldpath.Path, mark appended) {
	value, _ := path.Get(old)
	list, _ := value.([]any)
	if i := slices.IndexFunc(list, func(item any) bool { return markOf(item) == mark }); i >= 0 {
		p.Append(path, list[i])
	}
}
