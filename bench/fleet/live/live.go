package live

import (
	"bytes"
	"context"
	"net/http"
	"os"
	"path/filepath"
	"sync"

	"reckon/bench/fleet/play"
	"reckon/bench/fleet/process"
	"reckon/bench/fleet/rawjson"
	"reckon/bench/fleet/workload"
)

type tree = map[string]any

const lanes = 32

// Server is a control plane and the client through which the workload writes to it.
type Server struct {
	ctx       context.Context
	cancel    context.CancelCauseFunc
	fail      func(error)
	dir       string
	processes []*process.Process
	client    *http.Client
	token     string
	access    workload.Access
	lanes     [lanes]chan workload.Op
	queued    sync.WaitGroup
	uids      sync.Map // By kind, namespace and name: the server, not the seed, chooses them.
}

func start(ctx context.Context, dir string, fail func(error)) (*Server, error) {
	s := &Server{dir: dir}
	s.ctx, s.cancel = context.WithCancelCause(ctx)
	s.fail = func(err error) {
		if s.ctx.Err() == nil {
			fail(err)
			s.cancel(err)
		}
	}
	if err := s.boot(); err != nil {
		s.Close()
		return nil, err
	}
	for i := range s.lanes {
		s.lanes[i] = make(chan workload.Op, 1024)
		go s.drain(s.lanes[i])
	}
	return s, nil
}

// Prepare stores a workload's fleet in a folder, so that each run can start from a copy.
func Prepare(ctx context.Context, dir string, w *workload.Workload) error {
	s, err := start(ctx, dir, func(error) {})
	if err != nil {
		return err
	}
	defer s.Close()
	if err := s.install(w.Namespaces); err != nil {
		return err
	}
	player := play.New(s.Submit)
	for _, op := range w.Seed {
		player.Send(op)
	}
	stored := make(chan struct{})
	go func() { s.queued.Wait(); close(stored) }()
	select {
	case <-stored:
	case <-s.ctx.Done():
	}
	return context.Cause(s.ctx)
}

func (s *Server) install(namespaces []string) error {
	for _, r := range workload.Resources {
		schema := tree{"openAPIV3Schema": tree{"type": "object", "x-kubernetes-preserve-unknown-fields": true}}
		if _, err := s.call(http.MethodPost, "/apis/apiextensions.k8s.io/v1/customresourcedefinitions", rawjson.Of(tree{
			"metadata": tree{"name": r.Plural + "." + r.Group},
			"spec": tree{"group": r.Group, "scope": "Namespaced", "names": tree{"kind": r.Kind, "plural": r.Plural},
				"versions": []tree{{"name": r.Version, "served": true, "storage": true, "schema": schema, "subresources": tree{"status": tree{}}}}},
		})); err != nil {
			return err
		}
	}
	for _, name := range namespaces {
		if _, err := s.call(http.MethodPost, "/api/v1/namespaces", rawjson.Of(tree{"metadata": tree{"name": name}})); err != nil {
			return err
		}
	}
	for kind := range workload.Resources {
		if _, err := s.list(workload.Kind(kind), func(workload.Object) {}); err != nil {
			return err
		}
	}
	return nil
}

// Start serves a copy of a prepared fleet. It calls observe for each new version, and fail if the run cannot go on.
func Start(ctx context.Context, prepared, dir string, observe func(workload.Object), fail func(error)) (*Server, error) {
	if err := os.CopyFS(filepath.Join(dir, "etcd"), os.DirFS(filepath.Join(prepared, "etcd"))); err != nil {
		return nil, err
	}
	s, err := start(ctx, dir, fail)
	if err != nil {
		return nil, err
	}
	for kind := range workload.Kind(len(workload.Resources)) {
		version, err := s.list(kind, observe)
		if err != nil {
			s.Close()
			return nil, err
		}
		if kind >= workload.MachinePool {
			go func() { s.fail(s.watch(kind, version, observe)) }()
		}
	}
	return s, nil
}

// Submit queues one of the workload's ops.
func (s *Server) Submit(op workload.Op) {
	s.queued.Add(1)
	select {
	case s.lanes[op.Lane%lanes] <- op:
	case <-s.ctx.Done():
	}
}

func (s *Server) drain(lane chan workload.Op) {
	for {
		select {
		case op := <-lane:
			if err := s.apply(op); err != nil {
				s.fail(err)
			}
			s.queued.Done()
		case <-s.ctx.Done():
			return
		}
	}
}

func (s *Server) apply(op workload.Op) (err error) {
	path, as := collection(op.Kind, op.Key.Namespace), "?fieldManager="+op.Manager
	switch op.Verb {
	case workload.Create:
		var created []byte
		if created, err = s.call(http.MethodPost, path+as, s.withOwnersUID(op)); err == nil {
			s.noteUID(created)
		}
	case workload.Patch:
		_, err = s.call(http.MethodPatch, path+"/"+op.Key.Name+as, op.Body)
	case workload.PatchStatus:
		_, err = s.call(http.MethodPatch, path+"/"+op.Key.Name+"/status"+as, op.Body)
	case workload.Delete:
		_, err = s.call(http.MethodDelete, path+"/"+op.Key.Name, nil)
	}
	return err
}

func (s *Server) noteUID(object []byte) {
	metadata := rawjson.Get(object, "metadata")
	s.uids.Store(rawjson.Text(object, "kind")+" "+keyOf(metadata).String(), rawjson.Get(metadata, "uid"))
}

func (s *Server) withOwnersUID(op workload.Op) []byte {
	for owner := range rawjson.Elements(rawjson.Get(op.Body, "metadata", "ownerReferences")) {
		key := workload.Key{Namespace: op.Key.Namespace, Name: rawjson.Text(owner, "name")}
		if uid, known := s.uids.Load(rawjson.Text(owner, "kind") + " " + key.String()); known {
			op.Body = bytes.Replace(op.Body, rawjson.Get(owner, "uid"), uid.([]byte), 1)
		}
	}
	return op.Body
}
