package topology

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
)

// A definition is the operations of one patch on the templates that one selector chooses.
type definition struct {
	patch      string
	selector   clusterv1.PatchSelector
	operations []*operation
	// condition is the patch's enabledIf, unless that cannot be decided.
	condition string
}

// An operation is one JSON patch of the class.
type operation struct {
	clusterv1.JSONPatch
	patch string
	// marker is a key that no class can know: see mark.
	marker string
	// path is in the class.
	path fieldpath.Path
	// reads lists the variables that the value is made of.
	reads []fieldpath.Path
	// needs lists those that the patch's condition reads.
	needs []fieldpath.Path
	// unknown is set where the operation is not run, and makes its target unknown. Two reasons for that are
	// a variable that is unset, and a template that was withheld from CAPI for its cost.
	unknown, unset, costly bool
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

// readPatches lists the operations of the class, and marks those that cannot be run.
func (r *run) readPatches() {
	for i, patch := range r.class.Spec.Patches {
		if r.external != "" || patch.External != nil {
			continue
		}
		needs, undecided := r.inspect(patch.EnabledIf, true)
		if undecided = undecided || r.holdsStandIn(patch.EnabledIf); undecided {
			patch.EnabledIf = ""
		}
		for j, written := range patch.Definitions {
			d := &definition{patch: patch.Name, selector: written.Selector, condition: patch.EnabledIf}
			for k, jsonPatch := range written.JSONPatches {
				op := r.newOperation(jsonPatch)
				op.patch, op.needs, op.path = patch.Name, needs, fieldpath.Path{"spec", "patches", i, "definitions", j, "jsonPatches", k}
				op.marker = r.marker + strconv.Itoa(len(r.operations))
				if undecided {
					op.unknown, op.unset = true, false
				}
				d.operations, r.operations = append(d.operations, op), append(r.operations, op)
				r.byKind[d.selector.Kind] = append(r.byKind[d.selector.Kind], op)
			}
			// What comes of a template that is not seen is unknown anyway, and patching nothing could fail for all the others.
			if len(d.operations) > 0 && r.seesTemplateOf(d.selector.Kind) {
				r.definitions = append(r.definitions, d)
			}
		}
	}
}

func (r *run) seesTemplateOf(kind string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(r.in.Templates)), func(ref Ref) bool { return ref.Kind == kind })
}

// mark returns a patch that leaves the operation's marker in the spec. CAPI does not say which patches it applied,
// so each is followed by its mark: CAPI's own selectors and conditions then decide where that appears.
func (op *operation) mark() clusterv1.JSONPatch {
	return clusterv1.JSONPatch{Op: "add", Path: templateSpec().Child(op.marker).Pointer(), Value: &apiextensionsv1.JSON{Raw: []byte("true")}}
}

// runnablePatches returns the patches of the class, less the operations that cannot be run.
func (r *run) runnablePatches() (patches []clusterv1.ClusterClassPatch) {
	for _, d := range r.definitions {
		runnable := clusterv1.PatchDefinition{Selector: d.selector}
		for _, op := range d.operations {
			if !op.unknown {
				runnable.JSONPatches = append(runnable.JSONPatches, op.JSONPatch)
			}
			runnable.JSONPatches = append(runnable.JSONPatches, op.mark())
		}
		if last := len(patches) - 1; last >= 0 && patches[last].Name == d.patch && patches[last].EnabledIf == d.condition {
			patches[last].Definitions = append(patches[last].Definitions, runnable)
		} else {
			patches = append(patches, clusterv1.ClusterClassPatch{Name: d.patch, EnabledIf: d.condition, Definitions: []clusterv1.PatchDefinition{runnable}})
		}
	}
	return patches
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
		op.unset = !op.unknown && read[0] != "builtin" && !r.holdsStandIn(from.Variable) && !slices.ContainsFunc(r.groups, func(g group) bool {
			_, set := g.value(read)
			return set
		})
		op.unknown = op.unknown || op.unset || r.holdsStandIn(from.Variable)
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
	for _, op := range operations {
		if spec[op.marker] != nil {
			delete(spec, op.marker)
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
