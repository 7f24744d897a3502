package render

import (
	"regexp"
	"strings"
	"text/template"

	"github.com/Masterminds/sprig/v3"
	"github.com/gosimple/slug"
	"sigs.k8s.io/yaml"
)

// argoFunctions returns those that the Go templates of an ApplicationSet may call.
func argoFunctions() template.FuncMap {
	functions := sprig.TxtFuncMap()
	for _, name := range []string{"env", "expandenv", "getHostByName"} {
		delete(functions, name)
	}
	functions["normalize"], functions["slugify"] = normalize, slugify
	functions["fromYaml"], functions["fromYamlArray"] = fromYAML[map[string]any], fromYAML[[]any]
	functions["toYaml"] = func(value any) (string, error) {
		text, err := yaml.Marshal(value)
		return strings.TrimSuffix(string(text), "\n"), err
	}
	return functions
}

func fromYAML[T any](text string) (value T, err error) {
	err = yaml.Unmarshal([]byte(text), &value)
	return value, err
}

var notInName = regexp.MustCompile(`[^-a-z0-9.]`)

func normalize(name string) string {
	return strings.Trim(notInName.ReplaceAllString(strings.ToLower(name), "-"), "-.")
}

// slugify takes a name, after an optional length and whether to cut between words. A template turns a panic into its error.
func slugify(arguments ...any) string {
	libraries.Lock() // slug keeps its options in globals.
	defer libraries.Unlock()
	slug.MaxLength, slug.EnableSmartTruncate = 50, true
	if len(arguments) > 1 {
		slug.MaxLength = arguments[0].(int)
	}
	if len(arguments) > 2 {
		slug.EnableSmartTruncate = arguments[1].(bool)
	}
	return slug.Make(normalize(arguments[len(arguments)-1].(string)))
}
