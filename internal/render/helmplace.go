package render

import (
	"bytes"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
	"github.com/capz-guard/capz-guard/internal/manifest"
	"github.com/capz-guard/capz-guard/internal/source"
)

var (
	lineMark = regexp.MustCompile(openMark + `(\d+)` + closeMark)
	action   = regexp.MustCompile(`\{\{.*?\}\}`)
)

func withoutMarks(marked map[string]string) map[string]string {
	plain := make(map[string]string, len(marked))
	for name, text := range marked {
		plain[name] = lineMark.ReplaceAllString(text, "")
	}
	return plain
}

// templateLines returns, for each line of an output as parseOutput counts them, the line of the template that began it.
func templateLines(marked, plain string) []int {
	if strings.Count(marked, "\n") != strings.Count(plain, "\n") {
		return nil
	}
	var lines []int
	current := 0
	for line := range strings.Lines(marked) {
		began := 0
		for _, match := range lineMark.FindAllStringSubmatchIndex(line, -1) {
			if began == 0 && strings.TrimSpace(lineMark.ReplaceAllString(line[:match[0]], "")) != "" {
				began = current
			}
			current, _ = strconv.Atoi(line[match[2]:match[3]])
		}
		if began == 0 {
			began = current
		}
		if lines = append(lines, began); crowdedSeparator.MatchString(lineMark.ReplaceAllString(line, "")) {
			lines = append(lines, current)
		}
	}
	return lines
}

// output is what one template gave.
type output struct {
	run        *helmRun
	name, text string
	source     *manifest.Source
	lines      []int
}

// line returns the place in the template of a line of the output.
func (o *output) line(number int) Place {
	at := Place{Source: o.source, Line: 1, Column: 1, locked: "the field is written in a Helm template"}
	if number >= 1 && number <= len(o.lines) {
		at.Line = max(o.lines[number-1], 1)
		if file, line, found := o.definition(number); found {
			at.Source, at.Line = placeOf(file).Source, line
		}
		text := at.Source.Line(at.Line)
		at.Column += len(text) - len(bytes.TrimLeft(text, " "))
	}
	return at
}

// definition returns the line of a named template that wrote the key on a line of the output.
func (o *output) definition(number int) (file source.File, line int, found bool) {
	lineOf := func(text string) string {
		lines := strings.Split(separated(text), "\n")
		return lines[min(number, len(lines))-1]
	}
	marked := lineOf(o.run.withDefinitions()[o.name])
	match := lineMark.FindStringSubmatch(marked)
	if match == nil || lineMark.ReplaceAllString(marked, "") != lineOf(o.text) {
		return file, 0, false
	}
	position, _ := strconv.Atoi(match[1])
	if i := position/linesPerFile - 1; i >= 0 && i < len(o.run.chart.files) {
		return o.run.chart.files[i], position % linesPerFile, true
	}
	return file, 0, false
}

func (h *helmRun) withDefinitions() map[string]string {
	h.once.Do(func() {
		g := newGuard()
		g.inDefinitions = true
		h.defined, _ = h.render(h.values, g) // The marks may break the chart, and then show nothing.
	})
	return h.defined
}

// place returns the value that a field of the output's nth document comes from, and else its line in the template.
func (o *output) place(n int, d *manifest.Document, path fieldpath.Path) Place {
	number, _ := d.Position(path)
	at := o.line(number)
	text := string(at.Source.Line(at.Line))
	value, exists := path.Get(d.Object)
	literal := o.lines != nil && asText(value) != "" && !strings.Contains(text, "{{") && strings.Contains(text, asText(value))
	steered := o.run.steered[o.name] || o.run.steered[anyTemplate]
	if !literal {
		if l, found := o.run.source(o.name, n, d.Object, path, text); found {
			if at = l.layer.place(l.path).lock("the value is the chart's " + l.path.String() + ", which other fields may use too; change it here"); o.run.draft && !l.sure || steered {
				at.Doubt = Open
			}
			return at
		}
	}
	switch {
	case !o.run.draft && !steered && !o.run.usesUnknown(text):
	case literal:
		at.Doubt = FixedLine
	case exists && len(path) > 0 && strings.Contains(action.ReplaceAllString(text, ""), fmt.Sprint(path[len(path)-1], ":")):
		at.Doubt = FixedKey
	default:
		at.Doubt = Open
	}
	return at
}

// leaf is one of a release's values, in the layer that decides it.
type leaf struct {
	path  fieldpath.Path
	value any
	layer fragment
	// sure is set if no value that we lack could override it.
	sure bool
}

// tracer finds the value behind a field by changing values, and seeing whether the field changes with them.
type tracer struct {
	mu     sync.Mutex
	leaves []leaf
	// changed holds the outputs with one leaf changed, by its path.
	changed map[string]map[string]string
	// defined holds the outputs with the marks of the named templates.
	once    sync.Once
	defined map[string]string
}

