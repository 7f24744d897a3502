package source

import (
	"encoding/json"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"
)

func kustomizationNames() []string {
	return []string{"kustomization.yaml", "kustomization.yml", "Kustomization"}
}

// IsKustomization reports whether kustomize would take a file of that name for a kustomization.
func IsKustomization(path string) bool {
	return slices.Contains(kustomizationNames(), filepath.Base(path))
}

// Kustomization holds the fields of a kustomization file that say which files it uses, and how.
type Kustomization struct {
	Resources, Bases, Components                    []string
	Patches, PatchesStrategicMerge, PatchesJSON6902 []Patch
	CommonLabels                                    map[string]string
	Labels                                          []LabelSet
}

// LabelSet is one entry of a kustomization's labels.
type LabelSet struct{ Pairs map[string]string }

// Target selects the objects of a patch. Kind and Name are regular expressions.
type Target struct{ Kind, Name, LabelSelector, AnnotationSelector string }

// Patch is one entry of a kustomization's patches.
type Patch struct {
	Path, Patch string
	Target      *Target
}

// UnmarshalJSON also takes the older form: a string that is either a path or a patch.
func (p *Patch) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, &p.Path) == nil {
		p.Patch = p.Path
		return nil
	}
	type fields Patch
	return json.Unmarshal(data, (*fields)(p))
}

// ParseKustomization reads what it can of a kustomization file.
func ParseKustomization(data []byte) Kustomization {
	var k Kustomization
	_ = yaml.Unmarshal(data, &k) // One that is part of the input has its errors reported there.
	return k
}

// nearbyFolders lists the folder of a file and the few above it, where a kustomization or a chart
// that owns the file would be.
func (f File) nearbyFolders() []string {
	folders := []string{filepath.Dir(f.Path)}
	for range 3 {
		folders = append(folders, filepath.Dir(folders[len(folders)-1]))
	}
	return folders
}

// kustomizePatches returns the absolute paths of the files that a kustomization, among or just
// above the given files, lists as patches or keeps in its "patches" folder, and none lists as resources.
func kustomizePatches(files []File) map[string]bool {
	patches, resources := map[string]bool{}, map[string]bool{}
	searched, kustomized := map[string]bool{}, map[string]bool{}
	read := func(folder string, data []byte) {
		k := ParseKustomization(data)
		kustomized[folder] = true
		for _, path := range k.Resources {
			resources[filepath.Join(folder, path)] = true
		}
		for _, patch := range slices.Concat(k.Patches, k.PatchesStrategicMerge, k.PatchesJSON6902) {
			patches[filepath.Join(folder, patch.Path)] = true
		}
	}
	for _, f := range files {
		if IsKustomization(f.Name) {
			folder := filepath.Dir(f.Path)
			searched[folder] = true
			read(folder, f.Text)
		}
	}
	for _, f := range files {
		for _, folder := range f.nearbyFolders() {
			if searched[folder] {
				continue
			}
			searched[folder] = true
			for _, name := range kustomizationNames() {
				if data, err := fs.ReadFile(f.tree.files, f.tree.fsName(filepath.Join(folder, name))); err == nil {
					read(folder, decode(data))
				}
			}
		}
	}
	for _, f := range files {
		path := f.Path
		if folder := filepath.Dir(path); filepath.Base(folder) == "patches" && kustomized[filepath.Dir(folder)] && !kustomized[folder] {
			patches[path] = true
		}
	}
	for path := range resources {
		delete(patches, path)
	}
	return patches
}

// hasPatchDirective reports whether a value is part of a strategic merge patch.
func hasPatchDirective(value any) bool {
	switch value := value.(type) {
	case map[string]any:
		for key, child := range value {
			if key == "$patch" || key == "$retainKeys" || strings.HasPrefix(key, "$setElementOrder/") || hasPatchDirective(child) {
				return true
			}
		}
	case []any:
		return slices.ContainsFunc(value, hasPatchDirective)
	}
	return false
}
