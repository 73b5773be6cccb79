package main

import (
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

type Object[Spec, Status any] struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              Spec   `json:"spec,omitzero"`
	Status            Status `json:"status,omitzero"`
}

type List[Item any] struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata"`
	Items           []Item `json:"items"`
}

type (
	Cluster      = Object[ClusterSpec, ClusterStatus]
	ControlPlane = Object[ControlPlaneSpec, ControlPlaneStatus]
	MachinePool  = Object[MachinePoolSpec, MachinePoolStatus]
	Pool         = Object[PoolSpec, PoolStatus]
	AgentPool    = Object[AgentPoolSpec, AgentPoolStatus]
)

func (o *Object[Spec, Status]) DeepCopyObject() runtime.Object { return deepCopy(o) }
func (l *List[Item]) DeepCopyObject() runtime.Object           { return deepCopy(l) }

// deepCopy need not be fast: with the cache's copying off, it serves only a new agent pool and an informer's empty list.
func deepCopy[T any](original *T) *T {
	copied := new(T)
	text, err := json.Marshal(original)
	if err == nil {
		err = json.Unmarshal(text, copied)
	}
	if err != nil {
		panic(err)
	}
	return copied
}

var (
	clusterAPI       = schema.GroupVersion{Group: "cluster.x-k8s.io", Version: "v1beta1"}
	infrastructure   = schema.GroupVersion{Group: "infrastructure.cluster.x-k8s.io", Version: "v1beta1"}
	containerService = schema.GroupVersion{Group: "containerservice.azure.com", Version: "v1api20231001"}
)

const poolKind = "AzureManagedMachinePool"

func addKind[Spec, Status any](scheme *runtime.Scheme, version schema.GroupVersion, kind string) {
	scheme.AddKnownTypeWithName(version.WithKind(kind), &Object[Spec, Status]{})
	scheme.AddKnownTypeWithName(version.WithKind(kind+"List"), &List[Object[Spec, Status]]{})
	metav1.AddToGroupVersion(scheme, version)
}

func newScheme() *runtime.Scheme {
	scheme := runtime.NewScheme()
	addKind[ClusterSpec, ClusterStatus](scheme, clusterAPI, "Cluster")
	addKind[MachinePoolSpec, MachinePoolStatus](scheme, clusterAPI, "MachinePool")
	addKind[ControlPlaneSpec, ControlPlaneStatus](scheme, infrastructure, "AzureManagedControlPlane")
	addKind[PoolSpec, PoolStatus](scheme, infrastructure, poolKind)
	addKind[AgentPoolSpec, AgentPoolStatus](scheme, containerService, "ManagedClustersAgentPool")
	scheme.AddKnownTypes(corev1.SchemeGroupVersion, &corev1.Secret{}, &corev1.SecretList{})
	metav1.AddToGroupVersion(scheme, corev1.SchemeGroupVersion)
	return scheme
}
