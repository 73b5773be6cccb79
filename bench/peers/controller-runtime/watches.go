package main

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"reflect"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
)

// parentIndex finds pools by MachinePool, MachinePools by Cluster, and Clusters by control plane.
const parentIndex = "parent"

func ownerKey(object client.Object, kind string) client.ObjectKey {
	for _, owner := range object.GetOwnerReferences() {
		if owner.Kind == kind && strings.HasPrefix(owner.APIVersion, "cluster.x-k8s.io/") {
			return client.ObjectKey{Namespace: object.GetNamespace(), Name: owner.Name}
		}
	}
	return client.ObjectKey{}
}

func controlPlaneKey(cluster *Cluster) client.ObjectKey {
	if ref := cluster.Spec.ControlPlaneRef; ref != nil {
		return client.ObjectKey{Namespace: cmp.Or(ref.Namespace, cluster.Namespace), Name: ref.Name}
	}
	return client.ObjectKey{}
}

// when passes the updates in which something that the reconciler reads has changed.
func when[T client.Object](changed func(old, now T) bool) builder.Predicates {
	return builder.WithPredicates(predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
		return e.ObjectOld.GetGeneration() != e.ObjectNew.GetGeneration() || changed(e.ObjectOld.(T), e.ObjectNew.(T))
	}})
}

func agentPoolChanged(old, now *AgentPool) bool {
	return !maps.Equal(old.Annotations, now.Annotations) || !reflect.DeepEqual(old.OwnerReferences, now.OwnerReferences) ||
		!reflect.DeepEqual(old.Status.Conditions, now.Status.Conditions) ||
		!same(old.Status.Count, now.Status.Count) || !same(old.Status.EnableAutoScaling, now.Status.EnableAutoScaling)
}

func machinePoolChanged(old, now *MachinePool) bool {
	return old.Annotations[managedByAnnotation] != now.Annotations[managedByAnnotation] ||
		ownerKey(old, "Cluster") != ownerKey(now, "Cluster")
}

func controlPlaneChanged(old, now *ControlPlane) bool {
	return !same(old.Status.Initialized, now.Status.Initialized) || old.Status.AutoUpgradeVersion != now.Status.AutoUpgradeVersion
}

type mapper = func(context.Context, client.ObjectKey) []ctrl.Request

func itself(_ context.Context, key client.ObjectKey) []ctrl.Request {
	return []ctrl.Request{{NamespacedName: key}}
}

// children maps an object to the pools of the objects whose parent it is.
func children[Spec, Status any](reader client.Reader, next mapper) mapper {
	return func(ctx context.Context, parent client.ObjectKey) (requests []ctrl.Request) {
		var list List[Object[Spec, Status]]
		if err := reader.List(ctx, &list, client.MatchingFields{parentIndex: parent.String()}); err != nil {
			ctrl.Log.Error(err, "listing children", "parent", parent)
		}
		for i := range list.Items {
			requests = append(requests, next(ctx, client.ObjectKeyFromObject(&list.Items[i]))...)
		}
		return requests
	}
}

func enqueue(pools mapper) handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, object client.Object) []ctrl.Request {
		return pools(ctx, client.ObjectKeyFromObject(object))
	})
}

// enqueueBehind is for objects that many pools read: those pools wait behind ones that changed themselves.
func enqueueBehind(pools mapper) handler.EventHandler {
	type queue = workqueue.TypedRateLimitingInterface[ctrl.Request]
	add := func(ctx context.Context, object client.Object, q queue) {
		q.(priorityqueue.PriorityQueue[ctrl.Request]).AddWithOpts(priorityqueue.AddOpts{Priority: new(handler.LowPriority)},
			pools(ctx, client.ObjectKeyFromObject(object))...)
	}
	return handler.Funcs{
		CreateFunc: func(ctx context.Context, e event.CreateEvent, q queue) { add(ctx, e.Object, q) },
		UpdateFunc: func(ctx context.Context, e event.UpdateEvent, q queue) { add(ctx, e.ObjectNew, q) },
		DeleteFunc: func(ctx context.Context, e event.DeleteEvent, q queue) { add(ctx, e.Object, q) },
	}
}

func (r *reconciler) register(ctx context.Context, manager ctrl.Manager, workers int) error {
	index := func(object client.Object, parent func(client.Object) client.ObjectKey) error {
		return manager.GetFieldIndexer().IndexField(ctx, object, parentIndex,
			func(o client.Object) []string { return []string{parent(o).String()} })
	}
	if err := errors.Join(
		index(&Pool{}, func(o client.Object) client.ObjectKey { return ownerKey(o, "MachinePool") }),
		index(&MachinePool{}, func(o client.Object) client.ObjectKey { return ownerKey(o, "Cluster") }),
		index(&Cluster{}, func(o client.Object) client.ObjectKey { return controlPlaneKey(o.(*Cluster)) }),
	); err != nil {
		return err
	}
	ofMachinePool := children[PoolSpec, PoolStatus](r, itself)
	ofCluster := children[MachinePoolSpec, MachinePoolStatus](r, ofMachinePool)
	ofControlPlane := children[ClusterSpec, ClusterStatus](r, ofCluster)
	ofSecret := func(ctx context.Context, key client.ObjectKey) []ctrl.Request {
		if name, matches := strings.CutSuffix(key.Name, kubeconfigSuffix); matches {
			return ofCluster(ctx, client.ObjectKey{Namespace: key.Namespace, Name: name})
		}
		return nil
	}
	// Pools have no predicate: the Ready condition sums up other writers' conditions too.
	return ctrl.NewControllerManagedBy(manager).Named("aks-pool").For(&Pool{}).
		Watches(&AgentPool{}, &handler.EnqueueRequestForObject{}, when(agentPoolChanged)).
		Watches(&MachinePool{}, enqueue(ofMachinePool), when(machinePoolChanged)).
		Watches(&Cluster{}, enqueueBehind(ofCluster), builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		Watches(&ControlPlane{}, enqueueBehind(ofControlPlane), when(controlPlaneChanged)).
		WatchesMetadata(&corev1.Secret{}, enqueue(ofSecret)).
		WithOptions(controller.Options{MaxConcurrentReconciles: workers, UsePriorityQueue: new(true)}).
		Complete(r)
}
