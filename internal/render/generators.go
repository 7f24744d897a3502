package render

import (
	"maps"
	"path"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/gobwas/glob"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
)

// maxApplications bounds what one ApplicationSet generates.
const maxApplications = 10_000

// parameters is what a generator gives for one Application.
type parameters struct {
	values map[string]any
	// sources are where the values are written, the weakest first.
	sources []fragment
	// open is set where a generator would add values that only a cluster or a service knows.
	open bool
	// doubted is set where a plugin may override any of the values.
	doubted bool
	// template holds the generator's own changes to the Application.
	template map[string]any
}

func (p parameters) and(other parameters) parameters {
	return parameters{mergeMaps(p.values, other.values), slices.Concat(p.sources, other.sources), p.open || other.open, p.doubted || other.doubted, p.template}
}

// generate runs the generator at a path of an ApplicationSet. One that asks a cluster or a service gives a single, open set of parameters.
func (a applicationSet) generate(generator any, at fieldpath.Path) (all []parameters) {
	kinds, _ := generator.(map[string]any)
	for _, kind := range slices.Sorted(maps.Keys(kinds)) {
		spec, at := kinds[kind], at.Child(kind)
		switch kind {
		case "selector":
			continue
		case "list":
			all = a.list(spec, at)
		case "git":
			all = a.git(spec, at)
		case "matrix":
			all = a.matrix(fieldpath.List(spec, "generators"), at.Child("generators"))
		case "merge":
			all = a.merge(spec, at)
		default:
			all = []parameters{{open: true}}
		}
		for i, p := range all {
			if values := fieldpath.Map(spec, "values"); values != nil {
				filled, whole := a.fill(values, p, a.below(at.Child("values")...))
				if !whole {
					filled, p.open = unknownValues(fieldpath.Map(filled), values), true
				}
				own := map[string]any{"values": filled}
				all[i] = p.and(parameters{values: own, sources: []fragment{{own, a.below(at...)}}})
			}
			if !a.goTemplate { // There "a.b: c" and "a: {b: c}" are one parameter.
				all[i].values = decode[map[string]any](flatten(all[i].values))
			}
			all[i].template = fieldpath.Map(spec, "template")
		}
	}
	selector, err := metav1.LabelSelectorAsSelector(decode[*metav1.LabelSelector](kinds["selector"]))
	return slices.DeleteFunc(all, func(p parameters) bool {
		return kinds["selector"] != nil && err == nil && !p.open && !selector.Matches(labels.Set(flatten(p.values)))
	})
}

func (a applicationSet) list(spec any, at fieldpath.Path) (all []parameters) {
	for i, element := range fieldpath.List(spec, "elements") {
		values, _ := element.(map[string]any)
		all = append(all, parameters{values: values, sources: []fragment{{values, a.below(at.Child("elements", i)...)}}})
	}
	fragments, _ := embedded(fieldpath.Text(spec, "elementsYaml"), func() Place { return a.Place(at.Child("elementsYaml")) })
	for _, f := range fragments {
		all = append(all, parametersIn(f)...)
	}
	return all
}

// parametersIn reads a map of parameters, or a list of such maps.
func parametersIn(f fragment) (all []parameters) {
	if values, isMap := f.value.(map[string]any); isMap {
		return []parameters{{values: values, sources: []fragment{f}}}
	}
	items, isList := f.value.([]any)
	if !isList {
		return []parameters{{open: true}}
	}
	for i, item := range items {
		all = append(all, parametersIn(fragment{item, func(path fieldpath.Path) Place { return f.place(fieldpath.Path{i}.Child(path...)) }})...)
	}
	return all
}

func (a applicationSet) matrix(generators []any, at fieldpath.Path) (all []parameters) {
	if len(generators) != 2 {
		return nil
	}
	for _, first := range a.generate(generators[0], at.Child(0)) {
		seconds := []parameters{{open: true}}
		if generator, whole := a.fillGenerator(generators[1], first, a.below(at.Child(1)...)); whole {
			seconds = a.generate(generator, at.Child(1))
		}
		for _, second := range seconds {
			if len(all) > maxApplications {
				return all
			}
			all = append(all, second.and(first))
		}
	}
	return all
}

func (a applicationSet) merge(spec any, at fieldpath.Path) (all []parameters) {
	keys := decode[[]string](fieldpath.At(spec, "mergeKeys"))
	for i, generator := range fieldpath.List(spec, "generators") {
		generated := a.generate(generator, at.Child("generators", i))
		if i == 0 {
			all = generated
			continue
		}
		for j := range all {
			for _, override := range generated {
				all[j] = all[j].overridden(override, keys)
			}
			all[j].doubted = all[j].doubted || fieldpath.At(generator, "plugin") != nil
		}
	}
	return all
}

