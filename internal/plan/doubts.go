package plan

import (
	"bytes"
	"slices"

	"github.com/capz-guard/capz-guard/internal/check"
	"github.com/capz-guard/capz-guard/internal/render"
	"github.com/capz-guard/capz-guard/internal/report"
	"github.com/capz-guard/capz-guard/internal/source"
)

func (p *planner) relocated(path string) string {
	if p.base.Relocate == nil {
		return path
	}
	return p.base.Relocate(path)
}

// sameRoot reports whether a root of the base and one of the later state are the same overlay, release or file.
func (p *planner) sameRoot(old, now *render.Root) bool {
	if old.Parent() != nil && now.Parent() != nil {
		return old.Name == now.Name
	}
	return p.relocated(old.Path) == now.Path && !p.abandoned[now]
}

// doubtsDeletion reports whether an object of the base may lie in a part of the later state that was not rendered, and says so.
func (p *planner) doubtsDeletion(e *check.Entry) bool {
	gap, hidden := hiddenIn(p.head, p.base.Set, e, p.sameRoot)
	if hidden && gap.Reason == render.Foreign && !slices.Contains(p.head.Errors, gap.Message) { // the base shows that it is ours
		p.head.Errors = append(p.head.Errors, gap.Message)
	}
	if hidden {
		p.uncompared(e.Graph, e.Object, gap.Message, "it may still be there: ")
		p.change.MayDelete = p.change.MayDelete || e.Object.Kind.Judged()
	}
	return hidden
}

// doubtsCreation is the same for a new object and the base.
func (p *planner) doubtsCreation(e *check.Entry) bool {
	if p.base.Set == nil {
		return false
	}
	gap, hidden := hiddenIn(p.base.Set, p.head, e, func(now, old *render.Root) bool { return p.sameRoot(old, now) })
	if hidden {
		p.uncompared(e.Graph, e.Object, gap.Message, "it may be in the base: ")
	}
	return hidden
}

// hiddenIn returns what keeps us from seeing whether a state has an entry of the other state.
func hiddenIn(s, other *check.Set, e *check.Entry, same func(entryRoot, root *render.Root) bool) (render.Gap, bool) {
	cluster := clusterOf(e.Graph, e.Object)
	for _, root := range s.Roots {
		if len(root.Gaps) == 0 && !same(e.Root.Root, root.Root) {
			continue
		}
		made := false
		for from := e.Root.Root; from != nil; from = from.Parent() {
			made = made || same(from, root.Root) || from.Uses(root.Path)
		}
		for _, gap := range root.Gaps {
			named := cluster != "" && (slices.Contains(gap.Clusters, cluster) || slices.Contains(gap.Clusters, ""))
			// A gap of both states did not supply the object to the one that has it.
			if (gap.Supplies() || gap.Reason == render.Excluded || gap.Reason == render.Foreign) && (made || named) && !hasGap(other, gap) {
				return gap, true
			}
		}
		for _, twin := range root.Entries {
			if same(e.Root.Root, root.Root) && twin.Object.Kind == e.Object.Kind && unnamed(twin) != unnamed(e) {
				return render.Gap{Reason: render.Unrendered, Message: twin.Origin.Place(nil).Message("a variable in its name is known in only one state")}, true
			}
		}
	}
	return render.Gap{}, false
}

func hasGap(s *check.Set, gap render.Gap) bool {
	return slices.ContainsFunc(s.Roots, func(root *check.Root) bool {
		return slices.ContainsFunc(root.Gaps, func(other render.Gap) bool {
			return other.Message.Message == gap.Message.Message && other.File == gap.File
		})
	})
}

// excuseOldErrors tells of the base's errors, and lets pass those that the change has kept and not touched.
func (p *planner) excuseOldErrors(out *report.Report) {
	if p.base.Set == nil || len(p.base.Set.Errors) == 0 {
		return
	}
	changed := p.changedFiles()
	touched := func(root *check.Root) bool {
		return slices.ContainsFunc(changed, func(path string) bool { return root.Uses(path) || source.Within(path, root.Path) })
	}
	for _, old := range p.base.Set.Errors {
		if !slices.Contains(out.Errors, old) {
			out.Notes = append(out.Notes, report.Message{File: old.File, Line: old.Line, Message: "in the base, so what it holds is not compared: " + old.Message})
		} else if !slices.ContainsFunc(p.head.Roots, func(root *check.Root) bool { return slices.Contains(root.Errors, old) && touched(root) }) {
			out.Errors = slices.DeleteFunc(out.Errors, func(m report.Message) bool { return m == old })
			out.Notes = append(out.Notes, report.Message{File: old.File, Line: old.Line, Message: "as in the base, so what it holds is not judged: " + old.Message})
		}
	}
}

// changedFiles lists the paths of the files that are new, edited or gone.
func (p *planner) changedFiles() (paths []string) {
	old := map[string][]byte{}
	for _, f := range p.base.Set.Files {
		old[p.relocated(f.Path)] = f.Data
	}
	for _, f := range p.head.Files {
		if data, was := old[f.Path]; !was || !bytes.Equal(data, f.Data) {
			paths = append(paths, f.Path)
		}
		delete(old, f.Path)
	}
	for path := range old {
		paths = append(paths, path)
	}
	return paths
}
