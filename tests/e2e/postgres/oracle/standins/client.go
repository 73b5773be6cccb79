package main

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"io"
	"log"
	"net/http"
	"os"
	"time"
)

type object = map[string]any

type metadata struct {
	Namespace, Name, UID, ResourceVersion, DeletionTimestamp string
	Labels, Annotations                                      map[string]string
	Finalizers                                               []string
}

func (m metadata) key() string { return m.Namespace + "/" + m.Name }

type resource struct{ root, plural string }

var (
	backups   = resource{"/apis/postgresql.cnpg.io/v1", "backups"}
	claims    = resource{"/api/v1", "persistentvolumeclaims"}
	clusters  = resource{"/apis/postgresql.cnpg.io/v1", "clusters"}
	jobs      = resource{"/apis/batch/v1", "jobs"}
	leases    = resource{"/apis/coordination.k8s.io/v1", "leases"}
	pods      = resource{"/api/v1", "pods"}
	secrets   = resource{"/api/v1", "secrets"}
	snapshots = resource{"/apis/snapshot.storage.k8s.io/v1", "volumesnapshots"}
)

func (r resource) path(namespace, name string) string {
	return r.root + "/namespaces/" + namespace + "/" + r.plural + "/" + name
}

func (r resource) of(m metadata) string { return r.path(m.Namespace, m.Name) }

func now() string      { return time.Now().UTC().Format(time.RFC3339) }
func nowMicro() string { return time.Now().UTC().Format("2006-01-02T15:04:05.000000Z") }

type client struct {
	http          http.Client
	server, token string
}

func newClient(server, authorityFile, token string) *client {
	authority, err := os.ReadFile(authorityFile)
	check(err)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(authority)
	transport := &http.Transport{
		TLSClientConfig:    &tls.Config{RootCAs: roots},
		ForceAttemptHTTP2:  true,
		DisableCompression: true,
	}
	return &client{http.Client{Transport: transport}, server, token}
}

// send takes a PATCH's body for a JSON patch if it is a list, and otherwise for a merge patch.
func (c *client) send(method, path string, body any) *http.Response {
	var encoded []byte
	if body != nil {
		var err error
		encoded, err = json.Marshal(body)
		check(err)
	}
	request, err := http.NewRequest(method, c.server+path, bytes.NewReader(encoded))
	check(err)
	media := "application/json"
	if _, isList := body.([]object); isList {
		media = "application/json-patch+json"
	} else if method == "PATCH" {
		media = "application/merge-patch+json"
	}
	request.Header.Set("Content-Type", media)
	request.Header.Set("Authorization", "Bearer "+c.token)
	response, err := c.http.Do(request)
	check(err)
	return response
}

// call returns false if the object is gone or has changed. It waits out an overloaded server; any other error is fatal.
func (c *client) call(method, path string, body, reply any) bool {
	for {
		response := c.send(method, path, body)
		text, err := io.ReadAll(response.Body)
		check(err)
		response.Body.Close()
		switch code := response.StatusCode; {
		case code == http.StatusNotFound || code == http.StatusConflict:
			return false
		case code == http.StatusTooManyRequests || code >= http.StatusInternalServerError:
			log.Printf("%s %s: %s", method, path, text)
			time.Sleep(time.Second)
			continue
		case code >= http.StatusMultipleChoices:
			log.Fatalf("%s %s: %s", method, path, text)
		}
		if reply != nil {
			check(json.Unmarshal(text, reply))
		}
		return true
	}
}

func (c *client) patchStatus(path string, status object) {
	c.call("PATCH", path+"/status", object{"status": status}, nil)
}

// watch calls handle for each object that exists, and then for each change. The handler must not block.
func watch[T interface{ meta() metadata }](c *client, r resource, handle func(value T, deleted bool)) {
	for version := "0"; ; {
		response := c.send("GET", r.root+"/"+r.plural+"?watch=true&resourceVersion="+version, nil)
		if response.StatusCode != http.StatusOK {
			log.Printf("watching %s: %s", r.plural, response.Status)
			time.Sleep(time.Second)
		}
		for events := json.NewDecoder(response.Body); response.StatusCode == http.StatusOK; {
			var event struct {
				Type   string
				Object T
			}
			err := events.Decode(&event)
			if event.Type == "ERROR" {
				version = "0"
			}
			if err != nil || event.Type == "ERROR" {
				break
			}
			version = event.Object.meta().ResourceVersion
			handle(event.Object, event.Type == "DELETED")
		}
		response.Body.Close()
	}
}

type named struct{ Metadata metadata }

func (n named) meta() metadata { return n.Metadata }
