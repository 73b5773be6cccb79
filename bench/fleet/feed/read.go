package feed

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"reckon/bench/fleet/workload"
)

const snapshotsKept = 8

// snapshot is a kind's objects at one version, in order. The pages of a list come from one.
type snapshot struct {
	version int64
	objects []*object
}

type watcher struct{ version int64 } // Of the last event sent.

// snapshot returns the one at a version, or the present one for 0.
func (s *store) snapshot(kind workload.Kind, version int64) (snapshot, bool) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	t := s.tables[kind]
	version = cmp.Or(version, s.version)
	if at := slices.IndexFunc(t.snapshots, func(kept snapshot) bool { return kept.version == version }); at >= 0 {
		return t.snapshots[at], true
	}
	if version != s.version {
		return snapshot{}, false
	}
	taken := snapshot{version, slices.SortedFunc(maps.Values(t.objects), func(a, b *object) int {
		return cmp.Or(cmp.Compare(a.Key.Namespace, b.Key.Namespace), cmp.Compare(a.Key.Name, b.Key.Name))
	})}
	t.snapshots = append(t.snapshots[max(0, len(t.snapshots)-snapshotsKept):], taken)
	return taken, true
}

// typeOf is what a list's items and a watch's bookmarks call themselves.
func typeOf(r *http.Request, kind workload.Kind) (apiVersion, name string) {
	if strings.Contains(r.Header.Get("Accept"), "as=PartialObjectMetadata") {
		return "meta.k8s.io/v1", "PartialObjectMetadata"
	}
	return resources[kind].APIVersion(), resources[kind].Kind
}

// stream counts what lists and watches send, and sends it in large writes.
func (s *Server) stream(w http.ResponseWriter) *bufio.Writer {
	return bufio.NewWriterSize(countingWriter{w, s}, 64<<10)
}

type countingWriter struct {
	http.ResponseWriter
	server *Server
}

func (w countingWriter) Write(data []byte) (int, error) {
	w.server.streamed.Add(int64(len(data)))
	return w.ResponseWriter.Write(data)
}

var expired = &refusal{code: http.StatusGone, reason: "Expired", message: "too old resource version"}

func (s *Server) list(w http.ResponseWriter, r *http.Request, kind workload.Kind) *refusal {
	var version int64
	var from int
	if token := r.FormValue("continue"); token != "" {
		if _, err := fmt.Sscanf(token, "%d-%d", &version, &from); err != nil || from < 0 {
			return expired
		}
	}
	taken, kept := s.store.snapshot(kind, version)
	if !kept || from > len(taken.objects) {
		return expired
	}
	page, token := taken.objects[from:], ""
	if limit, _ := strconv.Atoi(r.FormValue("limit")); limit > 0 && limit < len(page) {
		page, token = page[:limit], fmt.Sprintf("%d-%d", taken.version, from+limit)
	}
	apiVersion, name := typeOf(r, kind)
	out := s.stream(w)
	fmt.Fprintf(out, `{"apiVersion":%q,"items":[`, apiVersion)
	for i, item := range page {
		if i > 0 {
			out.WriteByte(',')
		}
		out.Write(item.json)
	}
	fmt.Fprintf(out, `],"kind":"%sList","metadata":{"continue":%q,"resourceVersion":"%d"}}`+"\n", name, token, taken.version)
	out.Flush()
	return nil
}

func writeEvent(out *bufio.Writer, kind string, object []byte) {
	out.WriteString(`{"type":"`)
	out.WriteString(kind)
	out.WriteString(`","object":`)
	out.Write(object)
	out.WriteString("}\n")
}

func (s *Server) watch(w http.ResponseWriter, r *http.Request, kind workload.Kind) {
	seconds, _ := strconv.Atoi(r.FormValue("timeoutSeconds"))
	ctx, cancel := context.WithTimeout(r.Context(), time.Duration(cmp.Or(seconds, 1800))*time.Second)
	defer cancel()
	out := s.stream(w)
	defer out.Flush()

	var initial snapshot
	from, _ := strconv.ParseInt(r.FormValue("resourceVersion"), 10, 64)
	streamingList := r.FormValue("sendInitialEvents") == "true"
	if streamingList || from == 0 {
		initial, _ = s.store.snapshot(kind, 0)
		from = initial.version
	}
	cursor := s.store.subscribe(ctx, kind, from)
	if cursor == nil {
		writeEvent(out, "ERROR", expired.status())
		return
	}
	for _, item := range initial.objects {
		writeEvent(out, "ADDED", item.json)
	}
	if streamingList {
		apiVersion, name := typeOf(r, kind)
		writeEvent(out, "BOOKMARK", fmt.Appendf(nil, `{"apiVersion":%q,"kind":%q,"metadata":`+
			`{"annotations":{"k8s.io/initial-events-end":"true"},"resourceVersion":"%d"}}`, apiVersion, name, from))
	}
	for ctx.Err() == nil && out.Flush() == nil {
		w.(http.Flusher).Flush()
		for _, e := range s.store.next(ctx, kind, cursor, from) {
			writeEvent(out, e.kind, e.object.json)
			s.events.Add(1)
			from = e.object.version
		}
	}
}

// subscribe holds history from a version on until ctx ends. It returns nil if that is too late.
func (s *store) subscribe(ctx context.Context, kind workload.Kind, version int64) *watcher {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	t := s.tables[kind]
	if version < t.forgotten {
		return nil
	}
	cursor := &watcher{version}
	t.watchers[cursor] = true
	context.AfterFunc(ctx, func() {
		s.mutex.Lock()
		defer s.mutex.Unlock()
		delete(t.watchers, cursor)
		t.changed.Broadcast()
	})
	return cursor
}

// next waits for the events after the version that has been sent.
func (s *store) next(ctx context.Context, kind workload.Kind, cursor *watcher, sent int64) []event {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	t := s.tables[kind]
	for cursor.version = sent; ctx.Err() == nil; t.changed.Wait() {
		if events := t.history[t.after(sent):]; len(events) > 0 {
			return events
		}
	}
	return nil
}

// Drained fails unless every kind has a watch that has taken all its events.
func (s *Server) Drained() error {
	s.store.mutex.Lock()
	defer s.store.mutex.Unlock()
	for kind, resource := range workload.Resources {
		t, drained := s.store.tables[kind], false
		for w := range t.watchers {
			drained = drained || t.after(w.version) == len(t.history)
		}
		if !drained {
			return fmt.Errorf("no watch has taken all the events of %s", resource.Plural)
		}
	}
	return nil
}
