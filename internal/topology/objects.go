package topology

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/exp/topology/scope"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
	"github.com/capz-guard/capz-guard/internal/schema"
)

// Object is one rendered object, with CRD defaults applied. What is unknown is null, or text that holds ${...}.
type Object struct {
	Object map[string]any
	// Template is what the object is made from. It is empty for a MachineDeployment or a MachinePool.
	Template Ref
	// Workers is the topology's name for the workers that the object belongs to, if any.
	Workers string
	// Patched lists the scalars that patches wrote, in the order of their paths.
	Patched []Patched
	// Withheld lists the empty fields that a patch would write if the Cluster gave a variable.
	Withheld []Patched
	// Unforeseen lists the fields of the spec that only the real controller can work out.
	Unforeseen []Unforeseen

	run   *run
	group group
	// spec is where the template's spec.template.spec has gone.
	spec    fieldpath.Path
	applied []*operation
	// fields maps what CAPI copies from the topology to its place in the Cluster.
	fields [][2]fieldpath.Path
}

// Unforeseen is a field right under a rendered spec that is unknown in whole or in part, however much is seen.
type Unforeseen struct {
	Field string
	// Why is a clause that names the patch.
	Why string
}

func (op *operation) whyCostly() string {
	return "a template of the patch " + op.patch + " is too costly to run ahead, or gives another value each time"
}

func specOf(u *unstructured.Unstructured) fieldpath.Path {
	if strings.HasSuffix(u.GetKind(), "Template") {
		return templateSpec()
	}
	return fieldpath.Path{"spec"}
}

// fromTemplates returns the objects that are made from the class's templates, in the order of the topology.
func (r *run) fromTemplates(desired *scope.ClusterState) []*unstructured.Unstructured {
	all := []*unstructured.Unstructured{desired.InfrastructureCluster, desired.ControlPlane.Object, desired.ControlPlane.InfrastructureMachineTemplate}
	for _, g := range r.groups[2:] {
		_, bootstrap, infrastructure := workersOf(desired, g)
		all = append(all, bootstrap, infrastructure)
	}
	return slices.DeleteFunc(all, func(u *unstructured.Unstructured) bool { return u == nil })
}

func workersOf(desired *scope.ClusterState, g group) (owner runtime.Object, bootstrap, infrastructure *unstructured.Unstructured) {
	if md := desired.MachineDeployments[g.name]; slices.Contains(g.path, "machineDeployments") {
		return md.Object, md.BootstrapTemplate, md.InfrastructureMachineTemplate
	}
	mp := desired.MachinePools[g.name]
	return mp.Object, mp.BootstrapObject, mp.InfrastructureMachinePoolObject
}

// objects turns CAPI's result into a list, in the order of the topology.
func (r *run) objects(desired *scope.ClusterState) ([]*Object, error) {
	var objects []*Object
	var renames []string
	// add replaces the random end of a name, which patches may have copied, by a fixed one.
	add := func(g group, u *unstructured.Unstructured, random bool) *Object {
		if name := u.GetName(); random || len(name) == validation.DNS1123LabelMaxLength {
			renames = append(renames, name, name[:len(name)-5]+r.suffix(g.name))
		}
		o := &Object{Object: u.Object, Workers: g.name, run: r, group: g, spec: specOf(u)}
		if name := u.GetAnnotations()[clusterv1.TemplateClonedFromNameAnnotation]; name != "" {
			o.Template = Ref{strings.TrimSuffix(u.GetKind(), "Template") + "Template", r.revealText(name)}
		}
		objects = append(objects, o)
		return o
	}
	add(r.groups[0], desired.InfrastructureCluster, false)
	add(r.groups[1], desired.ControlPlane.Object, false).copies(fieldpath.Path{"spec", "version"})
	if machines := desired.ControlPlane.InfrastructureMachineTemplate; machines != nil {
		add(r.groups[1], machines, true)
	}
	for _, g := range r.groups[2:] {
		workers, bootstrap, infrastructure := workersOf(desired, g)
		obj, err := runtime.DefaultUnstructuredConverter.ToUnstructured(workers)
		if err != nil {
			return nil, fmt.Errorf("writing out the workers %s: %w", g.name, err)
		}
		add(g, &unstructured.Unstructured{Object: obj}, false).copies(templateSpec().Child("version"))
		add(g, bootstrap, true)
		add(g, infrastructure, true)
	}
	replacer := strings.NewReplacer(renames...)
	var rename func(any) any
	rename = func(value any) any { return mapValues(value, rename, replacer.Replace) }
	for _, o := range objects {
		o.Object = rename(o.Object).(map[string]any)
		o.finish()
	}
	return objects, nil
}

