package render

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
	"github.com/capz-guard/capz-guard/internal/manifest"
)

// applicationSet is an Argo CD ApplicationSet on its way to Applications.
type applicationSet struct {
	*renderer
	deployer
	// file is the path of the file that it is written in.
	file       string
	goTemplate bool
	functions  template.FuncMap
	// found gets what is met on the way.
	found *Root
}

// applicationSet returns a root for the set itself, which holds its gaps, and one for each of its Applications.
func (r *renderer) applicationSet(d deployer) []*Root {
	a := applicationSet{r, d, d.file, d.spec("goTemplate") == true, argoFunctions(), &Root{}}
	var applications []argoApplication
	for i, generator := range fieldpath.List(d.spec(), "generators") {
		for _, p := range a.generate(generator, fieldpath.Path{"spec", "generators", i}) {
			applications = append(applications, a.withKnownPaths(a.generated(p))...)
		}
	}
	if len(applications) > maxApplications {
		a.found.fail(d.at().Message(fmt.Sprintf("%s generates more than the limit of %d Applications", d.title(), maxApplications)))
		applications = nil
	}
	var roots []*Root
	for _, app := range applications {
		roots = append(roots, r.argoRoot(app))
	}
	if !slices.ContainsFunc(roots, yieldsOurs) && len(applications) > 0 {
		a.found.disown()
	}
	return append(roots, r.deploy(d, nil, func(root *Root) { root.absorb(a.found) }))
}

func yieldsOurs(root *Root) bool {
	return slices.ContainsFunc(root.Objects, isOurs) || slices.ContainsFunc(root.Gaps, func(gap Gap) bool { return len(gap.Clusters) > 0 })
}

// generated returns the Application for one set of parameters.
func (a applicationSet) generated(p parameters) argoApplication {
	written := mergeMaps(fieldpath.Map(a.spec(), "template"), p.template)
	filled, whole := a.fill(written, p, a.below("spec", "template"))
	patch, wholePatch := a.patch(p)
	content := mergeMaps(fieldpath.Map(filled), patch)
	content["apiVersion"], content["kind"] = argoGroup+"/v1alpha1", "Application"
	fieldpath.Path{"metadata", "namespace"}.Set(content, a.namespace())
	if a.spec("syncPolicy", "preserveResourcesOnDeletion") != true && fieldpath.List(content, "metadata", "finalizers") == nil {
		fieldpath.Path{"metadata", "finalizers"}.Set(content, []any{argoFinalizer})
	}

	o := a.with(content)
	o.generatedBy = a.name()
	o.Template = a.Template || strings.Contains(asJSON(content), "${")
	o.trace = func(path fieldpath.Path) Place {
		if _, patched := path.Get(patch); patched && len(path) > 0 {
			return a.at("spec", "templatePatch").lock("the value is set by the templatePatch")
		}
		value, _ := path.Get(written)
		if match := soleParameter.FindStringSubmatch(asText(value)); match != nil {
			var keys fieldpath.Path
			for key := range strings.SplitSeq(match[1], ".") {
				keys = append(keys, key)
			}
			for _, from := range slices.Backward(p.sources) {
				if _, holds := keys.Get(from.value); holds {
					return from.place(keys).lock("the value is the parameter " + match[1] + ", which other fields may use too; change it here")
				}
			}
		}
		return a.below("spec", "template")(path)
	}
	return argoApplication{deployer{o, a.root}, !whole || !wholePatch || p.doubted}
}

var (
	soleParameter = regexp.MustCompile(`^\{\{-? *\.?([\w.-]+) *(\| *quote *)?-?\}\}$`)
	// mayChangeObjects matches a templatePatch that has a say in what is deployed.
	mayChangeObjects = regexp.MustCompile(`\b(sources?|destination|toYaml|to\w*Json)\b`)
)

// patch returns the templatePatch, as far as it can be filled.
func (a applicationSet) patch(p parameters) (patch map[string]any, whole bool) {
	at := func() Place { return a.at("spec", "templatePatch") }
	text, whole := a.fillText(a.text("templatePatch"), p, at)
	unknowns := a.guesses(p) && strings.Contains(text, "${")
	if unknowns {
		text = unknownPart.ReplaceAllString(text, openUnknown+"$1"+closeUnknown)
	}
	fragments, errs := manifest.ParseFragments("", []byte(text))
	if errs = slices.DeleteFunc(errs, isDuplicateKey); len(errs) > 0 && whole && !unknowns {
		a.refuse(at(), fmt.Sprintf("in line %d of the filled templatePatch: %s", errs[0].Line, errs[0].Message))
	}
	if len(fragments) > 0 {
		patch = fieldpath.Map(restoreUnknown(fragments[0].Value))
	}
	if whole && len(errs) == 0 && (patch != nil || !unknowns) {
		return patch, true
	}
	dropNulls(patch) // Such a key has lost its lines, and deletes nothing.
	return patch, patch != nil && !mayChangeObjects.MatchString(a.text("templatePatch"))
}

func dropNulls(fields map[string]any) {
	for key, value := range fields {
		if dropNulls(fieldpath.Map(value)); value == nil {
			delete(fields, key)
		}
	}
}

// refuse records why Argo CD makes nothing of the set. What another tool has yet to fill in may mend that.
func (a applicationSet) refuse(at Place, why string) {
	if len(a.found.Errors) == 0 && !a.root.Draft && !a.Template {
		a.found.fail(at.Message(a.title() + " makes no Application: " + why))
	}
}
