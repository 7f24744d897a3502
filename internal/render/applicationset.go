package render

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"github.com/Masterminds/sprig/v3"
	"sigs.k8s.io/yaml"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
	"github.com/capz-guard/capz-guard/internal/manifest"
	"github.com/capz-guard/capz-guard/internal/source"
)

// applicationSet is an Argo CD ApplicationSet on its way to Applications.
type applicationSet struct {
	*renderer
	deployer
	// file is the path of the file that it is written in.
	file       string
	goTemplate bool
	functions  template.FuncMap
	// found gets what is met on the way.
	found *Root
}

// applicationSet returns a root for the set itself, which holds its gaps, and one for each of its Applications.
func (r *renderer) applicationSet(d deployer) []*Root {
	a := applicationSet{r, d, d.file, d.spec("goTemplate") == true, argoFunctions(), &Root{}}
	var applications []*Object
	for i, generator := range fieldpath.List(d.spec(), "generators") {
		for _, p := range a.generate(generator, fieldpath.Path{"spec", "generators", i}) {
			applications = append(applications, a.withKnownPaths(a.generated(p))...)
		}
	}
	if len(applications) > maxApplications {
		a.found.fail(d.at().Message(fmt.Sprintf("%s generates more than the limit of %d Applications", d.title(), maxApplications)))
		applications = nil
	}
	var roots []*Root
	for _, o := range applications {
		roots = append(roots, r.application(deployer{o, d.root}))
	}
	if !slices.ContainsFunc(roots, func(root *Root) bool { return slices.ContainsFunc(root.Objects, isOurs) }) && len(applications) > 0 {
		a.found.disown()
	}
	return append(roots, r.deploy(d, nil, func(root *Root) { root.absorb(a.found) }))
}

func argoFunctions() template.FuncMap {
	functions := sprig.TxtFuncMap()
	for _, name := range []string{"env", "expandenv", "getHostByName"} {
		delete(functions, name)
	}
	functions["normalize"] = normalize
	functions["toYaml"] = func(value any) (string, error) {
		text, err := yaml.Marshal(value)
		return strings.TrimSuffix(string(text), "\n"), err
	}
	return functions
}

// generated returns the Application for one set of parameters.
func (a applicationSet) generated(p parameters) *Object {
	written := mergeMaps(fieldpath.Map(a.spec(), "template"), p.template)
	content, _ := a.fill(written, p).(map[string]any)
	if patches, _ := manifest.ParseFragments("", []byte(a.fillText(a.text("templatePatch"), p, true))); len(patches) > 0 {
		content = mergeMaps(content, fieldpath.Map(patches[0].Value))
	}
	content["apiVersion"], content["kind"] = argoGroup+"/v1alpha1", "Application"
	fieldpath.Path{"metadata", "namespace"}.Set(content, a.namespace())
	if a.spec("syncPolicy", "preserveResourcesOnDeletion") != true && fieldpath.List(content, "metadata", "finalizers") == nil {
		fieldpath.Path{"metadata", "finalizers"}.Set(content, []any{argoFinalizer})
	}

	o := a.with(content)
	o.Template = a.Template || strings.Contains(asJSON(content), "${")
	o.trace = func(path fieldpath.Path) Place {
		value, _ := path.Get(written)
		if match := soleParameter.FindStringSubmatch(asText(value)); match != nil {
			var keys fieldpath.Path
			for key := range strings.SplitSeq(match[1], ".") {
				keys = append(keys, key)
			}
			for _, from := range slices.Backward(p.sources) {
				if _, holds := keys.Get(from.value); holds {
					return from.place(keys).lock("the value is the parameter " + match[1] + ", which other fields may use too; change it here")
				}
			}
		}
		return a.below("spec", "template")(path)
	}
	return o
}

var (
	soleParameter = regexp.MustCompile(`^\{\{-? *\.?([\w.-]+) *(\| *quote *)?-?\}\}$`)
	notInVariable = regexp.MustCompile(`\W+`)
)

// fill puts the parameters into every key and text of a value. What cannot be filled is unknown.
func (a applicationSet) fill(value any, p parameters) any {
	return mapTexts(value, func(text string) string { return a.fillText(text, p, true) })
}

