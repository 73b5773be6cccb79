package main

import "slices"

// completeBackup is the instance manager's part in a Backup to an object store or by a plugin.
func (w *world) completeBackup(namespace, name string) {
	var backup struct {
		Spec struct{ Cluster struct{ Name string } }
	}
	if !w.api.call("GET", backups.path(namespace, name), nil, &backup) {
		return
	}
	succeeded := object{
		"type": "LastBackupSucceeded", "status": "True", "reason": "LastBackupSucceeded",
		"message": "", "lastTransitionTime": now(),
	}
	status := object{"phase": "completed", "backupId": "20260101T000000", "stoppedAt": now()}
	w.api.patchStatus(backups.path(namespace, name), status)
	w.setCondition(clusters.path(namespace, backup.Spec.Cluster.Name), succeeded)
}

func (w *world) setCondition(path string, condition object) {
	for {
		var latest struct {
			named
			Status struct{ Conditions []object }
		}
		if !w.api.call("GET", path, nil, &latest) {
			return
		}
		others := slices.DeleteFunc(latest.Status.Conditions, func(c object) bool { return c["type"] == condition["type"] })
		patch := object{"metadata": unchanged(latest.Metadata), "status": object{"conditions": append(others, condition)}}
		if w.api.call("PATCH", path+"/status", patch, nil) {
			return
		}
	}
}
