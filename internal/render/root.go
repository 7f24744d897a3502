package render

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
	"github.com/capz-guard/capz-guard/internal/manifest"
	"github.com/capz-guard/capz-guard/internal/report"
	"github.com/capz-guard/capz-guard/internal/schema"
)

// Root is what is applied in one go: an overlay, a Flux Kustomization, a release, an Application, or a file as it is.
type Root struct {
	// Name says which, as in "overlay clusters/prod". It is empty for a file that is applied as it is.
	Name string
	// Path is the absolute path of that file, or of the folder that is rendered.
	Path    string
	Objects []*Object
	// Errors are the faults of the input. Gaps are what was left out, for whatever reason, an error too.
	Errors []report.Message
	Gaps   []Gap
	// Notes tell of what was rendered, and is likely not what was meant.
	Notes []report.Message
	// Unapplied marks a root that nothing in the files applies as it stands: a chart with only its default values,
	// or a file that the kustomization beside it leaves out.
	Unapplied bool
	// Draft marks a chart that was rendered without some of its values.
	Draft bool
	// Secrets are the values that came from a Secret, which no output may hold.
	Secrets []string

	// uses holds the files that the root was made from.
	uses map[string]bool
	// runs holds the calls of kustomize that went into it.
	runs []*run
	// named is set if the user asked for the root itself, and not only for some of its files.
	named  bool
	index  map[[2]string][]*Object
	parent *Root
	// deployer is the object of the parent that has the root applied.
	deployer *Object
	// installation names what a HelmRelease installs. With any change of it, Flux first uninstalls.
	installation string
	origin       *origin
	children     []*Root
	// sharers deploy it just as its parent does.
	sharers []*Root
}

// top returns the root at the start of the chain that deploys this one.
func (r *Root) top() *Root {
	if r.parent == nil {
		return r
	}
	return r.parent.top()
}

// Parent returns the root that holds the Flux or Argo CD object which deploys this one, or nil.
func (r *Root) Parent() *Root { return r.parent }

// OnlyDefaults reports whether the root is a chart that got no values at all.
func (r *Root) OnlyDefaults() bool { return r.Unapplied && r.Draft }

// Uses reports whether the file, given by its absolute path, went into the root.
func (r *Root) Uses(path string) bool { return r.uses[path] }

// Object is one object as it would reach the API server.
type Object struct {
	Content map[string]any
	// Namespace is given to it if it has none.
	Namespace string
	// Document is where it is first written. That of a Helm template holds the rendered text, so ask Place for positions.
	Document *manifest.Document
	// Template is set where a value that holds a ${VARIABLE} is unknown.
	Template bool
	// Judged is not set for an object that is only seen.
	Judged bool

	// file is the absolute path of the Document's file.
	file    string
	trace   func(fieldpath.Path) Place
	patches []*patch
	// generated marks what a kustomization's generator makes.
	generated bool
	// generatedBy names the ApplicationSet that makes an Application, and takes it along when it goes.
	generatedBy string
}

func (o *Object) kind() string { return fieldpath.Text(o.Content, "kind") }
func (o *Object) name() string { return fieldpath.Text(o.Content, "metadata", "name") }

func (o *Object) namespace() string {
	if written := fieldpath.Text(o.Content, "metadata", "namespace"); written != "" {
		return written
	}
	return o.Namespace
}

// known returns the object's kind, or nil for one that no rule needs.
func (o *Object) known() *schema.Kind {
	return schema.Lookup(fieldpath.Text(o.Content, "apiVersion"), o.kind())
}

// title names the object in a message.
func (o *Object) title() string {
	if o.namespace() == "" {
		return o.kind() + " " + o.name()
	}
	return o.kind() + " " + o.namespace() + "/" + o.name()
}

// with returns the object with other content, whose fields come from the same places.
func (o *Object) with(content map[string]any) *Object {
	changed := *o
	changed.Content = content
	return &changed
}

func contents(objects []*Object) []map[string]any {
	all := make([]map[string]any, len(objects))
	for i, o := range objects {
		all[i] = o.Content
	}
	return all
}

// Reason is why something was left out.
type Reason int

