package topology

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	clusterv1beta1 "sigs.k8s.io/cluster-api/api/core/v1beta1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/controllers/clustercache"
	"sigs.k8s.io/cluster-api/exp/topology/desiredstate"
	"sigs.k8s.io/cluster-api/exp/topology/scope"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
	"github.com/capz-guard/capz-guard/internal/schema"
)

// unassignedUID stands for the uid of a Cluster that is not stored yet, which patches may read.
const unassignedUID = "7c1d5a40-3e9b-4f62-8a07-b5d2c9e4f318"

// run is the state of one rendering.
type run struct {
	standIns
	// in has stand-ins for what is unknown, and written is the Cluster without them.
	in      Input
	written map[string]any
	cluster *clusterv1.Cluster
	class   *clusterv1.ClusterClass
	groups  []group
	// external names a patch by which a runtime extension may change any field of any template.
	external string
	deadline time.Time
	// marker starts the marker of each operation.
	marker      string
	definitions []*definition
	operations  []*operation
	byKind      map[string][]*operation
	templates   map[Ref]*classTemplate
	faults      []Fault
}

// classTemplate is one of the class's, ready for CAPI.
type classTemplate struct {
	*unstructured.Unstructured
	unknown bool
	added   []fieldpath.Path
}

func render(in Input, deadline time.Time) (*Rendering, error) {
	r := &run{
		standIns: newStandIns(in), deadline: deadline, marker: "capz-guard-" + rand.Text(),
		in: in, written: in.Cluster, cluster: &clusterv1.Cluster{}, class: &clusterv1.ClusterClass{},
		byKind: map[string][]*operation{}, templates: map[Ref]*classTemplate{},
	}
	r.in.Cluster, r.in.Class = r.hide(in.Cluster).(map[string]any), r.hide(in.Class).(map[string]any)
	// What CAPI's types cannot hold is a matter for schema validation.
	if r.decode(r.in.Cluster, schema.Cluster, &clusterv1beta1.Cluster{}, r.cluster) != nil ||
		r.decode(r.in.Class, schema.ClusterClass, &clusterv1beta1.ClusterClass{}, r.class) != nil ||
		!r.class.Spec.Infrastructure.TemplateRef.IsDefined() || !r.class.Spec.ControlPlane.TemplateRef.IsDefined() {
		return &Rendering{}, nil //nolint:nilerr // see above
	}
	r.cluster.UID = types.UID(cmp.Or(in.UID, unassignedUID))
	topology := &r.cluster.Spec.Topology
	if !strings.HasPrefix(topology.Version, "v") && !r.holdsStandIn(topology.Version) {
		topology.Version = "v" + topology.Version
	}
	r.groups = groups(topology)

	ctx := logr.NewContext(context.Background(), logr.Discard())
	for _, patch := range r.class.Spec.Patches {
		if patch.External != nil && patch.External.GeneratePatchesExtension != "" {
			r.external = patch.Name
		}
	}
	discovered := slices.ContainsFunc(r.class.Spec.Patches, func(p clusterv1.ClusterClassPatch) bool {
		return p.External != nil && p.External.DiscoverVariablesExtension != ""
	})
	r.defaultVariables(ctx)
	if discovered {
		r.faults = slices.DeleteFunc(r.faults, func(f Fault) bool { return f.Type == "undefined-variable" })
	}
	r.readPatches()
	blueprint := r.blueprint()
	if blueprint == nil {
		return &Rendering{Faults: r.faults}, nil
	}
	r.rehearse(ctx, blueprint)
	if time.Now().After(r.deadline) {
		return nil, errLate
	}
	desired, err := r.generate(ctx, blueprint, r.runnablePatches())
	if err != nil {
		return r.failed(err)
	}
	objects, err := r.objects(desired)
	return &Rendering{Objects: objects, Faults: r.faults}, err
}

// generate runs CAPI's topology generator, with the given patches for those of the class.
func (r *run) generate(ctx context.Context, blueprint *scope.ClusterBlueprint, patches []clusterv1.ClusterClassPatch) (*scope.ClusterState, error) {
	generator, err := desiredstate.NewGenerator(contracts{}, clustercache.NewFakeEmptyClusterCache(), nil, nil, nil)
	if err != nil {
		return nil, fmt.Errorf("starting CAPI's generator: %w", err)
	}
	s := scope.New(r.cluster)
	s.Current.ControlPlane, s.Blueprint = &scope.ControlPlaneState{}, blueprint
	r.class.Spec.Patches = patches
	return generator.Generate(ctx, s)
}

// failed blames the class for a failure, unless it may be ours, since something had to be left out or stood in for.
func (r *run) failed(err error) (*Rendering, error) {
	if i := slices.IndexFunc(r.operations, func(op *operation) bool { return op.costly }); i >= 0 {
		return nil, errors.New(r.operations[i].whyCostly())
	}
	if len(r.faults) == 0 && !r.guessed() {
		r.fault(Fault{Type: "patch-failed", Path: topologyPath(), Detail: strings.ReplaceAll(err.Error(), r.marker, "")})
	}
	return &Rendering{Faults: r.faults}, nil
}

