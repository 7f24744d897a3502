package cli

import (
	"context"
	"fmt"
	"os"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/apimachinery/pkg/util/wait"
	coordinationv1 "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

// elected runs work whenever this replica holds the Lease. The manager's own election would end the
// process on losing it, and so take a webhook down each time the API server is away for ten seconds.
type elected struct {
	config    *rest.Config
	namespace string
	work      manager.Runnable
	// able keeps a replica that cannot load its rules from taking the Lease from one that can.
	able func() bool
}

func (e *elected) NeedLeaderElection() bool { return false }

func (e *elected) Start(ctx context.Context) error {
	config := rest.CopyConfig(e.config)
	config.Timeout = 5 * time.Second
	client, err := coordinationv1.NewForConfig(config)
	if err != nil {
		return fmt.Errorf("connecting to %s: %w", config.Host, err)
	}
	host, _ := os.Hostname() // only to help a reader of the Lease
	lock := &resourcelock.LeaseLock{
		LeaseMeta: metav1.ObjectMeta{Namespace: e.namespace, Name: "capz-guard"}, Client: client,
		LockConfig: resourcelock.ResourceLockConfig{Identity: host + "_" + string(uuid.NewUUID())},
	}
	var working sync.Mutex // one term's work ends before the next one's begins
	able := func(context.Context) (bool, error) { return e.able(), nil }
	for ctx.Err() == nil && wait.PollUntilContextCancel(ctx, 200*time.Millisecond, true, able) == nil {
		term, resign := context.WithCancel(ctx)
		leaderelection.RunOrDie(term, leaderelection.LeaderElectionConfig{
			Lock: lock, ReleaseOnCancel: true, LeaseDuration: 15 * time.Second, RenewDeadline: 10 * time.Second, RetryPeriod: 2 * time.Second,
			Callbacks: leaderelection.LeaderCallbacks{
				OnStartedLeading: func(ctx context.Context) {
					working.Lock()
					defer working.Unlock()
					if err := e.work.Start(ctx); err != nil {
						log.FromContext(ctx).Error(err, "the audit has stopped")
						time.AfterFunc(10*time.Second, resign)
					}
				},
				OnStoppedLeading: func() {},
			},
		})
		resign()
	}
	return nil
}