// maxTrials bounds the renderings that are spent on the place of one field.
const maxTrials = 12

// allLeaves lists the values, those of the strongest layer first.
func (h *helmRun) allLeaves() []leaf {
	if h.leaves != nil {
		return h.leaves
	}
	layers, seen := slices.Concat(h.defaults, h.layers), map[string]bool{}
	effective := mergeLayers(layers)
	for i, layer := range slices.Backward(layers) {
		var own []leaf
		fieldpath.Walk(valuesOf(layer), func(path fieldpath.Path, value any) {
			if final, kept := path.Get(effective); kept && reflect.DeepEqual(final, value) && !seen[path.String()] {
				seen[path.String()], own = true, append(own, leaf{slices.Clone(path), value, layer, i >= len(h.defaults)+h.doubted})
			}
		})
		slices.SortFunc(own, func(a, b leaf) int { return strings.Compare(a.path.String(), b.path.String()) })
		h.leaves = append(h.leaves, own...)
	}
	return h.leaves
}

func (l leaf) namedIn(line string) bool {
	return strings.Contains(line, "."+fmt.Sprint(l.path[len(l.path)-1]))
}

// usesUnknown reports whether a line of a template may be working on a value that is unknown.
func (h *helmRun) usesUnknown(line string) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.unknowns && slices.ContainsFunc(h.allLeaves(), func(l leaf) bool { return strings.Contains(asText(l.value), "${") && l.namedIn(line) })
}

func asText(value any) string {
	if number, isNumber := value.(float64); isNumber {
		return strconv.FormatFloat(number, 'f', -1, 64)
	} else if value == nil {
		return ""
	}
	return fmt.Sprint(value)
}

// source returns the value that is the whole of a field, or whose blank leaves the field out.
func (h *helmRun) source(template string, n int, object map[string]any, path fieldpath.Path, line string) (leaf, bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if l, found := h.traceScalar(template, n, object, path, line); found || len(path) == 0 {
		return l, found
	}
	// A map or a list that is copied whole is traced by its first value. So is one that lacks the field.
	whole := existing(path, object)
	value, _ := whole.Get(object)
	var first fieldpath.Path
	fieldpath.Walk(value, func(rest fieldpath.Path, _ any) {
		if first == nil || rest.String() < first.String() {
			first = slices.Clone(rest)
		}
	})
	if len(first) == 0 || len(whole) < 2 {
		return leaf{}, false
	}
	l, found := h.traceScalar(template, n, object, whole.Child(first...), line)
	if cut := len(l.path) - len(first); found && cut > 0 && slices.Equal(l.path[cut:], first) {
		l.path = l.path[:cut]
		return l, true
	}
	return leaf{}, false
}

func (h *helmRun) traceScalar(template string, n int, object map[string]any, path fieldpath.Path, line string) (leaf, bool) {
	if len(path) == 0 {
		return leaf{}, false
	}
	value, _ := path.Get(object)
	candidates := keep(h.allLeaves(), func(_ int, l leaf) bool { return strings.EqualFold(asText(l.value), asText(value)) })
	likely := func(l leaf) bool {
		return l.namedIn(line) || strings.EqualFold(fmt.Sprint(l.path[len(l.path)-1]), fmt.Sprint(path[len(path)-1]))
	}
	candidates = slices.Concat(keep(candidates, func(_ int, l leaf) bool { return likely(l) }), slices.DeleteFunc(slices.Clone(candidates), likely))
	for _, l := range candidates[:min(len(candidates), maxTrials)] {
		documents, _ := parseOutput("", h.withChanged(l)[template])
		if n < len(documents) && documents[n].Object["kind"] == object["kind"] {
			if after, _ := path.Get(documents[n].Object); !reflect.DeepEqual(after, value) {
				return l, true
			}
		}
	}
	return leaf{}, false
}

// withChanged renders the release with another value in one place.
func (h *helmRun) withChanged(l leaf) map[string]string {
	if outputs, tried := h.changed[l.path.String()]; tried {
		return outputs
	}
	var other any = asText(l.value) + "0"
	switch value := l.value.(type) {
	case bool:
		other = !value
	case float64:
		other = value + 1
	}
	top := fieldpath.Path{l.path[0]}
	whole, _ := top.Get(mergeLayers(slices.Concat(h.defaults, h.layers)))
	values := copyOf(h.values)
	top.Set(values, whole)
	l.path.Set(values, other)
	marked, _ := h.render(values, newGuard()) // A value with which the chart fails shows nothing.
	if h.changed == nil {
		h.changed = map[string]map[string]string{}
	}
	h.changed[l.path.String()] = withoutMarks(marked)
	return h.changed[l.path.String()]
}
