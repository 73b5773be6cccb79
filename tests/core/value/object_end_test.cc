#include "core/value/object_end.h"

#include <gmock/gmock.h>

#include <string>

#include "reckon/json.h"
#include "tests/support/random_value.h"

namespace reckon {
namespace {

TEST(ObjectEnd, IsFoundWhereverThePiecesAreCut) {
  RandomValues random(1);
  ObjectEnd end;
  for (int i = 0; i < 3000; ++i) {
    std::string tricky;
    const std::string_view letters = i % 2 == 0 ? "{}xxxx" : "{}\"\\xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx";
    for (size_t count = random.below(120); count > 0; --count) tricky += letters[random.below(letters.size())];
    const std::string object = to_json(random.object().with_member(tricky, Value::object({{"a", tricky}})));
    const std::string text = object + R"(,{"the next":"}}}"},{"and":{"another, to fill a block":{}}})";
    size_t length = 0;
    do {
      length += end.scan(std::string_view(text).substr(length, 1 + random.below(150)));
    } while (end.is_open() && length < text.size());
    ASSERT_EQ(length, object.size()) << object;
  }
}

}  // namespace
}  // namespace reckon
