package render

import (
	"iter"
	"maps"
	"reflect"
	"slices"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
	"github.com/capz-guard/capz-guard/internal/schema"
)

// IsBootstrap reports whether the root is that of the Kustomization by which Flux applies itself.
func (r *Root) IsBootstrap() bool {
	return r.deployer != nil && r.deployer.known() == schema.FluxKustomization && r.deployer.name() == bootstrapSource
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
