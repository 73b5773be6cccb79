#pragma once

#include <vector>

#include "core/value/parsed_pointer.h"

namespace reckon {

// Pointers as a tree, so that one walk says whether any of them changed, and skips each subtree that did not.
class FieldSet {
 public:
  explicit FieldSet(Value pointers);

  bool differs(const Value& before, const Value& after) const { return differs(root_, before, after); }

 private:
  struct Node {
    ParsedStep step{""};
    bool whole = false;
    std::vector<Node> children;
  };

  static bool differs(const Node& node, const Value& before, const Value& after);

  Value pointers_;  // Owns the steps' text.
  Node root_;
};

}  // namespace reckon
