package manifest

import (
	"bytes"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
)

// Fragment is a YAML document that need not be an object, such as a patch or a chart's values.
type Fragment struct {
	// Document gives positions. Its Object is nil.
	*Document
	Value any
}

// ParseFragments reads every document of a text that is not empty, whatever it holds.
func ParseFragments(name string, text []byte) ([]Fragment, []*Error) {
	parts, errs := newSource(name, text).split()
	fragments, more := readFragments(parts)
	return fragments, append(errs, more...)
}

func readFragments(parts []*part) (fragments []Fragment, errs []*Error) {
	for _, p := range parts {
		if _, value := p.decode(p.source.variables); value != nil {
			fragments = append(fragments, Fragment{p.document(nil, nil, p.reparse), value})
		}
		errs = append(errs, p.errs...)
	}
	return fragments, errs
}

// Block reads the text at a path as YAML, with its positions in the file. Only a literal block ("|") has those,
// so anything else gives nothing.
func (d *Document) Block(p fieldpath.Path) []Fragment {
	t := d.tree() // It was parsed once, so it parses again.
	_, node, found := t.descend(d.Root.Child(p...))
	if !found || node.Style&yaml.LiteralStyle == 0 {
		return nil
	}
	text := d.Source.Text[d.Start+t.offset(node) : d.End]
	header, text, _ := bytes.Cut(text, []byte("\n"))
	start := d.Start + t.offset(node) + len(header) + 1

	var parts []*part
	end, left := start, strings.Count(strings.TrimSuffix(node.Value, "\n"), "\n")+1
	for line := range bytes.Lines(text) {
		if left--; left < 0 {
			break
		}
		if string(bytes.TrimSpace(line)) == "---" && strings.Contains("\n"+node.Value, "\n---") {
			parts, start = append(parts, &part{source: d.Source, start: start, end: end}), end+len(line)
		}
		end += len(line)
	}
	if len(text) > 0 {
		parts = append(parts, &part{source: d.Source, start: start, end: end})
	}
	fragments, _ := readFragments(parts) // Whoever reads the text itself reports its errors.
	for _, f := range fragments {
		f.Nested = true
	}
	return fragments
}
