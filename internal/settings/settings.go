// Package settings reads the settings file, and says what it means for one rule and one object.
package settings

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/labels"
)

// Action is what becomes of a finding.
type Action string

// The actions.
const (
	Deny Action = "deny"
	Warn Action = "warn"
	Off  Action = "off"
)

// Mode says whether anything is denied or patched.
type Mode string

// The modes. The empty one enforces.
const (
	ModeEnforce Mode = "enforce"
	ModeWarn    Mode = "warn"
)

// Settings is the file. The zero value holds the defaults.
type Settings struct {
	APIVersion   string          `yaml:"apiVersion"`
	Kind         string          `yaml:"kind"`
	Mode         Mode            `yaml:"mode"`
	Rules        map[string]Rule `yaml:"rules"`
	Namespaces   []Namespace     `yaml:"namespaces"`
	Exceptions   []Exception     `yaml:"exceptions"`
	TrustedUsers []Pattern       `yaml:"trustedUsers"`
	// ExceptionHelp ends each denial: it says how to ask for an exception.
	ExceptionHelp string `yaml:"exceptionHelp"`
	// RuleTimeout is the deadline of one rule on one object.
	RuleTimeout time.Duration `yaml:"ruleTimeout"`
	Azure       Azure         `yaml:"azure"`
	// Exclude holds globs of the paths that check and fix leave out.
	Exclude []string `yaml:"exclude"`

	source source
	// files is set on the result of Merge, which has no source.
	files []*Settings
}

// Rule is what the file says of one rule.
type Rule struct {
	Action Action `yaml:"action"`
	Strict *bool  `yaml:"strict"`
	Params Params `yaml:"params"`
	// Link and ExceptionHelp take the place of the rule's own link, and of the file's help.
	Link          string `yaml:"link"`
	ExceptionHelp string `yaml:"exceptionHelp"`
}

// Params are a rule's own settings, as decoded JSON.
type Params map[string]any

// Namespace overrides the top of the file for the namespaces that it names or selects.
type Namespace struct {
	Names    []Pattern       `yaml:"names"`
	Selector *Selector       `yaml:"selector"`
	Mode     Mode            `yaml:"mode"`
	Rules    map[string]Rule `yaml:"rules"`
}

// Azure limits the lookups of --azure.
type Azure struct {
	// Subscriptions may be read besides a cluster's own.
	Subscriptions []string `yaml:"subscriptions"`
	// Timeout is how long one request waits for Azure.
	Timeout time.Duration `yaml:"timeout"`
}

// Scope is the settings as they apply in one namespace.
type Scope struct {
	Mode   Mode
	layers []map[string]Rule
}

// In returns the scope of a namespace. Its labels are nil when they are not known, and then no selector matches.
func (s *Settings) In(namespace string, namespaceLabels map[string]string) Scope {
	scope := Scope{Mode: s.Mode, layers: []map[string]Rule{s.Rules}}
	for _, n := range s.Namespaces {
		named := slices.ContainsFunc(n.Names, func(pattern Pattern) bool { return pattern.Match(namespace) })
		if named || n.Selector != nil && namespaceLabels != nil && n.Selector.Matches(labels.Set(namespaceLabels)) {
			scope.layers = append(scope.layers, n.Rules)
			if n.Mode != "" {
				scope.Mode = n.Mode
			}
		}
	}
	return scope
}

// Rule returns a rule's settings. A later entry overrides an earlier one, field by field and param by param.
func (s Scope) Rule(id string) Rule {
	var merged Rule
	for _, layer := range s.layers {
		merged = merged.Under(layer[id])
	}
	return merged
}

// Trusts reports whether trustedUsers lists the user.
func (s *Settings) Trusts(user string) bool {
	return slices.ContainsFunc(s.TrustedUsers, func(pattern Pattern) bool { return pattern.Match(user) })
}
