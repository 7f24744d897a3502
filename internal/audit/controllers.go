package audit

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	rbacclient "k8s.io/client-go/kubernetes/typed/rbac/v1"
	"k8s.io/client-go/rest"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capz-guard/capz-guard/internal/report"
	"github.com/capz-guard/capz-guard/internal/schema"
	"github.com/capz-guard/capz-guard/internal/settings"
)

// UntrustedControllers returns a note for each account under which a provider manages our kinds, and which the webhook
// would judge. An object does not record who wrote it. A provider's ClusterRoleBinding does, and no tenant can forge one.
func UntrustedControllers(ctx context.Context, config *rest.Config, s *settings.Settings) []report.Message {
	bindings, err := providerBindings(ctx, config)
	if err != nil {
		return []report.Message{{Message: "it is not known whether the controllers are trusted: " + err.Error()}}
	}
	providers := map[string]string{} // by user
	for _, binding := range bindings {
		provider := binding.Labels[clusterv1.ProviderNameLabel]
		for _, subject := range binding.Subjects {
			user := "system:serviceaccount:" + subject.Namespace + ":" + subject.Name
			if writesOurKinds(provider, subject) && !slices.Contains(schema.Controllers(), user) && !s.Trusts(user) {
				providers[user] = provider
			}
		}
	}
	var notes []report.Message
	for _, user := range slices.Sorted(maps.Keys(providers)) {
		notes = append(notes, report.Message{Message: fmt.Sprintf("the provider %s manages objects as %s, which is not trusted, so "+
			"a strict rule or an outage of capz-guard can stop scaling and repair: add it to trustedUsers", providers[user], user)})
	}
	return notes
}

func providerBindings(ctx context.Context, config *rest.Config) ([]rbacv1.ClusterRoleBinding, error) {
	client, err := rbacclient.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	list, err := client.ClusterRoleBindings().List(ctx, metav1.ListOptions{LabelSelector: clusterv1.ProviderNameLabel})
	if err != nil {
		return nil, err
	}
	return list.Items, nil
}

// writesOurKinds holds for any control plane, since each makes Machines. ASO comes with CAPZ, and writes only its own kinds.
func writesOurKinds(provider string, subject rbacv1.Subject) bool {
	ours := slices.Contains([]string{"cluster-api", "bootstrap-kubeadm", "infrastructure-azure", "addon-helm"}, provider) || strings.HasPrefix(provider, "control-plane-")
	return ours && subject.Kind == rbacv1.ServiceAccountKind && !strings.HasPrefix(subject.Name, "azureserviceoperator")
}
