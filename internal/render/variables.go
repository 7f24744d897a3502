package render

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/envsubst"
	"sigs.k8s.io/yaml"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
	"github.com/capz-guard/capz-guard/internal/manifest"
	"github.com/capz-guard/capz-guard/internal/source"
)

func holdsDollar(o *Object) (found bool) {
	fieldpath.Walk(o.Content, func(path fieldpath.Path, value any) {
		text, _ := value.(string)
		key, _ := path[len(path)-1].(string)
		found = found || strings.Contains(text, "$") || strings.Contains(key, "$")
	})
	return found
}

// fillVariables does to a root's objects what the user asks for, as if they were piped through clusterctl.
// Where the user says nothing, and guess is set, it takes a root that looks like a template for one.
func (r *renderer) fillVariables(root *Root, guess bool) {
	options := r.Variables
	if options.Lookup == nil && !options.Template {
		if !guess || !source.IsTemplate(r.repository.Name(root.Path), contents(root.Objects)) {
			return
		}
		options = manifest.Options{Template: true, Lenient: true}
	}
	root.Objects = keep(root.Objects, func(_ int, o *Object) bool {
		if o.Template = o.Template || options.Template; o.known() == nil || !holdsDollar(o) {
			return true
		}
		text, _ := yaml.Marshal(o.Content) // It was decoded from YAML.
		documents, errs := manifest.Parse("", text, options)
		if len(errs) > 0 && isOurs(o) {
			root.fail(o.Place(firstUse(o, errs[0].Message)).Message(errs[0].Message), text)
		}
		if len(documents) == 1 {
			o.trace = o.with(o.Content).Place
			o.Content = documents[0].Object
		}
		return len(documents) == 1 || !isOurs(o)
	})
}

// firstUse returns the field that holds the variable which an error names, or nil.
func firstUse(o *Object, message string) (first fieldpath.Path) {
	fieldpath.Walk(o.Content, func(path fieldpath.Path, value any) {
		for _, match := range expression.FindAllStringSubmatch(asText(value), -1) {
			if strings.Contains(message, " "+match[1]+" ") && (first == nil || path.String() < first.String()) {
				first = slices.Clone(path)
			}
		}
	})
	return first
}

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
	expression = regexp.MustCompile(`\$\{#?(\w+)[^{}]*\}`)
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

// apply substitutes as Flux does: in the object's text, with nothing for a variable that has no value.
func (s substitution) apply(o *Object) (result *Object, err error) {
	const optOut = "kustomize.toolkit.fluxcd.io/substitute"
	if fieldpath.Text(o.Content, "metadata", "labels", optOut) == "disabled" ||
		fieldpath.Text(o.Content, "metadata", "annotations", optOut) == "disabled" || !holdsDollar(o) {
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
