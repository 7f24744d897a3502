package render

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/gobwas/glob"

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
	// overrides are the files in its folder that have been merged into the value, the weakest first.
	overrides []fragment
}

func (s argoSource) text(keys ...string) string { return fieldpath.Text(s.value, keys...) }

func (s argoSource) at(path ...any) Place {
	for _, override := range slices.Backward(s.overrides) {
		if _, holds := fieldpath.Path(path).Get(override.value); holds && len(path) > 0 {
			return override.place(path)
		}
	}
	return s.Place(s.field.Child(path...))
}

func argoSources(d argoApplication) (sources []argoSource) {
	for i, value := range fieldpath.List(d.spec(), "sources") {
		sources = append(sources, argoSource{d, fieldpath.Path{"spec", "sources", i}, value, nil})
	}
	if len(sources) == 0 && d.spec("source") != nil {
		sources = append(sources, argoSource{d, fieldpath.Path{"spec", "source"}, d.spec("source"), nil})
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
				o.makeUnknown(vaultPath) // That plugin may also be found without being named.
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
	default:
		var found Root
		objects := r.argoRendered(root, r.withOverrides(&found, s, folder), folder, namespace)
		if !slices.ContainsFunc(objects, isOurs) {
			found.disown()
		}
		root.absorb(&found)
		return objects
	}
	return nil
}

// withOverrides merges in the files by which a folder changes the options of its source.
func (r *renderer) withOverrides(root *Root, s argoSource, folder string) argoSource {
	const prefix = ".argocd-source"
	// An Application outside Argo CD's own namespace goes by "namespace_name".
	for _, suffix := range []string{"", "-" + s.name(), "-" + s.namespace() + "_" + s.name()} {
		if file := filepath.Join(folder, prefix+suffix+".yaml"); r.repository.IsFile(file) {
			override := fileLayer(root, r.repository.File(file))
			if merged, err := jsonpatch.MergePatch([]byte(asJSON(s.value)), []byte(asJSON(override.value))); err == nil && fieldpath.Map(override.value) != nil {
				value := decode[map[string]any](json.RawMessage(merged))
				value["repoURL"] = s.text("repoURL")
				s.value, s.overrides = value, append(s.overrides, override)
			}
		}
	}
	s.partial = s.partial || strings.Contains(s.name(), "${") && slices.ContainsFunc(r.repository.List(folder), func(file string) bool {
		return strings.HasPrefix(filepath.Base(file), prefix+"-")
	})
	return s
}

// argoRendered returns the objects of a source's folder, by the tool that Argo CD would choose.
func (r *renderer) argoRendered(root *Root, s argoSource, folder, namespace string) []*Object {
	switch {
	case fieldpath.At(s.value, "plugin") != nil:
		return r.argoPlugin(root, s, folder, namespace)
	case fieldpath.At(s.value, "directory") != nil && fieldpath.At(s.value, "helm") == nil && fieldpath.At(s.value, "kustomize") == nil:
	case r.repository.IsFile(filepath.Join(folder, chartFile)):
		return r.helm(root, r.argoRelease(root, s, folder, namespace))
	case r.kustomizationAt(folder) != nil:
		return r.argoKustomize(root, s, folder)
	}
	return r.argoDirectory(root, s, folder)
}

// lacks records that a part of the source's options is unknown.
func (s argoSource) lacks(root *Root, path ...any) *Gap {
	return root.gap(Unrendered, s.at(path...), "%s is not known in full, so a finding that the rest could mend only warns", root.Name)
}

// skipMark has Argo CD pass over a file in a folder of plain manifests.
const skipMark = "+argocd:skip-file-rendering"

// argoDirectory returns the objects of a folder of plain manifests.
func (r *renderer) argoDirectory(root *Root, s argoSource, folder string) (objects []*Object) {
	matches := func(field, name string) bool {
		pattern, err := glob.Compile(s.text("directory", field))
		return err == nil && pattern.Match(name)
	}
	r.repository.Walk(folder, func(path string, isFolder bool) bool {
		name := filepath.ToSlash(strings.TrimPrefix(path[len(folder):], string(filepath.Separator)))
		if isFolder || r.repository.Excluded(path) {
			enters := fieldpath.At(s.value, "directory", "recurse") == true || fieldpath.At(s.value, "plugin") != nil && r.kustomizationAt(path) == nil
			return enters && !r.repository.IsFile(filepath.Join(path, chartFile))
		}
		f := r.repository.File(path)
		if matches("exclude", name) || s.text("directory", "include") != "" && !matches("include", name) || bytes.Contains(f.Text, []byte(skipMark)) {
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
