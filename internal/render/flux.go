package render

import (
	"bytes"
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	gitignore "github.com/monochromegane/go-gitignore"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
	"github.com/capz-guard/capz-guard/internal/source"
)

// bootstrapSource is the name that `flux bootstrap` gives to the repository that it is run for.
const bootstrapSource = "flux-system"

// fluxFolder returns the folder that a path means in a Flux source, or "" if that is another repository.
func (r *renderer) fluxFolder(d deployer, ref any, folder string) string {
	kind, name := fieldpath.Text(ref, "kind"), fieldpath.Text(ref, "name")
	if kind == "HelmRepository" || strings.Contains(folder, "${") {
		return ""
	}
	if name != bootstrapSource {
		url := func(kind, namespace, name string) string {
			if o := r.find(d, kind, namespace, name); o != nil {
				return repositoryName(fieldpath.Text(o.Content, "spec", "url"))
			}
			return ""
		}
		named, own := url(cmp.Or(kind, "GitRepository"), cmp.Or(fieldpath.Text(ref, "namespace"), d.namespace()), name), url("GitRepository", "", bootstrapSource)
		// Every repository has a top folder, so that path proves nothing.
		if named != own && (kind == "GitRepository" && named != "" && own != "" || path.Clean("/"+folder) == "/" && r.deploysElsewhere(named)) {
			return ""
		}
	}
	return r.folder(d, folder)
}

func repositoryName(url string) string {
	if url == "" {
		return ""
	}
	return strings.ToLower(strings.TrimSuffix(path.Base(url), ".git"))
}

func (r *renderer) fluxKustomization(d deployer, s substitution) *Root {
	folder := r.fluxFolder(d, d.spec("sourceRef"), d.text("path"))
	inputs := map[string]string{"": fmt.Sprint(folder, s.open)}
	for name, v := range s.variables {
		inputs[name] = v.value
	}
	return r.deploy(d, inputs, func(root *Root) {
		root.Name, root.Secrets = "Flux "+root.Name, append(root.Secrets, s.secrets...)
		if folder == "" {
			if d.spec("kubeConfig") == nil {
				gap := root.remote(d.at("spec", "path"), "path", cmp.Or(d.text("path"), "./"), d.text("targetNamespace"))
				gap.guesses = r.fluxGuesses(d, d.spec("sourceRef"), d.text("path"))
			}
			return
		}
		if root.Path = folder; r.repository.Excluded(folder) {
			return
		}
		k := r.kustomizationAt(folder)
		if k == nil {
			k = r.scan(d, folder)
		}
		root.Objects = r.kustomize(root, r.extend(k, r.fluxExtension(d, folder)))
		if len(s.variables) == 0 && !s.open && d.text("postBuild", "substituteStrategy") != "Always" {
			r.fillVariables(root, false)
		} else {
			s.applyTo(root)
		}
		addCommonMetadata(d, root)
	})
}

func (r *renderer) fluxExtension(d deployer, folder string) extension {
	more := extension{file: d.file, place: func(path fieldpath.Path) Place {
		switch {
		case len(path) == 0 || path[0] == "resources":
			return d.at("spec", "path")
		case path[0] == "namespace":
			return d.at("spec", "targetNamespace")
		}
		return d.below("spec")(path)
	}}
	more.Namespace, more.NamePrefix, more.NameSuffix = d.text("targetNamespace"), d.text("namePrefix"), d.text("nameSuffix")
	more.Patches = slices.Concat(decode[[]types.Patch](d.spec("patches")), olderPatches(d.spec()))
	more.Components = keep(decode[[]string](d.spec("components")), func(_ int, path string) bool {
		return d.spec("ignoreMissingComponents") != true || r.repository.IsFolder(filepath.Join(folder, path))
	})
	return more
}

// olderPatches returns those of the two fields that Flux's beta versions have.
func olderPatches(spec any) (patches []types.Patch) {
	for _, patch := range fieldpath.List(spec, "patchesStrategicMerge") {
		patches = append(patches, types.Patch{Patch: asJSON(patch)})
	}
	for _, patch := range fieldpath.List(spec, "patchesJson6902") {
		patches = append(patches, types.Patch{Patch: asJSON(fieldpath.At(patch, "patch")), Target: decode[*types.Selector](fieldpath.At(patch, "target"))})
	}
	return patches
}

// scan makes up the kustomization of a folder that has none, as Flux does: every YAML file at any depth, and the
// folders that have one of their own. It passes over charts, templates and other YAML, which the source may be set to ignore.
func (r *renderer) scan(d deployer, folder string) *kustomization {
	var ignores []gitignore.IgnoreMatcher
	readIgnores := func(folder string) {
		if path := filepath.Join(folder, ".sourceignore"); r.repository.IsFile(path) {
			ignores = append(ignores, gitignore.NewGitIgnoreFromReader(folder, bytes.NewReader(r.repository.File(path).Text)))
		}
	}
	for above := folder; r.repository.Holds(above); above = filepath.Dir(above) {
		if readIgnores(above); above == filepath.Dir(above) {
			break
		}
	}
	if repository := r.find(d, "GitRepository", "", d.text("sourceRef", "name")); repository != nil {
		top := strings.TrimSuffix(folder, strings.TrimSuffix(filepath.Clean("/"+d.text("path")), "/"))
		ignores = append(ignores, gitignore.NewGitIgnoreFromReader(top, strings.NewReader(fieldpath.Text(repository.Content, "spec", "ignore"))))
	}

	k := &kustomization{folder: folder}
	r.repository.Walk(folder, func(path string, isFolder bool) bool {
		switch {
		case slices.ContainsFunc(ignores, func(rules gitignore.IgnoreMatcher) bool { return rules.Match(path, isFolder) }) || r.repository.Excluded(path):
			return false
		case isFolder && r.kustomizationAt(path) == nil:
			readIgnores(path)
			return !r.repository.IsFile(filepath.Join(path, chartFile))
		case isFolder || filepath.Ext(path) != ".json" && r.holdsObjects(r.repository.File(path)):
			k.written.Resources = append(k.written.Resources, path)
		}
		return false
	})
	return k
}

// holdsObjects reports whether a file is a manifest, or a broken one of ours.
func (r *renderer) holdsObjects(f source.File) bool {
	parsed := r.resourceFile(f)
	return parsed.language == "" && (len(parsed.objects) > 0 || r.concernsUs(f))
}

// addCommonMetadata sets the labels and annotations that Flux gives to all that it applies.
func addCommonMetadata(d deployer, root *Root) {
	common := d.spec("commonMetadata")
	if common == nil {
		return
	}
	for i, o := range root.Objects {
		content := copyOf(o.Content)
		for _, field := range []string{"labels", "annotations"} {
			for key, value := range fieldpath.Map(common, field) {
				fieldpath.Path{"metadata", field, key}.Set(content, value)
			}
		}
		root.Objects[i] = o.with(content)
		root.Objects[i].trace = func(path fieldpath.Path) Place {
			if len(path) == 3 && path[0] == "metadata" {
				if _, set := path[1:].Get(common); set {
					return d.below("spec", "commonMetadata")(path[1:]).lock("Flux sets it for all its objects")
				}
			}
			return o.Place(path)
		}
	}
}
