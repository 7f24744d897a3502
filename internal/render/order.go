package render

import (
	"path/filepath"
	"slices"

	"github.com/capz-guard/capz-guard/internal/schema"
)

// agenda holds what has yet to deploy. Each list waits for those above it, which may give what it needs.
type agenda struct {
	roots []*Root
	// contested are Flux Kustomizations with several candidates for a source of their variables.
	contested []deployer
	// releases are those of Flux, and the profiles of Sveltos.
	releases []deployer
	// charts are those of releases. One gets its default values only if nothing else has rendered it.
	charts []*unit

	seen map[*Root]bool
}

func (a *agenda) adopt(d deployer, children ...*Root) {
	for _, child := range children {
		if d.root.children = append(d.root.children, child); !a.seen[child] {
			a.seen[child], a.roots = true, append(a.roots, child)
		}
	}
}

func pop[T any](items *[]T) T {
	first := (*items)[0]
	*items = (*items)[1:]
	return first
}

// deployAll renders what each unit deploys, at any depth.
func (r *renderer) deployAll() map[*unit][]*Root {
	a, reach := &agenda{seen: map[*Root]bool{}}, map[*unit][]*Root{}
	start := func(u *unit) { reach[u], a.roots = nil, append(a.roots, u.root()) }
	for _, u := range r.units {
		switch {
		case !u.mentions(fluxGroups, argoGroup, sveltosGroup):
		case filepath.Base(u.file) == chartFile:
			a.charts = append(a.charts, u)
		default:
			start(u)
		}
	}
	for {
		switch {
		case len(a.roots) > 0:
			r.deployFrom(a, pop(&a.roots))
		case len(a.contested) > 0:
			r.deployContested(a)
		case len(a.releases) > 0:
			if d := pop(&a.releases); d.known() == schema.FluxHelmRelease {
				a.adopt(d, r.helmRelease(d))
			} else {
				a.adopt(d, r.sveltos(d)...)
			}
		case len(a.charts) > 0:
			if u := pop(&a.charts); !slices.ContainsFunc(r.rendered, func(root *Root) bool { return root.Uses(u.file) }) {
				start(u)
			}
		default:
			for u := range reach {
				reach[u] = descendants(u.root())
			}
			return reach
		}
	}
}

func (r *renderer) deployFrom(a *agenda, root *Root) {
	if root.Unapplied && !root.Draft {
		return
	}
	for _, o := range root.Objects {
		switch d := (deployer{o, root}); {
		case o.known() == schema.FluxKustomization:
			o.unseal()
			if s := r.substitution(d); s.contested {
				a.contested = append(a.contested, d)
			} else {
				a.adopt(d, r.fluxKustomization(d, s))
			}
		case o.is(argoGroup, "Application"):
			o.unseal()
			a.adopt(d, r.application(d))
		case o.is(argoGroup, "ApplicationSet"):
			a.adopt(d, r.applicationSet(d)...)
		case o.known() == schema.FluxHelmRelease || o.known() == schema.SveltosProfile || o.known() == schema.SveltosClusterProfile:
			o.unseal()
			a.releases = append(a.releases, d)
		}
	}
}

// deployContested has all choose before any is rendered, so that the first management cluster's sources are not taken for the next one's.
func (r *renderer) deployContested(a *agenda) {
	chosen := make([]substitution, len(a.contested))
	for i, d := range a.contested {
		chosen[i] = r.substitution(d)
	}
	for i, d := range a.contested {
		a.adopt(d, r.fluxKustomization(d, chosen[i]))
	}
	a.contested = nil
}
