// Cuts streams into objects as they arrive, so that memory holds one object at a time and a bad one spoils no other.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "core/value/object_end.h"
#include "reckon/function_ref.h"

namespace reckon {

// Several times what the API server can send for the largest object that etcd stores. A longer piece is cut short, so
// that it fails to parse.
constexpr size_t kLongestPiece = size_t{32} << 20;

using TakePiece = FunctionRef<void(std::string_view)>;

// A watch's lines. An unfinished last line is never given out.
class LineSplitter {
 public:
  void feed(std::string_view data, TakePiece take);

 private:
  std::string partial_;
};

// The objects in a list's top-level "items".
class ListSplitter {
 public:
  void feed(std::string_view data, TakePiece take);

  // All the rest: the list with no items.
  const std::string& envelope() const { return envelope_; }

 private:
  size_t scan_envelope(std::string_view data);
  bool in_text(char c);

  std::string envelope_;
  std::string partial_;
  size_t depth_ = 0;
  ObjectEnd item_;
  bool in_items_ = false;
  bool in_string_ = false;
  bool escaped_ = false;
};

}  // namespace reckon
