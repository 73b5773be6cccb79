package feed

import (
	"bytes"
	"slices"
	"strconv"

	"reckon/bench/fleet/rawjson"
	"reckon/bench/fleet/workload"
)

// object is one version of a custom resource. It is never modified once it is stored.
type object struct {
	workload.Object
	labels, finalizers, owners []byte
	uid, created, deleted      string
	version                    int64
	managers                   []manager
	json                       []byte
}

// manager is an entry of managedFields. Unlike a real server's, it never loses a field to another manager.
type manager struct {
	name, time string
	status     bool
	fields     []byte
}

func withoutEmpty(value []byte) []byte {
	if len(value) <= len("{}") {
		return nil
	}
	return value
}

// patched returns the object after a merge patch, or nil if that changes nothing.
func (o *object) patched(patch []byte, status bool, by, now string) *object {
	next := *o
	fields := []byte{'{'}
	merge := func(target *[]byte, key string, change []byte) {
		if change != nil {
			*target = withoutEmpty(rawjson.Merge(*target, change))
			fields = appendFields(rawjson.AppendKey(fields, "f:"+key), change)
		}
	}
	if status {
		merge(&next.Status, "status", rawjson.Get(patch, "status"))
	} else {
		metadata := rawjson.Get(patch, "metadata")
		fields = append(fields, `"f:metadata":{`...)
		merge(&next.Annotations, "annotations", rawjson.Get(metadata, "annotations"))
		merge(&next.finalizers, "finalizers", rawjson.Get(metadata, "finalizers"))
		merge(&next.labels, "labels", rawjson.Get(metadata, "labels"))
		merge(&next.owners, "ownerReferences", rawjson.Get(metadata, "ownerReferences"))
		fields = bytes.TrimSuffix(append(fields, '}'), []byte(`"f:metadata":{}`))
		merge(&next.Spec, "spec", rawjson.Get(patch, "spec"))
	}
	if !bytes.Equal(next.Spec, o.Spec) {
		next.Generation++
	} else if bytes.Equal(next.Status, o.Status) && bytes.Equal(next.Annotations, o.Annotations) &&
		bytes.Equal(next.finalizers, o.finalizers) && bytes.Equal(next.labels, o.labels) && bytes.Equal(next.owners, o.owners) {
		return nil
	}
	next.noteManager(manager{by, now, status, append(fields, '}')})
	return &next
}

// appendFields turns a merge patch into a merge patch for a FieldsV1 set.
func appendFields(out, patch []byte) []byte {
	if rawjson.IsNull(patch) {
		return append(out, patch...)
	}
	out = append(out, '{')
	if rawjson.IsObject(patch) {
		out = append(out, `".":{}`...)
	}
	for key, value := range rawjson.Members(patch) {
		out = append(append(append(out, `,"f:`...), key...), `":`...)
		out = appendFields(out, value)
	}
	return append(out, '}')
}

func (o *object) noteManager(write manager) {
	o.managers = slices.Clone(o.managers)
	at := slices.IndexFunc(o.managers, func(m manager) bool { return m.name == write.name && m.status == write.status })
	if at < 0 {
		at, o.managers = len(o.managers), append(o.managers, manager{})
	}
	write.fields = rawjson.Merge(o.managers[at].fields, write.fields)
	o.managers[at] = write
}

// writer writes the members of JSON objects and leaves out the empty ones.
type writer []byte

func (w *writer) raw(key string, value []byte) {
	if value != nil {
		*w = append(rawjson.AppendKey(*w, key), value...)
	}
}

func (w *writer) text(key, value string) {
	if value != "" {
		*w = append(append(append(rawjson.AppendKey(*w, key), '"'), value...), '"')
	}
}

func (w *writer) open(key string, bracket byte) { *w = append(rawjson.AppendKey(*w, key), bracket) }

// render writes the object with sorted keys, as kube-apiserver does.
func (o *object) render() []byte {
	resource := workload.Resources[o.Kind]
	apiVersion := resource.APIVersion()
	size := 512 + len(o.Annotations) + len(o.labels) + len(o.finalizers) + len(o.owners) + len(o.Spec) + len(o.Status)
	for _, m := range o.managers {
		size += 224 + len(m.fields)
	}
	w := append(make(writer, 0, size), '{')
	w.text("apiVersion", apiVersion)
	w.text("kind", resource.Kind)
	w.open("metadata", '{')
	w.raw("annotations", o.Annotations)
	w.text("creationTimestamp", o.created)
	if o.Deleting {
		w.raw("deletionGracePeriodSeconds", []byte{'0'})
		w.text("deletionTimestamp", o.deleted)
	}
	w.raw("finalizers", o.finalizers)
	w.raw("generation", strconv.AppendInt(nil, o.Generation, 10))
	w.raw("labels", o.labels)
	w.managedFields(apiVersion, o.managers)
	w.text("name", o.Key.Name)
	w.text("namespace", o.Key.Namespace)
	w.raw("ownerReferences", o.owners)
	w.text("resourceVersion", strconv.FormatInt(o.version, 10))
	w.text("uid", o.uid)
	w = append(w, '}')
	w.raw("spec", o.Spec)
	w.raw("status", o.Status)
	return append(w, '}')
}

func (w *writer) managedFields(apiVersion string, managers []manager) {
	w.open("managedFields", '[')
	for i, m := range managers {
		if i > 0 {
			*w = append(*w, ',')
		}
		*w = append(*w, '{')
		w.text("apiVersion", apiVersion)
		w.text("fieldsType", "FieldsV1")
		w.raw("fieldsV1", m.fields)
		w.text("manager", m.name)
		w.text("operation", "Update")
		if m.status {
			w.text("subresource", "status")
		}
		w.text("time", m.time)
		*w = append(*w, '}')
	}
	*w = append(*w, ']')
}
