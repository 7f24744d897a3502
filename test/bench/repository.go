package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
)

// change measures check --base with one cluster of a fleet changed, against conftest on the whole fleet.
func (b *bench) change(size int, conftest, rules string) error {
	f := fleet{size: size}
	dir, err := f.write(b.dir)
	for _, arguments := range []string{"init --quiet", "add --all", "-c user.name=bench -c user.email=bench@example.com commit --quiet --message=fleet"} {
		if err == nil {
			err = new(runs).add("git", append([]string{"-C", dir}, strings.Fields(arguments)...)...)
		}
	}
	if err == nil {
		scaled := strings.Replace(f.manifest(size/2), "\n  replicas: 3\n", "\n  replicas: 5\n", 1)
		err = os.WriteFile(filepath.Join(dir, fmt.Sprint(size/2, ".yaml")), []byte(scaled), 0o600)
	}
	var ours, theirs runs
	for i := 0; i < b.rounds && err == nil; i++ {
		err = errors.Join(ours.add(b.binary, "check", dir, "--base", "HEAD"), theirs.add(conftest, "test", "--combine", "--policy", rules, "--ignore", `\.git`, dir))
	}
	if err != nil {
		return err
	}
	printTable("check --base, with one cluster changed", []string{checkHeading, ours.row("capz-guard", size), theirs.row("conftest", size)})
	b.targets = append(b.targets, target{fmt.Sprintf("check --base of 1 in %d: time, to conftest's", size), ratio(ours.time(), theirs.time()), 0.33, size >= 1000})
	return nil
}

// overlays measures a repository with a kustomize overlay for each cluster. The rival builds each and pipes it to conftest, on every core.
func (b *bench) overlays(size int, conftest, rules string) error {
	kustomize, _ := exec.LookPath("kustomize")
	if kustomize == "" {
		fmt.Println("kustomize is not on PATH, so overlays are not measured")
		return nil
	}
	dir, err := writeOverlays(b.dir, size)
	var ours, theirs runs
	if err == nil { // once, as the rival takes minutes
		script := fmt.Sprintf(`ls -d "$0"/overlays/* | xargs -P %d -I {} sh -c '"$1" build "$0" | "$2" test --combine --policy "$3" -' {} "$@"`, runtime.NumCPU())
		err = errors.Join(ours.add(b.binary, "check", dir), theirs.add("sh", "-c", script, dir, kustomize, conftest, rules))
	}
	if err == nil {
		printTable("check of kustomize overlays", []string{checkHeading, ours.row("capz-guard", size), theirs.row("kustomize | conftest", size)})
		fmt.Printf("time, to the rival's: %.2f\n", ratio(ours.time(), theirs.time()))
	}
	return err
}

// writeOverlays makes one base, and overlays that each give it a namespace, a subscription and a size.
func writeOverlays(parent string, size int) (string, error) {
	dir, err := os.MkdirTemp(parent, "overlays-")
	write := func(name, text string) {
		if err == nil {
			err = errors.Join(os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700), os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
		}
	}
	write("base/kustomization.yaml", "resources: [cluster.yaml]\n")
	write("base/cluster.yaml", fleet{size: 1}.manifest(0))
	for i := range size {
		write(fmt.Sprintf("overlays/%d/kustomization.yaml", i), fmt.Sprintf(`namespace: team-%d
resources: [../../base]
patches:
- target: {kind: AzureCluster}
  patch: '[{"op": "add", "path": "/spec/resourceGroup", "value": "team-%[1]d"}]'
- target: {kind: MachineDeployment}
  patch: '[{"op": "replace", "path": "/spec/replicas", "value": %[2]d}]'
`, i, 2+i%7))
	}
	return dir, err
}
