package main

// The instance manager's port 8000.

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"
)

const (
	systemID = "7000000000000000001"
	walFile  = "000000010000000000000003"
)

// position moves on, as under a writing client, but is the same on every instance.
func position() string {
	offset := time.Now().Unix() << 8
	return fmt.Sprintf("%X/%X", offset>>32, offset&0xffffffff)
}

func (i *instance) routes() http.Handler {
	routes := http.NewServeMux()
	for path, answer := range map[string]func(method string, body object) object{
		"/pg/status":      i.status,
		"/pg/controldata": i.controlData,
		"/pg/mode/backup": i.backupMode,
	} {
		routes.HandleFunc(path, func(reply http.ResponseWriter, request *http.Request) {
			var body object
			_ = json.NewDecoder(request.Body).Decode(&body) // A GET has none.
			i.Lock()
			broken := i.broken
			text, err := json.Marshal(answer(request.Method, body))
			i.Unlock()
			check(err)
			if broken {
				http.Error(reply, "PostgreSQL is not running", http.StatusInternalServerError)
				return
			}
			reply.Header().Set("Content-Type", "application/json")
			reply.Write(text)
		})
	}
	return routes
}

func (i *instance) status(string, object) object {
	c, lsn := i.cluster, position()
	leads := c.serving() == i
	status := object{
		"systemID": systemID, "timeLineID": c.timeline, "isPrimary": leads && !c.isReplica(),
		"pendingRestart": false, "pendingRestartForDecrease": false, "mightBeUnavailable": !i.isUp(),
		"isWalReceiverActive": false, "loadedConfigurationHash": "same", "sessionID": i.pod.Metadata.UID,
		"executableHash": "same", "instanceManagerVersion": "1.30.0", "instanceArch": "amd64",
	}
	if !i.isUp() {
		return status
	}
	if status["isPrimary"] == false {
		status["receivedLsn"], status["replayLsn"], status["isWalReceiverActive"] = lsn, lsn, c.serving() != nil
		return status
	}
	var standbys, slots []object
	for name, member := range c.members {
		if member != i && member.isUp() {
			standbys = append(standbys, object{
				"applicationName": name, "state": "streaming", "syncState": "async", "syncPriority": "0",
				"receivedLsn": lsn, "writeLsn": lsn, "flushLsn": lsn, "replayLsn": lsn,
				"writeLag": "00:00:00", "flushLag": "00:00:00", "replayLag": "00:00:00",
			})
			slots = append(slots, object{
				"slotName": "_cnpg_" + strings.ReplaceAll(name, "-", "_"), "slotType": "physical",
				"restartLsn": lsn, "walStatus": "reserved", "active": true,
			})
		}
	}
	status["currentLsn"], status["currentWAL"], status["isArchivingWAL"] = lsn, walFile, true
	status["replicationInfo"], status["replicationSlotsInfo"] = standbys, slots
	return status
}

func (i *instance) controlData(string, object) object {
	state := "in production"
	if !i.isUp() {
		state = "shut down"
	}
	return object{"data": strings.Join([]string{
		"Database system identifier: " + systemID,
		"Database cluster state: " + state,
		"Latest checkpoint's REDO location: 0/3000028",
		"Latest checkpoint's REDO WAL file: " + walFile,
		fmt.Sprint("Latest checkpoint's TimeLineID: ", i.cluster.timeline),
		"Time of latest checkpoint: Thu Jan  1 00:00:00 2026\n",
	}, "\n")}
}

func (i *instance) backupMode(method string, body object) object {
	switch {
	case method == "POST":
		i.backup = object{"backupName": body["backupName"], "phase": "started", "beginLSN": "0/3000028"}
	case method == "PUT" && i.backup != nil:
		i.backup["phase"], i.backup["endLSN"], i.backup["labelFile"] = "completed", "0/3000100", []byte("label")
	case i.backup == nil:
		return object{"data": object{}}
	}
	return object{"data": i.backup}
}
