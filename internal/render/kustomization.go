package render

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
	"github.com/capz-guard/capz-guard/internal/manifest"
	"github.com/capz-guard/capz-guard/internal/report"
	"github.com/capz-guard/capz-guard/internal/source"
)

// maxInclusions bounds the kustomizations of one build, each counted as often as it is included.
const maxInclusions = 5000

// kustomization is one that has been read, and cleared of all that kustomize would fetch or run.
type kustomization struct {
	folder string
	// file has no path for one that is made up, as Flux does for a plain folder.
	file source.File
	// written is the kustomization as it is given, and spec what kustomize gets.
	written, spec types.Kustomization
	place         func(fieldpath.Path) Place

	parts []*kustomization
	// resources holds the files that it lists, and rendered the objects of its charts.
	resources []source.File
	rendered  []*Object
	patches   []*patch
	// inputs are the other files that it reads.
	inputs []source.File
	// found holds the gaps that were met in it, and faults why it cannot be built.
	found      Root
	faults     []report.Message
	inclusions int
	reading    bool
	built      *Root
}

// usage is what the kustomizations among the files use, and the folders of that. overlaid holds the folders of ytt's overlays.
type usage struct{ files, folders, overlaid map[string]bool }

// findOverlays returns, by their files, the kustomizations that no other includes.
func (r *renderer) findOverlays(files []source.File) (map[string]*kustomization, usage) {
	var all []*kustomization
	included, used := map[*kustomization]bool{}, usage{map[string]bool{}, map[string]bool{}, map[string]bool{}}
	for _, f := range files {
		if !source.IsKustomization(f.Path) {
			continue
		}
		if k := r.kustomizationAt(filepath.Dir(f.Path)); k != nil && k.file.Path == f.Path {
			all = append(all, k)
			for _, part := range k.closure() {
				included[part] = included[part] || part != k
				used.folders[part.folder] = true
				for _, listed := range part.resources {
					if source.Within(listed.Path, part.folder) {
						used.folders[filepath.Dir(listed.Path)] = true
					}
				}
				for _, p := range part.patches {
					used.folders[filepath.Dir(p.file)] = true
				}
			}
			for _, path := range k.paths() {
				used.files[path] = true
			}
		}
	}
	overlays := map[string]*kustomization{}
	for _, k := range all {
		if !included[k] && k.written.Kind != types.ComponentKind {
			overlays[k.file.Path] = k
		}
	}
	return overlays, used
}

// kustomizationAt returns the kustomization of a folder, or nil.
func (r *renderer) kustomizationAt(folder string) *kustomization {
	k, known := r.kustomizations[folder]
	if known {
		return k
	}
	if resolved := r.repository.Real(folder); resolved != folder {
		return r.kustomizationAt(resolved)
	}
	r.kustomizations[folder] = nil
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		if !r.repository.IsFile(filepath.Join(folder, name)) {
			continue
		}
		if k != nil {
			k.fault(placeOf(k.file), "its folder has a second kustomization, %s", name)
			break
		}
		f := r.repository.File(filepath.Join(folder, name))
		fragments, errs := fileFragments(f)
		if len(fragments) > 0 && strings.Contains(fieldpath.Text(fragments[0].value, "apiVersion"), fluxGroups) {
			continue // It is Flux's kind of the same name.
		}
		k = &kustomization{folder: folder, file: f, place: func(fieldpath.Path) Place { return placeOf(f) }}
		if r.kustomizations[folder] = k; len(fragments) > 0 {
			k.place = fragments[0].place
		}
		k.decode(r.repository, errs)
		r.prepare(k)
	}
	return k
}

var (
	unknownField = regexp.MustCompile(`unknown field "(.*)"`)
	pathLike     = regexp.MustCompile(`[\w./-]*\w`)
)

