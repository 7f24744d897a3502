package render

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/kustomize/kyaml/openapi"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
	"github.com/capz-guard/capz-guard/internal/manifest"
	"github.com/capz-guard/capz-guard/internal/report"
	"github.com/capz-guard/capz-guard/internal/source"
)

// overlay returns the root of a kustomization that nothing includes or deploys.
func (r *renderer) overlay(k *kustomization) *Root {
	root := &Root{Name: "overlay " + r.repository.Name(k.folder), Path: k.folder, named: r.judged[k.file.Path]}
	root.Objects = r.kustomize(root, k)
	r.fillVariables(root, true)
	return root
}

// kustomize builds a kustomization as a part of a root.
func (r *renderer) kustomize(root *Root, k *kustomization) []*Object {
	if k.built == nil {
		k.built = r.build(k)
	}
	root.absorb(k.built)
	objects := make([]*Object, len(k.built.Objects))
	for i, o := range k.built.Objects {
		objects[i] = o.with(o.Content)
	}
	return objects
}

// resourceFile is a file of objects that a kustomization lists.
type resourceFile struct {
	objects []*Object
	errs    []*manifest.Error
	// language is set for a template that is not YAML.
	language string
	// sound is the text without the documents that have errors, which would hide all the others.
	sound []byte
}

func (r *renderer) resourceFile(f source.File) *resourceFile {
	if parsed := r.parsed[f.Path]; parsed != nil {
		return parsed
	}
	documents, errs := manifest.Parse(f.Name, f.Text, manifest.Options{})
	if f.Err != nil {
		documents, errs = nil, []*manifest.Error{{File: f.Name, Message: f.Err.Error(), Text: f.Text}}
	}
	parsed := &resourceFile{errs: errs, sound: f.Text}
	if len(errs) > 0 {
		parsed.language, parsed.sound = source.TemplateLanguage(f, nil, errs), nil
	}
	for _, d := range documents {
		if parsed.objects = append(parsed.objects, asWritten(d, f.Path)); len(errs) > 0 {
			data, _ := json.Marshal(d.Object) // It was decoded from YAML.
			parsed.sound = slices.Concat(parsed.sound, []byte("---\n"), data, []byte("\n"))
		}
	}
	r.parsed[f.Path] = parsed
	return parsed
}

// report gives a root the errors of the file.
func (p *resourceFile) report(root *Root, f source.File) {
	if p.language != "" && source.MayBeOurs(f.Text) {
		root.gap(Unrendered, placeOf(f), "skipped an unrendered %s template", p.language).Clusters = clustersIn(f.Text)
		return
	}
	for _, e := range p.errs {
		root.fail(report.Message{File: e.File, Line: e.Line, Message: e.Message}, e.Text)
	}
}

// build returns the objects of a kustomization, with all that was met on the way.
func (r *renderer) build(k *kustomization) *Root {
	built, parts, texts := &Root{}, k.closure(), k.texts()
	for _, path := range k.paths() {
		built.use(path)
	}
	var faults []report.Message
	var origins []*Object
	for _, part := range parts {
		built.absorb(&part.found)
		faults, origins = append(faults, part.faults...), append(origins, part.rendered...)
		for _, f := range part.resources {
			r.resourceFile(f).report(built, f)
			origins = append(origins, r.resourceFile(f).objects...)
		}
	}
	for i := range built.Gaps {
		if k.spec.Namespace != "" {
			built.Gaps[i].Namespace = k.spec.Namespace
		}
	}
	partial := slices.ContainsFunc(built.Gaps, Gap.Supplies)

	if len(faults) == 0 {
		b := &build{renderer: r, parts: parts, partial: partial}
		results, err := b.run()
		switch {
		case err == nil:
			built.Objects, built.runs = b.trace(results), b.runs
		case partial: // It may need what is missing.
			i := slices.IndexFunc(built.Gaps, Gap.Supplies)
			built.Gaps[i].Clusters = clustersIn(texts...)
		default:
			faults = append(faults, b.explain(err))
		}
	}
	for _, fault := range faults {
		fault.Message = "the kustomization does not build: " + fault.Message
		built.fail(fault, texts...)
	}
	if partial && !slices.ContainsFunc(built.Objects, isCluster) && len(faults) == 0 {
		built.Gaps[slices.IndexFunc(built.Gaps, Gap.Supplies)].Clusters = clustersIn(texts...)
	}
	if len(built.Gaps) > 0 && !slices.ContainsFunc(origins, isOurs) && !slices.ContainsFunc(k.files(), r.concernsUs) {
		built.disown()
	}
	return built
}

