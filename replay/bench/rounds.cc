#include "replay/bench/rounds.h"

#include <algorithm>
#include <cstddef>

#include "replay/bench/timings.h"

namespace reckon {
namespace {

double median(std::vector<double> numbers) {
  std::ranges::sort(numbers);
  return numbers[(numbers.size() - 1) / 2];
}

// How far the rounds lie from their median. The slowest quarter are left out, since a disturbance only adds time.
double spread(std::vector<double> totals) {
  std::ranges::sort(totals);
  const double range = totals[totals.size() - 1 - (totals.size() / 4)] - totals.front();
  return median(totals) > 0 ? range / 2 / median(totals) : 0;
}

// Interrupts, and caches that another process has emptied, strike every round but seldom the same part twice.
Value typical_cost(const std::vector<Value>& rounds, size_t row) {
  std::vector<Value> parts = rounds;
  for (Value& round : parts) round = round["costs"].item(row)["parts"];
  double units = 0;
  std::vector<double> totals(rounds.size());
  std::vector<double> of_part(rounds.size());
  for (size_t part = 0; part < parts.front().size(); ++part) {
    for (size_t round = 0; round < rounds.size(); ++round) {
      of_part[round] = parts[round].item(part).number() / Timings::kPartsPerUnit;
      totals[round] += of_part[round];
    }
    units += median(of_part);
  }
  return rounds[(rounds.size() - 1) / 2]["costs"]
      .item(row)
      .without("/parts")
      .with_member("units", rounded(units, 1e3))
      .with_member("spread", rounded(spread(totals), 1e3));
}

}  // namespace

Value combine_rounds(std::vector<Value> rounds) {
  std::ranges::sort(rounds, {}, [](const Value& round) { return round["seconds"].number(); });
  const Value& middle = rounds[(rounds.size() - 1) / 2];
  std::vector<Value> costs(middle["costs"].size());
  for (size_t row = 0; row < costs.size(); ++row) costs[row] = typical_cost(rounds, row);
  return middle.with_member("rounds", rounds.size()).with_member("costs", Value::array(costs));
}

}  // namespace reckon
