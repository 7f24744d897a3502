package render

import (
	"slices"
	"strings"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
	"github.com/capz-guard/capz-guard/internal/schema"
)

// argoFinalizer has Argo CD delete what an Application deployed, when that goes.
const argoFinalizer = "resources-finalizer.argocd.argoproj.io"

// Keeps reports whether an object of an earlier root stays in the cluster, though its deployer goes or applies it no more.
func (next Successors) Keeps(earlier *Root, o *Object) bool {
	_, kept := next.fate(earlier, o, maxDepth)
	return kept
}

// Drops reports whether the deployer of an earlier root goes, if only for a moment, and takes the object with it.
func (next Successors) Drops(earlier *Root, o *Object) bool {
	goes, kept := next.fate(earlier, o, maxDepth)
	return goes && !kept
}

func (next Successors) fate(earlier *Root, o *Object, depth int) (goes, kept bool) {
	if earlier.deployer == nil || depth == 0 {
		return false, false
	}
	d, later := deployer{earlier.deployer, earlier.parent}, next[earlier]
	if earlier.IsBootstrap() && later == nil { // Flux is installed in another way.
		return false, true
	}
	// The deployer may have been met in its file before it was met in the root that applies that file.
	if i := slices.IndexFunc(earlier.sharers, func(r *Root) bool { return r.deployer != nil && r != earlier }); i >= 0 && d.root.deployer == nil {
		d.root = earlier.sharers[i]
	}
	parentGoes, deployerKept := next.fate(d.root, d.Object, depth-1)
	if parentGoes && !deployerKept {
		later = nil
	}
	keptByHelm := o.annotation("helm.sh/resource-policy") == "keep"
	switch goes = later == nil; {
	case goes && deployerKept:
		return false, true
	case d.known() == schema.FluxKustomization:
		return goes, fluxKeeps(d, later, o)
	case !d.is(argoGroup, "Application"):
		return goes, keptByHelm || goes && d.spec("suspend") == true
	case !goes:
		return false, o.hasSyncOption("Prune=false")
	}
	return true, keptByHelm || o.hasSyncOption("Delete=false") || !cascades(d)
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
	byHand := d.root.deployer == nil && d.generatedBy == ""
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
