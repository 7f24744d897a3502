package render

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
)

// mapTexts returns a value with each key and text changed.
func mapTexts(value any, path fieldpath.Path, change func(string, fieldpath.Path) string) any {
	switch value := value.(type) {
	case string:
		return change(value, path)
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = mapTexts(item, path.Child(i), change)
		}
		return items
	case map[string]any:
		fields := make(map[string]any, len(value))
		for _, key := range slices.Sorted(maps.Keys(value)) {
			fields[change(key, path.Child(key))] = mapTexts(value[key], path.Child(key), change)
		}
		return fields
	}
	return value
}

// guesses reports whether a ${VARIABLE} among the parameters stands for what we do not know.
func (a applicationSet) guesses(p parameters) bool { return p.open || a.Template }

// fill puts the parameters into every key and text of a value. An unknown value becomes a ${VARIABLE}.
// Unknown lines are left out, and then the result is not whole.
func (a applicationSet) fill(value any, p parameters, place func(fieldpath.Path) Place) (filled any, whole bool) {
	whole = true
	filled = mapTexts(value, nil, func(text string, path fieldpath.Path) string {
		text, all := a.fillText(text, p, func() Place { return place(path) })
		whole = whole && all
		return text
	})
	return filled, whole
}

// fillGenerator gives the second generator of a matrix the parameters of the first. What needs its own is left for later.
func (a applicationSet) fillGenerator(generator any, p parameters, place func(fieldpath.Path) Place) (filled any, whole bool) {
	if p.open {
		return a.fill(generator, p, place)
	}
	return mapTexts(generator, nil, func(text string, _ fieldpath.Path) string {
		if !a.goTemplate || !strings.Contains(text, "{{") {
			return fillNames(text, p)
		}
		if filled, whole, err := a.execute(text, parameters{values: p.values}, "missingkey=error"); err == nil && whole {
			return filled
		}
		return text
	}), true
}

var olderPath = regexp.MustCompile(`\{\{ *path *\}\}`)

func (a applicationSet) fillText(text string, p parameters, at func() Place) (filled string, whole bool) {
	if !a.goTemplate || !strings.Contains(text, "{{") {
		return fillNames(text, p), true
	}
	if _, err := template.New("").Funcs(a.functions).Parse(text); err != nil {
		a.refuse(at(), parseAdvice(err))
		// It may be meant in the older style, which shows what the set would deploy.
		return fillNames(olderPath.ReplaceAllString(text, "{{path.path}}"), parameters{values: p.values, open: true}), false
	}
	filled, whole, err := a.execute(text, p, "missingkey=default")
	if err != nil && !p.open && len(a.found.Errors) == 0 { // A parameter may be missing.
		p.open = true
		filled, whole, err = a.execute(text, p, "missingkey=default")
	}
	if err != nil {
		return unknown(text), !givesLines.MatchString(text)
	}
	return filled, whole
}

// fillNames fills a template of the older style, whose actions are names.
func fillNames(text string, p parameters) string {
	return action.ReplaceAllStringFunc(text, func(written string) string {
		if value, given := flatten(p.values)[strings.TrimSpace(written[2:len(written)-2])]; given {
			return value
		} else if p.open {
			return unknown(written)
		}
		return written
	})
}

var notInVariable = regexp.MustCompile(`\W+`)

// unknown returns a ${VARIABLE} that is named after some code.
func unknown(code string) string {
	return "${" + strings.Trim(notInVariable.ReplaceAllString(code, "_"), "_") + "}"
}

// execute fills a Go template as far as the parameters are known.
func (a applicationSet) execute(text string, p parameters, option string) (filled string, whole bool, err error) {
	g := newGuard()
	t, err := template.New("").Funcs(a.functions).Funcs(template.FuncMap{"lookup": g.lookup}).Option(option).Parse(instrument(text, instrumentation{}))
	if err != nil {
		return "", false, err
	}
	known := knownPart{parameters: p, variables: map[string]bool{}}
	if a.guesses(p) && t.Tree != nil {
		known.reduce(t.Root, true)
	}
	var out strings.Builder
	if err = t.Execute(&out, p.values); g.err != nil && len(a.found.Errors) == 0 {
		a.found.fail(a.at().Message(g.err.Error()))
	}
	return out.String(), !known.lostLines, err
}

var (
	parsePosition   = regexp.MustCompile(`^template: :(\d+): `)
	unknownFunction = regexp.MustCompile(`function "(\w+)" not defined`)
)

func parseAdvice(err error) string {
	cause := parsePosition.ReplaceAllString(err.Error(), "line $1 of this Go template does not parse: ")
	if match := unknownFunction.FindStringSubmatch(cause); match != nil {
		return fmt.Sprintf("%s; write .%s for a parameter, and put what is meant for another tool inside {{`...`}}", cause, match[1])
	} else if strings.HasSuffix(cause, "unexpected EOF") {
		return cause + "; close each if, range and with by {{ end }}"
	} else if strings.Contains(cause, "bad character U+002D") {
		return cause + `; read a key that has a dash as in {{ index . "my-key" }}`
	}
	return cause
}
