package cluster

import (
	"context"
	"fmt"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Result is what a command printed.
type Result struct {
	Stdout, Stderr string
	// Warnings are the lines of Stderr that begin with "Warning: ", without that word.
	Warnings []string
	// Err is set if the command failed, and holds Stderr.
	Err error
}

// Run runs a program to its end, as the cluster's administrator.
func (c *Cluster) Run(stdin, program string, args ...string) Result {
	ctx, cancel := context.WithTimeout(context.Background(), 3*Patience) // it may itself wait, and more than once
	defer cancel()
	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &stdout, &stderr
	cmd.Env = append(c.environment(), "KUBECONFIG="+c.Kubeconfig, "GOGC=400") // collecting less pays off in a short run
	err := cmd.Run()
	result := Result{Stdout: stdout.String(), Stderr: stderr.String()}
	if err != nil {
		result.Err = fmt.Errorf("%s: %w\n%s", cmd, err, result.Stderr)
	}
	for line := range strings.Lines(result.Stderr) {
		if warning, ok := strings.CutPrefix(line, "Warning: "); ok {
			result.Warnings = append(result.Warnings, strings.TrimSpace(warning))
		}
	}
	return result
}

// KubectlPath returns the path of the real kubectl.
func (c *Cluster) KubectlPath() string { return c.plane.KubectlPath }

// Kubectl runs the real kubectl.
func (c *Cluster) Kubectl(stdin string, args ...string) Result {
	return c.Run(stdin, c.KubectlPath(), args...)
}

// Namespace is one test's part of a cluster. Its Must methods end the test on an error.
type Namespace struct {
	Name string

	t       testing.TB
	cluster *Cluster
}

// Namespace creates a namespace that is named after the test. It stays until the cluster stops.
func (c *Cluster) Namespace(t testing.TB) *Namespace {
	t.Helper()
	name := regexp.MustCompile(`[^a-z0-9]+`).ReplaceAllString(strings.ToLower(t.Name()), "-")
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: name[:min(len(name), 50)] + "-"}}
	if err := c.Client.Create(t.Context(), namespace); err != nil {
		t.Fatalf("creating a namespace: %v", err)
	}
	return c.In(t, namespace.Name)
}

// In returns an existing namespace, for the use of t.
func (c *Cluster) In(t testing.TB, namespace string) *Namespace {
	return &Namespace{Name: namespace, t: t, cluster: c}
}

// Kubectl runs kubectl in the namespace.
func (n *Namespace) Kubectl(args ...string) Result {
	return n.cluster.Kubectl("", append([]string{"--namespace", n.Name}, args...)...)
}

// Apply runs kubectl apply on a manifest, with further flags. kubectl sends a custom resource the same
// patch with or without the OpenAPI document, so it is spared reading that.
func (n *Namespace) Apply(manifest string, flags ...string) Result {
	return n.cluster.Kubectl(manifest, append([]string{"apply", "--openapi-patch=false", "--namespace", n.Name, "--filename", "-"}, flags...)...)
}

// MustKubectl is Kubectl for a command that has to succeed.
func (n *Namespace) MustKubectl(args ...string) Result {
	n.t.Helper()
	return n.must(n.Kubectl(args...))
}

// MustApply is Apply for a manifest that has to be accepted.
func (n *Namespace) MustApply(manifest string, flags ...string) Result {
	n.t.Helper()
	return n.must(n.Apply(manifest, flags...))
}

func (n *Namespace) must(result Result) Result {
	n.t.Helper()
	if result.Err != nil {
		n.t.Fatal(result.Err)
	}
	return result
}

// Create creates a copy of an object in the namespace, and returns the API server's warnings.
// It costs far less than starting kubectl.
func (n *Namespace) Create(object *Object, options ...client.CreateOption) (warnings []string, err error) {
	object = object.DeepCopy()
	object.SetNamespace(n.Name)
	options = append(options, client.FieldValidation(metav1.FieldValidationStrict))
	err = n.cluster.Client.Create(WithWarnings(n.t.Context(), &warnings), object, options...)
	return warnings, err
}

type warningCollector struct{}

// WithWarnings returns a context in which Cluster.Client appends the API server's warnings to a list.
func WithWarnings(ctx context.Context, warnings *[]string) context.Context {
	return context.WithValue(ctx, warningCollector{}, warnings)
}

// HandleWarningHeaderWithContext implements rest.WarningHandlerWithContext.
func (warningCollector) HandleWarningHeaderWithContext(ctx context.Context, _ int, _, text string) {
	if warnings, ok := ctx.Value(warningCollector{}).(*[]string); ok {
		*warnings = append(*warnings, text)
	}
}

// Eventually ends the test unless check succeeds within Patience.
func Eventually(t testing.TB, what string, check func() error) {
	t.Helper()
	if err := Poll(check); err != nil {
		t.Fatalf("waiting for %s: %v", what, err)
	}
}
