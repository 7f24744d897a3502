// Package causes embeds the Rego of diagnose: the causes, their library, and the verdict that weighs their findings.
//
// A cause is one folder, <cause-id>, with cause.rego, cause_test.rego and bad.yaml.
package causes

import (
	"embed"
	"io/fs"
)

//go:embed */*
var files embed.FS

// FS returns the embedded files.
func FS() fs.FS { return files }
