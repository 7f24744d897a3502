package render

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
	"github.com/capz-guard/capz-guard/internal/schema"
	"github.com/capz-guard/capz-guard/internal/source"
)

// The API groups of the objects that deploy others.
const (
	fluxGroups   = "toolkit.fluxcd.io"
	argoGroup    = "argoproj.io"
	sveltosGroup = "config.projectsveltos.io"
)

// maxDepth bounds a chain of roots of which each deploys the next.
const maxDepth = 20

// deployer is an object that has a controller apply others, with the root that holds it.
type deployer struct {
	*Object
	root *Root
}

func (d deployer) spec(keys ...string) any { return fieldpath.At(d.Content["spec"], keys...) }

func (d deployer) text(keys ...string) string { return fieldpath.Text(d.Content["spec"], keys...) }

func (o *Object) is(group, kind string) bool {
	own, _, _ := strings.Cut(fieldpath.Text(o.Content, "apiVersion"), "/")
	return o.kind() == kind && strings.HasSuffix(own, group)
}

func descendants(root *Root) []*Root {
	all, seen := []*Root{root}, map[*Root]bool{root: true}
	for i := 0; i < len(all); i++ {
		for _, child := range all[i].children {
			if !seen[child] {
				seen[child], all = true, append(all, child)
			}
		}
	}
	return all[1:]
}

// deploy returns the root of a deployer, which render fills. Deployers that agree in their specs and in all other
// inputs share one, which also ends a cycle.
func (r *renderer) deploy(d deployer, inputs any, render func(*Root)) *Root {
	key, _ := json.Marshal([]any{d.title(), d.spec(), d.Template, inputs}) // It was decoded from YAML.
	named := d.root.named && !r.seen[d.file] || r.judged[d.file]
	if root := r.deployed[string(key)]; root != nil {
		root = r.share(root, d)
		root.named = root.named || named
		return root
	}
	root := &Root{Name: d.title(), Path: d.file, named: named, parent: d.root, deployer: d.with(d.Content), Secrets: slices.Clone(d.root.Secrets)}
	r.deployed[string(key)] = root
	depth := 0
	for above := d.root; above != nil; above = above.parent {
		depth++
	}
	if depth > maxDepth {
		root.fail(d.at().Message(d.title() + fmt.Sprintf(" is deployed through more than the limit of %d others; is there a cycle?", maxDepth)))
		return root
	}
	render(root)
	root.named = root.named || r.owns(root)
	r.rendered = append(r.rendered, root)
	return root
}

// share gives a root to one more deployer. What its objects look up may differ for each management cluster, so if it
// has any such, each top gets a twin of it.
func (r *renderer) share(root *Root, d deployer) *Root {
	top := d.root.top()
	if top == root.top() || !slices.ContainsFunc(root.Objects, looksUp) {
		root.sharers = append(root.sharers, d.root)
		return root
	}
	if r.twins[[2]*Root{root, top}] == nil {
		twin := *root
		twin.parent, twin.deployer, twin.children, twin.sharers = d.root, d.with(d.Content), nil, nil
		twin.Errors, twin.Gaps, twin.Objects = slices.Clone(root.Errors), slices.Clone(root.Gaps), nil
		for _, o := range root.Objects {
			twin.Objects = append(twin.Objects, o.with(o.Content))
		}
		r.twins[[2]*Root{root, top}], r.rendered = &twin, append(r.rendered, &twin)
	}
	return r.twins[[2]*Root{root, top}]
}

// looksUp reports whether what an object deploys may depend on a ConfigMap or a Secret.
func looksUp(o *Object) bool {
	return o.known() == schema.FluxKustomization || o.known() == schema.FluxHelmRelease && fieldpath.At(o.Content, "spec", "valuesFrom") != nil
}

// folder returns the folder of the repository that a deployer means by a path, or "".
func (r *renderer) folder(d deployer, path string) string {
	for _, start := range r.repository.Starts(d.file) {
		if folder := filepath.Join(start, path); r.repository.IsFolder(folder) {
			return r.repository.Real(folder)
		}
	}
	return ""
}

var deployedPath = regexp.MustCompile(`\b(?:path|chart): *["']?([\w./-]+)`)

// deploysOurs reports whether a file, which need not be valid, has Flux or Argo CD apply a folder with objects of Cluster API.
func (r *renderer) deploysOurs(f source.File) bool {
	return mentions([][]byte{f.Text}, fluxGroups, argoGroup) && slices.ContainsFunc(deployedPath.FindAllSubmatch(f.Text, -1), func(match [][]byte) bool {
		folder := r.folder(deployer{Object: &Object{file: f.Path}}, string(match[1]))
		if folder == "" || source.Within(f.Path, folder) {
			return false
		}
		if k := r.kustomizationAt(folder); k != nil {
			return slices.ContainsFunc(k.texts(), source.MayBeOurs)
		}
		return slices.ContainsFunc(r.pathsUnder(folder), func(found walked) bool {
			return !found.isFolder && source.MayBeOurs(r.repository.File(found.path).Text)
		})
	})
}

// file is folder, for a file.
func (r *renderer) file(d deployer, path string) (source.File, bool) {
	for _, start := range r.repository.Starts(d.file) {
		if file := filepath.Join(start, path); r.repository.IsFile(file) {
			return r.repository.File(file), true
		}
	}
	return source.File{}, false
}

// decode reads a part of an object into a type. What does not fit is left out: the object's own CRD refuses that.
func decode[T any](value any) T {
	var typed T
	text, _ := json.Marshal(value) // It was decoded from YAML.
	_ = json.Unmarshal(text, &typed)
	return typed
}
