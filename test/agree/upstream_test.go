package agree

import (
	"context"
	"errors"
	"reflect"
	"regexp"
	"strings"
	"sync"

	jsonpatch "github.com/evanphx/json-patch/v5"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/capz-guard/capz-guard/internal/engine"
	"github.com/capz-guard/capz-guard/internal/fieldpath"
	"github.com/capz-guard/capz-guard/internal/graph"
	"github.com/capz-guard/capz-guard/internal/regovalue"
	"github.com/capz-guard/capz-guard/internal/schema"
	"github.com/capz-guard/capz-guard/test/cluster"
)

// user is the field manager of all applies.
const user = "agree"

// server asks the API server, by dry runs.
type server struct {
	client dynamic.Interface
	// engine only renders classes here.
	engine *engine.Engine
	// stored remembers, by flavour, a function that returns its storedFlavour.
	stored *sync.Map
}

// storedFlavour is the objects of a flavour as the API server has them, and the parts that their class makes.
type storedFlavour struct {
	graph *graph.Graph
	parts map[graph.Key]*cluster.Object
}

// refusal is an answer of the API server or of a webhook, unlike an error on the way there.
type refusal string

func (s server) resource(o *cluster.Object) dynamic.ResourceInterface {
	version := o.GroupVersionKind().GroupVersion()
	return s.client.Resource(version.WithResource(schema.Named(o.GetKind()).Resource)).Namespace(o.GetNamespace())
}

func asRefusal(err error) (refusal, error) {
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok && !strings.Contains(err.Error(), "failed calling webhook") {
		return refusal(status.Error()), nil
	}
	return "", err
}

// create returns the object as it would be stored, unless its name is taken. The API server finds that out last.
func (s server) create(ctx context.Context, o *cluster.Object) (*cluster.Object, refusal, error) {
	created, err := s.resource(o).Create(ctx, o, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}, FieldValidation: metav1.FieldValidationStrict})
	if apierrors.IsAlreadyExists(err) {
		return o, "", nil
	}
	refused, err := asRefusal(err)
	return created, refused, err
}

func (s server) apply(ctx context.Context, o *cluster.Object, manager string) (*cluster.Object, refusal, error) {
	applied, err := s.resource(o).Apply(ctx, o.GetName(), o, metav1.ApplyOptions{DryRun: []string{metav1.DryRunAll}, FieldManager: manager, Force: true})
	refused, err := asRefusal(err)
	return applied, refused, err
}

// answer returns upstream's refusal of an edit, or of a part that a class then renders. It is empty if there is none.
func (s server) answer(ctx context.Context, e edit, update bool) (refused refusal, err error) {
	o := e.edited()
	switch {
	case update:
		o, refused, err = s.apply(ctx, o, user)
	case strings.HasSuffix(o.GetKind(), "Template"): // A class renders it with its defaults.
		o.SetNamespace(emptyNamespace)
		o, refused, err = s.create(ctx, o)
	default:
		o, refused, err = s.create(ctx, o)
	}
	if refused != "" || err != nil || e.flavour.topology() == nil {
		return refused, err
	}
	o.SetNamespace(e.flavour.name)
	load, _ := s.stored.LoadOrStore(e.flavour, sync.OnceValues(func() (storedFlavour, error) { return s.read(ctx, e.flavour) }))
	before, err := load.(func() (storedFlavour, error))()
	if err != nil {
		return "", err
	}
	owner := e.flavour.topology()
	if e.object == owner {
		owner = o
	}
	after := before.graph.Overlay()
	after.Delete(keyOf(e.object))
	after.Put(graph.NewObject(o.DeepCopy().Object, graph.Options{}))
	for key, part := range s.render(ctx, after, keyOf(owner)) {
		if err != nil || refused != "" || reflect.DeepEqual(before.parts[key], part) {
			continue
		}
		if labels := part.GetLabels(); e.renames() && part.GetKind() == "AzureManagedControlPlane" { // Its webhook would look for the Cluster.
			delete(labels, "cluster.x-k8s.io/cluster-name")
			part.SetLabels(labels)
		}
		refused, err = s.sendPart(ctx, part, update && before.parts[key] != nil)
	}
	return refused, err
}

