package policy

import (
	"bytes"
	"embed"
	"path"
	"slices"
	"strings"
	"sync"
)

// take removes the sources under a folder, and returns them.
func (s Sources) take(folder string) Sources {
	taken := Sources{}
	for name, text := range s {
		if strings.HasPrefix(name, folder) {
			taken[name] = text
			delete(s, name)
		}
	}
	return taken
}

// addDeferred adds the rules that predict upstream. Each is long and for a few kinds, so it is compiled when it first
// runs, with the helpers that it imports. They use neither the library nor the facts.
func (s *Set) addDeferred(sources Sources) error {
	headers := Sources{}
	for name, text := range sources {
		if path.Base(name) == "rule.rego" {
			line := bytes.Index(text, []byte("\npackage ")) + 1
			headers[name] = text[:line+bytes.IndexByte(text[line:], '\n')]
		}
	}
	modules, err := headers.Parse()
	if err != nil {
		return err
	}
	rules, err := readRules(modules, false)
	if err != nil {
		return err
	}
	for _, r := range rules {
		r.set, r.Reads = s, Reads{Parts: Parts{Fields: Upstream}, AnyField: true}
		compiled := *r
		r.deferred = sync.OnceValues(func() (*Rule, error) {
			own := Sources{}
			own.addWithImports(r.File, sources)
			modules, err := own.Parse()
			if err == nil {
				_, err = newSet(embed.FS{}, []*Rule{&compiled}, modules)
			}
			return &compiled, err
		})
	}
	s.Rules = append(s.Rules, rules...)
	slices.SortFunc(s.Rules, func(a, b *Rule) int { return strings.Compare(a.ID, b.ID) })
	return nil
}

// addWithImports adds a module of the sources, and the helpers that it needs. data.upstream.NAME is upstream/NAME.rego.
func (s Sources) addWithImports(name string, sources Sources) {
	s[name] = sources[name]
	for line := range strings.Lines(string(s[name])) {
		if helper, imported := strings.CutPrefix(strings.TrimSpace(line), "import data.upstream."); imported {
			s.addWithImports("upstream/"+helper+".rego", sources)
		}
	}
}
