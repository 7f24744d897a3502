// Package policies embeds the built-in rules, the Rego library and the tables of facts.
//
// A rule is one folder, <category>/<rule-id>, with rule.rego, rule_test.rego, bad.yaml and good.yaml.
package policies

import (
	"embed"
	"io/fs"
)

//go:embed lib facts fixture upstream/*.rego */*/*
var files embed.FS

//go:embed compiled.txt
var compiled string

// Compiled returns the rules as `make generate` has compiled them.
func Compiled() string { return compiled }

// FS returns the embedded files.
func FS() fs.FS { return files }
