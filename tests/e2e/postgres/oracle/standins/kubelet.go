package main

// The scheduler and the kubelet. An instance's Node follows from its serial, so every run places Pods alike.

import (
	"fmt"
	"strconv"
	"time"
)

const nodeCount = 5

func nodeName(serial int) string { return fmt.Sprint("node-", serial%nodeCount) }

func (w *world) registerNodes(kubeletPort int) {
	for serial := range nodeCount {
		name := nodeName(serial)
		labels := object{"kubernetes.io/hostname": name, "topology.kubernetes.io/zone": fmt.Sprint("zone-", serial%3)}
		w.api.call("POST", "/api/v1/nodes", object{"metadata": object{"name": name, "labels": labels}}, nil)
		w.api.call("PATCH", "/api/v1/nodes/"+name, object{"spec": object{"taints": nil}}, nil)
		w.api.patchStatus("/api/v1/nodes/"+name, object{
			"addresses":       []object{{"type": "InternalIP", "address": "127.0.0.1"}},
			"daemonEndpoints": object{"kubeletEndpoint": object{"Port": kubeletPort}},
			"conditions":      []object{{"type": "Ready", "status": "True"}},
		})
	}
}

type pod struct {
	named
	Spec struct {
		NodeName   string
		Containers []struct{ Name, Image string }
	}
	Status struct {
		PodIP      string
		Conditions []condition
	}
}

type condition struct{ Type, Status, Reason string }

func find(conditions []condition, kind string) condition {
	for _, c := range conditions {
		if c.Type == kind {
			return c
		}
	}
	return condition{}
}

func (w *world) onPod(p pod, deleted bool) {
	if p.Metadata.Labels["cnpg.io/podRole"] != "instance" {
		return
	}
	ready := find(p.Status.Conditions, "Ready").Status == "True"
	report("pod", p.Metadata.key(), object{"ready": ready, "deleted": deleted})
	w.Lock()
	defer w.Unlock()
	i := w.instances[p.Metadata.UID]
	switch {
	case deleted || p.Metadata.DeletionTimestamp != "":
		if i != nil {
			delete(w.instances, p.Metadata.UID)
			i.gone = true
			i.wake()
		}
	case i == nil:
		i = &instance{world: w, pod: p, ip: p.Status.PodIP, ready: ready, wakeUp: make(chan struct{}, 1)}
		w.instances[p.Metadata.UID] = i
		go i.run()
	}
}

func (i *instance) schedule() {
	if i.pod.Spec.NodeName != "" {
		return
	}
	serial, _ := strconv.Atoi(i.pod.Metadata.Annotations["cnpg.io/nodeSerial"])
	binding := object{"metadata": object{"name": i.name()}, "target": object{"name": nodeName(serial)}}
	i.api.call("POST", pods.of(i.pod.Metadata)+"/binding", binding, nil)
}

func (i *instance) reportReadiness(ready bool) {
	verdict := map[bool]string{true: "True", false: "False"}[ready]
	var conditions, containers []object
	for kind, status := range map[string]string{"PodScheduled": "True", "ContainersReady": verdict, "Ready": verdict} {
		conditions = append(conditions, object{"type": kind, "status": status, "lastTransitionTime": now()})
	}
	for _, c := range i.pod.Spec.Containers {
		containers = append(containers, object{
			"name": c.Name, "image": c.Image, "imageID": c.Image, "containerID": "standin://" + i.name(),
			"ready": ready, "started": true, "restartCount": 0,
			"state": object{"running": object{"startedAt": i.started.UTC().Format(time.RFC3339)}},
		})
	}
	status := object{"phase": "Running", "podIP": i.ip, "conditions": conditions, "containerStatuses": containers}
	i.api.patchStatus(pods.of(i.pod.Metadata), status)
}

func (i *instance) removePod() {
	options := object{"gracePeriodSeconds": 0, "preconditions": object{"uid": i.pod.Metadata.UID}}
	i.api.call("DELETE", pods.of(i.pod.Metadata), options, nil)
}
