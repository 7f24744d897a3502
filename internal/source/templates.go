package source

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
	"github.com/capz-guard/capz-guard/internal/manifest"
	"github.com/capz-guard/capz-guard/internal/schema"
)

var (
	variable = regexp.MustCompile(`\$\{[^}]*\}|\$[A-Z_][A-Z0-9_]+`)
	action   = regexp.MustCompile(`\{\{.*?\}\}`)
)

// IsTemplate reports whether the objects of one file or overlay wait for their variables. One or two variables in a
// cluster that is otherwise filled in were forgotten.
func IsTemplate(name string, objects []map[string]any) bool {
	ours := only(objects, isClusterAPI)
	if len(ours) == 0 {
		return hasBlanks(name, only(objects, isRelease), variable)
	}
	return hasBlanks(name, ours, variable)
}

func only(objects []map[string]any, wanted func(map[string]any) bool) []map[string]any {
	return slices.DeleteFunc(slices.Clone(objects), func(object map[string]any) bool { return !wanted(object) })
}

func kindOf(object map[string]any) *schema.Kind {
	return schema.Lookup(fieldpath.Text(object, "apiVersion"), fieldpath.Text(object, "kind"))
}

func isClusterAPI(object map[string]any) bool {
	return kindOf(object) != nil && kindOf(object).ClusterAPI()
}

// isRelease reports whether an object has Flux or Argo CD render others.
func isRelease(object map[string]any) bool {
	return kindOf(object) == schema.FluxHelmRelease || kindOf(object) == schema.FluxKustomization ||
		strings.HasPrefix(fieldpath.Text(object, "apiVersion"), "argoproj.io/") && strings.HasPrefix(fieldpath.Text(object, "kind"), "Application")
}

func hasBlanks(name string, objects []map[string]any, blank *regexp.Regexp) bool {
	blanks := map[string]bool{}
	var hasCluster, inName bool
	for _, object := range objects {
		kind := kindOf(object)
		open := blank.MatchString(fieldpath.Text(object, "metadata", "name"))
		if open && kind == schema.Cluster {
			return true
		}
		hasCluster, inName = hasCluster || kind == schema.Cluster, inName || open
		fieldpath.Walk(object, func(path fieldpath.Path, value any) {
			if text, _ := value.(string); strings.ContainsAny(text, "${") && !strings.Contains(text, "\n") && !slices.ContainsFunc(path, isExpandedLater) {
				for _, match := range blank.FindAllString(text, -1) {
					blanks[match] = true
				}
			}
		})
	}
	enough := 2
	if hasCluster {
		enough++
	}
	if strings.Contains(strings.ToLower(name), "template") {
		enough--
	}
	return len(blanks) >= enough || inName && !hasCluster
}

// isExpandedLater reports whether a field holds text for a shell, cloud-init or a controller's own templates.
func isExpandedLater(field any) bool {
	switch field {
	case "annotations", "kubeadmConfigSpec", "files", "bootCommands", "preKubeadmCommands", "postKubeadmCommands",
		"preRKE2Commands", "postRKE2Commands", "initConfiguration", "joinConfiguration", "agentConfig", "vmExtensions", "operatorSpec",
		"patches", "valuesTemplate", "naming", "namingStrategy", "machineNaming", "machineNamingStrategy":
		return true
	}
	return false
}

var (
	helmAction = regexp.MustCompile(`\{\{[^}]*(\.Values\b|\.Release\.|\.Chart\.|\.Capabilities\.|\b(include|template) ")`)
	yttCode    = regexp.MustCompile(`(?m)^\s*#@( *(load|if|for|def)\b|overlay/|data/)|[:-] +#@ `)
	blockStart = regexp.MustCompile(`(^|[:-] +)[|>][-+0-9]*\s*(#.*)?$`)
	// lateAction matches what cloud-init or Cluster API expands. Without its quotes it is a mistake, and no sign of a template.
	lateAction = regexp.MustCompile(`\{\{ *(ds|v1)\.|^[ -]*(template|enabledIf|valuesTemplate): `)
	quoted     = regexp.MustCompile(`"[^"]*"|'[^']*'|(^|\s)#.*`)
	openAction = regexp.MustCompile(`(^|[^$])\{\{|\{%`)
)

// TemplateLanguage names the language in which a file is a template that is not YAML until it is rendered, or returns "".
func TemplateLanguage(f File, documents []*manifest.Document, errs []*manifest.Error) string {
	if f.InFolder && bytes.Contains(f.Text, []byte("#@")) && yttCode.Match(f.Text) {
		return "ytt"
	}
	if !bytes.Contains(f.Text, []byte("{{")) && !bytes.Contains(f.Text, []byte("{%")) {
		return ""
	}
	var objects []map[string]any
	for _, d := range documents {
		if objects = append(objects, d.Object); helmAction.MatchString(fieldpath.Text(d.Object, "metadata", "name")) {
			return "Helm"
		}
	}
	broken := slices.ContainsFunc(errs, func(e *manifest.Error) bool { return hasBareAction(e.Text) })
	switch {
	case broken && helmAction.Match(f.Text):
		return "Helm"
	case f.InFolder && (broken || !bytes.Contains(f.Text, []byte("${{")) && hasBlanks(f.Name, only(objects, isClusterAPI), action)):
		return "Jinja or Go"
	}
	return ""
}

// hasBareAction looks for an action where YAML's own structure is. In a block or between quotes it is only text.
func hasBareAction(text []byte) bool {
	const noBlock = 1 << 30
	block := noBlock // the indentation of the line that starts one
	for line := range bytes.Lines(text) {
		depth := len(line) - len(bytes.TrimLeft(line, " "))
		if depth > block || len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		if !lateAction.Match(line) && openAction.Match(quoted.ReplaceAll(line, nil)) {
			return true
		}
		if block = noBlock; blockStart.Match(bytes.TrimSpace(line)) {
			block = depth
		}
	}
	return false
}