func (r *run) guessed() bool {
	for ref, t := range r.templates {
		if t.unknown && r.seesTemplateOf(ref.Kind) || r.holdsStandIn(t.Object) {
			return true
		}
	}
	return r.holdsStandIn(r.in.Cluster) || r.holdsStandIn(r.in.Class)
}

func (r *run) fault(f Fault) {
	f.Name, f.Detail = r.revealText(f.Name), r.revealText(f.Detail)
	r.faults = append(r.faults, f)
}

// blueprint gathers the templates that the Cluster uses. It is nil where a worker names a class that does not exist.
func (r *run) blueprint() *scope.ClusterBlueprint {
	class, workers := &r.class.Spec, r.cluster.Spec.Topology.Workers
	b := &scope.ClusterBlueprint{
		Topology: r.cluster.Spec.Topology, ClusterClass: r.class,
		InfrastructureClusterTemplate: r.template(class.Infrastructure.TemplateRef),
		ControlPlane:                  &scope.ControlPlaneBlueprint{Template: r.template(class.ControlPlane.TemplateRef)},
		MachineDeployments:            map[string]*scope.MachineDeploymentBlueprint{},
		MachinePools:                  map[string]*scope.MachinePoolBlueprint{},
	}
	r.fixNames()
	if b.HasControlPlaneInfrastructureMachine() {
		b.ControlPlane.InfrastructureMachineTemplate = r.template(class.ControlPlane.MachineInfrastructure.TemplateRef)
	}
	var deployments, pools []string
	for i := range class.Workers.MachineDeployments {
		md := &class.Workers.MachineDeployments[i]
		deployments = append(deployments, md.Class)
		b.MachineDeployments[md.Class] = &scope.MachineDeploymentBlueprint{
			Metadata: md.Metadata, BootstrapTemplate: r.template(md.Bootstrap.TemplateRef), InfrastructureMachineTemplate: r.template(md.Infrastructure.TemplateRef),
		}
	}
	for i := range class.Workers.MachinePools {
		mp := &class.Workers.MachinePools[i]
		pools = append(pools, mp.Class)
		b.MachinePools[mp.Class] = &scope.MachinePoolBlueprint{
			Metadata: mp.Metadata, BootstrapTemplate: r.template(mp.Bootstrap.TemplateRef), InfrastructureMachinePoolTemplate: r.template(mp.Infrastructure.TemplateRef),
		}
	}
	complete := true
	check := func(name string, known []string, list string, i int) {
		if slices.Contains(known, name) {
			return
		}
		if complete = false; !r.holdsStandIn(name) && !r.holdsStandIn(known) {
			r.fault(Fault{Type: "unknown-worker-class", Name: name, Known: known, Path: topologyPath("workers", list, i, "class")})
		}
	}
	for i, md := range workers.MachineDeployments {
		check(md.Class, deployments, "machineDeployments", i)
	}
	for i, mp := range workers.MachinePools {
		check(mp.Class, pools, "machinePools", i)
	}
	if !complete {
		return nil
	}
	return b
}

func (r *run) template(ref clusterv1.ClusterClassTemplateReference) *unstructured.Unstructured {
	key := Ref{ref.Kind, r.revealText(ref.Name)}
	if t := r.templates[key]; t != nil {
		return t.Unstructured
	}
	t := &classTemplate{Unstructured: &unstructured.Unstructured{Object: r.hide(r.in.Templates[key]).(map[string]any)}}
	_, unknownSpec := t.Object["spec"].(string)
	unknownSpec = unknownSpec || fieldpath.Text(t.Object, "spec", "template") != "" || fieldpath.Text(t.Object, "spec", "template", "spec") != ""
	if t.unknown = len(t.Object) == 0 || unknownSpec || convert(t.Unstructured, ref.APIVersion) != nil || r.external != ""; t.unknown {
		t.Object = map[string]any{"apiVersion": ref.APIVersion, "kind": ref.Kind}
	}
	t.SetName(ref.Name)
	if spec, _ := templateSpec().Get(t.Object); spec == nil {
		templateSpec().Set(t.Object, map[string]any{})
	}
	if !t.unknown {
		addStoredDefaults(t.Unstructured, r.byKind[ref.Kind])
	}
	t.added = prepare(t.Unstructured, r.byKind[ref.Kind])
	r.templates[key] = t
	return t.Unstructured
}

func templateSpec() fieldpath.Path { return fieldpath.Path{"spec", "template", "spec"} }

// contracts answers the one question that the generator asks of a cluster: which contract a version of a CRD keeps.
type contracts struct{ client.Client }

func (contracts) Get(_ context.Context, _ client.ObjectKey, crd client.Object, _ ...client.GetOption) error {
	crd.SetLabels(map[string]string{
		clusterv1beta1.GroupVersion.String(): "v1alpha1_v1alpha2_v1alpha3_v1alpha4_v1beta1",
		clusterv1.GroupVersion.String():      "v1beta2_v1",
	})
	return nil
}
