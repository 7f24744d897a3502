package policy

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
	"golang.org/x/sync/errgroup"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Sources holds the text of Rego modules and of their data, by file name.
type Sources map[string][]byte

// ReadSources reads the Rego and data files under a folder, tests included, and names them with the prefix.
func ReadSources(files fs.FS, prefix string) (Sources, error) {
	found := map[string][]byte{}
	err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case name != "." && entry.IsDir() && strings.HasPrefix(entry.Name(), "."): // a mounted ConfigMap holds each file twice
			return fs.SkipDir
		case entry.IsDir() || path.Ext(name) != ".rego" && !isData(name):
			return nil
		}
		found[name], err = fs.ReadFile(files, name)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("reading the policies in %s: %w", prefix, err)
	}
	return Collect(prefix, found)
}

// Glob reads the files whose names match one of the patterns.
func Glob(files fs.FS, patterns ...string) Sources {
	sources := Sources{}
	for _, pattern := range patterns {
		names, _ := fs.Glob(files, pattern)
		for _, name := range names {
			sources[name], _ = fs.ReadFile(files, name)
		}
	}
	return sources
}

// WithoutTests returns the sources less their test files.
func (s Sources) WithoutTests() Sources {
	kept := maps.Clone(s)
	maps.DeleteFunc(kept, func(name string, _ []byte) bool { return IsTest(name) })
	return kept
}

// Modules returns the names of the Rego files, in order.
func (s Sources) Modules() []string { return slices.DeleteFunc(slices.Sorted(maps.Keys(s)), isData) }

// Parse parses every module, on all cores.
func (s Sources) Parse() (map[string]*ast.Module, error) {
	names := s.Modules()
	parsed, errs := make([]*ast.Module, len(names)), make([]error, len(names))
	options := ast.ParserOptions{ProcessAnnotation: true, Capabilities: Sandbox()}
	var group errgroup.Group
	for i, name := range names {
		group.Go(func() error {
			text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), s[name])
			if err == nil {
				parsed[i], err = ast.ParseModuleWithOpts(name, string(text), options)
			}
			errs[i] = Explain(err)
			return nil
		})
	}
	_ = group.Wait()
	modules := make(map[string]*ast.Module, len(names))
	for i, name := range names {
		modules[name] = parsed[i]
	}
	return modules, errors.Join(errs...)
}
