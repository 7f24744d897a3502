package settings

import (
	"strings"

	"github.com/gobwas/glob"
	"go.yaml.in/yaml/v3"
)

// Pattern is a name in which `*` stands for any run of characters.
type Pattern struct {
	text     string
	compiled *glob.Pattern
}

// UnmarshalYAML compiles the pattern. Every character but `*` stands for itself.
func (p *Pattern) UnmarshalYAML(node *yaml.Node) (err error) {
	if err = node.Decode(&p.text); err == nil && strings.Contains(p.text, "*") {
		parts := strings.Split(p.text, "*")
		for i, part := range parts {
			parts[i] = glob.QuoteMeta(part)
		}
		p.compiled, err = glob.Compile(strings.Join(parts, "*"))
	}
	return err
}

// String returns the pattern as it was written.
func (p Pattern) String() string { return p.text }

// Wild reports whether the pattern holds a `*`.
func (p Pattern) Wild() bool { return p.compiled != nil }

// Match reports whether the value fits.
func (p Pattern) Match(value string) bool {
	return p.text == value || p.Wild() && p.compiled.Match(value)
}