func (k *kustomization) decode(repository *source.Repository, errs []*manifest.Error) {
	if k.file.Err != nil {
		k.fault(placeOf(k.file), "%v", k.file.Err)
	} else if i := slices.IndexFunc(errs, func(e *manifest.Error) bool { return !isDuplicateKey(e) }); i >= 0 {
		k.faults = append(k.faults, report.Message{File: errs[i].File, Line: errs[i].Line, Message: errs[i].Message})
	} else if err := k.written.Unmarshal(k.file.Text); err != nil {
		var path fieldpath.Path
		if match := unknownField.FindStringSubmatch(err.Error()); match != nil {
			path = fieldpath.Path{match[1]}
		}
		k.fault(k.place(path), "%v", err)
	} else {
		return
	}
	// Whatever it names is still its own, and not to be judged as if it stood alone.
	for _, word := range pathLike.FindAllString(string(k.file.Text), -1) {
		if path := filepath.Join(k.folder, word); repository.IsFile(path) || repository.IsFolder(path) {
			k.written.Resources = append(k.written.Resources, word)
		}
	}
}

func isDuplicateKey(e *manifest.Error) bool { return strings.HasPrefix(e.Message, "duplicate key") }

func (k *kustomization) fault(at Place, format string, arguments ...any) {
	k.faults = append(k.faults, at.Message(fmt.Sprintf(format, arguments...)))
}

func (k *kustomization) at(path ...any) Place { return k.place(path) }

// extension is what Flux or Argo CD adds to a kustomization before it builds that.
type extension struct {
	types.Kustomization
	// file is where that is written, and place gives the place of each of its fields.
	file  string
	place func(fieldpath.Path) Place
}

// extend returns a kustomization with more in it, as `kustomize edit` would leave it.
func (r *renderer) extend(base *kustomization, more extension) *kustomization {
	if more.CheckEmpty() != nil && base.file.Path != "" {
		return base
	}
	k := &kustomization{folder: base.folder, file: base.file, written: base.written, rendered: base.rendered}
	w := &k.written
	if base.file.Path != "" {
		k.rendered, k.faults = nil, slices.Clone(base.faults)
	}
	w.Namespace, w.NamePrefix, w.NameSuffix = cmp.Or(more.Namespace, w.Namespace), cmp.Or(more.NamePrefix, w.NamePrefix), cmp.Or(more.NameSuffix, w.NameSuffix)
	w.CommonAnnotations = merged(w.CommonAnnotations, more.CommonAnnotations)
	own := map[any]int{"patches": len(w.Patches), "components": len(w.Components), "labels": len(w.Labels)}
	w.Patches, w.Components, w.Labels = slices.Concat(w.Patches, more.Patches), slices.Concat(w.Components, more.Components), slices.Concat(w.Labels, more.Labels)
	k.place = func(path fieldpath.Path) Place {
		if len(path) > 1 {
			if i, isItem := path[1].(int); isItem {
				if count, extended := own[path[0]]; extended && i >= count {
					return more.place(fieldpath.Path{path[0], i - count}.Child(path[2:]...))
				}
			}
		}
		if base.place == nil || len(path) > 0 && path[0] == "namespace" && more.Namespace != "" {
			return more.place(path)
		}
		return base.place(path)
	}
	r.prepare(k)
	for _, p := range k.patches {
		if p.field == "patches" && p.index >= own["patches"] && p.file == k.file.Path {
			p.file = more.file
		}
	}
	return k
}

func merged(first, second map[string]string) map[string]string {
	all := map[string]string{}
	for _, pairs := range []map[string]string{first, second} {
		for key, value := range pairs {
			all[key] = value
		}
	}
	return all
}

