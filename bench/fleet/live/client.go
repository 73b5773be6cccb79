package live

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"time"

	"reckon/bench/fleet/rawjson"
	"reckon/bench/fleet/workload"
)

func newClient(authority []byte) *http.Client {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(authority)
	return &http.Client{Transport: &http.Transport{
		TLSClientConfig: &tls.Config{RootCAs: roots}, ForceAttemptHTTP2: true, DisableCompression: true}}
}

func (s *Server) open(method, path string, body []byte) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(s.ctx, method, s.access.URL+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+s.token)
	request.Header.Set("Content-Type", "application/json")
	if method == http.MethodPatch {
		request.Header.Set("Content-Type", "application/merge-patch+json")
	}
	response, err := s.client.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode >= 300 {
		defer response.Body.Close()
		text, _ := io.ReadAll(io.LimitReader(response.Body, 1000))
		return nil, fmt.Errorf("%s %s: %s: %s", method, path, response.Status, text)
	}
	return response.Body, nil
}

func (s *Server) call(method, path string, body []byte) ([]byte, error) {
	reply, err := s.open(method, path, body)
	if err != nil {
		return nil, err
	}
	defer reply.Close()
	text, err := io.ReadAll(reply)
	return bytes.TrimSpace(text), err
}

// retry is for what fails while a server or one of its caches starts.
func (s *Server) retry(try func() error) error {
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(200 * time.Millisecond) {
		err := try()
		if s.ctx.Err() != nil {
			return context.Cause(s.ctx)
		}
		if err == nil || time.Now().After(deadline) {
			return err
		}
	}
}

func collection(kind workload.Kind, namespace string) string {
	resource := workload.Resources[kind]
	if namespace != "" {
		namespace = "/namespaces/" + namespace
	}
	return "/apis/" + resource.APIVersion() + namespace + "/" + resource.Plural
}

func parse(kind workload.Kind, text []byte) workload.Object {
	metadata := rawjson.Get(text, "metadata")
	generation, _ := strconv.ParseInt(rawjson.Text(metadata, "generation"), 10, 64)
	return workload.Object{Kind: kind, Key: keyOf(metadata), Generation: generation,
		Deleting: rawjson.Get(metadata, "deletionTimestamp") != nil, Annotations: rawjson.Get(metadata, "annotations"),
		Spec: rawjson.Get(text, "spec"), Status: rawjson.Get(text, "status")}
}

func keyOf(metadata []byte) workload.Key {
	return workload.Key{Namespace: rawjson.Text(metadata, "namespace"), Name: rawjson.Text(metadata, "name")}
}

// list reports every object of a kind and returns the version to watch from.
func (s *Server) list(kind workload.Kind, observe func(workload.Object)) (version string, err error) {
	var list []byte
	if err := s.retry(func() (err error) {
		list, err = s.call(http.MethodGet, collection(kind, ""), nil)
		return err
	}); err != nil {
		return "", err
	}
	for item := range rawjson.Elements(rawjson.Get(list, "items")) {
		s.noteUID(item)
		observe(parse(kind, item))
	}
	return rawjson.Text(list, "metadata", "resourceVersion"), nil
}

// watch reports changes until the server is closed.
func (s *Server) watch(kind workload.Kind, version string, observe func(workload.Object)) error {
	for {
		var stream io.ReadCloser
		if err := s.retry(func() (err error) {
			stream, err = s.open(http.MethodGet, collection(kind, "")+"?watch=1&resourceVersion="+version, nil)
			return err
		}); err != nil {
			return err
		}
		lines := bufio.NewReaderSize(stream, 64<<10)
		for line, err := lines.ReadBytes('\n'); err == nil; line, err = lines.ReadBytes('\n') {
			line = bytes.TrimSpace(line)
			happened, text := rawjson.Text(line, "type"), rawjson.Get(line, "object")
			if happened == "ERROR" {
				return fmt.Errorf("watching %s: %s", collection(kind, ""), text)
			}
			object := parse(kind, text)
			object.Gone, version = happened == "DELETED", rawjson.Text(text, "metadata", "resourceVersion")
			observe(object)
		}
		stream.Close()
	}
}
