package render

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/envsubst"
	"sigs.k8s.io/yaml"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
	"github.com/capz-guard/capz-guard/internal/manifest"
	"github.com/capz-guard/capz-guard/internal/report"
	"github.com/capz-guard/capz-guard/internal/schema"
	"github.com/capz-guard/capz-guard/internal/suggest"
)

// variable is one that Flux substitutes.
type variable struct {
	value string
	place func() Place
	// unknown is set for an encrypted value.
	unknown bool
}

// substitution is Flux's postBuild.
type substitution struct {
	variables map[string]variable
	// secrets are the values that Secrets gave.
	secrets []string
	// contested is set if the files have copies of a source that differ.
	contested bool
	// open is set if a source of variables is not in the files.
	open bool
	// lookup gives the values that the user has for those.
	lookup func(name string) (string, bool)
}

// Braces would end a flow collection, so private-use characters stand in for them until the text is parsed.
const (
	openUnknown  = "\ue000"
	closeUnknown = "\ue001"
)

var (
	expression   = regexp.MustCompile(`\$\{#?(\w+)[^{}]*\}`)
	variableName = regexp.MustCompile(`^[_[:alpha:]]\w*$`)
	// soleVariable matches a value that is nothing but a variable.
	soleVariable = regexp.MustCompile(`^\$\{(\w+)[^{}]*\}$`)
)

func (s substitution) value(name string) (value string, known bool) {
	v, given := s.variables[name]
	if given && !v.unknown && (v.value != "" || !s.open) {
		return v.value, true
	}
	if s.lookup != nil {
		if value, found := s.lookup(name); found {
			return value, true
		}
	}
	return "", !given && !s.open
}

func optsOut(o *Object) bool {
	const key = "kustomize.toolkit.fluxcd.io/substitute"
	return fieldpath.Text(o.Content, "metadata", "labels", key) == "disabled" || fieldpath.Text(o.Content, "metadata", "annotations", key) == "disabled"
}

// apply substitutes as Flux does: in the object's text, with nothing for a variable that has no value.
func (s substitution) apply(o *Object) (result *Object, err error) {
	if optsOut(o) || !holdsDollar(o) {
		return o, nil
	}
	defer func() {
		if cause := recover(); cause != nil { // envsubst panics on some substring ranges.
			err = fmt.Errorf("%v", cause)
		}
	}()
	data, _ := yaml.Marshal(o.Content)                                                  // It was decoded from YAML.
	text := expression.ReplaceAllStringFunc(string(data), func(written string) string { // No function can work on what is unknown.
		if name := expression.FindStringSubmatch(written)[1]; !strings.Contains(string(data), "$"+written) {
			if _, known := s.value(name); !known {
				return "${" + name + "}"
			}
		}
		return written
	})
	text, err = envsubst.Eval(text, func(name string) (string, bool) {
		if value, known := s.value(name); known {
			return strings.ReplaceAll(value, "\n", ""), true
		}
		return openUnknown + name + closeUnknown, true
	})
	if err != nil {
		return nil, err
	}
	documents, errs := manifest.Parse("", []byte(text), manifest.Options{})
	if len(documents) != 1 {
		return nil, fmt.Errorf("the result is not an object: %s", append(errs, &manifest.Error{})[0].Message)
	}
	content, _ := restoreUnknown(documents[0].Object).(map[string]any)
	result = o.with(content)
	result.Template = o.Template || strings.Contains(text, openUnknown)
	result.trace = func(path fieldpath.Path) Place { return s.place(o, path) }
	return result, nil
}

func restoreUnknown(value any) any {
	restore := func(text string) string {
		return strings.ReplaceAll(strings.ReplaceAll(text, openUnknown, "${"), closeUnknown, "}")
	}
	switch value := value.(type) {
	case string:
		return restore(value)
	case []any:
		for i, item := range value {
			value[i] = restoreUnknown(item)
		}
	case map[string]any:
		restored := make(map[string]any, len(value))
		for key, child := range value {
			restored[restore(key)] = restoreUnknown(child)
		}
		return restored
	}
	return value
}

