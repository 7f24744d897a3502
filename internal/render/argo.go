package render

import (
	"cmp"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/gobwas/glob"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
)

// argoApplication is an Application, as it is written or as an ApplicationSet makes it.
type argoApplication struct {
	deployer
	// partial is set if it lacks lines of a template that could not be filled.
	partial bool
}

// argoSource is one source of an Application.
type argoSource struct {
	argoApplication
	// field is its path in the Application.
	field fieldpath.Path
	value any
}

func (s argoSource) text(keys ...string) string { return fieldpath.Text(s.value, keys...) }
func (s argoSource) at(path ...any) Place       { return s.Place(s.field.Child(path...)) }

func argoSources(d argoApplication) (sources []argoSource) {
	for i, value := range fieldpath.List(d.spec(), "sources") {
		sources = append(sources, argoSource{d, fieldpath.Path{"spec", "sources", i}, value})
	}
	if len(sources) == 0 && d.spec("source") != nil {
		sources = append(sources, argoSource{d, fieldpath.Path{"spec", "source"}, d.spec("source")})
	}
	return sources
}

var repositoryURL = regexp.MustCompile(`(?m)(?:repoURL|^  url): *["']?([^\s"',}]+)`)

// countURLs returns the names of the repositories that the files deploy from most often.
func (r *renderer) countURLs() []string {
	counts, most := map[string]int{}, 0
	for _, f := range r.files {
		for _, match := range repositoryURL.FindAllSubmatch(f.Text, -1) {
			name := repositoryName(string(match[1]))
			counts[name]++
			most = max(most, counts[name])
		}
	}
	return keep(slices.Collect(maps.Keys(counts)), func(_ int, name string) bool { return counts[name] == most })
}

// deploysElsewhere reports whether a repository is not the one that the files mostly deploy from, which is taken for their own.
func (r *renderer) deploysElsewhere(name string) bool {
	return name != "" && !slices.Contains(r.commonestURLs(), name)
}

// argoFolder returns the folder of a source, or "" if that is not in this repository.
func (r *renderer) argoFolder(s argoSource) string {
	folder := s.text("path")
	if s.text("chart") != "" || folder == "" || path.Clean("/"+folder) == "/" && r.deploysElsewhere(repositoryName(s.text("repoURL"))) {
		return ""
	}
	return r.folder(s.deployer, folder)
}

// application renders an Argo CD Application.
func (r *renderer) application(d deployer) *Root { return r.argoRoot(argoApplication{deployer: d}) }

func (r *renderer) argoRoot(d argoApplication) *Root {
	sources := argoSources(d)
	folders := make([]string, len(sources))
	for i, s := range sources {
		folders[i] = r.argoFolder(s)
	}
	return r.deploy(d.deployer, []any{folders, d.partial}, func(root *Root) {
		namespace := d.text("destination", "namespace")
		for i, s := range sources {
			if folders[i] != "" && root.Path == d.file {
				root.Path = folders[i]
			}
			objects, titles := r.argoObjects(root, s, folders[i], namespace), map[string]bool{}
			for _, o := range objects {
				o.Namespace, o.Template = cmp.Or(o.Namespace, namespace), o.Template || d.Template
				titles[o.title()] = true
			}
			// Of two copies, that of the later source is applied.
			root.Objects = append(slices.DeleteFunc(root.Objects, func(earlier *Object) bool { return titles[earlier.title()] }), objects...)
		}
		if strings.Contains(namespace, "${") && slices.ContainsFunc(root.Objects, isCluster) {
			root.gap(Unrendered, d.at("spec", "destination", "namespace"), "the namespace of %s is unknown, and so is what else it holds", root.Name)
		}
		r.fillVariables(root, false)
	})
}

