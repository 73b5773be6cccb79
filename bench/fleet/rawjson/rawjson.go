// Package rawjson reads and patches JSON as bytes, which is what keeps the feed server cheap.
//
// Every input must be canonical: valid, compact, and with sorted keys. That is how encoding/json
// writes maps and how kube-apiserver writes custom resources.
package rawjson

import (
	"bytes"
	"encoding/json"
	"iter"
)

// Canonical rewrites any JSON text in canonical form.
func Canonical(text []byte) ([]byte, error) {
	var value any
	if err := json.Unmarshal(text, &value); err != nil {
		return nil, err
	}
	return json.Marshal(value)
}

// Of encodes maps, slices and scalars. It panics on anything that JSON cannot hold.
func Of(value any) []byte {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return text
}

// IsObject reports whether value is a JSON object.
func IsObject(value []byte) bool { return len(value) > 0 && value[0] == '{' }

// IsNull reports whether value is the JSON null.
func IsNull(value []byte) bool { return len(value) > 0 && value[0] == 'n' }

func stringEnd(text []byte, at int) int {
	for at++; text[at] != '"'; at++ {
		if text[at] == '\\' {
			at++
		}
	}
	return at + 1
}

// valueEnd returns the index just past the member or element that starts at text[at].
func valueEnd(text []byte, at int) int {
	for depth := 0; ; at++ {
		switch text[at] {
		case '"':
			at = stringEnd(text, at) - 1
		case '{', '[':
			depth++
		case '}', ']':
			if depth--; depth < 0 {
				return at
			}
		case ',':
			if depth == 0 {
				return at
			}
		}
	}
}

// memberAt reads the member at object[at]. The key is nil once there are no more.
func memberAt(object []byte, at int) (key, value []byte, next int) {
	if !IsObject(object) || at >= len(object)-1 {
		return nil, nil, at
	}
	colon := stringEnd(object, at)
	end := valueEnd(object, colon+1)
	return object[at+1 : colon-1], object[colon+1 : end], end + 1
}

// Members visits an object's keys, without their quotes, and values. Other values have none.
func Members(object []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func(key, value []byte) bool) {
		key, value, at := memberAt(object, 1)
		for key != nil && yield(key, value) {
			key, value, at = memberAt(object, at)
		}
	}
}

// Elements visits an array's elements. Other values have none.
func Elements(array []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for at := 1; at < len(array)-1 && array[0] == '['; {
			end := valueEnd(array, at)
			if !yield(array[at:end]) {
				return
			}
			at = end + 1
		}
	}
}

// Get returns the value at a path of keys, or nil.
func Get(value []byte, path ...string) []byte {
	for _, wanted := range path {
		key, member, at := memberAt(value, 1)
		for key != nil && string(key) != wanted {
			key, member, at = memberAt(value, at)
		}
		value = member
	}
	return value
}

// Text returns the scalar at a path, a string without its quotes but still escaped, or "".
func Text(value []byte, path ...string) string {
	value = Get(value, path...)
	if len(value) > 0 && value[0] == '"' {
		value = value[1 : len(value)-1]
	}
	return string(value)
}

// AppendKey starts a member of the object that out has open.
func AppendKey[Key string | []byte](out []byte, key Key) []byte {
	if out[len(out)-1] != '{' {
		out = append(out, ',')
	}
	out = append(append(out, '"'), key...)
	return append(out, '"', ':')
}

// Merge applies an RFC 7386 merge patch. A nil patch changes nothing, and null gives nil.
func Merge(target, patch []byte) []byte {
	switch {
	case patch == nil:
		return target
	case IsNull(patch):
		return nil
	}
	return appendMerged(make([]byte, 0, len(target)+len(patch)), target, patch)
}

func appendMerged(out, target, patch []byte) []byte {
	if !IsObject(patch) {
		return append(out, patch...)
	}
	out = append(out, '{')
	oldKey, old, at := memberAt(target, 1)
	for key, change := range Members(patch) {
		for oldKey != nil && bytes.Compare(oldKey, key) < 0 {
			out = append(AppendKey(out, oldKey), old...)
			oldKey, old, at = memberAt(target, at)
		}
		var base []byte
		if oldKey != nil && bytes.Equal(oldKey, key) {
			base = old
			oldKey, old, at = memberAt(target, at)
		}
		if !IsNull(change) {
			out = appendMerged(AppendKey(out, key), base, change)
		}
	}
	for oldKey != nil {
		out = append(AppendKey(out, oldKey), old...)
		oldKey, old, at = memberAt(target, at)
	}
	return append(out, '}')
}

// Diff returns the merge patch that turns before into after.
func Diff(before, after []byte) []byte {
	if !IsObject(before) || !IsObject(after) {
		return after
	}
	patch := map[string]json.RawMessage{}
	for key := range Members(before) {
		patch[string(key)] = json.RawMessage("null")
	}
	for key, value := range Members(after) {
		if old := Get(before, string(key)); bytes.Equal(old, value) {
			delete(patch, string(key))
		} else {
			patch[string(key)] = Diff(old, value)
		}
	}
	return Of(patch)
}
