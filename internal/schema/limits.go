package schema

import (
	"fmt"
	"regexp"
	"strings"

	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	openapierrors "k8s.io/kube-openapi/pkg/validation/errors"
)

// brokenLimit words the limit that a value of the right type breaks, and how to meet it.
func brokenLimit(failure *openapierrors.Validation, limits *structural.ValueValidation, value any) (limit, suggestion string) {
	_, limit, _ = strings.Cut(failure.Error(), " in body ")
	if limit == "" {
		limit = "is refused: " + strings.TrimPrefix(failure.Error(), failure.Name+" ")
	}
	limit = strings.NewReplacer("should", "must", "chars", "characters", "properties", "fields").Replace(limit)
	switch code := failure.Code(); {
	case limits == nil:
	case code == openapierrors.PatternFailCode:
		return limit, formOf(limits.Pattern, fmt.Sprint(value))
	case code == openapierrors.TooLongFailCode:
		return limit, "shorten it"
	case code == openapierrors.TooShortFailCode:
		return limit, "write it in full"
	case code == openapierrors.MaxFailCode:
		return limit, "lower it"
	case code == openapierrors.MinFailCode:
		return limit, "raise it, or leave the field out if it is optional"
	case code == openapierrors.MaxItemsFailCode, code == openapierrors.TooManyPropertiesCode:
		return limit, "remove entries"
	case code == openapierrors.MinItemsFailCode, code == openapierrors.TooFewPropertiesCode:
		return limit, "add entries"
	}
	return limit, "correct the value"
}

func isEmpty(value any) bool {
	switch v := value.(type) {
	case []any:
		return len(v) == 0
	case map[string]any:
		return len(v) == 0
	}
	return value == ""
}

const letterAtEnds = ", with a letter or digit at each end"

// forms puts the patterns of the schemas into words. A pattern has the first form whose probe it accepts, so wider ones come first.
var forms = []struct{ probe, words string }{
	{"A a", "use lower-case letters and digits"},
	{"/subscriptions/a/resourceGroups/b", "write a whole Azure resource ID: /subscriptions/ID/resourceGroups/GROUP/providers/PROVIDER/TYPE/NAME"},
	{"a.b/C_d", "after an optional domain and '/', use letters, digits, '-', '_' and '.'" + letterAtEnds},
	{"a.b/v1", "write the group and the version, such as infrastructure.cluster.x-k8s.io/v1beta1"},
	{"A_b.c", "use letters, digits, '-', '_' and '.'" + letterAtEnds},
	{"0A_b", "use at most 63 letters, digits, '-' and '_'" + letterAtEnds},
	{"A_b", "use letters, digits, '-' and '_', with a letter first"},
	{"a.b", "use lower-case letters, digits, '-' and '.'" + letterAtEnds},
	{"A-b", "use letters, digits and '-', with a letter first"},
	{"a-b", "use lower-case letters, digits and '-'" + letterAtEnds},
	{"ab", "use at most 12 lower-case letters and digits, with a letter first"},
	{"1Gi", "write a quantity, such as 2, 0.5 or 4Gi"},
	{"10m", "write whole minutes, such as 10m"},
	{"10s", "write whole seconds, such as 10s"},
	{"10", "write a whole number, with no unit"},
	{"1", `write "1", "2" or "3"`},
	{"[1-2]", `write a range in brackets and quotes, such as "[1-3]"`},
	{"10.0.0.0/16", "write an IPv4 range, such as 10.0.0.0/16"},
	{"10.0.0.1", "write an IPv4 address, such as 10.0.0.10"},
	{"00000000-0000-0000-0000-000000000000", "write a GUID, not a name"},
	{"https://a", "write an address that starts with https://"},
	{"10:00", `write hours and minutes, such as "03:30"`},
	{"+10:00", `write a sign, hours and minutes, such as "+01:00"`},
}

var groupAndVersion = regexp.MustCompile(`^([a-z0-9.-]+)/v\d\w*$`)

func formOf(pattern, value string) string {
	accepts := func(text string) bool { matched, _ := regexp.MatchString(pattern, text); return matched }
	if parts := groupAndVersion.FindStringSubmatch(value); parts != nil && accepts(parts[1]) {
		return "write the group alone, with no version"
	}
	for _, form := range forms {
		if accepts(form.probe) {
			return form.words
		}
	}
	return "write a value that matches the pattern"
}
