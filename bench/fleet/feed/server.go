// Package feed is an API server for the five kinds that costs little CPU and never makes a client wait.
//
// It has kube-apiserver's lists, watches, merge patches, preconditions, finalizers and status subresource.
// It has no schemas, selectors or Secrets, and refuses what it lacks.
package feed

import (
	"crypto/rand"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"

	"reckon/bench/fleet/rawjson"
	"reckon/bench/fleet/workload"
)

const maxBody = 3 << 20

// Server listens on loopback, with TLS and HTTP/2.
type Server struct {
	access            workload.Access
	http              *httptest.Server
	store             *store
	plain, aggregated map[string][]byte
	fail              func(error)

	writes, conflicts, events, streamed atomic.Int64
}

// Start serves an empty fleet. It calls observe for each new version, and fail if one of the workload's ops is refused.
func Start(observe func(workload.Object), fail func(error)) (*Server, error) {
	config, authority, err := newTLSConfig()
	if err != nil {
		return nil, err
	}
	s := &Server{store: newStore(observe), fail: fail}
	s.plain, s.aggregated = documents()
	s.http = httptest.NewUnstartedServer(s)
	s.http.EnableHTTP2 = true
	s.http.Config.HTTP2 = &http.HTTP2Config{MaxConcurrentStreams: 100} // As kube-apiserver.
	s.http.Config.ErrorLog = log.New(io.Discard, "", 0)
	s.http.TLS = config
	s.http.StartTLS()
	s.access = workload.Access{URL: s.http.URL, Authority: authority, Token: rand.Text()}
	return s, nil
}

// Access is the contestant's way in.
func (s *Server) Access() workload.Access { return s.access }

// Close ends all connections.
func (s *Server) Close() {
	s.http.CloseClientConnections()
	s.http.Close()
}

// Submit applies one of the workload's ops.
func (s *Server) Submit(op workload.Op) {
	if _, refused := s.store.apply(&op); refused != nil {
		s.fail(fmt.Errorf("the feed refused the workload's own write: %w", refused))
	}
}

// Traffic counts what the contestant has sent and been sent.
func (s *Server) Traffic() (workload.Traffic, error) {
	return workload.Traffic{Writes: s.writes.Load(), Conflicts: s.conflicts.Load(),
		WatchEvents: s.events.Load(), StreamBytes: s.streamed.Load()}, nil
}

func (r *refusal) status() []byte {
	return rawjson.Of(tree{"apiVersion": "v1", "kind": "Status", "metadata": tree{}, "status": "Failure",
		"code": r.code, "reason": r.reason, "message": r.message, "details": tree{"name": r.name}})
}

func unsupported(r *http.Request, code int, why string) *refusal {
	message := fmt.Sprintf("the feed does not serve %s %s: %s", r.Method, r.URL, why)
	log.Print(message)
	return &refusal{code: code, reason: strings.ReplaceAll(http.StatusText(code), " ", ""), message: message}
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	if refused := s.serve(w, r); refused != nil {
		if refused.code == http.StatusConflict {
			s.conflicts.Add(1)
		}
		send(w, refused.code, refused.status())
	}
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) *refusal {
	switch {
	case r.Header.Get("Authorization") != "Bearer "+s.access.Token:
		return unsupported(r, http.StatusUnauthorized, "wrong token")
	case r.ProtoMajor != 2:
		return unsupported(r, http.StatusHTTPVersionNotSupported, "all contestants use HTTP/2")
	case r.Method != http.MethodGet:
		s.writes.Add(1)
	case s.serveDocument(w, r):
		return nil
	}
	op, status, found := route(r.URL.Path)
	switch {
	case !found && groupVersion.MatchString(r.URL.Path): // Asking whether an optional API is there is no mistake.
		return &refusal{code: http.StatusNotFound, reason: "NotFound", message: "no such API"}
	case !found:
		return unsupported(r, http.StatusNotFound, "no such resource")
	case r.Method != http.MethodGet:
		return s.write(w, r, &op, status)
	case op.Key.Name != "":
		body, refused := s.store.get(&op)
		if refused == nil {
			send(w, http.StatusOK, body)
		}
		return refused
	case op.Kind != secrets && op.Key.Namespace+r.FormValue("labelSelector")+r.FormValue("fieldSelector") != "":
		return unsupported(r, http.StatusBadRequest, "lists and watches cover the whole cluster")
	}
	if watch, _ := strconv.ParseBool(r.FormValue("watch")); watch {
		s.watch(w, r, op.Kind)
		return nil
	}
	return s.list(w, r, op.Kind)
}

var groupVersion = regexp.MustCompile(`^/apis/[^/]+/[^/]+$`)

var prefixes = func() (all []string) {
	for _, resource := range resources {
		all = append(all, pathOf(resource)+"/")
	}
	return all
}()

// route reads PREFIX/[namespaces/NAMESPACE/]PLURAL[/NAME[/status]].
func route(path string) (op workload.Op, status, found bool) {
	for kind, prefix := range prefixes {
		rest, matches := strings.CutPrefix(path, prefix)
		if !matches {
			continue
		}
		op = workload.Op{Kind: workload.Kind(kind)}
		if scoped, isScoped := strings.CutPrefix(rest, "namespaces/"); isScoped {
			op.Key.Namespace, rest, _ = strings.Cut(scoped, "/")
		}
		plural, rest, _ := strings.Cut(rest, "/")
		op.Key.Name, rest, _ = strings.Cut(rest, "/")
		if plural == resources[kind].Plural && (rest == "" || rest == "status") {
			return op, rest == "status", true
		}
	}
	return op, false, false
}

func (s *Server) write(w http.ResponseWriter, r *http.Request, op *workload.Op, status bool) *refusal {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
	if err == nil && len(body) > 0 {
		op.Body, err = rawjson.Canonical(body)
	}
	// Every contestant gets the same name in managedFields, so that all are sent the same bytes.
	op.Manager = "aks-pool-controller"
	code := http.StatusOK
	switch {
	case err != nil:
		return unsupported(r, http.StatusBadRequest, err.Error())
	case op.Kind == secrets:
		return unsupported(r, http.StatusMethodNotAllowed, "it holds no Secrets")
	case r.Method == http.MethodPost:
		op.Verb, op.Key.Name, code = workload.Create, rawjson.Text(op.Body, "metadata", "name"), http.StatusCreated
	case r.Method == http.MethodDelete:
		op.Verb = workload.Delete
	case r.Method != http.MethodPatch || r.Header.Get("Content-Type") != "application/merge-patch+json":
		return unsupported(r, http.StatusUnsupportedMediaType, "updates are merge patches")
	case status:
		op.Verb = workload.PatchStatus
	default:
		op.Verb = workload.Patch
	}
	reply, refused := s.store.apply(op)
	if refused == nil {
		send(w, code, reply)
	}
	return refused
}

func send(w http.ResponseWriter, code int, body []byte) {
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	w.WriteHeader(code)
	w.Write(body)
}