// prepare makes spec from what is written. It visits every field that kustomize reads a path or an address from.
func (r *renderer) prepare(k *kustomization) {
	k.reading, k.inclusions = true, 1
	defer func() { k.reading = false }()
	data, _ := json.Marshal(k.written) // It was decoded from JSON.
	_ = json.Unmarshal(data, &k.spec)
	s := &k.spec
	s.Resources = slices.Concat(r.include(k, "resources", s.Resources), r.include(k, "bases", s.Bases))
	s.Components, s.Bases = r.include(k, "components", s.Components), nil
	s.FixKustomization()
	r.inflate(k)

	readable := func(field string) func(int, string) bool {
		return func(i int, path string) bool { return path == "" || r.input(k, path, field, i) }
	}
	s.Crds, s.Configurations = keep(s.Crds, readable("crds")), keep(s.Configurations, readable("configurations"))
	if path, given := s.OpenAPI["path"]; given && !r.input(k, path, "openapi") {
		s.OpenAPI = nil
	}
	s.Replacements = keep(s.Replacements, func(i int, field types.ReplacementField) bool { return readable("replacements")(i, field.Path) })
	s.ConfigMapGenerator = keep(s.ConfigMapGenerator, func(i int, g types.ConfigMapArgs) bool {
		return r.generatorInputs(k, g.KvPairSources, "configMapGenerator", i)
	})
	s.SecretGenerator = keep(s.SecretGenerator, func(i int, g types.SecretArgs) bool {
		return r.generatorInputs(k, g.KvPairSources, "secretGenerator", i)
	})
	r.preparePatches(k)
	s.Generators = keep(s.Generators, func(i int, entry string) bool { return r.builtin(k, entry, "generators", i) })
	s.Transformers = keep(s.Transformers, func(i int, entry string) bool { return r.builtin(k, entry, "transformers", i) })
	s.Validators = nil // They change nothing.
	if k.inclusions > maxInclusions {
		k.fault(k.at(), "it includes more than the limit of %d kustomizations", maxInclusions)
		k.inclusions = 1 // Those that include it fail for this fault.
	}
}

