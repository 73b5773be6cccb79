package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"strconv"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	finalizer            = "azurecluster.infrastructure.cluster.x-k8s.io"
	blockMoveAnnotation  = "clusterctl.cluster.x-k8s.io/block-move"
	pausedAnnotation     = "cluster.x-k8s.io/paused"
	managedByAnnotation  = "cluster.x-k8s.io/replicas-managed-by"
	policyAnnotation     = "serviceoperator.azure.com/reconcile-policy"
	credentialAnnotation = "serviceoperator.azure.com/credential-from"
	kubeconfigSuffix     = "-kubeconfig"
)

type tree = map[string]any

type reconciler struct {
	client.Client
	floors sync.Map // By pool.
}

// floor is how far the cache must get before a pool is reconciled again. It saves the writes that a stale cache causes.
type floor struct {
	pool, machine, agent int64
	retry                time.Duration
	expires              time.Time
}

// family is a pool and what it depends on. A missing object has no name.
type family struct {
	pool    Pool
	machine MachinePool
	cluster Cluster
	plane   ControlPlane
	agent   AgentPool
	floor   floor
}

func version(object client.Object) int64 {
	if object.GetResourceVersion() == "" {
		return 0
	}
	number, _ := strconv.ParseInt(object.GetResourceVersion(), 10, 64)
	return number
}

// wrote notes a write's outcome. A conflict means that there is a version after the one that was read.
func (f *floor) wrote(field *int64, read, reply client.Object, err error) error {
	switch {
	case err == nil:
		*field = version(reply)
	case apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err):
		// A predicate may hide that version, so no event is certain to follow.
		*field, f.retry = version(read)+1, 10*time.Millisecond
	}
	return err
}

func (r *reconciler) read(ctx context.Context, key client.ObjectKey) (*family, error) {
	f := &family{}
	return f, cmp.Or(
		client.IgnoreNotFound(r.Get(ctx, key, &f.pool)),
		client.IgnoreNotFound(r.Get(ctx, key, &f.agent)),
		client.IgnoreNotFound(r.Get(ctx, ownerKey(&f.pool, "MachinePool"), &f.machine)),
		client.IgnoreNotFound(r.Get(ctx, ownerKey(&f.machine, "Cluster"), &f.cluster)),
		client.IgnoreNotFound(r.Get(ctx, controlPlaneKey(&f.cluster), &f.plane)))
}

func (r *reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	f, err := r.read(ctx, request.NamespacedName)
	if err != nil {
		return ctrl.Result{}, err
	}
	if entry, found := r.floors.Load(request); found {
		last := entry.(floor)
		gone := f.pool.Name == "" || f.pool.DeletionTimestamp != nil && f.agent.Name == ""
		if !gone && time.Now().Before(last.expires) &&
			(version(&f.pool) < last.pool || version(&f.machine) < last.machine || version(&f.agent) < last.agent) {
			return ctrl.Result{RequeueAfter: cmp.Or(last.retry, time.Second)}, nil
		}
		r.floors.Delete(request)
	}
	_, paused := f.pool.Annotations[pausedAnnotation]
	switch {
	case f.pool.Name == "" || paused || isTrue(f.cluster.Spec.Paused):
	case f.pool.DeletionTimestamp != nil:
		err = r.remove(ctx, f)
	case isTrue(f.plane.Status.Initialized):
		err = r.apply(ctx, f)
	}
	if f.floor != (floor{}) {
		f.floor.expires = time.Now().Add(5 * time.Second)
		r.floors.Store(request, f.floor)
	}
	if f.floor.retry > 0 {
		return ctrl.Result{RequeueAfter: f.floor.retry}, nil
	}
	return ctrl.Result{}, client.IgnoreNotFound(err)
}

func named(object client.Object) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: object.GetNamespace(), Name: object.GetName()}
}

// mergePatch spells a patch out, which is cheaper than copying and comparing whole objects.
func mergePatch(read client.Object, metadata, body tree) client.Patch {
	metadata["resourceVersion"], body["metadata"] = read.GetResourceVersion(), metadata
	text, err := json.Marshal(body)
	if err != nil {
		panic(err)
	}
	return client.RawPatch(types.MergePatchType, text)
}

func (r *reconciler) patchPool(ctx context.Context, f *family, metadata, body tree) error {
	reply := Pool{ObjectMeta: named(&f.pool)}
	err := f.floor.wrote(&f.floor.pool, &f.pool, &reply, r.Patch(ctx, &reply, mergePatch(&f.pool, metadata, body)))
	if err == nil {
		f.pool = reply
	}
	return err
}

func (r *reconciler) setConditions(ctx context.Context, f *family, own ...Condition) error {
	conditions, changed := withConditions(f.pool.Status.Conditions, own)
	if !changed && f.pool.Status.Ready != nil {
		return nil
	}
	reply := &Pool{ObjectMeta: named(&f.pool)}
	patch := mergePatch(&f.pool, tree{}, tree{"status": PoolStatus{Ready: new(false), Conditions: conditions}})
	return f.floor.wrote(&f.floor.pool, &f.pool, reply, r.Status().Patch(ctx, reply, patch))
}

