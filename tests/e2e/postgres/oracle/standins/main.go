// Command standins plays all that an operator of CloudNativePG waits for, without running PostgreSQL: the scheduler,
// the kubelet, the Job controller, the storage driver and each Pod's instance manager.
//
// Pods get loopback addresses, so run it in a private network namespace. It writes what it sees to standard output,
// one JSON object a line. It reads commands from standard input, and ends when that is closed:
//
//	stop NAMESPACE/CLUSTER   the primary's PostgreSQL stops, and its instance manager answers 500
//	kill NAMESPACE/CLUSTER   the primary's container ends, and its port refuses connections
//
// Either way the Pod turns unready, and comes back as a standby once another instance is primary.
package main

import (
	"bufio"
	"encoding/json"
	"flag"
	"log"
	"os"
	"strings"
	"sync"
	"time"
)

// world is guarded by its mutex. Requests to the API server are made without it.
type world struct {
	sync.Mutex
	api         *client
	renewLeases bool
	clusters    map[string]*cluster  // By namespace/name.
	instances   map[string]*instance // By the Pod's UID.
}

var journal = log.New(os.Stdout, "", 0)

func report(event, key string, fields object) {
	fields["event"], fields["key"], fields["time"] = event, key, float64(time.Now().UnixMicro())/1e6
	line, err := json.Marshal(fields)
	check(err)
	journal.Print(string(line))
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func main() {
	server := flag.String("server", "", "the API server's URL; the token is in $TOKEN")
	authority := flag.String("ca-file", "", "the API server's certificate authority")
	servingPair := flag.String("kubelet-pair", "", "a PEM file with any certificate and its key")
	renewLeases := flag.Bool("renew-leases", false, "renew each primary's Lease every 2 s")
	flag.Parse()

	w := &world{
		api:         newClient(*server, *authority, os.Getenv("TOKEN")),
		renewLeases: *renewLeases,
		clusters:    map[string]*cluster{},
		instances:   map[string]*instance{},
	}
	w.registerNodes(w.serveExec(*servingPair))
	go watch(w.api, clusters, w.onCluster)
	go watch(w.api, pods, w.onPod)
	go watch(w.api, jobs, w.onJob)
	go watch(w.api, claims, w.onClaim)
	go watch(w.api, snapshots, w.onSnapshot)
	report("started", "", object{})

	for commands := bufio.NewScanner(os.Stdin); commands.Scan(); {
		verb, key, _ := strings.Cut(commands.Text(), " ")
		w.breakPrimary(key, verb == "kill")
	}
}