// overridden merges other parameters in, if they have the same keys. Where we cannot tell, what they would change is unknown.
func (p parameters) overridden(by parameters, keys []string) parameters {
	own, other, certain := flatten(p.values), flatten(by.values), !by.open
	for _, key := range keys {
		switch {
		case !p.knows(own[key]) || !by.knows(other[key]):
			certain = false
		case own[key] != other[key]:
			return p
		}
	}
	if certain {
		return p.and(by)
	}
	return p.and(parameters{values: unknownValues(by.values, p.values, keys...), open: true})
}

func (p parameters) knows(value string) bool {
	return !p.open || value != "" && !strings.Contains(value, "${")
}

// unknownValues makes each value unknown that others do not have alike, and leaves out some keys.
func unknownValues(values, other map[string]any, except ...string) map[string]any {
	unknowns := map[string]any{}
	for key, value := range values {
		if inner, isMap := value.(map[string]any); isMap {
			unknowns[key] = unknownValues(inner, fieldpath.Map(other, key))
		} else if reflect.DeepEqual(value, other[key]) {
			unknowns[key] = value
		} else if !slices.Contains(except, key) {
			unknowns[key] = unknown(key)
		}
	}
	return unknowns
}

// flatten names each value by its keys, joined with dots.
func flatten(values map[string]any) map[string]string {
	flat := map[string]string{}
	fieldpath.Walk(values, func(path fieldpath.Path, value any) {
		keys := make([]string, len(path))
		for i, segment := range path {
			keys[i] = asText(segment)
		}
		flat[strings.Join(keys, ".")] = asText(value)
	})
	return flat
}

// git generates from the folders or files of this repository. Where nothing matches, it is about another.
func (a applicationSet) git(spec any, at fieldpath.Path) (all []parameters) {
	field := "directories"
	if fieldpath.At(spec, "files") != nil {
		field = "files"
	}
	matches := func(name string, excluding bool) bool {
		return slices.ContainsFunc(fieldpath.List(spec, field), func(entry any) bool {
			pattern := fieldpath.Text(entry, "path")
			matched, _ := path.Match(pattern, name)
			if compiled, err := glob.Compile(strings.ReplaceAll(pattern, "**/", "{,**/}")); field == "files" && err == nil {
				matched = compiled.Match(name) // As for `git ls-files`, "*" spans folders.
			}
			return matched && (fieldpath.At(entry, "exclude") == true) == excluding
		})
	}
	for _, start := range a.repository.Starts(a.file) {
		for _, found := range a.pathsUnder(start) {
			name := filepath.ToSlash(strings.TrimPrefix(found.path[len(start):], string(filepath.Separator)))
			if found.isFolder != (field == "directories") || !matches(name, false) || matches(name, true) {
				continue
			}
			if found.isFolder {
				all = append(all, a.pathParameters(spec, name, ""))
				continue
			}
			f := a.repository.File(found.path)
			own := fileLayer(a.found, f)
			if own.value == nil {
				own.value = map[string]any{}
			}
			for _, p := range parametersIn(own) {
				all = append(all, p.and(a.pathParameters(spec, path.Dir(name), path.Base(name))))
			}
		}
		if len(all) > 0 {
			return all
		}
	}
	a.found.gap(Remote, a.Place(at), "the Git generator of %s matches nothing in the repository, so what it supplies is unknown", a.title())
	return nil
}

type walked struct {
	path     string
	isFolder bool
}

func (r *renderer) pathsUnder(folder string) []walked {
	if r.walks[folder] == nil {
		r.repository.Walk(folder, func(path string, isFolder bool) bool {
			r.walks[folder] = append(r.walks[folder], walked{path, isFolder})
			return true
		})
	}
	return r.walks[folder]
}

func (a applicationSet) pathParameters(spec any, folder, file string) parameters {
	about := map[string]any{"basename": path.Base(folder), "basenameNormalized": normalize(path.Base(folder))}
	if file != "" {
		about["filename"], about["filenameNormalized"] = file, normalize(file)
	}
	values := map[string]any{}
	if a.goTemplate {
		about["path"], about["segments"] = folder, decode[[]any](strings.Split(folder, "/"))
		values["path"] = about
	} else {
		values["path"] = folder
		for key, value := range about {
			values["path."+key] = value
		}
		for i, segment := range strings.Split(folder, "/") {
			values["path["+asText(i)+"]"] = segment
		}
	}
	if prefix := fieldpath.Text(spec, "pathParamPrefix"); prefix != "" {
		values = map[string]any{prefix: values}
	}
	return parameters{values: values}
}