func (r *renderer) concernsUs(f source.File) bool {
	return source.MayBeOurs(f.Text) || r.deploysOurs(f)
}

func isOurs(o *Object) bool { return o.known() != nil && o.known().ClusterAPI() }

// disown turns the errors of another project's root into notes.
func (r *Root) disown() {
	r.Errors = nil
	for i, gap := range r.Gaps {
		if gap.Reason == Failed || gap.Reason == Unrendered {
			r.Gaps[i].Reason, r.Gaps[i].Message.Message = Foreign, "skipped, as it holds no Cluster API object: "+gap.Message.Message
		}
	}
}

// build is that of one kustomization, and the file system that kustomize sees.
type build struct {
	// FileSystem is nil: a build calls only the methods below.
	filesys.FileSystem
	renderer *renderer
	// parts is the closure of the kustomization, which comes last.
	parts []*kustomization
	// partial is set where some objects are missing, so that a patch may find no target.
	partial bool
	// served holds what kustomize gets in place of a stored file, unless the current batch has it too.
	served, batch batch
	specs         map[*kustomization]types.Kustomization
	sizes         map[*kustomization]int
	runs          []*run
}

// mark starts the annotations that tell which kustomizations an object went through. Kustomize keeps those of
// this group from patches.
const mark = "internal.config.kubernetes.io/capz-guard-"

// renderedFile holds, in a kustomization's folder, the objects of its charts.
const renderedFile = ".capz-guard-rendered.yaml"

func (b *build) serve() {
	b.served, b.specs, b.sizes = batch{}, map[*kustomization]types.Kustomization{}, map[*kustomization]int{}
	for i, part := range b.parts {
		spec := part.spec
		spec.Transformers = append(slices.Clone(spec.Transformers), fmt.Sprintf(
			"apiVersion: builtin\nkind: AnnotationsTransformer\nmetadata: {name: capz-guard}\nannotations: {%s%d: x}\n"+
				"fieldSpecs: [{path: metadata/annotations, create: true}]", mark, i))
		if b.partial {
			aimPatches(&spec, part.patches)
		}
		if len(part.rendered) > 0 {
			spec.Resources = append(slices.Clone(spec.Resources), "./"+renderedFile)
			list := map[string]any{"apiVersion": "v1", "kind": "List", "items": contents(part.rendered)}
			b.served[filepath.Join(part.folder, renderedFile)], _ = json.Marshal(list) // It was decoded from YAML.
		}
		for _, f := range part.resources {
			b.served[f.Path] = b.renderer.resourceFile(f).sound
		}
		b.specs[part] = spec
		b.served[filepath.Join(part.folder, konfig.DefaultKustomizationFileName())], _ = json.Marshal(spec) // So was this.
	}
}

func (b *build) run() (results []map[string]any, err error) {
	b.serve()
	call := func() {
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("kustomize failed: %v", cause)
			}
			if slices.ContainsFunc(b.parts, func(k *kustomization) bool { return len(k.spec.OpenAPI) > 0 }) {
				openapi.ResetOpenAPI()
			}
		}()
		results, err = b.inBatches()
	}
	quietly(func() {
		if slices.ContainsFunc(b.parts, func(k *kustomization) bool { return len(*k.spec.CheckDeprecatedFields()) > 0 }) {
			withoutStderr(call)
		} else {
			call()
		}
	})
	return results, err
}

func (b *build) kustomize() ([]map[string]any, error) {
	done, err := runKustomize(b, b.parts[len(b.parts)-1].folder, b.renderer.earlierRuns)
	if err != nil {
		return nil, err
	}
	b.runs = append(b.runs, done)
	results := make([]map[string]any, len(done.objects))
	for i, data := range done.objects {
		if err := utiljson.Unmarshal(data, &results[i]); err != nil {
			return nil, err
		}
	}
	return results, nil
}

