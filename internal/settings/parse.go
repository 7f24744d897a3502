package settings

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	k8syaml "k8s.io/apimachinery/pkg/util/yaml"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
)

const (
	apiVersion = "capz-guard.dev/v1"
	kind       = "Settings"
)

// source is what it takes to point at a line.
type source struct {
	name string
	root yaml.Node
}

// Load reads the files at the paths, and merges them. No path gives the defaults.
func Load(paths ...string) (*Settings, error) {
	var files []*Settings
	for _, path := range paths {
		if path == "" {
			continue
		}
		data, err := os.ReadFile(path)
		if err != nil {
			return nil, fmt.Errorf("reading the settings: %w", err)
		}
		s, err := Parse(path, data)
		if err != nil {
			return nil, err
		}
		files = append(files, s)
	}
	return Merge(files...), nil
}

// Parse reads a settings file. Its errors name the file and line.
func Parse(name string, data []byte) (*Settings, error) {
	s := &Settings{source: source{name: name}}
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	decoder.KnownFields(true)
	if err := decoder.Decode(s); err != nil && !errors.Is(err, io.EOF) {
		return nil, reword(name, err)
	}
	for {
		var extra yaml.Node
		if err := decoder.Decode(&extra); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, reword(name, err)
		} else if extra.Content[0].Tag != "!!null" {
			return nil, fmt.Errorf("%s:%d: the settings must be one YAML document", name, extra.Line)
		}
	}
	if err := yaml.Unmarshal(data, &s.source.root); err != nil {
		return nil, reword(name, err)
	}
	if err := s.validate(); err != nil {
		return nil, err
	}
	for i := range s.Exceptions {
		s.Exceptions[i].file, s.Exceptions[i].line = name, s.line(fieldpath.Path{"exceptions", i})
	}
	return s, nil
}

// reword turns the decoder's talk of Go types into talk of the file.
func reword(name string, err error) error {
	problems := []string{strings.TrimPrefix(err.Error(), "yaml: ")}
	if typeError := (*yaml.TypeError)(nil); errors.As(err, &typeError) {
		problems = typeError.Errors
	}
	var errs []error
	for _, problem := range problems {
		problem = regexp.MustCompile(`field (\S+) not found in type \S+`).ReplaceAllString(problem, `unknown key "$1"`)
		problem = regexp.MustCompile(`cannot unmarshal (.*) into time.Duration`).ReplaceAllString(problem, `$1 is not a duration such as 2s`)
		problem = regexp.MustCompile(`cannot unmarshal (.*) into \[\]\S+`).ReplaceAllString(problem, `expected a list, found $1`)
		problem = regexp.MustCompile(`cannot unmarshal (.*) into (map|settings\.)\S+`).ReplaceAllString(problem, `expected keys and values, found $1`)
		if rest, ok := strings.CutPrefix(problem, "line "); ok {
			errs = append(errs, fmt.Errorf("%s:%s", name, rest))
		} else {
			errs = append(errs, fmt.Errorf("%s: %s", name, problem))
		}
	}
	return errors.Join(errs...)
}

// Errorf returns an error that names the file and the line of a setting.
func (s *Settings) Errorf(path fieldpath.Path, format string, args ...any) error {
	return fmt.Errorf("%s:%d: %s: %s", s.source.name, s.line(path), path, fmt.Sprintf(format, args...))
}

func (s *Settings) line(path fieldpath.Path) int {
	line, node := 1, &s.source.root
	if len(node.Content) > 0 {
		node = node.Content[0]
	}
	for _, segment := range path {
		if i, ok := segment.(int); ok && i < len(node.Content) {
			node = node.Content[i]
			line = node.Line
			continue
		}
		for i := 0; i+1 < len(node.Content); i += 2 {
			if node.Content[i].Value == segment {
				line, node = node.Content[i].Line, node.Content[i+1]
				break
			}
		}
	}
	return line
}

// Blank reports whether the file holds nothing, or only comments. `{}` is something.
func (s *Settings) Blank() bool {
	return len(s.source.root.Content) == 0 || s.source.root.Content[0].Tag == "!!null"
}

// EachRule calls visit for every entry under a `rules` key, always in the same order.
func (s *Settings) EachRule(visit func(path fieldpath.Path, id string, rule Rule)) {
	each := func(rules map[string]Rule, path fieldpath.Path) {
		for _, id := range slices.Sorted(maps.Keys(rules)) {
			visit(path.Child(id), id, rules[id])
		}
	}
	each(s.Rules, fieldpath.Path{"rules"})
	for i, n := range s.Namespaces {
		each(n.Rules, fieldpath.Path{"namespaces", i, "rules"})
	}
}