// fillKnown leaves what cannot be filled for later.
func (a applicationSet) fillKnown(value any, p parameters) any {
	return mapTexts(value, func(text string) string { return a.fillText(text, p, false) })
}

func mapTexts(value any, change func(string) string) any {
	switch value := value.(type) {
	case string:
		return change(value)
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = mapTexts(item, change)
		}
		return items
	case map[string]any:
		fields := make(map[string]any, len(value))
		for key, child := range value {
			fields[change(key)] = mapTexts(child, change)
		}
		return fields
	}
	return value
}

func (a applicationSet) fillText(text string, p parameters, final bool) string {
	if !strings.Contains(text, "{{") {
		return text
	}
	if filled, ok := a.execute(text, p, final && !p.open); ok {
		return filled
	}
	flat := flatten(p.values)
	return action.ReplaceAllStringFunc(text, func(written string) string {
		name := strings.TrimSpace(written[2 : len(written)-2])
		if filled, ok := a.execute(written, p, false); ok {
			return filled
		} else if value, given := flat[name]; given && !a.goTemplate {
			return value
		} else if !final || !p.open && !a.goTemplate {
			return written
		}
		return "${" + strings.Trim(notInVariable.ReplaceAllString(name, "_"), "_") + "}"
	})
}

// execute fills a Go template. A missing parameter is a failure, unless the parameters are complete.
func (a applicationSet) execute(text string, p parameters, complete bool) (string, bool) {
	if !a.goTemplate {
		return "", false
	}
	g := newGuard()
	t := template.New("").Funcs(a.functions).Funcs(template.FuncMap{"lookup": g.lookup})
	if !complete {
		t.Option("missingkey=error")
	}
	var filled strings.Builder
	_, err := t.Parse(instrument(text, instrumentation{}))
	if err == nil {
		err = t.Execute(&filled, p.values)
	}
	if g.err != nil && len(a.found.Errors) == 0 {
		a.found.fail(a.at().Message(g.err.Error()))
	}
	return filled.String(), err == nil && (complete || !strings.Contains(filled.String(), "<no value>"))
}

var unknownPart = regexp.MustCompile(`\$\{\w*\}`)

// withKnownPaths resolves the paths of which only a part is known. One that fits a single folder becomes that.
// Where the only source fits several, there is an Application for each.
func (a applicationSet) withKnownPaths(o *Object) []*Object {
	sources := argoSources(deployer{o, a.root})
	for _, s := range sources {
		switch names := a.foldersLike(s.text("path")); {
		case len(names) == 1:
			s.field.Child("path").Set(o.Content, names[0])
		case len(names) > 1 && len(sources) == 1:
			all := make([]*Object, len(names))
			for i, name := range names {
				all[i] = o.with(copyOf(o.Content))
				s.field.Child("path").Set(all[i].Content, name)
			}
			return all
		}
	}
	return []*Object{o}
}

// foldersLike lists the folders that fit a path with unknown parts. Each stands for a name, and a leading one for any folders.
func (a applicationSet) foldersLike(path string) (names []string) {
	parts := unknownPart.Split(strings.TrimSuffix(strings.TrimPrefix(path, "./"), "/"), -1)
	if len(parts) == 1 || strings.Trim(strings.Join(parts, ""), "/") == "" {
		return nil
	}
	for i, part := range parts {
		parts[i] = regexp.QuoteMeta(part)
	}
	if parts[0] == "" {
		parts[0] = "(.*/)?"
	}
	pattern := regexp.MustCompile("^" + strings.Join(parts, "[^/]*") + "$")
	for _, start := range a.repository.Starts(a.file) {
		for _, found := range a.pathsUnder(start) {
			name := filepath.ToSlash(strings.TrimPrefix(found.path[len(start):], string(filepath.Separator)))
			if found.isFolder && pattern.MatchString(name) && !source.Within(a.file, found.path) {
				names = append(names, name)
			}
		}
		if len(names) > 0 {
			break
		}
	}
	return names
}
