package source

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"golang.org/x/text/unicode/norm"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
	"github.com/capz-guard/capz-guard/internal/manifest"
	"github.com/capz-guard/capz-guard/internal/report"
	"github.com/capz-guard/capz-guard/internal/schema"
)

// Contents is what one file gave, once everything that is not ours to judge is set aside.
type Contents struct {
	// Documents are the objects, of any kind.
	Documents []*manifest.Document
	Errors    []report.Message
	// Template is set where the variables of the file are unknown.
	Template bool

	// The rest say why the file, or a part of it, gave nothing. Language is that of a template that cannot be read.
	Language string
	// Broken is the first error of a file that holds nothing of ours.
	Broken *report.Message
	// Patch marks a kustomize patch, and Unrelated a file with no Kubernetes object.
	Patch, Unrelated bool
}

var (
	kindField  = regexp.MustCompile(`(?m)(?:^|[\s{,"])kind"?[ \t]*:[ \t]*["']?(\w*)`)
	groupField = regexp.MustCompile(`apiVersion"?[ \t]*:[ \t]*["']?([\w.-]*)`)
	typeField  = regexp.MustCompile(`(?mi)^(apiVersion:[ "']*((addons|bootstrap|controlplane|infrastructure)\.)?cluster\.x-k8s\.io/|kind: *(Azure|Kubeadm|Machine))`)
	jsonPatch  = regexp.MustCompile(`\bop"?: *"?(add|remove|replace|move|copy|test)\b`)
)

// Classify parses a file that nothing renders, and sorts out what is ours.
func Classify(f File, variables manifest.Options) Contents {
	if f.Err != nil {
		return Contents{Errors: []report.Message{{File: f.Name, Message: f.Err.Error()}}}
	}
	const large = 16 << 10
	if f.InFolder && len(f.Text) > large && !bytes.Contains(f.Text, []byte("apiVersion")) && !MayBeOurs(f.Text) {
		return Contents{Unrelated: true} // It is a data file, and not worth the time and memory that parsing would take.
	}
	documents, errs, template := parse(f, variables)
	if language := TemplateLanguage(f, documents, errs); language != "" {
		return Contents{Language: language}
	}
	c := Contents{Template: template}
	for _, d := range documents {
		if kindOf(d.Object) != nil && hasPatchDirective(d.Object) {
			c.Patch = true
		} else {
			c.Documents = append(c.Documents, d)
		}
	}
	// A file that nobody named may be broken, so long as it plainly holds nothing of ours.
	foreign := len(errs) > 0 && f.InFolder && !MayBeOurs(f.Text)
	for _, e := range errs {
		message := report.Message{File: e.File, Line: e.Line, Message: e.Message}
		switch {
		case e.NotObject && len(documents) == 0 && jsonPatch.Match(e.Text):
			c.Patch = true
		case e.NotObject && f.Name != Stdin && (len(documents) == 0 || !MayBeOurs(f.Text)) && (foreign || !looksTyped(e.Text)):
			c.Unrelated = len(documents) == 0
		case !foreign:
			c.Errors = append(c.Errors, message)
		case c.Broken == nil:
			c.Broken = &message
		}
	}
	return c
}

// parse takes a file in a folder for a template if it looks like one, unless the user has said what to do with variables.
func parse(f File, variables manifest.Options) (documents []*manifest.Document, errs []*manifest.Error, template bool) {
	documents, errs = manifest.Parse(f.Name, f.Text, variables)
	if !f.InFolder || variables.Template || variables.Lookup != nil || !bytes.Contains(f.Text, []byte("$")) ||
		len(errs) == 0 && !IsTemplate(f.Name, objectsOf(documents)) {
		return documents, errs, variables.Template
	}
	filled, left := manifest.Parse(f.Name, f.Text, manifest.Options{Template: true, Lenient: true})
	if len(errs) == 0 || IsTemplate(f.Name, objectsOf(filled)) {
		return filled, left, true
	}
	return documents, errs, false
}

func objectsOf(documents []*manifest.Document) []map[string]any {
	objects := make([]map[string]any, len(documents))
	for i, d := range documents {
		objects[i] = d.Object
	}
	return objects
}

// Vet returns the kind of an object that can go into a graph, or nil. Where that is the object's fault, it says
// what is wrong, and at which path.
func Vet(content map[string]any) (kind *schema.Kind, path fieldpath.Path, fault string) {
	object := unstructured.Unstructured{Object: content}
	switch kind = schema.Lookup(object.GetAPIVersion(), object.GetKind()); {
	case kind == nil:
		if meant := misspelled(object.GetAPIVersion(), object.GetKind()); meant != nil {
			return nil, fieldpath.Path{"kind"}, fmt.Sprintf("there is no kind %q in %q; did you mean %s in the group %s?",
				object.GetKind(), object.GetAPIVersion(), meant.Name, meant.Group)
		}
	case object.GetName() != "" || object.GetGenerateName() != "":
		return kind, nil, ""
	case kind.Judged():
		return nil, fieldpath.Path{"metadata", "name"}, kind.Name + " has no name: metadata.name is missing, empty or not text"
	}
	return nil, nil, ""
}

// misspelled returns the Cluster API kind that an unknown type is a slip for, or nil.
func misspelled(apiVersion, name string) *schema.Kind {
	group, _, grouped := strings.Cut(norm.NFKC.String(apiVersion), "/")
	name = norm.NFKC.String(name)
	for _, k := range schema.Kinds() {
		switch {
		case !k.ClusterAPI():
		case k.Name == name && (!grouped && k.Azure || strings.HasSuffix(group, schema.Cluster.Group) || levenshtein.ComputeDistance(group, k.Group) <= 2):
			return k
		case k.Group == group && k.Judged() && levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(k.Name)) <= 2:
			return k
		}
	}
	return nil
}

// MayBeOurs reports whether a text, which need not be valid, may hold an object of Cluster API: it gives one of its
// groups as an API version, or one of its kinds with no group that would make that a namesake.
func MayBeOurs(text []byte) bool {
	otherGroup := false
	if bytes.Contains(text, []byte("apiVersion")) {
		for _, match := range groupField.FindAllSubmatch(text, -1) {
			group := strings.TrimPrefix(string(match[1]), "exp.") // Pools and AKS had such groups once.
			if slices.ContainsFunc(schema.Kinds(), func(k *schema.Kind) bool { return k.ClusterAPI() && k.Group == group }) {
				return true
			}
			otherGroup = otherGroup || strings.Contains(group, ".")
		}
	}
	return bytes.Contains(text, []byte("kind")) && slices.ContainsFunc(kindField.FindAllSubmatch(text, -1), func(match [][]byte) bool {
		kind := schema.Named(string(match[1]))
		return kind != nil && kind.ClusterAPI() && !otherGroup
	})
}

// looksTyped reports whether YAML that is no object was meant to be one of ours, or a list of them.
func looksTyped(text []byte) bool {
	start := bytes.TrimSpace(text)
	return typeField.Match(text) || len(start) > 0 && bytes.ContainsAny(start[:1], "[-") && bytes.Contains(text, []byte(schema.Cluster.Group+"/"))
}
