package webhooks

import (
	"slices"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capz-guard/capz-guard/internal/engine"
	"github.com/capz-guard/capz-guard/internal/graph"
	"github.com/capz-guard/capz-guard/internal/policy"
	"github.com/capz-guard/capz-guard/internal/schema"
)

// The marks of clusterctl move and of a Velero restore.
const (
	moveManager     = "clusterctl"
	movedAnnotation = "clusterctl.cluster.x-k8s.io/delete-for-move"
	restoreLabel    = "velero.io/restore-name"
)

const protectAnnotation = "capz-guard.dev/protect"

// allOrNothingManagers lists the field managers of Flux and Helm. One refusal fails their whole stage or release, and the
// objects beside the refused one are not stored first: Flux dry-runs all before it applies any, and Helm sends the Cluster early.
func allOrNothingManagers() []string {
	return []string{"kustomize-controller", "helm-controller", "helm", "helm.exe"}
}

// exempt reports whether a request passes unjudged.
func exempt(e *engine.Engine, r *review) bool {
	return r.kind == nil || r.terminating || slices.Contains(schema.Controllers(), r.user) || e != nil && e.Settings().Trusts(r.user)
}

// cannotJudge says why a request that is not exempt can get no verdict.
func cannotJudge(e *engine.Engine, r *review) error {
	switch {
	case e == nil:
		return errNotReady
	case r.tooComplex:
		return errTooComplex
	}
	return nil
}

// isCopy reports whether the object is a copy, which its sender cannot mend: a clone of a template,
// or something that is being moved or restored. It gets no patch, and only strict rules deny it.
func isCopy(g *graph.Graph, r *review, o *graph.Object) bool {
	switch {
	case o == nil:
		return false
	case o.FromTemplate:
		return true
	case r.operation != policy.Create:
		return false
	case r.managedByClusterctl || r.object.Exists("metadata", "labels", restoreLabel):
		return true
	case o.Kind == schema.Cluster:
		return moving(o)
	}
	// A move gives each child its owners, which a manifest cannot know.
	return len(r.object.GetArray("metadata", "ownerReferences")) > 0 && slices.ContainsFunc(g.Clusters(o, 1), func(key graph.Key) bool {
		cluster := g.Get(key)
		return cluster != nil && moving(cluster)
	})
}

// moving reports whether a Cluster is paused, and has been reconciled before.
func moving(cluster *graph.Object) bool {
	paused, _ := cluster.Get("spec", "paused")
	value, _ := cluster.Get("metadata", "finalizers")
	finalizers, _ := value.([]any)
	return paused == true && slices.Contains(finalizers, any(clusterv1.ClusterFinalizer))
}
