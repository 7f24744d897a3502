package policy

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
	k8sschema "k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/capz-guard/capz-guard/internal/suggest"
)

// Operation is what a request does to its object.
type Operation string

// The operations.
const (
	Create Operation = "CREATE"
	Update Operation = "UPDATE"
	Delete Operation = "DELETE"
)

// Rule is one Rego package under `rules`, with what its METADATA block says.
type Rule struct {
	ID, Category       string
	Title, Description string
	Evidence           []string
	// File is the module's name, and Custom tells that it is not built in.
	File   string
	Custom bool
	Metadata
	// Embedded holds those of Kinds that lie inside a CAPZ object, and Required the params that the settings must give.
	Embedded []k8sschema.GroupKind
	Required []string
	// Reads is what the code can look at.
	Reads Reads `json:"-"`

	// fleetKeys is nil for a rule that defines none.
	findings, fleetKeys *document

	set  *Set
	path ast.Ref
}

// Metadata is the `custom` part of a rule's METADATA block.
type Metadata struct {
	// Kinds lists the kinds that the rule judges. "*" stands for all of them.
	Kinds      []string    `json:"kinds"`
	Basis      Basis       `json:"basis"`
	Operations []Operation `json:"operations"`
	Symptoms   []string    `json:"symptoms"`
	// Fix says in general how the mistake is mended. A finding without a fix of its own gets this one.
	Fix string `json:"fix"`
	// Link is the page of the rule's owners, which each finding names.
	Link string `json:"link"`
	// Strict is the default of the setting of that name. It is true for a custom rule that does not say.
	Strict bool `json:"strict"`
	// AsWritten rules judge the text of a manifest: a class's templates too, and nothing rendered.
	AsWritten bool `json:"asWritten"`
	// Needs names something in the input without which the rule finds nothing, and so is not run.
	Needs string `json:"needs"`
	// Params holds a JSON schema for each of the rule's settings.
	Params map[string]spec.Schema `json:"params"`
}

func metadataKeys() []string {
	return []string{"kinds", "basis", "operations", "symptoms", "fix", "link", "strict", "asWritten", "needs", "params"}
}

// isRule reports whether a module lies under the package `rules`, and is no test.
func isRule(module *ast.Module) bool {
	path := module.Package.Path
	return len(path) > 2 && path[1].Value == ast.String("rules") && !IsTest(module.Package.Location.File)
}

// IsTest reports whether a file holds Rego tests.
func IsTest(file string) bool { return strings.HasSuffix(file, "_test.rego") }

func segment(term *ast.Term) string {
	s, _ := term.Value.(ast.String)
	return string(s)
}

// newRule reads the METADATA block of a module's package.
func newRule(module *ast.Module, custom bool) (*Rule, error) {
	path, where := module.Package.Path, module.Package.Location
	r := &Rule{ID: segment(path[len(path)-1]), Category: "custom", File: where.File, Custom: custom, path: path}
	if len(path) > 3 {
		r.Category = segment(path[2])
	}
	r.Metadata = Metadata{Basis: Certain, Strict: custom}
	block := packageAnnotations(module)
	if block == nil {
		return nil, errorAt(where, "rule %s needs a METADATA block with a title and custom.kinds, right above its package line", r.ID)
	}
	r.Title, r.Description = block.Title, strings.TrimSpace(block.Description)
	for _, resource := range block.RelatedResources {
		r.Evidence = append(r.Evidence, resource.Ref.String())
	}
	var errs []error
	r.readMetadata(block.Custom, func(word, format string, args ...any) {
		errs = append(errs, errorAt(locate(module, word), "rule %s: %s", r.ID, fmt.Sprintf(format, args...)))
	})
	return r, errors.Join(errs...)
}

func packageAnnotations(module *ast.Module) *ast.Annotations {
	for _, block := range module.Annotations {
		if block.Scope == "package" {
			return block
		}
	}
	return nil
}

// readMetadata calls fail for each fault, with a word that stands on its line.
func (r *Rule) readMetadata(custom map[string]any, fail func(word, format string, args ...any)) {
	r.Required = takeRequired(custom)
	for _, key := range slices.Sorted(maps.Keys(custom)) {
		if !slices.Contains(metadataKeys(), key) {
			fail(key+":", "unknown setting %q under custom%s", key, suggest.HintOrList(key, metadataKeys()))
			continue
		}
		data, err := json.Marshal(map[string]any{key: custom[key]})
		if err == nil {
			err = json.Unmarshal(data, &r.Metadata)
		}
		if err != nil {
			fail(key+":", "custom.%s has the wrong form: %v", key, err)
		}
	}
	if r.Title == "" {
		fail("METADATA", "title is required")
	}
	if custom["kinds"] == nil || len(r.Kinds) == 0 {
		fail("METADATA", "custom.kinds must list at least one kind")
	}
	for _, name := range r.readKinds() {
		fail(name, "unknown kind %q%s", name, suggest.Hint(name, append(KindNames(), asoKinds()...)))
	}
	for _, name := range r.Required {
		if r.Params[name].Default != nil {
			fail("required:", "the param %s is required, and so cannot have a default", name)
		}
	}
	if err := r.Basis.Check(); err != nil {
		fail("basis:", "%v", err)
	}
	if optional := []string{"azure", "params", "schemaErrors", "topology", "variable"}; r.Needs != "" && !slices.Contains(optional, r.Needs) {
		fail("needs:", "a rule cannot need %q%s", r.Needs, suggest.HintOrList(r.Needs, optional))
	}
	if len(r.Operations) == 0 {
		r.Operations = []Operation{Create, Update}
	}
	for _, operation := range r.Operations {
		if operation != Create && operation != Update && operation != Delete {
			fail("operations:", "unknown operation %q: use CREATE, UPDATE or DELETE", operation)
		}
	}
}

// locate finds the comment above the package line that holds a word.
func locate(module *ast.Module, word string) *ast.Location {
	found := module.Package.Location
	for _, comment := range module.Comments {
		if comment.Location.Row < module.Package.Location.Row && strings.Contains(string(comment.Text), word) {
			found = comment.Location
		}
	}
	return found
}

// RunsOn reports whether the rule judges requests of that operation.
func (r *Rule) RunsOn(operation Operation) bool { return slices.Contains(r.Operations, operation) }

// Patches reports whether the rule's findings may carry a fill or an append, and whether a rewrite.
func (r *Rule) Patches() (fills, rewrites bool) {
	return r.Reads.Names("fill") || r.Custom && r.Reads.Names("append"), r.Reads.Names("rewrite")
}

func errorAt(where *ast.Location, format string, args ...any) error {
	return fmt.Errorf("%s:%d: %s", where.File, where.Row, fmt.Sprintf(format, args...))
}
