package render

import (
	"encoding/base64"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
	"github.com/capz-guard/capz-guard/internal/schema"
	"github.com/capz-guard/capz-guard/internal/source"
)

// find returns the object that a deployer names, or nil. A repository may serve several management clusters,
// so that is the copy which is applied with the deployer or its parents, else the nearest.
func (r *renderer) find(d deployer, kind, namespace, name string) *Object {
	o, _ := r.choose(d, kind, namespace, name)
	return o
}

// choose is find, and also reports whether it had to choose among copies that differ.
func (r *renderer) choose(d deployer, kind, namespace, name string) (best *Object, contested bool) {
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
			return o, false
		}
	}
	roots := slices.Clone(r.rendered)
	for _, u := range r.unitsWith(kind) {
		if u.mentions(name) {
			roots = append(roots, u.root())
		}
	}
	highest, tied := -1, false
	for _, root := range roots {
		o := in(root)
		if o == nil || root.Unapplied {
			continue
		}
		differs := best != nil && o.file != best.file && !reflect.DeepEqual(o.Content, best.Content)
		contested = contested || differs
		switch score := kinship(root, d.root); {
		case score > highest:
			best, highest, tied = o, score, false
		case score == highest:
			tied = tied || differs
		}
	}
	if tied {
		return nil, true
	}
	return best, contested
}

// kinship is greater the closer a root is to another: by the parents that they share, and then by their own folders
// or those of their tops.
func kinship(a, b *Root) (score int) {
	own := sharedFolders(a.Path, b.Path)
	for _, via := range append([]*Root{a}, a.sharers...) {
		parents, tops := 0, sharedFolders(via.top().Path, b.top().Path)
		for above := via; above != nil; above = above.parent {
			for other := b; other != nil; other = other.parent {
				if above == other {
					parents++
				}
			}
		}
		score = max(score, parents<<20+max(own, tops)<<10+own+tops)
	}
	return score
}

func sharedFolders(a, b string) (count int) {
	for folder := a; folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		if source.Within(b, folder) {
			count++
		}
	}
	return count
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
