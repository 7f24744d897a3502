package upstream

import (
	"context"
	"errors"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	runtimeschema "k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capz-guard/capz-guard/internal/graph"
	"github.com/capz-guard/capz-guard/internal/schema"
)

var errUnseen = errors.New("only a management cluster knows that")

// reader is the client of the webhooks. It answers from the review that the context carries.
type reader struct{}

// view is what the webhooks may look up during one review.
type view struct {
	Review
	// variables says whether a Cluster's variables can be held against its class.
	variables bool
	// stopWaiting ends the context, since the webhooks wait for seconds on a class that is missing or not ready.
	stopWaiting context.CancelFunc
}

type viewKey struct{}

func withView(ctx context.Context, r Review, variables bool) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	return context.WithValue(ctx, viewKey{}, view{r, variables, cancel}), cancel
}

// Get returns a class, with the status that its controller would give it.
func (reader) Get(ctx context.Context, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	class, isClass := into.(*clusterv1.ClusterClass)
	if !isClass {
		return errUnseen
	}
	v := ctx.Value(viewKey{}).(view)
	found := known[*clusterv1.ClusterClass](v.Graph.Get(graph.Key{Kind: schema.ClusterClass, Namespace: key.Namespace, Name: key.Name}))
	if found == nil {
		v.stopWaiting()
		return apierrors.NewNotFound(runtimeschema.GroupResource{}, errUnseen.Error())
	}
	*class = *found
	if !v.variables || slices.ContainsFunc(class.Spec.Patches, discoversVariables) {
		v.stopWaiting()
		return nil
	}
	class.Status.Conditions = []metav1.Condition{{Type: clusterv1.ClusterClassVariablesReadyCondition, Status: metav1.ConditionTrue}}
	for _, variable := range class.Spec.Variables {
		class.Status.Variables = append(class.Status.Variables, clusterv1.ClusterClassStatusVariable{
			Name: variable.Name,
			Definitions: []clusterv1.ClusterClassStatusVariableDefinition{
				{From: clusterv1.VariableDefinitionFromInline, Required: variable.Required, Schema: variable.Schema},
			},
		})
	}
	return nil
}

func discoversVariables(patch clusterv1.ClusterClassPatch) bool {
	return patch.External != nil && patch.External.DiscoverVariablesExtension != ""
}

// List returns the Clusters of the class under review.
func (reader) List(ctx context.Context, into client.ObjectList, _ ...client.ListOption) error {
	list, isClusters := into.(*clusterv1.ClusterList)
	if !isClusters {
		return errUnseen
	}
	v := ctx.Value(viewKey{}).(view)
	for _, o := range v.Graph.Referrers(v.Object.Key, graph.NoLimit) {
		if cluster := known[*clusterv1.Cluster](o); cluster != nil {
			list.Items = append(list.Items, *cluster)
		}
	}
	return nil
}

// known returns an object as a T, or nil if it is missing, is no T, or holds an unknown value.
func known[T client.Object](o *graph.Object) (typed T) {
	if o == nil || o.Partial() {
		return typed
	}
	if a, ok := admitterOf(o.Kind, o.APIVersion); ok {
		if hub, err := a.toHub(contentOf(o)); err == nil {
			typed, _ = hub.(T)
		}
	}
	return typed
}
