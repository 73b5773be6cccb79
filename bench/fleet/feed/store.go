package feed

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"sync"

	"reckon/bench/fleet/rawjson"
	"reckon/bench/fleet/workload"
)

// historyLength is how many events of a kind a new watch can go back.
const historyLength = 4096

type event struct {
	kind   string
	object *object
}

// table holds one kind.
type table struct {
	objects   map[workload.Key]*object
	history   []event
	forgotten int64 // The version of the last event that history has dropped.
	watchers  map[*watcher]bool
	changed   *sync.Cond
	snapshots []snapshot
}

// store is the API server's state, under one lock.
type store struct {
	mutex   sync.Mutex
	version int64
	clock   int64 // The fleet's time, which is that of its last op.
	now     string
	tables  []*table // By workload.Kind; Secrets, of which there are none, come last.
	observe func(workload.Object)
}

func newStore(observe func(workload.Object)) *store {
	s := &store{version: 1_000_000, observe: observe}
	for range resources {
		s.tables = append(s.tables, &table{objects: map[workload.Key]*object{},
			watchers: map[*watcher]bool{}, changed: sync.NewCond(&s.mutex)})
	}
	return s
}

// refusal is an error that becomes a Status.
type refusal struct {
	code            int
	reason, message string
	name            string
}

func (r *refusal) Error() string { return r.message }

func refuse(code int, reason string, op *workload.Op) *refusal {
	return &refusal{code, reason, fmt.Sprintf("%s %s: %s", resources[op.Kind].Plural, op.Key, reason), op.Key.Name}
}

func (s *store) get(op *workload.Op) ([]byte, *refusal) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if found := s.tables[op.Kind].objects[op.Key]; found != nil {
		return found.json, nil
	}
	return nil, refuse(http.StatusNotFound, "NotFound", op)
}

// apply carries out a write and returns the reply's body.
func (s *store) apply(op *workload.Op) ([]byte, *refusal) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if op.Time != 0 && op.Time != s.clock {
		s.clock, s.now = op.Time, workload.Timestamp(op.Time)
	}
	old := s.tables[op.Kind].objects[op.Key]
	switch {
	case op.Verb == workload.Create && old != nil:
		return nil, refuse(http.StatusConflict, "AlreadyExists", op)
	case op.Verb == workload.Create:
		return s.create(op)
	case old == nil:
		return nil, refuse(http.StatusNotFound, "NotFound", op)
	case !old.meets(rawjson.Get(op.Body, "metadata")) || !old.meets(rawjson.Get(op.Body, "preconditions")):
		return nil, refuse(http.StatusConflict, "Conflict", op)
	case op.Verb == workload.Delete:
		return s.delete(old), nil
	}
	next := old.patched(op.Body, op.Verb == workload.PatchStatus, op.Manager, s.now)
	switch {
	case next == nil:
		return old.json, nil
	case next.Deleting && next.finalizers == nil:
		// As on a real server, the reply keeps the old version and watchers never see this write.
		s.remove(old)
		return next.render(), nil
	}
	return s.commit("MODIFIED", next), nil
}

func (o *object) meets(preconditions []byte) bool {
	version, uid := rawjson.Text(preconditions, "resourceVersion"), rawjson.Text(preconditions, "uid")
	return (version == "" || version == strconv.FormatInt(o.version, 10)) && (uid == "" || uid == o.uid)
}

func (s *store) create(op *workload.Op) ([]byte, *refusal) {
	blank := object{Object: workload.Object{Kind: op.Kind, Key: op.Key}, created: s.now, uid: rawjson.Text(op.Body, "metadata", "uid")}
	if blank.uid == "" {
		sum := sha256.Sum256(fmt.Append(nil, op.Key, s.version))
		blank.uid = fmt.Sprintf("%x-%x-%x-%x-%x", sum[:4], sum[4:6], sum[6:8], sum[8:10], sum[10:16])
	}
	created := blank.patched(op.Body, false, op.Manager, s.now)
	if created == nil || created.Spec == nil || op.Key.Name == "" {
		return nil, refuse(http.StatusUnprocessableEntity, "Invalid", op)
	}
	return s.commit("ADDED", created), nil
}

func (s *store) delete(old *object) []byte {
	switch {
	case old.finalizers == nil:
		s.remove(old)
		return rawjson.Of(map[string]any{"apiVersion": "v1", "kind": "Status", "status": "Success",
			"details": map[string]string{"name": old.Key.Name, "uid": old.uid}})
	case old.Deleting:
		return old.json
	}
	next := *old
	next.Deleting, next.deleted = true, s.now
	next.Generation++
	return s.commit("MODIFIED", &next)
}

func (s *store) remove(old *object) {
	last := *old
	last.Gone = true
	s.commit("DELETED", &last)
}

func (s *store) commit(kind string, o *object) []byte {
	s.version++
	o.version = s.version
	o.json = o.render()
	t := s.tables[o.Kind]
	if t.objects[o.Key] = o; o.Gone {
		delete(t.objects, o.Key)
	}
	if t.history = append(t.history, event{kind, o}); len(t.history)%historyLength == 0 {
		t.trim()
	}
	t.changed.Broadcast()
	s.observe(o.Object)
	return o.json
}

// trim drops old events, but none that an open watch has yet to send: the feed cuts nobody off.
func (t *table) trim() {
	drop := len(t.history) - historyLength
	for w := range t.watchers {
		drop = min(drop, t.after(w.version))
	}
	if drop > 0 {
		t.forgotten = t.history[drop-1].object.version
		t.history = slices.Clone(t.history[drop:])
	}
}

// after returns the index of the first event that is newer than version.
func (t *table) after(version int64) int {
	at, _ := slices.BinarySearchFunc(t.history, version+1, func(e event, v int64) int { return int(e.object.version - v) })
	return at
}
