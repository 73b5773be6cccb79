package main

import (
	"encoding/json"
	"log"
	"slices"
)

type clusterObject struct {
	named
	Spec struct {
		Instances int
		Replica   *struct {
			Enabled       *bool
			Self, Primary string
		}
	}
	Status struct {
		Phase, CurrentPrimary, TargetPrimary string
		ReadyInstances, TimelineID           int
		Certificates                         struct{ ServerTLSSecret string }
		Conditions                           []condition
	}
}

// cluster is the latest object, and what its instances would know from PostgreSQL.
type cluster struct {
	clusterObject
	timeline int
	members  map[string]*instance // By the Pod's name.
}

func (c *cluster) isReplica() bool {
	replica := c.Spec.Replica
	switch {
	case replica == nil:
		return false
	case replica.Enabled != nil:
		return *replica.Enabled
	case replica.Self != "":
		return replica.Primary != replica.Self
	}
	return replica.Primary != c.Metadata.Name
}

func (c *cluster) fences(name string) bool {
	var fenced []string
	_ = json.Unmarshal([]byte(c.Metadata.Annotations["cnpg.io/fencedInstances"]), &fenced) // Absent means none.
	return slices.Contains(fenced, name) || slices.Contains(fenced, "*")
}

// serving is the primary, unless it is down or has been told to step down.
func (c *cluster) serving() *instance {
	if i := c.members[c.Status.CurrentPrimary]; i != nil && i.isUp() && i.name() == c.Status.TargetPrimary {
		return i
	}
	return nil
}

func (w *world) onCluster(latest clusterObject, deleted bool) {
	key, status := latest.Metadata.key(), latest.Status
	report("cluster", key, object{
		"phase": status.Phase, "currentPrimary": status.CurrentPrimary, "targetPrimary": status.TargetPrimary,
		"allReady":    status.ReadyInstances == latest.Spec.Instances,
		"hibernation": latest.Metadata.Annotations["cnpg.io/hibernation"] == "on",
		"hibernated":  find(status.Conditions, "cnpg.io/hibernation").Reason == "Hibernated",
	})
	w.Lock()
	defer w.Unlock()
	c := w.clusters[key]
	if c == nil {
		c = &cluster{timeline: max(1, status.TimelineID), members: map[string]*instance{}}
		w.clusters[key] = c
	}
	c.clusterObject = latest
	for _, i := range c.members {
		i.wake()
	}
	if deleted {
		delete(w.clusters, key)
	}
}

func (w *world) breakPrimary(key string, kill bool) {
	w.Lock()
	defer w.Unlock()
	c := w.clusters[key]
	if c == nil || c.serving() == nil {
		log.Fatalf("%s has no primary to break", key)
	}
	primary := c.serving()
	primary.broken, primary.killed = true, kill
	primary.wake()
}