const (
	// Failed is input of ours that has an error.
	Failed Reason = iota
	// Remote is a base, a chart or a path that is not in the repository.
	Remote
	// Plugin is what only another program can render.
	Plugin
	// Unrendered is a template whose language or values we do not have.
	Unrendered
	// Sealed is an object that is encrypted whole.
	Sealed
	// Defaults is a chart that no release names.
	Defaults
	// Unlisted is a file that the kustomization beside it leaves out.
	Unlisted
	// Patch is a patch that no kustomization among the files applies.
	Patch
	// Excluded is what the user has left out.
	Excluded
	// Foreign is broken input of another project.
	Foreign
	// Unrelated is a file with no Kubernetes object.
	Unrelated
)

// Gap is a part of the input that was not rendered.
type Gap struct {
	Reason Reason
	report.Message
	// Clusters names the Clusters that it is seen to hold. One whose name cannot be read is "".
	Clusters []string
	// Address names what is remote, and Namespace is where its objects would go, if that is known.
	Address, Namespace string
	// Alters is set if it may also change the objects that were rendered.
	Alters bool

	guesses guesses
}

// Supplies reports whether objects that would be applied may be missing for the gap.
func (g Gap) Supplies() bool { return g.Reason <= Sealed }

func (r *Root) gap(reason Reason, at Place, format string, arguments ...any) *Gap {
	r.Gaps = append(r.Gaps, Gap{Reason: reason, Message: at.Message(fmt.Sprintf(format, arguments...))})
	return &r.Gaps[len(r.Gaps)-1]
}

// remote records a base, a chart or a path that is not in the repository.
func (r *Root) remote(at Place, what, address, namespace string) *Gap {
	address = shown(address)
	gap := r.gap(Remote, at, "the %s %s is not in the repository, so what it supplies is unknown", what, address)
	gap.Address, gap.Namespace = address, namespace
	if what == "chart" && clusterChart.MatchString(address) {
		gap.Clusters = []string{""}
	}
	return gap
}

// clusterChart matches the names that charts of a CAPZ cluster go by.
var clusterChart = regexp.MustCompile(`(^|/)((aks|azure|capz)-([a-z]+-)?cluster|cluster-(aks|azure|capz)|(azure|cap[iz])-aks(-aso)?)$`)

// fail records an error, and the clusters of the texts that it keeps from being judged.
func (r *Root) fail(message report.Message, texts ...[]byte) {
	r.Errors = append(r.Errors, message)
	r.Gaps = append(r.Gaps, Gap{Reason: Failed, Message: message, Clusters: clustersIn(texts...)})
}

// absorb takes over what was met on the way to a part of the root.
func (r *Root) absorb(part *Root) {
	r.Errors, r.Gaps, r.Secrets = append(r.Errors, part.Errors...), append(r.Gaps, part.Gaps...), append(r.Secrets, part.Secrets...)
	r.Draft, r.runs, r.Notes = r.Draft || part.Draft, append(r.runs, part.runs...), append(r.Notes, part.Notes...)
	for path := range part.uses {
		r.use(path)
	}
}

func (r *Root) use(path string) {
	if r.uses == nil {
		r.uses = map[string]bool{}
	}
	r.uses[path] = true
}

var (
	separator    = regexp.MustCompile(`(?m)^\s*---`)
	clusterGroup = regexp.MustCompile(`(?m)^\s*apiVersion: *["']?cluster\.x-k8s\.io/`)
	clusterKind  = regexp.MustCompile(`(?m)^\s*kind: *["']?Cluster["']?\s*$`)
	// infrastructureKind matches a reference to any provider's cluster.
	infrastructureKind = regexp.MustCompile(`kind: *["']?\w+Cluster\b`)
	firstName          = regexp.MustCompile(`(?m)^\s*metadata:(?:\s*\n(?:.*\n)*?\s+| *\{ *)name: *["']?([\w.${}-]*)["']?\s*(?:[,}]|$)?`)
)

// clustersIn names the Clusters in texts that cannot be rendered, and need not be valid. It leaves out other providers'.
func clustersIn(texts ...[]byte) []string {
	var names []string
	for _, text := range texts {
		for _, document := range separator.Split(string(text), -1) {
			if !clusterKind.MatchString(document) || !clusterGroup.MatchString(document) ||
				infrastructureKind.MatchString(document) && !strings.Contains(document, "Azure") {
				continue
			}
			name := ""
			if match := firstName.FindStringSubmatch(document); match != nil && !action.MatchString(match[1]+"}}") {
				name = match[1]
			}
			if !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}
