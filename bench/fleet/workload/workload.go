// Package workload makes a seeded fleet of AKS clusters and a script of changes to it.
//
// A script also says what a correct controller does about each change, so it checks the contestants.
package workload

import (
	"strconv"
	"strings"
	"time"
)

// Kind is one of the five kinds that the aks-pool controller watches.
type Kind int

// The kinds, owners first.
const (
	Cluster Kind = iota
	ControlPlane
	MachinePool
	Pool
	AgentPool
)

// Resource is a kind's place in the API.
type Resource struct{ Group, Version, Kind, Plural string }

// Resources is indexed by Kind.
var Resources = [...]Resource{
	Cluster:      {"cluster.x-k8s.io", "v1beta1", "Cluster", "clusters"},
	ControlPlane: {"infrastructure.cluster.x-k8s.io", "v1beta1", "AzureManagedControlPlane", "azuremanagedcontrolplanes"},
	MachinePool:  {"cluster.x-k8s.io", "v1beta1", "MachinePool", "machinepools"},
	Pool:         {"infrastructure.cluster.x-k8s.io", "v1beta1", "AzureManagedMachinePool", "azuremanagedmachinepools"},
	AgentPool:    {"containerservice.azure.com", "v1api20231001", "ManagedClustersAgentPool", "managedclustersagentpools"},
}

// APIVersion is the group and version as objects spell them.
func (r Resource) APIVersion() string { return strings.TrimPrefix(r.Group+"/"+r.Version, "/") }

// Key names an object. A MachinePool, its pool and its agent pool share one.
type Key struct{ Namespace, Name string }

func (k Key) String() string { return k.Namespace + "/" + k.Name }

// Verb is what an Op does.
type Verb int

// The verbs. Both patches are merge patches.
const (
	Create Verb = iota
	Patch
	PatchStatus
	Delete
)

// Op is one write by somebody other than the contestant.
type Op struct {
	Verb    Verb
	Kind    Kind
	Key     Key
	Manager string
	Body    []byte // Canonical JSON.
	Time    int64  // On the fleet's own clock, in Unix seconds.
	Lane    int    // Ops of one lane must be applied in order.
}

// CurrentGeneration stands in an Op's body for the agent pool's generation when the Op is sent.
const CurrentGeneration = `"$generation"`

// Object is what an API server holds.
type Object struct {
	Kind                      Kind
	Key                       Key
	Generation                int64
	Deleting, Gone            bool
	Annotations, Spec, Status []byte
}

// Want is a state that the contestant has to bring about. Empty fields match anything.
type Want struct {
	Key        Key
	Spec       []byte // The agent pool's.
	Policy     string // The agent pool's reconcile policy.
	Reason     string // Of the pool's AgentPoolsReady condition.
	Conditions string // All of the pool's conditions, as Condition writes them.
	Replicas   string // What the MachinePool says, as Replicas writes it.
	Deleting   bool   // The agent pool is being deleted.
	Gone       bool   // The pool and the agent pool no longer exist.
}

// Condition is the form in which conditions are compared: all but the transition time.
func Condition(kind, status, severity, reason, message string) string {
	return kind + "=" + status + "/" + severity + "/" + reason + "/" + message + "; "
}

// Replicas is the form in which the write-back to a MachinePool is compared.
func Replicas(count string, autoscaled bool) string {
	return count + " autoscaled=" + strconv.FormatBool(autoscaled)
}

// Step waits for the contestant and then answers as Azure Service Operator or Cluster API would.
type Step struct {
	Want Want
	Then []Op
}

// Class is a change's part in the mix.
type Class int

// The classes.
const (
	StatusUpdate Class = iota
	SpecChange
	Deletion
	FanOut
)

// Change is one event of the workload and all that follows from it.
type Change struct {
	Class Class
	Slot  int // The node pool, across replacements, or NoSlot.
	Ops   []Op
	Steps []Step        // None if a correct controller does nothing.
	Timed bool          // The first step's write to the agent pool counts towards latency.
	At    time.Duration // Not sent before this much of the script has passed.
}

// NoSlot marks a change to a Cluster or a control plane.
const NoSlot = -1

// Workload is the same for every contestant and is never modified.
type Workload struct {
	Namespaces []string
	Seed       []Op     // Builds the fleet. Pools lack a status, so that start-up has a visible end.
	Start      []Change // What the contestant owes after it starts.
	Script     []Change
	Final      []Want
}

// Annotations that the controller writes.
const (
	PolicyAnnotation    = "serviceoperator.azure.com/reconcile-policy"
	ManagedByAnnotation = "cluster.x-k8s.io/replicas-managed-by"
)
