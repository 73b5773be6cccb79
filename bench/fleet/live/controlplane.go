// Package live runs a workload on a real etcd and kube-apiserver, on loopback.
package live

import (
	"bufio"
	"context"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"

	"reckon/bench/fleet/process"
	"reckon/bench/fleet/workload"
)

// The audit log is how the contestant's writes are counted from outside.
const auditPolicy = `{"apiVersion": "audit.k8s.io/v1", "kind": "Policy", "omitStages": ["RequestReceived"], "rules": [
  {"level": "Metadata", "users": ["contestant"], "verbs": ["create", "update", "patch", "delete"]}]}`

// Find returns the path of etcd or kube-apiserver.
func Find(name string) (string, error) {
	if assets := os.Getenv("KUBEBUILDER_ASSETS"); assets != "" {
		name = filepath.Join(assets, name)
	}
	path, err := exec.LookPath(name)
	if err != nil {
		return "", fmt.Errorf("the live workload needs etcd and kube-apiserver in KUBEBUILDER_ASSETS or on PATH: %w", err)
	}
	return path, nil
}

func freePorts(count int) (ports []string, err error) {
	for range count {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		defer listener.Close()
		ports = append(ports, strconv.Itoa(listener.Addr().(*net.TCPAddr).Port))
	}
	return ports, nil
}

func (s *Server) path(name string) string { return filepath.Join(s.dir, name) }

func (s *Server) writeFiles() error {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		return err
	}
	tokens := s.token + ",fleet,fleet,system:masters\n" + s.access.Token + ",contestant,contestant,system:masters\n"
	return errors.Join(os.MkdirAll(s.dir, 0o700),
		os.WriteFile(s.path("accounts.key"), pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)}), 0o600),
		os.WriteFile(s.path("tokens.csv"), []byte(tokens), 0o600),
		os.WriteFile(s.path("audit-policy.json"), []byte(auditPolicy), 0o600))
}

func (s *Server) run(name string, arguments ...string) error {
	program, err := Find(name)
	if err != nil {
		return err
	}
	started, err := process.Start("", append([]string{program}, arguments...), nil, s.path(name+".log"), s.fail)
	if err == nil {
		s.processes = append(s.processes, started)
	}
	return err
}

// boot starts the two servers on whatever data the folder holds, and waits until they are ready.
func (s *Server) boot() error {
	ports, err := freePorts(3)
	if err != nil {
		return err
	}
	etcd, peer := "http://127.0.0.1:"+ports[0], "http://127.0.0.1:"+ports[1]
	s.token, s.access = rand.Text(), workload.Access{URL: "https://127.0.0.1:" + ports[2], Token: rand.Text()}
	if err := s.writeFiles(); err != nil {
		return err
	}
	if err := errors.Join(
		s.run("etcd", "--data-dir", s.path("etcd"), "--unsafe-no-fsync", "--listen-client-urls", etcd, "--advertise-client-urls", etcd,
			"--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer, "--initial-cluster", "default="+peer),
		s.run("kube-apiserver", "--etcd-servers", etcd, "--bind-address", "127.0.0.1", "--advertise-address", "127.0.0.1",
			"--secure-port", ports[2], "--cert-dir", s.path("certs"), "--endpoint-reconciler-type", "none",
			"--service-cluster-ip-range", "127.96.0.0/16", "--token-auth-file", s.path("tokens.csv"), "--authorization-mode", "RBAC",
			"--service-account-key-file", s.path("accounts.key"), "--service-account-signing-key-file", s.path("accounts.key"),
			"--service-account-issuer", "https://kubernetes.default.svc",
			"--audit-policy-file", s.path("audit-policy.json"), "--audit-log-path", s.path("audit.log"), "--audit-log-maxsize", "10000"),
	); err != nil {
		return err
	}
	return s.retry(func() (err error) {
		if s.access.Authority, err = os.ReadFile(s.path("certs/apiserver.crt")); err != nil {
			return err
		}
		s.client = newClient(s.access.Authority)
		defer s.client.CloseIdleConnections()
		_, err = s.call(http.MethodGet, "/readyz", nil)
		return err
	})
}

// Close ends the two servers.
func (s *Server) Close() {
	s.cancel(context.Canceled)
	for i, started := range slices.Backward(s.processes) {
		if i == 0 {
			_ = started.Stop() // etcd writes its data out, and then dies of the signal.
		}
		started.Kill()
	}
}

// Access is the contestant's way in.
func (s *Server) Access() workload.Access { return s.access }

// Drained cannot tell: kube-apiserver does not say what a watcher has taken.
func (s *Server) Drained() error { return nil }

// Traffic counts the contestant's writes in the audit log.
func (s *Server) Traffic() (traffic workload.Traffic, err error) {
	log, err := os.Open(s.path("audit.log"))
	if err != nil {
		return traffic, err
	}
	defer log.Close()
	for entries := json.NewDecoder(bufio.NewReader(log)); entries.More(); traffic.Writes++ {
		var entry struct{ ResponseStatus struct{ Code int } }
		if err := entries.Decode(&entry); err != nil {
			return traffic, fmt.Errorf("reading %s: %w", log.Name(), err)
		}
		if entry.ResponseStatus.Code == http.StatusConflict {
			traffic.Conflicts++
		}
	}
	return traffic, nil
}
