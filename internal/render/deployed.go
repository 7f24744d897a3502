package render

import (
	"iter"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
	"github.com/capz-guard/capz-guard/internal/schema"
)

// argoFinalizer has Argo CD delete what an Application deployed, when that goes.
const argoFinalizer = "resources-finalizer.argocd.argoproj.io"

// Deployed holds the roots of one state that something deploys, by the kind and name of that.
type Deployed map[[2]string][]*Root

// Add takes in a root, if it is deployed.
func (all Deployed) Add(r *Root) {
	if r.deployer != nil {
		key := [2]string{r.deployer.kind(), r.deployer.name()}
		all[key] = append(all[key], r)
	}
}

// Like returns the root with the same deployer as one of another state, or nil.
func (all Deployed) Like(other *Root) *Root {
	if d := other.deployer; d != nil {
		for _, r := range all[[2]string{d.kind(), d.name()}] {
			if namespace := r.deployer.namespace(); namespace == d.namespace() || namespace == "" || d.namespace() == "" {
				return r
			}
		}
	}
	return nil
}

// Keeps reports whether an object of an earlier root stays in the cluster, though its deployer goes or applies it no more.
func (all Deployed) Keeps(earlier *Root, o *Object) bool { return all.keeps(earlier, o, maxDepth) }

func (all Deployed) keeps(earlier *Root, o *Object, depth int) bool {
	if earlier.deployer == nil || depth == 0 {
		return false
	}
	d, later := deployer{earlier.deployer, earlier.parent}, all.Like(earlier)
	// The deployer may have been met in its file before it was met in the root that applies that file.
	if i := slices.IndexFunc(earlier.sharers, func(r *Root) bool { return r.deployer != nil }); i >= 0 && d.root.deployer == nil {
		d.root = earlier.sharers[i]
	}
	if later == nil && all.keeps(d.root, d.Object, depth-1) {
		return true
	}
	keptByHelm := o.annotation("helm.sh/resource-policy") == "keep"
	switch {
	case d.known() == schema.FluxKustomization:
		return fluxKeeps(d, later, o)
	case !d.is(argoGroup, "Application"):
		return keptByHelm
	case later != nil:
		return o.hasSyncOption("Prune=false")
	}
	return keptByHelm || o.hasSyncOption("Delete=false") || !cascades(d)
}

func fluxKeeps(d deployer, later *Root, o *Object) bool {
	for _, key := range []string{"kustomize.toolkit.fluxcd.io/prune", "kustomize.toolkit.fluxcd.io/reconcile"} {
		if strings.EqualFold(o.annotation(key), "disabled") || strings.EqualFold(fieldpath.Text(o.Content, "metadata", "labels", key), "disabled") {
			return true
		}
	}
	if later != nil { // The files may reach Flux before a new spec does, or after.
		return d.spec("prune") == false && fieldpath.At(later.deployer.Content, "spec", "prune") == false
	}
	policy := d.text("deletionPolicy")
	return policy == "Orphan" || d.spec("suspend") == true || d.spec("prune") == false && (policy == "" || policy == "MirrorPrune")
}

// cascades reports whether an Application takes its objects with it. One that a person deletes does by default.
func cascades(d deployer) bool {
	byHand := d.root.deployer == nil && len(d.root.called("Application", d.name())) > 0
	return byHand || slices.ContainsFunc(decode[[]string](fieldpath.At(d.Content, "metadata", "finalizers")), func(name string) bool {
		return strings.HasPrefix(name, argoFinalizer)
	})
}

func (o *Object) annotation(key string) string {
	return fieldpath.Text(o.Content, "metadata", "annotations", key)
}

func (o *Object) hasSyncOption(option string) bool {
	return strings.Contains(o.annotation("argocd.argoproj.io/sync-options"), option)
}

// MergesLists reports whether the root's deployer leaves in a keyed list what others have added, as a server-side apply does.
func (r *Root) MergesLists() bool {
	return r.deployer != nil && r.deployer.known() == schema.FluxKustomization
}

// SameSource reports whether the deployers of two roots read the same repository.
func (r *Root) SameSource(other *Root) bool {
	return !slices.ContainsFunc([][]string{{"sourceRef"}, {"chart", "spec", "sourceRef"}, {"source", "repoURL"}, {"sources"}}, func(path []string) bool {
		return !reflect.DeepEqual(fieldpath.At(r.deployer.Content["spec"], path...), fieldpath.At(other.deployer.Content["spec"], path...))
	})
}

// Files returns the absolute paths of those that went into the root.
func (r *Root) Files() iter.Seq[string] { return maps.Keys(r.uses) }

// OwnFile returns the path of the file or the kustomization that a root is, or "" for one that something deploys.
func (r *Root) OwnFile() string {
	if r.origin == nil {
		return ""
	}
	return r.origin.file
}
