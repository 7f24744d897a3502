package topology

import (
	"slices"
	"strconv"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
)

// CAPI does not say which patches it applied. So each operation is followed by one more, which leaves this key, with
// the operation's number, in the spec: CAPI's own selectors and conditions then decide where it appears.
const marker = "capz-guard-applied-"

// An operation is one JSON patch of the class.
type operation struct {
	clusterv1.JSONPatch
	patch string
	// path is in the class.
	path fieldpath.Path
	// reads lists the variables that the value is made of.
	reads []fieldpath.Path
	// needs lists those that the patch's condition reads.
	needs []fieldpath.Path
	// unknown is set where the operation is not run, and makes its target unknown. unset is one reason for that.
	unknown, unset bool
}

// parseReference splits a variable's name, such as image.tags[0], into a path.
func parseReference(name string) fieldpath.Path {
	var path fieldpath.Path
	for part := range strings.SplitSeq(strings.NewReplacer("[", ".", "]", "").Replace(name), ".") {
		if i, err := strconv.Atoi(part); err == nil {
			path = append(path, i)
		} else {
			path = append(path, part)
		}
	}
	return path
}

// instrument numbers the operations of the class, and takes out those that cannot be run.
func (r *run) instrument() {
	for i := range r.class.Spec.Patches {
		patch := &r.class.Spec.Patches[i]
		needs, undecided := r.inspect(patch.EnabledIf, true)
		if undecided = undecided || holdsStandIn(patch.EnabledIf); undecided {
			patch.EnabledIf = ""
		}
		for j := range patch.Definitions {
			var runnable []clusterv1.JSONPatch
			for k, jsonPatch := range patch.Definitions[j].JSONPatches {
				op := r.newOperation(jsonPatch)
				op.patch, op.needs, op.path = patch.Name, needs, fieldpath.Path{"spec", "patches", i, "definitions", j, "jsonPatches", k}
				if undecided {
					op.unknown, op.unset = true, false
				}
				if !op.unknown {
					runnable = append(runnable, jsonPatch)
				}
				runnable = append(runnable, clusterv1.JSONPatch{
					Op: "add", Path: "/spec/template/spec/" + marker + strconv.Itoa(len(r.operations)), Value: &apiextensionsv1.JSON{Raw: []byte("true")},
				})
				r.operations = append(r.operations, op)
				r.byKind[patch.Definitions[j].Selector.Kind] = append(r.byKind[patch.Definitions[j].Selector.Kind], op)
			}
			patch.Definitions[j].JSONPatches = runnable
		}
	}
}

func (r *run) newOperation(jsonPatch clusterv1.JSONPatch) *operation {
	op := &operation{JSONPatch: jsonPatch}
	switch from := jsonPatch.ValueFrom; {
	case from == nil:
	case from.Variable == "":
		op.reads, op.unknown = r.inspect(from.Template, false)
	default:
		read := parseReference(from.Variable)
		op.reads = []fieldpath.Path{read}
		op.unknown, _ = r.unknownAt(read)
		op.unset = !op.unknown && read[0] != "builtin" && !holdsStandIn(from.Variable) && !slices.ContainsFunc(r.groups, func(g group) bool {
			_, set := g.value(read)
			return set
		})
		op.unknown = op.unknown || op.unset || holdsStandIn(from.Variable)
	}
	return op
}

// prepare adds to a template what the operations expect to find. A stored template has more than its file has, since
// upstream's webhooks fill it in. It returns the paths that it added, for tidy.
func prepare(template *unstructured.Unstructured, operations []*operation) (added []fieldpath.Path) {
	for _, op := range operations {
		path := fieldpath.FromPointer(op.Path, template.Object)
		needed := len(path)
		if op.Op == "add" {
			needed--
		}
		for depth := 1; depth <= needed; depth++ {
			if _, exists := path[:depth].Get(template.Object); exists {
				continue
			}
			var empty any = map[string]any{}
			if depth < len(path) && isPosition(path[depth]) {
				empty = []any{}
			}
			if path[:depth].Set(template.Object, empty) {
				added = append(added, path[:depth])
			}
		}
	}
	return added
}

func isPosition(segment any) bool {
	key, isKey := segment.(string)
	return !isKey || key == "-" || key == "0"
}

// tidy removes what prepare added and no operation filled.
func (o *Object) tidy(added []fieldpath.Path) {
	for _, path := range slices.Backward(added) {
		if slices.ContainsFunc(o.applied, func(op *operation) bool { return op.Op != "remove" && op.Path == path.Pointer() }) {
			continue
		}
		path = o.fromTemplate(path)
		value, _ := path.Get(o.Object)
		fields, isMap := value.(map[string]any)
		if list, isList := value.([]any); len(path) > 1 && (isMap && len(fields) == 0 || isList && len(list) == 0) {
			parent, _ := path[:len(path)-1].Get(o.Object)
			if holder, ok := parent.(map[string]any); ok {
				delete(holder, path[len(path)-1].(string))
			}
		}
	}
}

// collect takes the markers out of the spec, and notes the operations that they stand for, in order.
func (o *Object) collect(operations []*operation) {
	value, _ := o.spec.Get(o.Object)
	spec, _ := value.(map[string]any)
	for i, op := range operations {
		if key := marker + strconv.Itoa(i); spec[key] != nil {
			delete(spec, key)
			o.applied = append(o.applied, op)
		}
	}
}

// target returns the path in the rendered object that an operation writes, or nil. For a new item, that is its list.
func (o *Object) target(op *operation) fieldpath.Path {
	pointer, inSpec := strings.CutPrefix(op.Path, templateSpec().Pointer())
	if !inSpec {
		return nil
	}
	return fieldpath.FromPointer(o.spec.Pointer()+strings.TrimSuffix(pointer, "/-"), o.Object)
}