func (r *reconciler) apply(ctx context.Context, f *family) error {
	_, blocked := f.pool.Annotations[blockMoveAnnotation]
	if held := slices.Contains(f.pool.Finalizers, finalizer); !held || !blocked || f.pool.Spec.SubnetName == "" {
		metadata := tree{"annotations": tree{blockMoveAnnotation: "true"}}
		if !held {
			metadata["finalizers"] = append(slices.Clone(f.pool.Finalizers), finalizer)
		}
		if err := r.patchPool(ctx, f, metadata, tree{"spec": tree{"subnetName": f.subnetName()}}); err != nil {
			return err
		}
	}
	if err := r.writeAgentPool(ctx, f); err != nil {
		return err
	}
	if f.floor.agent != 0 {
		return r.setConditions(ctx, f, creating)
	}
	ready := readiness(&f.agent)
	if ready.Status != "True" {
		return r.setConditions(ctx, f, ready)
	}
	if err := r.writeBack(ctx, f); err != nil {
		return err
	}
	secret := &metav1.PartialObjectMetadata{}
	secret.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("Secret"))
	name := f.cluster.Name + kubeconfigSuffix
	if err := r.Get(ctx, client.ObjectKey{Namespace: f.cluster.Namespace, Name: name}, secret); !apierrors.IsNotFound(err) {
		return cmp.Or(err, errors.New("this peer does not list a workload cluster's Nodes"))
	}
	return r.setConditions(ctx, f, ready, Condition{Type: "NodesListed", Status: "False", Severity: "Info",
		Reason: "WaitingForKubeconfig", Message: "waiting for Secret " + name})
}

func (f *family) ownsAgentPool() bool {
	owner := metav1.GetControllerOfNoCopy(&f.agent)
	return owner != nil && owner.Kind == poolKind && owner.Name == f.pool.Name
}

func (r *reconciler) writeAgentPool(ctx context.Context, f *family) error {
	exists := f.agent.Name != ""
	if exists && (!f.ownsAgentPool() || find(f.agent.Status.Conditions, "Ready") == nil) {
		return nil
	}
	spec, credential := f.agentPoolSpec(), f.cluster.Name+"-aso-secret"
	policy, oldCredential := f.agent.Annotations[policyAnnotation], f.agent.Annotations[credentialAnnotation]
	if policy == "manage" && oldCredential == credential && reflect.DeepEqual(&spec, &f.agent.Spec) {
		return nil
	}
	wanted := &AgentPool{ObjectMeta: named(&f.pool), Spec: spec}
	wanted.Annotations = map[string]string{policyAnnotation: "manage", credentialAnnotation: credential}
	// The reply is decoded into a new object, since wanted shares maps with the cache.
	reply := &AgentPool{ObjectMeta: named(&f.pool)}
	if !exists {
		wanted.Annotations[policyAnnotation] = "skip"
		wanted.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(&f.pool, infrastructure.WithKind(poolKind))}
		reply = deepCopy(wanted)
		return f.floor.wrote(&f.floor.agent, &f.agent, reply, r.Create(ctx, reply))
	}
	stored := &AgentPool{ObjectMeta: named(&f.pool), Spec: f.agent.Spec}
	stored.Annotations = map[string]string{policyAnnotation: policy, credentialAnnotation: oldCredential}
	wanted.ResourceVersion = f.agent.ResourceVersion
	patch, err := client.MergeFrom(stored).Data(wanted)
	if err != nil {
		return err
	}
	return f.floor.wrote(&f.floor.agent, &f.agent, reply, r.Patch(ctx, reply, client.RawPatch(types.MergePatchType, patch)))
}

// writeBack makes the MachinePool follow Azure's autoscaler.
func (r *reconciler) writeBack(ctx context.Context, f *family) error {
	managedBy, marked := f.machine.Annotations[managedByAnnotation]
	replicas := cmp.Or(f.agent.Status.Count, f.machine.Spec.Replicas)
	var patch client.Patch
	switch autoscaled := isTrue(f.agent.Status.EnableAutoScaling); {
	case autoscaled && (managedBy != "true" || !same(replicas, f.machine.Spec.Replicas)):
		patch = mergePatch(&f.machine, tree{"annotations": tree{managedByAnnotation: "true"}}, tree{"spec": tree{"replicas": replicas}})
	case !autoscaled && marked:
		patch = mergePatch(&f.machine, tree{"annotations": tree{managedByAnnotation: nil}}, tree{})
	default:
		return nil
	}
	reply := &MachinePool{ObjectMeta: named(&f.machine)}
	return f.floor.wrote(&f.floor.machine, &f.machine, reply, r.Patch(ctx, reply, patch))
}

func (r *reconciler) remove(ctx context.Context, f *family) error {
	if !slices.Contains(f.pool.Finalizers, finalizer) {
		return nil
	}
	if f.cluster.DeletionTimestamp != nil || !f.ownsAgentPool() {
		others := slices.DeleteFunc(slices.Clone(f.pool.Finalizers), func(name string) bool { return name == finalizer })
		return r.patchPool(ctx, f, tree{"finalizers": others}, tree{})
	}
	if f.agent.DeletionTimestamp == nil {
		if err := r.Delete(ctx, &AgentPool{ObjectMeta: named(&f.agent)}, client.Preconditions{UID: &f.agent.UID}); err != nil {
			return err
		}
		f.floor.agent = version(&f.agent) + 1
	}
	return r.setConditions(ctx, f, deleting)
}