func (o *Object) copies(version fieldpath.Path) {
	o.fields = [][2]fieldpath.Path{
		{version, topologyPath("version")},
		{{"spec", "replicas"}, o.group.path.Child("replicas")},
		{{"metadata", "annotations"}, o.group.path.Child("metadata", "annotations")},
	}
}

func (o *Object) finish() {
	r, u := o.run, unstructured.Unstructured{Object: o.Object}
	kind, source := schema.Lookup(u.GetAPIVersion(), u.GetKind()), r.templates[o.Template]
	u.SetOwnerReferences(nil)
	o.collect(r.operations)
	from := o.Template.Kind + "/" + o.Template.Name
	if source == nil {
		from = schema.ClusterClass.Name + "/" + r.class.Name
	} else {
		o.tidy(source.added)
	}
	fieldpath.Path{"metadata", "annotations", RenderedFrom}.Set(o.Object, from)
	o.noteWithheld()
	o.notePatched(o.spec)
	if kind != nil {
		kind.Default(versionOf(o.Object), o.Object)
	}
	o.Object = r.reveal(o.Object).(map[string]any)

	if source != nil && source.unknown {
		forgotten := o.forget(o.spec, kind)
		if r.external != "" {
			o.unforeseen(forgotten, "the patch "+r.external+" is external, and only its extension knows what it writes")
		}
	}
	for _, op := range o.applied {
		if op.unknown {
			forgotten := o.forget(o.target(op), kind)
			if op.costly {
				o.unforeseen(forgotten, op.whyCostly())
			}
		}
		if op.unset {
			r.unsetFault(op)
		}
	}
	for _, field := range o.fields {
		if value, _ := field[1].Get(r.in.Cluster); field[0][1] == "replicas" && r.holdsStandIn(value) {
			field[0].Set(o.Object, nil)
		}
	}
}

func (o *Object) unforeseen(fields []string, why string) {
	for _, field := range fields {
		o.Unforeseen = append(o.Unforeseen, Unforeseen{field, why})
	}
}

// unsetFault records that an operation needs a variable without a value, once for each variable.
func (r *run) unsetFault(op *operation) {
	i := slices.IndexFunc(r.faults, func(f Fault) bool { return f.Type == "unset-variable" && f.Name == op.ValueFrom.Variable })
	if i < 0 {
		i = len(r.faults)
		r.fault(Fault{Type: "unset-variable", Name: op.ValueFrom.Variable, Path: topologyPath("variables")})
	}
	if r.faults[i].Patch == "" {
		r.faults[i].Patch, r.faults[i].Target = op.patch, op.Path
	}
}

// forget makes the value at a path unknown. For the whole spec that is each field, but those that CAPI keeps from patches.
// It returns the fields of the spec that it has touched.
func (o *Object) forget(path fieldpath.Path, kind *schema.Kind) (touched []string) {
	if len(path) > len(o.spec) {
		// A list loses its positions, and a map that is not there might have come to be.
		for depth := len(o.spec) + 1; depth < len(path); depth++ {
			if value, _ := path[:depth].Get(o.Object); value == nil || depth == len(path)-1 && isPosition(path[depth]) {
				path = path[:depth]
			}
		}
		path.Set(o.Object, nil)
		return []string{fmt.Sprint(path[len(o.spec)])}
	}
	if path == nil {
		return nil
	}
	spec, _ := o.spec.Get(o.Object)
	fields := []any{spec}
	if kind != nil {
		var declared fieldpath.Path
		for _, key := range o.spec {
			declared = append(declared, "properties", key)
		}
		properties, _ := declared.Child("properties").Get(schema.JSONSchema(kind))
		fields = append(fields, properties)
	}
	for _, set := range fields {
		names, _ := set.(map[string]any)
		for name := range names {
			if o.fields == nil || !slices.Contains([]string{"version", "replicas", "machineTemplate"}, name) {
				o.spec.Child(name).Set(o.Object, nil)
				touched = append(touched, name)
			}
		}
	}
	slices.Sort(touched)
	return slices.Compact(touched)
}

func (o *Object) fromTemplate(path fieldpath.Path) fieldpath.Path {
	if !path.HasPrefix(templateSpec()) {
		return nil
	}
	return o.spec.Child(path[len(templateSpec()):]...)
}
