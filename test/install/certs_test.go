package install

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capz-guard/capz-guard/test/cluster"
)

// bundles returns the caBundle of every webhook.
func bundles(ctx context.Context) (all [][]byte, err error) {
	var v admissionv1.ValidatingWebhookConfiguration
	var m admissionv1.MutatingWebhookConfiguration
	err = errors.Join(mgmt.Client.Get(ctx, client.ObjectKey{Name: "capz-guard-validating"}, &v),
		mgmt.Client.Get(ctx, client.ObjectKey{Name: "aaa-capz-guard-mutating"}, &m))
	for _, w := range v.Webhooks {
		all = append(all, w.ClientConfig.CABundle)
	}
	for _, w := range m.Webhooks {
		all = append(all, w.ClientConfig.CABundle)
	}
	return all, err
}

// handshake opens a new connection, which the API server seldom does, and returns the certificate and its CA.
func handshake(ctx context.Context, address string) (serving, ca *x509.Certificate, err error) {
	all, err := bundles(ctx)
	if err != nil {
		return nil, nil, err
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(all[0])
	conn, err := tls.Dial("tcp", address, &tls.Config{RootCAs: roots, ServerName: "capz-guard.capz-guard-system.svc"})
	if err != nil {
		return nil, nil, fmt.Errorf("handshake: %w", err)
	}
	chain := conn.ConnectionState().VerifiedChains[0]
	return chain[0], chain[1], conn.Close()
}

// agreed waits until the Secret, every caBundle and every replica have one CA and one certificate, and wanted accepts them.
func agreed(t *testing.T, what string, replicas []*cluster.Guard, wanted func(serving, ca *x509.Certificate) bool) (serving, ca *x509.Certificate) {
	t.Helper()
	cluster.Eventually(t, what, func() error {
		var secret corev1.Secret
		if err := mgmt.Client.Get(t.Context(), client.ObjectKey{Namespace: cluster.GuardNamespace, Name: "capz-guard-tls"}, &secret); err != nil {
			return err
		}
		if cas, err := cert.ParseCertsPEM(secret.Data["ca.crt"]); len(cas) != 1 {
			return errors.Join(fmt.Errorf("the Secret holds %d CAs", len(cas)), err)
		}
		stored, err := cert.ParseCertsPEM(secret.Data["tls.crt"])
		if err != nil {
			return err
		}
		all, err := bundles(t.Context())
		if err != nil {
			return err
		}
		for _, bundle := range all {
			if !bytes.Equal(bundle, secret.Data["ca.crt"]) {
				return errors.New("a caBundle differs from the Secret")
			}
		}
		for _, replica := range replicas {
			if serving, ca, err = handshake(t.Context(), replica.WebhookAddress); err != nil {
				return err
			}
			if !serving.Equal(stored[0]) {
				return errors.New("a replica serves another certificate than the Secret's")
			}
		}
		if !wanted(serving, ca) {
			return fmt.Errorf("the replicas serve certificate %x of %s", serving.SerialNumber, ca.Subject)
		}
		return nil
	})
	return serving, ca
}

func anyCertificate(_, _ *x509.Certificate) bool { return true }

// steadily repeats checks in the background. The function it returns stops them, and fails the test if any failed.
func steadily(t *testing.T, checks ...func() error) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var group sync.WaitGroup
	for _, check := range checks {
		group.Go(func() {
			runs := 0
			wait.UntilWithContext(ctx, func(context.Context) {
				runs++
				if err := check(); err != nil {
					t.Errorf("at %s, round %d: %v", time.Now().Format(time.TimeOnly), runs, err)
					cancel()
				}
			}, 30*time.Millisecond)
			t.Logf("%d rounds of traffic", runs)
		})
	}
	return func() {
		cancel()
		group.Wait()
	}
}

func TestRotationAndRestartFailNoRequest(t *testing.T) {
	s := install(t)
	replicas := s.start(2, "--cert-validity=18s", "--ca-validity=33s")
	check := guarded(t)
	cluster.Eventually(t, "the API server to call capz-guard", check)
	first, firstCA := agreed(t, "one CA", replicas, anyCertificate)
	defer steadily(t, check, check, func() error {
		_, _, err := handshake(t.Context(), fmt.Sprintf("127.0.0.1:%d", s.port))
		return err
	})()

	agreed(t, "a renewal under the same CA", replicas, func(serving, ca *x509.Certificate) bool {
		renewed := !serving.Equal(first) && ca.Equal(firstCA)
		first, firstCA = serving, ca
		return renewed
	})
	_, rotated := agreed(t, "a new CA", replicas, func(_, ca *x509.Certificate) bool { return !ca.Equal(firstCA) })

	s.system.MustKubectl("delete", "secret/capz-guard-tls")
	cluster.Eventually(t, "a new Secret", func() error { return s.system.Kubectl("get", "secret/capz-guard-tls").Err })

	for _, old := range replicas {
		next := s.start(1)[0]
		s.stop(old)
		if _, ca, err := handshake(t.Context(), next.WebhookAddress); err != nil || ca.Equal(rotated) {
			t.Errorf("a new replica does not serve from the new Secret's CA: %v", err)
		}
	}
	must(t, check())
}

func TestReplicasAgreeAndMendABlankedBundle(t *testing.T) {
	s := install(t)
	replicas := s.start(2)
	first, ca := agreed(t, "one CA", replicas, anyCertificate)
	for label, c := range map[string]*x509.Certificate{"serving": first, "ca": ca} {
		got, err := replicas[0].Metric("capz_guard_certificate_expiry_timestamp_seconds", `certificate="`+label+`"`)
		if err != nil || int64(got) != c.NotAfter.Unix() {
			t.Errorf("the expiry metric for %s is %v (%v), want %d", label, got, err, c.NotAfter.Unix())
		}
	}

	s.blankBundles()
	agreed(t, "the same CA again", replicas, func(serving, _ *x509.Certificate) bool { return serving.Equal(first) })
	cluster.Eventually(t, "the API server to call capz-guard", guarded(t))
}
