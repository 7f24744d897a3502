package source

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"golang.org/x/text/unicode/norm"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/workqueue"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
	"github.com/capz-guard/capz-guard/internal/manifest"
	"github.com/capz-guard/capz-guard/internal/report"
	"github.com/capz-guard/capz-guard/internal/schema"
)

// Contents is what one file gave, once everything that is not ours to judge is set aside.
type Contents struct {
	// Documents are those of the kinds that capz-guard knows. Objects counts those of any kind.
	Documents     []*manifest.Document
	Objects       int
	Errors, Notes []report.Message
	// Patch and Unrelated say why nothing came of the file: it is a kustomize patch, or holds no Kubernetes object.
	Patch, Unrelated bool
}

// Classify parses the files on every core, and sorts out what is ours.
func Classify(files []File, variables manifest.Options) []Contents {
	patches := kustomizePatches(files)
	all := make([]Contents, len(files))
	workqueue.ParallelizeUntil(context.Background(), runtime.GOMAXPROCS(0), len(files), func(i int) {
		f := files[i]
		if all[i].Patch = f.Err == nil && patches[f.Path]; !all[i].Patch {
			all[i] = classify(f, variables)
			all[i].Unrelated = all[i].Unrelated && !IsKustomization(f.Path)
		}
	})
	return all
}

var (
	helmAction = regexp.MustCompile(`\{\{[^}]*(\.Values\b|\.Release\.|\.Chart\.|\.Capabilities\.|\b(include|template) ")`)
	kindField  = regexp.MustCompile(`(?m)(?:^|[\s{,"])kind"?[ \t]*:[ \t]*["']?(\w*)`)
	typeField  = regexp.MustCompile(`(?mi)^(apiVersion:.*cluster\.x-k8s\.io/|kind: *(Azure|Kubeadm|Machine))`)
	jsonPatch  = regexp.MustCompile(`\bop"?: *"?(add|remove|replace|move|copy|test)\b`)
)

func classify(f File, variables manifest.Options) Contents {
	var c Contents
	if f.Err != nil {
		c.Errors = []report.Message{{File: f.Name, Message: f.Err.Error()}}
		return c
	}
	const large = 1 << 20
	if f.InFolder && len(f.Text) > large && !bytes.Contains(f.Text, []byte("apiVersion")) && !mayBeOurs(f.Text) {
		c.Unrelated = true // It is a data file, and not worth the memory that parsing would take.
		return c
	}
	documents, errs := manifest.Parse(f.Name, f.Text, variables)
	if isHelmTemplate(f, documents, errs) {
		c.Notes = []report.Message{{File: f.Name, Message: "skipped an unrendered Helm template; check the output of helm template"}}
		return c
	}
	for _, d := range documents {
		c.addDocument(d)
	}
	// A file that nobody named may be broken, so long as it plainly holds nothing of ours.
	foreign := len(errs) > 0 && f.InFolder && !mayBeOurs(f.Text)
	for _, e := range errs {
		switch {
		case e.NotObject && len(documents) == 0 && jsonPatch.Match(e.Text):
			c.Patch = !IsKustomization(f.Name)
		case e.NotObject && f.Name != Stdin && len(c.Documents) == 0 && !looksTyped(e.Text):
			c.Unrelated = len(documents) == 0
		case !foreign || e.NotObject:
			c.Errors = append(c.Errors, report.Message{File: e.File, Line: e.Line, Message: e.Message})
		case len(c.Notes) == 0:
			c.Notes = append(c.Notes, report.Message{File: e.File, Line: e.Line, Message: "skipped, as it holds no Cluster API object: " + e.Message})
		}
	}
	return c
}

func (c *Contents) addDocument(d *manifest.Document) {
	object := unstructured.Unstructured{Object: d.Object}
	fail := func(path fieldpath.Path, message string) {
		line, _ := d.Position(path)
		c.Errors = append(c.Errors, report.Message{File: d.File, Line: line, Message: message})
	}
	kind := schema.Lookup(object.GetAPIVersion(), object.GetKind())
	if kind != nil && hasPatchDirective(d.Object) {
		c.Patch = true
		return
	}
	c.Objects++
	switch {
	case strings.HasPrefix(object.GetKind(), sealedPrefix):
		c.Notes = append(c.Notes, report.Message{File: d.File, Message: "skipped an object that SOPS has encrypted whole, its kind included"})
	case kind == nil:
		if meant := misspelled(object.GetAPIVersion(), object.GetKind()); meant != nil {
			fail(fieldpath.Path{"kind"}, fmt.Sprintf("there is no kind %q in %q; did you mean %s in the group %s?",
				object.GetKind(), object.GetAPIVersion(), meant.Name, meant.Group))
		}
	case object.GetName() == "" && object.GetGenerateName() == "":
		if kind.Judged() {
			fail(fieldpath.Path{"metadata", "name"}, kind.Name+" has no name: metadata.name is missing, empty or not text")
		}
	default:
		c.Documents = append(c.Documents, d)
	}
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

// mayBeOurs reports whether a file that could not be read may hold a kind that capz-guard knows.
func mayBeOurs(text []byte) bool {
	return bytes.Contains(text, []byte(schema.Cluster.Group)) || slices.ContainsFunc(kindField.FindAllSubmatch(text, -1), func(match [][]byte) bool {
		return len(match[1]) == 0 || schema.Named(string(match[1])) != nil
	})
}

// looksTyped reports whether YAML that is no object was meant to be one of ours, or a list of them.
func looksTyped(text []byte) bool {
	start := bytes.TrimSpace(text)
	return typeField.Match(text) || len(start) > 0 && bytes.ContainsAny(start[:1], "[-") && bytes.Contains(text, []byte(schema.Cluster.Group+"/"))
}

// isHelmTemplate needs more than braces: cloud-init, ClusterClass patches and add-on values use them too.
func isHelmTemplate(f File, documents []*manifest.Document, errs []*manifest.Error) bool {
	if !bytes.Contains(f.Text, []byte("{{")) {
		return false
	}
	return slices.ContainsFunc(errs, func(e *manifest.Error) bool { return helmAction.Match(e.Text) }) ||
		slices.ContainsFunc(documents, func(d *manifest.Document) bool {
			return helmAction.MatchString((&unstructured.Unstructured{Object: d.Object}).GetName())
		}) ||
		f.Name != Stdin && slices.ContainsFunc(f.nearbyFolders(), func(folder string) bool {
			if filepath.Base(folder) != "templates" {
				return false
			}
			_, err := fs.Stat(f.tree.files, f.tree.fsName(filepath.Join(folder, "..", "Chart.yaml")))
			return err == nil
		})
}
