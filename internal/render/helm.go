package render

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/engine"
	"helm.sh/helm/v3/pkg/releaseutil"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
	"github.com/capz-guard/capz-guard/internal/manifest"
	"github.com/capz-guard/capz-guard/internal/redact"
	"github.com/capz-guard/capz-guard/internal/report"
	"github.com/capz-guard/capz-guard/internal/schema"
	"github.com/capz-guard/capz-guard/internal/source"
)

// release is a chart with all that it is rendered with.
type release struct {
	folder, name, namespace string
	// layers are the values, the weakest first. Those before the index doubted may be overridden by some that we lack.
	layers  []fragment
	doubted int
	// replacesDefaults is set where the first layers stand in for the chart's values.yaml.
	replacesDefaults bool
	// unknowns is set if a value that holds a ${VARIABLE} is unknown.
	unknowns bool
	// skipsSchema is set where the values are not held to the chart's values.schema.json.
	skipsSchema bool
	at          func() Place
}

// helm renders a release as a part of a root.
func (r *renderer) helm(root *Root, rel release) []*Object {
	rel.unseal()
	c := r.chartAt(rel.folder)
	if r.repository.Excluded(rel.folder) {
		return nil
	}
	for _, path := range c.parts {
		root.use(path)
	}
	for _, name := range c.missing {
		root.remote(rel.at(), "subchart", name, rel.namespace)
	}
	for _, fault := range c.faults {
		root.fail(fault)
	}
	if !c.givesOurs(rel.layers) {
		defer root.disown()
	} else if !c.matters { // Its files were not kept.
		c = &chartFolder{folder: c.folder, matters: true}
		r.readChart(c, c.folder, "", nil)
	}
	if !c.matters || len(root.Errors) > 0 {
		if len(root.Errors) > 0 {
			root.Gaps[len(root.Gaps)-1].Clusters = clustersIn(c.templates...)
		}
		return nil
	}
	root.Draft = root.Draft || root.parent != nil && root.parent.Draft // Its values come of some that we lack.
	rel.namespace = cmp.Or(rel.namespace, "default")
	run := &helmRun{release: rel, chart: c, values: mergeLayers(rel.layers), draft: root.Draft}
	objects, problems := run.objects()
	root.Draft = root.Draft || len(run.steered) > 0
	for _, problem := range problems {
		if problem.Message.Message = "the chart does not render: " + problem.Message.Message; run.lacksInput() && !problem.syntax {
			root.Gaps = append(root.Gaps, Gap{Reason: Unrendered, Message: problem.Message, Clusters: clustersOf(problem.texts)})
		} else {
			root.fail(problem.Message, problem.texts...)
		}
	}
	return objects
}

var azureCluster = regexp.MustCompile(`(?m)^kind: *Azure\w*Cluster\s*$`)

// clustersOf is clustersIn for a chart, whose Cluster may come from a subchart that is missing.
func clustersOf(templates [][]byte) []string {
	if names := clustersIn(templates...); len(names) > 0 || !slices.ContainsFunc(templates, azureCluster.Match) {
		return names
	}
	return []string{""}
}

// helmRun is the rendering of one release.
type helmRun struct {
	release
	chart  *chartFolder
	values map[string]any
	draft  bool
	// lenient is set once a draft has failed for a value that it requires.
	lenient bool
	// steered holds the names of the templates that test an unknown value.
	steered map[string]bool
	// templates holds the text of each, by the name that Helm gives its output, and defaults the values of each chart.
	templates map[string][]byte
	defaults  []fragment
	tracer
}

// helmProblem is an error, with the templates or the text that it keeps from being judged.
type helmProblem struct {
	report.Message
	texts [][]byte
	// syntax is set where no value could help.
	syntax bool
}

// lacksInput reports whether the chart may render well with what we do not have.
func (h *helmRun) lacksInput() bool {
	return h.draft || len(h.chart.missing) > 0 || h.unknowns && strings.Contains(asJSON(h.values)+h.name+h.namespace, "${")
}

// capabilities are those of a management cluster that has Cluster API and CAPZ.
func capabilities() *chartutil.Capabilities {
	c := chartutil.DefaultCapabilities.Copy()
	c.KubeVersion = chartutil.KubeVersion{Version: "v1.35.0", Major: "1", Minor: "35"}
	c.APIVersions = slices.Clone(c.APIVersions)
	for _, kind := range schema.Kinds() {
		for _, version := range kind.Versions() {
			c.APIVersions = append(c.APIVersions, kind.Group+"/"+version, kind.Group+"/"+version+"/"+kind.Name)
		}
	}
	return c
}

