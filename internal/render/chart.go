package render

import (
	"bytes"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/ignore"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
	"github.com/capz-guard/capz-guard/internal/manifest"
	"github.com/capz-guard/capz-guard/internal/report"
	"github.com/capz-guard/capz-guard/internal/source"
)

const chartFile = "Chart.yaml"

// maxChartSize bounds the files of one chart, as Helm does.
const maxChartSize = 100 << 20

// chartFolder is the files of a chart, with those of its subcharts.
type chartFolder struct {
	folder string
	// names holds what Helm calls each of the files.
	files []source.File
	names []string
	// parts are their paths, but for the examples of ours that lie in the folder.
	parts []string
	// read holds the paths of its files of ours that are no templates, and that a template reads.
	read []string
	// missing names the dependencies that are not in the repository.
	missing []string
	// ours is set if it may give an object of Cluster API, and matters if it may give one of those or deploy one.
	ours, matters bool
	// oursInDefaults is set if its own values hold such an object.
	oursInDefaults bool
	templates      [][]byte
	// faults are why its dependencies cannot be built.
	faults []report.Message
	err    error
}

// chartOf returns the folder of the outermost chart that a file is a part of, or "". Examples that lie in a chart's folder are no part of it.
func (r *renderer) chartOf(f source.File) string {
	if f.Name == source.Stdin {
		return ""
	}
	outermost, child := "", f.Path
	for folder := filepath.Dir(child); folder != child; child, folder = folder, filepath.Dir(folder) {
		switch name := filepath.Base(child); {
		case name == "templates" || name == "crds" || name == "charts" && outermost != "":
		case child == f.Path && (name == chartFile || strings.HasPrefix(name, "values.") || name == "requirements.yaml"):
		default:
			continue
		}
		if r.repository.IsFile(filepath.Join(folder, chartFile)) {
			outermost = folder
		}
	}
	return outermost
}

func (r *renderer) chartAt(folder string) *chartFolder {
	if c := r.charts[folder]; c != nil {
		return c
	}
	c := &chartFolder{folder: folder}
	r.charts[folder] = c
	r.readChart(c, folder, "", nil)
	for i, f := range c.files {
		if name := c.names[i]; strings.HasSuffix(name, ".tgz") {
			if packed, err := loader.LoadArchive(bytes.NewReader(f.Data)); err == nil {
				eachChart(packed, func(sub *chart.Chart) {
					for _, template := range sub.Templates {
						c.templates = append(c.templates, template.Data)
					}
				})
			}
		} else if strings.Contains("/"+name, "/templates/") && !bytes.Contains(f.Text, []byte("kind: CustomResourceDefinition")) {
			c.templates = append(c.templates, f.Text)
		}
	}
	for i, f := range c.files {
		if r.chartOf(f) == "" && c.reads(c.names[i]) && source.MayBeOurs(f.Text) {
			c.read, c.templates = append(c.read, f.Path), append(c.templates, f.Text)
		} else if filepath.Base(f.Path) == "values.yaml" && bytes.Contains(f.Text, []byte(ourGroups)) {
			c.oursInDefaults = c.oursInDefaults || holdsOurs(fileLayer(&Root{}, f))
		}
	}
	c.ours = slices.ContainsFunc(c.templates, func(text []byte) bool {
		return mentions([][]byte{text}, "cluster.x-k8s.io", "Azure", "Kubeadm") && source.MayBeOurs(text)
	})
	c.matters = c.ours || mentions(c.templates, fluxGroups, argoGroup, sveltosGroup, "fleet.cattle.io")
	for _, f := range c.files {
		if r.chartOf(f) != "" || !source.MayBeOurs(f.Text) || slices.Contains(c.read, f.Path) {
			c.parts = append(c.parts, f.Path)
		}
	}
	if !c.matters {
		c.files, c.templates = nil, nil
	}
	return c
}

var subcharts = regexp.MustCompile(`^(charts/[^/]+/)*`)

// reads reports whether the templates may read a file: they use .Files, and it is in files/, or they name it or its folder.
func (c *chartFolder) reads(name string) bool {
	first, _, inFolder := strings.Cut(subcharts.ReplaceAllString(name, ""), "/")
	if inFolder {
		first += "/"
	}
	return mentions(c.templates, ".Files") && (first == "files/" || mentions(c.templates, `"`+first))
}

// ourGroups ends the name of each of Cluster API's groups in an apiVersion.
const ourGroups = "cluster.x-k8s.io/"

