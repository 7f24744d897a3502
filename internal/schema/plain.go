package schema

import (
	"math"
	"regexp"
	"slices"
	"sync"
	"unicode/utf8"

	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
)

// outline is a schema in the form in which it is quick to see that a value is plainly valid. Nearly every value is,
// and Kubernetes' validator, which has the say on all others, takes ten times as long to find that out.
type outline struct {
	*structural.Structural
	limits structural.ValueValidation
	// rare is set where the schema has a keyword that only that validator knows.
	rare    bool
	fields  map[string]func() *outline
	element func() *outline
	pattern func() (*regexp.Regexp, error)
}

func lazyOutline(s *structural.Structural) func() *outline {
	return sync.OnceValue(func() *outline {
		o := &outline{Structural: s, fields: make(map[string]func() *outline, len(s.Properties))}
		if s.ValueValidation != nil {
			o.limits = *s.ValueValidation
		}
		v := &o.limits
		o.rare = v.ExclusiveMaximum || v.ExclusiveMinimum || v.UniqueItems || v.MultipleOf != nil || v.Not != nil ||
			len(v.AllOf)+len(v.AnyOf)+len(v.OneOf) > 0 || !slices.Contains([]string{"", "int32", "int64"}, v.Format)
		o.pattern = sync.OnceValues(func() (*regexp.Regexp, error) { return regexp.Compile(v.Pattern) })
		for name := range s.Properties {
			o.fields[name] = sync.OnceValue(func() *outline { return lazyOutline(new(s.Properties[name]))() })
		}
		if s.Items != nil {
			o.element = lazyOutline(s.Items)
		} else if s.AdditionalProperties != nil && s.AdditionalProperties.Structural != nil {
			o.element = lazyOutline(s.AdditionalProperties.Structural)
		}
		return o
	})
}

func within(n int, least, most *int64) bool {
	return (least == nil || int64(n) >= *least) && (most == nil || int64(n) <= *most)
}

// accepts reports whether a value is sure to be valid, and to have no unknown field.
func (o *outline) accepts(value any) bool {
	v := &o.limits
	if o.rare || len(v.Enum) > 0 && !slices.ContainsFunc(v.Enum, func(allowed structural.JSON) bool {
		text, isText := value.(string)
		return isText && allowed.Object == text
	}) {
		return false
	}
	switch value := value.(type) {
	case string:
		if o.Type != "string" || v.Format != "" || !within(utf8.RuneCountInString(value), v.MinLength, v.MaxLength) {
			return false
		}
		if v.Pattern == "" {
			return true
		}
		pattern, err := o.pattern()
		return err == nil && pattern.MatchString(value)
	case bool:
		return o.Type == "boolean"
	case int64:
		n := float64(value)
		return o.Type == "integer" && math.Abs(n) <= math.MaxInt32 && (v.Minimum == nil || n >= *v.Minimum) && (v.Maximum == nil || n <= *v.Maximum)
	case []any:
		return o.Type == "array" && o.element != nil && within(len(value), v.MinItems, v.MaxItems) &&
			!slices.ContainsFunc(value, func(item any) bool { return !o.element().accepts(item) })
	case map[string]any:
		return o.Type == "object" && within(len(value), v.MinProperties, v.MaxProperties) && o.acceptsFields(value)
	}
	return false
}

func (o *outline) acceptsFields(fields map[string]any) bool {
	for name, value := range fields {
		field := o.fields[name]
		if field == nil {
			field = o.element
		}
		if field == nil && !o.XPreserveUnknownFields || field != nil && !field().accepts(value) {
			return false
		}
	}
	return !slices.ContainsFunc(o.limits.Required, func(name string) bool { return fields[name] == nil })
}
