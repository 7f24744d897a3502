package schema

// Controllers returns the users whose requests are never denied or patched: refusing them would stop the
// scaling, repair or deletion of a running cluster. Each has its namespace, since a tenant can make an account of any name.
func Controllers() []string {
	return []string{
		// As clusterctl installs them.
		"system:serviceaccount:capi-system:capi-manager",
		"system:serviceaccount:capi-kubeadm-bootstrap-system:capi-kubeadm-bootstrap-manager",
		"system:serviceaccount:capi-kubeadm-control-plane-system:capi-kubeadm-control-plane-manager",
		"system:serviceaccount:capz-system:capz-manager",
		"system:serviceaccount:caaph-system:caaph-controller-manager",

		// The Cluster API Operator's chart puts a provider in NAME-TYPE-system: see hack/charts in
		// https://github.com/kubernetes-sigs/cluster-api-operator.
		"system:serviceaccount:kubeadm-bootstrap-system:capi-kubeadm-bootstrap-manager",
		"system:serviceaccount:kubeadm-control-plane-system:capi-kubeadm-control-plane-manager",
		"system:serviceaccount:azure-infrastructure-system:capz-manager",
		"system:serviceaccount:helm-addon-system:caaph-controller-manager",

		// Rancher Turtles, its core, and the two providers that it enables by default: see charts in
		// https://github.com/rancher/turtles.
		"system:serviceaccount:cattle-turtles-system:rancher-turtles-manager",
		"system:serviceaccount:cattle-capi-system:capi-manager",
		"system:serviceaccount:rke2-bootstrap-system:rke2-bootstrap-manager",
		"system:serviceaccount:rke2-control-plane-system:rke2-control-plane-manager",

		"system:serviceaccount:kube-system:generic-garbage-collector",
		"system:serviceaccount:kube-system:namespace-controller",
		// The last two act under this name when kube-controller-manager runs without --use-service-account-credentials.
		"system:kube-controller-manager",
	}
}
