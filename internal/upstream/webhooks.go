package upstream

import (
	"net/http"
	"strings"
	"sync"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/runtime"
	runtimeschema "k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/rest"
	addonsv1beta1 "sigs.k8s.io/cluster-api/api/addons/v1beta1"
	addonsv1 "sigs.k8s.io/cluster-api/api/addons/v1beta2"
	bootstrapv1beta1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta1"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	controlplanev1beta1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta1"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1beta1 "sigs.k8s.io/cluster-api/api/core/v1beta1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	bootstrapwebhooks "sigs.k8s.io/cluster-api/bootstrap/kubeadm/webhooks"
	controlplanewebhooks "sigs.k8s.io/cluster-api/controlplane/kubeadm/webhooks"
	"sigs.k8s.io/cluster-api/feature"
	corewebhooks "sigs.k8s.io/cluster-api/webhooks"
	"sigs.k8s.io/controller-runtime/pkg/conversion"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/capz-guard/capz-guard/internal/schema"
)

// admitter is one of Cluster API's kinds, with its Go types and its webhooks.
type admitter struct {
	// spoke makes a v1beta1 object, and hub a v1beta2 one, which is what the webhooks take.
	spoke    func() conversion.Convertible
	hub      func() conversion.Hub
	webhooks func() *server
}

type registrar interface {
	SetupWebhookWithManager(manager.Manager) error
}

// admitters holds the kinds that Cluster API validates, by ID. Each is set up on first use.
var admitters = map[string]admitter{
	"Cluster":            admit[clusterv1beta1.Cluster, clusterv1.Cluster](&corewebhooks.Cluster{Client: reader{}}),
	"ClusterClass":       admit[clusterv1beta1.ClusterClass, clusterv1.ClusterClass](&corewebhooks.ClusterClass{Client: reader{}}),
	"Machine":            admit[clusterv1beta1.Machine, clusterv1.Machine](&corewebhooks.Machine{}),
	"MachineSet":         admit[clusterv1beta1.MachineSet, clusterv1.MachineSet](&corewebhooks.MachineSet{}),
	"MachineDeployment":  admit[clusterv1beta1.MachineDeployment, clusterv1.MachineDeployment](&corewebhooks.MachineDeployment{}),
	"MachinePool":        admit[clusterv1beta1.MachinePool, clusterv1.MachinePool](&corewebhooks.MachinePool{}),
	"MachineHealthCheck": admit[clusterv1beta1.MachineHealthCheck, clusterv1.MachineHealthCheck](&corewebhooks.MachineHealthCheck{}),
	"ClusterResourceSet": admit[addonsv1beta1.ClusterResourceSet, addonsv1.ClusterResourceSet](&corewebhooks.ClusterResourceSet{}),

	"KubeadmConfig": admit[bootstrapv1beta1.KubeadmConfig, bootstrapv1.KubeadmConfig](&bootstrapwebhooks.KubeadmConfig{}),
	"KubeadmConfigTemplate": admit[bootstrapv1beta1.KubeadmConfigTemplate, bootstrapv1.KubeadmConfigTemplate](
		&bootstrapwebhooks.KubeadmConfigTemplate{}),
	"KubeadmControlPlane": admit[controlplanev1beta1.KubeadmControlPlane, controlplanev1.KubeadmControlPlane](
		&controlplanewebhooks.KubeadmControlPlane{}),
	"KubeadmControlPlaneTemplate": admit[controlplanev1beta1.KubeadmControlPlaneTemplate, controlplanev1.KubeadmControlPlaneTemplate](
		&controlplanewebhooks.KubeadmControlPlaneTemplate{}),
}

func admit[Spoke, Hub any, S interface {
	*Spoke
	conversion.Convertible
}, H interface {
	*Hub
	conversion.Hub
}](webhooks registrar) admitter {
	return admitter{
		spoke: func() conversion.Convertible { return S(new(Spoke)) },
		hub:   func() conversion.Hub { return H(new(Hub)) },
		webhooks: sync.OnceValue(func() *server {
			m := idleManager{scheme: setUp(), server: &server{}}
			utilruntime.Must(webhooks.SetupWebhookWithManager(m))
			m.server.accepts = directly[H](m.server)
			return m.server
		}),
	}
}

// setUp sets what Cluster API keeps in globals, and returns the scheme of the webhooks.
var setUp = sync.OnceValue(func() *runtime.Scheme {
	log.SetLogger(logr.Discard()) // A logger that is set already stays.

	// The user's gates are not known, so each is set to the side on which the webhooks accept more. RuntimeSDK
	// stays off, since with it the package topology could not render; unseen drops what is refused for that.
	utilruntime.Must(feature.MutableGates.SetFromMap(map[string]bool{
		string(feature.ClusterTopology): true, string(feature.KubeadmBootstrapFormatIgnition): true,
		string(feature.MachineTaintPropagation): true, string(feature.MachineSetPreflightChecks): false,
	}))

	// A v1beta1 reference has a version, which conversion would look up in the CRD.
	version := func(kind runtimeschema.GroupKind) (string, error) {
		return kind.WithVersion(clusterv1beta1.GroupVersion.Version).GroupVersion().String(), nil
	}
	clusterv1beta1.SetAPIVersionGetter(version)
	controlplanev1beta1.SetAPIVersionGetter(version)

	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(clusterv1.AddToScheme, addonsv1.AddToScheme, bootstrapv1.AddToScheme, controlplanev1.AddToScheme)
	utilruntime.Must(builder.AddToScheme(scheme))
	return scheme
})

// idleManager is as much of a manager as registering a webhook needs.
type idleManager struct {
	manager.Manager
	scheme *runtime.Scheme
	server *server
}

func (m idleManager) GetScheme() *runtime.Scheme       { return m.scheme }
func (m idleManager) GetConfig() *rest.Config          { return nil }
func (m idleManager) GetWebhookServer() webhook.Server { return m.server }

// server keeps the webhooks of one kind instead of serving them.
type server struct {
	webhook.Server
	// mutating is nil for a kind without defaults.
	mutating, validating admission.Handler
	accepts              acceptor
}

func (s *server) WebhookMux() *http.ServeMux { return nil }

func (s *server) Register(path string, handler http.Handler) {
	if hook, ok := handler.(*admission.Webhook); ok && strings.HasPrefix(path, "/mutate-") {
		s.mutating = hook.Handler
	} else if ok {
		s.validating = hook.Handler
	}
}

// admitterOf reports false for an object that no webhook of Cluster API would see.
func admitterOf(kind *schema.Kind, apiVersion string) (admitter, bool) {
	a, found := admitters[kind.ID]
	version := versionOf(apiVersion)
	return a, found && (version == clusterv1.GroupVersion.Version || version == clusterv1beta1.GroupVersion.Version)
}
