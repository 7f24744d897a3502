package render

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"reflect"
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

// deployAll renders what each unit deploys, at any depth. Releases come last, since any other root may hold their values.
func (r *renderer) deployAll() map[*unit][]*Root {
	var queue []*Root
	var deploying []*unit
	for _, u := range r.units {
		if u.mentions(fluxGroups, argoGroup, sveltosGroup) {
			deploying, queue = append(deploying, u), append(queue, u.root())
		}
	}
	var late []deployer
	seen := map[*Root]bool{}
	adopt := func(d deployer, children ...*Root) {
		for _, child := range children {
			if d.root.children = append(d.root.children, child); !seen[child] {
				seen[child], queue = true, append(queue, child)
			}
		}
	}
	for len(queue)+len(late) > 0 {
		if len(queue) == 0 {
			d := late[0]
			if late = late[1:]; d.known() == schema.FluxHelmRelease {
				adopt(d, r.helmRelease(d))
			} else {
				adopt(d, r.sveltos(d)...)
			}
			continue
		}
		root := queue[0]
		queue = queue[1:]
		for _, o := range root.Objects {
			if o.is(fluxGroups, "Kustomization") || o.is(fluxGroups, "HelmRelease") || o.is(argoGroup, "Application") {
				o.unseal()
			}
			switch d := (deployer{o, root}); {
			case root.Unapplied && !root.Draft:
			case o.known() == schema.FluxKustomization:
				adopt(d, r.fluxKustomization(d))
			case o.is(argoGroup, "Application"):
				adopt(d, r.application(d))
			case o.is(argoGroup, "ApplicationSet"):
				adopt(d, r.applicationSet(d)...)
			case o.known() == schema.FluxHelmRelease || o.known() == schema.SveltosProfile || o.known() == schema.SveltosClusterProfile:
				late = append(late, d)
			}
		}
	}
	reach := map[*unit][]*Root{}
	for _, u := range deploying {
		reach[u] = descendants(u.root())
	}
	return reach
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
	key, _ := json.Marshal([]any{d.title(), d.spec(), inputs}) // It was decoded from YAML.
	named := d.root.named && !r.seen[d.file] || r.judged[d.file]
	if root := r.deployed[string(key)]; root != nil {
		root.named = root.named || named
		return root
	}
	root := &Root{Name: d.title(), Path: d.file, named: named, parent: d.root, deployer: d.Object, Secrets: slices.Clone(d.root.Secrets)}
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

// find returns the object that a deployer names, or nil. A repository may serve several management clusters,
// so that is the copy which is applied with the deployer or its parents, else the nearest.
func (r *renderer) find(d deployer, kind, namespace, name string) *Object {
	in := func(root *Root) *Object {
		for _, o := range root.called(kind, name) {
			if o.namespace() == namespace || o.namespace() == "" || namespace == "" {
				return o
			}
		}
		return nil
	}
	for root := d.root; root != nil; root = root.parent {
		if o := in(root); o != nil {
			return o
		}
	}
	roots := slices.Clone(r.rendered)
	for _, u := range r.unitsWith(kind) {
		if u.mentions(name) {
			roots = append(roots, u.root())
		}
	}
	var best *Object
	highest, tied := -1, false
	for _, root := range roots {
		o := in(root)
		if o == nil || root.Unapplied {
			continue
		}
		switch score := kinship(root, d.root); {
		case score > highest:
			best, highest, tied = o, score, false
		case score == highest && o.file != best.file:
			tied = tied || !reflect.DeepEqual(o.Content, best.Content)
		}
	}
	if tied {
		return nil
	}
	return best
}

// called returns the objects of a kind and name, once the root is rendered.
func (r *Root) called(kind, name string) []*Object {
	if r.index == nil {
		r.index = map[[2]string][]*Object{}
		for _, o := range r.Objects {
			r.index[[2]string{o.kind(), o.name()}] = append(r.index[[2]string{o.kind(), o.name()}], o)
		}
	}
	return r.index[[2]string{kind, name}]
}

// unitsWith returns those that may hold or generate an object of a kind.
func (r *renderer) unitsWith(kind string) []*unit {
	units, known := r.holding[kind]
	if !known {
		units = keep(r.units, func(_ int, u *unit) bool { return u.mentions(kind, strings.ToLower(kind[:1])+kind[1:]+"Generator") })
		r.holding[kind] = units
	}
	return units
}

// kinship is greater the closer two roots are: by a parent that they share, and then by their folders.
func kinship(a, b *Root) int {
	const sharedParent = 1 << 16
	score := 0
	for folder := a.Path; folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		if source.Within(b.Path, folder) {
			score++
		}
	}
	for above := a; above != nil; above = above.parent {
		for other := b; other != nil; other = other.parent {
			if above == other {
				score += sharedParent
			}
		}
	}
	return score
}

// data returns the keys of a ConfigMap or a Secret.
func data(o *Object) map[string]variable {
	secret := o.kind() == schema.Secret.Name
	keys := map[string]variable{}
	for _, field := range []string{"data", "stringData"} {
		for key, value := range fieldpath.TextMap(o.Content, field) {
			v := variable{value: value, unknown: o.Template && strings.Contains(value, "${")}
			if secret && field == "data" {
				decoded, err := base64.StdEncoding.DecodeString(value)
				v.value, v.unknown = string(decoded), err != nil
			}
			v.unknown = v.unknown || strings.Contains(v.value, ciphertext)
			v.place = func() Place {
				at := o.at(field, key)
				at.Secret = secret
				return at
			}
			keys[key] = v
		}
	}
	if _, sealed := keys["sops_mac"]; sealed { // They came with an env file, and go when that is decrypted.
		maps.DeleteFunc(keys, func(key string, _ variable) bool { return strings.HasPrefix(key, "sops_") })
	}
	return keys
}

// decode reads a part of an object into a type. What does not fit is left out: the object's own CRD refuses that.
func decode[T any](value any) T {
	var typed T
	text, _ := json.Marshal(value) // It was decoded from YAML.
	_ = json.Unmarshal(text, &typed)
	return typed
}
