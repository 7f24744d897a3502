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

// Successors holds, for each deployed root of one state, that of the same deployer in a later state.
type Successors map[*Root]*Root

// Succession pairs the roots of two states. Several management clusters may each have a deployer of one name.
func Succession(earlier, later []*Root, relocate func(path string) string) Successors {
	name := func(r *Root) [2]string { return [2]string{r.deployer.kind(), r.deployer.name()} }
	candidates, next, taken := map[[2]string][]*Root{}, Successors{}, map[*Root]bool{}
	for _, r := range later {
		if r.deployer != nil {
			candidates[name(r)] = append(candidates[name(r)], r)
		}
	}
	for _, fits := range []func(a, b *Root) bool{
		func(a, b *Root) bool {
			return !taken[b] && relocate(a.top().Path) == b.top().Path && relocate(a.Path) == b.Path
		},
		func(a, b *Root) bool { return !taken[b] && relocate(a.Path) == b.Path },
		func(_, b *Root) bool { return !taken[b] },
		func(a, b *Root) bool { // Several have come to share one.
			return slices.ContainsFunc(append(slices.Clip(b.sharers), b), func(r *Root) bool { return relocate(a.top().Path) == r.top().Path })
		},
	} {
		for _, a := range earlier {
			if a.deployer == nil || next[a] != nil {
				continue
			}
			if i := slices.IndexFunc(candidates[name(a)], func(b *Root) bool { return continues(a, b) && fits(a, b) }); i >= 0 {
				next[a], taken[candidates[name(a)][i]] = candidates[name(a)][i], true
			}
		}
	}
	return next
}

// continues reports whether two deployers of one name are one, as far as both are known.
func continues(earlier, later *Root) bool {
	agree := func(a, b string) bool { return a == b || a == "" || b == "" || strings.Contains(a+b, "${") }
	set := earlier.deployer.generatedBy
	return agree(earlier.deployer.namespace(), later.deployer.namespace()) && agree(earlier.installation, later.installation) &&
		(set == "" || set == later.deployer.generatedBy)
}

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

// IsBootstrap reports whether the root is that of the Kustomization by which Flux applies itself.
func (r *Root) IsBootstrap() bool {
	return r.deployer != nil && r.deployer.known() == schema.FluxKustomization && r.deployer.name() == bootstrapSource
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
