package policy

import (
	"encoding/json"
	"fmt"
	"hash/crc32"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/ir"

	"github.com/capz-guard/capz-guard/internal/regovm"
	"github.com/capz-guard/capz-guard/policies"
)

// The compiled rules are text: a line with the checksum of their sources, a line for each rule, an empty line, and the program.

// savedRule is a rule as that text holds it.
type savedRule struct {
	*Rule
	Path     string
	HasKeys  bool
	Literals string
	AnyField bool
	Inputs   []string
}

// Builtin returns the embedded rules, as they were compiled ahead. Where a rule has been edited since, it compiles them all.
func Builtin() (*Set, error) {
	checksum, rest, _ := strings.Cut(policies.Compiled(), "\n")
	if checksum != checksumOf(policies.FS()) {
		return Interpreted()
	}
	rules, program, _ := strings.Cut(rest, "\n\n")
	set := &Set{program: regovm.Load(program), interpreted: sync.OnceValues(Interpreted)}
	for line := range strings.Lines(rules) {
		saved := savedRule{Rule: &Rule{set: set}}
		if err := json.Unmarshal([]byte(line), &saved); err != nil {
			return nil, fmt.Errorf("reading the compiled rules: %w", err)
		}
		r := saved.Rule
		r.findings, r.Reads = documentAt(saved.Path+".findings"), Reads{Literals: strings.Fields(saved.Literals), AnyField: saved.AnyField}
		for _, input := range saved.Inputs {
			r.Reads.note(input)
		}
		if saved.HasKeys {
			r.fleetKeys = documentAt(saved.Path + ".fleet_keys")
		}
		set.Rules = append(set.Rules, r)
	}
	return set, nil
}

func checksumOf(tree fs.FS) string {
	sources, sum := Glob(tree, append(builtinPatterns(), factsPattern)...).WithoutTests(), uint32(0)
	for _, name := range slices.Sorted(maps.Keys(sources)) {
		sum = crc32.Update(crc32.Update(sum, crc32.IEEETable, []byte(name)), crc32.IEEETable, sources[name])
	}
	return fmt.Sprintf("Generated from policies/ by `make generate`, with the checksum %08x.", sum)
}

// Precompile returns the text from which Builtin loads the rules of a tree. plan runs OPA's planner, which the product does not hold.
func Precompile(tree fs.FS, plan func(modules map[string]*ast.Module, entrypoints []string) (*ir.Policy, error)) (string, error) {
	set, err := CheckBuiltin(tree)
	if err != nil {
		return "", err
	}
	text, entrypoints := checksumOf(tree)+"\n", []string{"lib"}
	for _, r := range set.Rules {
		line, err := json.Marshal(savedRule{r, r.path.String(), r.HasFleetKeys(), strings.Join(r.Reads.Literals, " "), r.Reads.AnyField, r.Reads.inputs})
		if err != nil {
			return "", err
		}
		folder, _ := r.path.Ptr() // its parts are strings
		text, entrypoints = text+string(line)+"\n", append(entrypoints, folder+"/findings")
		if r.HasFleetKeys() {
			entrypoints = append(entrypoints, folder+"/fleet_keys")
		}
	}
	modules, err := Glob(tree, builtinPatterns()...).WithoutTests().Parse()
	if err != nil {
		return "", err
	}
	planned, err := plan(modules, entrypoints)
	if err != nil {
		return "", err
	}
	data, err := Data(tree, nil)
	if err != nil {
		return "", err
	}
	program, err := regovm.Write(planned, ast.MustInterfaceToValue(data["facts"]).(ast.Object))
	return text + "\n" + program, err
}