// holdsOurs reports whether some values hold an object of Cluster API.
func holdsOurs(layer fragment) bool {
	text := []byte(asJSON(layer.value))
	return bytes.Contains(text, []byte(ourGroups)) && source.MayBeOurs(text)
}

// givesOurs reports whether the chart may give an object of Cluster API with some values.
func (c *chartFolder) givesOurs(layers []fragment) bool {
	return c.ours || c.oursInDefaults || slices.ContainsFunc(layers, holdsOurs)
}

// otherProviders reports whether the chart is for the clusters of another cloud.
func (c *chartFolder) otherProviders() bool {
	return !mentions(c.templates, "Azure") && slices.ContainsFunc(c.templates, infrastructureKind.Match)
}

func eachChart(c *chart.Chart, visit func(*chart.Chart)) {
	visit(c)
	for _, sub := range c.Dependencies() {
		eachChart(sub, visit)
	}
}

// readChart adds a chart's files under a prefix, and those of the dependencies that it names by a path.
func (r *renderer) readChart(c *chartFolder, folder, prefix string, above []string) {
	rules, err := ignore.Parse(bytes.NewReader(r.repository.File(filepath.Join(folder, ignore.HelmIgnore)).Text))
	if err != nil {
		c.err = fmt.Errorf("%s: %w", ignore.HelmIgnore, err)
		return
	}
	rules.AddDefaults()
	size := 0
	var walk func(path string, above []string)
	walk = func(path string, above []string) {
		name := filepath.ToSlash(strings.TrimPrefix(path[len(folder):], string(filepath.Separator)))
		info := r.repository.Stat(path)
		switch {
		case c.err != nil || filepath.Base(path) == ".git" || info != nil && name != "" && rules.Ignore(name, info):
		case r.repository.IsFolder(path) && !slices.Contains(above, r.repository.Real(path)):
			for _, child := range r.repository.List(path) {
				walk(child, append(slices.Clip(above), r.repository.Real(path)))
			}
		case r.repository.IsFile(path):
			f := r.repository.File(path)
			c.files, c.names = append(c.files, f), append(c.names, prefix+name)
			if size += len(f.Data); size > maxChartSize {
				c.err = fmt.Errorf("it is larger than the limit of %d MiB", maxChartSize>>20)
			} else if (filepath.Base(path) == chartFile || filepath.Base(path) == "values.yaml") && manifest.Overgrown(f.Text) {
				c.err = fmt.Errorf("aliases expand %s past the limit", name)
			}
		}
	}
	if walk(folder, nil); c.err != nil {
		return
	}
	r.readDependencies(c, folder, prefix, above)
}

// load returns a chart of its own to each caller, since Helm changes a chart as it renders.
func (c *chartFolder) load() (*chart.Chart, error) {
	if c.err != nil {
		return nil, c.err
	}
	files := make([]*loader.BufferedFile, len(c.files))
	for i, f := range c.files {
		if files[i] = (&loader.BufferedFile{Name: c.names[i], Data: f.Text}); f.Err != nil {
			files[i].Data = f.Data
		}
	}
	return loader.LoadFiles(files)
}

// indexOf tells which of the files Helm has loaded some data from. It is -1 for one in an archive.
func (c *chartFolder) indexOf(data []byte) int {
	return slices.IndexFunc(c.files, func(f source.File) bool { return len(data) > 0 && len(f.Text) > 0 && &f.Text[0] == &data[0] })
}

// fileOf returns that file, or else the chart's own Chart.yaml.
func (c *chartFolder) fileOf(data []byte) (f source.File, found bool) {
	if i := c.indexOf(data); i >= 0 {
		return c.files[i], true
	}
	if i := slices.Index(c.names, chartFile); i >= 0 {
		f = c.files[i]
	}
	return f, false
}

