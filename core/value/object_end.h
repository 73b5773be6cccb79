#pragma once

#include <cstddef>
#include <string_view>

namespace reckon {

// Finds where a JSON object ends, without parsing or checking it. The text may come in pieces.
class ObjectEnd {
 public:
  // The first piece starts with the opening brace. Returns how much of this one belongs to the object.
  size_t scan(std::string_view piece);

  // Whether the object has begun and not ended. If not, the next scan() begins another.
  bool is_open() const { return depth_ > 0; }

 private:
  bool closes(char c);

  size_t depth_ = 0;
  bool in_string_ = false;
  bool escaped_ = false;
};

}  // namespace reckon
