package render

import (
	"slices"
	"strings"
)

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
