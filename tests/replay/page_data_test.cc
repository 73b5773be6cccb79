#include "replay/report/page_data.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "tests/replay/story.h"

namespace reckon {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

TEST(PageData, KeepsTheNewestEventsThatFitAndTheObjectBeforeThem) {
  Story story(kWeb);
  for (int i = 0; i < 100; ++i)
    story.after(kHour).set("alice", "/spec/note", "note-" + std::to_string(i) + std::string(1000, '.'));
  History history(story.log());
  const PageData whole = page_data(history, {}, default_masking).value();
  const PageData part = page_data(history, {.most_bytes = 30'000}, default_masking).value();

  EXPECT_GT(whole.events, 100);
  EXPECT_THAT(part.events, AllOf(::testing::Gt(10), ::testing::Lt(30)));
  EXPECT_LT(part.json.size(), 40'000);
  const auto note = [&](size_t back) { return HasSubstr("note-" + std::to_string(99 - back) + "."); };
  EXPECT_THAT(part.json, AllOf(note(0), note(part.events), Not(note(part.events + 1))));
}

}  // namespace
}  // namespace reckon
