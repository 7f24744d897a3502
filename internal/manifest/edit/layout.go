package edit

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
	"github.com/capz-guard/capz-guard/internal/manifest"
)

// layout finds where nodes start and end, which the parser does not tell. Its offsets are into the
// text after substitution. Where it errs, the check of the edited text refuses the edit.
type layout struct{ *manifest.Tree }

// entry is a key and its value, or a list item.
type entry struct {
	parent *yaml.Node
	// index counts entries. It is -1 for a key that the mapping does not spell out.
	index int
	// anchored is set when an anchor stands on the way to the value, or on it.
	anchored bool
}

func (e entry) count() int {
	if e.parent.Kind == yaml.MappingNode {
		return len(e.parent.Content) / 2
	}
	return len(e.parent.Content)
}

func (e entry) sibling(index int) entry { return entry{parent: e.parent, index: index} }

func (e entry) key() *yaml.Node {
	if e.parent.Kind == yaml.MappingNode {
		return e.parent.Content[2*e.index]
	}
	return nil
}

func (e entry) value() *yaml.Node {
	if e.parent.Kind == yaml.MappingNode {
		return e.parent.Content[2*e.index+1]
	}
	return e.parent.Content[e.index]
}

// locate finds the entry for p, whose parent must have a value.
func (l layout) locate(p fieldpath.Path) (entry, error) {
	var at entry
	node := l.Root
	for _, segment := range p {
		if node == nil || node.Kind == yaml.AliasNode {
			return at, errShared
		}
		at = entry{parent: node, index: -1, anchored: at.anchored || node.Anchor != ""}
		if index, isIndex := segment.(int); isIndex {
			at.index = index
		} else if key, _ := manifest.FindKey(node, segment.(string)); slices.Contains(node.Content, key) {
			at.index = slices.Index(node.Content, key) / 2
		}
		node = nil
		if at.index >= 0 && at.index < at.count() {
			node = at.value()
			at.anchored = at.anchored || node.Anchor != ""
		}
	}
	return at, nil
}

func (l layout) isFlow(node *yaml.Node) bool { return l.JSON || node.Style&yaml.FlowStyle != 0 }

var (
	blank        = regexp.MustCompile(`^(?:\s|#.*)*`)
	punctuation  = regexp.MustCompile(`^(?:[\s,:]|#.*)*`)
	property     = regexp.MustCompile(`^(?:\s|#.*)*[&!][^\s,\]}]*`)
	doubleQuoted = regexp.MustCompile(`(?s)^"(?:[^"\\]|\\.)*"`)
	singleQuoted = regexp.MustCompile(`^'(?:[^']|'')*'`)
	restOfLine   = regexp.MustCompile(`^[^\r\n]*`)
	lineEnding   = regexp.MustCompile(`^(?:\r\n|[\r\n])?`)
	spaces       = regexp.MustCompile(`^[ \t]*`)
	whitespace   = regexp.MustCompile(`^\s*`)
	jsonLiteral  = regexp.MustCompile(`^[^\s,\]}]*`)
)

// skip returns the offset after a pattern's match there.
func (l layout) skip(pattern *regexp.Regexp, offset int) int {
	return offset + len(pattern.Find(l.Text[offset:]))
}

func (l layout) has(offset int, c byte) bool { return offset < len(l.Text) && l.Text[offset] == c }

// pastProperties is where the anchor and tag of a node end.
func (l layout) pastProperties(node *yaml.Node) int {
	offset := l.Start(node)
	if node.Anchor != "" {
		offset = l.skip(property, offset)
	}
	if node.Style&yaml.TaggedStyle != 0 {
		offset = l.skip(property, offset)
	}
	return offset
}

// isAbsent reports whether nothing is written for a value, as in "key:".
func (l layout) isAbsent(node *yaml.Node) bool {
	return !l.JSON && node.Kind == yaml.ScalarNode && node.Style&^yaml.TaggedStyle == 0 && node.Value == ""
}

// content is where a node starts, without its anchor and tag.
func (l layout) content(node *yaml.Node) int {
	if l.isAbsent(node) {
		return l.pastProperties(node)
	}
	return l.skip(blank, l.pastProperties(node))
}

func (l layout) end(node *yaml.Node) int {
	offset := l.content(node)
	switch {
	case node.Kind == yaml.AliasNode:
		return min(offset+len("*")+len(node.Value), len(l.Text))
	case node.Kind != yaml.ScalarNode:
		last := min(offset+1, len(l.Text))
		if len(node.Content) > 0 {
			last = l.end(node.Content[len(node.Content)-1])
		}
		if l.isFlow(node) && (l.has(offset, '{') || l.has(offset, '[')) {
			return min(l.skip(punctuation, last)+1, len(l.Text))
		}
		return last
	case node.Style&yaml.DoubleQuotedStyle != 0:
		return l.skip(doubleQuoted, offset)
	case node.Style&yaml.SingleQuotedStyle != 0:
		return l.skip(singleQuoted, offset)
	case l.JSON:
		return l.skip(jsonLiteral, offset)
	case node.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0:
		offset = l.skip(restOfLine, l.pastWords(l.skip(restOfLine, offset), node.Value))
		// Empty lines that "|+" keeps are part of the value.
		for kept := node.Value; strings.HasSuffix(kept, "\n\n"); kept = kept[:len(kept)-1] {
			offset = l.skip(restOfLine, l.skip(lineEnding, offset))
		}
		return offset
	default:
		return l.pastWords(offset, node.Value)
	}
}

// pastWords passes an unquoted value, whose text differs from it in white space only.
func (l layout) pastWords(offset int, value string) int {
	for _, word := range strings.Fields(value) {
		offset = len(l.Text) - len(bytes.TrimLeftFunc(l.Text[offset:], unicode.IsSpace))
		for range word {
			_, size := utf8.DecodeRune(l.Text[offset:])
			offset += size
		}
	}
	return offset
}

// entryStart is where the key or the dash of an entry stands.
func (l layout) entryStart(e entry) int {
	switch {
	case e.key() != nil:
		return l.Start(e.key())
	case l.isFlow(e.parent):
		return l.Start(e.value())
	case e.index == 0:
		return l.content(e.parent)
	default:
		return l.skip(blank, l.end(e.sibling(e.index-1).value()))
	}
}

// pastIndicator is the offset after the colon or the dash of an entry.
func (l layout) pastIndicator(e entry) int {
	offset := l.entryStart(e)
	if e.key() != nil {
		offset = l.skip(blank, l.end(e.key()))
	}
	return min(offset+1, len(l.Text))
}

// margin returns what stands before an offset on its line, and whether that is all blank.
func (l layout) margin(offset int) (string, bool) {
	before := l.Text[bytes.LastIndexAny(l.Text[:offset], "\r\n")+1 : offset]
	return string(before), len(bytes.TrimSpace(before)) == 0
}

// indent returns the white space that brings a new line to the column of an offset.
func (l layout) indent(offset int) string {
	before, isBlank := l.margin(offset)
	if isBlank {
		return before
	}
	return strings.Repeat(" ", utf8.RuneCountInString(before))
}

// substituted reports whether a splice would touch what a variable put there.
func (l layout) substituted(s splice) bool {
	return slices.ContainsFunc(l.Substitutions, func(span manifest.Substitution) bool {
		if span.Start == span.End && s.from < s.to {
			return s.from <= span.Start && span.End <= s.to
		}
		return s.from < span.End && span.Start < s.to
	})
}