// ReadFile shows no kustomization but those that were prepared.
func (b *build) ReadFile(path string) ([]byte, error) {
	for _, name := range []string{path, b.renderer.repository.Real(path)} {
		for _, files := range []batch{b.batch, b.served} {
			if data, found := files[name]; found {
				return data, nil
			}
		}
	}
	if source.IsKustomization(path) {
		return nil, fs.ErrNotExist
	}
	f := b.renderer.repository.File(path)
	switch {
	case bytes.IndexByte(f.Text, 0) >= 0: // A generator may take a binary file.
		return f.Data, nil
	case f.Err != nil:
		return nil, fmt.Errorf("%s: %w", f.Name, f.Err)
	case manifest.Overgrown(f.Text):
		return nil, fmt.Errorf("%s: aliases expand it past the limit", f.Name)
	}
	return f.Text, nil
}

// CleanedAbs splits a path, with its links followed, into its folder and the name of its file, if it has one.
func (b *build) CleanedAbs(path string) (filesys.ConfirmedDir, string, error) {
	switch path = b.renderer.repository.Real(path); {
	case b.renderer.repository.IsFolder(path):
		return filesys.ConfirmedDir(path), "", nil
	case b.renderer.repository.IsFile(path):
		return filesys.ConfirmedDir(filepath.Dir(path)), filepath.Base(path), nil
	}
	return "", "", errors.New(b.renderer.repository.Name(path) + " does not exist")
}

// IsDir reports whether the repository has the folder.
func (b *build) IsDir(path string) bool { return b.renderer.repository.IsFolder(path) }

// Exists reports whether the repository has the file or folder.
func (b *build) Exists(path string) bool { return b.IsDir(path) || b.renderer.repository.IsFile(path) }

// unmark takes the marks off an object, and returns the kustomizations that it went through.
func (b *build) unmark(content map[string]any) []*kustomization {
	var indexes []int
	annotations := fieldpath.Map(content, "metadata", "annotations")
	for key := range annotations {
		if number, marked := strings.CutPrefix(key, mark); marked {
			if i, err := strconv.Atoi(number); err == nil && i >= 0 && i < len(b.parts) {
				indexes = append(indexes, i)
			}
			delete(annotations, key)
		}
	}
	if len(annotations) == 0 {
		delete(fieldpath.Map(content, "metadata"), "annotations")
	}
	slices.Sort(indexes)
	through := make([]*kustomization, len(indexes))
	for i, index := range indexes {
		through[i] = b.parts[index]
	}
	return through
}

var (
	// nesting matches how kustomize says which of its parts an error came from.
	nesting = regexp.MustCompile(`(?s)^.*(?:recursed accumulation of|recursed merging from|couldn't make target for) path '([^']*)': `)
	// padding matches what it says of its own workings, and the patches that it quotes, which may hold secrets.
	padding = regexp.MustCompile("(?s)^.*accumulation err='merging resources from '[^']*': |^accumulating \\w+: |': not a valid directory.*|': must build at.*|" +
		"trouble configuring builtin \\w+ with config: `.*`: | ?\\[patch: .*|\n.*|,? ?(map\\[|in object ).*")
	// generatorInput matches its errors about the literals and env files of a generator, which quote them.
	generatorInput = regexp.MustCompile(`(?s)(literal sources|env source files).*`)
)

// explain returns the cause of an error of kustomize, at the kustomization or the patch that it is about.
func (b *build) explain(err error) report.Message {
	k, cause := b.parts[len(b.parts)-1], err.Error()
	if match := nesting.FindStringSubmatch(cause); match != nil {
		if i := slices.IndexFunc(b.parts, func(part *kustomization) bool { return part.folder == match[1] }); i >= 0 {
			k = b.parts[i]
		}
		cause = cause[len(match[0]):]
	}
	cause = strings.ReplaceAll(padding.ReplaceAllString(cause, ""), k.folder+string(filepath.Separator), "")
	cause = generatorInput.ReplaceAllString(cause, "a generator's $1 are not all key=value")
	for _, p := range k.patches {
		if at, found := p.blamed(cause); found {
			return at.Message(cause)
		}
	}
	return k.at().Message(cause)
}
