package main

// The Job controller, the storage driver, and the garbage collector's part in deleting a Job or a claim.

type job struct {
	named
	Spec   struct{ Suspend bool }
	Status struct{ Succeeded int }
}

// onJob reports each Job whole, since operators delete theirs once they have succeeded.
func (w *world) onJob(j job, deleted bool) {
	path := jobs.of(j.Metadata)
	switch {
	case deleted:
	case j.Metadata.DeletionTimestamp != "":
		go w.release(jobs, j.Metadata)
	case j.Status.Succeeded == 0 && !j.Spec.Suspend:
		go func() {
			var whole object
			if !w.api.call("GET", path, nil, &whole) {
				return
			}
			report("job", j.Metadata.key(), object{"object": whole})
			conditions := []object{{"type": "SuccessCriteriaMet", "status": "True"}, {"type": "Complete", "status": "True"}}
			time := now()
			status := object{"succeeded": 1, "startTime": time, "completionTime": time, "conditions": conditions}
			w.api.call("PATCH", path+"/status", object{"metadata": unchanged(j.Metadata), "status": status}, nil)
		}()
	}
}

type claim struct {
	named
	Spec struct {
		AccessModes []string
		Resources   struct{ Requests struct{ Storage string } }
	}
	Status struct{ Capacity struct{ Storage string } }
}

func (w *world) onClaim(c claim, deleted bool) {
	size := c.Spec.Resources.Requests.Storage
	switch {
	case deleted:
	case c.Metadata.DeletionTimestamp != "":
		go w.release(claims, c.Metadata)
	case c.Status.Capacity.Storage != size:
		status := object{"phase": "Bound", "accessModes": c.Spec.AccessModes, "capacity": object{"storage": size}}
		go w.api.patchStatus(claims.of(c.Metadata), status)
	}
}

type snapshot struct {
	named
	Status struct{ ReadyToUse bool }
}

func (w *world) onSnapshot(s snapshot, deleted bool) {
	if !deleted && !s.Status.ReadyToUse {
		status := object{"readyToUse": true, "creationTime": now(), "boundVolumeSnapshotContentName": s.Metadata.Name}
		go w.api.patchStatus(snapshots.of(s.Metadata), status)
	}
}

// unchanged is a precondition. If it fails, the change that broke it brings another event.
func unchanged(m metadata) object { return object{"resourceVersion": m.ResourceVersion} }

func (w *world) release(r resource, m metadata) {
	patch := unchanged(m)
	patch["finalizers"] = nil
	w.api.call("PATCH", r.of(m), object{"metadata": patch}, nil)
}
