// Prometheus' text format, for Controller::metrics. Neither class takes a lock.
#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>

#include "reckon/time.h"
#include "reckon/value.h"

namespace reckon {

class Histogram {
 public:
  static constexpr std::array<Duration, 14> kBounds = {25,
                                                       100,
                                                       500,
                                                       kMillisecond,
                                                       5 * kMillisecond,
                                                       10 * kMillisecond,
                                                       25 * kMillisecond,
                                                       100 * kMillisecond,
                                                       250 * kMillisecond,
                                                       kSecond,
                                                       5 * kSecond,
                                                       10 * kSecond,
                                                       30 * kSecond,
                                                       kMinute};

  void observe(Duration span);

 private:
  friend class Exposition;

  std::array<uint64_t, kBounds.size() + 1> counts_{};
  Duration sum_ = 0;
};

// Samples belong to the family that was opened last. Labels are an object of strings or numbers.
class Exposition {
 public:
  Exposition& counter(std::string_view name, std::string_view help) { return open(name, "counter", help); }
  Exposition& gauge(std::string_view name, std::string_view help) { return open(name, "gauge", help); }
  Exposition& histogram(std::string_view name, std::string_view help) { return open(name, "histogram", help); }

  void add(const Value& number, const Value& labels = {}) { line("", number, labels); }
  void add(const Histogram& histogram, const Value& labels = {});

  // A family without samples is left out.
  const std::string& text() const { return text_; }

 private:
  Exposition& open(std::string_view name, std::string_view type, std::string_view help);
  void line(std::string_view suffix, const Value& number, const Value& labels);

  std::string text_;
  std::string family_;
  std::string unwritten_head_;
};

}  // namespace reckon
