package settings

import (
	"cmp"
	"maps"
)

// Merge returns several files as one. Lists are joined, and of the rest a later file overrides what it sets:
// a rule field by field, and param by param.
func Merge(files ...*Settings) *Settings {
	if len(files) == 1 {
		return files[0]
	}
	merged := &Settings{Rules: map[string]Rule{}, files: files}
	for _, s := range files {
		merged.Mode, merged.RuleTimeout = cmp.Or(s.Mode, merged.Mode), cmp.Or(s.RuleTimeout, merged.RuleTimeout)
		merged.ExceptionHelp = cmp.Or(s.ExceptionHelp, merged.ExceptionHelp)
		merged.Azure.Timeout = cmp.Or(s.Azure.Timeout, merged.Azure.Timeout)
		merged.Azure.Subscriptions = append(merged.Azure.Subscriptions, s.Azure.Subscriptions...)
		merged.Namespaces = append(merged.Namespaces, s.Namespaces...)
		merged.Exceptions = append(merged.Exceptions, s.Exceptions...)
		merged.TrustedUsers = append(merged.TrustedUsers, s.TrustedUsers...)
		merged.Exclude = append(merged.Exclude, s.Exclude...)
		for id, rule := range s.Rules {
			merged.Rules[id] = merged.Rules[id].Under(rule)
		}
	}
	return merged
}

// Files returns the settings file by file, each of which can point at its lines.
func (s *Settings) Files() []*Settings {
	if len(s.files) == 0 {
		return []*Settings{s}
	}
	return s.files
}

// Under returns the rule's settings with later ones laid over them.
func (r Rule) Under(later Rule) Rule {
	r.Action, r.Strict = cmp.Or(later.Action, r.Action), cmp.Or(later.Strict, r.Strict)
	r.Link, r.ExceptionHelp = cmp.Or(later.Link, r.Link), cmp.Or(later.ExceptionHelp, r.ExceptionHelp)
	if r.Params == nil {
		r.Params = later.Params
	} else if later.Params != nil {
		r.Params = maps.Clone(r.Params)
		maps.Copy(r.Params, later.Params)
	}
	return r
}
