package check

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
	"github.com/capz-guard/capz-guard/internal/schema"
)

// installer is an object of a kind that no rule reads, and that may install anything in the clusters that it reaches.
type installer struct {
	// title is its kind and name.
	title string
	// clusters are named outright. A destination is another tool's name or address for one, and may hold its name.
	clusters, destinations []string
	everywhere             bool
}

// kubeconfigSecret matches the name of the Secret that opens a cluster, or of CAPZ's second one for AKS.
var kubeconfigSecret = regexp.MustCompile(`([\w.${}-]+?)(?:-user)?-kubeconfig\b`)

func (s *Set) installers() (all []installer) {
	for _, root := range s.Roots {
		for _, o := range root.Objects {
			if in := readInstaller(o.Content); in.everywhere || len(in.clusters)+len(in.destinations) > 0 {
				all = append(all, in)
			}
		}
	}
	return all
}

func readInstaller(content map[string]any) installer {
	apiVersion, kind := fieldpath.Text(content, "apiVersion"), fieldpath.Text(content, "kind")
	if schema.Lookup(apiVersion, kind) != nil {
		return installer{}
	}
	in := installer{title: kind + " " + fieldpath.Text(content, "metadata", "name")}
	for _, text := range texts(content) {
		if strings.Contains(text, "-kubeconfig") {
			for _, match := range kubeconfigSecret.FindAllStringSubmatch(text, -1) {
				in.clusters = append(in.clusters, match[1])
			}
		}
	}
	if strings.HasPrefix(apiVersion, "argoproj.io/") {
		in.readArgo(content["spec"])
	}
	return in
}

// readArgo reads where an Application or an ApplicationSet deploys to. The selector of a generator meets Argo CD's
// own records of the clusters, which the files seldom hold, so only a list is known to leave a cluster out.
func (in *installer) readArgo(spec any) {
	application := spec
	if template := fieldpath.At(spec, "template", "spec"); template != nil {
		application = template
	}
	destination := fieldpath.Text(application, "destination", "name") + fieldpath.Text(application, "destination", "server")
	switch {
	case strings.Contains(destination, "{{"):
		for _, generator := range fieldpath.List(spec, "generators") {
			elements := fieldpath.List(generator, "list", "elements")
			in.destinations, in.everywhere = append(in.destinations, texts(elements)...), in.everywhere || len(elements) == 0
		}
	case destination != "" && destination != "in-cluster" && !strings.Contains(destination, "//kubernetes.default"):
		in.destinations = []string{destination}
	}
}

func texts(value any) (all []string) {
	fieldpath.Walk(value, func(_ fieldpath.Path, leaf any) {
		if text, ok := leaf.(string); ok {
			all = append(all, text)
		}
	})
	return all
}

func (in installer) reaches(cluster string) bool {
	return in.everywhere || slices.Contains(in.clusters, cluster) ||
		slices.ContainsFunc(in.destinations, func(destination string) bool { return holdsWords(destination, cluster) })
}

var separators = strings.NewReplacer(".", "-", "/", "-", ":", "-", "@", "-", "_", "-")

// holdsWords reports whether a name stands in a text as whole words, as shop does in admin@shop and not in workshop.
func holdsWords(text, name string) bool {
	return strings.Contains(separators.Replace("-"+text+"-"), separators.Replace("-"+name+"-"))
}

// installedOtherwise says what may install the add-on that a finding misses, or returns "". The webhook sees no installer,
// and so neither does a prediction of it.
func (f Finding) installedOtherwise(o Options, installers func() []installer) string {
	if o.Admission || !slices.Contains([]string{"cni-missing", "cni-label-unmatched", "aks-byo-cni-missing", "ccm-missing"}, f.Rule) {
		return ""
	}
	for _, cluster := range f.Entry.Graph.Clusters(f.Object, 1) {
		for _, in := range installers() {
			if in.reaches(cluster.Name) {
				return fmt.Sprintf("%s may install it, but the webhook cannot see that.", in.title)
			}
		}
	}
	return ""
}