func keep[T any](items []T, wanted func(int, T) bool) []T {
	var kept []T
	for i, item := range items {
		if wanted(i, item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// address matches what kustomize would fetch with Git or HTTP, and what its older versions did.
var address = regexp.MustCompile(`(?i)^(git::|[a-z][a-z0-9+.-]*://|https?:|[\w.-]+@[\w.-]+[:/]|(github\.com|gitlab\.com|bitbucket\.org)[:/])`)

// credentials matches the parts of an address that may hold one.
var credentials = regexp.MustCompile(`[^/@]*@|\?.*`)

func shown(address string) string { return credentials.ReplaceAllString(address, "") }

// locate returns the path of an entry that exists. For any other it records a gap or a fault.
func (r *renderer) locate(k *kustomization, entry string, field ...any) (string, bool) {
	path := filepath.Join(k.folder, entry)
	if filepath.IsAbs(entry) {
		path = filepath.Clean(entry)
	}
	switch {
	case !strings.Contains(entry, ":") && (r.repository.IsFile(path) || r.repository.IsFolder(path)):
		return path, true
	case address.MatchString(entry) || !r.repository.Holds(path):
		gap := k.found.remote(k.at(field...), "path", entry, "")
		gap.guesses = r.climbGuesses(k.folder, entry)
		gap.Alters = !slices.Contains([]any{"resources", "bases", "generators", "configMapGenerator", "secretGenerator"}, field[0])
	case r.repository.IsFile(path) || r.repository.IsFolder(path):
		return path, true
	case field[0] == "secretGenerator": // Such a file is kept out of Git on purpose.
		k.found.gap(Unrelated, k.at(field...), "skipped a Secret, as %s is not there", entry)
	default:
		k.fault(k.at(field...), "%s does not exist", entry)
	}
	return "", false
}

// include follows the entries that are files of objects or other kustomizations. It returns them in a form that
// kustomize cannot take for an address.
func (r *renderer) include(k *kustomization, field string, entries []string) (local []string) {
	for i, entry := range entries {
		path, found := r.locate(k, entry, field, i)
		if !found {
			continue
		}
		switch part := r.kustomizationAt(path); {
		case r.repository.IsFile(path):
			k.resources = append(k.resources, r.repository.File(path))
		case part == nil:
			k.fault(k.at(field, i), "the folder %s has no kustomization", entry)
		case part.reading:
			k.fault(k.at(field, i), "%s leads back to this kustomization", entry)
		default:
			k.parts, k.inclusions = append(k.parts, part), k.inclusions+part.inclusions
		}
		relative, _ := filepath.Rel(k.folder, path) // Both are absolute.
		local = append(local, "./"+relative)
	}
	return local
}

// input reports whether an entry is a file that kustomize may read.
func (r *renderer) input(k *kustomization, entry string, field ...any) bool {
	path, found := r.locate(k, entry, field...)
	if found {
		k.inputs = append(k.inputs, r.repository.File(path))
	}
	return found
}

func (r *renderer) generatorInputs(k *kustomization, sources types.KvPairSources, field ...any) bool {
	paths := slices.Clone(sources.EnvSources)
	for _, entry := range sources.FileSources {
		_, path := keyAndPath(entry)
		paths = append(paths, path)
	}
	return len(keep(paths, func(_ int, path string) bool { return r.input(k, path, field...) })) == len(paths)
}

func keyAndPath(entry string) (key, path string) {
	if key, path, named := strings.Cut(entry, "="); named {
		return key, path
	}
	return filepath.Base(entry), entry
}

// builtin reports whether a generator or transformer is one of kustomize's own, and reads nothing but the repository.
func (r *renderer) builtin(k *kustomization, entry, field string, index int) bool {
	text := []byte(entry)
	if !strings.Contains(entry, "apiVersion") {
		if !r.input(k, entry, field, index) {
			return false
		}
		text = k.inputs[len(k.inputs)-1].Text
	}
	configs, errs := manifest.Parse("", text, manifest.Options{})
	own, local := len(configs) > 0 && len(errs) == 0 && !address.MatchString(entry), true
	for _, config := range configs {
		own = own && config.Object["apiVersion"] == konfig.BuiltinPluginApiVersion && config.Object["kind"] != "HelmChartInflationGenerator"
		fieldpath.Walk(config.Object, func(path fieldpath.Path, value any) {
			entry, _ := value.(string)
			switch strings.ToLower(path[0].(string)) {
			case "path", "paths", "files", "envs", "env", "targetfilepath", "replacements":
				// A path that is missing is left to kustomize, since it may be the text of a patch.
				if _, entry = keyAndPath(entry); address.MatchString(entry) || address.MatchString(fmt.Sprint(value)) || r.repository.IsFile(filepath.Join(k.folder, entry)) {
					local = !address.MatchString(fmt.Sprint(value)) && r.input(k, entry, field, index) && local
				}
			}
		})
	}
	switch {
	case bytes.Contains(text, []byte("kind: ksops")):
		k.found.gap(Unrelated, k.at(field, index), "skipped the Secrets of KSOPS")
	case !own || !local:
		k.found.gap(Plugin, k.at(field, index), "a plugin is not run, so what it does is unknown").Alters = field == "transformers"
	}
	return own && local
}

// closure lists the kustomization and all that it includes, each once, in the order in which they take effect.
func (k *kustomization) closure() []*kustomization {
	var all []*kustomization
	seen := map[*kustomization]bool{}
	var visit func(*kustomization)
	visit = func(k *kustomization) {
		if !seen[k] {
			seen[k] = true
			for _, part := range k.parts {
				visit(part)
			}
			all = append(all, k)
		}
	}
	visit(k)
	return all
}

func (k *kustomization) files() []source.File {
	var files []source.File
	for _, part := range k.closure() {
		files = append(append(append(files, part.file), part.resources...), part.inputs...)
	}
	return files
}

func (k *kustomization) paths() (paths []string) {
	for _, f := range k.files() {
		paths = append(paths, f.Path)
	}
	return paths
}

func (k *kustomization) texts() (texts [][]byte) {
	for _, f := range k.files() {
		texts = append(texts, f.Text)
	}
	return texts
}
