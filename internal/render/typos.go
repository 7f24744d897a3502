package render

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
	"github.com/capz-guard/capz-guard/internal/source"
	"github.com/capz-guard/capz-guard/internal/suggest"
)

// guesses holds the paths of the repository that a missing one may be a slip for, by how each would be written.
type guesses map[string]string

// fluxGuesses returns the folders that differ by a slip in one name from a path in a Flux source, if that source is this repository.
func (r *renderer) fluxGuesses(d deployer, ref any, written string) guesses {
	if d.spec("suspend") == true || strings.Contains(written, "${") || !r.isOwnSource(d, ref) {
		return nil
	}
	found, names := guesses{}, strings.Split(written, "/")
	for _, start := range r.repository.Starts(d.file) {
		for i, name := range names {
			for _, sibling := range r.repository.List(filepath.Join(start, filepath.Join(names[:i]...))) {
				near := suggest.Nearest(name, []string{filepath.Base(sibling)})
				if meant := filepath.Join(sibling, filepath.Join(names[i+1:]...)); near != "" && near != name && r.repository.IsFolder(meant) {
					found[strings.Join(slices.Concat(names[:i], []string{near}, names[i+1:]), "/")] = meant
				}
			}
		}
	}
	return found
}

// isOwnSource reports whether a Flux source is the one that Flux was bootstrapped from, or has its address and revision.
func (r *renderer) isOwnSource(d deployer, ref any) bool {
	const kind = "GitRepository"
	spec := func(namespace, name string) map[string]any {
		return fieldpath.Map(cmp.Or(r.find(d, kind, namespace, name), &Object{}).Content, "spec")
	}
	name := fieldpath.Text(ref, "name")
	named, own := spec(cmp.Or(fieldpath.Text(ref, "namespace"), d.namespace()), name), spec("", bootstrapSource)
	return fieldpath.Text(ref, "kind") == kind && named["include"] == nil &&
		(name == bootstrapSource || own != nil && reflect.DeepEqual([]any{named["url"], named["ref"]}, []any{own["url"], own["ref"]}))
}

// climbGuesses returns what an entry that leads out of a Git work tree would be with fewer "../".
func (r *renderer) climbGuesses(folder, entry string) guesses {
	inGit := func(start string) bool { return r.repository.Stat(filepath.Join(start, ".git")) != nil }
	if !slices.ContainsFunc(r.repository.Starts(filepath.Join(folder, "kustomization")), inGit) {
		return nil
	}
	found := guesses{}
	for rest, climbs := strings.CutPrefix(entry, "../"); climbs; rest, climbs = strings.CutPrefix(rest, "../") {
		if meant := filepath.Join(folder, rest); r.repository.Stat(meant) != nil && !source.Within(folder, meant) {
			found[rest] = meant
		}
	}
	return found
}

// blameTypos makes an error of a missing path that is a slip away from objects of ours which nothing deploys.
// By itself a missing path proves nothing, since a repository may be checked in part.
func (r *renderer) blameTypos(roots []*Root) {
	for _, root := range roots {
		for i, gap := range root.Gaps {
			orphans := keep(slices.Sorted(maps.Keys(gap.guesses)), func(_ int, written string) bool {
				return slices.ContainsFunc(roots, func(other *Root) bool { return other != root && r.isOrphanIn(other, gap.guesses[written]) })
			})
			if len(orphans) == 0 || !root.named {
				continue
			}
			gap.Reason, gap.Message.Message = Failed, fmt.Sprintf("%s is not in the repository: did you mean %q, which nothing deploys?",
				gap.Address, cmp.Or(suggest.Nearest(gap.Address, orphans), orphans[0]))
			root.Gaps[i], root.Errors = gap, append(root.Errors, gap.Message)
		}
	}
}

// isOrphanIn reports whether a root lies under a path, may hold objects of ours, and is deployed by nothing.
func (r *renderer) isOrphanIn(root *Root, path string) bool {
	return root.parent == nil && source.Within(root.Path, path) && slices.ContainsFunc(slices.Collect(maps.Keys(root.uses)), func(file string) bool {
		return source.MayBeOurs(r.repository.File(file).Text)
	})
}