// render runs Helm's engine. With a guard, the templates are held to its limits, and their output has marks.
func (h *helmRun) render(values map[string]any, g *guard) (outputs map[string]string, err error) {
	quietly(func() {
		var c *chart.Chart
		if c, err = h.chart.load(); err != nil {
			return
		}
		if h.replacesDefaults {
			c.Values = nil
		}
		if err = chartutil.ProcessDependenciesWithMerge(c, values); err != nil {
			return
		}
		if h.templates == nil {
			h.index(c)
		}
		options := chartutil.ReleaseOptions{Name: h.name, Namespace: h.namespace, Revision: 1, IsInstall: true}
		var top chartutil.Values
		if top, err = chartutil.ToRenderValuesWithSchemaValidation(c, values, options, capabilities(), h.skipsSchema || h.lacksInput() || !selfContained(c)); err != nil {
			return
		}
		if g == nil {
			outputs, err = engine.Render(c, top)
			return
		}
		eachChart(c, func(sub *chart.Chart) {
			sub.Templates = slices.Clone(sub.Templates) // Aliases of one subchart share them.
			for i, t := range sub.Templates {
				how := instrumentation{marks: !g.inDefinitions && !strings.HasPrefix(path.Base(t.Name), "_"), lenient: h.lenient}
				if g.inDefinitions {
					how.file = h.chart.indexOf(t.Data) + 1
				}
				if g.steered != nil {
					how.watched = path.Join(sub.ChartFullPath(), t.Name)
				}
				sub.Templates[i] = &chart.File{Name: t.Name, Data: []byte(instrument(string(t.Data), how))}
			}
		})
		if g.inValues {
			top["Values"] = chartutil.Values(guardValues(top["Values"].(chartutil.Values).AsMap()).(map[string]any))
		}
		outputs, err = engine.RenderWithClientProvider(c, top, g)
	})
	return outputs, err
}

// selfContained reports whether no schema of the values refers to a file or an address, which Helm would fetch.
func selfContained(c *chart.Chart) bool {
	contained := true
	eachChart(c, func(sub *chart.Chart) {
		if document, err := jsonschema.UnmarshalJSON(bytes.NewReader(sub.Schema)); err == nil {
			const name = "file:///values.schema.json"
			compiler := jsonschema.NewCompiler()
			compiler.UseLoader(jsonschema.SchemeURLLoader{})
			err = compiler.AddResource(name, document)
			if err == nil {
				_, err = compiler.Compile(name)
			}
			contained = contained && err == nil
		}
	})
	return contained
}

// index keeps the text of each template, and the default values of each chart under the keys that lead to it.
func (h *helmRun) index(top *chart.Chart) {
	h.templates = map[string][]byte{}
	eachChart(top, func(c *chart.Chart) {
		for _, t := range c.Templates {
			h.templates[path.Join(c.ChartFullPath(), t.Name)] = t.Data
		}
		for _, raw := range c.Raw {
			f, found := h.chart.fileOf(raw.Data)
			if raw.Name != chartutil.ValuesfileName || !found {
				continue
			}
			own := fileLayer(&Root{}, f)
			value, depth := own.value, 0
			if value == nil {
				continue
			}
			for above := c; !above.IsRoot(); above = above.Parent() {
				value, depth = map[string]any{above.Name(): value}, depth+1
			}
			h.defaults = slices.Insert(h.defaults, 0, fragment{value, func(path fieldpath.Path) Place { return own.place(path[min(depth, len(path)):]) }})
		}
	})
}

// outputs renders twice: first under a guard, which shows that the templates end and which line gave which,
// and then just as they are written.
func (h *helmRun) outputs() (plain, marked map[string]string, err error) {
	if g := newGuard(); loops.MatchString(asJSON(h.values)) || slices.ContainsFunc(h.chart.files, func(f source.File) bool {
		return path.Base(f.Path) == chartutil.ValuesfileName && loops.Match(f.Text)
	}) {
		g.inValues = true
		if _, _ = h.render(h.values, g); g.err != nil {
			return nil, nil, g.err
		}
	}
	g := newGuard()
	if marked, _ = h.render(h.values, g); g.err != nil {
		return nil, nil, g.err
	}
	if plain, err = h.render(h.values, nil); err == nil || !h.draft {
		return plain, marked, err
	}
	h.lenient = true
	marked, failure := h.render(h.values, newGuard())
	if failure != nil {
		return nil, nil, err // The lines of the other error are not those of the files.
	}
	return withoutMarks(marked), marked, nil
}

