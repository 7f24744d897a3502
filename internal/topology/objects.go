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

	run   *run
	group group
	// spec is where the template's spec.template.spec has gone.
	spec    fieldpath.Path
	applied []*operation
	// fields maps what CAPI copies from the topology to its place in the Cluster.
	fields [][2]fieldpath.Path
}

// objects turns CAPI's result into a list, in the order of the topology.
func (r *run) objects(desired *scope.ClusterState) ([]*Object, error) {
	var objects []*Object
	var renames []string
	// add replaces the random end of a name, which patches may have copied, by a fixed one.
	add := func(g group, u *unstructured.Unstructured, random bool) *Object {
		if name := u.GetName(); random || len(name) == validation.DNS1123LabelMaxLength {
			renames = append(renames, name, name[:len(name)-5]+suffix(g.name))
		}
		o := &Object{Object: u.Object, Workers: g.name, run: r, group: g, spec: fieldpath.Path{"spec"}}
		if name := u.GetAnnotations()[clusterv1.TemplateClonedFromNameAnnotation]; name != "" {
			o.Template = Ref{strings.TrimSuffix(u.GetKind(), "Template") + "Template", r.revealText(name)}
		}
		if strings.HasSuffix(u.GetKind(), "Template") {
			o.spec = templateSpec()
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
		var workers any
		var bootstrap, infrastructure *unstructured.Unstructured
		if md := desired.MachineDeployments[g.name]; slices.Contains(g.path, "machineDeployments") {
			workers, bootstrap, infrastructure = md.Object, md.BootstrapTemplate, md.InfrastructureMachineTemplate
		} else {
			mp := desired.MachinePools[g.name]
			workers, bootstrap, infrastructure = mp.Object, mp.BootstrapObject, mp.InfrastructureMachinePoolObject
		}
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
		o.forget(o.spec, kind)
	}
	for _, op := range o.applied {
		if op.unknown {
			o.forget(o.target(op), kind)
		}
		if op.unset {
			r.unsetFault(op)
		}
	}
	for _, field := range o.fields {
		if value, _ := field[1].Get(r.in.Cluster); field[0][1] == "replicas" && holdsStandIn(value) {
			field[0].Set(o.Object, nil)
		}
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
func (o *Object) forget(path fieldpath.Path, kind *schema.Kind) {
	if len(path) > len(o.spec) {
		// A list loses its positions, and a map that is not there might have come to be.
		for depth := len(o.spec) + 1; depth < len(path); depth++ {
			if value, _ := path[:depth].Get(o.Object); value == nil || depth == len(path)-1 && isPosition(path[depth]) {
				path = path[:depth]
			}
		}
		path.Set(o.Object, nil)
		return
	}
	if path == nil {
		return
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
			}
		}
	}
}

func (o *Object) fromTemplate(path fieldpath.Path) fieldpath.Path {
	if !path.HasPrefix(templateSpec()) {
		return nil
	}
	return o.spec.Child(path[len(templateSpec()):]...)
}
