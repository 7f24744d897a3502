package manifest

import (
	"bytes"
	"sort"
	"sync"

	"go.yaml.in/yaml/v3"

	"github.com/capz-guard/capz-guard/internal/redact"
)

// NewSource returns the source of a file's text, for Shown. It parses nothing yet.
func NewSource(name string, text []byte, o Options) *Source {
	s := newSource(name, text)
	s.variables = newVariables(text, o)
	return s
}

// span is the range [start, end) of a file's text.
type span struct{ start, end int }

// screened is one document, with the spans of it that may hold a credential, in order.
type screened struct {
	span
	hidden func() []span
}

func (s *Source) screen() []screened {
	parts, _ := s.split()
	documents := make([]screened, len(parts))
	for i, p := range parts {
		documents[i] = screened{span{p.start, p.end}, sync.OnceValue(p.hiddenSpans)}
	}
	return documents
}

// Shown returns a line as output may have it: cut where a credential may start. It reports whether the line is whole.
func (s *Source) Shown(line int) (text string, whole bool) {
	written := s.Line(line)
	if len(written) == 0 {
		return "", true
	}
	start := s.lineStarts()[line-1]
	end := start + len(written)
	documents := s.screened()
	for _, d := range documents[sort.Search(len(documents), func(i int) bool { return documents[i].end > start }):] {
		if d.start >= end {
			break
		}
		for _, h := range d.hidden() {
			if from, to := max(h.start, start), min(h.end, end); from < to && len(bytes.TrimSpace(s.Text[from:to])) > 0 {
				return string(s.Text[start:from]) + redact.Mark, false
			}
		}
	}
	return string(written), true
}

// hiddenSpans reach from the line after the last node that is shown to the next such node, and so take in
// a command that has been commented out. Of a document that cannot be read, nothing is known to be safe.
func (p *part) hiddenSpans() []span {
	t, problems := parseTree(p.text(), p.json, p.source.variables)
	if len(problems) > 0 {
		return []span{{p.start, p.end}}
	}
	if t.Root == nil {
		return nil
	}
	text, hidden := p.text(), redact.Nodes(t.Root)
	var spans []span
	lastShown, hiding := t.Root, false
	eachLeaf(t.Root, func(leaf *yaml.Node) {
		switch {
		case hidden[leaf] && !hiding:
			from, to := t.offset(lastShown), t.offset(leaf)
			if i := bytes.IndexByte(text[min(from, to):to], '\n'); i >= 0 {
				to = from + i
			}
			spans = append(spans, span{p.start + to, p.end})
		case !hidden[leaf] && hiding:
			spans[len(spans)-1].end = p.start + len(bytes.TrimRight(text[:t.offset(leaf)], " \t-{"))
		}
		if hiding = hidden[leaf]; !hiding {
			lastShown = leaf
		}
	})
	return spans
}

// eachLeaf visits the keys, scalars and aliases that are written out, in order.
func eachLeaf(node *yaml.Node, visit func(*yaml.Node)) {
	if node.Kind == yaml.AliasNode || node.Kind == yaml.ScalarNode && node.Value != "" {
		visit(node)
	}
	for _, child := range node.Content {
		eachLeaf(child, visit)
	}
}
