package redact

import "go.yaml.in/yaml/v3"

// Nodes returns the keys and scalars of a YAML document that may not be shown. Those of an anchor are
// among them wherever it stands, if a hidden field uses it.
func Nodes(root *yaml.Node) map[*yaml.Node]bool {
	w := nodeWalk{hidden: map[*yaml.Node]bool{}, followed: map[aliasAt]bool{}}
	w.visit(root, open)
	return w.hidden
}

type nodeWalk struct {
	hidden map[*yaml.Node]bool
	// followed keeps anchors that use each other from being walked again and again.
	followed map[aliasAt]bool
}

type aliasAt struct {
	anchor *yaml.Node
	level  level
}

func (w nodeWalk) visit(node *yaml.Node, l level) {
	switch node.Kind {
	case yaml.MappingNode:
		w.mapping(node, l)
	case yaml.SequenceNode, yaml.DocumentNode:
		for _, item := range node.Content {
			w.visit(item, l)
		}
	case yaml.AliasNode:
		if at := (aliasAt{node.Alias, l}); !w.followed[at] {
			w.followed[at] = true
			w.visit(node.Alias, l)
		}
	case yaml.ScalarNode:
		if l.hidden() && !bareVariable.MatchString(node.Value) || login.MatchString(node.Value) {
			w.hidden[node] = true
		}
	}
}

func (w nodeWalk) mapping(node *yaml.Node, l level) {
	sibling := func(key string) string {
		for i := 0; i+1 < len(node.Content); i += 2 {
			if node.Content[i].Value == key {
				return node.Content[i+1].Value
			}
		}
		return ""
	}
	for i := 0; i+1 < len(node.Content); i += 2 {
		key, value := node.Content[i], node.Content[i+1]
		// A value in braces, {like-this}, is read as a key that has none.
		if l == closed || l.hidesKey(key.Value) || key.Kind != yaml.ScalarNode || value.Tag == "!!null" {
			w.visit(key, l)
		}
		w.visit(value, l.enter(key.Value, sibling))
	}
}
