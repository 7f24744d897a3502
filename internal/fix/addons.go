package fix

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"sigs.k8s.io/yaml"

	"github.com/capz-guard/capz-guard/internal/check"
	"github.com/capz-guard/capz-guard/internal/engine"
	"github.com/capz-guard/capz-guard/internal/fieldpath"
	"github.com/capz-guard/capz-guard/internal/graph"
	"github.com/capz-guard/capz-guard/internal/manifest/edit"
	"github.com/capz-guard/capz-guard/internal/report"
	"github.com/capz-guard/capz-guard/internal/schema"
)

// The rules that decide whether a Cluster lacks an add-on.
const (
	cniMissing        = "cni-missing"
	cniLabelUnmatched = "cni-label-unmatched"
	ccmMissing        = "ccm-missing"
)

// The templates take [[ ]], since the chart values in them are Go templates themselves.
//
//go:embed addons/*.yaml
var addons embed.FS

// CNIs lists the values of Options.CNI.
func CNIs() []string { return []string{"calico", "cilium"} }

// proxy fills a template. Name, Namespace and Label are YAML.
type proxy struct {
	Name, Namespace, Label string
	IPv4, IPv6, Windows    bool
	// Flatcar and AzureLinux describe the control plane's nodes. With RoleIsTrue, their role label has that value.
	Flatcar, AzureLinux, RoleIsTrue bool
}

// cloudProviderVariant keeps clusters that need different values from sharing one add-on.
func (p proxy) cloudProviderVariant() (variant string) {
	if p.Flatcar {
		variant = "-flatcar"
	} else if p.AzureLinux {
		variant = "-linux"
	}
	if p.RoleIsTrue {
		variant += "-rancher"
	}
	return variant
}

// addonPatch first labels the Cluster. Only if the next round still finds the add-on missing, so
// that none in view selects the label, does it add a HelmChartProxy.
func (r *round) addonPatch(entry *check.Entry, finding engine.Finding) (*patch, error) {
	if r.cni == "" || !slices.Contains([]string{cniMissing, cniLabelUnmatched, ccmMissing}, finding.Rule) {
		return nil, nil
	}
	p := fitted(entry)
	if !p.IPv4 && !p.IPv6 {
		return nil, errors.New("the add-ons need the pod CIDRs: write them in spec.clusterNetwork.pods.cidrBlocks")
	}
	chart, key, variant := r.cni, "cni", ""
	switch {
	case finding.Rule == ccmMissing:
		chart, key, variant = "cloud-provider-azure", "cloud-provider", p.cloudProviderVariant()
	case p.Windows && r.cni == "cilium":
		return nil, errors.New("the cluster has Windows nodes, on which Cilium does not run; use --cni calico")
	case p.IPv4 && p.IPv6:
		variant = "-dual-stack"
	case p.IPv6:
		variant = "-ipv6"
	}
	word := strings.TrimPrefix(chart, key+"-")

	labels := entry.Object.Labels()
	if finding.Rule == cniLabelUnmatched {
		keys := slices.Sorted(maps.Keys(labels))
		i := slices.IndexFunc(keys, func(key string) bool { return strings.Contains(strings.ToLower(key+"="+labels[key]), word) })
		if i < 0 {
			return nil, fmt.Errorf("the Cluster's label does not name %s, and two CNIs would break it; remove the label to get %[1]s", word)
		}
		key = keys[i]
	}
	value, labelled := labels[key]
	if !labelled {
		path := fieldpath.Path{"metadata", "labels", key}
		return &patch{
			key: "label", summary: fmt.Sprintf("added the label %s: %s", key, word+variant),
			operations: []edit.Operation{{Op: "set", Path: path.Pointer(), Value: word + variant}},
		}, nil
	}
	if !strings.Contains(strings.ToLower(key+"="+value), word) {
		return nil, fmt.Errorf("the label %s has the value %q, which is meant for another add-on; remove it to get %s", key, value, chart)
	}
	label, _ := yaml.Marshal(map[string]string{key: value}) // Text always has a YAML form.
	p.Label = strings.TrimSpace(string(label))
	return r.proxyPatch(entry, p, chart, chart+variant)
}

