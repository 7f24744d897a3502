package render

import (
	"bytes"

	"github.com/capz-guard/capz-guard/internal/source"
)

// origin is the unit that a root was rendered from.
type origin struct {
	file       string
	stray      stray
	repository *source.Repository
}

// reusable returns, by the file of their unit, the roots of the other state that this one would render alike:
// they deploy nothing, lack nothing, and all their files are the same here.
func (r *renderer) reusable() map[string]*Root {
	roots, same := map[string]*Root{}, map[string]bool{}
	for _, root := range r.Other {
		alike := root.origin != nil && len(root.children)+len(root.Gaps)+len(root.Errors) == 0
		for path := range root.uses {
			if _, known := same[path]; alike && !known {
				ours := r.repository.File(path)
				same[path] = ours.Err == nil && bytes.Equal(ours.Data, root.origin.repository.File(path).Data)
			}
			alike = alike && same[path]
		}
		if alike {
			roots[root.origin.file] = root
		}
	}
	return roots
}

// rootOf returns the root of a unit that nothing deploys.
func (r *renderer) rootOf(u *unit, reusable map[string]*Root) *Root {
	if root := reusable[u.file]; root != nil && root.origin.stray == u.stray && !u.mentions(fluxGroups, argoGroup, sveltosGroup) {
		return root
	}
	root := u.root()
	root.origin = &origin{u.file, u.stray, r.repository}
	return root
}
