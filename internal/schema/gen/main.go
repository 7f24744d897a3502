// Command gen copies the CRD schemas of the known kinds out of the CAPZ, CAPI and ASO modules.
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	"github.com/capz-guard/capz-guard/internal/schema"
)

func main() {
	if err := write("crds"); err != nil {
		log.Fatal(err)
	}
}

func write(dir string) error {
	files, err := extract()
	if err != nil {
		return err
	}
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	if err := os.Mkdir(dir, 0o755); err != nil {
		return err
	}
	for name, data := range files {
		if err := os.WriteFile(filepath.Join(dir, name), data, 0o644); err != nil {
			return err
		}
	}
	return nil
}

// extract returns one file, Kind.version.json, for each served version.
func extract() (map[string][]byte, error) {
	modules, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}",
		"sigs.k8s.io/cluster-api", "sigs.k8s.io/cluster-api-provider-azure").Output()
	if err != nil {
		return nil, fmt.Errorf("locating the CAPI and CAPZ modules: %w", err)
	}
	files := map[string][]byte{}
	for module := range strings.Lines(string(modules)) {
		for _, provider := range []string{".", "bootstrap/kubeadm", "controlplane/kubeadm"} {
			for _, k := range schema.Kinds() {
				path := filepath.Join(strings.TrimSpace(module), provider, "config/crd/bases", k.Group+"_"+k.Resource+".yaml")
				if err := extractFile(path, k, files); err != nil && !os.IsNotExist(err) {
					return nil, fmt.Errorf("reading %s: %w", path, err)
				}
			}
		}
	}
	return files, extractASO(files)
}

func extractFile(path string, k *schema.Kind, files map[string][]byte) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var crd apiextensionsv1.CustomResourceDefinition
	if err := yaml.Unmarshal(data, &crd); err != nil {
		return err
	}
	for version, root := range schema.ServedSchemas(&crd) {
		trim(root)
		out, err := json.Marshal(root)
		if err != nil {
			return err
		}
		files[k.ID+"."+version+".json"] = append(out, '\n')
	}
	return nil
}

// trim drops what capz-guard never reads: descriptions.
func trim(s *apiextensionsv1.JSONSchemaProps) {
	s.Description = ""
	for name, child := range s.Properties {
		trim(&child)
		s.Properties[name] = child
	}
	if s.Items != nil {
		trim(s.Items.Schema)
	}
	if s.AdditionalProperties != nil && s.AdditionalProperties.Schema != nil {
		trim(s.AdditionalProperties.Schema)
	}
}