func (r *round) proxyPatch(entry *check.Entry, p proxy, chart, name string) (*patch, error) {
	key := graph.Key{Kind: schema.HelmChartProxy, Namespace: entry.Object.Namespace, Name: name}
	for other, label := range r.added {
		if other.Namespace == key.Namespace && label == p.Label {
			return &patch{}, nil // The next round shows whether that one serves this Cluster too.
		}
	}
	for n := 2; entry.Graph.Get(key) != nil || r.added[key] != ""; n++ {
		key.Name = fmt.Sprint(name, "-", n)
	}
	p.Name = key.Name
	var text strings.Builder
	templates, err := template.New("").Delims("[[", "]]").ParseFS(addons, "addons/*.yaml")
	if err == nil {
		err = templates.ExecuteTemplate(&text, chart+".yaml", p)
	}
	if err != nil {
		return nil, fmt.Errorf("writing the add-on %s: %w", chart, err)
	}
	return &patch{key: "proxy", summary: "added " + key.String(), insert: text.String(), done: func() { r.added[key] = p.Label }}, nil
}

var namespaceVariable = regexp.MustCompile(`^\s*namespace:\s*(\S*\$\{\S+)`)

// azureLinuxImage is the pattern of lib.distribution.
var azureLinuxImage = regexp.MustCompile(`(?i)azure-?linux|mariner|\bazl\d`)

// fitted reads what the add-ons must fit.
func fitted(entry *check.Entry) proxy {
	var p proxy
	if path := (fieldpath.Path{"metadata", "namespace"}); written(entry.Document, path) {
		namespace, _ := yaml.Marshal(cmp.Or(fieldpath.Text(entry.Document.Object, "metadata", "namespace"), entry.Object.Namespace)) // Text always has a YAML form.
		p.Namespace = strings.TrimSpace(string(namespace))
		line, _ := entry.Document.Position(path)
		if variable := namespaceVariable.FindSubmatch(entry.Document.Source.Line(line)); variable != nil {
			p.Namespace = string(variable[1])
		}
	}
	value, _ := entry.Object.Get("spec", "clusterNetwork", "pods", "cidrBlocks")
	blocks, _ := value.([]any)
	for _, block := range blocks {
		cidr, _ := block.(string)
		p.IPv4, p.IPv6 = p.IPv4 || strings.Contains(cidr, "."), p.IPv6 || strings.Contains(cidr, ":")
	}
	for _, around := range entry.Graph.Contexts(entry.Object, 1) {
		for _, group := range around.Groups {
			format, _ := group.Owner.Get("spec", "kubeadmConfigSpec", "format")
			p.Flatcar = p.Flatcar || format == "ignition"
			p.RoleIsTrue = p.RoleIsTrue || group.Owner.Kind.ID == "RKE2ControlPlane" || group.Owner.Kind.ID == "KThreesControlPlane"
			if vm := group.Infrastructure; vm != nil {
				if image, _ := vm.Get("spec", "template", "spec", "image"); group.Owner.Kind.ControlPlane() {
					p.AzureLinux = azureLinuxImage.MatchString(fmt.Sprint(image))
					p.Flatcar = p.Flatcar || strings.Contains(strings.ToLower(fmt.Sprint(image)), "flatcar")
				}
				ofTemplate, _ := vm.Get("spec", "template", "spec", "osDisk", "osType")
				ofPool, _ := vm.Get("spec", "template", "osDisk", "osType")
				p.Windows = p.Windows || ofTemplate == "Windows" || ofPool == "Windows"
			}
		}
	}
	return p
}

// unusedCNI explains a --cni that led to nothing.
func (f *fixer) unusedCNI(result *check.Result) []report.Message {
	lacksCNI := func(rule string) bool { return rule == cniMissing || rule == cniLabelUnmatched }
	for tried := range f.tried {
		if lacksCNI(tried.rule) {
			return nil
		}
	}
	if f.cni == "" || slices.ContainsFunc(result.Findings, func(finding check.Finding) bool { return lacksCNI(finding.Rule) }) {
		return nil
	}
	return []report.Message{{Message: "added no CNI: every self-managed Cluster here has one, declares one, or has an add-on that may hold one"}}
}