func (s *Settings) validate() error {
	var errs []error
	require := func(holds bool, message string, path ...any) {
		if !holds {
			errs = append(errs, s.Errorf(path, "%s", message))
		}
	}
	requireMode := func(m Mode, path ...any) {
		require(m == "" || m == ModeEnforce || m == ModeWarn, "must be enforce or warn, not "+strconv.Quote(string(m)), path...)
	}
	require(s.APIVersion == "" || s.APIVersion == apiVersion, "must be "+apiVersion, "apiVersion")
	require(s.Kind == "" || s.Kind == kind, "must be "+kind, "kind")
	require(s.RuleTimeout >= 0, "must not be negative", "ruleTimeout")
	require(s.Azure.Timeout >= 0, "must not be negative", "azure", "timeout")
	requireMode(s.Mode, "mode")
	for i, n := range s.Namespaces {
		requireMode(n.Mode, "namespaces", i, "mode")
		require(len(n.Names) > 0 || n.Selector != nil, "needs names or a selector", "namespaces", i)
	}
	for i, e := range s.Exceptions {
		require(e.Rule.text != "", "needs a rule", "exceptions", i)
		require(strings.TrimSpace(e.Reason) != "", "needs a reason", "exceptions", i)
		require(e.Selector == nil || !e.Selector.Empty(), "is empty, and would select everything", "exceptions", i, "selector")
	}
	s.EachRule(func(path fieldpath.Path, _ string, rule Rule) {
		a := rule.Action
		require(a == "" || a == Deny || a == Warn || a == Off, "must be deny, warn or off, not "+strconv.Quote(string(a)), path.Child("action")...)
	})
	return errors.Join(errs...)
}

// UnmarshalYAML takes `false` for `off`, which is what Helm and kustomize make of it unquoted.
func (a *Action) UnmarshalYAML(node *yaml.Node) error {
	if *a = Action(node.Value); node.Value == "false" {
		*a = Off
	}
	if node.Kind != yaml.ScalarNode {
		return fmt.Errorf("line %d: action must be deny, warn or off", node.Line)
	}
	return nil
}

// decodeAsKubernetes decodes a node into a type with JSON tags, with its aliases resolved.
func decodeAsKubernetes(node *yaml.Node, into any) error {
	var plain any
	if err := node.Decode(&plain); err != nil {
		return err
	}
	data, err := yaml.Marshal(plain)
	if err == nil {
		err = k8syaml.UnmarshalStrict(data, into)
	}
	if err != nil {
		return fmt.Errorf("line %d: %w", node.Line, err)
	}
	return nil
}

// UnmarshalYAML gives params the types that JSON has.
func (p *Params) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind != yaml.MappingNode {
		return fmt.Errorf("line %d: params must be keys and values", node.Line)
	}
	keepDatesAsText(node)
	return decodeAsKubernetes(node, (*map[string]any)(p))
}

func keepDatesAsText(node *yaml.Node) {
	if node.Tag == "!!timestamp" {
		node.Tag = "!!str"
	}
	for _, child := range node.Content {
		keepDatesAsText(child)
	}
}

// Selector is a Kubernetes label selector.
type Selector struct{ labels.Selector }

// UnmarshalYAML reads matchLabels and matchExpressions.
func (s *Selector) UnmarshalYAML(node *yaml.Node) error {
	var written metav1.LabelSelector
	if err := decodeAsKubernetes(node, &written); err != nil {
		return err
	}
	selector, err := metav1.LabelSelectorAsSelector(&written)
	if err != nil {
		return fmt.Errorf("line %d: %w", node.Line, err)
	}
	s.Selector = selector
	return nil
}

// Expiry is the moment at which an exception ends.
type Expiry struct{ time.Time }

// UnmarshalYAML reads an RFC 3339 time, or a date, which lasts to the end of that day in UTC.
func (e *Expiry) UnmarshalYAML(node *yaml.Node) error {
	if day, err := time.Parse(time.DateOnly, node.Value); err == nil {
		e.Time = day.AddDate(0, 0, 1)
	} else if e.Time, err = time.Parse(time.RFC3339, node.Value); err != nil {
		return fmt.Errorf("line %d: expires must be a date such as 2027-03-01, not %q", node.Line, node.Value)
	}
	return nil
}