// askAgain sends an edit that was accepted in another way. A creation under a name that is taken is never converted, and
// a server-side apply passes over a removal where others own the field too. So this creates it in another namespace,
// or patches it as a client-side apply does.
func (s server) askAgain(ctx context.Context, e edit, update bool) (refused refusal, err error) {
	o := e.edited()
	if !update {
		o.SetNamespace(emptyNamespace)
		_, refused, err = s.create(ctx, o)
		return refused, err
	}
	patch, err := jsonpatch.CreateMergePatch(encode(e.object), encode(o))
	if err != nil {
		return "", err
	}
	_, err = s.resource(o).Patch(ctx, o.GetName(), types.MergePatchType, patch, metav1.PatchOptions{DryRun: []string{metav1.DryRunAll}})
	return asRefusal(err)
}

func keyOf(o *cluster.Object) graph.Key {
	return graph.Key{Kind: schema.Named(o.GetKind()), Namespace: o.GetNamespace(), Name: o.GetName()}
}

func (s server) read(ctx context.Context, f *flavour) (storedFlavour, error) {
	g := graph.New()
	for _, original := range f.objects {
		o, err := s.resource(original).Get(ctx, original.GetName(), metav1.GetOptions{})
		if err != nil {
			return storedFlavour{}, err
		}
		g.Put(graph.NewObject(o.Object, graph.Options{}))
	}
	return storedFlavour{g, s.render(ctx, g, keyOf(f.topology()))}, nil
}

// render returns the parts that a Cluster's class makes, but for those with unknown values.
func (s server) render(ctx context.Context, g *graph.Graph, owner graph.Key) map[graph.Key]*cluster.Object {
	parts := map[graph.Key]*cluster.Object{}
	for _, input := range s.engine.Inputs(ctx, g, g.Get(owner), "") {
		content, known := fieldpath.Map(regovalue.ToGo(input.Document.Get(regovalue.Text("object")).Value)), true
		fieldpath.Walk(content, func(_ fieldpath.Path, value any) { known = known && value != nil })
		if known && input.Object != owner {
			parts[input.Object] = &cluster.Object{Object: content}
		}
	}
	return parts
}

// sendPart does what the topology controller would: it updates the part that it made, or creates one.
func (s server) sendPart(ctx context.Context, part *cluster.Object, update bool) (refused refusal, err error) {
	if !update || strings.HasSuffix(part.GetKind(), "Template") {
		_, refused, err = s.create(ctx, part)
		return refused, err
	}
	selector := "topology.cluster.x-k8s.io/owned"
	for _, label := range []string{"topology.cluster.x-k8s.io/deployment-name", "topology.cluster.x-k8s.io/pool-name"} {
		if name := part.GetLabels()[label]; name != "" {
			selector += "," + label + "=" + name
		}
	}
	stored, err := s.resource(part).List(ctx, metav1.ListOptions{LabelSelector: selector})
	if err != nil || len(stored.Items) == 0 {
		return "", err
	}
	part.SetName(stored.Items[0].GetName())
	_, refused, err = s.apply(ctx, part, "capi-topology")
	return refused, err
}

var (
	gateMessage = regexp.MustCompile(`feature (flag|gate)`)
	// With APIServerILB on, as here, a public load balancer gets this private address, wherever its subnet is.
	gateDefault = regexp.MustCompile(`\.privateIP: Invalid value: "10.0.0.100": Internal LB IP address needs to be[^,]*$`)
)

// restsOnGate reports whether a cluster with other feature gates might accept the edit.
func (r refusal) restsOnGate(e edit) bool {
	internal := strings.Contains(string(encode(e.edited())), `"type":"Internal"`)
	return gateMessage.MatchString(string(r)) || gateDefault.MatchString(string(r)) && !internal
}