func (h *helmRun) objects() (objects []*Object, problems []helmProblem) {
	plain, marked, err := h.outputs()
	if err != nil {
		return nil, []helmProblem{h.explain(err)}
	}
	h.findSteering()
	var foreign []helmProblem
	for _, name := range slices.Sorted(maps.Keys(plain)) {
		if strings.HasSuffix(name, "NOTES.txt") {
			continue
		}
		f, inFile := h.chart.fileOf(h.templates[name])
		out := &output{run: h, name: name, source: placeOf(f).Source, text: plain[name]}
		if inFile {
			out.lines = templateLines(marked[name], plain[name])
		}
		documents, errs := parseOutput(f.Name, plain[name])
		for _, e := range errs {
			ours := source.MayBeOurs(e.Text)
			if isDuplicateKey(e) || !ours && !h.refuses(e.Text) { // Helm takes the last of two keys.
				continue
			}
			problem := helmProblem{Message: out.line(e.Line).Message("its output is wrong: " + e.Message), texts: [][]byte{e.Text}}
			if ours {
				problems = append(problems, problem)
			} else {
				foreign = append(foreign, problem)
			}
		}
		for i, d := range documents {
			objects = append(objects, &Object{
				Content: d.Object, Namespace: h.namespace, Document: d, Template: h.unknowns || h.lenient, file: f.Path,
				trace: func(path fieldpath.Path) Place { return out.place(i, d, path) },
			})
		}
	}
	if slices.ContainsFunc(objects, isOurs) { // Helm installs all or nothing.
		problems = append(problems, foreign...)
	}
	return objects, problems
}

// refuses reports whether Helm is sure to stop at a document of the output.
func (h *helmRun) refuses(document []byte) (refused bool) {
	if h.lacksInput() || mentions(h.chart.templates, "lookup") {
		return false
	}
	quietly(func() {
		_, _, err := releaseutil.SortManifests(map[string]string{"output": string(document)}, nil, releaseutil.InstallOrder)
		refused = err != nil
	})
	return refused
}

// crowdedSeparator matches a "---" with more on its line, which Helm allows.
var crowdedSeparator = regexp.MustCompile(`(?m)^---[ \t]*([^\s#])`)

func separated(text string) string { return crowdedSeparator.ReplaceAllString(text, "---\n$1") }

func parseOutput(name, text string) ([]*manifest.Document, []*manifest.Error) {
	return manifest.Parse(name, []byte(separated(text)), manifest.Options{})
}

// templatePosition matches the name and line of a template in an error. The last is the innermost.
var templatePosition = regexp.MustCompile(`(?:template: |error at \(|error in \()([^\s:()]+):(\d+)(?::\d+)?\)?: `)

func (h *helmRun) explain(err error) helmProblem {
	cause, at := redact.NewFilter(h.values).Text(err.Error()), h.at()
	problem := helmProblem{texts: h.chart.templates, syntax: h.templates == nil || strings.HasPrefix(cause, "parse error") || errors.Is(err, errEndless)}
	if matches := templatePosition.FindAllStringSubmatchIndex(cause, -1); matches != nil {
		last := matches[len(matches)-1]
		if f, found := h.chart.fileOf(h.templates[cause[last[2]:last[3]]]); found {
			at = placeOf(f)
			at.Line, _ = strconv.Atoi(cause[last[4]:last[5]])
		}
		cause = cause[last[1]:]
	}
	const longest = 300
	if cause = strings.Join(strings.Fields(cause), " "); len(cause) > longest {
		cause = strings.ToValidUTF8(cause[:longest], "") + "…"
	}
	if problem.syntax || len(h.layers) == 0 {
		problem.Message = at.Message(cause)
	} else {
		problem.Message = at.Message(fmt.Sprintf("%s (for the release %s)", cause, h.name))
	}
	return problem
}
