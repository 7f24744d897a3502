package render

import (
	"bytes"
	"fmt"
	"path/filepath"
	"slices"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
)

// run is one call of kustomize. Its objects follow from what the file system told it, so they hold for another
// state of the repository that tells the same.
type run struct {
	// start is the folder and the text of its kustomization.
	start string
	// answers has a test for each question that was asked: whether another file system answers it alike.
	answers []func(filesys.FileSystem) bool
	// objects holds the JSON of each.
	objects [][]byte
}

func runsOf(roots []*Root) map[string][]*run {
	byStart, seen := map[string][]*run{}, map[*run]bool{}
	for _, root := range roots {
		for _, r := range root.runs {
			if !seen[r] {
				seen[r], byStart[r.start] = true, append(byStart[r.start], r)
			}
		}
	}
	return byStart
}

// runKustomize builds a folder, unless one of the earlier runs holds for it.
func runKustomize(files filesys.FileSystem, folder string, earlier map[string][]*run) (*run, error) {
	text, _ := files.ReadFile(filepath.Join(folder, konfig.DefaultKustomizationFileName())) // Kustomize says if it is missing.
	r := &run{start: folder + "\n" + string(text)}
	for _, other := range earlier[r.start] {
		if !slices.ContainsFunc(other.answers, func(alike func(filesys.FileSystem) bool) bool { return !alike(files) }) {
			return other, nil
		}
	}
	options := &krusty.Options{LoadRestrictions: types.LoadRestrictionsNone, PluginConfig: types.DisabledPluginConfig(), Reorder: krusty.ReorderOptionNone}
	resources, err := krusty.MakeKustomizer(options).Run(witness{files: files, run: r}, folder)
	if err != nil {
		return nil, err
	}
	for _, resource := range resources.Resources() {
		data, err := resource.MarshalJSON()
		if err != nil {
			return nil, fmt.Errorf("%s %s: %w", resource.GetKind(), resource.GetName(), err)
		}
		r.objects = append(r.objects, data)
	}
	return r, nil
}

// witness passes kustomize's questions on, and notes the answers.
type witness struct {
	// FileSystem is nil: kustomize calls only the methods below.
	filesys.FileSystem
	files filesys.FileSystem
	run   *run
}

func (w witness) ReadFile(path string) ([]byte, error) {
	data, err := w.files.ReadFile(path)
	w.run.answers = append(w.run.answers, func(other filesys.FileSystem) bool {
		theirs, theirErr := other.ReadFile(path)
		return (err == nil) == (theirErr == nil) && bytes.Equal(data, theirs)
	})
	return data, err
}

func (w witness) CleanedAbs(path string) (filesys.ConfirmedDir, string, error) {
	folder, name, err := w.files.CleanedAbs(path)
	w.run.answers = append(w.run.answers, func(other filesys.FileSystem) bool {
		theirFolder, theirName, _ := other.CleanedAbs(path) // Both are empty after an error.
		return folder == theirFolder && name == theirName
	})
	return folder, name, err
}

func (w witness) IsDir(path string) bool { return w.ask(filesys.FileSystem.IsDir, path) }

func (w witness) Exists(path string) bool { return w.ask(filesys.FileSystem.Exists, path) }

func (w witness) ask(question func(filesys.FileSystem, string) bool, path string) bool {
	answer := question(w.files, path)
	w.run.answers = append(w.run.answers, func(other filesys.FileSystem) bool { return question(other, path) == answer })
	return answer
}