// place returns where the variable is set that a field consists of, and else where the field is written.
func (s substitution) place(before *Object, path fieldpath.Path) Place {
	value, _ := existing(path, before.Content).Get(before.Content)
	text, _ := value.(string)
	if match := soleVariable.FindStringSubmatch(text); match != nil {
		if v, given := s.variables[match[1]]; given && (v.value != "" || text == "${"+match[1]+"}") {
			return v.place().lock("the value is that of the variable " + match[1] + ", which other fields may use too; change it here")
		}
	}
	at := before.Place(path)
	if names := expression.FindAllStringSubmatch(text, -1); len(names) > 0 {
		at.Secret = at.Secret || slices.ContainsFunc(names, func(match []string) bool {
			v, given := s.variables[match[1]]
			return given && v.place().Secret
		})
		return at.lock("the value comes from the variable " + names[0][1] + "; set that for Flux")
	}
	return at
}

func (s substitution) applyTo(root *Root) {
	if slices.ContainsFunc(root.Objects, func(o *Object) bool { return isOurs(o) && !optsOut(o) }) {
		s.checkNames(root)
	}
	var objects []*Object
	for _, o := range root.Objects {
		substituted, err := s.apply(o)
		switch {
		case err == nil:
			if objects = append(objects, substituted); isOurs(o) && substituted != o {
				root.Notes = append(root.Notes, s.unset(o)...)
			}
		case isOurs(o):
			root.fail(o.at().Message(fmt.Sprintf(`%s cannot substitute its variables in %s: %v; write "$$" for a literal "$"`, root.Name, o.title(), err)))
			if isCluster(o) {
				root.Gaps[len(root.Gaps)-1].Clusters = []string{o.name()}
			}
		default:
			objects = append(objects, o)
		}
	}
	root.Objects = objects
}

func (s substitution) checkNames(root *Root) {
	for _, name := range slices.Sorted(maps.Keys(s.variables)) {
		if !variableName.MatchString(name) && !strings.Contains(name, "${") {
			root.fail(s.variables[name].place().Message(fmt.Sprintf(
				`%s applies nothing, as %q is no name for a variable; use only letters, digits and "_", and no digit first`, root.Name, name)))
		}
	}
}

// unset returns a note for each field that uses a variable with neither a value nor a default.
func (s substitution) unset(o *Object) (notes []report.Message) {
	defer func() { _ = recover() }() // A field by itself may give envsubst another substring range than its object did.
	fieldpath.Walk(o.Content, func(path fieldpath.Path, field any) {
		text, _ := field.(string)
		last, exists := "", true
		_, err := envsubst.Eval(text, func(name string) (string, bool) {
			value, known := s.value(name)
			_, given := s.variables[name]
			last, exists = name, given || !known || value != ""
			return value, exists
		})
		if err == nil || exists {
			return
		}
		advice := suggest.Hint(last, slices.Sorted(maps.Keys(s.variables)))
		if advice == "" {
			advice = `; set it, give it a default, or write "$$" for a literal "$"`
		}
		notes = append(notes, o.Place(slices.Clone(path)).Message(
			"the variable "+last+" is not set, so kustomize-controller 1.9 and later apply nothing, and earlier ones leave it empty"+advice))
	})
	slices.SortFunc(notes, func(a, b report.Message) int {
		return cmp.Or(a.Line-b.Line, strings.Compare(a.File+a.Message, b.File+b.Message))
	})
	return notes
}

// substitution gathers the variables of a Flux Kustomization.
func (r *renderer) substitution(d deployer) substitution {
	s := substitution{variables: map[string]variable{}, lookup: r.Variables.Lookup}
	for _, ref := range fieldpath.List(d.spec("postBuild"), "substituteFrom") {
		from, contested := r.choose(d, cmp.Or(fieldpath.Text(ref, "kind"), schema.ConfigMap.Name), d.namespace(), fieldpath.Text(ref, "name"))
		if s.contested = s.contested || contested; from == nil {
			s.open = true
			continue
		}
		for name, v := range data(from) {
			if s.variables[name] = v; from.kind() == schema.Secret.Name {
				s.secrets = append(s.secrets, v.value)
			}
		}
	}
	for name, value := range fieldpath.TextMap(d.spec("postBuild"), "substitute") {
		s.variables[name] = variable{
			value: value, unknown: d.Template && strings.Contains(value, "${"),
			place: func() Place { return d.at("spec", "postBuild", "substitute", name) },
		}
	}
	return s
}
