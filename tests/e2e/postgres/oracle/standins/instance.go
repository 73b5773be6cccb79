package main

// The life of one Pod and its instance manager.

import (
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"net"
	"net/http"
	"time"
)

// As in the real instance manager.
const (
	leaseRetryPeriod = 2 * time.Second
	idleTimeout      = 20 * time.Second
)

type instance struct {
	*world
	pod    pod
	wakeUp chan struct{}

	// Guarded by the world's mutex.
	cluster              *cluster
	gone, broken, killed bool
	backup               object

	// For run alone.
	ip          string
	started     time.Time
	ready       bool
	promoted    bool
	certificate tls.Certificate
	server      *http.Server
	lease       object
}

func (i *instance) name() string { return i.pod.Metadata.Name }
func (i *instance) isUp() bool   { return !i.gone && !i.broken && !i.cluster.fences(i.name()) }

func (i *instance) wake() {
	select {
	case i.wakeUp <- struct{}{}:
	default:
	}
}

func (i *instance) run() {
	i.started = time.Now()
	i.schedule()
	i.join()
	i.listen()
	if !i.ready {
		i.reportReadiness(false)
	}
	var renewals <-chan time.Time
	if i.renewLeases {
		renewals = time.Tick(leaseRetryPeriod)
	}
	for i.step() {
		select {
		case <-i.wakeUp:
		case <-renewals:
			if i.promoted && i.ready {
				i.holdLease()
			}
		}
	}
	if i.server != nil {
		i.server.Close()
	}
	i.removePod()
}

// join waits until the Cluster names its server certificate, and loads that.
func (i *instance) join() {
	namespace := i.pod.Metadata.Namespace
	for ; ; time.Sleep(100 * time.Millisecond) {
		var name string
		i.Lock()
		if c := i.clusters[namespace+"/"+i.pod.Metadata.Labels["cnpg.io/cluster"]]; c != nil {
			i.cluster, c.members[i.name()] = c, i
			name = c.Status.Certificates.ServerTLSSecret
		}
		i.Unlock()
		var secret struct{ Data map[string][]byte }
		if name != "" && i.api.call("GET", secrets.path(namespace, name), nil, &secret) {
			var err error
			i.certificate, err = tls.X509KeyPair(secret.Data["tls.crt"], secret.Data["tls.key"])
			check(err)
			return
		}
	}
}

func (i *instance) listen() {
	config := &tls.Config{Certificates: []tls.Certificate{i.certificate}, MinVersion: tls.VersionTLS13}
	config.ClientAuth = tls.RequestClientCert
	for isNew := i.ip == ""; ; {
		if isNew { // Services are in 127.96.0.0/16.
			i.ip = fmt.Sprintf("127.%d.%d.%d", 100+rand.IntN(100), rand.IntN(256), 1+rand.IntN(254))
		}
		listener, err := net.Listen("tcp", i.ip+":8000")
		if err != nil && isNew {
			continue
		}
		check(err)
		i.server = &http.Server{Handler: i.routes(), TLSConfig: config, ErrorLog: log.New(io.Discard, "", 0)}
		i.server.ReadTimeout = idleTimeout
		go i.server.ServeTLS(listener, "", "")
		return
	}
}

// step does what the Cluster now asks of this instance. It returns false once the Pod is being deleted.
func (i *instance) step() bool {
	i.Lock()
	status := i.cluster.Status
	if status.CurrentPrimary != i.name() {
		i.broken, i.killed = false, false
	}
	gone, killed, up := i.gone, i.killed, i.isUp()
	isTarget := status.TargetPrimary == i.name()
	promote := isTarget && up && !i.promoted
	if promote && status.CurrentPrimary != "" && status.CurrentPrimary != i.name() {
		i.cluster.timeline++
	}
	i.Unlock()
	if gone {
		return false
	}

	if killed && i.server != nil {
		i.server.Close()
		i.server = nil
	} else if !killed && i.server == nil {
		i.listen()
	}
	i.promoted = isTarget && (i.promoted || promote)
	if promote {
		i.holdLease()
		i.announce(status.CurrentPrimary)
	}
	if up != i.ready {
		i.ready = up
		i.reportReadiness(up)
	}
	return true
}

func (i *instance) announce(formerPrimary string) {
	if formerPrimary == i.name() {
		return
	}
	patch := []object{
		{"op": "add", "path": "/status/currentPrimary", "value": i.name()},
		{"op": "add", "path": "/status/currentPrimaryTimestamp", "value": nowMicro()},
	}
	if formerPrimary == "" {
		patch = append(patch, object{"op": "add", "path": "/status/conditions/-", "value": object{
			"type": "ContinuousArchiving", "status": "True", "reason": "ContinuousArchivingSuccess",
			"message": "", "lastTransitionTime": now(),
		}})
	}
	path := clusters.path(i.pod.Metadata.Namespace, i.pod.Metadata.Labels["cnpg.io/cluster"])
	i.api.call("PATCH", path+"/status", patch, nil)
}

// holdLease renews with one update, as client-go does. Unlike the real one, it takes a held Lease at once.
func (i *instance) holdLease() {
	path := leases.path(i.pod.Metadata.Namespace, i.pod.Metadata.Labels["cnpg.io/cluster"])
	for range 2 {
		if i.lease == nil && !i.api.call("GET", path, nil, &i.lease) {
			return
		}
		spec, _ := i.lease["spec"].(object)
		if spec["holderIdentity"] != i.name() {
			spec = object{"holderIdentity": i.name(), "leaseDurationSeconds": 15, "acquireTime": nowMicro()}
		}
		spec["renewTime"] = nowMicro()
		i.lease["spec"] = spec
		if i.api.call("PUT", path, i.lease, &i.lease) {
			return
		}
		i.lease = nil
	}
}