func (r *renderer) argoObjects(root *Root, s argoSource, folder, namespace string) []*Object {
	switch name := cmp.Or(s.text("chart"), s.text("path")); {
	case name == "": // It only lends its files to another source.
	case s.text("chart") != "":
		root.remote(s.at("chart"), "chart", name, namespace)
	case folder == "":
		root.remote(s.at("path"), "path", name, namespace)
	case r.repository.Excluded(folder):
	case fieldpath.At(s.value, "plugin") != nil:
		root.gap(Plugin, s.at("plugin"), "the plugin of %s is not run, so its files are judged as they are", root.Name).Namespace = namespace
	case fieldpath.At(s.value, "directory") != nil && fieldpath.At(s.value, "helm") == nil && fieldpath.At(s.value, "kustomize") == nil:
		return r.argoDirectory(root, s, folder)
	case r.repository.IsFile(filepath.Join(folder, chartFile)):
		return r.helm(root, r.argoRelease(root, s, folder, namespace))
	case r.kustomizationAt(folder) != nil:
		return r.argoKustomize(root, s, folder)
	default:
		return r.argoDirectory(root, s, folder)
	}
	return nil
}

// lacks records that a part of the source's options is unknown.
func (s argoSource) lacks(root *Root, path ...any) *Gap {
	return root.gap(Unrendered, s.at(path...), "%s is not known in full, so a finding that the rest could mend only warns", root.Name)
}

func (r *renderer) argoKustomize(root *Root, s argoSource, folder string) []*Object {
	var part Root
	objects := r.kustomize(&part, r.extend(r.kustomizationAt(folder), r.argoExtension(s, folder)))
	unknowns := s.Template && strings.Contains(asJSON(fieldpath.At(s.value, "kustomize")), "${")
	spoilt := len(part.Errors) > 0 && (s.partial || unknowns)
	if spoilt {
		part = Root{}
		objects = r.kustomize(&part, r.kustomizationAt(folder))
	}
	if root.absorb(&part); (s.partial || spoilt) && slices.ContainsFunc(objects, isOurs) {
		s.lacks(root, "kustomize").Alters = true
	}
	return objects
}

func (r *renderer) argoExtension(s argoSource, folder string) extension {
	options := fieldpath.At(s.value, "kustomize")
	more := extension{file: s.file, place: func(path fieldpath.Path) Place {
		if len(path) > 3 && path[0] == "labels" {
			path = fieldpath.Path{"commonLabels", path[3]}
		}
		return s.at(fieldpath.Path{"kustomize"}.Child(path...)...)
	}}
	more.Namespace, more.NamePrefix, more.NameSuffix = s.text("kustomize", "namespace"), s.text("kustomize", "namePrefix"), s.text("kustomize", "nameSuffix")
	more.CommonAnnotations = decode[map[string]string](fieldpath.At(options, "commonAnnotations"))
	more.Patches = decode[[]types.Patch](fieldpath.At(options, "patches"))
	more.Components = keep(decode[[]string](fieldpath.At(options, "components")), func(_ int, path string) bool {
		return fieldpath.At(options, "ignoreMissingComponents") != true || r.repository.IsFolder(filepath.Join(folder, path))
	})
	if pairs := fieldpath.TextMap(options, "commonLabels"); len(pairs) > 0 {
		more.Labels = []types.Label{{Pairs: pairs, IncludeSelectors: fieldpath.At(options, "labelWithoutSelector") != true}}
	}
	return more
}

// argoDirectory returns the objects of a folder of plain manifests.
func (r *renderer) argoDirectory(root *Root, s argoSource, folder string) (objects []*Object) {
	matches := func(field, name string) bool {
		pattern, err := glob.Compile(s.text("directory", field))
		return err == nil && pattern.Match(name)
	}
	r.repository.Walk(folder, func(path string, isFolder bool) bool {
		name := filepath.ToSlash(strings.TrimPrefix(path[len(folder):], string(filepath.Separator)))
		if isFolder || r.repository.Excluded(path) {
			return fieldpath.At(s.value, "directory", "recurse") == true && !r.repository.IsFile(filepath.Join(path, chartFile))
		}
		f := r.repository.File(path)
		if matches("exclude", name) || s.text("directory", "include") != "" && !matches("include", name) {
			root.use(f.Path) // It is not applied.
		} else if r.holdsObjects(f) && (r.kustomizationAt(filepath.Dir(path)) == nil || r.kustomizationAt(filepath.Dir(path)).file.Path != f.Path) {
			var part Root
			part.use(f.Path)
			if r.resourceFile(f).report(&part, f); len(part.Errors) > 0 && !r.concernsUs(f) {
				part.disown()
			}
			root.absorb(&part)
			for _, o := range r.resourceFile(f).objects {
				objects = append(objects, o.with(o.Content))
			}
		}
		return false
	})
	return objects
}