// unreleased renders the charts that no root was made from, with the user's values or else with their own.
func (r *renderer) unreleased(folders []string, applied []*Root) (roots []*Root) {
	used := func(roots []*Root, folder string) bool {
		return slices.ContainsFunc(roots, func(root *Root) bool { return root.Uses(filepath.Join(folder, chartFile)) })
	}
	folders = slices.DeleteFunc(folders, func(folder string) bool {
		return used(applied, folder) || !r.chartAt(folder).ours || len(r.Values) == 0 && r.chartAt(folder).otherProviders()
	})
	for _, folder := range folders {
		root, at := r.byHand(folder, r.Values), placeOf(r.repository.File(filepath.Join(folder, chartFile)))
		switch clusters := clustersIn(r.chartAt(folder).templates...); {
		case !root.Draft || slices.ContainsFunc(root.Gaps, func(gap Gap) bool { return len(gap.Clusters) > 0 }):
		case len(clusters) > 0 && !slices.ContainsFunc(root.Objects, isCluster):
			root.gap(Defaults, at, "no release names this chart, and its default values give no cluster; use --values").Clusters = clusters
		case slices.ContainsFunc(root.Objects, isOurs):
			root.gap(Defaults, at, "no release names this chart, so it got its default values, and a finding that a value could mend only warns; use --values")
		}
		roots = append(roots, root)
	}
	// A chart that another takes by a path is rendered with that.
	roots = keep(roots, func(_ int, root *Root) bool {
		return !slices.ContainsFunc(roots, func(other *Root) bool { return used([]*Root{other}, root.Path) && !used([]*Root{root}, other.Path) })
	})
	if len(r.Values) > 0 && !slices.ContainsFunc(roots, func(root *Root) bool { return root.named }) {
		root := &Root{}
		root.fail(placeOf(r.Values[0]).Message("--values is for a chart of Cluster API objects that no release names, and the input has none"))
		roots = append(roots, root)
	}
	return roots
}

// byHand renders a chart as `helm template` would. Without values, that is a draft.
func (r *renderer) byHand(folder string, values []source.File) *Root {
	file := r.repository.File(filepath.Join(folder, chartFile))
	root := &Root{Name: "chart " + r.repository.Name(folder), Path: folder, named: r.judged[file.Path]}
	rel := release{folder: folder, name: "release-name", namespace: r.Namespace, at: func() Place { return placeOf(file) }}
	if root.Draft = len(values) == 0 || !root.named; root.Draft {
		root.Unapplied, root.Name, values = true, root.Name+" with its default values", nil
	}
	for _, f := range values {
		rel.layers = append(rel.layers, fileLayer(root, f))
	}
	root.Objects = r.helm(root, rel)
	r.fillVariables(root, true)
	return root
}

var releaseKind = regexp.MustCompile(`(?m)^kind: *(Application|ApplicationSet|HelmRelease|Kustomization)\s*$`)

// ofReleases returns the unit of a chart that holds no cluster, but the releases of other charts. For any other it is nil.
func (r *renderer) ofReleases(folder string) *unit {
	c := r.chartAt(folder)
	if c.ours || !slices.ContainsFunc(c.templates, releaseKind.Match) {
		return nil
	}
	return &unit{file: filepath.Join(folder, chartFile), texts: c.templates, root: sync.OnceValue(func() *Root { return r.byHand(folder, nil) })}
}

// inflate renders the helmCharts of a kustomization, for which kustomize would run a program.
func (r *renderer) inflate(k *kustomization) {
	home := "charts"
	if k.spec.HelmGlobals != nil && k.spec.HelmGlobals.ChartHome != "" {
		home = k.spec.HelmGlobals.ChartHome
	}
	for i, entry := range k.spec.HelmCharts {
		rel := release{
			folder: filepath.Join(k.folder, home, entry.Name), name: entry.ReleaseName, namespace: entry.Namespace,
			at: func() Place { return k.at("helmCharts", i) },
		}
		if pulled := filepath.Join(k.folder, home, entry.Name+"-"+entry.Version, entry.Name); r.repository.IsFolder(pulled) {
			rel.folder = pulled
		}
		if rel.name == "" {
			rel.name = "release-name"
		}
		if rel.namespace == "" {
			rel.namespace = k.spec.Namespace
		}
		if !r.repository.IsFile(filepath.Join(rel.folder, chartFile)) {
			k.found.remote(rel.at(), "chart", entry.Name, rel.namespace)
			continue
		}
		addFile := func(path string) {
			if path != "" && r.input(k, path, "helmCharts", i) {
				rel.layers = append(rel.layers, fileLayer(&k.found, k.inputs[len(k.inputs)-1]))
			}
		}
		addFile(entry.ValuesFile)
		rel.layers = append(rel.layers, fragment{entry.ValuesInline, func(path fieldpath.Path) Place {
			return k.place(fieldpath.Path{"helmCharts", i, "valuesInline"}.Child(path...))
		}})
		if entry.ValuesMerge == "merge" {
			slices.Reverse(rel.layers)
		}
		for _, path := range entry.AdditionalValuesFiles {
			addFile(path)
		}
		rel.folder = r.repository.Real(rel.folder)
		k.rendered = append(k.rendered, r.helm(&k.found, rel)...)
	}
	k.spec.HelmCharts, k.spec.HelmGlobals = nil, nil
}
